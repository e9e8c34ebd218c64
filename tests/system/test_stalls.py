"""Each rule and route waits only for itself, and no wait goes untold."""

import re

import pytest

from harness.faults import story
from harness.locks import TableLock
from harness.producer import Producer, lists
from harness.web import Reply


@pytest.fixture
def site(site):
    site.configure({"rule low_balance": {"channels": "sms", "interval": "1s"},
                    "daemon": {"stall_after": "1s"}})
    return site


def test_an_alert_takes_turns_with_a_backlog_that_rate_holds_back(site):
    daemon = site.start({
        "channel sms": {"rate": "5/s"}, "template promo": {"sms": "Buy now"},
        "route promo": {"on": "promo", "accounts": "low_balance", "notify": "sms"}})
    customer = site.add(balance=50)
    Producer(site.redis).push(*[{"type": "promo", "account": customer}] * 2000)
    daemon.wait_for("send", route="promo", count=10)

    site.add()
    daemon.wait_for("scan", queued=1)
    before = len(daemon.events("send"))
    alert = daemon.wait_for("send", rule="low_balance")

    assert daemon.events("send").index(alert) - before <= 3
    site.run("status")
    assert not daemon.events("down")


@pytest.mark.threads
def test_a_locked_table_delays_only_its_own_rule(site):
    site.sql("CREATE TABLE others (LIKE accounts)")
    site.add()
    site.web.script = lambda request: Reply(409)
    daemon = site.start({
        "rule other": {"query": "SELECT * FROM others", "channels": "sms", "interval": "1s"},
        "channel sms": {"retries": 0}})
    waiting = daemon.wait_for("send", status="retry")["id"]
    site.web.script = lambda request: None

    with TableLock(site.database, "accounts") as lock:
        site.run("retry", waiting)
        lock.wait_for_waiter()
        daemon.wait_for("down", peer="query", name="low_balance")
        site.sql("INSERT INTO others (id, phone, balance, threshold, sms_enabled, active)"
                 " VALUES (7, '+15550000007', 1, 2, true, true)")
        daemon.wait_for("send", rule="other", status="sent")
        assert "low_balance" in site.run("status", expect=75).stdout

    daemon.wait_for("send", id=waiting, status="sent")
    assert story(daemon, "postgres") == []


def test_a_wait_for_no_known_cause_is_an_outage(site):
    site.add_many(3)
    site.web.script = lambda request: site.web.stall()
    daemon = site.start({"channel sms": {"workers": 1}})

    stall = daemon.wait_for("down", peer="queue", name="low_balance/sms")

    assert "3 deliveries of low_balance on sms waited" in stall["reason"]
    assert "3 deliveries of low_balance on sms waited" in site.run("status", expect=75).stdout
    assert "3 deliveries of low_balance on sms waited" in site.run("explain", 3).stdout
    site.web.script = lambda request: None
    site.web.release()
    daemon.wait_for("up", peer="queue")
    site.run("status")
    assert story(daemon, "queue") == ["down", "up"]


def test_a_lone_delivery_that_cannot_get_through_is_an_outage(site):
    site.add()
    site.web.stop()

    stall = site.start().wait_for("down", peer="queue")

    assert "nothing has been accepted" in stall["reason"]
    assert "nothing has been accepted" in site.run("status", expect=75).stdout


def test_under_cron_what_came_due_since_the_last_run_is_no_stall(site):
    site.add()
    site.run("once", expect=75, overrides={"rule low_balance": {"delay.sms": "1h",
                                                                "interval": "10m"}})
    site.sql("UPDATE alertd.origin SET ended_at = now() - interval '5 m';"
             "UPDATE alertd.queue SET due_at = now() - interval '4 m'")
    site.run("status")

    site.sql("UPDATE alertd.queue SET due_at = now() - interval '6 m'")

    assert "1 delivery of low_balance on sms waited" in site.run("status", expect=75).stdout


def test_deliveries_that_a_rename_strands_are_counted(site):
    site.add_many(2)
    daemon = site.start({"rule low_balance": {"delay.sms": "1h"}})
    daemon.wait_for("send", status="deferred", count=2)
    site.run("status")

    site.configure({"rule low_balance": {"channels": "text", "delay.sms": None},
                    "channel sms": None, "channel text": site.config["channel sms"]})
    daemon.reload()

    stranded = "2 deliveries of low_balance on sms cannot be sent"
    daemon.wait_for("warning", reason=re.compile(stranded))
    daemon.wait_for_next("scan")
    assert stranded in site.run("status", expect=75).stdout


def test_an_orphan_in_doubt_keeps_its_cooldown_and_is_told_as_failed(site):
    site.add_many(2)
    site.run("once", expect=75, overrides={"rule low_balance": {"delay.sms": "1h"}})
    site.sql("""UPDATE alertd.queue SET due_at = now() - interval '2 d';
                UPDATE alertd.delivery SET unknowns = (account = '1')::integer;
                UPDATE alertd.origin SET known_at = now() - interval '2 d'""")

    site.start({"rule low_balance": None, **lists("out"),
                "route audit": {"on": "alert.failed", "notify": "out"}})

    events = Producer(site.redis).read("out", 2)
    assert {event["account"]: event["status"] for event in events} == {
        "1": "unknown", "2": "expired"}
    assert site.sql("SELECT account, miss FROM alertd.cooldown WHERE misses > 0") == [
        ("1", "unanswered")]
