"""Each key of a route, and the channels for programs."""

import json
import re
from datetime import datetime

import pytest

from harness.producer import Producer, lists
from harness.web import Reply

THANKS = {"subject": "Thanks for {{event.amount | round 2}}", "text": "{{name}}: {{event.a.0.b}}",
          "sms": "Thanks, {{name}}"}


@pytest.fixture
def site(site):
    site.configure({"daemon": {"log_level": "debug"}, "rule low_balance": {"channels": None},
                    **lists("out"), "template thanks": THANKS})
    return site


@pytest.fixture
def app(site):
    return Producer(site.redis)


def paid(account=1, **fields):
    return {"type": "paid", "account": account, "amount": 5, "a": [{"b": "x"}], **fields}


def test_every_route_that_matches_runs(site, app):
    routes = {"numbered": ("1, paid", None), "large": ("paid", "amount >= 100.5"),
              "other": ("paid", "from.id != to.id"), "quoted": ("paid", 'note == "007"')}
    for name, (on, condition) in routes.items():
        site.configure({f"route {name}": {"on": on, "if": condition, "notify": name},
                        **lists(name)})
    daemon = site.start({"events": {"type_field": "head.kind", "id_field": "head.id"},
                         "route never": {"on": "quiet", "if": "head.id == 0", "notify": "out"}})
    events = [(1, {}), ("1", {"amount": 200}), ("paid", {"amount": 100.49, "note": "7"}),
              ("paid", {"amount": "100.50", "from": {"id": 3}, "to": {"id": "3"}}),
              ("paid", {"note": "007", "from": {"id": 3}, "to": {"id": 4}}), ("quiet", {})]
    for id, (kind, rest) in enumerate(events):
        app.push({"head": {"kind": kind, "id": id}, **rest})

    daemon.wait_for("event", type="quiet", event_id=5, status="filtered")
    daemon.wait_for("send", status="sent", count=8)
    assert {name: sorted(event["head"]["id"] for event in app.read(name)) for name in routes} == {
        "numbered": [0, 1, 2, 3, 4], "large": [3], "other": [4], "quoted": [4]}
    assert app.dead() == []


def test_one_route_s_refusal_is_the_whole_event_s_and_leaves_its_id_free(site, app):
    site.add()
    app.push(*(paid(id="a", **fields) for fields in (
        {}, {"order": {"no": None}}, {"order": {"no": ""}}, {"order": {"no": 0}, "a": []},
        {"order": {"no": 0}, "amount": "lots"})))
    site.start({"route copy": {"on": "paid", "notify": "out"},
                "route large": {"on": "paid", "require": "order.no", "if": "amount > 100",
                                "notify": "out"},
                "route thanks": {"on": "paid", "accounts": "low_balance", "notify": "email"}})
    *short, hole, no_number = [entry["reason"] for entry in app.dead(5)]
    assert short == ["route large requires the field order.no"] * 3
    assert re.match(r"route thanks: \S+alertd.conf:\d+: .*event.a.0.b", hole)
    assert "route thanks" in no_number
    assert site.value("SELECT count(*) FROM alertd.history") == 0

    app.push(paid(id="a", order={"no": 0}))
    assert len(site.mail.wait_for(1)) == len(app.read("out", 1)) == 1


def test_a_message_ignores_the_balance_but_not_the_customer_s_wishes(site, app):
    site.add(balance=500, name="Ann")
    site.add(email=None, sms_enabled=False)
    site.add(email="nobody")
    site.run("migrate")
    site.run("mute", 3, "sms")
    daemon = site.start({"route gratitude": {"on": "paid", "accounts": "low_balance",
                                             "notify": "email, sms", "template": "thanks"}})
    app.push('{"type":"paid","account":"001","amount":12345678901234567890.125,'
             '"a":[{"b":"{{id}}"}]}', paid(2), paid(3))
    daemon.wait_for("send", route="gratitude", count=6)

    [mail], [sms] = site.mail.messages, site.web.requests
    assert (mail.recipient, mail.subject, mail.text.strip(), mail.html) == (
        "user1@example.com", "Thanks for 12345678901234567890.13", "Ann: {{id}}", None)
    assert sms.json["text"] == "Thanks, Ann"
    reasons = {(line["account"], line["channel"]): line["reason"]
               for line in daemon.events("send", status="cancelled")}
    assert len(set(reasons.values())) == 4
    assert "address" in reasons["2", "email"] and "mute" in reasons["3", "sms"]


def test_a_route_has_a_cooldown_only_if_it_says_so(site, app):
    daemon = site.start({**lists("calm"), "route each": {"on": "paid", "notify": "out"},
                         "route calm": {"on": "paid", "notify": "calm", "cooldown": "1h"}})
    app.push(paid(1, n=1), paid(1, n=2), paid(2, n=3))
    daemon.wait_for("send", status="sent", count=5)
    app.push(paid(1, n=4))
    daemon.wait_for("event", account=1, queued=1, suppressed=1, count=2)
    site.age_cooldowns("1 h")
    app.push(paid(1, n=5))
    assert sorted(event["n"] for event in app.read("calm", 3)) == [1, 3, 5]
    assert len(app.read("out", 5)) == 5


def test_a_webhook_gets_the_event_with_its_digits_under_one_id(site, app):
    event = '{"type":"paid", "n":12345678901234567890.10, "note":"a\\"b"}'
    site.web.script = lambda request: Reply(503) if len(site.web.requests) == 1 else None
    site.configure({"channel hook": {"type": "webhook", "url": site.web.url, "retry_delay": "0"},
                    "route hook": {"on": "paid", "notify": "hook"}})
    app.push("\ufeff" + event)
    sent = site.start().wait_for("send", status="sent", attempt=2)
    first, second = site.web.requests
    assert first.headers["webhook-id"] == second.headers["webhook-id"] == sent["id"]
    time = first.json["timestamp"]
    assert abs(datetime.fromisoformat(time).timestamp() - first.time) < 60
    assert first.body == second.body == (
        f'{{"type":"paid","timestamp":"{time}","data":{event}}}'.encode())


def test_a_rule_alerts_programs_too(site, app):
    site.add(balance="4.5000", email=None, phone=None)
    site.add(balance="-12345678901234567890.123")
    run = site.run("once", overrides={
        "channel hook": {"type": "webhook", "url": site.web.url},
        "rule low_balance": {"channels": "hook, out", "level.empty": 0}})
    site.run("once")

    for channel, payloads in (("hook", [request.json for request in site.web.requests]),
                              ("out", app.read("out"))):
        ids = {line["account"]: line["id"] for line in run.events("send", channel=channel)}
        payloads.sort(key=lambda payload: payload["data"]["account"])
        assert [list(payload) for payload in payloads] == [["type", "timestamp", "data"]] * 2
        assert {payload["type"] for payload in payloads} == {"account.due"}
        assert [payload["data"] for payload in payloads] == [
            {"delivery": ids["1"], "rule": "low_balance", "account": "1", "balance": "4.50",
             "threshold": "10"},
            {"delivery": ids["2"], "rule": "low_balance", "account": "2", "level": "empty",
             "balance": "-12345678901234567890.123", "threshold": "10"}]


@pytest.mark.parametrize("channels", [
    {"channel out": {"list": "alertd:events"}},
    {"channel out": {"fallback": "back"},
     "channel back": {"type": "redis_list", "list": "alertd:events"}}])
def test_a_route_may_not_feed_the_list_that_it_reads(site, channels):
    site.configure({"route loop": {"on": "paid", "notify": "out"}, **channels})
    check = site.run("check", "--offline", expect=78)
    assert "back on the list it came from" in check.stdout + check.stderr


def test_what_a_route_recorded_outlives_the_route(site, app):
    site.add()
    site.web.script = lambda request: Reply(503)
    site.mail.script = lambda step, session: "451 4.3.0 later" if step == "dot" else None
    slowly = {"retries": 0, "retry_every": "200ms"}
    thanks = {"on": "paid", "accounts": "low_balance", "notify": "email, hook"}
    daemon = site.start({"channel hook": {"type": "webhook", "url": site.web.url, **slowly},
                         "channel email": slowly, "route thanks": thanks})
    app.push(paid())
    for channel in ("email", "hook"):
        daemon.wait_for("send", channel=channel, status="retry")

    site.configure({"route thanks": None, "template thanks": None,
                    "events": {"type_field": "kind"}})
    daemon.reload()
    site.web.script = lambda request: None
    daemon.wait_for("send", route="thanks", channel="hook", status="sent")
    assert site.web.requests[-1].json["data"] == paid()

    # Mail needs the route's words, and the list needs some route.
    app.push(paid())
    site.mail.script = lambda step, session: None
    site.configure({"route thanks": thanks, "template thanks": THANKS, "events": None})
    daemon.reload()
    assert len({mail.delivery for mail in site.mail.wait_for(2)}) == 2
    assert app.dead() == []


def test_emit_wait_leaves_a_daemon_nothing_until_the_event_is_queued(site, app):
    site.add()
    site.web.script = lambda request: Reply(503)
    daemon = site.start({"route thanks": {"on": "paid", "accounts": "low_balance",
                                          "notify": "email, sms"}})
    event = json.dumps(paid(id="a"))
    report = site.run("emit", event, "--wait", "--json", expect=75).json()
    assert {row["channel"]: row["status"] for row in report["deliveries"]} == {
        "email": "sent", "sms": "withdrawn"}
    assert (len(site.mail.messages), len(site.web.requests), daemon.events("send")) == (1, 1, [])

    site.web.script = lambda request: None
    site.run("emit", event)
    daemon.wait_for("send", channel="sms", status="sent")
    assert len(site.mail.messages) == 1
    assert len({request.json["id"] for request in site.web.requests}) == 1


def test_emit_wait_keeps_its_deliveries_while_earlier_ones_take_their_time(site):
    hook = {"type": "webhook", "url": site.web.url, "timeout": "5m"}
    site.configure({"channel first": hook, "channel second": hook,
                    "route both": {"on": "paid", "notify": "first, second"}})
    site.web.script = lambda request: site.web.stall()
    emit = site.spawn("emit", json.dumps(paid()), "--wait")
    site.web.wait_for(1)
    assert site.value("SELECT min(due_at) > now() + interval '4 min' FROM alertd.queue")
    site.web.release()
    emit.wait()


def test_emit_wait_records_nothing_if_the_account_cannot_be_read(site):
    site.configure({"rule low_balance": {"query": "SELECT * FROM missing"},
                    "route copy": {"on": "paid", "notify": "out"},
                    "route thanks": {"on": "paid", "accounts": "low_balance", "notify": "email"}})
    assert '"missing" does not exist' in site.run(
        "emit", json.dumps(paid()), "--wait", expect=69).stderr
    assert site.value("SELECT count(*) FROM alertd.event") == 0
