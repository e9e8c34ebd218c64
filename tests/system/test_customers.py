"""Rules whose rows are a customer's keys, with ids that other customers have too."""

import json
from contextlib import closing

import pytest

from harness.console import Session
from harness.http_client import READ, grant_access, listen
from harness.producer import Producer
from harness.story import Story

KEYS = "SELECT id, owner, phone, email, balance, 10 AS threshold FROM keys"


def add_key(site, id, owner, balance=1):
    """Its number ends in 100 + id, by which the story tells it from an account."""
    site.sql("INSERT INTO keys VALUES (%s, %s, %s, %s, %s)",
             [id, owner, f"+1555{100 + id:07}", f"key{id}@example.com", balance])


@pytest.fixture
def story(site):
    """Customer 1 owns the keys 2 and 3, and customer 2 the key 1."""
    story = Story(site)
    site.add_many(2)
    site.sql("CREATE TABLE keys (id int PRIMARY KEY, owner int, phone text, email text,"
             " balance numeric)")
    for id, owner in [(1, 2), (2, 1), (3, 1)]:
        add_key(site, id, owner)
    site.configure({"rule keys": {"query": KEYS, "customer_column": "owner", "channels": "sms",
                                  "template": "low_balance"}})
    return story


def ask(site, *arguments, **options):
    return json.loads(site.run(*arguments, "--json", **options).stdout)


def history(site, *arguments):
    return sorted((it["rule"], it["account"]) for it in ask(site, "history", *arguments))


def test_a_mute_covers_the_customers_rows_and_nobody_elses(site, story):
    site.run("migrate")
    site.run("mute", 1, "sms")
    add_key(site, 4, owner=1)
    add_key(site, 5, owner=None)
    assert set(story.scan()) == {2, 101, 105}
    site.run("unmute", 1, "sms")
    assert set(story.scan()) == {1, 102, 103, 104}
    site.run("reset", 2)
    assert set(story.scan()) == {2, 101}
    site.run("reset", 2, "--rule", "keys")
    assert set(story.scan()) == {102}


def test_a_mute_cancels_only_the_customers_waiting_alerts(site, story):
    story.rule({"delay.sms": "1h"})
    site.configure({"rule keys": {"delay.sms": "1h"}})
    assert story.scan(expect=75) == {}
    site.run("mute", 1, "sms")
    story.clock.advance(hours=2)
    assert set(story.scan()) == {2, 101}


def test_commands_take_the_customer_and_with_a_rule_its_own_id(site, story):
    add_key(site, 4, owner=7, balance=50)
    assert set(story.scan()) == {1, 2, 101, 102, 103}
    assert history(site, 1) == [("keys", "2"), ("keys", "3"), ("low_balance", "1")]
    assert history(site, 1, "--rule", "keys") == [("keys", "1")]
    assert "no account" in site.run("history", 3, expect=None).stderr

    for typed in (1, "+15550000103"):
        [told] = ask(site, "explain", typed)
        assert told["account"] == "1"
        assert [(it.get("id"), it["channels"][0]["last"]["account"]) for it in told["rules"]] == [
            (None, "1"), ("2", "2"), ("3", "3")]
    assert "keys 4: " in site.run("explain", "007").stdout

    for asked, rows in [([1], ["1", "2", "3"]), ([3, "--rule", "keys"], ["3"])]:
        answer = ask(site, "warned", *asked, "--notice", "1d", expect=1)
        assert sorted(it["account"] for it in answer["episodes"]) == rows

    site.sql("DELETE FROM keys WHERE id = 3")
    assert ask(site, "forget", 1)["deliveries"] == 3
    assert history(site) == [("keys", "1"), ("low_balance", "2")]
    assert site.sql("SELECT DISTINCT customer FROM alertd.episodes") == [("2",)]


def test_forget_goes_by_the_customer_of_an_event(site, story):
    site.configure({"rule keys": {"warn_before": "3d"},
                    "channel out": {"type": "redis_list", "list": "out"},
                    "route audit": {"on": "alert.sent", "notify": "out"}})
    daemon = site.start()
    for _ in range(5):
        daemon.wait_for("send", route="audit")
    daemon.stop()
    site.run("forget", 1)
    left = [json.loads(bytes(body)) for body, in site.sql("SELECT body FROM alertd.event")]
    assert sorted((it["account"], it.get("customer")) for it in left if "rule" in it) == [
        ("1", "2"), ("2", None)]


def test_an_orphans_failure_is_told_of_its_customer(site, story):
    site.run("once", expect=75, overrides={"rule keys": {"delay.sms": "1h"}})
    site.sql("""UPDATE alertd.queue SET due_at = now() - interval '2 d';
                UPDATE alertd.origin SET known_at = now() - interval '2 d'""")

    site.start({"rule keys": None, "channel out": {"type": "redis_list", "list": "out"},
                "route audit": {"on": "alert.failed", "notify": "out"}})

    events = Producer(site.redis).read("out", 3)
    assert {it["account"]: it.get("customer") for it in events} == {"1": "2", "2": "1", "3": "1"}


def test_a_customers_rows_are_found_without_reading_the_others(site, story):
    story.scan()
    site.sql("INSERT INTO alertd.cooldown (origin, account, channel)"
             " SELECT 'keys', n, 'sms' FROM generate_series(100, 20000) n")
    with closing(site.database.connect()) as connection, connection.cursor() as cursor:
        for name, arguments, most in [("reset_account", "NULL, NULL, ''", 100),
                                      ("forget_account", "'{}', '{}', '{}', ''", 350)]:
            for customer in (1, 2):  # the first call also reads the catalogs
                cursor.execute("EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) SELECT * FROM"
                               f" {site.function(name)}('{customer}', {arguments})")
            assert 0 < cursor.fetchone()[0][0]["Plan"]["Shared Hit Blocks"] < most, name


def test_the_console_leads_from_a_key_to_its_owner(site, story):
    story.scan()
    port, _ = listen(site)
    grant_access(site)
    site.start()
    session = Session(port, READ)
    page = session.read(session.link("/deliveries?rule=keys", "3"))
    assert "keys 2" in page and "keys 3" in page and "keys 1" not in page


def test_without_the_key_an_id_of_two_customers_is_refused(site, story):
    assert "customer_column" not in site.run("check", expect=None).stderr
    site.configure({"rule keys": {"customer_column": None}})
    site.sql("UPDATE keys k SET phone = a.phone FROM accounts a WHERE a.id = 2 AND k.id = 2")
    site.run("migrate")
    assert "the id 1 has different addresses" in site.run("check", expect=None).stderr
    for command in (["mute", 1, "sms"], ["forget", 1]):
        assert "customer_column" in site.run(*command, expect=None).stderr
    site.run("mute", 2, "sms")
    assert set(story.scan()) == {1, 101, 103}


def test_a_wrong_column_and_a_route_by_keys_are_named(site, story):
    site.configure({"rule keys": {"customer_column": "user_id"}})
    assert "no column user_id" in site.run("check", expect=None).stderr
    site.configure({"route paid": {"on": "paid", "accounts": "keys", "notify": "sms"}})
    assert "whose ids are the customers" in site.run("check", expect=None).stderr
