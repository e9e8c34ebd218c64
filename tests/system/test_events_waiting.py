"""Events that wait for a query or for Redis hold up no others, and their wait is told."""

import re

import pytest

from harness.locks import TableLock
from harness.producer import Producer, lists
from harness.waiting import wait_until

# A sleep, since a lock makes the look-up fail after a moment.
HANGS = "SELECT * FROM accounts WHERE (SELECT pg_sleep(seconds) FROM nap) IS NOT NULL"


@pytest.fixture
def site(site):
    site.add()
    site.sql("CREATE TABLE nap AS SELECT 600 AS seconds; CREATE TABLE others AS TABLE accounts")
    site.configure({
        "daemon": {"stall_after": "1s"}, "channel email": None, "channel sms": None,
        "rule low_balance": {"channels": None, "query": HANGS, "query_timeout": "10m"},
        "rule other": {"query": "SELECT * FROM others"},
        **lists("plain", "slow", "quick"),
        "route plain": {"on": "plain", "notify": "plain"},
        "route slow": {"on": "slow, both", "accounts": "low_balance", "notify": "slow"},
        "route quick": {"on": "quick, both", "accounts": "other", "notify": "quick"}})
    return site


def wake(site):
    site.sql("UPDATE nap SET seconds = 0")
    site.sql("SELECT pg_cancel_backend(pid) FROM pg_stat_activity"
             " WHERE wait_event = 'PgSleep' AND datname = current_database()")


@pytest.mark.threads
def test_a_hanging_query_delays_only_the_events_that_need_it(site):
    app = Producer(site.redis)
    mixture = [{"type": type, "account": 1} for type in ("slow", "both", "quick", "plain", "bad")]
    daemon = site.start()
    for count in (1, 2, 3):
        app.push(*mixture)
        for name in ("plain", "quick", "alertd:events:dead"):
            assert len(app.texts(name, count)) == count
    daemon.wait_for("down", peer="events", name="low_balance", reason=re.compile(".*query.*"))
    assert site.run("status", "--json", expect=None).json()["events"]["waiting"] == 6

    # Two rules' events wait together, and the one that is mended goes first.
    with TableLock(site.database, "others"):
        app.push(*mixture[2:3] * 600)
        daemon.wait_for("down", peer="events", name="other")
    app.texts("quick", 603)
    daemon.wait_for("up", peer="events", name="other")

    wake(site)
    assert (len(app.texts("slow", 6)), len(app.texts("quick", 606))) == (6, 606)
    daemon.wait_for("up", peer="events", name="low_balance")
    assert len(daemon.events("down", peer="events", name="low_balance")) == 1
    assert site.value("SELECT count(*) FROM alertd.history") == 615


def test_a_batch_in_a_lane_is_renewed_and_survives_a_crash(site):
    app, client = Producer(site.redis), site.redis.client
    daemon = site.start()
    app.push({"type": "slow", "account": 1, "n": 1}, {"type": "slow", "account": 1, "n": 2})
    (name, taken_at), = wait_until(lambda: [
        batch for batch in client.zrange("alertd:events:batches", 0, -1, withscores=True)
        if batch[0].startswith("postponed")])
    wait_until(lambda: client.zscore("alertd:events:batches", name) > taken_at)
    daemon.kill()
    wake(site)
    client.zadd("alertd:events:batches", {name: 0})
    site.start()
    assert [event["n"] for event in app.read("slow", 2)] == [1, 2]


def test_a_hanging_query_delays_only_those_of_alertds_own_events_that_need_it(site):
    app = Producer(site.redis)
    daemon = site.start({
        "route slow": {"on": "alert.sent", "if": 'route == "plain"'},
        "route quick": {"on": "alert.sent", "if": 'route == "other"', "accounts": None},
        "route other": {"on": "other", "notify": "plain"}})
    app.push({"type": "plain", "account": 1})
    daemon.wait_for("down", peer="own_events", name="low_balance")
    app.push({"type": "other"})
    app.texts("quick", 1)
    wake(site)
    app.texts("slow", 1)
    daemon.wait_for("up", peer="own_events", name="low_balance")


def test_a_batch_that_cannot_be_finished_is_one_outage(site):
    app, client = Producer(site.redis), site.redis.client
    client.set("alertd:events:dead", "not a list")
    app.push("bad")
    daemon = site.start()
    daemon.wait_for("down", peer="redis", name="events", reason=re.compile(".*WRONGTYPE.*"))
    client.delete("alertd:events:dead")
    for name in client.zrange("alertd:events:batches", 0, -1):
        client.zadd("alertd:events:batches", {name: 0})
    app.dead(1)
    daemon.wait_for("up", peer="redis", name="events")
    assert len(daemon.events("down", peer="redis", name="events")) == 1


def test_a_backlog_is_an_outage_until_it_is_gone(site):
    app = Producer(site.redis)
    daemon = site.start()
    site.sql("CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql"
             " AS 'BEGIN PERFORM pg_sleep(0.4); RETURN NULL; END';"
             "CREATE TRIGGER dawdle BEFORE INSERT ON alertd.event EXECUTE FUNCTION dawdle()")
    app.push(*[{"type": "plain", "id": 1}] * 20_000)
    daemon.wait_for("down", peer="events", reason=re.compile("events arrive faster.*"))
    site.redis.client.delete("alertd:events")
    daemon.wait_for("up", peer="events")
