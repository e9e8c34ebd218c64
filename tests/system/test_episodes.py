"""The record of each spell in which an account is due, and what is asked of it."""

import json

import pytest

from harness.clock import Clock
from harness.story import Story
from harness.waiting import wait_until

RULE = "rule low_balance"
EPISODES = """
    SELECT account::integer, ran_out_at IS NOT NULL, ended_at IS NOT NULL, warned_at IS NOT NULL,
           why_not
    FROM alertd.episodes ORDER BY 1, due_at"""
OUT, ENDED, WARNED = True, True, True
BOUNCE = """\
Content-Type: multipart/report; report-type=delivery-status; boundary=part

--part
Content-Type: message/delivery-status

Reporting-MTA: dns; mail.example.com

Final-Recipient: rfc822; {to}
Action: failed
Status: 5.2.2

--part
Content-Type: text/rfc822-headers

Message-ID: {id}

--part--
"""


@pytest.fixture
def clock(site):
    clock = Clock(site.database)
    clock.set("2030-01-05 09:00+00")
    site.configure({RULE: {"channels": "email"}})
    return clock


def scan(site, *balances, expect=0):
    for account, balance in enumerate(balances, 1):
        site.update(account, balance=balance)
    return site.run("once", expect=expect)


def causes(site):
    return [why_not for *_, why_not in site.sql(EPISODES)]


def test_episodes_begin_run_out_and_end(site, clock):
    site.configure({"route cut": {"on": "account.ran_out", "notify": "out"},
                    "channel out": {"type": "redis_list", "list": "out"}})
    site.add_many(5)
    scan(site, 5, 0, 50, 5, 5)
    scan(site, 0, -3, -1, 50, 0)
    site.update(5, active=False)
    scan(site, 2, 50, -2, 0)
    site.update(5, active=True)
    scan(site, 0)

    assert site.sql(EPISODES) == [
        (1, OUT, ENDED, WARNED, None), (1, OUT, False, False, "cooldown"),
        (2, False, ENDED, WARNED, None),
        (3, OUT, False, WARNED, "too_fast"),
        (4, False, ENDED, WARNED, None), (4, OUT, False, False, "too_fast"),
        (5, OUT, ENDED, WARNED, None), (5, False, False, False, "cooldown")]
    second, first = site.run("explain", 1, "--json").json()[0]["episodes"]
    assert first["ended_at"] == second["due_at"]
    assert "not warned before (cooldown)" in site.run("explain", 1).stdout

    events = [json.loads(text) for text in site.redis.client.lrange("out", 0, -1)]
    assert sorted((event["account"], event["why_not"] or event["warned_at"]) for event in events
                  if event["account"] != "5") == [
        ("1", first["warned_at"]), ("1", "cooldown"), ("3", "too_fast"), ("4", "too_fast")]
    assert len(events) == 5


def test_a_rescan_and_a_send_write_nothing(site, clock):
    site.add_many(30)
    site.add(email=None)
    versions = "SELECT xmin::text, xmax::text, ctid::text FROM alertd.episode ORDER BY account"
    scan(site)
    before = site.sql(versions)
    clock.advance(days=3)
    assert scan(site, 4, 3).events("scan", queued=30)
    scan(site)
    assert site.sql(versions) == before and {xmax for _, xmax, _ in before} == {"0"}


@pytest.mark.parametrize("cause, settings", [
    ("quiet_hours", {"channel email": {"quiet_hours": "08:00-12:00", "timezone": "UTC"}}),
    ("delay", {RULE: {"delay.email": "3h"}}),
    ("daily_limit", {"channel email": {"daily_limit": 1, "timezone": "UTC"}}),
    ("brake", {RULE: {"brake": 1}})])
def test_the_cause_of_a_wait_outlasts_it(site, clock, cause, settings):
    site.configure(settings)
    site.add_many(3, balance=50)
    if cause == "daily_limit":
        site.add()
        scan(site)
        site.sql("DELETE FROM alertd.episode; DELETE FROM accounts WHERE id = 4")
    scan(site, 5, 5, 5, expect=None)
    assert causes(site) == [cause] * 3
    scan(site, 0, 50, 5, expect=None)
    clock.advance(hours=17)
    site.run("release", "low_balance", expect=None)
    scan(site, 0, 50, 50, expect=None)
    assert causes(site) == [cause] * 3
    assert site.sql(EPISODES)[0] == (1, OUT, False, WARNED, cause)


def test_a_scan_that_fails_ends_nothing(site, clock):
    site.add_many(3)
    scan(site)
    site.sql("ALTER TABLE accounts RENAME TO gone")
    scan(site, expect=None)
    site.sql("ALTER TABLE gone RENAME TO accounts")
    site.configure({RULE: {"query": "SELECT id, email, balance / (id - 2) * (id - 2) AS balance,"
                                    " threshold FROM accounts"}})
    scan(site, 5, 5, 50)
    assert site.sql(EPISODES) == [(1, False, False, WARNED, None), (2, False, False, WARNED, None),
                                  (3, False, ENDED, WARNED, None)]


def test_an_instant_check_keeps_the_same_record(site, clock):
    site.add(balance=50)
    daemon = site.start({RULE: {"listen": "changed", "interval": "1h"}})
    daemon.wait_for("scan")
    for balance, rows in [
            (5, [(1, False, False, WARNED, None)]), (0, [(1, OUT, False, WARNED, None)]),
            (3, [(1, OUT, ENDED, WARNED, None), (1, False, False, False, "cooldown")]),
            (50, [(1, OUT, ENDED, WARNED, None), (1, False, ENDED, False, "cooldown")])]:
        site.update(1, balance=balance)
        site.sql("NOTIFY changed, '001'")
        wait_until(lambda: site.sql(EPISODES) == rows, f"the episodes at {balance}")
    assert len(daemon.events("scan")) == 1


def test_pruning_keeps_the_answer_and_then_takes_the_episode(site, clock):
    site.configure({RULE: {"cooldown": "never"}, "postgres": {"keep_history": "10d"}})
    site.add_many(2)
    scan(site)
    scan(site, 5, 50)
    before = site.sql("SELECT * FROM alertd.episodes WHERE account = '1'")
    clock.advance(days=11)
    scan(site)
    assert site.sql("SELECT * FROM alertd.history") == []
    assert site.sql("SELECT * FROM alertd.episodes") == before


def warned(site, account, *options, expect):
    answer = site.run("warned", account, "--json", *options, expect=expect).json()
    assert answer["warned"] == (expect == 0)
    return answer


def test_warned_says_yes_only_for_the_open_episode(site, clock):
    site.run("warned", 1, expect=69)
    site.add_many(2)
    site.add(email=None)
    scan(site)
    assert warned(site, 1, expect=1)["warned_at"] == warned(
        site, "01", "--notice", "0s", expect=0)["warned_at"]
    assert warned(site, 3, "--notice", "0s", expect=1)["why_not"] == "no_address"
    clock.advance(hours=25)
    assert "has not been scanned since" in site.run("warned", 1, expect=69).stderr

    scan(site, 0, 0)
    assert 25 * 3600 <= warned(site, 1, expect=0)["notice_s"] < 26 * 3600
    assert site.run("warned", 1).stdout.startswith("Yes: account 1 was warned at 2030-01-05")
    assert warned(site, 1, "--at", "2h", expect=1)["why_not"] is None
    clock.advance(hours=1)
    scan(site)
    site.update(1, balance=3)
    assert warned(site, 1, expect=1)["episodes"] == []
    scan(site)
    assert warned(site, 1, expect=1)["why_not"] == "cooldown"
    warned(site, 1, "--at", "30m", "--rule", "low_balance", expect=0)

    for code, words in [(65, [9]), (69, [1, "--at", "2d"]), (65, [1, "--at", "100d"]),
                        (64, [1, "--at", "2031-01-01"]), (64, [1, "--notice", "soon"]),
                        (64, [1, "--rule", "other"])]:
        site.run("warned", *words, expect=code)


def run_outs(site, *options):
    [row] = site.run("report", "--run-outs", "--json", *options).json()
    return row["in_time"], row["late"], row["why_not"]


def test_a_clock_that_is_set_back_moves_no_message_into_a_later_episode(site, clock):
    site.add()
    scan(site)
    scan(site, 50)
    clock.advance(minutes=50)
    scan(site, 3)
    daemon = site.start({"rule low_balance": {"interval": "1s"}})
    clock.advance(minutes=15)
    daemon.wait_for("clock", set="forward")

    clock.advance(hours=-1)
    daemon.wait_for("clock", set="back")
    daemon.wait_for_next("scan")

    assert warned(site, 1, "--notice", "0s", expect=1)["why_not"] == "cooldown"
    assert site.sql("SELECT warned_at IS NOT NULL, ended_at IS NOT NULL FROM alertd.episodes"
                    " ORDER BY due_at") == [(True, True), (False, False)]


def test_a_report_of_loss_takes_a_warning_back_even_after_the_end(site, clock, tmp_path):
    site.add_many(3)
    scan(site, 5, 5, 50)
    clock.advance(hours=25)
    scan(site, 0, 0, 0)
    scan(site, 50)
    assert run_outs(site) == (2, 0, {"too_fast": 1})
    assert run_outs(site, "--notice", "2d") == (0, 2, {"too_fast": 1})
    assert run_outs(site, "--until", "1h") == (0, 0, {})
    assert site.run("report", "--run-outs", "--csv").stdout.splitlines()[1].endswith(",too_fast 1")
    assert 'alertd_warned_in_time_ratio{rule="low_balance"} 0.66' in site.run(
        "status", "--prometheus").stdout

    for mail in [mail for mail in site.mail.messages if "user3" not in mail.recipient]:
        (tmp_path / "bounce").write_text(BOUNCE.format(to=mail.recipient,
                                                       id=mail.email["Message-ID"]))
        with (tmp_path / "bounce").open() as pipe:
            site.run("bounce", stdin=pipe)
    assert run_outs(site) == (0, 0, {"undelivered": 2, "too_fast": 1})
    assert "undelivered 2, too_fast 1" in site.run("report", "--run-outs").stdout
    assert warned(site, 2, expect=1)["why_not"] == "undelivered"

    site.run("forget", 2)
    assert [row[0] for row in site.sql(EPISODES)] == [1, 3]


def test_a_loss_takes_a_warning_back_that_a_clock_step_left_outside(site, clock, tmp_path):
    site.add()
    scan(site)
    scan(site, 50)
    site.sql("UPDATE alertd.episode SET ended_at = due_at")
    [mail] = site.mail.messages
    (tmp_path / "bounce").write_text(BOUNCE.format(to=mail.recipient, id=mail.email["Message-ID"]))

    with (tmp_path / "bounce").open() as pipe:
        site.run("bounce", stdin=pipe)

    assert site.value("SELECT warned_at FROM alertd.episodes") is None


def test_rows_from_before_a_top_up_and_a_step_forward_begin_no_episode(site, clock):
    site.add(balance=0)
    scan(site)
    read_ms = site.value("SELECT (1000 * extract(epoch FROM now()))::bigint")
    scan(site, 50)
    clock.advance(hours=1)

    site.sql(f"SELECT {site.function('note_episodes')}('low_balance', %s, '[]', 5000, %s)",
             ['[{"account": "1", "fingerprint": 1, "is_out": true}]', read_ms])

    assert site.value("SELECT count(*) FROM alertd.episodes") == 1


def test_an_account_that_is_forgotten_at_zero_does_not_run_out_again(site, clock):
    site.add_many(2)
    scan(site, 5, 50)
    scan(site, 0, 50)
    site.run("forget", 1)
    scan(site, 0, 0)
    assert [row[:2] for row in site.sql(EPISODES)] == [(1, False), (2, OUT)]


def test_reminders_are_counted_by_level_and_episode_and_outlast_pruning(site):
    story = Story(site)
    story.rule({"reminders": 1, "level.critical": 2})
    site.configure({"postgres": {"keep_history": "1d"}})
    site.add_many(3)

    def later(*balances):
        story.clock.advance(days=3)
        return set(story.scan(*balances))

    assert later(5, 5, 5) == later() == {1, 2, 3}
    assert later() == set()
    [finding] = site.run("explain", 1, "--json").json()[0]["rules"][0]["channels"]
    assert finding["verdict"] == "reminded"
    assert later(5, 1, 50) == {2}
    assert later(5, 1, 5) == {2, 3}
    assert later(5, 5, 5) == {3}
    site.run("reset", 1)
    assert later() == {1}
    assert later() == set()
    story.rule({"reminders": "unlimited"})
    assert later() == {1, 2, 3}
