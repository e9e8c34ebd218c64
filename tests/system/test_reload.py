"""SIGHUP, SIGTERM and scans that fail."""

import re
import signal
from dataclasses import replace

import pytest

from harness.faults import Dam, assert_each_alerted_once, story
from harness.postgres import PgBouncer
from harness.waiting import wait_until
from harness.web import WebServer


@pytest.mark.threads
def test_reloads_during_sends_and_then_a_broken_file(site):
    """Alertmanager 3410."""
    site.add_many(150)
    dam = Dam(site)
    daemon = site.start({"rule low_balance": {"interval": "1s"}})
    dam.wait_for(4)
    assert daemon.reload()["status"] == "applied"
    dam.open()
    for _ in range(5):
        assert daemon.reload()["status"] == "applied"
    daemon.wait_for("send", status="sent", count=300)

    elsewhere = site.use(WebServer())
    site.configure({"channel sms": {"url": elsewhere.url, "wrokers": 1, "timeout": "soon"}})
    daemon.reload()
    daemon.wait_for("reload", status="refused", reason=re.compile(r"alertd.conf:\d+: "), count=2)
    site.add()
    daemon.wait_for("send", status="sent", count=302)
    assert_each_alerted_once(site, 151)

    site.configure({"channel sms": {"wrokers": None, "timeout": None}})
    assert daemon.reload()["status"] == "applied"
    site.add()
    assert elsewhere.wait_for(1)[0].json["to"] == "+15550000152"
    assert len(daemon.events("ready")) == 1


def test_what_cannot_be_opened_refuses_the_whole_reload(site):
    daemon = site.start()
    good = site.config
    for change, reason in [
            ({"daemon": {"log": site.directory / "missing/log"}}, "cannot open the log"),
            ({"postgres": {"url": replace(site.database, name="typo").url}}, "does not exist")]:
        site.config = good
        site.configure(change)
        refusal = daemon.reload()
        assert refusal["status"] == "refused" and reason in refusal["reason"]
    site.config_file.unlink()
    assert "No such file" in daemon.reload()["reason"]
    daemon.stop()
    assert len(daemon.events("scan")) <= 1
    assert story(daemon, "postgres") == []


def test_a_reload_may_leave_a_dead_server_for_another(site):
    old = site.use(PgBouncer(site.database))
    site.add()
    dam = Dam(site)
    daemon = site.start({"daemon": {"stop_timeout": "100ms"}, "postgres": {"url": old.url},
                         "rule low_balance": {"interval": "1s"}})
    daemon.wait_for("send", channel="sms")
    dam.wait_for(1)
    old.crash()
    dam.open()
    daemon.wait_for("down", peer="postgres")
    site.configure({"postgres": {"url": site.database.url}})
    assert daemon.reload()["status"] == "applied"
    daemon.wait_for("send", channel="email", status="sent", recorded="no", timeout=20)
    daemon.wait_for("up", peer="postgres")
    daemon.wait_for_next("scan")
    assert story(daemon, "postgres") == ["down", "up"]


def test_was_carries_cooldowns_and_waiting_deliveries_over_a_rename(site):
    site.add()
    site.web.stop()
    daemon = site.start({"rule low_balance": {"interval": "1s"},
                         "channel sms": {"retry_every": "1s"}})
    daemon.wait_for("send", channel="email", status="sent")
    waiting = daemon.wait_for("send", channel="sms", status="retry")["id"]
    site.configure({
        "rule low_balance": None, "channel email": None, "channel sms": None,
        "rule low": site.config["rule low_balance"] | {"was": "low_balance",
                                                       "channels": "mail, text"},
        "channel mail": site.config["channel email"] | {"was": "email"},
        "channel text": site.config["channel sms"] | {"was": "sms"}})
    assert daemon.reload()["status"] == "applied"
    site.redis.client.flushall()
    daemon.wait_for("scan", rule="low", suppressed=2)
    site.web.start()
    daemon.wait_for("send", id=waiting, rule="low", channel="text", status="sent")
    assert site.redis.client.exists("alertd:cooldown:low_balance:email:1")
    assert_each_alerted_once(site, 1)


def test_a_failed_scan_is_tried_again_soon_and_at_once_after_a_reload(site):
    site.add()
    daemon = site.start({"rule low_balance": {"query": "SELECT * FROM customers"}})
    daemon.wait_for("scan_failed", failures=2, reason=re.compile('"customers" does not exist'))
    site.run("status", expect=75)
    site.sql("UPDATE alertd.origin SET failures = 100")
    site.sql("CREATE VIEW customers AS SELECT * FROM accounts")
    daemon.reload()
    daemon.wait_for("send", status="sent", count=2, timeout=20)


def test_a_scan_with_no_room_for_its_rows_loses_none(site):
    site.add_many(100)
    folder = site.directory / "tmp"
    daemon = site.start({"rule low_balance": {
        "query": "SELECT *, repeat('x', 60000) AS notes FROM accounts"}}, env={"TMPDIR": folder})
    daemon.wait_for("scan_failed", reason=re.compile(f"cannot keep the rows in {folder}"))
    folder.mkdir()
    daemon.wait_for("send", status="sent", count=200)
    assert_each_alerted_once(site, 100)
    assert list(folder.iterdir()) == []


@pytest.mark.threads
def test_sigterm_finishes_the_sends_in_flight_and_leaves_the_rest(site):
    site.add_many(20)
    dam = Dam(site)
    daemon = site.start({"daemon": {"stop_timeout": "1m"}})
    dam.wait_for(4)
    daemon.signal(signal.SIGTERM)
    wait_until(lambda: not site.value("SELECT count(*) FROM alertd.daemon"), "it to leave")
    dam.open()
    daemon.wait()
    assert len(daemon.events("send", channel="email", status="sent")) == 4
    assert daemon.lines[-1]["event"] == "stop"
    site.run("once")
    assert_each_alerted_once(site, 20)


def test_stop_timeout_cuts_off_sends_from_before_a_reload_too(site):
    site.add()
    site.web.script = lambda request: site.web.stall()
    dam = Dam(site)
    daemon = site.start({"daemon": {"stop_timeout": "200ms"},
                         "channel email": {"timeout": "5m"}, "channel sms": {"timeout": "5m"}})
    site.web.wait_for(1)
    dam.wait_for(1)
    daemon.reload()
    daemon.stop()
    dam.open()
    assert len(daemon.events("send", status="unknown")) == 2
    assert site.value("SELECT count(*) FROM alertd.queue WHERE fence IS NOT NULL") == 0


def test_frozen_services_do_not_hold_up_the_exit(site):
    bouncer = site.use(PgBouncer(site.database))
    daemon = site.start({"daemon": {"stop_timeout": "0"}, "postgres": {"url": bouncer.url}})
    daemon.wait_for("scan")
    with bouncer.frozen(), site.redis.frozen():
        daemon.signal(signal.SIGINT)
        daemon.wait(timeout=9)  # any call to the ledger would take 10 s to time out


def test_reloads_behind_slow_sends_are_made_as_one(site):
    site.add_many(40)
    dam = Dam(site)
    daemon = site.start({"rule low_balance": {"channels": "email"}})
    dam.wait_for(4)
    daemon.reload()
    dam.wait_for(4)
    for workers in range(5, 35):
        site.configure({"channel email": {"workers": workers}})
        daemon.signal(signal.SIGHUP)
    daemon.wait_for("reload_waits")

    # The ledger's 4, 2 for the rule, and 1 for the config before.
    assert site.value("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'alertd'"
                      " AND datname = current_database()") <= 7
    assert (len(site.mail.messages), len(daemon.events("reload", status="applied"))) == (8, 1)
    dam.open()
    daemon.wait_for("reload", status="applied", count=2)
    daemon.wait_for("send", status="sent", count=40)


def test_only_a_reload_that_changes_a_deferral_judges_it_again(site):
    site.add()
    daemon = site.start({"rule low_balance": {"channels": "sms", "delay.sms": "1h",
                                              "interval": "1s"}})
    daemon.wait_for("send", status="deferred")
    row = site.value("SELECT xmin FROM alertd.queue")

    site.configure({"channel sms": {"workers": 2}})
    daemon.reload()
    daemon.wait_for("scan", count=len(daemon.events("scan")) + 2)
    assert site.value("SELECT xmin FROM alertd.queue") == row

    site.configure({"rule low_balance": {"delay.sms": None}})
    daemon.reload()
    daemon.wait_for("send", status="sent")


@pytest.mark.package
def test_it_runs_in_a_gibibyte_of_address_space(site, package):
    """With the package's binary, since a sanitizer reserves terabytes."""
    site.add_many(200)
    daemon = site.start({"channel email": {"workers": 64}, "channel sms": {"workers": 64}},
                        program=package.binary, wrapper=["prlimit", f"--as={2**30}"])
    daemon.reload()
    daemon.wait_for("send", status="sent", count=400)
