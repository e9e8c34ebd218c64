"""Whatever happens to PostgreSQL, alerts only wait: none is lost and none repeats."""

import os
import re
import signal
from dataclasses import replace

import pytest

from harness.faults import Dam, assert_each_alerted_once, story
from harness.postgres import PgBouncer, Postgres
from harness.waiting import wait_until

EVERY_SECOND = {"rule low_balance": {"interval": "1s"}}


@pytest.mark.threads
@pytest.mark.own_postgres
def test_down_at_start_and_a_crash_during_sends(site, postgres):
    site.add_many(10)
    postgres.stop()
    assert "refused" in site.run("once", expect=69).wait_for("stop", level="error")["reason"]
    impatient = site.spawn("run")
    impatient.wait_for("down", peer="postgres")
    impatient.stop()

    dam = Dam(site)
    daemon = site.spawn("run", overrides=EVERY_SECOND)
    daemon.wait_for("down", peer="postgres", effect="alerts wait")
    assert daemon.reload()["status"] == "applied"
    assert not daemon.events("ready")
    postgres.start()
    daemon.wait_for("send", channel="sms", status="sent", count=10)
    dam.wait_for(4)

    postgres.crash()
    dam.open()
    daemon.wait_for("down", peer="postgres", count=2)
    postgres.start()
    site.add_many(10)
    daemon.wait_for("send", status="sent", count=40)
    daemon.wait_for("up", count=2)
    daemon.stop()
    assert story(daemon, "postgres") == ["down", "up", "down", "up"]
    assert_each_alerted_once(site, 20)


def test_frozen_backends_are_left_behind(site):
    site.add()
    daemon = site.start(EVERY_SECOND)
    daemon.wait_for("send", status="sent", count=2)
    daemon.wait_for_next("scan")
    backends = [pid for pid, in site.sql(
        "SELECT pid FROM pg_stat_activity"
        " WHERE datname = current_database() AND application_name = 'alertd'")]
    try:
        for pid in backends:
            os.kill(pid, signal.SIGSTOP)
        site.add()
        daemon.wait_for("send", status="sent", count=4)
    finally:
        for pid in backends:
            os.kill(pid, signal.SIGCONT)
    daemon.wait_for("up", peer="postgres")
    assert "timed out" in daemon.wait_for("down", peer="postgres")["reason"]
    assert_each_alerted_once(site, 2)


@pytest.mark.own_postgres
def test_a_replica_as_source_and_a_failover_to_it(site, postgres):
    site.add()
    standby = site.use(Postgres(standby_of=postgres))
    on_standby = replace(site.database, port=standby.port)
    hosts = f"127.0.0.1:{standby.port},127.0.0.1:{postgres.port}"
    daemon = site.start({
        "postgres": {"url": f"postgresql://postgres@{hosts}/{site.database.name}"},
        "rule low_balance": {
            "interval": "1s",
            "source": on_standby.url,
            "query": "SELECT *, pg_is_in_recovery() AS on_standby FROM accounts"},
        "template low_balance": {"sms": "{{on_standby}}"}})
    daemon.wait_for("send", status="sent", count=2)
    assert site.web.requests[0].json["text"] in ("t", "true")

    postgres.stop()  # which waits until the standby has everything
    reason = site.run("once", expect=69).wait_for("stop")["reason"]
    assert re.search(f"{standby.port}.*hot standby.*{postgres.port}.*refused", reason)
    daemon.wait_for("down", peer="postgres")
    standby.promote()
    on_standby.sql(
        "INSERT INTO accounts (id, email, phone, balance, threshold)"
        " VALUES (2, 'user2@example.com', '+15550000002', 5, 10)")
    daemon.wait_for("send", status="sent", count=4)
    daemon.stop()
    assert story(daemon, "postgres") == ["down", "up"]
    assert_each_alerted_once(site, 2)


def test_pgbouncer_with_a_busy_pool_and_a_slow_query(site):
    """River 205. The reset after each transaction exposes any reliance on a session."""
    bouncer = site.use(PgBouncer(site.database, server_reset_query_always=1))
    site.add_many(30)
    daemon = site.start({
        "postgres": {"url": bouncer.url},
        "rule slow": {"query": "SELECT accounts.* FROM accounts, pg_sleep(600)",
                      "query_timeout": "1s", "channels": "email"}})
    daemon.wait_for("send", rule="low_balance", status="sent", count=60)
    daemon.wait_for("scan_failed", rule="slow", reason=re.compile("statement timeout"))
    daemon.stop()
    assert story(daemon, "postgres") == []
    assert_each_alerted_once(site, 30)


def test_a_source_that_is_down_is_waited_for(site):
    bouncer = site.use(PgBouncer(site.database))
    bouncer.stop()
    site.add()
    site.run("once", overrides={"rule low_balance": {"source": bouncer.url}}, expect=69)
    daemon = site.start()
    daemon.wait_for("down", peer="source", name="low_balance")
    bouncer.start()
    daemon.wait_for("send", status="sent", count=2)
    assert (story(daemon, "source"), story(daemon, "postgres")) == (["down", "up"], [])


def test_a_full_disk_is_one_story_though_reads_go_on(site):
    site.add()
    dam = Dam(site)
    daemon = site.start(EVERY_SECOND)
    daemon.wait_for("send", channel="sms")
    dam.wait_for(1)
    site.sql("""CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
                AS $$ BEGIN RAISE disk_full USING MESSAGE = 'No space left on device'; END $$;
                CREATE TRIGGER refuse BEFORE INSERT OR UPDATE ON alertd.delivery
                FOR EACH ROW EXECUTE FUNCTION refuse()""")
    dam.open()
    daemon.wait_for("down", reason=re.compile("No space left"))
    daemon.wait_for_next("scan", count=2)
    site.sql("DROP FUNCTION refuse CASCADE")
    daemon.wait_for("send", channel="email", status="sent")
    daemon.wait_for("up")
    assert story(daemon, "postgres") == ["down", "up"]
    assert_each_alerted_once(site, 1)


def test_a_ledger_restored_from_before_a_rule_learns_it_again(site):
    daemon = site.start(EVERY_SECOND)
    daemon.wait_for("scan")
    site.sql("DELETE FROM alertd.origin")
    site.add()
    daemon.wait_for("send", status="sent", count=2, timeout=20)


def test_a_dropped_ledger_is_made_again_only_on_request(site):
    daemon = site.start(EVERY_SECOND)
    daemon.wait_for("scan")
    site.sql("DROP SCHEMA alertd CASCADE")
    site.add()
    daemon.wait_for("down", peer="ledger")
    assert site.value("SELECT to_regnamespace('alertd')") is None
    site.run("migrate")
    daemon.wait_for("send", status="sent", count=2)
    wait_until(lambda: site.run("status", expect=None).returncode == 0, "a healthy status")
