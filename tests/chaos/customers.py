"""The operator's application: it moves balances and pushes events, through every outage."""

import itertools
import json
import threading
import time
from collections import Counter
from contextlib import closing
from random import Random
from typing import Callable, Iterator

import psycopg2
import redis

from harness.database import Database, Parameters
from harness.site import Site
from harness.waiting import wait_until

from . import terms
from .history import History, Move

TICK = 0.2
EVENT_LIST = "alertd:events"

_UPSERT = """
INSERT INTO accounts (id, name, email, phone, balance, threshold, period)
SELECT id, rule, 'user' || id || '@example.com', '+1555' || to_char(id, 'FM0000000'), balance, 0,
       period
FROM unnest(%s, %s, %s, %s) move(id, rule, balance, period)
ON CONFLICT (id) DO UPDATE SET balance = excluded.balance, period = excluded.period
"""


def persist(action: Callable[[], object]) -> None:
    """Repeats what is safe to repeat until its server has said yes."""
    def attempt() -> bool:
        try:
            action()
        except (psycopg2.OperationalError, psycopg2.InterfaceError, redis.RedisError):
            return False
        return True
    wait_until(attempt, "a server to come back")


class Application:
    """A connection to PostgreSQL that outlasts its faults."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._connection = database.connect()

    def close(self) -> None:
        self._connection.close()

    def run(self, statement: str, parameters: Parameters) -> None:
        """The statement must be safe to repeat."""
        def attempt() -> None:
            if self._connection.closed:
                self._connection = self._database.connect()
            with self._connection.cursor() as cursor:
                cursor.execute(statement, parameters)
        persist(attempt)

    def move(self, moves: list[Move], history: History) -> None:
        if moves:
            self.run(_UPSERT, [[move.account for move in moves], [move.rule for move in moves],
                               [move.balance for move in moves], [move.period for move in moves]])
        for move in moves:
            move.committed = time.time()
        history.moves += moves


class Customers:
    """Causes about `rate` deliveries a second: half under `often`, the rest in equal shares."""

    def __init__(self, site: Site, history: History, seed: int, rate: float,
                 has_quotas: bool) -> None:
        self._site, self._history, self._seed = site, history, seed
        self._newcomers = ("rarely", "monthly") if has_quotas else ("rarely",)
        cycle = terms.COOLDOWNS["often"] + terms.INTERVAL
        self._regulars = range(1, 2 + round(rate * cycle * 0.4))
        self._per_tick = rate * TICK / 8
        self._application = site.use(closing(Application(site.database)))
        self._ticks = self._moves()
        self._application.move(next(self._ticks), history)

    def move_balances(self, calm: threading.Event) -> None:
        while not calm.wait(TICK):
            self._application.move(next(self._ticks), self._history)

    def push_events(self, calm: threading.Event) -> None:
        random = Random(f"{self._seed} events")
        numbers = itertools.count(1)
        while not calm.wait(TICK):
            events = list(itertools.islice(numbers, self._share(random)))
            texts = [json.dumps({"type": "charge", "id": event,
                                 "account": random.choice(self._regulars)}) for event in events]
            # Producers repeat themselves too.
            texts += [text for text in texts if random.random() < 0.1]
            pushed = time.time()
            if texts:
                persist(lambda: self._site.redis.client.lpush(EVENT_LIST, *texts))
            self._history.events.update(dict.fromkeys(events, pushed))

    def _share(self, random: Random) -> int:
        return int(self._per_tick + random.random())

    def _moves(self) -> Iterator[list[Move]]:
        """Each account moves every few seconds: regulars for good, newcomers for their first 20."""
        random = Random(f"{self._seed} balances")
        amounts = itertools.count(1)
        periods: Counter[int] = Counter()

        def move(account: int) -> Move:
            """A quota is reset with every third move, which no scan sees."""
            rule = ("often" if account in self._regulars
                    else self._newcomers[account % len(self._newcomers)])
            periods[account] += rule == "monthly" and random.random() < 1 / 3
            return Move(rule, account, next(amounts) * random.choice((-1, -1, 1)),
                        period=periods[account])

        def moves(accounts: range, share: float) -> list[Move]:
            return [move(account) for account in accounts if random.random() < share]

        yield moves(self._regulars, 1)
        first = end = self._regulars.stop
        while True:
            recent = range(max(first, end - round(self._per_tick * 20 / TICK)), end)
            new = range(end, end + self._share(random))
            end = new.stop
            yield moves(self._regulars, TICK / 5) + moves(recent, TICK / 5) + moves(new, 1)
