"""One run: a storm until enough has happened, then a calm until the work is done."""

import threading
import time
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Callable

from harness.certificates import Authority
from harness.postgres import Postgres
from harness.redis import Redis
from harness.site import Site
from harness.waiting import PATIENCE, wait_until

from . import faults, terms
from .customers import EVENT_LIST, Customers
from .history import Answer, Entry, History
from .member import Member
from .receivers import Gateway, MailServer, Receiver
from .sabotage import SABOTAGES

TARGETS = ("daemons", "postgres", "redis", "receivers")
SHORTEST_STORM = 12
# About the share of deliveries that a storm leaves time for. It only sizes the load.
YIELD = 0.55


@dataclass
class Plan:
    seed: int
    faults: int  # the least that strike
    deliveries: int  # the least that are accepted
    targets: tuple[str, ...] = TARGETS
    sabotage: str | None = None


@dataclass
class Outcome:
    history: History = field(default_factory=History)
    faults: Counter[str] = field(default_factory=Counter)
    delivered: set[str] = field(default_factory=set)
    log: list[str] = field(default_factory=list)


def run(plan: Plan, postgres: Postgres) -> Outcome:
    # With this, only a wipe loses an event, and a wipe says which.
    durable = "appendonly yes", "appendfsync no", "auto-aof-rewrite-min-size 8mb"
    with postgres.database() as database, Redis(*durable) as redis, Site(database, redis) as site:
        return _Trial(plan, postgres, site).run()


class _Trial:
    def __init__(self, plan: Plan, postgres: Postgres, site: Site) -> None:
        self.plan, self.site = plan, site
        self.outcome = Outcome()
        self.history = history = self.outcome.history
        site.run("migrate")
        if plan.sabotage:
            site.sql(SABOTAGES[plan.sabotage])

        rate = plan.deliveries / max(plan.faults / faults.PACE * YIELD, SHORTEST_STORM)
        self.customers = site.use(closing(Customers(site, history, plan.seed, rate)))
        authority = Authority(site.directory)
        certificate = authority.issue("127.0.0.1")
        busy = {name: threading.Event() for name in terms.DAEMONS}
        receivers: dict[str, Receiver] = {
            name: MailServer(name, history, busy, certificate) if channel.type == "smtp"
            else Gateway(name, history, busy) for name, channel in terms.CHANNELS.items()}
        for receiver in receivers.values():
            site.use(receiver.server)
        self.members = [Member(name, site, history, busy[name], receivers, authority.ca_file)
                        for name in terms.DAEMONS]
        lanes = {
            "daemons": [faults.daemon_lane(member) for member in self.members],
            "postgres": [faults.postgres_lane(postgres)],
            "redis": [faults.redis_lane(site.redis, history)],
            "receivers": [faults.receiver_lane(receiver) for receiver in receivers.values()],
        }
        self.lanes = [lane for target in plan.targets for lane in lanes[target]]

    def run(self) -> Outcome:
        for member in self.members:
            member.daemon.wait_for("ready")
        self._storm()
        self._calm()
        for member in self.members:
            member.daemon.stop()
        self._read_ledger()
        self.outcome.delivered = {arrival.delivery for arrival in self.history.arrivals
                                  if arrival.answer == Answer.ACCEPTED}
        self.outcome.log = sorted(f"{line} pid={process.pid}" for process in self.site.processes
                                  for line in process.stderr.splitlines())
        return self.outcome

    def _storm(self) -> None:
        calm = threading.Event()
        tallies: list[Counter[str]] = [Counter() for _ in self.lanes]
        delivered: set[str] = set()
        with ThreadPoolExecutor(len(self.lanes) + 2) as threads:
            tasks = [threads.submit(self.customers.move_balances, calm),
                     threads.submit(self.customers.push_events, calm),
                     *(threads.submit(lane.run, self.plan.seed, calm, tally)
                       for lane, tally in zip(self.lanes, tallies))]
            try:
                seen, heard_at = 0, time.monotonic()
                while (len(delivered) < self.plan.deliveries
                       or sum(sum(tally.copy().values()) for tally in tallies) < self.plan.faults):
                    if wait(tasks, 0.2, FIRST_EXCEPTION).done:
                        break
                    if news := self.history.arrivals[seen:]:
                        seen, heard_at = seen + len(news), time.monotonic()
                    delivered.update(it.delivery for it in news if it.answer == Answer.ACCEPTED)
                    assert time.monotonic() < heard_at + 2 * PATIENCE, "nothing arrives any more"
            finally:
                calm.set()
        for task in tasks:
            task.result()
        self.outcome.faults = sum(tallies, Counter())

    def _calm(self) -> None:
        """Gives every account that is due a whole scan and its sends, at any speed."""
        self._await_none(lambda: len(self.site.redis.client.keys(EVENT_LIST + ":batch:*"))
                         + self.site.redis.client.llen(EVENT_LIST))
        # A delivery that was waiting may yet be cancelled for what its daemon read in the storm.
        self._await_deliveries()
        self.history.settled_at = time.time()
        for _ in range(2):  # the first to end may have begun before
            self._await_none(self._counter(
                "SELECT count(*) FROM alertd.origin WHERE name = ANY (%(rules)s)"
                " AND (succeeded_at > to_timestamp(%(now)s)) IS NOT TRUE"))
        self._await_deliveries()

    def _await_deliveries(self) -> None:
        self._await_none(self._counter("SELECT count(*) FROM alertd.delivery WHERE next_at IS NOT"
                                       " NULL AND created_at < to_timestamp(%(now)s)"))

    def _counter(self, query: str) -> Callable[[], int]:
        parameters = {"now": time.time(), "rules": list(terms.COOLDOWNS)}
        return lambda: int(self.site.value(query, parameters))

    @staticmethod
    def _await_none(count: Callable[[], int]) -> None:
        """Waits for as long as the count falls. What is stuck is for the checker to find."""
        with suppress(AssertionError):
            while left := count():
                wait_until(lambda: count() < left)
                time.sleep(0.2)

    def _read_ledger(self) -> None:
        self.history.ledger = {id: Entry(*columns) for id, *columns in self.site.sql("""
            SELECT d.id, account::integer, channel,
                   (convert_from(body, 'UTF8')::json ->> 'id')::integer, status,
                   date_part('epoch', done_at), unknowns, lapses
            FROM alertd.delivery d LEFT JOIN alertd.event e ON e.key = d.event""")}
