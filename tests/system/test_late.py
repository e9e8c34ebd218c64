"""Answers that come late: a provider's after the claim has lapsed, and a query's."""

from contextlib import closing

import pytest

from harness.waiting import wait_until
from harness.web import Reply

LATER = Reply(409)


@pytest.fixture
def site(site):
    site.configure({"rule low_balance": {"channels": "sms"}})
    site.add()
    return site


def cancel_behind_a_send(site, reply=None):
    """The provider has the message and has not answered, the claim lapses, the user tops up."""
    site.web.script = lambda request: site.web.stall() or reply
    daemon = site.start({"rule low_balance": {"interval": "1s"},
                         "channel sms": {"timeout": "2m", "retry_delay": "1h"}})
    site.web.wait_for(1)
    site.update(1, balance=50)
    site.sql("UPDATE alertd.queue SET leased_until = now()")
    daemon.wait_for("send", status="cancelled")
    return daemon


def holders(site):
    return site.sql("SELECT id, status FROM alertd.cooldown JOIN alertd.delivery"
                    " ON id = (told[1]).delivery WHERE pending IS NULL")


def test_a_late_acceptance_takes_back_the_cooldown(site):
    daemon = cancel_behind_a_send(site)

    site.web.release()
    assert "recorded" not in daemon.wait_for("send", status="sent")
    site.redis.client.flushall()
    site.update(1, balance=5)

    assert daemon.wait_for_next("scan", due=1)["suppressed"] == "1"
    assert len(site.web.requests) == 1


def test_a_late_acceptance_cancels_the_alert_that_waits_in_its_place(site):
    daemon = cancel_behind_a_send(site)
    site.web.script = lambda request: LATER
    site.update(1, balance=5)
    waiting = daemon.wait_for("send", status="retry")

    site.web.release()
    late = daemon.wait_for("send", status="sent")

    assert daemon.wait_for("send", id=waiting["id"], count=2)["status"] == "cancelled"
    assert holders(site) == [(late["id"], "sent")]


def test_a_late_acceptance_leaves_the_cooldown_with_a_newer_one(site):
    daemon = cancel_behind_a_send(site)
    site.web.script = lambda request: None
    site.update(1, balance=5)
    newer = daemon.wait_for("send", status="sent")

    site.web.release()
    daemon.wait_for("send", status="sent", count=2)

    assert holders(site) == [(newer["id"], "sent")]


def test_a_row_is_as_old_as_the_query_that_read_it(site):
    query = "SELECT * FROM accounts WHERE pg_advisory_xact_lock_shared(1) IS NOT NULL"
    waited = """SELECT max(now() - query_start) FROM pg_stat_activity
                WHERE datname = current_database() AND wait_event = 'advisory'"""
    with closing(site.database.connect()) as blocker, blocker.cursor() as cursor:
        def block_the_next_read(request):
            site.web.script = lambda request: None
            cursor.execute("SELECT pg_advisory_lock(1)")
            return LATER
        site.web.script = block_the_next_read
        daemon = site.start({"rule low_balance": {"query": query}})
        wait_until(lambda: site.value(waited))
        site.update(1, balance=50)
        wait_until(lambda: site.value(waited).total_seconds() > 5.1)

    assert daemon.wait_for("send", count=2)["status"] == "cancelled"


def test_a_query_that_is_always_slow_still_sends(site):
    site.sql("CREATE VIEW slow AS SELECT * FROM accounts")

    def slow_down(request):
        site.web.script = lambda request: None
        site.sql("CREATE OR REPLACE VIEW slow AS SELECT accounts.* FROM accounts, pg_sleep(5.1)")
        return LATER
    site.web.script = slow_down

    site.start({"rule low_balance": {"query": "SELECT * FROM slow"}}).wait_for(
        "send", status="sent")


def test_a_late_outcome_that_the_ledger_ignores_is_logged_as_such(site):
    daemon = cancel_behind_a_send(site, LATER)

    site.web.release()

    line = daemon.wait_for("send", status="retry")
    assert (line["level"], line.get("recorded"), line.get("next_in")) == ("error", "no", None)
    assert site.value("SELECT status FROM alertd.delivery") == "cancelled"


@pytest.mark.own_postgres
def test_an_outcome_whose_commit_went_unanswered_is_logged_as_recorded(site):
    def await_standby(name):
        site.sql(f"ALTER SYSTEM SET synchronous_standby_names = '{name}'")
        site.sql("SELECT pg_reload_conf()")

    def waiting_for_it(function):
        return site.sql("SELECT pid FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
                        " AND query LIKE %s", [f"%{function}%"])

    site.web.script = lambda request: site.web.stall()
    daemon = site.start({"channel sms": {"timeout": "2m"}})
    site.web.wait_for(1)
    await_standby("absent")
    wait_until(lambda: waiting_for_it("beat"))
    site.web.release()
    [(pid,)] = wait_until(lambda: waiting_for_it("settle"))
    site.sql("SELECT pg_terminate_backend(%s)", [pid])
    await_standby("")

    assert "recorded" not in daemon.wait_for("send", status="sent")
    assert site.sql("SELECT status, attempts FROM alertd.delivery") == [("sent", 1)]
