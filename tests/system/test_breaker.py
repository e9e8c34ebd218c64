"""A channel that is down, its fallback, and its rate."""

import pytest

from harness.web import HANG_UP, Reply, WebServer

DOWN = Reply(401, {"error": "bad key"})


@pytest.fixture
def site(site):
    site.configure({"rule low_balance": {"channels": "sms", "interval": "1s"}})
    return site


@pytest.fixture
def spare(site):
    server = site.use(WebServer())
    site.configure({"channel sms": {"fallback": "spare"},
                    "channel spare": {"type": "http", "url": server.url,
                                      "body": '{"to": "{{to}}", "id": "{{delivery}}"}'}})
    return server


def ids(requests):
    return [request.json["id"] for request in requests]


@pytest.mark.threads
def test_an_outage_of_many_scans_ends_in_one_message_each(site):
    site.add_many(100)
    site.web.script = lambda request: DOWN
    daemon = site.start({"channel sms": {"workers": 1, "give_up_after": "1s"}})
    daemon.wait_for("down", peer="channel", name="sms")
    daemon.wait_for("scan", suppressed=100, count=3)
    site.web.script = lambda request: None

    daemon.wait_for("send", status="sent", count=100)

    refused = len(daemon.events("send", status="retry"))
    assert len(site.web.requests) == 100 + refused
    assert 3 < refused < 15
    assert len(set(ids(site.web.requests[:refused]))) == refused, "each probe is another delivery"
    assert (len(daemon.events("down")), len(daemon.events("up"))) == (1, 1)


def test_one_delivery_that_keeps_failing_opens_no_breaker(site):
    site.add_many(5)
    site.web.script = lambda request: DOWN if request.json["to"].endswith("1") else None

    run = site.run("once", expect=75)

    assert len(run.events("send", status="sent")) == 4
    assert not run.events("down")


def test_a_single_run_gives_up_on_a_channel_that_is_down(site):
    site.add_many(20)
    site.web.stop()

    run = site.run("once", expect=75, overrides={"channel sms": {"retries": 1}})

    assert run.events("down", peer="channel")
    assert site.value("SELECT count(*) FROM alertd.history WHERE done_at IS NULL") == 20


@pytest.mark.threads
def test_the_fallback_sends_under_the_channel_s_cooldown_until_it_is_back(site, spare):
    site.add_many(20)
    site.web.script = lambda request: DOWN
    daemon = site.start()
    daemon.wait_for("send", status="sent", channel="sms", via="spare", count=20)
    assert len(set(ids(spare.requests))) == len(spare.requests) == 20
    assert len(site.redis.client.keys("alertd:cooldown:low_balance:sms:*")) == 20

    site.web.script = lambda request: None
    while not daemon.events("up", peer="channel"):
        daemon.wait_for("send", status="sent", account=site.add())

    assert daemon.wait_for("send", account=site.add()).get("via") is None


def test_unknown_outcomes_open_the_breaker_and_are_never_resent_by_the_fallback(site, spare):
    site.add_many(10)
    site.web.script = lambda request: HANG_UP

    daemon = site.start({"channel sms": {"workers": 1}})
    daemon.wait_for("down", peer="channel")
    daemon.wait_for("send", status="sent", via="spare", count=5)
    daemon.wait_for_next("scan", count=2)

    assert not set(ids(spare.requests)) & set(ids(site.web.requests))


def test_retry_after_pauses_the_whole_channel(site):
    site.add_many(5)
    replies = [Reply(429, headers={"Retry-After": "1"})]
    site.web.script = lambda request: replies.pop() if replies else None

    site.run("once", overrides={"channel sms": {"workers": 1}})

    first, *rest = site.web.requests
    assert len(rest) == 5 and rest[0].time - first.time >= 0.99


def test_the_rate_holds_across_daemons(site):
    daemons = [site.start({"channel sms": {"rate": "10/s"}}) for _ in range(2)]
    began = float(site.value("SELECT extract(epoch FROM now())"))
    site.add_many(25)

    arrivals = sorted(request.time for request in site.web.wait_for(25))

    queued = float(site.value("SELECT extract(epoch FROM min(created_at)) FROM alertd.history"))
    assert queued >= began
    assert all(at - queued >= place / 10 - 0.01 for place, at in enumerate(arrivals))
    assert not any(daemon.events("send", status="retry") for daemon in daemons)
