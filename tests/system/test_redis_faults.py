"""Whatever happens to Redis, alerts flow, none repeats and the keys come back."""

from contextlib import contextmanager

import pytest

from harness.faults import assert_each_alerted_once, story
from harness.redis import Redis, Sentinel
from harness.waiting import wait_until

EVERY_SECOND = {"rule low_balance": {"interval": "1s"}}


def wait_for_keys(redis, count):
    def are_back():
        keys = redis.client.keys("alertd:cooldown:*")
        return len(keys) == count and all(
            str(value).startswith("alertd sent ") for value in redis.client.mget(keys))
    wait_until(are_back, f"{count} keys that say sent")


@contextmanager
def down(redis):
    redis.crash()
    yield
    redis.start()


@contextmanager
def read_only(redis):
    """Sidekiq 2550: the connections stay open, and answer READONLY."""
    with Redis("repl-diskless-sync-delay 600") as master:
        redis.command("REPLICAOF", "127.0.0.1", master.port)
        yield
        redis.command("REPLICAOF", "NO", "ONE")


@contextmanager
def full(redis):
    redis.client.config_set("maxmemory", 1)
    yield
    redis.client.config_set("maxmemory", 0)


def slow(redis):
    return redis.frozen()


@pytest.mark.parametrize("fault, reason", [
    pytest.param(down, "connection refused", marks=pytest.mark.threads),
    (read_only, "READONLY"), (full, "OOM"), (slow, "timed out")])
def test_an_outage_loses_nothing_and_is_one_story(site, fault, reason):
    site.add_many(10)
    daemon = site.start(EVERY_SECOND)
    wait_for_keys(site.redis, 20)
    with fault(site.redis):
        site.add_many(10)
        daemon.wait_for("send", status="sent", count=40)
        daemon.wait_for_next("scan", suppressed=40)
        assert story(daemon, "redis") == ["down"]
    wait_for_keys(site.redis, 40)
    daemon.stop()
    assert story(daemon, "redis") == ["down", "up"]
    assert reason in daemon.wait_for("down")["reason"]
    assert_each_alerted_once(site, 20)


def test_a_wipe_repeats_nothing_and_the_keys_come_back(site):
    """Spinnaker 5873."""
    site.add_many(50)
    daemon = site.start(EVERY_SECOND)
    wait_for_keys(site.redis, 100)
    keys = site.redis.client.keys("alertd:cooldown:*")
    site.redis.client.flushall()
    wait_for_keys(site.redis, 100)
    daemon.stop()
    assert all(172000 < site.redis.client.ttl(key) <= 172800 for key in keys)
    assert story(daemon, "redis") == []
    assert_each_alerted_once(site, 50)


def test_redis_down_at_start(site):
    site.add()
    with down(site.redis):
        daemon = site.start(EVERY_SECOND)
        daemon.wait_for("send", status="sent", count=2)
        assert daemon.reload()["status"] == "applied"
        daemon.wait_for_next("scan", suppressed=2)
    wait_for_keys(site.redis, 2)
    daemon.stop()
    assert story(daemon, "redis") == ["down", "up"]
    assert_each_alerted_once(site, 1)


def test_a_connection_closed_while_idle_is_no_outage(site):
    site.add()
    daemon = site.start(EVERY_SECOND)
    wait_for_keys(site.redis, 2)
    assert site.redis.client.client_kill_filter(_type="normal", skipme=True) > 0
    site.add()
    wait_for_keys(site.redis, 4)
    daemon.stop()
    assert story(daemon, "redis") == []


def test_sentinel_failover(site):
    site.redis.client.config_set("repl-diskless-sync-delay", 0)
    replica = site.use(Redis(replica_of=site.redis))
    replica.wait_for_sync()
    gone = site.use(Sentinel(site.redis))
    gone.stop()
    sentinel = site.use(Sentinel(site.redis))
    site.add()
    daemon = site.start(EVERY_SECOND | {"redis": {
        "url": None, "sentinels": f"{gone.address}, {sentinel.address}", "master": "main"}})
    wait_for_keys(site.redis, 2)

    sentinel.fail_over()
    # As the Sentinel would a little later, but without closing the clients' connections.
    site.redis.command("REPLICAOF", "127.0.0.1", replica.port)
    site.add()
    wait_for_keys(replica, 4)
    daemon.stop()
    assert_each_alerted_once(site, 2)
