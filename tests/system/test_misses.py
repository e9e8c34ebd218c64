"""An alert that did not arrive is still owed, and the ledger keeps each attempt at it."""

import pytest

from harness.clock import Clock
from harness.feedback import Reporter, sent_ids
from harness.producer import Producer
from harness.story import Story
from harness.waiting import wait_until
from harness.web import HANG_UP

SMS = {"rule low_balance": {"channels": "sms"}}


def verdict(site, account=1):
    [explanation] = site.run("explain", account, "--json").json()
    [rule] = explanation["rules"]
    return rule["channels"][0]["verdict"]


def requests_after(site, clock, **length):
    """How many requests a run makes after so much more time."""
    clock.advance(**length)
    before = len(site.web.requests)
    site.run("once", expect=None)
    return len(site.web.requests) - before


def test_a_gateway_that_hangs_up_is_tried_after_growing_pauses(site):
    clock = Clock(site.database)
    site.configure(SMS)
    site.add()
    site.web.script = lambda request: HANG_UP

    assert requests_after(site, clock, minutes=0) == 2
    assert verdict(site) == "unanswered"
    assert [requests_after(site, clock, minutes=minutes) for minutes in (44, 2, 178, 3)] == [
        0, 1, 0, 1]

    site.web.script = lambda request: None
    assert [requests_after(site, clock, hours=hours) for hours in (11, 1.1, 47)] == [0, 1, 0]
    assert verdict(site) == "cooldown"
    site.web.script = lambda request: HANG_UP
    assert [requests_after(site, clock, hours=hours) for hours in (1.1, 0.8)] == [2, 1]


def test_under_skip_an_unanswered_alert_is_not_repeated(site):
    clock = Clock(site.database)
    site.configure({**SMS, "channel sms": {"on_unknown": "skip"}})
    site.add()
    site.web.script = lambda request: HANG_UP
    assert [requests_after(site, clock, hours=hours) for hours in (0, 47)] == [1, 0]
    assert verdict(site) == "unanswered"
    assert requests_after(site, clock, hours=1.1) == 1


def test_a_dead_number_is_tried_ever_more_rarely_until_it_changes(site):
    story = Story(site)
    story.rule({"level.empty": 0})
    site.add()
    story.refuse(1)
    tries = [requests_after(site, story.clock, hours=hours) for hours in (0, 47, 2, 190)]
    assert tries == [1, 0, 1, 0]
    assert story.scan(0) == {} and verdict(site) == "refused"

    site.update(1, phone="+15550000002")
    assert story.scan() == {2: "low 0"}


def test_what_is_accepted_and_then_lost_each_time_pauses_ever_longer(site):
    clock = Clock(site.database)
    reporter = Reporter(site, "sms")
    site.add()
    daemon = site.start({"rule low_balance": {"interval": "1s"}})

    def lose_the_last(count):
        reporter.push({"delivery": sent_ids(daemon, count)[-1], "status": "failed"})

    def is_paused_after(**length):
        clock.advance(**length)
        return verdict(site) == "refused"

    lose_the_last(1)
    assert [is_paused_after(minutes=minutes) for minutes in (44, 2)] == [True, False]
    lose_the_last(2)
    assert [is_paused_after(minutes=minutes) for minutes in (170, 11)] == [True, False]
    lose_the_last(3)

    site.run("retry", sent_ids(daemon, 3)[-1])

    site.web.wait_for(4)
    wait_until(lambda: verdict(site) == "cooldown")
    [attempt] = site.run("history", "--json").json()[0]["earlier_attempts"]
    assert attempt["status"] == "undelivered"


@pytest.mark.threads
def test_the_end_of_an_outage_ends_its_pauses(site):
    site.add_many(3)
    site.web.script = lambda request: HANG_UP
    daemon = site.start({"rule low_balance": {"channels": "sms", "interval": "1s"}})
    daemon.wait_for("down", peer="channel")
    daemon.wait_for("send", status="unknown", attempt=2)
    site.web.script = lambda request: None

    site.add()

    daemon.wait_for("send", status="sent", count=4)
    assert sorted(line["account"] for line in daemon.events("send", status="sent")) == list("1234")


def test_an_unanswered_alert_escalates(site):
    site.add()
    site.web.script = lambda request: HANG_UP
    site.run("once", expect=None,
             overrides={"rule low_balance": {"channels": "sms", "escalate.sms": "email"}})
    assert len(site.mail.messages) == 1


def test_a_retry_keeps_the_attempt_before_it_and_starts_clean(site):
    story = Story(site)
    story.rule({"rearm": 5})
    site.add()
    story.refuse(1)
    story.scan()
    story.scan(50)
    [failed] = site.run("history", "--json").json()
    site.update(1, balance=5, phone="+15550000002")

    site.run("retry", failed["id"])

    assert story.scan() == {2: "low 5"}
    [row] = site.run("history", "--json").json()
    [first] = row["earlier_attempts"]
    assert (first["address"], first["reply"]) == (failed["to"], failed["reply"])
    assert (row["to"], row["attempts"], row["recovered_at"]) == ("+15550000002", 2, None)
    assert failed["reply"] in site.run("history").stdout
    story.clock.advance(hours=47)
    assert story.scan() == {}


def test_a_routes_message_that_bounced_silences_only_its_address(site):
    reporter = Reporter(site, "sms")
    site.add(balance=50)
    daemon = site.start({
        "route paid": {"on": "paid", "notify": "sms", "accounts": "low_balance", "cooldown": "1d"},
        "template paid": {"sms": "Thanks"}})
    producer = Producer(site.redis)
    producer.push({"type": "paid", "id": 1, "account": 1})
    reporter.push({"delivery": sent_ids(daemon, 1)[0], "status": "failed"})
    producer.push({"type": "paid", "id": 2, "account": 1})
    daemon.wait_for("event", suppressed=1)

    site.update(1, phone="+15550000002")
    producer.push({"type": "paid", "id": 3, "account": 1})

    assert site.web.wait_for(2)[1].json["to"] == "+15550000002"


def test_forget_leaves_the_cooldown_under_a_deeper_alert_that_failed(site):
    story = Story(site)
    story.rule({"level.empty": 0})
    site.add()
    assert story.scan(5)
    story.refuse(1)
    assert story.scan(0)

    site.run("forget", 1)

    story.refuse()
    site.redis.client.flushall()
    assert story.scan(5) == {}
    assert "+1555" not in str(site.sql("TABLE alertd.cooldown"))


def test_the_cost_is_that_of_the_time_and_of_each_addresses_carrier(site):
    story = Story(site)
    site.add(phone="+15550000001, +15550000002")
    site.configure({"channel sms": {"price": "0.05"}})
    story.scan()
    site.add(phone="+15550000003")
    site.configure({"channel sms": {"price": "0.5"}})
    story.scan()

    site.configure({"channel sms": {"price": "7"}})

    assert site.value("SELECT sum(cost)::float FROM alertd.delivery") == 0.6
    assert "0.6" in site.run("report", "--csv").stdout


def test_the_history_view_takes_an_infinite_balance(site):
    site.add()
    site.run("once", overrides=SMS)
    site.sql("UPDATE alertd.delivery SET balance = '-Infinity'")
    assert site.value("SELECT balance::text FROM alertd.history") in ("-Infinity", None)
