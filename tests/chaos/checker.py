"""Compares what the receivers got with the history of the balances.

It shares no code with alertd. Every excuse needs a fault on the test's own record. The ledger can
only add to a count: where it says what is not so, or does not own up to a doubt.
"""

import itertools
import math
from collections import Counter, defaultdict
from typing import Iterator

from . import terms
from .count import Count, Violation
from .episodes import check_episodes
from .excuses import ClearTimes, Excuses, Pair
from .history import Answer, Arrival, History, Move

COUNTS = ("missed", "cooldowns", "stale", "repeats", "delayed", "episodes")


def check(history: History, promptness: float = terms.PROMPTNESS) -> dict[str, Count]:
    checker = _Checker(history)
    counts = (checker.missed(), checker.cooldowns(), checker.stale(), checker.repeats(),
              checker.delayed(promptness), check_episodes(history, promptness))
    return dict(zip(COUNTS, counts))


class _Checker:
    def __init__(self, history: History) -> None:
        self.history = history
        self.excuses = Excuses(history)
        self.moves: dict[int, list[Move]] = defaultdict(list)
        self.places: dict[tuple[int, int | None], int] = {}
        for move in history.moves:
            self.places[move.account, move.balance] = len(self.moves[move.account])
            self.moves[move.account].append(move)

        self.arrivals = sorted(history.arrivals, key=lambda arrival: arrival.time)
        self.accepted: dict[str, list[Arrival]] = defaultdict(list)  # by delivery
        self.alerts: dict[Pair, list[Arrival]] = defaultdict(list)  # the accepted ones
        for arrival in self.arrivals:
            if arrival.answer == Answer.ACCEPTED:
                self.accepted[arrival.delivery].append(arrival)
                if arrival.event is None:
                    self.alerts[arrival.account, arrival.channel].append(arrival)

        # By delivery, the first that said so.
        self.losses = {report.delivery: report for report in reversed(history.reports)
                       if report.status == "failed"}

        # A list may go on for its other address.
        given_up = [it for it in history.ledger.values() if it.status in ("unknown", "failed")
                    or it.remote_state == "failed" or it.status == "retry" and it.unknowns]
        self.owned_misses = {(it.account, it.channel) for it in given_up if it.event is None}
        self.doubted = {(it.account, it.channel) for it in history.ledger.values() if it.doubts}
        self.owned_events = {(it.event, it.channel) for it in given_up}

    def owned_doubts(self, arrival: Arrival) -> int:
        entry = self.history.ledger.get(arrival.delivery)
        return entry.doubts if entry else 0

    def _period_of(self, arrival: Arrival) -> int:
        place = self.places.get((arrival.account, arrival.balance))
        return 0 if place is None else self.moves[arrival.account][place].period

    def missed(self) -> Count:
        count = Count()
        for move, channel, _ in self._owed():
            is_own = channel in terms.channels_of(move.rule)
            count.chances[f"{'alerts' if is_own else 'escalations'} owed at the end"] += 1
            count.chances["alerts owed after a quota's reset"] += (
                move.period > self.moves[move.account][0].period)
            count.chances["alerts owed after a miss"] += (
                self.excuses.misses(move.account, channel) > 0)
            if self._is_told(move, channel, self.history.settled_at, math.inf):
                if self._was_stuck(move, channel):
                    count.violations.append(Violation(
                        f"due, with no alert on {channel} until hours had passed", move.account))
            elif excuse := self._why_untold(move, channel):
                count.allowed[excuse] += 1
            else:
                count.violations.append(Violation(f"due, with no alert on {channel}", move.account))
        self._lost_events(count)
        self._lost_reports(count)
        self._false_entries(count)
        return count

    def _owed(self) -> Iterator[tuple[Move, str, float]]:
        """The last move of each account that is due, a channel that owes it an alert, and since."""
        for *_, move in self.moves.values():
            if not move.is_due:
                continue
            for channel in terms.channels_of(move.rule):
                yield move, channel, move.committed
            texts = self.alerts[move.account, terms.REPORTED]
            if (move.rule == "reported" and texts and not any(map(self._is_loss_undone, texts))
                    and all(it.delivery in self.losses for it in texts)):
                yield move, terms.ESCALATED, self.losses[texts[0].delivery].acknowledged

    def _is_loss_undone(self, arrival: Arrival) -> bool:
        loss = self.losses.get(arrival.delivery)
        return loss is not None and self.excuses.is_undone(arrival.time, loss.acknowledged)

    def _is_told(self, move: Move, channel: str, owed_at: float, by: float) -> bool:
        """Of a dead phone, no more can be asked than that the provider got the alert."""
        since = owed_at - terms.COOLDOWNS[move.rule] - terms.INTERVAL
        return any(since <= it.time < by and (it.has_reached or terms.is_dead(it.account, channel))
                   and self._period_of(it) == move.period
                   for it in self.alerts[move.account, channel])

    def _was_stuck(self, move: Move, channel: str) -> bool:
        """Only a pause may last until the clock skips it."""
        history, pair = self.history, (move.account, channel)
        if (channel not in terms.channels_of(move.rule)
                or self._is_told(move, channel, history.calm_at, history.settled_at)):
            return False
        return not (any(it.delivery in self.losses for it in self.alerts[pair])
                    or self._may_have_missed(move.account, channel))

    def _may_have_missed(self, account: int, channel: str) -> bool:
        return ((account, channel) in self.owned_misses
                and self.excuses.first_miss(account, channel, self._first_due(account)) < math.inf)

    def _first_due(self, account: int) -> float:
        return next(it.committed for it in self.moves[account] if it.is_due or it.is_short)

    def _why_untold(self, move: Move, channel: str) -> str | None:
        account, excuses = move.account, self.excuses
        if terms.COOLDOWNS[move.rule] < terms.SKIPPED:
            return None
        if any(map(self._is_loss_undone, self.alerts[account, channel])):
            return "a restore undid the report of its loss"
        if (account, channel) not in self.owned_misses:
            return None
        if excuses.misses(account, channel) > terms.MISSES_SKIPPED:
            return "still paused, after many misses"
        if terms.resends(channel) or (account, channel) not in self.doubted:
            return None
        # What was accepted has been lost, or was of an earlier period, so the alert was owed anew.
        since = max([self._first_due(account), *(it.time for it in self.alerts[account, channel]),
                     *(it.committed for it in self.moves[account] if it.period < move.period)])
        if excuses.was_unanswered(account, channel, since) or excuses.spend_cut(channel, since):
            return "alerts in doubt under skip"
        return None

    def _lost_events(self, count: Count) -> None:
        history = self.history
        reached = {(it.event, it.channel) for it in self.arrivals if it.has_reached}
        unanswered = Counter((it.event, it.channel) for it in self.arrivals if not it.is_answered)
        recorded = {it.event for it in self.arrivals} | {it.event for it in history.ledger.values()}
        for event, pushed in sorted(history.events.items()):
            if event in history.wiped_events and event not in recorded:
                count.allowed["events wiped with Redis"] += 1
                continue
            count.chances["events"] += 1
            for channel in terms.EVENT_CHANNELS:
                if (event, channel) in reached:
                    continue
                unseen = 1 + terms.resends(channel) - unanswered[event, channel]
                if self._is_undone(event):
                    count.allowed["events' messages undone by a restore"] += 1
                elif ((event, channel) in self.owned_events
                      and all(self.excuses.spend_cut(channel, pushed) for _ in range(unseen))):
                    count.allowed["events' messages in doubt at each try"] += 1
                else:
                    count.violations.append(Violation(f"event {event} never came on {channel}",
                                                      event=event))

    def _is_undone(self, event: int) -> bool:
        return (event in self.history.undone_events
                or self.excuses.is_undone(self.history.events.get(event, math.inf)))

    def _lost_reports(self, count: Count) -> None:
        for report in self.history.reports:
            count.chances["acknowledged reports"] += 1
            entry = self.history.ledger.get(report.delivery)
            if entry and entry.remote_state == report.status:
                continue
            if self.excuses.is_undone(self.accepted[report.delivery][0].time, report.acknowledged):
                count.allowed["reports undone by a restore"] += 1
            else:
                count.violations.append(Violation(f"report {report.status} is not in the ledger",
                                                  report.account, (report.delivery,)))

    def _false_entries(self, count: Count) -> None:
        refused = {it.delivery for it in self.arrivals if it.answer == Answer.REFUSED}
        for id, entry in self.history.ledger.items():
            count.chances["deliveries"] += 1
            if (entry.status == "sent" and id not in self.accepted
                    or entry.status == "failed" and id not in refused
                    and not self.excuses.was_denied(entry.account, entry.channel)):
                count.violations.append(Violation(
                    f"{entry.status} by the ledger, but by no receiver", entry.account, (id,)))

    def cooldowns(self) -> Count:
        count = Count()
        for (account, _), alerts in self.alerts.items():
            cooldown = terms.COOLDOWNS[self.moves[account][0].rule]
            series = sorted((self._counted_copy(id) for id in {it.delivery for it in alerts}),
                            key=self._sent_at)
            count.chances["new drops inside a cooldown"] += self._drops_inside(series, cooldown)
            for place, later in enumerate(series[1:], 1):
                count.chances["alerts after an earlier one"] += 1
                self._judge_gaps(series[place - 1::-1], later, cooldown, count)
        return count

    def _judge_gaps(self, before: list[Arrival], later: Arrival, cooldown: float,
                    count: Count) -> None:
        """`before` has the newest first."""
        began = self.accepted[later.delivery][0].time
        excuse = None
        for earlier in before:
            if self._period_of(earlier) != self._period_of(later):
                continue
            gap = began - self._sent_at(earlier)
            if gap >= cooldown:
                break
            # One that may have left before a freeze may as well have left when it arrived.
            arrived = self.accepted[earlier.delivery][0].time
            if arrived - self._sent_at(later) >= cooldown:
                continue
            excuse = self._why_no_cooldown(earlier, began)
            if arrived > began:
                excuse = excuse or self._why_no_cooldown(later, arrived)
            if not excuse:
                count.violations.append(Violation(f"alerted again after {gap:.3f} s", later.account,
                                                  (earlier.delivery, later.delivery)))
                return
        if excuse:
            count.allowed[excuse] += 1

    def _why_no_cooldown(self, earlier: Arrival, until: float) -> str | None:
        loss = self.losses.get(earlier.delivery)
        if loss and loss.posted <= until:
            return "after one that was reported lost"
        if terms.resends(earlier.channel) and self._is_in_doubt(earlier):
            return "after one in doubt, under resend"
        if self.excuses.is_send_undone(earlier):
            return "after one that a restore undid"
        if (terms.COOLDOWNS[self.moves[earlier.account][0].rule] < terms.SKIPPED
                and self.excuses.has_leapt(self._sent_at(earlier), until)):
            return "after the clock was set forward"
        return None

    def _is_in_doubt(self, arrival: Arrival) -> bool:
        return self.owned_doubts(arrival) > 0 and self.excuses.is_in_doubt(arrival)

    def _counted_copy(self, delivery: str) -> Arrival:
        """The one from which the cooldown runs."""
        copies = self.accepted[delivery]
        return next((it for it in copies if not self._is_in_doubt(it)), copies[0])

    def _sent_at(self, arrival: Arrival) -> float:
        freeze = self.excuses.freeze_before(arrival) if self.owned_doubts(arrival) else None
        return freeze.began if freeze else arrival.time

    def _drops_inside(self, series: list[Arrival], cooldown: float) -> int:
        moves = self.moves[series[0].account] if series else []
        drops = [move.committed for before, move in itertools.pairwise(moves)
                 if move.is_due and not before.is_due]
        return sum(it.time < drop < it.time + cooldown for it in series for drop in drops)

    def stale(self) -> Count:
        count = Count()
        in_flight: Counter[tuple[str, int]] = Counter()
        postponed_at: dict[str, float] = {}
        for arrival in self.arrivals:
            if arrival.event is not None:
                continue
            count.chances["alerts"] += 1
            count.chances["alerts by the time left"] += (arrival.balance or 0) > 0
            tried_at = postponed_at.get(arrival.delivery)
            count.chances["retries of a postponed alert"] += tried_at is not None
            if arrival.answer == Answer.POSTPONED and not self.excuses.freeze_before(arrival):
                postponed_at[arrival.delivery] = arrival.time
            if problem := self._staleness(arrival, tried_at, in_flight):
                count.violations.append(Violation(problem, arrival.account, (arrival.delivery,)))
        count.allowed["in flight when the daemon froze"] = in_flight.total()
        return count

    def _staleness(self, arrival: Arrival, tried_at: float | None,
                   in_flight: Counter[tuple[str, int]]) -> str | None:
        moves = self.moves[arrival.account]
        place = self.places.get((arrival.account, arrival.balance))
        if place is None or not (moves[place].is_due or moves[place].is_short):
            return f"told of {arrival.balance}, which was never a low balance of this account"
        if (arrival.channel not in terms.channels_of(moves[0].rule)
                and self._failed_at(moves[0]) > arrival.time):
            return "escalated, though nothing had failed"
        if place + 1 == len(moves):
            return None
        outdated_at = moves[place + 1].committed
        freeze = self.excuses.freeze_before(arrival)
        if tried_at is not None and outdated_at < tried_at and not freeze:
            return "retried with a balance that was gone before the last attempt"

        oldest = terms.FRESHNESS + terms.TIMEOUT
        if arrival.time - outdated_at <= oldest:
            return None
        flight = arrival.receiver, id(freeze)
        if (freeze and freeze.began - outdated_at <= oldest
                and in_flight[flight] < terms.MOST_WORKERS):
            in_flight[flight] += 1
            return None
        return f"told of a balance that was gone for {arrival.time - outdated_at:.3f} s"

    def _failed_at(self, move: Move) -> float:
        """When alertd may first have known that the SMS of `reported` had missed."""
        pair = move.account, terms.REPORTED
        times = [self.losses[it.delivery].posted for it in self.alerts[pair]
                 if it.delivery in self.losses]
        if pair in self.doubted or self.excuses.is_undone(move.committed, math.inf):
            times.append(self.excuses.first_miss(*pair, move.committed))
        return min(times, default=math.inf)

    def repeats(self) -> Count:
        count = Count()
        first_of_event: dict[tuple[int, str], str] = {}
        for id, copies in self.accepted.items():
            first = copies[0]
            setting = terms.CHANNELS[first.channel].on_unknown
            count.chances[f"accepted and not answered, {setting}"] += not first.is_answered
            count.chances["deliveries"] += 1
            kept = [it for it in copies[:-1] if not self.excuses.is_send_undone(it)] + copies[-1:]
            if len(kept) < len(copies):
                count.allowed["repeats of what a restore undid"] += len(copies) - len(kept)
            if problem := self._unexplained(kept):
                count.violations.append(Violation(problem, first.account, (id,)))
            elif len(kept) > 1:
                count.allowed["repeats of one in doubt, under resend"] += len(kept) - 1
            if first.event is not None:
                other = first_of_event.setdefault((first.event, first.channel), id)
                if other != id and not self._is_undone(first.event):
                    count.violations.append(Violation(
                        f"event {first.event} came under two ids", first.account, (other, id)))
        return count

    def _unexplained(self, copies: list[Arrival]) -> str | None:
        if len(copies) == 1:
            return None
        doubted = [it for it in copies if self.excuses.is_in_doubt(it)]
        # One send may go unrecorded with the first lapse; after it each one is marked beforehand.
        has_lapsed = any(self.excuses.is_cut(it) for it in copies)
        most = 2 + has_lapsed if terms.resends(copies[0].channel) else 1
        if len(copies) > min(most, len(doubted) + 1):
            return f"accepted {len(copies)} times, of which a fault left {len(doubted)} in doubt"
        if len(copies) > self.owned_doubts(copies[0]) + 1:
            return f"accepted {len(copies)} times, which the ledger does not own up to"
        entry = self.history.ledger[copies[0].delivery]
        if len({it.receiver for it in copies}) > 1 and not (entry.lapses and self.history.cuts):
            return "resent by another way, where its id cannot be known"
        return None

    def delayed(self, promptness: float) -> Count:
        """Only for accounts that never move, since their alerts are owed from a known time."""
        count = Count()
        count.chances.update({f"misfits, {kind}": number
                              for kind, number in self.history.misfits.items()})
        clear = {channel: ClearTimes(self.history.troubles, channel)
                 for channel in terms.ALERT_CHANNELS}

        for move, channel, since in self._owed():
            if move.rule not in terms.STEADY_RULES:
                continue
            pair = move.account, channel
            until = self.alerts[pair][0].time if self.alerts[pair] else self.history.ended_at
            if pair in self.owned_misses:  # the pause after it is no delay
                until = min(until, self.excuses.first_miss(*pair, since))
            waited = max(clear[channel].longest(began, min(ended, until))
                         for began, ended in self._times_owed(move, channel, since))
            if waited > promptness:
                count.violations.append(Violation(
                    f"waited {waited:.3f} s for {channel} while all was well", move.account))
            if clear[channel].longest(since, until + promptness) >= promptness:
                count.chances["alerts owed while all was well"] += 1
            elif until - since > promptness:
                count.allowed["late in or just after a fault"] += 1
        return count

    def _times_owed(self, move: Move, channel: str, since: float) -> list[tuple[float, float]]:
        """No escalation is owed while a later SMS has been accepted and not yet reported lost."""
        if channel in terms.channels_of(move.rule):
            return [(since, math.inf)]
        texts = self.alerts[move.account, terms.REPORTED]
        return [(self.losses[text.delivery].acknowledged, later.time if later else math.inf)
                for text, later in itertools.zip_longest(texts, texts[1:])]
