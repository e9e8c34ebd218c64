"""`alertd backtest` replays past balances through a rule."""

import random
from datetime import datetime, timedelta, timezone

import pytest

from harness.story import Story

START = datetime(2026, 1, 1, tzinfo=timezone.utc)
RULE = "rule low_balance"


@pytest.fixture
def site(site):
    site.sql("CREATE TABLE past (id bigint, at timestamptz, balance numeric)")
    site.configure({RULE: {"history": "SELECT * FROM past ORDER BY random();"}})
    return site


def record(site, id, balances):
    """One for each hour."""
    site.sql("INSERT INTO past SELECT %s, %s + (n - 1) * interval '1 h', balance"
             " FROM unnest(%s::numeric[]) WITH ORDINALITY b(balance, n)",
             [id, START, list(balances)])


def hour(time):
    return time and (datetime.fromisoformat(time) - START) / timedelta(hours=1)


def run_outs(result):
    return [(each["account"], hour(each["at"]), hour(each["warned_at"]))
            for each in result["run_outs"]]


def test_each_run_out_has_the_first_alert_since_its_top_up(site):
    site.add_many(10)
    site.update(9, threshold=None)
    record(site, 1, [*range(100, -1, -1), -1, 15, 5, 0])  # the second is inside the cooldown
    record(site, 2, range(5000, -1, -50))
    record(site, 9, [5, 0])
    record(site, 10, [20, 5, 20])
    record(site, 11, [5, 0])

    run = site.run("backtest", "--json")
    result = run.json()
    assert run_outs(result) == [("1", 100, 90), ("1", 104, None), ("2", 100, 100), ("9", 1, None)]
    assert (result["accounts"], result["accounts_run_out"], result["alerts"]) == (4, 3, 3)
    assert "account 11 is left out" in run.stderr and result["unknown_accounts"] == 1

    tried = site.run("backtest", "low_balance", "--warn-before=24h30m", "--json").json()
    assert run_outs(tried) == [("1", 100, 76), ("1", 104, None), ("2", 100, 76), ("9", 1, None)]
    assert (tried["timely"], tried["late"], tried["median_notice_s"]) == (2, 2, 24 * 3600)
    assert (tried["configured"]["timely"], tried["configured"]["alerts"]) == (0, 3)
    assert run_outs(site.run("backtest", "--threshold=50", "--json").json())[2] == ("2", 100, 99)

    lines = [line.split() for line in site.run("backtest", "--warn-before=1d").stdout.splitlines()]
    assert "3 accounts ran out, 4 times in all".split() in lines
    assert "timely: 12h to 48h ahead 50.0% 0.0%".split() in lines
    assert "never warned 50.0% ########## 50.0% ##########".split() in lines

    assert site.value("SELECT to_regnamespace('alertd')") is None
    assert site.redis.client.dbsize() == 0 and not site.mail.messages


def test_a_balance_that_is_refilled_in_time_is_not_short(site):
    """Each has 100 a day. One spends 48 of it, and the other 120."""
    site.sql("ALTER TABLE accounts ADD resets_at timestamptz")
    for per_hour in (2, 5):
        id = site.add(balance=100 - 12 * per_hour, threshold=0)
        site.sql("INSERT INTO past SELECT %s, now() + (n - 252) * interval '1h',"
                 " greatest(100 - n %% 24 * %s, 0) FROM generate_series(0, 252) n", [id, per_hour])
    site.sql("UPDATE accounts SET resets_at = now() + interval '12h'")
    site.sql("CREATE TABLE resets AS SELECT min(at) + generate_series(1, 11) * interval '24h'"
             " - interval '1m' AS at FROM past")
    site.configure({RULE: {"warn_before": "3d", "cooldown": "18h", "channels": "email"}})
    assert "each reset is taken for a top-up" in site.run("backtest").stderr

    site.configure({RULE: {"history": """SELECT *, (SELECT min(at) FROM resets r WHERE r.at > p.at)
        AS resets_at FROM past p"""}})
    run = site.run("backtest", "--json")
    assert not run.stderr
    assert (run.json()["alerts"], len(run.json()["run_outs"])) == (14, 10)

    site.run("once")
    assert [each.recipient for each in site.mail.messages] == ["user2@example.com"]
    assert "lasts until its reset" in site.run("explain", 1).stdout


def test_the_daemon_gives_the_same_alerts_for_the_same_balances(site):
    story, dice = Story(site), random.Random(1)
    story.rule({"warn_before": "1d", "cooldown": "30h30m", "rearm": 5, "level.empty": 0})
    site.add_many(30)
    balances = dict.fromkeys(range(1, 31), 100)
    now, alerts, warned, expected = 0, 0, {}, []
    for _ in range(14):
        now += dice.choice([2, 5, 9, 17])
        before = dict(balances)
        for id, balance in before.items():
            tops_up = dice.random() < (0.7 if balance <= 0 else 0.1)
            balances[id] += dice.choice([3, 150]) if tops_up else -dice.choice([0, 7, 11, 3 * id])
        time = START + timedelta(hours=now)
        site.sql("WITH seen AS (UPDATE accounts SET balance = (%s)[id] RETURNING id, balance)"
                 " INSERT INTO past SELECT id, %s, balance FROM seen", [[*balances.values()], time])
        story.clock.set(time.isoformat())
        alerted = story.scan()
        alerts += len(alerted)
        for id, balance in balances.items():
            if balance > before[id] or warned.get(id) is None:
                warned[id] = now if id in alerted else None
            if balance <= 0 < before[id]:
                expected.append((id, now, warned[id]))

    result = site.run("backtest", "--json").json()
    assert run_outs(result) == [(str(id), *times) for id, *times in sorted(expected)]
    assert result["alerts"] == alerts
    assert alerts > site.run("backtest", "--warn-before=none", "--json").json()["alerts"] > 30


@pytest.mark.parametrize("id, past_id", [
    ("id", "' 00' || id"), ("'u' || id", "'u' || id"), ("id::text", "id"),
    ("md5(id::text)::uuid", "upper(md5(id::text))")])
def test_ids_of_any_kind_find_their_thresholds(site, id, past_id):
    site.add_many(2500)
    site.sql("INSERT INTO past SELECT id, to_timestamp(1e9 + n), 2 * id - n * id"
             " FROM accounts, generate_series(0, 2) n")
    site.configure({RULE: {
        "query": f"SELECT {id} AS id, balance, id AS threshold FROM accounts",
        "history": f'SELECT balance::money, at::timestamp AS "At", {past_id} AS id FROM past'}})
    result = site.run("backtest", "--json").json()
    assert (result["accounts"], result["median_notice_s"]) == (2500, 1)
    assert result["histogram"][1] == {"from_s": 1, "count": 2500}


def test_bad_rows_are_named_and_the_rest_is_replayed(site):
    site.add()
    site.configure({RULE: {"history": """SELECT id, at::date, balance COLLATE "C" FROM (VALUES
        ('1', '2026-01-03', '0'), ('1', '2026-01-01', ' 9 '), ('1', '2026-01-03', ' 7'),
        ('1', '2026-01-02', 'NaN'), ('1', '2026-01-02', '1,5'), ('1', '2026-01-02', NULL),
        ('1', NULL, '-1'), ('1', 'infinity', '-1'), (NULL, '2026-01-02', '-1'),
        ('one', '2026-01-02', '-1')) past(id, at, balance)"""}})
    run = site.run("backtest", "--json")
    assert (run.json()["rows"], run.json()["bad_rows"], run.json()["median_notice_s"]) == (
        2, 7, 2 * 86400)
    for phrase in ("1,5) is left out: the balance is not a number", "the balance is NULL",
                   "the time is NULL or infinite", "the id is NULL", "(one, "):
        assert phrase in run.stderr


def test_what_cannot_be_replayed_is_refused_with_its_cause(site):
    assert site.run("backtest", "--json").json()["run_outs"] == []
    for option in ("--warn-before=3", "--warn-before=1s", "--threshold=ten", "nothing"):
        site.run("backtest", option, expect=64)
    for history, cause in {
            None: "give a rule history",
            "SELECT id, balance FROM past": "no column at",
            "SELECT id, 5 AS at, balance FROM past": "no timestamp or date",
            "SELECT * FROM future": '"future" does not exist'}.items():
        site.configure({RULE: {"history": history}})
        run = site.run("backtest", "--json", expect=78)
        assert cause in run.stderr and not run.stdout
