"""The events that alertd raises itself."""

import json
from unittest.mock import ANY

import pytest

from harness.producer import Producer, lists
from harness.web import HANG_UP, Reply


@pytest.fixture
def site(site):
    site.configure({"rule low_balance": {"channels": "email"}, **lists("out")})
    return site


@pytest.fixture
def app(site):
    return Producer(site.redis)


def own(type, hops=1, **fields):
    return {"type": type, "id": ANY, "time": ANY, "hops": hops, **fields}


def test_they_cost_nothing_unless_a_route_is_on_them(site):
    site.add()
    site.run("once", overrides={"route other": {"on": "paid", "notify": "out"}})
    assert (len(site.mail.messages), site.value("SELECT count(*) FROM alertd.event")) == (1, 0)


def test_an_alert_s_end_is_told_under_alertd_s_own_field_names(site, app):
    site.add(balance="4.50")
    site.add(balance=0)
    site.mail.script = lambda step, session: (
        "550 5.1.1 no such user" if step == "rcpt" and "user2" in session.recipient else None)
    run = site.run("once", overrides={
        "events": {"type_field": "kind", "id_field": "account", "account_field": "user"},
        "rule low_balance": {"level.empty": 0},
        "route told": {"on": "alert.sent, alert.failed", "if": "hops == 1",
                       "accounts": "low_balance", "notify": "out"}})
    ids = {line["status"]: line["id"] for line in run.events("send", channel="email")}
    common = {"rule": "low_balance", "channel": "email", "threshold": "10", "reply": ANY}
    failed, sent = sorted(app.read("out"), key=lambda event: event["type"])
    assert sent == own("alert.sent", delivery=ids["sent"], account="1", status="sent",
                       balance="4.50", **common)
    assert failed == own("alert.failed", delivery=ids["failed"], account="2", status="failed",
                         balance="0", level="empty", **common)
    assert "no such user" in failed["reply"] and failed["id"] != sent["id"]


def test_a_grant_that_ends_badly_can_be_made_up_for(site, app):
    site.web.script = lambda request: HANG_UP if request.json["data"]["silent"] else Reply(503)
    site.start({"channel hook": {"type": "webhook", "url": site.web.url, "give_up_after": 0,
                                 "on_unknown": "skip"},
                "route grant": {"on": "grant", "notify": "hook"},
                "route refund": {"on": "alert.failed", "if": 'cause.type == "grant"',
                                 "notify": "out"}})
    app.push(*({"type": "grant", "silent": silent, "n": 10 ** 30} for silent in (False, True)))
    assert sorted(app.read("out", 2), key=lambda event: event["status"]) == [
        own("alert.failed", delivery=ANY, route="grant", channel="hook", status=status, reply=ANY,
            cause={"type": "grant", "silent": status == "unknown", "n": 10 ** 30})
        for status in ("expired", "unknown")]


@pytest.mark.threads
def test_a_chain_ends_after_eight_hops(site, app):
    daemon = site.start({"route echo": {"on": "start, alert.sent", "notify": "out"}})
    app.push({"type": "start", "hops": 100})
    daemon.wait_for("chain_ended", hops=8)
    first, *chain = app.read("out")
    assert [event["hops"] for event in chain] == [1, 2, 3, 4, 5, 6, 7, 8]
    assert [event["cause"] for event in chain] == [first, *chain[:-1]]


def test_a_cause_that_would_not_fit_is_left_out(site, app):
    site.start({"route echo": {"on": "start", "notify": "out"}, **lists("told"),
                "route told": {"on": "alert.sent", "if": "hops == 1", "notify": "told"}})
    app.push({"type": "start", "a": "x" * (256 * 1024 - 100)},
             '{"type":"start","a":' + "[" * 31 + "]" * 31 + "}")
    assert ["cause" in event for event in app.read("told", 2)] == [False, False]


def test_a_recovery_is_told_once_for_each_alert(site, app):
    recovers, vanishes, unknown, _ = site.add_many(4)
    site.add(balance=50)
    site.run("once", overrides={"rule low_balance": {"channels": "email, sms"},
                                "route back": {"on": "account.recovered", "notify": "out"}})
    site.update(recovers, balance="20.50")
    site.update(vanishes, balance=50, active=False)
    site.update(unknown, balance=None)
    site.run("once")
    told = [own("account.recovered", rule="low_balance", account="1", balance="20.50",
                threshold="10")]
    assert app.read("out") == told

    # The second drop is inside the cooldown, so there is no alert to recover from.
    for balance in (30, 5, 30):
        site.update(recovers, balance=balance)
        site.run("once")
    assert app.read("out") == told


def test_a_brake_is_told_once_while_it_holds(site, app):
    site.add_many(3)
    site.configure({"rule low_balance": {"brake": 2},
                    "channel operator": {**site.config["channel email"], "to": "ops@example.com"},
                    "route held": {"on": "brake.held", "notify": "out, operator"}})
    site.run("once", expect=75)
    site.run("once", expect=75)
    assert app.read("out") == [own("brake.held", rule="low_balance", held=3, brake=2)]
    [mail] = site.mail.messages
    assert (mail.recipient, mail.subject) == ("ops@example.com", "alertd: brake.held low_balance")
    assert json.loads(mail.text.partition("\n\n")[2]) == app.read("out")[0]


def test_an_outage_is_told_once_by_two_daemons(site, app):
    site.web.script = lambda request: Reply(401, "wrong key")
    site.configure({"rule low_balance": {"channels": "sms"},
                    "route watch": {"on": "channel.down, channel.up", "notify": "out"}})
    site.add_many(12)
    daemons = [site.start(), site.start()]
    [down] = app.read("out", 1)
    assert down == own("channel.down", channel="sms", reason=ANY) and "401" in down["reason"]
    site.web.script = lambda request: None
    app.read("out", 2)
    for daemon in daemons:
        daemon.stop()
    assert app.read("out") == [down, own("channel.up", channel="sms")]


def test_those_that_wait_for_a_broken_query_hold_up_no_others(site, app):
    site.configure({"rule members": {"query": "SELECT * FROM members"}, **lists("told"),
                    "rule low_balance": {"channels": "out"},
                    "route told": {"on": "alert.sent", "if": "hops == 1", "accounts": "members",
                                   "notify": "told"},
                    "route back": {"on": "account.recovered", "notify": "told"}})
    site.add_many(210)
    site.run("once", expect=None)
    site.update(1, balance=50)
    site.run("once", expect=None)
    assert [event["type"] for event in app.read("told")] == ["account.recovered"]

    site.sql("CREATE VIEW members AS TABLE accounts")
    site.run("once")
    assert len(app.read("told")) == 211
