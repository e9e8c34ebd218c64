"""What follows each outcome of an attempt."""

import re

import pytest

from harness import smtp

LATER = "451 4.3.0 try later"
KEY = "alertd:cooldown:low_balance:email:1"


@pytest.fixture
def site(site):
    site.configure({"rule low_balance": {"channels": "email"}})
    site.add()
    return site


def answer(site, step, *replies):
    """Gives these replies in turn at that step, and the usual ones afterwards."""
    left = list(replies)
    site.mail.script = lambda at, session: left.pop(0) if at == step and left else None


def statuses(daemon):
    return [line["status"] for line in daemon.events("send")]


def test_a_temporary_fault_is_retried_under_the_same_id(site):
    answer(site, "dot", LATER, LATER)

    run = site.run("once")

    assert [(line["attempt"], line["status"]) for line in run.events("send")] == [
        ("1", "retry"), ("2", "retry"), ("3", "sent")]
    assert {line["id"] for line in run.events("send")} == {site.mail.messages[0].delivery}


def test_a_single_run_ends_with_its_last_retry_and_waits_out_no_lease(site):
    site.configure({"channel email": {"timeout": "10m"}})
    for _ in range(3):
        answer(site, "rcpt", LATER)
        assert statuses(site.run("once")) == ["retry", "sent"]
        site.add()


def test_slow_retries_follow_the_quick_ones_and_survive_a_restart(site):
    answer(site, "rcpt", *[LATER] * 4)

    run = site.run("once", expect=75, overrides={"channel email": {"retry_every": "2s"}})
    assert statuses(run) == ["retry"] * 4
    assert run.events("send", attempt=4, next_in="2s")

    site.start().wait_for("send", attempt=5, status="sent")
    assert len(site.mail.messages) == 1


def test_an_expired_delivery_frees_the_cooldown(site):
    answer(site, "rcpt", *[LATER] * 100)
    daemon = site.start({"channel email": {"retries": 0, "retry_every": "1s",
                                           "give_up_after": "1s"}})
    daemon.wait_for("send", status="expired")
    daemon.stop()
    assert not site.redis.client.exists(KEY)

    answer(site, "rcpt")
    assert statuses(site.run("once")) == ["sent"]


def test_a_refused_address_is_left_alone_until_it_changes(site):
    answer(site, "rcpt", "550 5.1.1 no such user")
    assert statuses(site.run("once")) == ["failed"]
    assert site.run("once").events("scan", suppressed=1)

    site.update(1, email="mended@example.com")

    assert statuses(site.run("once")) == ["sent"]
    assert site.mail.messages[0].recipient == "mended@example.com"


@pytest.mark.parametrize("step, reply", [
    ("greeting", "554 5.7.1 no service for you"),
    ("mail", "553 5.1.8 sender address rejected"),
    ("rcpt", "550 5.7.1 relaying denied"),
    ("dot", "550 5.4.5 daily sending quota exceeded"),
])
def test_a_mistake_of_ours_never_silences_the_user(site, step, reply):
    answer(site, step, reply, reply)

    assert statuses(site.run("once")) == ["retry", "retry", "sent"]


def test_a_top_up_cancels_a_retry_and_uses_no_cooldown(site):
    def top_up(step, session):
        if step == "rcpt":
            site.update(1, balance=100)
            return LATER
    site.mail.script = top_up

    run = site.run("once")
    assert statuses(run) == ["retry", "cancelled"]
    assert run.events("send", reason="no longer due")
    assert (site.mail.messages, site.redis.client.exists(KEY)) == ([], 0)

    answer(site, "rcpt")
    site.update(1, balance=1)
    assert statuses(site.run("once")) == ["sent"]


@pytest.mark.parametrize("change, reason", [
    ({"email_enabled": False}, "switched off"), ({"active": False}, "no longer returns")])
def test_a_retry_is_cancelled_for_one_who_switched_off_or_left(site, change, reason):
    site.mail.script = lambda step, session: step == "rcpt" and (site.update(1, **change) or LATER)

    assert site.run("once").events("send", status="cancelled", reason=re.compile(reason))


def test_a_retry_has_the_new_balance_and_address(site):
    def move(step, session):
        if step == "rcpt" and session.recipient == "user1@example.com":
            site.update(1, balance="1.23", email="new@example.com")
            return LATER
    site.mail.script = move

    site.run("once")

    [mail] = site.mail.messages
    assert mail.recipient == "new@example.com" and "1.23" in mail.text


def test_the_row_is_read_again_after_a_slow_commit(site):
    site.configure({"channel email": {"on_unknown": "skip"}})
    site.run("migrate")
    site.sql("""
        CREATE FUNCTION top_up_slowly() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN UPDATE public.accounts SET balance = 50; PERFORM pg_sleep(5.1); RETURN NEW; END';
        CREATE TRIGGER top_up_slowly BEFORE UPDATE ON alertd.queue FOR EACH ROW WHEN (NEW.started)
        EXECUTE FUNCTION top_up_slowly()""")

    assert site.start().wait_for("send")["status"] == "cancelled"
    assert not site.mail.messages


def test_a_delivery_waits_while_its_row_cannot_be_read(site):
    def break_query(step, session):
        if step == "rcpt":
            site.sql("ALTER TABLE accounts RENAME TO moved")
            answer(site, "rcpt")
            return LATER
    site.mail.script = break_query
    daemon = site.start()
    daemon.wait_for("down", peer="query")
    assert statuses(daemon) == ["retry"]

    site.sql("ALTER TABLE moved RENAME TO accounts")

    second = daemon.wait_for("send", count=2)
    assert (second["status"], second["attempt"]) == ("sent", "2")
    daemon.wait_for("up", peer="query")


@pytest.mark.parametrize("on_unknown, hang_ups, expected", [
    ("resend", 1, ["unknown", "sent"]), ("resend", 9, ["unknown", "unknown"]),
    ("skip", 9, ["unknown"])])
def test_an_unknown_outcome_is_resent_once_or_skipped_and_holds_the_cooldown(
        site, on_unknown, hang_ups, expected):
    answer(site, "stored", *[smtp.HANG_UP] * hang_ups)

    run = site.run("once", overrides={"channel email": {"on_unknown": on_unknown}})

    assert statuses(run) == expected
    assert [mail.delivery for mail in site.mail.messages] == [
        run.events("send")[0]["id"]] * len(expected)
    assert site.run("once").events("scan", suppressed=1)


def test_a_value_that_the_template_cannot_use_silences_nobody(site):
    run = site.run("once", expect=75, overrides={
        "template low_balance": {"text": "{{name | round 2}}"}})

    assert statuses(run) == ["retry"] * 4
    assert site.mail.messages == []


def test_a_row_that_breaks_the_query_holds_up_no_other_delivery(site):
    site.add()
    site.configure({"channel email": {"retries": 0}, "rule low_balance": {
        "query": "SELECT *, 1 / balance AS share FROM accounts"}})
    answer(site, "rcpt", LATER, LATER)
    site.run("once", expect=75)
    site.update(1, balance=0)
    site.sql("UPDATE alertd.queue SET due_at = now()")

    daemon = site.start()

    daemon.wait_for("send", account=2, status="sent", timeout=20)
    broken = daemon.wait_for("send", account=1)
    assert broken["status"] == "deferred" and "division by zero" in broken["reason"]
