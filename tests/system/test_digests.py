"""Digests: one list of the accounts that are due, for each group, once a day."""

import json
import re

import pytest

from harness.clock import Clock
from harness.locks import TableLock
from harness.producer import Producer, lists

DIGEST = "digest morning"


@pytest.fixture
def clock(site):
    clock = Clock(site.database)
    clock.set("2026-01-05 09:30+08")  # a Monday
    return clock


@pytest.fixture
def site(site):
    site.sql("ALTER TABLE accounts ADD manager text")
    site.configure({
        "rule low_balance": {"channels": None, "query": "SELECT * FROM accounts"},
        "channel sms": None, "channel email": {"to": "manager"}, **lists("team"),
        DIGEST: {"rule": "low_balance", "at": "09:00", "timezone": "Asia/Shanghai",
                 "days": "mon-fri", "notify": "team"}})
    return site


def digests(site, count=0):
    return Producer(site.redis).read("team", count)


def by_manager(site):
    for balance, manager in [(3, "ann@example.com"), (-2, " Ann@example.com"),
                             (9, "ann@example.com"), (50, "ann@example.com"),
                             (1, "bo@example.com"), (0, None), (0, " ")]:
        site.add(balance=balance, manager=manager)
    site.update(2, name="<b>Two</b>")
    site.configure({
        DIGEST: {"group_by": "manager", "notify": "email", "limit": 2},
        "template morning": {"subject": "{{count}} for {{group}}", "text": "{{rows}}",
                             "html": "<p>{{rows}}</p>", "row": "{{id}} {{phone}} {{name}}"}})


def test_each_group_gets_its_own_deepest_rows(site, clock):
    by_manager(site)
    shown = site.run("digest", "morning", "--json").json()
    assert [(each["group"], each["count"], each["problem"]) for each in shown] == [
        (None, 2, "no address"), ("ann@example.com", 3, None), ("bo@example.com", 1, None)]
    assert re.findall(r"^\d+(?= \+)", shown[1]["text"], re.M) == ["2", "1"]
    assert "1 more" in shown[1]["text"] and "&lt;b&gt;Two" in shown[1]["html"]
    assert "| Subject: 3 for ann@example.com" in site.run("digest", "morning").stdout
    assert site.value("SELECT to_regnamespace('alertd')") is None

    site.run("once")
    assert sorted((mail.recipients, mail.subject, mail.text.strip())
                  for mail in site.mail.messages) == [
        ([each["to"]], each["subject"], each["text"].strip()) for each in shown[1:]]
    history = site.run("history", "--rule", "digest:morning", "--json").json()
    assert sorted(each["status"] for each in history) == ["cancelled", "sent", "sent"]


def test_it_goes_once_on_its_days_and_late_if_need_be(site, clock):
    site.add()

    def run_at(time):
        before = len(digests(site))
        clock.set(f"2026-01-{time}+08")
        site.run("once")
        return len(digests(site)) - before

    times = ("05 08:50", "05 09:00", "05 23:00", "10 09:00", "11 09:00")
    assert [run_at(time) for time in times] == [0, 1, 0, 1, 0]
    [row] = digests(site)[0]["rows"]
    assert (row["id"], row["balance"]) == ("1", "5") and "email" not in row

    site.update(1, balance=50)
    assert run_at("12 09:00") == 0
    site.update(1, balance=5)
    assert run_at("12 10:00") == 0


@pytest.mark.threads
def test_three_daemons_and_a_crash_give_each_group_one_message(site, clock):
    site.add_many(600)
    site.configure({DIGEST: {"group_by": "email"}, "channel team": {"workers": 8}})
    clock.set("2026-01-06 08:00+08")
    daemons = [site.start() for _ in range(3)]
    with TableLock(site.database, "alertd.event", "SHARE") as lock:
        clock.set("2026-01-06 09:00+08")
        lock.wait_for_waiter("record_events")
        pid = site.value("SELECT pid FROM alertd.daemon JOIN alertd.digest ON id = writer")
        [writer] = [daemon for daemon in daemons if daemon.pid == pid]
        writer.kill()  # its first batch still commits
    site.sql("DELETE FROM alertd.daemon WHERE pid = %s", [pid])  # as if long dead
    assert len({event["group"] for event in digests(site, 600)}) == 600
    site.start().stop()
    assert site.value("SELECT count(*) FROM alertd.history") == 600


def test_after_a_restart_the_next_one_is_the_next_days(site, clock):
    site.add()
    first = site.start({"rule low_balance": {"channels": "team", "interval": "1s"}})
    first.wait_for("digest")
    first.stop()
    daemon = site.start({"rule low_balance": {"channels": "team", "interval": "1s"}})
    daemon.wait_for("scan", count=2)
    clock.set("2026-01-06 09:00+08")
    assert daemon.wait_for("digest")["day"] == "2026-01-06"


def test_a_digest_that_cannot_be_made_is_an_outage_and_goes_once_mended(site, clock):
    site.add()
    daemon = site.start({DIGEST: {"group_by": "region"}})
    daemon.wait_for("down", peer="digest", name="morning", reason=re.compile(".*region.*"))
    site.sql("ALTER TABLE accounts ADD region text DEFAULT 'north'")
    assert digests(site, 1)[0]["group"] == "north"
    daemon.wait_for("digest", day="2026-01-05", due="1", messages="1")
    daemon.wait_for("up", peer="digest")


def test_send_sends_it_now_besides_the_days(site, clock):
    assert "nothing to send" in site.run("digest", "morning", "--send").stdout
    site.run("digest", "evening", expect=64)
    site.add_many(1000, name="x" * 1000)
    site.configure({DIGEST: {"limit": 1000}})
    [delivery] = site.run("digest", "morning", "--send", "--json").json()
    assert delivery["status"] == "sent"
    site.run("once")
    for event in digests(site, 2):
        assert event["count"] == 1000 and 100 < len(event["rows"]) < 1000
        assert len(json.dumps(event)) < 256 * 1024

    site.redis.client.set("team", "not a list")
    assert "withdrawn" in site.run("digest", "morning", "--send", expect=75).stdout


def test_a_digest_that_waits_goes_without_an_account_that_is_forgotten(site, clock):
    by_manager(site)
    site.mail.script = lambda step, session: "451 4.3.0 later" if step == "rcpt" else None
    site.run("once", expect=None, overrides={"channel email": {"retries": 0}})

    site.run("forget", 2)

    site.mail.script = lambda step, session: None
    clock.advance(minutes=6)
    site.run("once", expect=None)
    [mail] = [mail for mail in site.mail.messages if mail.recipient == "ann@example.com"]
    assert mail.subject == "2 for ann@example.com"
    assert "User 1" in mail.text and "Two" not in mail.text
