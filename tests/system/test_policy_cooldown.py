"""Levels, rearm, `cooldown = never` and last_alerted_at: what ends a cooldown, and what cuts in."""

import pytest

from harness.story import Story


@pytest.fixture
def story(site):
    site.configure({"template low_balance.empty": {"sms": "empty {{balance}}"}})
    whole = Story(site)
    whole.rule({"level.empty": 0})
    return whole


def test_only_a_deeper_level_cuts_in_and_it_restarts_the_cooldown(site, story):
    site.add_many(3)
    assert story.scan(50, 50, 0) == {3: "empty 0"}
    assert story.scan(4, 0, 4) == {1: "low 4", 2: "empty 0"}
    story.clock.advance(hours=24)
    assert story.scan(0, -5, 4) == {1: "empty 0"}
    story.clock.advance(hours=25)
    assert story.scan(4, 4, 0) == {2: "low 4", 3: "empty 0"}


def test_a_share_is_of_each_threshold_and_follows_when(site, story):
    site.add(threshold=100)
    site.add(threshold=1000)
    story.rule({"when": "above", "level.empty": "120%"})
    assert story.scan(120, 1199) == {1: "empty 120", 2: "low 1199"}
    site.redis.client.flushall()
    assert story.scan(500, 1200) == {2: "empty 1200"}


def test_without_rearm_no_recovery_ends_the_cooldown(site, story):
    site.add_many(2)
    assert story.scan(9, 5).keys() == {1, 2}
    story.clock.advance(hours=2)
    for balances in (11, 500), (9, 5):
        assert story.scan(*balances) == {}
    assert story.tally("due", "suppressed") == (2, 2)


def test_rearm_needs_the_whole_margin_and_waits_for_rearm_after(site, story):
    wobbles, tops_up, reaches_margin, is_null, vanishes = site.add_many(5)
    story.rule({"rearm": 5})
    assert len(story.scan(9, 5, 5, 5, 5)) == 5
    site.update(vanishes, active=False)
    assert story.scan(11, 500, 15, None, 500) == {}
    site.update(vanishes, active=True, balance=5)
    story.clock.advance(minutes=58)
    assert story.scan(9, 5, 5, 5) == {}
    story.clock.advance(minutes=3)
    assert story.scan(11).keys() == {tops_up, reaches_margin}
    story.clock.advance(hours=2)
    assert story.scan(9) == {}


def test_never_gives_one_alert_a_drop_however_long_history_is_kept(site, story):
    site.add_many(2)
    story.rule({"cooldown": "never", "rearm": "20%", "rearm_after": 0})
    assert story.scan(5, 5).keys() == {1, 2}
    story.clock.advance(days=1000)
    site.redis.client.flushall()
    assert story.scan(11.99, 12) == {}
    assert story.scan(5, 5).keys() == {2}


def test_a_refused_alert_is_no_reason_to_keep_a_new_address_waiting(site, story):
    never_told, told_long_ago, told_lately = site.add_many(3)
    assert story.scan(50, 5, 50).keys() == {told_long_ago}
    story.clock.advance(hours=24)
    story.refuse(never_told)
    assert story.scan(5, 5, 5).keys() == {never_told, told_lately}
    story.refuse(never_told, told_long_ago, told_lately)
    assert len(story.scan(0, 0, 0)) == 3
    assert {line["status"] for line in story.lines if line["event"] == "send"} == {"failed"}

    story.clock.advance(hours=25)
    story.refuse()
    assert story.scan(5, 5, 5) == {}
    site.sql("UPDATE accounts SET phone = replace(phone, '+1555', '+1556')")
    assert story.scan().keys() == {never_told, told_long_ago}


def alerted(site, *ages):
    """Adds an account for each age, which an old cron job alerted that long ago."""
    site.sql("ALTER TABLE accounts ADD last_alerted_at timestamptz")
    for age in ages:
        site.sql("UPDATE accounts SET last_alerted_at = now() - %s::interval WHERE id = %s",
                 [age, site.add()])


def test_last_alerted_at_counts_as_a_send(site, story):
    alerted(site, "47h", "49h", None, "1h", "1h", "1h")
    site.update(5, threshold=0)
    assert story.scan(5, 5, 5, 0, 0, 5) == {2: "low 5", 3: "low 5", 4: "empty 0"}
    assert story.tally("due", "suppressed") == (6, 3)
    story.clock.advance(hours=2)
    site.run("reset", 6)
    assert story.scan().keys() == {1, 6}


def test_last_alerted_at_in_the_future_is_forgotten_once_corrected(site, story):
    alerted(site, "-100 years")
    story.rule({"rearm": 5})
    assert story.scan() == {}
    site.update(1, last_alerted_at=None)
    story.clock.advance(hours=49)
    assert story.scan().keys() == {1}


def test_rearm_ends_the_cooldown_of_last_alerted_at(site, story):
    alerted(site, *["300 days"] * 4)
    story.rule({"cooldown": "never", "rearm": 5})
    site.configure({"route thanks": {"on": "account.recovered", "notify": "news"},
                    "channel news": {"type": "redis_list", "list": "news"}})
    assert story.scan(5, 5, 500, 11) == {}
    assert story.scan(5, 500, 500, 11) == {}
    assert story.scan(5, 5, 5, 5).keys() == {2, 3}
    assert site.redis.client.llen("news") == 1
