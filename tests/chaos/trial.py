"""One run: a storm until enough has happened, then a calm until work and pauses are over."""

import threading
import time
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Callable

from harness import config
from harness.certificates import Authority
from harness.clock import Clock
from harness.postgres import Postgres
from harness.redis import Redis
from harness.site import Site
from harness.waiting import PATIENCE, wait_until

from . import faults, settings, terms, upheavals
from .carrier import Carrier
from .customers import EVENT_LIST, Customers
from .history import Answer, Entry, Episode, History, Span
from .member import Member
from .receivers import Gateway, MailServer, Receiver
from .sabotage import SABOTAGES
from .spenders import Spenders
from .untidy import Untidy

FAILURES = ("daemons", "postgres", "redis", "receivers", "configs", "table")
UPHEAVALS = ("staging", "restore", "clock", "load")
TARGETS = FAILURES + UPHEAVALS
SHORTEST_STORM = 12
# About the share of deliveries that a storm leaves time for. It only sizes the load.
YIELD = 0.55

_HEALTHY = "'^(user|.1555)'"  # an address
# These read only what 0.2.0 has too. They leave out the misfits, also in a list.
_ENTRIES = f"""
SELECT d.id, account::integer, channel, (convert_from(body, 'UTF8')::json ->> 'id')::integer,
       coalesce((SELECT r.status FROM alertd.recipient r
                 WHERE d.status = 'cancelled' AND r.delivery = d.id AND r.address ~ {_HEALTHY}
                   AND r.status IN ('failed', 'unknown')), status),
       unknowns, lapses,
       coalesce((SELECT value FROM jsonb_each_text(remote_states) WHERE key ~ {_HEALTHY}),
                remote_state)
FROM alertd.delivery d LEFT JOIN alertd.event e ON e.key = d.event
WHERE account::integer < {terms.FIRST_MISFIT} ORDER BY d.id"""
_UNSCANNED = """
SELECT count(*) FROM alertd.origin
WHERE name = ANY (%(rules)s)
  AND (succeeded_at - (took_ms + 200) * interval '1 ms' > %(now)s) IS NOT TRUE"""
_WAITING = f"""
SELECT count(*) FROM alertd.history h
WHERE done_at IS NULL AND created_at < %(now)s AND account::integer < {terms.FIRST_MISFIT}
  AND NOT EXISTS (SELECT FROM alertd.recipient
                  WHERE delivery = h.id AND address ~ {_HEALTHY}
                    AND status IN ('failed', 'unknown'))"""

_EPISODES = f"""
ANALYZE;
SELECT account::integer, ended_at IS NULL, ran_out_at IS NOT NULL,
       CASE WHEN warned_at IS NOT NULL THEN coalesce(ids, '{{}}') END
FROM alertd.episodes LEFT JOIN (
    SELECT account, done_at AS warned_at, array_agg(id) AS ids FROM alertd.history
    WHERE event IS NULL GROUP BY 1, 2) h USING (account, warned_at)
WHERE account::integer < {terms.FIRST_MISFIT}"""


@dataclass
class Plan:
    seed: int
    faults: int  # the least that strike
    deliveries: int  # the least that are accepted
    targets: tuple[str, ...] = TARGETS
    sabotage: str | None = None
    untidy: float = 5  # the least seconds with misfits, reports and paces; 0 for none
    balances_only: bool = False  # no quotas, and no look at episodes


@dataclass
class Outcome:
    history: History = field(default_factory=History)
    faults: Counter[str] = field(default_factory=Counter)
    delivered: set[str] = field(default_factory=set)
    storm_seconds: float = 0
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
        self.clock = Clock(site.database)
        site.sql(settings.SCHEMA)
        site.run("migrate")
        if plan.sabotage:
            site.sql(SABOTAGES[plan.sabotage])

        rate = plan.deliveries / max(plan.faults / faults.PACE * YIELD, SHORTEST_STORM)
        self.customers = Customers(site, history, plan.seed, rate, not plan.balances_only)
        self.untidy = Untidy(site, history, plan.seed)
        self.spenders = Spenders(site, history)
        authority = Authority(site.directory)
        certificate = authority.issue("127.0.0.1")
        busy = {name: threading.Event() for name in terms.DAEMONS}
        receivers: dict[str, Receiver] = {
            name: MailServer(name, history, busy, certificate) if channel.type == "smtp"
            else Gateway(name, history, busy) for name, channel in terms.CHANNELS.items()}
        for receiver in receivers.values():
            site.use(receiver.server)
        urls = {name: receiver.server.url for name, receiver in receivers.items()}
        self.members = [Member(name, site, history, busy[name],
                               settings.sections(name, urls, authority.ca_file,
                                                 not plan.balances_only))
                        for name in terms.DAEMONS]
        self.carrier = Carrier(history, self.members, plan.seed)
        turn = threading.Lock()
        sinks = {name: site.mail.url if channel.type == "smtp" else site.web.url
                 for name, channel in terms.CHANNELS.items()}
        staging = config.merge(site.config, settings.staging(sinks))
        lanes: dict[str, Callable[[], list[faults.Lane]]] = {
            "daemons": lambda: [faults.daemon_lane(member) for member in self.members],
            "postgres": lambda: [faults.postgres_lane(postgres, history, turn)],
            "redis": lambda: [faults.redis_lane(site.redis, history)],
            "receivers": lambda: [faults.receiver_lane(it) for it in receivers.values()],
            "configs": lambda: [faults.config_lane(member) for member in self.members],
            "table": lambda: [faults.table_lane(site.database)],
            "staging": lambda: [upheavals.staging_lane(site, postgres, staging, turn)],
            "restore": lambda: [upheavals.restore_lane(site, history, self.members, turn)],
            "clock": lambda: [upheavals.clock_lane(site, history)],
            "load": lambda: [upheavals.load_lane(site, history)],
        }
        self.lanes = [lane for target in plan.targets for lane in lanes[target]()]

    def run(self) -> Outcome:
        for member in self.members:
            member.daemon.wait_for("ready")
        with faults.stopwatch(self.history, self.outcome.faults):
            began = time.monotonic()
            self._storm()
            self.outcome.storm_seconds = time.monotonic() - began
            self._calm()
        self.history.ended_at = time.time()
        for member in self.members:
            member.daemon.stop()
        self.history.ledger = {id: Entry(*columns) for id, *columns in self.site.sql(_ENTRIES)}
        if not self.plan.balances_only:
            self.history.episodes = [Episode(*columns) for columns in self.site.sql(_EPISODES)]
        self.outcome.delivered = {arrival.delivery for arrival in self.history.arrivals
                                  if arrival.answer == Answer.ACCEPTED}
        self.outcome.log = sorted(f"{line} pid={process.pid}" for process in self.site.processes
                                  for line in process.stderr.splitlines())
        return self.outcome

    def _storm(self) -> None:
        calm = threading.Event()
        works: list[Callable[[threading.Event], None]] = [
            self.customers.move_balances, self.customers.push_events, self.carrier.run,
            *[self.untidy.run, self.spenders.run] * bool(self.plan.untidy),
            *(partial(lane.run, self.plan.seed, self.history) for lane in self.lanes)]
        delivered: set[str] = set()
        with ThreadPoolExecutor(len(works)) as threads:
            tasks = [threads.submit(work, calm) for work in works]
            try:
                seen, began = 0, time.monotonic()
                heard_at = began
                while not self._is_enough(len(delivered), time.monotonic() - began):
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
        self.outcome.faults += sum((lane.tally for lane in self.lanes), Counter())

    def _is_enough(self, deliveries: int, seconds: float) -> bool:
        struck = sum(lane.tally.copy().total() for lane in self.lanes)
        return (deliveries >= self.plan.deliveries and struck >= self.plan.faults
                and seconds >= self.plan.untidy
                and all(lane.tally for lane in self.lanes if lane.opening))

    def _calm(self) -> None:
        """Gives every account that is due a whole scan and its sends, at any speed."""
        self._await_none(lambda: len(self.site.redis.client.keys(EVENT_LIST + ":batch:*"))
                         + self.site.redis.client.llen(EVENT_LIST)
                         + self.site.redis.client.llen(EVENT_LIST + ":postponed"))
        # A delivery that was waiting may yet be cancelled for what its daemon read in the storm.
        self._await_deliveries()
        self.carrier.catch_up()
        self.history.calm_at = time.time()
        self._await_scans()
        self.carrier.catch_up()
        self.history.settled_at = time.time()
        self.clock.advance(seconds=terms.SKIPPED)
        self.history.leaps.append(Span(self.history.settled_at, time.time()))
        self._await_scans()
        # The last reports, and what they escalate.
        if self.carrier.catch_up():
            self._await_scans()

    def _await_scans(self) -> None:
        self._await_none(self._counter(_UNSCANNED))
        self._await_deliveries()

    def _await_deliveries(self) -> None:
        self._await_none(self._counter(_WAITING))

    def _counter(self, query: str) -> Callable[[], int]:
        parameters = {"now": self.site.value("SELECT now()"), "rules": list(terms.COOLDOWNS)}
        return lambda: int(self.site.value(query, parameters))

    @staticmethod
    def _await_none(count: Callable[[], int]) -> None:
        """Waits for as long as the count falls. What is stuck is for the checker to find."""
        with suppress(AssertionError):
            while left := count():
                wait_until(lambda: count() < left)
                time.sleep(0.2 if left > len(terms.COOLDOWNS) else 0)
