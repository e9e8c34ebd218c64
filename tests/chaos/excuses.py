"""What the faults on the test's own record can explain. Nothing here reads the ledger."""

import bisect
import math
from collections import Counter, defaultdict
from typing import Iterable

from . import terms
from .history import Answer, Arrival, Cut, History, Span, Trouble

# From a provider's answer until the ledger has it, while neither the daemon nor PostgreSQL is hit.
SETTLING = 3

Pair = tuple[int, str]  # an account and a channel


def _overlaps(spans: Iterable[Span], since: float, until: float) -> bool:
    return any(span.began <= until and since <= span.ended for span in spans)


class ClearTimes:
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


class Excuses:
    def __init__(self, history: History) -> None:
        self._history = history
        self._cuts: dict[str, list[Cut]] = {
            channel: sorted((cut for cut in history.cuts if cut.channel in (None, channel)),
                            key=lambda cut: cut.ended) for channel in terms.CHANNELS}
        self._spent: Counter[tuple[str, int]] = Counter()
        self._misses: dict[Pair, list[Arrival]] = defaultdict(list)
        for it in history.arrivals:
            if it.event is None and (it.is_lost or it.answer == Answer.REFUSED
                                     or not it.is_answered):
                self._misses[it.account, it.channel].append(it)
        self._denials: dict[Pair, list[float]] = defaultdict(list)
        for denial in sorted(history.denials, key=lambda it: it.time):
            self._denials[denial.account, denial.channel].append(denial.time)

    def _cuts_since(self, channel: str, since: float) -> list[Cut]:
        cuts = self._cuts[channel]
        return cuts[bisect.bisect_left(cuts, since - terms.TIMEOUT, key=lambda cut: cut.ended):]

    def _cuts_of(self, arrival: Arrival) -> list[Cut]:
        return [cut for cut in self._cuts_since(arrival.channel, arrival.time)
                if cut.began - SETTLING <= arrival.time and cut.daemon in (None, arrival.daemon)]

    def is_cut(self, arrival: Arrival) -> bool:
        return bool(self._cuts_of(arrival))

    def is_in_doubt(self, arrival: Arrival) -> bool:
        """Whether a fault may have kept its answer from the ledger."""
        return not arrival.is_answered or self.is_cut(arrival)

    def freeze_before(self, arrival: Arrival) -> Cut | None:
        """Nothing can call back a write that a thread was about to make when it was frozen."""
        return next((cut for cut in self._cuts_of(arrival)
                     if cut.is_freeze and cut.began <= arrival.time), None)

    def is_undone(self, since: float, until: float | None = None) -> bool:
        """Whether a restore may have wiped out what the ledger learnt then."""
        return _overlaps(self._history.restores, since, (until or since) + SETTLING)

    def is_send_undone(self, arrival: Arrival) -> bool:
        """A claim from before a restore is good for a send after it, unless that is committed."""
        claim_age = (terms.FRESHNESS + terms.TIMEOUT) * terms.resends(arrival.channel)
        return self.is_undone(arrival.time - claim_age, arrival.time)

    def has_leapt(self, since: float, until: float) -> bool:
        return _overlaps(self._history.leaps, since, until)

    def loads_during(self, since: float, until: float) -> int:
        return sum(_overlaps([load], since, until) for load in self._history.loads)

    def was_denied(self, account: int, channel: str) -> bool:
        return bool(self._denials[account, channel])

    def was_unanswered(self, account: int, channel: str, since: float) -> bool:
        return any(not it.is_answered and it.time > since for it in self._misses[account, channel])

    def misses(self, account: int, channel: str) -> int:
        """The most alerts that the receivers can have made miss. Only the first is retried."""
        return (len({it.delivery for it in self._misses[account, channel]})
                + len(self._denials[account, channel][terms.RETRIES:]))

    def first_miss(self, account: int, channel: str, since: float) -> float:
        """The first time at which a fault may have ended an alert that was owed `since`."""
        return min([*(it.time for it in self._misses[account, channel] if not it.is_lost),
                    *self._denials[account, channel][terms.RETRIES:],
                    *(cut.began for cut in self._cuts_since(channel, since))], default=math.inf)

    def spend_cut(self, channel: str, since: float) -> bool:
        """Blames a cut for one send that no receiver saw. Each bears only so many."""
        for cut in self._cuts_since(channel, since):
            if self._spent[channel, id(cut)] < cut.sends:
                self._spent[channel, id(cut)] += 1
                return True
        return False
