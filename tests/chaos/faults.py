"""The storm. Each daemon, server and receiver has a lane of faults of its own, so they overlap."""

import threading
import time
from collections import Counter
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import Callable, Iterator

import psycopg2

from harness.database import Database
from harness.locks import TableLock
from harness.postgres import Postgres
from harness.redis import Redis
from harness.server import Server

from . import terms
from .customers import EVENT_LIST
from .history import Cut, History, Trouble
from .member import Member
from .receivers import LOSE, Mischief, Receiver

Seconds = tuple[float, float]  # the least and the most
# About what all lanes together make in a second.
PACE = 1.7
# The time that alerts get to flow again after a fault: claims lapse, and breakers close.
RECOVERY = terms.LEASE + 2
# In a lull only those faults strike that must delay no healthy alert.
GALE, LULL = 70, RECOVERY + 25


@dataclass
class Fault:
    name: str
    # Holds the fault for as long as it is entered. Gives False if it met nothing to harm.
    hold: Callable[[Random], AbstractContextManager[bool | None]]
    lasts: Seconds = (0, 0)
    hinders: tuple[str, ...] = terms.ALERT_CHANNELS  # whose alerts it may delay


@dataclass
class Lane:
    target: str
    rests: Seconds
    deck: list[Fault]
    opening: Fault | None = None  # so that even a short run has it
    aim: Callable[[], AbstractContextManager[None]] = nullcontext  # entered around each fault
    tally: Counter[str] = field(default_factory=Counter)

    def schedule(self, seed: int) -> Iterator[tuple[float, Fault, float, Random]]:
        """The rest before each fault, its length, and the source of its details."""
        random = Random(f"{seed} {self.target}")
        hand = [self.opening] if self.opening else []
        rest = random.uniform(1, 2)
        while True:
            for fault in hand + random.sample(self.deck, len(self.deck)):
                yield rest, fault, random.uniform(*fault.lasts), Random(random.random())
                rest = random.uniform(*self.rests)
            hand = []

    def run(self, seed: int, history: History, calm: threading.Event) -> None:
        began = time.monotonic()
        for rest, fault, length, details in self.schedule(seed):
            if calm.wait(rest):
                return
            if fault.hinders and (time.monotonic() - began) % (GALE + LULL) > GALE:
                continue
            with self.aim(), trouble(history, fault.hinders), fault.hold(details) as has_struck:
                if has_struck is not False:
                    self.tally[fault.name] += 1
                    time.sleep(length)


@contextmanager
def trouble(history: History, channels: tuple[str, ...]) -> Iterator[None]:
    began = time.time()
    yield
    history.troubles.append(Trouble(began, time.time() + RECOVERY, channels))


@contextmanager
def stopwatch(history: History, tally: Counter[str]) -> Iterator[None]:
    """A busy machine can hold up the receivers, which is a fault like any other."""
    def watch() -> None:
        last = time.time()
        while not done.wait(0.05):
            before, last = last, time.time()
            if last - before > terms.TIMEOUT / 2:
                history.cuts.append(Cut(before, last, 2 * terms.MOST_IN_FLIGHT, is_freeze=True))
                tally["the test itself held up"] += 1

    done = threading.Event()
    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def daemon_lane(member: Member) -> Lane:
    kill = Fault("daemon killed", lambda _: member.killed(), (0, 1))
    freeze = Fault("daemon frozen", lambda _: member.frozen(), (0.2, 8))
    long_freeze = Fault("daemon frozen beyond its lease", lambda _: member.frozen(),
                        (terms.LEASE + 0.5, terms.LEASE + 5))
    bad_reload = Fault("daemon reloaded with a bad file", lambda _: member.reloaded(0), hinders=())
    stop = Fault("daemon restarted", lambda _: member.stopped())
    reload, rename = _reloads(member)
    deck = [kill, kill, kill, freeze, freeze, long_freeze, reload, rename, bad_reload, stop]
    opening = dict(zip(terms.DAEMONS, (long_freeze, kill, reload)))[member.name]
    return Lane(member.name, (1, 5), deck, opening, member.amid_a_send)


def config_lane(member: Member) -> Lane:
    return Lane(f"{member.name} config", (3, 9), _reloads(member), aim=member.amid_a_send)


def _reloads(member: Member) -> list[Fault]:
    return [Fault("daemon reloaded", hinders=(),
                  hold=lambda random: member.reloaded(random.randint(1, terms.MOST_WORKERS))),
            Fault("rules, routes and channels renamed", lambda _: member.renamed(), hinders=())]


def table_lane(database: Database) -> Lane:
    """The table is one that only the rule `often` reads, and with it the routes."""
    @contextmanager
    def locked(_: Random) -> Iterator[bool]:
        with ExitStack() as stack:
            try:
                stack.enter_context(TableLock(database, "plans"))
            except psycopg2.Error:
                yield False  # PostgreSQL has a fault of its own
            else:
                yield True

    lock = Fault("one rule's table locked", locked, (0.5, 3), hinders=())
    long_lock = Fault("one rule's table locked for long", locked, (8, 14), hinders=())
    return Lane("table", (8, 20), [lock, lock, long_lock], long_lock)


@contextmanager
def _down(server: Server, end: Callable[[], None]) -> Iterator[None]:
    end()
    yield
    server.start()


def postgres_lane(postgres: Postgres, history: History, turn: threading.Lock) -> Lane:
    """Whoever holds `turn` has a PostgreSQL that works."""
    @contextmanager
    def cutting() -> Iterator[None]:
        with turn:
            began = time.time()
            yield
            history.cuts.append(Cut(began, time.time(), 2 * terms.MOST_IN_FLIGHT))

    crash = Fault("PostgreSQL crashed", lambda _: _down(postgres, postgres.crash), (0, 1))
    return Lane("postgres", (5, 11), [
        crash, crash, crash, crash, crash, crash,
        Fault("PostgreSQL restarted", lambda _: _down(postgres, postgres.stop), (0, 1)),
        Fault("PostgreSQL down for long", lambda _: _down(postgres, postgres.crash), (6, 15)),
        *[Fault("PostgreSQL frozen", lambda _: postgres.frozen(), (0.5, 3))] * 3,
        Fault("PostgreSQL frozen for long", lambda _: postgres.frozen(), (6, 12)),
    ], crash, cutting)


# The ids of the events that are queued, postponed or in a daemon's batch.
WAITING_EVENTS = """
local ids = {}
for _, key in ipairs(redis.call('KEYS', ARGV[1] .. '*')) do
    if key == ARGV[1] or key:find(':batch:') or key:find(':postponed$') then
        for _, event in ipairs(redis.call('LRANGE', key, 0, -1)) do
            ids[#ids + 1] = cjson.decode(event:match('{.*')).id
        end
    end
end
return ids
"""
_WIPE = WAITING_EVENTS.replace("return ids", "redis.call('FLUSHALL') return ids")


def redis_lane(redis: Redis, history: History) -> Lane:
    @contextmanager
    def wiped(_: Random) -> Iterator[None]:
        history.wiped_events.update(redis.command("EVAL", _WIPE, 0, EVENT_LIST))
        yield

    @contextmanager
    def read_only(_: Random) -> Iterator[None]:
        redis.command("CONFIG", "SET", "min-replicas-to-write", 1)
        yield
        redis.command("CONFIG", "SET", "min-replicas-to-write", 0)

    wipe = Fault("Redis wiped", wiped, hinders=())
    crash = Fault("Redis crashed", lambda _: _down(redis, redis.crash), (0, 1.5))
    return Lane("redis", (1, 5), [
        wipe, wipe, crash, crash,
        Fault("Redis frozen", lambda _: redis.frozen(), (0.5, 3)),
        Fault("Redis read-only", read_only, (0.5, 2)),
    ], wipe)


def receiver_lane(receiver: Receiver) -> Lane:
    @contextmanager
    def misbehaving(step: str, manner: str, random: Random) -> Iterator[bool]:
        share = 1 if (step, manner) == LOSE else random.choice((0.2, 1))
        mischief = Mischief(step, manner, share, random)
        with receiver.misbehaving(mischief):
            yield mischief.struck.wait(2)

    kind = "mail" if terms.CHANNELS[receiver.name].type == "smtp" else "HTTP"
    hinders = tuple({terms.served_by(receiver.name)} & set(terms.ALERT_CHANNELS))
    deck = {(step, manner): Fault(f"{kind} {step}: {manner}", partial(misbehaving, step, manner),
                                  (0.1, 1.2), hinders) for step, manner in receiver.MISCHIEFS}
    deck[LOSE].lasts = 1, 3
    opening = deck[LOSE] if receiver.name in terms.ALERT_CHANNELS else None
    return Lane(receiver.name, (0.5, 2.5), list(deck.values()), opening)
