"""An ordinary customer base: healthy accounts that run low once, among misfits that come and go."""

import itertools
import threading
import time
from contextlib import closing
from random import Random
from typing import NamedTuple

from harness.site import Site

from . import terms
from .customers import TICK, Application
from .history import History, Move

CROWD = 120  # misfits at any time
REFUSED = ("dead", "full")
_WEIGHTS = {"dead": 10, "full": 10, "slow": 1, "broken": 1}

_INSERT = """
INSERT INTO accounts (id, name, email, phone, balance, threshold, own_threshold)
SELECT id, rule, email, phone, -1, 0, own
FROM unnest(%s, %s, %s, %s, %s) a(id, rule, email, phone, own)
ON CONFLICT DO NOTHING
"""


class Row(NamedTuple):
    id: int
    rule: str
    email: str
    phone: str
    own_threshold: str = "0"  # which the query casts


def _row(id: int, rule: str, kind: str = "user") -> Row:
    return Row(id, rule, f"{kind}{id}@example.com", f"{terms.MISFITS.get(kind, '+1555')}{id}")


class Untidy:
    def __init__(self, site: Site, history: History, seed: int) -> None:
        self._history = history
        self._application = site.use(closing(Application(site.database)))
        self._random = Random(f"{seed} untidy")
        self._healthy_ids = {
            rule: itertools.count(terms.FIRST_STEADY + place, len(terms.STEADY_RULES))
            for place, rule in enumerate(terms.STEADY_RULES)}
        self._misfit_ids = itertools.count(terms.FIRST_MISFIT)

    def run(self, calm: threading.Event) -> None:
        """The misfits come first, and by themselves, as after an import."""
        self._insert([self._misfit() for _ in range(CROWD)])
        calm.wait(terms.INTERVAL + 1)
        while not calm.wait(TICK):
            misfit = self._misfit()
            healthy = [self._healthy(rule) for rule in terms.STEADY_RULES]
            self._insert([misfit, *healthy])
            self._history.moves += [Move(row.rule, row.id, -1, time.time()) for row in healthy]
            self._application.run("DELETE FROM accounts WHERE id = %s", [misfit.id - CROWD])

    def _insert(self, rows: list[Row]) -> None:
        self._application.run(_INSERT, [list(column) for column in zip(*rows)])

    def _misfit(self) -> Row:
        [kind] = self._random.choices(list(_WEIGHTS), list(_WEIGHTS.values()))
        self._history.misfits[kind] += 1
        if kind == "broken":
            return _row(next(self._misfit_ids), "untidy", "dead")._replace(own_threshold="")
        return _row(next(self._misfit_ids), "untidy", kind)

    def _healthy(self, rule: str) -> Row:
        """Some have a second address, before or after their own, that is never reached."""
        row = _row(next(self._healthy_ids[rule]), rule)
        if rule != "untidy" or self._random.random() > 0.2:
            return row
        self._history.misfits["in a healthy account's list"] += 1
        both = [row, _row(row.id, rule, self._random.choice(REFUSED))]
        self._random.shuffle(both)
        return row._replace(email=", ".join(it.email for it in both),
                            phone=", ".join(it.phone for it in both))
