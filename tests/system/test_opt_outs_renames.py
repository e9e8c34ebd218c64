"""An opt-out belongs to an address, and outlasts any rename."""

import re

import pytest

from harness.producer import Producer
from harness.web import Reply

ONE, TWO = "+15550000001", "+15550000002"


@pytest.fixture
def site(site):
    site.configure({"rule low_balance": {"channels": "sms"},
                    "channel sms": {"unsubscribed": "$status == 410"}})
    return site


def texted(site):
    return [request.json["to"] for request in site.web.requests]


def test_the_number_is_muted_and_not_the_account(site):
    site.add(phone=f"{ONE}, {TWO}")
    site.web.script = lambda request: Reply(410) if request.json["to"] == ONE else None
    site.run("once")
    site.run("reset", 1)
    site.add(phone=ONE)

    run = site.run("once")

    assert texted(site) == [ONE, TWO, TWO]
    assert run.events("recipient", account=1, status="cancelled", reason=re.compile("muted"))
    assert not run.events("send", account=2, status="sent")


def test_mutes_pass_to_a_channel_that_was_renamed_without_was(site):
    site.add_many(3)
    site.web.script = lambda request: Reply(410) if request.json["to"] == ONE else None
    site.run("once")
    site.run("mute", 2, "sms")
    site.web.requests.clear()

    run = site.run("once", overrides={
        "rule low_balance": {"channels": "text, mail"}, "channel sms": None,
        "channel text": site.config["channel sms"], "channel mail": site.config["channel email"]})

    assert texted(site) == ["+15550000003"]
    assert len(site.mail.messages) == 3
    assert run.events("warning", reason=re.compile(r"mutes \(2\).*was = sms"))


def test_the_switch_holds_when_a_route_is_renamed_while_its_deliveries_wait(site):
    site.add_many(2, balance=50)
    route = {"on": "paid", "accounts": "low_balance", "notify": "hook"}
    site.web.script = lambda request: Reply(409)
    daemon = site.start({"route old": route, "channel hook": {
        "type": "webhook", "url": site.web.url, "enabled": "email_enabled", "retries": 0}})
    Producer(site.redis).push({"type": "paid", "account": 1}, {"type": "paid", "account": 2})
    daemon.wait_for("send", status="retry", count=2)
    site.update(1, email_enabled=False)
    site.web.script = lambda request: None

    site.configure({"route old": None, "route new": route})
    daemon.reload()
    site.sql("UPDATE alertd.queue SET due_at = now()")

    daemon.wait_for("send", account=1, status="cancelled", reason=re.compile("switched off"))
    daemon.wait_for("send", account=2, status="sent")
