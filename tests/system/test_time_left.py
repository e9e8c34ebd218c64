"""`warn_before` in the daemon: paces in Redis, and who is due by them."""

import re

import pytest

from harness.locks import TableLock
from harness.story import Story
from harness.waiting import wait_until

PACES = "alertd:pace:low_balance"
HISTORY = "SELECT id, at, balance FROM past"


@pytest.fixture
def story(site):
    story = Story(site)
    story.rule({"warn_before": "3d", "rearm": 5})
    return story


def spend_for_a_week(site):
    """Each account has spent 100 a day, and has its present balance now."""
    site.sql("CREATE TABLE past AS SELECT id, now() - n * interval '1h' AS at,"
             " balance + n * 100 / 24.0 AS balance FROM accounts, generate_series(0, 168) n")


def day(story, *balances):
    story.clock.advance(days=1)
    return story.scan(*balances)


def test_a_pace_is_learnt_and_neither_a_pause_nor_a_lost_redis_is_a_recovery(site, story):
    site.add_many(2, balance=650)
    site.add(balance=650, threshold=None)
    story.rule({"cooldown": "never"})
    assert story.scan() == day(story, 550, 649, 550) == day(story, 450, 648, 450) == {}
    assert day(story, 350, 647, 350) == {}
    assert day(story, 250, 646, 250) == {1: "low 250"}

    story.clock.advance(days=30)
    assert story.scan() == {}
    site.redis.client.flushall()
    assert story.scan() == {}
    assert site.value("SELECT count(*) FROM alertd.delivery WHERE recovered") == 0

    assert day(story, 5000, 5) == {2: "low 5"}
    assert site.sql("SELECT account FROM alertd.cooldown WHERE rearmed") == [("1",)]


def test_history_gives_the_first_paces_to_a_preview_and_to_the_brake(site, story):
    site.add_many(3, balance=200)
    site.add(balance=2000)
    site.add(balance=5)
    site.add(balance=200, threshold=None)
    spend_for_a_week(site)
    story.rule({"history": HISTORY, "brake": 3})

    assert re.search("At 100.00 a day .* so it is due", site.run("explain", 2).stdout)
    assert re.search(r"At 100.00 a day .* = 3d\.", site.run("explain", 6).stdout)
    [preview] = site.run("preview", "--json").json()
    assert (preview["alerted"], preview["held"], site.redis.client.keys()) == (4, True, [])
    assert story.scan(expect=75) == {} and story.tally("held") == (4,)

    site.sql("DROP TABLE past")
    site.run("release", "low_balance")
    assert sorted(story.scan()) == [1, 2, 3, 5]


def test_the_threshold_decides_alone_without_history_or_redis(site, story):
    site.add(balance=200)
    site.add()
    story.rule({"history": HISTORY})
    assert story.scan() == {2: "low 5"}
    assert any(re.search('history .*"past" does not exist', line.get("reason", ""))
               for line in story.lines)

    site.redis.stop()
    assert story.scan(5) == {1: "low 5"}


@pytest.mark.threads
def test_only_accounts_that_moved_are_written_and_vanished_ones_leave_nothing(site, story):
    site.add_many(2500, balance=900)
    story.scan()
    assert site.redis.client.hlen(PACES) == 2501 and site.redis.client.ttl(PACES) > 0
    site.sql("DELETE FROM accounts WHERE id = 7")

    with site.redis.client.monitor() as monitor:
        day(story, 800)
        site.redis.client.echo("the end")
        commands = list(iter(lambda: monitor.next_command()["command"], "ECHO the end"))

    writes = [command.split(" ") for command in commands
              if re.match(f"(HSET|HDEL) {PACES}", command)]
    assert [words[0:3:2] for words in writes] == [["HSET", "1"], ["HSET", "7"], ["HSET", ""]]
    assert len(writes[0]) == 4

    site.sql("UPDATE accounts SET balance = 100 WHERE id % 800 = 0")
    assert sorted(day(story)) == [800, 1600, 2400]
    story.clock.advance(days=3)
    story.scan()
    assert site.redis.client.hlen(PACES) == 2500


@pytest.mark.parametrize("loaded", [0, 1])
def test_paces_outlast_a_load_of_the_table(site, story, loaded):
    site.add_many(3, balance=550)
    assert story.scan() == day(story, 450, 450, 450) == day(story, 350, 350, 350) == {}
    site.sql(f"CREATE TABLE load AS SELECT * FROM accounts WHERE id > {loaded};"
             f"DELETE FROM accounts WHERE id > {loaded}")
    assert day(story) == story.scan() == {}
    site.sql("INSERT INTO accounts OVERRIDING SYSTEM VALUE SELECT * FROM load")

    assert story.scan(350, 250, 340) == {2: "low 250"}


def test_history_is_read_again_if_redis_is_wiped_during_a_scan(site, story):
    site.add(balance=350)
    spend_for_a_week(site)
    story.rule({"history": HISTORY})
    assert story.scan() == {}
    with TableLock(site.database, "accounts"):
        once = site.spawn("once")
        wait_until(lambda: site.value("SELECT count(*) FROM pg_locks WHERE NOT granted AND relation"
                                      " = 'accounts'::regclass"), "the scan to wait")
        site.redis.client.flushall()
    once.wait()

    assert day(story, 250) == {1: "low 250"}


@pytest.mark.parametrize("hours", [-1, -36, -24 * 400, 1])
def test_a_pace_goes_on_after_a_step_of_the_clock(site, story, hours):
    site.add_many(2, balance=550)
    assert story.scan() == day(story, 450, 549) == day(story, 350, 548) == {}
    story.clock.advance(hours=hours)

    assert story.scan(250, 547) == {1: "low 250"}


@pytest.mark.threads
def test_an_instant_check_and_the_reading_before_a_send_go_by_the_time_left(site):
    site.add_many(2, balance=350)
    spend_for_a_week(site)
    daemon = site.start({"rule low_balance": {"warn_before": "3d", "history": HISTORY,
                                              "listen": "moved", "channels": "email"}})
    daemon.wait_for("scan", due=0)

    site.sql("UPDATE accounts SET balance = 250 WHERE id = 2; NOTIFY moved, '2'")

    daemon.wait_for("send", account=2, status="sent")


def test_a_bad_row_that_is_due_only_by_time_is_named(site, story):
    site.add_many(4, balance=200)
    spend_for_a_week(site)
    site.update(2, name="")
    story.rule({"history": HISTORY, "query": "SELECT accounts.*, 1 / length(name) AS share"
                " FROM accounts, generate_series(1, 1 + (id = 3)::int)"})
    site.configure({"daemon": {"log_level": "debug"}})
    assert sorted(story.scan()) == [1, 4]
    assert {line["account"] for line in story.lines if line.get("verdict") == "bad_row"} == {
        "2", "3"}


def test_a_scan_that_fails_over_the_paces_still_alerts_by_the_threshold(site, story):
    site.add(balance=200)
    site.add()
    spend_for_a_week(site)
    site.sql("CREATE FUNCTION denied() RETURNS int LANGUAGE plpgsql STABLE AS"
             " $$ BEGIN RAISE insufficient_privilege; END $$")
    story.rule({"history": HISTORY,
                "query": "SELECT *, CASE WHEN id = 1 THEN denied() END AS secret FROM accounts"})
    assert story.scan(expect=78) == {2: "low 5"}
