"""One run: a storm until enough has happened, then a calm until the work is done."""

import threading
import time
from collections import Counter
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Callable

from harness.certificates import Authority
from harness.postgres import Postgres
from harness.redis import Redis
from harness.releases import release
from harness.site import Site
from harness.waiting import PATIENCE, wait_until

from . import faults, settings, terms
from .carrier import Carrier
from .customers import EVENT_LIST, Customers
from .history import Answer, Entry, History
from .member import Member
from .receivers import Gateway, MailServer, Receiver
from .sabotage import SABOTAGES
from .spenders import Spenders
from .untidy import ENDS, Untidy

TARGETS = ("daemons", "postgres", "redis", "receivers", "configs", "table")
# Which release the daemons run: this one, 0.1.0 and then this one, or 0.1.0.
FLEETS = ("new", "upgraded", "old")
SHORTEST_STORM = 12
# About the share of deliveries that a storm leaves time for. It only sizes the load.
YIELD = 0.55
# The share of a storm that passes before a rolling upgrade ends.
UPGRADE = 0.25

# A healthy account's deliveries. For a list, that of its one good address.
_ENTRIES = f"""
SELECT d.id, account::integer, channel, (convert_from(body, 'UTF8')::json ->> 'id')::integer,
       coalesce(r.status, d.status),
       date_part('epoch', CASE WHEN r.is_final THEN coalesce(given_up_at, done_at, attempted_at)
                               WHEN r.is_final IS NULL THEN done_at END),
       coalesce(r.unknowns, d.unknowns), lapses, d.remote_state
FROM alertd.delivery d LEFT JOIN alertd.event e ON e.key = d.event
LEFT JOIN alertd.recipient r ON r.delivery = d.id AND r.address ~ '^(user|.1555)'
LEFT JOIN (SELECT delivery, address, min(at) AS given_up_at FROM recipient_end GROUP BY 1, 2) ended
       ON (ended.delivery, ended.address) = (r.delivery, r.address) AND r.status = 'unknown'
WHERE account::integer < {terms.FIRST_MISFIT}"""
_WAITING = f"""
SELECT count(*) FROM alertd.delivery d
WHERE coalesce(next_at, rest_at) IS NOT NULL AND created_at < to_timestamp(%(now)s)
  AND account::integer < {terms.FIRST_MISFIT} AND NOT EXISTS (
      SELECT FROM alertd.recipient WHERE delivery = d.id AND is_final AND address ~ '^(user|.1555)')
"""


@dataclass
class Plan:
    seed: int
    faults: int  # the least that strike
    deliveries: int  # the least that are accepted
    targets: tuple[str, ...] = TARGETS
    sabotage: str | None = None
    fleet: str = "new"
    untidy: float = 5  # the least seconds with misfits, reports and paces; 0 for none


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
        self.old = None if plan.fleet == "new" else release("0.1.0")
        self.progress = 0.0  # from 0 to 1 and beyond
        self.untidy_since: float | None = None
        site.sql(settings.SCHEMA)
        site.sql(ENDS)
        site.run("migrate", program=self.old)
        if plan.sabotage:
            site.sql(SABOTAGES[plan.sabotage])

        rate = plan.deliveries / max(plan.faults / faults.PACE * YIELD, SHORTEST_STORM)
        self.customers = Customers(site, history, plan.seed, rate)
        self.untidy = Untidy(site, history, plan.seed, is_plain=plan.fleet == "old")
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
                               settings.basic(name, urls, authority.ca_file), self.old)
                        for name in terms.DAEMONS]
        self.carrier = Carrier(history, self.members, plan.seed)
        lanes = {
            "daemons": [faults.daemon_lane(member) for member in self.members],
            "postgres": [faults.postgres_lane(postgres)],
            "redis": [faults.redis_lane(site.redis, history)],
            "receivers": [faults.receiver_lane(receiver) for receiver in receivers.values()],
            "configs": [faults.config_lane(member) for member in self.members],
            "table": [faults.table_lane(site.database)],
        }
        self.lanes = [lane for target in plan.targets for lane in lanes[target]]

    def run(self) -> Outcome:
        for member in self.members:
            member.daemon.wait_for("ready")
        self._storm()
        # 0.1.0 would take very long over what waits behind the misfits.
        self.history.is_cut_short = self.plan.fleet == "old"
        if not self.history.is_cut_short:
            self._calm()
        self.history.ended_at = time.time()
        for member in self.members:
            member.daemon.stop()
        self.site.run("migrate")
        self.history.ledger = {id: Entry(*columns) for id, *columns in self.site.sql(_ENTRIES)}
        self.outcome.delivered = {arrival.delivery for arrival in self.history.arrivals
                                  if arrival.answer == Answer.ACCEPTED}
        self.outcome.log = sorted(f"{line} pid={process.pid}" for process in self.site.processes
                                  for line in process.stderr.splitlines())
        return self.outcome

    def _storm(self) -> None:
        calm = threading.Event()
        works: list[Callable[[threading.Event], None]] = [
            self.customers.move_balances, self.customers.push_events, self.carrier.run,
            self._upgrade_and_go_untidy, *[self.spenders.run] * bool(self.plan.untidy),
            *(partial(lane.run, self.plan.seed, self.history) for lane in self.lanes)]
        delivered: set[str] = set()
        with ThreadPoolExecutor(len(works)) as threads:
            tasks = [threads.submit(work, calm) for work in works]
            try:
                seen, heard_at = 0, time.monotonic()
                while not self._is_enough(len(delivered)):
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

    def _is_enough(self, deliveries: int) -> bool:
        struck = sum(lane.tally.copy().total() for lane in self.lanes)
        self.progress = min((deliveries + 1) / (self.plan.deliveries + 1),
                            (struck + 1) / (self.plan.faults + 1))
        return (self.progress >= 1 and all(lane.tally for lane in self.lanes if lane.opening)
                and self.untidy_since is not None
                and time.monotonic() >= self.untidy_since + self.plan.untidy)

    def _upgrade_and_go_untidy(self, calm: threading.Event) -> None:
        if self.plan.fleet == "upgraded":
            self._upgrade(calm)
        self.untidy_since = time.monotonic()
        if self.plan.untidy:
            self.untidy.run(calm)
        calm.wait()

    def _upgrade(self, calm: threading.Event) -> None:
        """One daemon at a time, with one going back. The first migrates the ledger."""
        first, second, third = self.members
        steps = [(second, None), (third, None), (second, self.old), (second, None), (first, None)]
        for number, (member, program) in enumerate(steps, 1):
            while self.progress < UPGRADE * number / len(steps):
                if calm.wait(0.2):
                    return
            with member.amid_a_send(), faults.trouble(self.history, terms.ALERT_CHANNELS):
                member.switch_to(program)
            self.outcome.faults["daemon back on 0.1.0" if program else "daemon upgraded"] += 1
        for member in self.members:
            with member.amid_a_send():
                member.modernize()

    def _calm(self) -> None:
        """Gives every account that is due a whole scan and its sends, at any speed."""
        self._await_none(lambda: len(self.site.redis.client.keys(EVENT_LIST + ":batch:*"))
                         + self.site.redis.client.llen(EVENT_LIST)
                         + self.site.redis.client.llen(EVENT_LIST + ":postponed"))
        # A delivery that was waiting may yet be cancelled for what its daemon read in the storm.
        self._await_deliveries()
        self.history.settled_at = time.time()
        self._await_scans()
        # The last reports, and what they escalate.
        if self.carrier.catch_up():
            self._await_scans()

    def _await_scans(self) -> None:
        for _ in range(2):  # the first to end may have begun before
            self._await_none(self._counter(
                "SELECT count(*) FROM alertd.origin WHERE name = ANY (%(rules)s)"
                " AND (succeeded_at > to_timestamp(%(now)s)) IS NOT TRUE"))
        self._await_deliveries()

    def _await_deliveries(self) -> None:
        self._await_none(self._counter(_WAITING))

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
