"""Compares what the receivers got with the history of the balances.

It shares no code with alertd, and reads the ledger only for what alertd owns up to.
"""

import bisect
import itertools
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Iterator

from . import terms
from .giving_up import is_final_unknown, looked_dead, resends
from .history import Answer, Arrival, Entry, History, Move, Trouble

COUNTS = ("missed", "cooldowns", "stale", "repeats", "delayed")


@dataclass
class Violation:
    what: str
    account: int | None = None
    deliveries: tuple[str, ...] = ()


@dataclass
class Count:
    violations: list[Violation] = field(default_factory=list)
    chances: Counter[str] = field(default_factory=Counter)  # for it not to be 0
    allowed: Counter[str] = field(default_factory=Counter)  # under a stated limit


def check(history: History, promptness: float = terms.PROMPTNESS) -> dict[str, Count]:
    checker = _Checker(history)
    counts = (checker.missed(), checker.cooldowns(), checker.stale(), checker.repeats(),
              checker.delayed(promptness))
    return dict(zip(COUNTS, counts))


class _ClearTimes:
    """The stretches between one channel's troubles."""

    def __init__(self, troubles: list[Trouble], channel: str) -> None:
        self._starts, self._ends = [-math.inf], []
        own = [trouble for trouble in troubles if channel in trouble.channels]
        for trouble in sorted(own, key=lambda it: it.began):
            if trouble.began > self._starts[-1]:
                self._ends.append(trouble.began)
                self._starts.append(trouble.ended)
            self._starts[-1] = max(self._starts[-1], trouble.ended)
        self._ends.append(math.inf)

    def longest(self, since: float, until: float) -> float:
        within = range(bisect.bisect(self._ends, since), bisect.bisect(self._starts, until))
        return max((min(self._ends[i], until) - max(self._starts[i], since) for i in within),
                   default=0)


class _Checker:
    def __init__(self, history: History) -> None:
        self.history = history
        self.moves: dict[int, list[Move]] = defaultdict(list)
        self.places: dict[tuple[int, int | None], int] = {}
        for move in history.moves:
            self.places[move.account, move.balance] = len(self.moves[move.account])
            self.moves[move.account].append(move)

        self.arrivals = sorted(history.arrivals, key=lambda arrival: arrival.time)
        self.answers: dict[str, list[Arrival]] = defaultdict(list)  # the final ones, by delivery
        for arrival in self.arrivals:
            if arrival.answer != Answer.POSTPONED:
                self.answers[arrival.delivery].append(arrival)

        self.given_up = {id: entry for id, entry in history.ledger.items()
                         if is_final_unknown(entry)
                         or id not in self.answers and looked_dead(history, entry)}

        # By account, the first that said so.
        self.bounces = {report.account: report for report in reversed(history.reports)
                        if report.status == "failed"}

    def entry(self, arrival: Arrival) -> Entry:
        unheard_of = Entry(arrival.account, arrival.channel, arrival.event, "unrecorded", None)
        return self.history.ledger.get(arrival.delivery, unheard_of)

    def missed(self) -> Count:
        count = Count()
        if self.history.is_cut_short:
            return count
        self._missed_alerts(count)
        self._lost_events(count)
        self._lost_reports(count)
        for id, entry in self.history.ledger.items():
            count.chances["deliveries"] += 1
            answers = {arrival.answer for arrival in self.answers.get(id, ())}
            if id in self.given_up and not answers:
                count.allowed[f"never arrived, and final as {entry.status}"] += 1
            elif (entry.status == "sent" and Answer.ACCEPTED not in answers
                  or entry.status == "failed" and Answer.REFUSED not in answers):
                count.violations.append(Violation(
                    f"{entry.status} by the ledger, but by no receiver", entry.account, (id,)))
        return count

    def _missed_alerts(self, count: Count) -> None:
        alerts = [(entry, 0.0) for entry in self.given_up.values()]
        alerts += [(self.entry(last), last.time) for *_, last in self.answers.values()]
        latest: dict[tuple[int, str], float] = defaultdict(lambda: -math.inf)
        for entry, arrived_at in alerts:
            if entry.event is None:
                pair = entry.account, entry.channel
                latest[pair] = max(latest[pair], arrived_at, entry.done_at or 0)

        for move, channel, _ in self._owed():
            is_own = channel in terms.channels_of(move.rule)
            count.chances[f"{'alerts' if is_own else 'escalations'} owed at the end"] += 1
            owed_at = latest[move.account, channel] + terms.COOLDOWNS[move.rule] + terms.INTERVAL
            if owed_at < self.history.settled_at:
                count.violations.append(Violation(f"due, with no alert on {channel}", move.account))

    def _owed(self) -> Iterator[tuple[Move, str, float]]:
        """The last move of each account that is due, a channel that owes it an alert, and since."""
        for *_, move in self.moves.values():
            if move.is_due:
                for channel in terms.channels_of(move.rule):
                    yield move, channel, move.committed
                if bounce := self.bounces.get(move.account):
                    yield move, terms.ESCALATED, bounce.acknowledged

    def _lost_reports(self, count: Count) -> None:
        for report in self.history.reports:
            count.chances["acknowledged reports"] += 1
            entry = self.history.ledger.get(report.delivery)
            if not entry or entry.remote_state != report.status:
                count.violations.append(Violation(f"report {report.status} is not in the ledger",
                                                  report.account, (report.delivery,)))

    def _lost_events(self, count: Count) -> None:
        recorded = {entry.event for entry in self.history.ledger.values()}
        handled = {(entry.event, entry.channel) for entry in self.given_up.values()}
        handled |= {(first.event, first.channel) for first, *_ in self.answers.values()}
        for event in sorted(self.history.events):
            if event in self.history.wiped_events and event not in recorded:
                count.allowed["events wiped with Redis"] += 1
                continue
            count.chances["events"] += 1
            count.violations += [Violation(f"event {event} never came on {channel}")
                                 for channel in terms.EVENT_CHANNELS
                                 if (event, channel) not in handled]

    def cooldowns(self) -> Count:
        count = Count()
        alerts: dict[tuple[int, str], list[list[Arrival]]] = defaultdict(list)
        for answers in self.answers.values():
            if answers[0].event is None:
                alerts[answers[0].account, answers[0].channel].append(answers)

        for (account, _), series in alerts.items():
            moves = self.moves[account]
            cooldown = terms.COOLDOWNS[moves[0].rule]
            series.sort(key=lambda answers: self._accepted_at(answers[0]))
            count.chances["new drops inside a cooldown"] += self._drops_inside(series, cooldown)
            for (*_, earlier), (later, *_) in itertools.pairwise(series):
                count.chances["alerts after an earlier one"] += 1
                gap = later.time - self._accepted_at(earlier)
                if gap >= cooldown:
                    continue
                if self._may_have_been_cancelled(earlier, later):
                    count.allowed["after one in doubt, a top-up and a new drop"] += 1
                else:
                    count.violations.append(Violation(
                        f"alerted again after {gap:.3f} s", account,
                        (earlier.delivery, later.delivery)))
        return count

    def _accepted_at(self, arrival: Arrival) -> float:
        """A daemon that heard no answer cannot know of an acceptance after it gave up."""
        entry = self.entry(arrival)
        return min(arrival.time, entry.done_at) if entry.doubts and entry.done_at else arrival.time

    def _drops_inside(self, series: list[list[Arrival]], cooldown: float) -> int:
        moves = self.moves[series[0][0].account]
        drops = [move.committed for before, move in itertools.pairwise(moves)
                 if move.is_due and not before.is_due]
        return sum(first.time < drop < first.time + cooldown
                   for first, *_ in series for drop in drops)

    def _may_have_been_cancelled(self, earlier: Arrival, later: Arrival) -> bool:
        """Under `resend` an attempt in doubt counts as not made, so a top-up cancels the rest."""
        first, last = (self.places.get((it.account, it.balance), 0) for it in (earlier, later))
        entry = self.entry(earlier)
        return (resends(earlier.channel)
                and (entry.lapses > 0 or entry.unknowns > 0 and entry.status == "cancelled")
                and not all(move.is_due for move in self.moves[earlier.account][first:last]))

    def stale(self) -> Count:
        count = Count()
        count.chances["deliveries cancelled"] = sum(
            entry.status == "cancelled" for entry in self.history.ledger.values())
        in_flight: Counter[tuple[str, str, float]] = Counter()
        postponed_at: dict[str, float] = {}
        for arrival in self.arrivals:
            if arrival.event is not None:
                continue
            count.chances["alerts"] += 1
            count.chances["alerts by the time left"] += (arrival.balance or 0) > 0
            tried_at = postponed_at.get(arrival.delivery)
            count.chances["retries of a postponed alert"] += tried_at is not None
            if arrival.answer == Answer.POSTPONED and not self.entry(arrival).doubts:
                postponed_at[arrival.delivery] = arrival.time
            if problem := self._staleness(arrival, tried_at, in_flight):
                count.violations.append(Violation(problem, arrival.account, (arrival.delivery,)))
        count.allowed["in flight when the daemon froze"] = in_flight.total()
        return count

    def _staleness(self, arrival: Arrival, tried_at: float | None,
                   in_flight: Counter[tuple[str, str, float]]) -> str | None:
        moves = self.moves[arrival.account]
        place = self.places.get((arrival.account, arrival.balance))
        if place is None or not (moves[place].is_due or moves[place].is_short):
            return f"told of {arrival.balance}, which was never a low balance of this account"
        if arrival.channel not in terms.channels_of(moves[0].rule):
            bounce = self.bounces.get(arrival.account)
            if not bounce or bounce.posted > arrival.time:
                return "escalated, though nothing had failed"
        if place + 1 == len(moves):
            return None
        outdated_at = moves[place + 1].committed
        if tried_at is not None and outdated_at < tried_at:
            return "retried with a balance that was gone before the last attempt"

        oldest = terms.FRESHNESS + terms.TIMEOUT
        if self._accepted_at(arrival) - outdated_at <= oldest:
            return None
        # Nothing can call back a write that a thread was about to make when it was frozen.
        for freeze in self.history.freezes:
            flight = freeze.daemon, arrival.receiver, freeze.began
            if (freeze.daemon == arrival.daemon and freeze.began - outdated_at <= oldest
                    and freeze.ended <= arrival.time <= freeze.ended + terms.TIMEOUT
                    and in_flight[flight] < terms.MOST_WORKERS):
                in_flight[flight] += 1
                return None
        return f"told of a balance that was gone for {arrival.time - outdated_at:.3f} s"

    def repeats(self) -> Count:
        count = Count()
        for entry in self.history.ledger.values():
            setting = terms.CHANNELS[entry.channel].on_unknown
            count.chances[f"deliveries with an unknown outcome, {setting}"] += entry.unknowns > 0
            count.chances[f"deliveries with a lapsed claim, {setting}"] += entry.lapses > 0

        first_of_event: dict[tuple[int, str], str] = {}
        for id, answers in self.answers.items():
            first = answers[0]
            accepted = [arrival for arrival in answers if arrival.answer == Answer.ACCEPTED]
            if problem := self._unowned(self.entry(first), accepted):
                count.violations.append(Violation(problem, first.account, (id,)))
            elif len(accepted) > 1:
                count.allowed["repeats that the ledger owns up to"] += len(accepted) - 1
            if first.event is not None:
                other = first_of_event.setdefault((first.event, first.channel), id)
                if other != id:
                    count.violations.append(Violation(
                        f"event {first.event} came under two ids", first.account, (other, id)))
        return count

    @staticmethod
    def _unowned(entry: Entry, accepted: list[Arrival]) -> str | None:
        # One send may go unrecorded with the first lapse; after it each one is marked beforehand.
        most = 2 + min(entry.lapses, 1) if resends(entry.channel) else 1
        if len(accepted) > min(most, entry.doubts + (entry.status == "sent")):
            return (f"accepted {len(accepted)} times, but {entry.status} with "
                    f"{entry.unknowns} unknowns and {entry.lapses} lapses")
        if not entry.lapses and len({arrival.receiver for arrival in accepted}) > 1:
            return "resent by another way, where its id cannot be known"
        return None

    def delayed(self, promptness: float) -> Count:
        """Only for accounts that never move, since their alerts are owed from a known time."""
        count = Count()
        count.chances.update({f"misfits, {kind}": number
                              for kind, number in self.history.misfits.items()})
        ends = [(self.entry(first), first.time) for first, *_ in self.answers.values()]
        ends += [(entry, entry.done_at or 0) for entry in self.given_up.values()]
        ended_at = {(entry.account, entry.channel): time
                    for entry, time in sorted(ends, key=lambda end: -end[1])}
        clear = {channel: _ClearTimes(self.history.troubles, channel)
                 for channel in terms.ALERT_CHANNELS}

        for move, channel, since in self._owed():
            if move.rule not in terms.STEADY_RULES:
                continue
            until = ended_at.get((move.account, channel), self.history.ended_at)
            waited = clear[channel].longest(since, until)
            if waited > promptness:
                count.violations.append(Violation(
                    f"waited {waited:.3f} s for {channel} while all was well", move.account))
            if clear[channel].longest(since, until + promptness) >= promptness:
                count.chances["alerts owed while all was well"] += 1
            elif until - since > promptness:
                count.allowed["late in or just after a fault"] += 1
        return count
