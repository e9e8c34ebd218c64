"""What support staff ask afterwards: history, explain, the view, report and forget."""

import csv
import json
from decimal import Decimal

from harness.clock import Clock
from harness.waiting import wait_until


def history(site, *words):
    return site.run("history", "--json", *words).json()


def explain(site, who):
    return site.run("explain", who, "--json").json()[0]


def refuse(site, *mailboxes):
    site.mail.script = lambda step, session: (
        "550 5.1.1 no such user" if step == "rcpt" and session.recipient in mailboxes else None)


def test_a_delivery_keeps_what_it_said(site):
    site.add(balance="4.5000", email="ann@example.com, gone@example.com")
    refuse(site, "gone@example.com")
    site.run("once", overrides={"channel sms": {"keep_text": "yes"}})
    site.update(1, balance=50, email="new@example.com")

    sms, = history(site, "--channel", "sms")
    assert (sms["balance"], sms["threshold"], sms["segments"]) == ("4.50", "10", 1)
    assert sms["text"] == site.web.requests[0].json["text"]
    assert sms["recipients"] == [{"address": "+15550000001", "status": "sent", "reply": "200"}]
    mail, = history(site, "Gone@Example.com")
    assert (mail["status"], mail["text"], mail["segments"]) == ("sent", None, None)
    assert [(one["address"], one["status"]) for one in mail["recipients"]] == [
        ("ann@example.com", "sent"), ("gone@example.com", "failed")]
    shown = site.run("explain", 1).stdout
    assert "not reached: gone@example.com (failed: 550" in shown
    assert "balance 4.50, threshold 10" in shown and sms["text"] in shown

    assert history(site, "+1 (555) 000-0001") == [sms]
    assert history(site, "new@example.com") == []
    site.run("history", "nn@example.com", expect=65)
    assert site.sql("SELECT rule, account, address, balance, segments, text, reply"
                    " FROM alertd.history WHERE channel = 'sms'") == [
        ("low_balance", "1", "+15550000001", Decimal("4.5"), 1, sms["text"], "200")]


def test_a_skip_is_told_after_the_top_up(site):
    site.add(email=None, balance=3)
    site.run("once", overrides={"rule low_balance": {"channels": "email"}})
    site.update(1, balance=50)
    site.run("once")
    [skip] = explain(site, 1)["skips"]
    assert (skip["channel"], skip["verdict"], skip["balance"]) == ("email", "no_address", "3")
    assert skip["since"] < skip["until"]
    assert "no address; balance 3, threshold 10; until" in site.run("explain", 1).stdout


def test_large_texts_come_in_pages_and_none_is_lost(site):
    site.add_many(7)
    site.run("once", overrides={"rule low_balance": {"channels": "email"}})
    site.sql("INSERT INTO alertd.message_text (delivery, text)"
             " SELECT id, convert_to(repeat(account, 1500000), 'UTF8') FROM alertd.delivery")
    listed = history(site)
    assert sorted(one["account"] for one in listed) == list("1234567")
    assert all(one["text"] == one["account"] * 1_500_000 for one in listed)


def test_the_report(site):
    clock = Clock(site.database)
    clock.set("2030-01-05 09:00+00")
    site.add(name="Ann", phone="+12025550100, +12025550101")
    site.add(name="x" * 161)
    site.add(name="Cy", email="gone@example.com")
    site.add(name="Di")
    refuse(site, "gone@example.com")
    site.run("once", overrides={"channel sms": {"price": "0.0075"},
                                "template low_balance": {"sms": "{{name}}"},
                                "rule low_balance": {"rearm": 0},
                                "route -idle": {"on": "never", "notify": "out"},
                                "channel out": {"type": "redis_list", "list": "out"}})
    site.sql("UPDATE alertd.delivery SET remote_state = (ARRAY['delivered', 'failed'])"
             "[account::integer - 2] WHERE channel = 'sms'")
    for account in (1, 2):
        clock.advance(hours=2)
        site.update(account, balance=50)
        site.run("once")

    email, sms, idle = site.run("report", "--json").json()
    assert 3 * 3600 <= sms.pop("median_recovery_ms") / 1000 < 3 * 3600 + 600
    assert sms == {"rule": "low_balance", "channel": "sms", "sent": 4, "delivered": 1,
                   "undelivered": 1, "failed": 0, "segments": 6, "cost": "0.045", "recovered": 2,
                   "unknown": 0, "messages": 5}
    assert (email["sent"], email["failed"], email["cost"]) == (3, 1, None)
    assert (idle["rule"], idle["sent"], idle["median_recovery_ms"]) == ("route:-idle", 0, None)
    for status, account in ("delivered", "3"), ("undelivered", "4"):
        assert [one["account"] for one in history(site, "--status", status)] == [account]
    for period, sent in [(["--since", "1h"], 0), (["--until", "1h"], 4), (["--until", "1d"], 0),
                         (["--until", "2999-01-01"], 4), (["--since", "2999-01-01"], 0)]:
        assert site.run("report", "--json", *period).json()[1]["sent"] == sent
        assert len(history(site, "--channel", "sms", *period)) == sent
    site.run("report", "--since", "1h", "--until", "2h", expect=64)

    site.sql("UPDATE alertd.delivery SET origin = '=1+1,\"x\"' WHERE account = '3'")
    rows = list(csv.DictReader(site.run("report", "--csv").stdout.splitlines()))
    assert (rows[1]["sent"], rows[1]["cost"], rows[-1]["rule"]) == ("3", "0.0375", "'=1+1,\"x\"")


def everything_stored(site):
    """Bytes are read as text too."""
    tables = site.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'alertd'")
    cells = [bytes(cell).decode(errors="replace") if isinstance(cell, memoryview) else str(cell)
             for table, in tables for row in site.sql(f'SELECT * FROM alertd."{table}"')
             for cell in row]
    redis = site.redis.client
    for key in redis.keys():
        cells += [key, *(redis.lrange(key, 0, -1) if redis.type(key) == "list" else [])]
    return "\n".join(cells)


def test_forget_leaves_nothing_but_opt_outs_and_the_cooldown(site):
    site.add(name="Zelda", email="zelda@example.com, old.zelda@example.com", phone="+12025550177")
    site.add(email="hazelda@example.com")
    refuse(site, "old.zelda@example.com")
    Clock(site.database).set("2030-01-05 09:00+00")
    daemon = site.start({
        "channel email": {"keep_text": "yes"}, "channel sms": {"keep_text": "yes"},
        "channel hook": {"type": "webhook", "url": site.web.url},
        "digest daily": {"rule": "low_balance", "at": "00:00", "notify": "hook"},
        "route tell": {"on": "signup, account.muted", "notify": "hook"}})
    for event in ({"type": "signup", "id": "a", "account": 1, "note": "Zelda"},
                  {"type": "signup", "id": "b", "account": 2, "note": "kept"},
                  {"type": "signup", "id": "c", "mail": "hazelda@example.com"}):
        site.run("emit", json.dumps(event))
    site.redis.client.lpush("alertd:events", "broken ZELDA@example.com")
    daemon.wait_for("send", status="sent", count=8)
    site.run("mute", "+12025550177", "sms")
    daemon.wait_for("send", status="sent", count=9)
    wait_until(lambda: site.redis.client.llen("alertd:events:dead"))
    daemon.stop()
    site.run("emit", json.dumps({"type": "signup", "account": "1", "note": "Zelda"}))

    forgotten = site.run("forget", 1, "--json").json()
    assert (forgotten["account"], forgotten["deliveries"]) == ("1", 5)
    stored = everything_stored(site)
    assert "hazelda@example.com" in stored and "kept" in stored
    assert not [trace for trace in ("zelda", "5550177")
                if trace in stored.lower().replace("hazelda", "")]
    assert history(site, 1) == []
    assert site.value("SELECT count(*) FROM alertd.history WHERE account = '1'") == 0
    assert len(history(site)) == 4

    site.redis.client.flushall()
    channels = explain(site, 1)["rules"][0]["channels"]
    assert [channel["verdict"] for channel in channels] == ["cooldown", "muted"]
    assert site.run("forget", 1, "--json").json()["deliveries"] == 0
    site.run("forget", 99, expect=65)
