"""The event queue and the redis_list channel, under Redis's faults and limits."""

import base64
import json
import re

import pytest

from harness.waiting import wait_until

EVENTS = "alertd:events"
DEAD = "alertd:events:dead"


@pytest.fixture
def client(site):
    site.configure({"channel out": {"type": "redis_list", "list": "out", "retry_delay": "20ms",
                                    "retry_every": "1s"},
                    "route forward": {"on": "ping", "notify": "out"}})
    return site.redis.client


def pings(count):
    return [json.dumps({"type": "ping", "n": n}) for n in range(count)]


def wait_until_drained(client):
    wait_until(lambda: not client.exists(EVENTS, f"{EVENTS}:batches"), "the queue to drain")
    assert client.keys(f"{EVENTS}:batch:*") == []


def test_two_daemons_forward_each_event_once(site, client):
    daemons = [site.start(), site.start()]
    client.lpush(EVENTS, *pings(1200))
    wait_until(lambda: client.llen("out") >= 1200, "the events")
    wait_until_drained(client)
    for daemon in daemons:
        daemon.stop()
    assert sorted(client.lrange("out", 0, -1)) == sorted(pings(1200))


def test_an_abandoned_batch_is_taken_over_and_a_fresh_one_is_not(site, client):
    now = client.time()[0] * 1000
    old, fresh = pings(2)
    client.zadd(f"{EVENTS}:batches", {"old": now - 10_000, "fresh": now + 600_000})
    client.rpush(f"{EVENTS}:batch:old", old)
    client.rpush(f"{EVENTS}:batch:fresh", fresh)
    site.start().wait_for("send", status="sent")
    wait_until(lambda: client.zrange(f"{EVENTS}:batches", 0, -1) == ["fresh"], "the batch's end")
    assert client.lrange("out", 0, -1) == [old]


def test_a_full_redis_is_drained(site, client):
    client.lpush(EVENTS, *pings(1), "not JSON")
    client.config_set("maxmemory", 1)
    daemon = site.start()
    daemon.wait_for("send", status="retry", reply=re.compile("^OOM"))
    wait_until_drained(client)
    assert client.llen(DEAD) == 1
    client.config_set("maxmemory", 0)
    daemon.wait_for("send", status="sent")
    assert client.lrange("out", 0, -1) == pings(1)


def test_dead_events_keep_their_text(site, client):
    latin1 = '{"type": "café"}'.encode("latin-1")
    client.lpush(EVENTS, "{", latin1, "x" * 20_000_000, *pings(1))
    site.start().wait_for("send", status="sent")
    wait_until_drained(client)
    oversized, binary, malformed = map(json.loads, client.lrange(DEAD, 0, -1))
    assert list(malformed) == ["time", "reason", "event"] and malformed["event"] == "{"
    assert base64.b64decode(binary["event_base64"]) == latin1
    assert oversized["truncated"] and oversized["event"] == "x" * 4096


def test_the_dead_list_is_bounded(site, client):
    client.lpush(DEAD, *["old"] * 10_000)
    client.lpush(EVENTS, "{")
    site.start()
    wait_until_drained(client)
    assert client.llen(DEAD) == 10_000

    client.rpush(DEAD, *["x" * 250_000] * 160)
    client.ltrim(DEAD, -160, -1)
    client.lpush(EVENTS, "[")
    wait_until_drained(client)
    assert 16 << 20 < client.memory_usage(DEAD, samples=0) <= 32 << 20
    assert json.loads(client.lindex(DEAD, 0))["event"] == "["


def test_a_push_without_an_answer_is_unknown(site, client):
    site.add()
    site.configure({"rule low_balance": {"channels": "out"}, "route forward": None,
                    "channel out": {"timeout": "1s", "on_unknown": "skip"}})
    site.redis.command("CLIENT", "PAUSE", 600_000, "WRITE")
    daemon = site.start()
    daemon.wait_for("send", status="unknown")
    site.redis.command("CLIENT", "UNPAUSE")
    daemon.stop()
    assert len(daemon.events("send")) == 1
