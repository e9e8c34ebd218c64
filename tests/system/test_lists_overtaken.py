"""The rest of a list, when things have changed since its first address was sent."""

import pytest

from harness.waiting import wait_until
from harness.web import Reply

ONE, TWO = "+15550000001", "+15550000002"


@pytest.fixture
def site(site):
    site.configure({"rule low_balance": {"channels": "sms"}})
    site.add(phone=f"{ONE}, {TWO}")
    return site


def texted(site):
    return [request.json["to"] for request in site.web.requests]


def test_a_later_alert_ends_the_rest(site):
    site.web.script = lambda request: Reply(409) if request.json["to"] == TWO else None
    site.run("once", expect=75, overrides={"channel sms": {"retries": 0}})
    site.web.script = lambda request: None
    site.run("reset", 1)
    site.run("once", expect=None)
    assert texted(site) == [ONE, TWO] * 2

    site.sql("UPDATE alertd.queue SET due_at = now()")
    run = site.run("once")

    assert texted(site) == [ONE, TWO] * 2
    assert run.events("recipient", status="cancelled", reason="a later alert has taken its place")


def test_the_row_is_read_again_after_a_slow_address(site):
    site.web.script = lambda request: site.web.stall()
    daemon = site.start({"channel sms": {"timeout": "2m"}})
    site.web.wait_for(1)
    topped_up = site.value("UPDATE accounts SET balance = 50 RETURNING now()")
    wait_until(lambda: site.value("SELECT now() - %s > interval '5.1 s'", [topped_up]))

    site.web.release()
    daemon.wait_for("send", status="sent")

    assert texted(site) == [ONE]
    daemon.wait_for("recipient", status="cancelled")
