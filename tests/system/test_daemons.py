"""Several daemons on one ledger, and daemons that die or freeze."""

import signal
from collections import Counter
from contextlib import closing

import pytest

from harness.waiting import wait_until

STALLED = {"rule low_balance": {"channels": "sms"}, "channel sms": {"timeout": "5s"}}


def copies(site):
    return Counter(request.json["id"] for request in site.web.requests)


def await_an_empty_queue(site):
    wait_until(lambda: site.value("SELECT bool_and(done_at IS NOT NULL) FROM alertd.history"))


def start_and_stall(site, **channel):
    """A daemon with four sends in flight, and more claimed."""
    site.add_many(12)
    site.web.script = lambda request: site.web.stall()
    site.configure(STALLED)
    daemon = site.start({"channel sms": channel})
    site.web.wait_for(4)
    return daemon


@pytest.mark.threads
def test_two_daemons_and_a_slow_server_send_each_message_once(site):
    site.mail.script = lambda step, session: session.stall() if step == "dot" else None
    site.configure({"rule low_balance": {"channels": "email", "interval": "1s"}})
    site.add_many(200)
    daemons = [site.spawn("run") for _ in range(2)]
    site.mail.wait_for_stalled(8)

    site.mail.script = lambda step, session: None
    site.mail.release()
    await_an_empty_queue(site)

    for daemon in daemons:
        daemon.stop()
        assert daemon.events("send", status="sent")
    assert len({mail.recipient for mail in site.mail.messages}) == len(site.mail.messages) == 200


def test_one_scan_of_a_rule_runs_at_a_time(site):
    site.add()
    site.run("migrate")
    scans = "SELECT count(*) FROM pg_locks WHERE relation = 'accounts'::regclass AND NOT granted"
    with closing(site.database.connect()) as blocker, blocker.cursor() as cursor:
        cursor.execute("BEGIN; LOCK accounts")
        daemons = [site.start() for _ in range(2)]
        wait_until(lambda: site.value(
            "SELECT bool_and(seen_at > started_at) FROM alertd.daemon") and site.value(scans))
        assert site.value(scans) == 1

    assert sorted(daemon.wait_for("scan")["queued"] for daemon in daemons) == ["0", "2"]


def test_after_a_kill_the_work_goes_on_and_the_ledger_owns_up_to_each_repeat(site):
    start_and_stall(site).kill()
    site.web.release()

    site.start().wait_for("send", status="sent", count=12)

    assert sorted(copies(site).values()) == [1] * 8 + [2] * 4
    lapsed = {id for id, in site.sql("SELECT id FROM alertd.delivery WHERE lapses > 0")}
    assert {id for id, count in copies(site).items() if count > 1} <= lapsed


def test_under_skip_a_kill_repeats_nothing_and_loses_only_what_was_in_flight(site):
    start_and_stall(site, on_unknown="skip").kill()
    site.web.release()

    heir = site.start()
    heir.wait_for("send", count=12)

    assert sorted(copies(site).values()) == [1] * 12
    assert Counter(line["status"] for line in heir.events("send")) == {"sent": 8, "unknown": 4}


def test_a_daemon_that_was_frozen_past_its_leases_sends_and_settles_nothing_more(site):
    frozen = start_and_stall(site)
    frozen.signal(signal.SIGSTOP)
    site.web.script = lambda request: None
    site.start().wait_for("send", status="sent", count=12)
    before = copies(site)

    frozen.signal(signal.SIGCONT)
    frozen.wait_for("send", recorded="no", count=4)
    frozen.stop()

    assert copies(site) == before
    assert site.sql("SELECT status, count(*) FROM alertd.history GROUP BY 1") == [("sent", 12)]


def test_a_send_that_outlasts_stop_timeout_is_unknown(site):
    site.configure({"daemon": {"stop_timeout": "100ms"}})
    daemon = start_and_stall(site, timeout="1m")

    daemon.stop()

    assert Counter(line["status"] for line in daemon.events("send")) == {"unknown": 4}
    assert site.value("SELECT count(*) FROM alertd.queue WHERE fence IS NOT NULL") == 0
