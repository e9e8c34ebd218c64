"""alertd history."""

import json
import os
import pty
import re
from datetime import datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest

from harness.waiting import wait_until
from harness.web import Reply


def history(site, *words, **options):
    return site.run("history", "--json", *words, **options).json()


def fill(site, count):
    """Old deliveries, one a hundred of which failed."""
    site.run("migrate")
    site.sql("""
        INSERT INTO alertd.delivery (id, origin, channel, account, status, has_cooldown, done_at)
        SELECT lpad(n::text, 16, '0'), 'low_balance', 'sms', n,
               CASE WHEN n %% 100 = 0 THEN 'failed' ELSE 'sent' END, true, now()
        FROM generate_series(1, %s) n""", [count])


def test_filters(site):
    site.add()
    site.add(email="gone@example.com")
    site.add(balance=50)
    site.mail.script = lambda step, session: (
        "550 5.1.1 no such user" if step == "rcpt" and "gone" in session.recipient else None)
    site.run("once")

    everything = history(site)
    ids = [row["id"] for row in everything]
    assert len(ids) == 4 and ids == sorted(ids, reverse=True)
    [failed] = history(site, "--status", "FAILED")
    assert failed.items() >= {"rule": "low_balance", "account": "2", "channel": "email",
                              "to": "gone@example.com", "attempts": 1, "unknowns": 0,
                              "lapses": 0, "next_at": None}.items()
    assert history(site, failed["id"].upper()) == [failed]
    assert history(site, "02", "--channel", "Email") == [failed]
    assert len(history(site, "--status", "sent", "--rule", "low_balance", "--channel", "sms")) == 2
    assert history(site, "--limit", 3) == everything[:3]
    assert history(site, 3) == history(site, "--status", "queued") == []
    site.run("history", 4, expect=65)


def test_since_and_the_readers_zone(site):
    fill(site, 1)
    site.add()
    site.run("once")
    zone = {"TZ": "Asia/Tokyo"}
    created = datetime.fromisoformat(history(site)[0]["created_at"])
    local = created.astimezone(ZoneInfo(zone["TZ"]))
    before, after = local - timedelta(minutes=2), local + timedelta(minutes=2)
    for since, count in {"1h": 2, "1970-01-01": 3, f"{before:%F %H:%M}": 2, f"{after:%F %H:%M}": 0,
                         f"{after.astimezone(timezone.utc):%FT%TZ}": 0}.items():
        assert len(history(site, "--since", since, env=zone)) == count, since
    assert f"{local:%F %T}" in site.run("history", env=zone).stdout


@pytest.mark.parametrize("option, complaint", [
    ("--status=lost", "there are queued, retry"), ("--limit=0", "--limit takes"),
    ("--since=5", "--since takes"), ("--since=", "--since takes"),
    ("--rule=low", "has low_balance"), ("--channel=fax", "has email, sms"),
])
def test_a_mistyped_filter_is_no_empty_list(site, option, complaint):
    site.run("migrate")
    assert complaint in site.run("history", option, expect=64).stderr


def test_pages_join_up(site):
    fill(site, 2500)
    done = site.run("history")
    assert len(done.stdout.splitlines()) == 101 and "--limit shows more" in done.stderr
    assert [int(row["id"]) for row in history(site, "--limit", "all")] == list(range(2500, 0, -1))
    assert len(history(site, "--limit", 1001)) == 1001


@pytest.mark.parametrize("words, count", [
    (["--status", "failed"], 50), (["--status", "queued"], 0), (["7"], 1), (["--event", "7"], 0),
    (["--since", "1h"], 0), (["--limit", "10"], 10),
])
def test_it_reads_little_more_than_it_shows(site, words, count):
    fill(site, 5000)
    assert len(history(site, *words)) == count
    # A backend reports its counts as it ends.
    wait_until(lambda: site.value("SELECT count(*) = 1 FROM pg_stat_activity"
                                  " WHERE datname = current_database()"))
    assert site.value("SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables"
                      " WHERE relname = 'delivery'") <= count + 10


def test_columns_line_up_under_wide_characters(site):
    fill(site, 2)
    site.sql("UPDATE alertd.delivery SET account = CASE account WHEN '1' THEN '上海分公司' ELSE 'x' END")
    lines = [re.sub("[上海分公司]", "..", line) for line in site.run("history").stdout.splitlines()]
    assert lines[0].index("CHANNEL") == lines[1].index("sms") == lines[2].index("sms")


def test_a_renamed_rule_and_channel_keep_their_history(site):
    fill(site, 1)
    site.configure({"rule low_balance": None, "channel sms": None,
                    "rule low": {**site.config["rule low_balance"], "channels": "text",
                                 "was": "low_balance"},
                    "channel text": {**site.config["channel sms"], "was": "sms"}})
    [row] = history(site, "--rule", "low", "--channel", "text")
    assert (row["rule"], row["channel"]) == ("low", "text")


def test_refresh_asks_until_the_answer_is_final(site):
    site.add_many(5)
    site.configure({"rule low_balance": {"channels": "hook"},
                    "channel hook": {"type": "webhook", "url": site.web.url,
                                     "status_url": site.web.url + "/{{account}}"}})
    site.run("once")

    def refresh(script, **options):
        site.web.script, before = script, len(site.web.requests)
        states = [row["remote_state"] for row in history(site, "--refresh", **options)]
        return len(site.web.requests) - before, states

    assert refresh(lambda request: Reply(500), expect=69) == (3, [None] * 5)
    assert refresh(lambda request: Reply(200, {
        "status": "pending" if request.path == "/5" else "delivered"})) == (
        5, ["pending"] + ["delivered"] * 4)
    assert refresh(lambda request: Reply(200, {"status": "failed", "detail": "no stock"})) == (
        1, ["failed"] + ["delivered"] * 4)
    assert "remote: failed (no stock)" in site.run("history", 5).stdout


def test_a_rare_channel_is_found_beyond_the_first_stretch(site):
    fill(site, 100_003)
    site.sql("UPDATE alertd.delivery SET channel = 'email'"
             " WHERE account IN ('1', '2', '3', '4', '100003')")
    rows = history(site, "--channel", "email")
    assert [row["account"] for row in rows] == ["100003", "4", "3", "2", "1"]


def test_progress_shows_while_the_answer_goes_to_a_file(site, tmp_path):
    site.add()
    site.run("once")
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(tmp_path / "answer", "w+") as answer:
        site.run("history", "user1@example.com", "--json", stdout=answer, stderr=terminal,
                 env={"TERM": "xterm"})
        os.close(terminal)
        assert b"searching the deliveries" in shown.read(4096)
        answer.seek(0)
        assert len(json.load(answer)) == 1
