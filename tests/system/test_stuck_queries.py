"""A rule whose query cannot answer holds up no other, and the log says which and why."""

import re
from dataclasses import replace

import pytest

from harness.faults import assert_each_alerted_once, story
from harness.locks import TableLock
from harness.postgres import PgBouncer, Postgres

OUTS = {f"channel out{n}": {"type": "redis_list", "list": f"out{n}"} for n in range(3)}


@pytest.mark.threads
def test_a_locked_table_delays_only_its_own_rule(site):
    site.add()
    site.sql("CREATE TABLE wallets AS TABLE accounts")
    daemon = site.start({**OUTS, "rule low_balance": {"channels": "out0", "interval": "1s"},
                         "rule wallets": {"query": "SELECT * FROM wallets", "interval": "1s",
                                          "channels": "out0, out1, out2"}})
    daemon.wait_for("send", status="sent", count=4)

    with TableLock(site.database, "wallets"):
        site.requeue("origin = 'wallets'")
        daemon.wait_for("down", peer="query", name="wallets", reason=re.compile("locked a table"))
        site.add()
        daemon.wait_for("send", rule="low_balance", account=2, status="sent")
        assert site.value("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'relation'"
                          " AND datname = current_database()") <= 2

    daemon.wait_for("send", rule="wallets", status="sent", count=6)
    daemon.wait_for("up", peer="query", name="wallets")
    assert (story(daemon, "query"), story(daemon, "postgres")) == (["down", "up"], [])


def test_a_scan_that_holds_up_the_next_is_an_outage(site):
    site.add()
    daemon = site.start({"daemon": {"stall_after": "1s"}, "rule low_balance": {
        "query": "SELECT accounts.* FROM accounts, pg_sleep(600)", "interval": "1s"}})
    daemon.wait_for("down", peer="query", reason="the query has not answered in 2s")


@pytest.mark.own_postgres
def test_a_promoted_standby_is_found_behind_a_pgbouncer_that_remembers_it_as_one(site, postgres):
    site.add()
    standby = site.use(Postgres(standby_of=postgres))
    on_standby = replace(site.database, port=standby.port)
    bouncers = [site.use(PgBouncer(database)) for database in (on_standby, site.database)]
    bouncers[0].database.value("SELECT 1")
    hosts = ",".join(f"127.0.0.1:{bouncer.port}" for bouncer in bouncers)
    daemon = site.start({"postgres": {"url": f"postgresql://postgres@{hosts}/{site.database.name}"},
                         "rule low_balance": {"interval": "1s"}})
    daemon.wait_for("send", status="sent", count=2)

    postgres.stop()
    standby.promote()
    on_standby.sql("INSERT INTO accounts (id, email, phone, balance, threshold)"
                   " VALUES (2, 'user2@example.com', '+15550000002', 5, 10)")

    daemon.wait_for("send", status="sent", count=4)
    assert_each_alerted_once(site, 2)
