"""The event queue: no event is lost, none is handled twice, and none holds up another."""

import base64
import json

import pytest

from harness.locks import TableLock
from harness.producer import Producer, lists
from harness.waiting import wait_until

LIMIT = 256 * 1024


@pytest.fixture
def site(site):
    site.configure({"rule low_balance": {"channels": None}, "channel email": None,
                    "channel sms": None, **lists("out", "known"),
                    "route plain": {"on": "plain", "notify": "out"},
                    "route named": {"on": "named", "accounts": "low_balance", "notify": "known"}})
    return site


@pytest.fixture
def app(site):
    return Producer(site.redis)


def abandon_batches(site):
    """As if they had been handed out long ago."""
    for name in site.redis.client.zrange("alertd:events:batches", 0, -1):
        site.redis.client.zadd("alertd:events:batches", {name: 0}, xx=True)


def of_size(size, **fields):
    return json.dumps({**fields, "a": "x" * (size - len(json.dumps({**fields, "a": ""})))})


def nested(depth):
    return '{"type":"plain","a":' + "[" * (depth - 1) + "]" * (depth - 1) + "}"


def test_bad_events_are_dead_with_a_reason_and_good_ones_go_on_unchanged(site, app):
    bad = {
        "": "empty",
        "{type: 1}": "line 1, column 5",
        '{"type":"plain"} x': "not valid JSON",
        '["plain"]': "not a JSON object",
        '{"type":"plain","type":"named"}': "duplicate",
        '{"type":"plain","a":"\\u0000"}': "\\u0000",
        nested(33): "deeper than 32 levels",
        '{"kind":"plain"}': "no type in the field type",
        '{"type":"other"}': "no route is on the type other",
        '{"type":"plain","id":[1]}': "id is neither a string nor a number",
        '{"type":"named"}': "route named needs an account in the field account",
        '{"type":"named","account":2}': "rule low_balance returns no account 2",
        '{"type":"named","account":"1 OR true"}': "no account 1 OR true",
        '{"type":"plain","account":"%s"}' % ("1" * 5000): "the account is longer",
    }
    good = [nested(32), of_size(LIMIT, type="plain"), '\ufeff{"type": "plain"}\r\n',
            '{"type":"plain","id":12345678901234567890123,"amount":0.10000000000000000001}',
            '{"type":"plain","id":12345678901234567890124,"amount":1E+400,"name":"张三"}']
    latin = '{"type":"plain","name":"José"}'.encode("latin-1")
    site.add()
    app.push(*bad, b'{"type":"plain"}\0', latin, of_size(LIMIT + 1, type="plain"), *good)
    daemon = site.start()

    assert sorted(app.texts("out", len(good))) == sorted(good)
    *refused, binary, undecodable, oversized = app.dead(len(bad) + 3)
    assert [entry["event"] for entry in refused] == list(bad)
    for entry in refused:
        assert bad[entry["event"]] in entry["reason"]
    assert "NUL" in binary["reason"]
    assert base64.b64decode(undecodable["event_base64"]) == latin
    assert oversized["truncated"] and "256 KiB" in oversized["reason"]
    daemon.wait_for("event", level="warn", status="dead", count=len(bad) + 3)


def test_the_dead_list_keeps_the_newest_within_its_count_and_size(site, app):
    site.redis.client.lpush("alertd:events:dead", *range(10_000))
    app.push("first", "second")
    daemon = site.start()
    daemon.wait_for("event", status="dead", count=2)
    dead = app.dead()
    assert (len(dead), dead[0], dead[-1]["event"]) == (10_000, 2, "second")

    # Each of these bytes takes six in its entry.
    app.push(*["\x01" * LIMIT] * 25, "last")
    daemon.wait_for("event", status="dead", count=28)
    assert 16 << 20 < site.redis.client.memory_usage("alertd:events:dead", samples=0) <= 32 << 20
    assert json.loads(site.redis.client.lindex("alertd:events:dead", 0))["event"] == "last"


def test_only_an_id_makes_a_repeat(site, app):
    long = "编号" * 3000
    daemon = site.start()
    events = [{"type": "plain", "id": id} for id in (7, "7", "007", long, None, "")]
    app.push(*events)
    daemon.wait_for("event", status="repeat")
    app.push(*events)
    assert sorted(str(event["id"]) for event in app.read("out", 7)) == [
        "", "", "007", "7", "None", "None", long]
    daemon.wait_for("event", status="repeat", count=5)
    assert site.value("SELECT count(*) FROM alertd.history") == 7


@pytest.mark.parametrize("commits", [False, True])
def test_a_crash_before_or_after_the_commit_loses_and_repeats_nothing(site, app, commits):
    daemon = site.start()
    with TableLock(site.database, "alertd.event", "SHARE") as lock:
        app.push({"type": "plain", "n": 1}, {"type": "plain", "n": 2, "id": "a"}, "bad")
        waiter = lock.wait_for_waiter("record_events")
        daemon.kill()
        if not commits:
            site.sql("SELECT pg_terminate_backend(%s)", [waiter])
            wait_until(lambda: not site.sql("SELECT 1 FROM pg_locks WHERE pid = %s", [waiter]))
    wait_until(lambda: site.value("SELECT count(*) FROM alertd.history") == 2 * commits)

    abandon_batches(site)
    site.start()
    app.drain()
    assert sorted(event["n"] for event in app.read("out", 2)) == [1, 2]
    assert site.value("SELECT count(*) FROM alertd.history") == 2
    assert len(app.dead()) == 1


@pytest.mark.threads
def test_several_daemons_that_reload_share_the_events(site, app):
    site.add()
    daemons = [site.start(), site.start()]
    for round in range(6):
        for n in range(round * 50, round * 50 + 50):
            app.push({"type": "named", "account": 1, "n": n}, {"type": "plain", "id": n % 100})
            if n % 50 == 25:
                daemons[round % 2].reload()
    app.drain()
    assert sorted(event["n"] for event in app.read("known", 300)) == list(range(300))
    assert sorted(event["id"] for event in app.read("out", 100)) == list(range(100))
    assert site.value("SELECT count(*) FROM alertd.history") == 400


def test_a_broken_query_holds_up_only_the_events_that_need_it(site, app):
    site.add()
    site.sql("ALTER TABLE accounts RENAME active TO live")
    daemon = site.start()
    waiting = [of_size(LIMIT, type="named", account=1), '{"type":"named","account":1,"id":"a"}',
               '{"type":"named","account":1,"id":"a"}', '{"type":"named","account":2}']
    for count, event in enumerate(waiting, 1):
        app.push(event, {"type": "plain"}, "bad")
        app.dead(count)
    app.texts("out", len(waiting))
    daemon.wait_for("down", peer="query", name="low_balance")
    daemon.stop()
    assert site.run("status", "--json", expect=None).json()["events"]["waiting"] == len(waiting)

    site.sql("ALTER TABLE accounts RENAME live TO active")
    site.start()
    assert "no account 2" in app.dead(len(waiting) + 1)[-1]["reason"]
    assert sorted(app.texts("known", 2)) == sorted(waiting[:2])
    assert site.value("SELECT count(*) FROM alertd.history") == len(waiting) + 2


def test_a_query_that_hangs_is_waited_for_once(site, app):
    site.add()
    site.start()
    with TableLock(site.database, "accounts") as lock:
        app.push({"type": "named", "account": 1}, {"type": "plain"})
        site.sql("SELECT pg_cancel_backend(%s)", [lock.wait_for_waiter()])  # as its timeout would
        app.texts("out", 1)
        app.push({"type": "named", "account": 1}, {"type": "plain"})
        app.texts("out", 2)
    app.texts("known", 2)
    assert site.value("SELECT count(*) FROM alertd.history") == 4


def test_an_account_that_breaks_the_query_is_alone_in_being_refused(site, app):
    site.add(threshold=0)
    site.add()
    app.push({"type": "named", "account": 1}, {"type": "named", "account": 2})
    site.start({"rule low_balance": {"query": "SELECT *, 1 / threshold AS share FROM accounts"}})
    assert app.read("known", 1) == [{"type": "named", "account": 2}]
    assert "division by zero" in app.dead(1)[0]["reason"]


def test_an_account_that_the_database_cannot_spell_is_alone_in_being_refused(site, app, postgres):
    latin = site.use(postgres.database("ENCODING LATIN1 LOCALE 'C' TEMPLATE template0"))
    app.push(*({"type": type, "account": account, "id": type + account}
               for type in ("plain", "named") for account in ("张三", "José")))
    site.start({"postgres": {"url": latin.url},
                "rule low_balance": {"query": "SELECT 'José' id, 0 balance, 0 threshold"}})
    assert [app.read(name, 1)[0]["account"] for name in ("out", "known")] == ["José", "José"]
    assert [json.loads(entry["event"])["account"] for entry in app.dead(2)] == ["张三", "张三"]


@pytest.mark.own_postgres
def test_events_wait_while_the_ledger_is_down(site, app, postgres):
    site.add()
    daemon = site.start()
    postgres.crash()
    app.push({"type": "plain"}, {"type": "named", "account": 1})
    daemon.wait_for("down", peer="postgres")
    postgres.start()
    assert len(app.texts("out", 1) + app.texts("known", 1)) == 2
    assert app.dead() == []


def test_a_full_redis_is_drained_and_a_restarted_one_is_found_again(site, app):
    site.sql("ALTER TABLE accounts RENAME active TO live")
    app.push({"type": "plain"}, {"type": "named", "account": 1})
    site.redis.command("CONFIG", "SET", "maxmemory", 1)
    daemon = site.start({"channel out": {"type": "webhook", "url": site.web.url, "list": None}})
    site.web.wait_for(1)
    wait_until(lambda: site.redis.client.llen("alertd:events:postponed"))
    site.redis.stop()
    daemon.wait_for("down", peer="redis", name="events")
    site.redis.start()
    app.push({"type": "plain"})
    site.web.wait_for(2)
    daemon.wait_for("up", peer="redis", name="events")
