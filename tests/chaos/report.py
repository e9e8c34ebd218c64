"""A run in words: the faults, the counts, and the story of the first few violations."""

from collections import Counter
from datetime import datetime, timezone

from .count import Count, Violation
from .trial import Outcome

STORIES = 3


def _table(counter: Counter[str], prefix: str = "") -> list[str]:
    return [f"{number:9,}  {prefix}{name}" for name, number in sorted(counter.items())]


def _stamp(time: float) -> str:
    return datetime.fromtimestamp(time, timezone.utc).strftime("time=%Y-%m-%dT%H:%M:%S.%fZ")


def _story(violation: Violation, outcome: Outcome) -> list[str]:
    history = outcome.history
    ids = violation.deliveries or [
        id for id, entry in history.ledger.items()
        if entry.event == violation.event and violation.account in (None, entry.account)][-8:]
    told = [f"{_stamp(it.time)} {it}" for it in history.arrivals if it.delivery in ids]
    told += [line for line in outcome.log if any(id in line for id in ids)]
    since, until = min(told, default=""), max(told, default="")
    told += [f"{_stamp(it.began)} {it}" for it in history.restores + history.leaps + [*history.cuts]
             if since <= _stamp(it.ended + 2) and _stamp(it.began - 2) <= until][:10]
    moves = [f"{_stamp(it.committed)} {it}" for it in history.moves
             if it.account == violation.account]
    before = sum(move < since for move in moves)
    episodes = [it for it in history.episodes or () if it.account == violation.account]
    return [f"account {violation.account}: {violation.what}",
            *(f"  {id} {history.ledger.get(id)}" for id in ids),
            *(f"  {it}" for it in episodes[-4:]),
            *(f"  {line}" for line in sorted(told + moves[max(0, before - 2):before + 6]))]


def report(outcome: Outcome, counts: dict[str, Count]) -> str:
    seen = Counter(arrival.receiver for arrival in outcome.history.arrivals)
    lines = [line for count in counts.values() for violation in count.violations[:STORIES]
             for line in _story(violation, outcome)]
    lines += [f"faults: {outcome.faults.total():,} in {outcome.storm_seconds:.0f} s",
              *_table(outcome.faults),
              f"deliveries: {len(outcome.delivered):,}", *_table(seen, "messages seen by ")]
    for name, count in counts.items():
        lines += [f"{name}: {len(count.violations):,}", *_table(count.chances, "chances: "),
                  *_table(count.allowed, "allowed: ")]
    return "\n".join(lines)
