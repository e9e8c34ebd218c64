"""An account that one channel cannot reach gets the alert by another, once."""

import re

import pytest

from harness.waiting import wait_until

RULE = "rule low_balance"
UNKNOWN_USER = "550 5.1.1 no such user"


@pytest.fixture(autouse=True)
def mail_then_sms(site):
    site.configure({RULE: {"channels": "email", "escalate.email": "sms"}})


def answer(site, replies):
    """`replies` is by account."""
    by_address = {f"user{id}@example.com": reply for id, reply in replies.items()}
    site.mail.script = lambda step, session: (
        by_address.get(session.recipient) if step == "rcpt" else None)


def texted(site):
    return sorted(int(request.json["to"][-7:]) for request in site.web.requests)


def bounce(site, *accounts):
    """What a provider's report does to the ledger."""
    site.sql(f"""WITH lost AS (
                     UPDATE alertd.delivery SET remote_state = 'failed'
                     WHERE channel = 'email' AND account = ANY (%s) RETURNING id)
                 SELECT {site.function('note_untold')}(array_agg(id)),
                        {site.function('note_pending_escalations')}(array_agg(id)) FROM lost""",
             [list(map(str, accounts))])


def test_who_is_escalated_and_who_is_not(site):
    site.add()
    no_address, bad_address, refused = site.add(email=None), site.add(email="nobody"), site.add()
    site.add(email=None, email_enabled=False)
    muted, sms_off = site.add(email=None), site.add(email=None, sms_enabled=False)
    site.add(email=None, balance=50)
    answer(site, {refused: UNKNOWN_USER})
    site.run("migrate")
    site.run("mute", muted, "email")

    run = site.run("once")

    assert texted(site) == [no_address, bad_address, refused]
    assert run.events("skip", account=sms_off, channel="sms", verdict="switched_off")
    assert site.sql("SELECT DISTINCT channel, escalated_from FROM alertd.delivery ORDER BY 1") == [
        ("email", None), ("sms", "email")]
    assert not site.run("once").events("send")


@pytest.mark.threads
def test_a_bounce_is_one_sms_across_daemons_and_none_after_a_top_up(site):
    site.add_many(3)
    site.run("once")
    site.update(2, balance=50)
    bounce(site, 1, 2)  # while no daemon runs
    daemons = [site.start(), site.start()]
    site.web.wait_for(1)
    bounce(site, 1, 3)
    site.web.wait_for(2)
    wait_until(lambda: not site.value("SELECT count(*) FROM alertd.pending_escalation"))
    for daemon in daemons:
        daemon.stop()

    assert not site.run("once").events("send")
    assert (texted(site), len(site.mail.messages)) == ([1, 3], 3)


def test_an_expired_alert_is_escalated_and_not_queued_again_at_once(site):
    site.add_many(2)
    answer(site, {1: "452 4.2.2 mailbox full"})
    daemon = site.start({"channel email": {"give_up_after": "1s", "retry_every": "1s"}})

    daemon.wait_for("send", channel="sms", account=1, status="sent")

    assert daemon.events("send", channel="email", status="expired")
    assert site.value("SELECT count(*) FROM alertd.history") == 3


def test_an_escalation_waives_the_delay_of_a_listed_channel(site):
    site.add_many(2)
    site.add(email=None)
    daemon = site.start({RULE: {"channels": "email, sms", "delay.sms": "1d"}})
    daemon.wait_for("send", channel="sms", status="deferred", count=2)
    daemon.wait_for("send", status="sent", count=3)

    bounce(site, 2)

    daemon.wait_for("send", channel="sms", account=2, status="sent")
    assert texted(site) == [2, 3]


def test_a_chain_goes_on_and_a_loop_ends(site):
    site.add(email=None, phone=None)
    site.add(email=None)
    site.run("once", overrides={
        RULE: {"escalate.sms": "out", "escalate.out": "email"},
        "channel out": {"type": "redis_list", "list": "out"}})
    assert (texted(site), site.redis.client.llen("out")) == ([2], 1)


def test_a_bounced_address_is_refused_whatever_its_key_says(site):
    site.configure({RULE: {"escalate.email": None}})
    site.add_many(2)
    site.run("once", overrides={"daemon": {"log_level": "debug"}})
    bounce(site, 1, 2)
    site.update(2, email="mended@example.com")
    assert re.match("alertd sent", site.redis.client.get("alertd:cooldown:low_balance:email:2"))

    run = site.run("once")

    assert run.events("suppress", account=1, verdict="refused")
    assert [mail.recipient for mail in site.mail.messages[2:]] == ["mended@example.com"]
    assert site.value("SELECT count(*) FROM alertd.pending_escalation") == 0
