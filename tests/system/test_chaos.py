"""Short runs of the chaos test, and proof that its checker can fail. See docs/chaos.md."""

import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1]))

from chaos import terms  # noqa: E402
from chaos.checker import check  # noqa: E402
from chaos.history import Answer, Arrival, Cut, Denial, Entry, History  # noqa: E402
from chaos.history import Episode, Move, Report, Span, Trouble  # noqa: E402
from chaos.report import report  # noqa: E402
from chaos.sabotage import SABOTAGES  # noqa: E402
from chaos.trial import FAILURES, UPHEAVALS, Plan, run  # noqa: E402

# Seconds. Twice the promise, as these runs share a small machine with the other tests.
PROMPTNESS = 12


def play(plan, postgres, promptness=PROMPTNESS):
    outcome = run(plan, postgres)
    counts = check(outcome.history, promptness)
    print(report(outcome, counts))
    return outcome, counts


def raised(counts):
    return {name for name, count in counts.items() if count.violations}


@pytest.fixture
def patient(monkeypatch):
    """On a busy machine the receivers can time out, and the channel would really be down."""
    monkeypatch.setattr(terms, "TIMEOUT", 4)


@pytest.mark.storm
@pytest.mark.own_postgres
def test_no_promise_is_broken_in_a_storm(postgres):
    outcome, counts = play(Plan(seed=1, faults=24, deliveries=1000, targets=FAILURES), postgres)

    assert raised(counts) == set()
    assert {"daemon killed", "daemon frozen beyond its lease", "daemon reloaded", "Redis wiped",
            "PostgreSQL crashed"} <= set(outcome.faults)
    assert {"mail report: lose", "HTTP report: lose"} & set(outcome.faults)
    assert all(count.chances.total() > 0 for count in counts.values())
    assert counts["missed"].chances["alerts owed after a miss"] > 0
    assert counts["missed"].chances["alerts owed after a quota's reset"] > 0
    assert counts["episodes"].chances["warnings"] > 0


@pytest.mark.slow
@pytest.mark.threads
def test_no_promise_is_broken_by_failing_peers(postgres):
    plan = Plan(seed=2, faults=10, deliveries=300, targets=("redis", "receivers"), untidy=0)
    assert raised(play(plan, postgres)[1]) == set()


@pytest.mark.storm
def test_misfits_and_locks_delay_no_healthy_alert(postgres, patient):
    plan = Plan(seed=4, faults=0, deliveries=50, untidy=PROMPTNESS + 5,
                targets=("configs", "table"))
    counts = play(plan, postgres)[1]

    assert raised(counts) == set()
    assert counts["delayed"].chances["alerts owed while all was well"] > 0
    assert counts["stale"].chances["alerts by the time left"] > 0


@pytest.mark.slow
def test_no_promise_is_broken_on_an_operators_ordinary_day(postgres, patient):
    outcome, counts = play(Plan(seed=5, faults=4, deliveries=100, targets=UPHEAVALS), postgres)

    assert raised(counts) == set()
    assert len(outcome.faults.keys() - {"the test itself held up"}) == len(UPHEAVALS)


@pytest.mark.parametrize("count", SABOTAGES)
@pytest.mark.slow
def test_a_daemon_that_is_broken_on_purpose_raises_its_count(postgres, patient, count):
    targets = ("redis",) if count == "cooldowns" else ()
    plan = Plan(seed=3, faults=3 * len(targets), deliveries=100, targets=targets, sabotage=count,
                untidy=4 if count == "delayed" else 0)

    counts = play(plan, postgres, terms.PROMPTNESS)[1]

    # A daemon that sees no top-up also leaves episodes open.
    assert raised(counts) == ({count, "episodes"} if count == "stale" else {count})
    if count == "missed":
        assert {it.what.split()[0] for it in counts[count].violations} == {"due,", "event"}


# The checker's excuses, each from both sides. The rule `often` has a cooldown of 4 s.

def alert(time, id="a", balance=-1, answer=Answer.ACCEPTED, channel="email", receiver=None, **how):
    return Arrival(time, answer, receiver or channel, channel, "d1", id, 1, balance, **how)


def entry(status="sent", channel="email", event=None, **doubts):
    return Entry(1, channel, event, status, **doubts)


def kill(time, daemon="d1", sends=1):
    return Cut(time, time, sends, daemon)


def freeze(began, ended, daemon="d1"):
    return Cut(began, ended, 1, daemon, is_freeze=True)


def violations(count, arrivals, ledger, moves=((0, -1),), rule="often", **history):
    moves = [Move(rule, 1, balance, time) for time, balance in moves]
    return len(check(History(moves, arrivals=arrivals, ledger=ledger, **history))[count].violations)


@pytest.mark.parametrize("cuts, expected", [
    ([], {"email": 100, "sms": 100}),
    ([kill(1, sends=12)], {"email": 100, "sms": 88}),
    ([kill(-5, sends=12)], {"email": 100, "sms": 100}),
])
def test_the_ledgers_unknown_excuses_nothing(cuts, expected):
    ledger = {f"{account} {channel}": Entry(account, channel, None, "unknown", unknowns=2)
              for account in range(100) for channel in terms.ALERT_CHANNELS}
    history = History([Move("rarely", account, -1) for account in range(100)], ledger=ledger,
                      cuts=cuts, calm_at=10, settled_at=14)
    channels = [it.what.split()[-1] for it in check(history)["missed"].violations]
    assert {channel: channels.count(channel) for channel in channels} == expected


UNANSWERED = {"answer": Answer.POSTPONED, "is_answered": False}


@pytest.mark.parametrize("channel, how, status, then_at, expected", [
    ("email", UNANSWERED, "unknown", None, 1),
    ("email", UNANSWERED, "unknown", 15, 0),
    ("email", {"answer": Answer.REFUSED}, "failed", None, 1),
    ("email", {"answer": Answer.POSTPONED}, "retry", 13, 0),
    ("email", {"answer": Answer.POSTPONED}, "retry", 15, 1),  # it had no pause to wait for
    ("sms", UNANSWERED, "unknown", None, 0),
    ("sms", UNANSWERED, "cancelled", None, 1),
    ("sms", {"answer": Answer.POSTPONED}, "unknown", None, 1),
    ("sms", {"is_lost": True}, "sent", None, 1),
    ("sms", {"is_lost": True}, "sent", 15, 0),
])
def test_an_alert_that_missed_is_owed_after_its_pause(channel, how, status, then_at, expected):
    [other] = set(terms.ALERT_CHANNELS) - {channel}
    arrivals = [alert(1, channel=channel, **how), alert(1, "other", channel=other),
                *[alert(then_at, "b", channel=channel)] * bool(then_at)]
    reports = [Report("a", 1, "failed", 2, 3)] * ("is_lost" in how)
    ledger = {"a": entry(status, channel, remote_state="failed" if reports else None,
                         unknowns=int(status == "unknown"))}
    assert violations("missed", arrivals, ledger, rule="rarely", reports=reports, calm_at=10,
                      settled_at=14) == expected


@pytest.mark.parametrize("killed_at, unknowns, expected", [(20, 0, 1), (5, 1, 1), (20, 1, 0)])
def test_a_crash_does_not_excuse_an_sms_that_was_reported_lost(killed_at, unknowns, expected):
    arrivals = [alert(10, channel="sms", is_lost=True), alert(10, "mail")]
    ledger = {"a": entry(channel="sms", remote_state="failed"),
              "b": entry("unknown", "sms", unknowns=unknowns)}
    assert violations("missed", arrivals, ledger, rule="rarely", cuts=[kill(killed_at)],
                      reports=[Report("a", 1, "failed", 11, 12)], settled_at=30) == expected


@pytest.mark.parametrize("denials, expected", [(0, 2), (4, 1), (6, 1), (7, 0)])
def test_outages_that_refuse_an_address_excuse_only_a_fourth_miss(denials, expected):
    assert violations("missed", [alert(1, "b", channel="sms")], {"a": entry("failed")},
                      rule="rarely", settled_at=14,
                      denials=[Denial(time, "email", 1) for time in range(denials)]) == expected


@pytest.mark.parametrize("ledger, record, expected", [
    ({}, {}, 2),
    ({}, {"wiped_events": {7}}, 0),
    ({"a": entry("queued", "hook", 7)}, {"wiped_events": {7}}, 2),
    ({"a": entry("unknown", "hook", 7), "b": entry("unknown", "sms", 7)}, {}, 2),
    ({"a": entry("unknown", "hook", 7), "b": entry("unknown", "sms", 7)}, {"cuts": [kill(11)]}, 1),
    ({"a": entry("unknown", "hook", 7)}, {"cuts": [kill(11), kill(12)]}, 1),
    ({}, {"restores": [Span(9, 11)]}, 0),
    ({}, {"restores": [Span(5, 9)]}, 2),
])
def test_an_event_is_lost_only_to_a_fault(ledger, record, expected):
    assert violations("missed", [], ledger, moves=(), events={7: 10}, **record) == expected


@pytest.mark.parametrize("how, first, second_at, record, expected", [
    ({}, entry(), 14, {}, 0),
    ({}, entry(), 13.999, {}, 1),
    ({}, entry("unknown", unknowns=2), 13, {}, 1),
    ({"is_answered": False}, entry("unknown", unknowns=2), 13, {}, 0),
    ({"is_answered": False}, entry(), 13, {}, 1),
    ({"is_answered": False, "channel": "sms"}, entry("unknown", "sms", unknowns=1), 13, {}, 1),
    ({}, entry("cancelled", lapses=1), 13, {"cuts": [kill(10.1)]}, 0),
    ({}, entry("cancelled", lapses=1), 13, {"cuts": [kill(10.1, "d2")]}, 1),
    ({}, entry(), 13, {"reports": [Report("a", 1, "failed", 11, 12)]}, 0),
    ({}, entry(), 13, {"reports": [Report("a", 1, "failed", 13.1, 14)]}, 1),
    ({}, entry(), 13, {"restores": [Span(9, 11)]}, 0),
    ({}, entry(), 13, {"restores": [Span(1, 2.999)]}, 1),
    ({}, entry(), 13, {"leaps": [Span(11, 11)]}, 0),
    ({}, entry(), 13, {"leaps": [Span(9, 9)]}, 1),
    ({}, entry(), 13, {"leaps": [Span(11, 11)], "rule": "rarely"}, 1),
])
def test_a_cooldown_has_no_slack(how, first, second_at, record, expected):
    arrivals = [alert(10, **how), alert(second_at, "b", channel=first.channel)]
    assert violations("cooldowns", arrivals, {"a": first}, **record) == expected


@pytest.mark.parametrize("second_at, reports, expected", [
    (13.9, [Report("a", 1, "failed", 12, 12)], 0), (13.9, [], 1), (14, [], 0)])
def test_an_alert_just_after_a_freeze_may_be_the_later_one(second_at, reports, expected):
    arrivals = [alert(10, channel="sms"), alert(second_at, "b", channel="sms")]
    ledger = {"b": entry(channel="sms", unknowns=1)}
    assert violations("cooldowns", arrivals, ledger, cuts=[freeze(9, 12)],
                      reports=reports) == expected


@pytest.mark.parametrize("channel, first_at, expected", [
    ("email", 17, 0), ("email", 17.001, 1), ("sms", 10, 0), ("sms", 11, 1)])
def test_a_restore_undoes_the_claims_in_hand_unless_each_send_is_committed(channel, first_at,
                                                                           expected):
    arrivals = [alert(first_at, channel=channel), alert(first_at + 1, channel=channel)]
    assert violations("repeats", arrivals, {"a": entry(channel=channel)},
                      restores=[Span(8, 10)]) == expected


def test_an_alert_in_doubt_does_not_hide_the_cooldown_before_it():
    arrivals = [alert(10), alert(11, "b", is_answered=False), alert(12, "c")]
    assert violations("cooldowns", arrivals, {"b": entry("unknown", unknowns=2)}) == 2


@pytest.mark.parametrize("arrivals, cuts, expected", [
    ([alert(17)], [], 0),
    ([alert(17.001)], [], 1),
    ([alert(11, balance=2)], [], 1),
    ([alert(9, answer=Answer.POSTPONED), alert(11)], [], 0),
    ([alert(10.1, answer=Answer.POSTPONED), alert(11)], [], 1),
    ([alert(30.5)], [freeze(12, 30)], 0),
    ([alert(30.5)], [freeze(12, 30, "d2")], 1),
    ([alert(32.5)], [freeze(12, 30)], 1),
    ([alert(30.5)] * 7, [freeze(12, 30)], 1),
])
def test_a_balance_is_stale_after_five_seconds_and_the_timeout(arrivals, cuts, expected):
    assert violations("stale", arrivals, {"a": entry()}, moves=[(0, -1), (10, 2)],
                      cuts=cuts) == expected


@pytest.mark.parametrize("is_short, expected", [(True, 0), (False, 1)])
def test_only_an_account_that_is_running_short_is_warned_above_its_threshold(is_short, expected):
    history = History([Move("paced", 1, 7, is_short=is_short)], arrivals=[alert(1, balance=7)],
                      ledger={"a": entry()})
    assert len(check(history)["stale"].violations) == expected


@pytest.mark.parametrize("receivers, unanswered, cuts, owned, expected", [
    (["email"] * 2, 0, [], entry(unknowns=1), 1),
    (["email"] * 2, 1, [], entry(), 1),
    (["email"] * 2, 1, [], entry(unknowns=1), 0),
    (["email"] * 2, 0, [kill(10.1)], entry(lapses=1), 0),
    (["email"] * 2, 0, [kill(20)], entry(lapses=1), 1),
    (["email"] * 3, 2, [], entry(unknowns=2), 1),
    (["email"] * 3, 1, [kill(10.1)], entry(unknowns=1, lapses=1), 0),
    (["email"] * 4, 0, [kill(10.1)], entry(lapses=9), 1),
    (["email", "spare_email"], 1, [], entry(unknowns=1), 1),
    (["sms"] * 2, 0, [kill(10.1)], entry(channel="sms", lapses=1), 1),
])
def test_a_repeat_needs_a_fault_that_the_ledger_owns_up_to(receivers, unanswered, cuts, owned,
                                                           expected):
    arrivals = [alert(10, channel=owned.channel, receiver=name, is_answered=place >= unanswered)
                for place, name in enumerate(receivers)]
    assert violations("repeats", arrivals, {"a": owned}, cuts=cuts) == expected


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
    assert violations("delayed", arrivals, {"a": entry("unknown", "sms", unknowns=1)},
                      rule="reported", troubles=troubles, ended_at=30) == expected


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
        [Move("reported", 1, -1)], arrivals=[alert(1, channel="sms"), *mails], settled_at=20,
        reports=[Report("a", 1, status, posted=2, acknowledged=3)],
        ledger={"a": entry(channel="sms", remote_state=stored),
                **{mail.delivery: entry() for mail in mails}})
    assert raised(check(history)) == expected


@pytest.mark.parametrize("second_at, mailed_at, expected", [(5, 26, 0), (5, 27, 1), (10, 21, 1)])
def test_an_escalation_waits_only_for_the_report_on_a_later_sms(second_at, mailed_at, expected):
    arrivals = [alert(1, channel="sms"), alert(second_at, "b", channel="sms"),
                alert(mailed_at, "mail")]
    reports = [Report("a", 1, "failed", 2, 3), Report("b", 1, "failed", 19, 20)]
    assert violations("delayed", arrivals, {}, rule="reported", reports=reports) == expected


@pytest.mark.parametrize("told, expected", [
    ([-1], {"missed"}), ([-2], set()), ([-1, -2], set()), ([-2, -3], {"cooldowns"})])
def test_a_quota_is_told_once_in_its_period(told, expected):
    moves = [Move("monthly", 1, -1, 0), Move("monthly", 1, -2, 2, period=1),
             Move("monthly", 1, -3, 4, period=1)]
    arrivals = [alert(-2 * balance - 1, f"{channel} {balance}", balance, channel=channel)
                for balance in told for channel in terms.ALERT_CHANNELS]
    assert raised(check(History(moves, arrivals=arrivals, settled_at=20))) == expected


ENDED = Episode(1, is_open=False)
WARNED = Episode(1, warnings=["a"])


@pytest.mark.parametrize("rule, moves, episodes, record, expected", [
    ("rarely", [(0, -1)], [WARNED], {}, 0),
    ("rarely", [(0, -1)], [ENDED], {}, 1),
    ("rarely", [(0, -1), (2, 2)], [WARNED], {}, 1),
    ("rarely", [(0, -1)], [ENDED, WARNED], {}, 1),
    ("rarely", [(0, -1)], [ENDED, WARNED], {"loads": [Span(3, 4)]}, 0),
    ("rarely", [(0, -1)], [Episode(1, False, True), Episode(1, True, True)],
     {"loads": [Span(3, 4)]}, 1),
    ("rarely", [(0, -1)], [Episode(1, warnings=["b"])], {}, 1),
    ("rarely", [(0, -1)], [WARNED], {"reports": [Report("a", 1, "failed", 2, 3)]}, 1),
    ("rarely", [(0, -1), (2, 2), (8, -3)], [WARNED], {}, 0),
    ("rarely", [(0, -1), (2, 2), (9, -3)], [WARNED], {}, 1),
    ("rarely", [(0, -1), (2, 2), (9, -3)], [WARNED], {"troubles": [Trouble(4, 5, ("email",))]}, 0),
    ("untidy", [(0, -1)], [Episode(1)], {}, 1),
    ("untidy", [(0, -1)], [Episode(1)], {"cuts": [kill(1.1)]}, 0),
])
def test_episodes_follow_the_balances_and_warnings_what_arrived(rule, moves, episodes, record,
                                                                expected):
    assert violations("episodes", [alert(1, is_lost="reports" in record)], {}, moves, rule,
                      episodes=episodes, **record) == expected
