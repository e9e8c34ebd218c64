"""Short runs of the chaos test, and proof that its checker can fail. See docs/chaos.md."""

import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1]))

from chaos import terms  # noqa: E402
from chaos.checker import check  # noqa: E402
from chaos.history import Answer, Arrival, Denial, Entry, Freeze, History  # noqa: E402
from chaos.history import Move, Report, Trouble  # noqa: E402
from chaos.report import report  # noqa: E402
from chaos.sabotage import SABOTAGES  # noqa: E402
from chaos.trial import Plan, run  # noqa: E402

# Seconds. Twice the promise, as these runs share a small machine with the other tests.
PROMPTNESS = 12


def play(plan, postgres):
    outcome = run(plan, postgres)
    counts = check(outcome.history, PROMPTNESS)
    print(report(outcome, counts))
    return outcome, counts


def raised(counts):
    return {name for name, count in counts.items() if count.violations}


@pytest.mark.storm
@pytest.mark.own_postgres
def test_no_promise_is_broken_in_a_storm(postgres):
    outcome, counts = play(Plan(seed=1, faults=24, deliveries=1000, fleet="upgraded"), postgres)

    assert raised(counts) == set()
    assert {"daemon killed", "daemon frozen beyond its lease", "daemon reloaded", "Redis wiped",
            "PostgreSQL crashed", "daemon upgraded", "daemon back on 0.1.0"} <= set(outcome.faults)
    assert all(count.chances.total() > 0 for count in counts.values())


@pytest.mark.threads
def test_no_promise_is_broken_by_failing_peers(postgres):
    plan = Plan(seed=2, faults=10, deliveries=300, targets=("redis", "receivers"), untidy=0)
    assert raised(play(plan, postgres)[1]) == set()


@pytest.mark.storm
@pytest.mark.parametrize("fleet, expected", [("new", set()), ("old", {"delayed"})])
def test_misfits_and_locks_delay_no_healthy_alert_as_they_did(postgres, monkeypatch, fleet,
                                                              expected):
    # On a busy machine the receivers can miss 1 s, and the channel would then really be down.
    monkeypatch.setattr(terms, "TIMEOUT", 4)
    plan = Plan(seed=4, faults=0, deliveries=50, fleet=fleet, untidy=PROMPTNESS + 5,
                targets=("configs", "table") if fleet == "new" else ())
    counts = play(plan, postgres)[1]

    assert raised(counts) == expected
    assert counts["delayed"].chances["alerts owed while all was well"] > 0
    assert (counts["stale"].chances["alerts by the time left"] > 0) == (fleet == "new")


@pytest.mark.parametrize("count", SABOTAGES)
def test_a_daemon_that_is_broken_on_purpose_raises_its_count(postgres, count):
    targets = ("redis",) if count == "cooldowns" else ()
    plan = Plan(seed=3, faults=3 * len(targets), deliveries=100, targets=targets, sabotage=count,
                untidy=0)

    counts = play(plan, postgres)[1]

    assert raised(counts) == {count}
    if count == "missed":
        assert {it.what.split()[0] for it in counts[count].violations} == {"due,", "event"}


# The checker's tolerances, each from both sides. Account 1 has a cooldown of 4 s.

def alert(time, id="a", balance=-1, answer=Answer.ACCEPTED, channel="email", receiver=None):
    return Arrival(time, answer, receiver or channel, channel, "d1", id, 1, balance)


def entry(status="sent", done_at=10, channel="email", event=None, **doubts):
    return Entry(1, channel, event, status, done_at, **doubts)


def violations(count, arrivals, ledger, moves=((0, -1),), rule="often", **history):
    moves = [Move(rule, 1, balance, time) for time, balance in moves]
    return len(check(History(moves, arrivals=arrivals, ledger=ledger, **history))[count].violations)


@pytest.mark.parametrize("email, settled_at, expected", [
    (entry(), 14, 2),  # owed, and sent by the ledger's word alone
    (entry("unknown", unknowns=2), 14, 0),
    (entry("unknown", unknowns=1), 14, 1),
    (entry("cancelled"), 14, 1),
    (entry("unknown", unknowns=2), 15.1, 2),
])
def test_an_unknown_stands_in_for_an_alert_only_when_final(email, settled_at, expected):
    ledger = {"a": email, "b": entry("unknown", channel="sms", unknowns=1)}
    assert violations("missed", [], ledger, settled_at=settled_at) == expected


@pytest.mark.parametrize("denied_at, accepted, expected", [
    ([5, 6, 7, 10], [(8, 2)], 0),
    ([6, 7, 10], [(8, 2)], 2),  # owed, and failed by the ledger's word alone
    ([5, 6, 7, 11], [(6.5, 2)], 2),
    ([5, 6, 7, 10], [(4, 2), (10.5, 2)], 2),  # one outage
    ([5, 6, 7, 10], [(8, 1), (9, 2)], 2),  # the first three were another alert's
    ([1, 2, 3, 5], [(4, 2), (8, 1)], 2),  # all four were
])
def test_only_two_outages_make_a_healthy_address_look_dead(denied_at, accepted, expected):
    ledger = {"a": entry("failed"), "b": entry("unknown", channel="sms", unknowns=1)}
    arrivals = [Arrival(time, Answer.ACCEPTED, "email", "email", "d1", f"at {time}", account, -1)
                for time, account in accepted]
    history = History([Move("often", 1, -1), Move("often", 2, -1), Move("often", 2, 1)],
                      arrivals=arrivals, ledger=ledger, settled_at=14,
                      denials=[Denial(time, "email", 1) for time in denied_at])
    assert len(check(history)["missed"].violations) == expected


@pytest.mark.parametrize("wiped, ledger, expected", [
    (set(), {}, 2),
    ({7}, {}, 0),
    ({7}, {"a": entry("queued", None, "hook", event=7)}, 2),
])
def test_an_event_may_be_lost_only_in_a_wipe_before_it_is_recorded(wiped, ledger, expected):
    assert violations("missed", [], ledger, moves=(), events={7}, wiped_events=wiped) == expected


@pytest.mark.parametrize("first, second_at, between, expected", [
    (entry(), 14, -2, 0),
    (entry(), 13.999, -2, 1),
    (entry(done_at=5), 13.999, -2, 1),
    (entry(), 13, 2, 1),
    (entry("cancelled", lapses=1), 13, 2, 0),
    (entry("cancelled", lapses=1), 13, -2, 1),
    (entry("unknown", unknowns=2), 13, 2, 1),
])
def test_a_cooldown_has_no_slack(first, second_at, between, expected):
    arrivals = [alert(10), alert(second_at, "b", -3)]
    assert violations("cooldowns", arrivals, {"a": first, "b": entry()},
                      moves=[(0, -1), (11, between), (12, -3)]) == expected


@pytest.mark.parametrize("arrivals, freezes, expected", [
    ([alert(16)], [], 0),
    ([alert(16.001)], [], 1),
    ([alert(11, balance=2)], [], 1),
    ([alert(9, answer=Answer.POSTPONED), alert(11)], [], 0),
    ([alert(10.1, answer=Answer.POSTPONED), alert(11)], [], 1),
    ([alert(30.5)], [Freeze("d1", 12, 30)], 0),
    ([alert(30.5)], [Freeze("d2", 12, 30)], 1),
    ([alert(31.5)], [Freeze("d1", 12, 30)], 1),
    ([alert(30.5)] * 7, [Freeze("d1", 12, 30)], 1),
])
def test_a_balance_is_stale_after_five_seconds_and_the_timeout(arrivals, freezes, expected):
    assert violations("stale", arrivals, {"a": entry()}, moves=[(0, -1), (10, 2)],
                      freezes=freezes) == expected


@pytest.mark.parametrize("is_short, expected", [(True, 0), (False, 1)])
def test_only_an_account_that_is_running_short_is_warned_above_its_threshold(is_short, expected):
    history = History([Move("paced", 1, 7, is_short=is_short)], arrivals=[alert(1, balance=7)],
                      ledger={"a": entry()})
    assert len(check(history)["stale"].violations) == expected


@pytest.mark.parametrize("receivers, owned, expected", [
    (["email"] * 2, entry(), 1),
    (["email"] * 2, entry(unknowns=1), 0),
    (["email"] * 3, entry(unknowns=1), 1),
    (["email"] * 3, entry(unknowns=1, lapses=1), 0),
    (["email"] * 4, entry(lapses=9), 1),
    (["email", "spare_email"], entry(unknowns=1), 1),
    (["email"], entry("cancelled"), 1),
    (["sms"] * 2, entry(channel="sms", lapses=1), 1),
])
def test_a_repeat_needs_a_doubt_in_the_ledger(receivers, owned, expected):
    arrivals = [alert(10, channel=owned.channel, receiver=receiver) for receiver in receivers]
    assert violations("repeats", arrivals, {"a": owned}) == expected


@pytest.mark.parametrize("arrived_at, troubles, expected", [
    (6, [], 0),
    (6.001, [], 1),
    (None, [], 1),
    (26, [(5, 20, "sms")], 0),
    (26.001, [(5, 20, "sms")], 1),
    (26, [(7, 20, "sms")], 1),
    (26, [(5, 20, "email")], 1),
    (26, [(1, 20, "sms"), (2, 3, "sms")], 0),
    (26, [(4, 9, "sms"), (14, 20, "sms")], 0),
])
def test_an_alert_is_late_after_six_seconds_without_trouble(arrived_at, troubles, expected):
    arrivals = [alert(arrived_at, channel="sms")] if arrived_at else []
    troubles = [Trouble(began, ended, (channel,)) for began, ended, channel in troubles]
    assert violations("delayed", arrivals, {"a": entry(channel="sms")}, rule="reported",
                      troubles=troubles, ended_at=30) == expected


@pytest.mark.parametrize("status, stored, mailed_at, expected", [
    ("failed", "failed", [4], set()),
    ("delivered", "delivered", [], set()),
    ("delivered", None, [], {"missed"}),
    ("failed", "failed", [], {"missed"}),
    ("failed", "failed", [4, 5], {"cooldowns"}),
    ("failed", "failed", [1.5], {"stale"}),
    ("delivered", "delivered", [4], {"stale"}),
    ("failed", "failed", [9.1], {"delayed"}),
])
def test_a_report_is_kept_and_a_failure_escalates_once(status, stored, mailed_at, expected):
    mails = [alert(time, f"mail {time}") for time in mailed_at]
    history = History(
        [Move("reported", 1, -1)], arrivals=[alert(1, channel="sms"), *mails],
        reports=[Report("a", 1, status, posted=2, acknowledged=3)],
        ledger={"a": entry(channel="sms", remote_state=stored),
                **{mail.delivery: entry() for mail in mails}})
    assert raised(check(history)) == expected
