"""Each address of a list has its own outcome and its own retries."""

import pytest

from harness import smtp
from harness.waiting import wait_until

A, B, C = (f"{name}@example.com" for name in "abc")


@pytest.fixture
def site(site):
    site.configure({"rule low_balance": {"channels": "email"},
                    "daemon": {"log_addresses": "full"}})
    site.add(email=f"{A}, {B}, {C}")
    return site


def answer(site, at="rcpt", **replies):
    """Gives each named address these replies in turn, and the usual ones afterwards."""
    def script(step, session):
        left = replies.get(session.recipient[0]) if step == at else None
        return left.pop(0) if left else None
    site.mail.script = script


def outcomes(site):
    return site.sql("SELECT address, status, attempts FROM alertd.recipient ORDER BY place")


def received(site):
    return sorted(mail.recipient for mail in site.mail.messages)


def test_one_is_retried_alone_and_another_fails_alone(site):
    answer(site, b=["451 4.3.0 later"] * 2, c=["550 5.1.1 no such user"])

    run = site.run("once", overrides={
        "channel email": {"bcc": "copy@example.com"},
        "channel out": {"type": "redis_list", "list": "out"},
        "route audit": {"on": "alert.sent, alert.failed", "notify": "out",
                        "if": 'channel == "email"'}})

    assert [line["to"] for line in run.events("send", channel="email")] == [A]
    assert [(line["to"], line["status"]) for line in run.events("recipient")] == [
        (B, "retry"), (C, "failed"), (B, "retry"), (B, "sent")]
    assert received(site) == [A, B, "copy@example.com"]
    assert outcomes(site) == [(A, "sent", 1), (B, "sent", 3), (C, "failed", 1)]
    assert site.redis.client.llen("out") == 1


def test_the_rest_outlasts_a_restart(site):
    answer(site, b=["451 4.3.0 later"])
    site.run("once", expect=75, overrides={"channel email": {"retries": 0}})
    site.sql("UPDATE alertd.queue SET due_at = now()")

    assert received(site) == [A, C]
    site.run("once")

    assert received(site) == [A, B, C]


@pytest.mark.parametrize("change", [{"balance": 50}, {"email": f"{A}, {C}"}, None])
def test_the_rest_is_cancelled_and_the_cooldown_stays(site, change):
    answer(site, b=["451 4.3.0 later"])
    sent = site.run("once", expect=75, overrides={"channel email": {"retries": 0}}).events("send")

    if change:
        site.update(1, **change)
    site.run("retry" if change else "cancel", sent[0]["id"])
    site.run("once")

    assert [status for _, status, _ in outcomes(site)] == ["sent", "cancelled", "sent"]
    assert site.sql("SELECT status, (told[1]).delivery = id FROM alertd.delivery, alertd.cooldown"
                    ) == [("sent", True)]
    assert site.sql("TABLE alertd.queue") == []
    assert received(site) == [A, C]


def test_only_the_address_in_doubt_is_sent_again(site):
    answer(site, "stored", b=[smtp.HANG_UP] * 9)

    site.run("once")

    assert received(site) == [A, B, B, C]
    assert outcomes(site) == [(A, "sent", 1), (B, "unknown", 2), (C, "sent", 1)]


def test_a_slow_address_does_not_use_up_the_others_time(site):
    site.mail.script = lambda step, session: (
        session.stall() if step == "rcpt" and session.recipient == A else None)

    site.start({"channel email": {"timeout": "1s"}})

    wait_until(lambda: received(site) == [B, C])


def test_a_list_that_reaches_nobody_fails(site):
    answer(site, **{name: ["550 5.1.1 no such user"] for name in "abc"})

    site.run("once")

    assert site.value("SELECT status FROM alertd.delivery") == "failed"
    assert site.run("once").events("scan", suppressed=1)


def test_a_list_that_was_deferred_has_one_line_and_one_copy(site):
    site.run("migrate")
    site.run("mute", C, "email")
    site.run("once", expect=None, overrides={"channel email": {"bcc": "copy@example.com"},
                                             "rule low_balance": {"delay.email": "1h"}})

    run = site.run("once", overrides={"rule low_balance": {"delay.email": None}})

    assert [(line["to"], line["status"]) for line in run.events("send")] == [(f"{A},{B}", "sent")]
    assert received(site) == [A, B, "copy@example.com"]
