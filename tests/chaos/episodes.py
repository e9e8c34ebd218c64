"""Compares the ledger's episodes with the balances, and its warnings with what arrived."""

import itertools
import math
from collections import defaultdict
from typing import Iterator

from . import terms
from .count import Count, Violation
from .excuses import ClearTimes, Excuses
from .history import Answer, Arrival, Episode, History, Move


def check_episodes(history: History, promptness: float) -> Count:
    judge = _Judge(history, promptness)
    moves: dict[int, list[Move]] = defaultdict(list)
    for move in history.moves if history.episodes is not None else ():
        moves[move.account].append(move)
    episodes: dict[int, list[Episode]] = defaultdict(list)
    for episode in history.episodes or ():
        episodes[episode.account].append(episode)
    for account, own in moves.items():
        judge.count.violations += [
            Violation(what, account) for judgement in (judge.spells, judge.warnings, judge.silence)
            for what in judgement(own, episodes[account])]
    return judge.count


class _Judge:
    """Each method takes one account's moves and episodes, and yields what is wrong with them."""

    def __init__(self, history: History, promptness: float) -> None:
        self.count = Count()
        self._promptness = promptness
        self._excuses = Excuses(history)
        self._clear = ClearTimes(history.troubles, "email")
        self._losses = {it.delivery: it for it in history.reports if it.status == "failed"}
        self._accepted: dict[int, list[Arrival]] = defaultdict(list)
        for arrival in history.arrivals:
            if arrival.answer == Answer.ACCEPTED and arrival.event is None:
                self._accepted[arrival.account].append(arrival)

    def spells(self, moves: list[Move], episodes: list[Episode]) -> Iterator[str]:
        self.count.chances["episodes"] += len(episodes)
        falls = sum(is_due for is_due, _ in itertools.groupby(move.is_due for move in moves))
        if (run_outs := sum(it.has_run_out for it in episodes)) > falls:
            yield f"{run_outs} run-outs, for {falls} falls to zero"
        if moves[0].rule == "paced" and not moves[-1].is_due:
            return  # it may be due by its pace
        if (open_ones := sum(it.is_open for it in episodes)) != moves[-1].is_due:
            yield f"{open_ones} episodes are open, at a balance of {moves[-1].balance}"
        if moves[0].rule != "paced" and len(episodes) > falls:
            if len(episodes) - falls > self._excuses.loads_during(moves[0].committed, math.inf):
                yield f"{len(episodes)} episodes, for {falls} falls"
            else:
                self.count.allowed["episodes begun again after a load"] += len(episodes) - falls

    def warnings(self, moves: list[Move], episodes: list[Episode]) -> Iterator[str]:
        for episode in episodes:
            if episode.warnings is None:
                continue
            self.count.chances["warnings"] += 1
            copies = [it for it in self._accepted[episode.account]
                      if it.delivery in episode.warnings and not self._is_known_lost(it)]
            if not copies:
                yield f"warned by {episode.warnings}, which reached nobody"
            elif episode.is_open and self._was_seen_healthy(moves, max(it.time for it in copies)):
                yield f"warned by {episode.warnings}, before a top-up"

    def silence(self, moves: list[Move], episodes: list[Episode]) -> Iterator[str]:
        """Only for accounts that never move, whose every message lies in an episode."""
        sure = [it for it in self._accepted[moves[0].account]
                if it.has_reached and not self._excuses.is_in_doubt(it)
                and not self._excuses.is_send_undone(it) and not self._excuses.loads_during(
                    it.time - terms.FRESHNESS - terms.TIMEOUT, it.time + terms.TIMEOUT)]
        if moves[0].rule in terms.STEADY_RULES and sure:
            self.count.chances["accounts that were surely warned"] += 1
            if all(it.warnings is None for it in episodes):
                yield f"not warned, although {sure[0].delivery} arrived"

    def _is_known_lost(self, arrival: Arrival) -> bool:
        loss = self._losses.get(arrival.delivery)
        return (arrival.is_lost and loss is not None
                and not self._excuses.is_undone(arrival.time, loss.acknowledged))

    def _was_seen_healthy(self, moves: list[Move], since: float) -> bool:
        """The table of `often` may be locked, and a spender may be due by its pace."""
        return moves[0].rule not in ("often", "paced") and any(
            not move.is_due and move.committed > since
            and self._clear.longest(move.committed, after.committed) > self._promptness
            for move, after in itertools.pairwise(moves))
