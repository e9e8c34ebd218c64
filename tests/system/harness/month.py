"""Lives through a month of balances, and keeps its own record of them and of the mail."""

import random
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Iterator, Sequence

from .clock import Clock
from .site import Site

START = datetime(2030, 1, 1, tzinfo=timezone.utc)
THRESHOLD = 10
COOLDOWN = timedelta(hours=48)
# A run at which no balance moves, so that what has waited overnight races with no scan.
MORNING = 8
OUTAGE = (START + timedelta(days=12, hours=9), START + timedelta(days=14, hours=7))


def is_quiet(time: datetime) -> bool:
    return not 8 <= time.hour < 22


@dataclass
class Customer:
    balance: float
    per_day: float  # 0 for a dormant one
    top_up: float
    heeds_mail: bool
    address: str  # good, dead or none

    @classmethod
    def drawn(cls, chance: random.Random) -> "Customer":
        address = chance.choices(["good", "dead", "none"], [90, 6, 4])[0]
        if chance.random() < 0.15:
            return cls(chance.choice([0, 3, 7]), 0, 0, False, address)
        per_day = 5 * chance.lognormvariate(0, 1)
        return cls(per_day * chance.uniform(2, 20), per_day,
                   chance.choice([8, 25, per_day * 10, per_day * 20]), chance.random() < 0.5,
                   address)

    def live(self, days: float, chance: random.Random, has_mail: bool) -> None:
        """Most who have run out top up within days, and so do some who have just been warned."""
        eagerness = 0.6 if self.balance <= 0 else 0.5 * (has_mail and self.heeds_mail)
        if self.per_day and chance.random() < eagerness * days:
            self.balance += self.top_up
        else:
            self.balance -= self.per_day * days * chance.uniform(0.5, 1.5)
        self.balance = max(round(self.balance, 2), 0)


@dataclass
class RunOut:
    account: int
    at: datetime
    notice: timedelta | None
    causes: set[str | None]  # several only where several held at once


class Month:
    """`once` runs at these hours of each day, with quiet hours and an outage of two days."""

    def __init__(self, site: Site, accounts: int, hours: Sequence[int], seed: int) -> None:
        self._site = site
        self._clock = Clock(site.database)
        self._chance = random.Random(seed)
        # The minute keeps any gap from being just a day, or just a cooldown.
        self.times = [START + timedelta(days=day, hours=hour, minutes=day)
                      for day in range(30) for hour in sorted({*hours, MORNING})]
        self.customers = {id: Customer.drawn(self._chance) for id in site.add_many(accounts)}
        self.balances: dict[int, list[float]] = defaultdict(list)
        self.mails: dict[int, list[datetime]] = defaultdict(list)
        self._now = START
        site.sql("UPDATE accounts SET email = NULL WHERE id = ANY (%s)",
                 [[id for id, it in self.customers.items() if it.address == "none"]])
        site.configure({"daemon": {"log_level": "error"},
                        "rule low_balance": {"channels": "email", "interval": "12h"},
                        "channel email": {"quiet_hours": "22:00-08:00", "timezone": "UTC"}})
        site.mail.script = lambda step, session: self._reply(step, session.recipient)

    @staticmethod
    def _account(address: str) -> int:
        return int(address.removeprefix("user").partition("@")[0])

    def _reply(self, step: str, recipient: str) -> str | None:
        if step == "mail" and OUTAGE[0] <= self._now < OUTAGE[1]:
            return "451 4.3.2 not now"
        if step == "rcpt" and self.customers[self._account(recipient)].address == "dead":
            return "550 5.1.1 no such user"
        return None

    def live(self) -> None:
        moved_at = self.times[0]
        for self._now in self.times:
            if self._now.hour != MORNING:
                for id, customer in self.customers.items():
                    has_mail = any(self._now - at < COOLDOWN for at in self.mails[id][-1:])
                    customer.live((self._now - moved_at) / timedelta(1), self._chance, has_mail)
                moved_at = self._now
            for id, customer in self.customers.items():
                self.balances[id].append(customer.balance)
            self._site.sql("UPDATE accounts SET balance = (%s::numeric[])[id]",
                           [[it.balance for it in self.customers.values()]])
            self._clock.set(self._now.isoformat())
            known = len(self._site.mail.messages)
            run = self._site.run("once", expect=None)
            assert run.returncode in (0, 75), run.transcript()
            for mail in self._site.mail.messages[known:]:
                self.mails[self._account(mail.recipient)].append(self._now)

    def _causes(self, account: int, due: list[datetime], out_at: datetime) -> set[str | None]:
        """For an account that was seen `due` at those times, and got no mail in them."""
        address = self.customers[account].address
        if not due or address == "none":
            return {"no_address" if due else "too_fast"}
        if any(timedelta(0) <= due[-1] - at < COOLDOWN for at in self.mails[account]):
            return {"cooldown"}
        causes: set[str | None] = {"refused"} if address == "dead" else set()
        if is_quiet(due[-1]):
            causes.add("quiet_hours")
        if OUTAGE[0] <= due[-1] and due[-1] < OUTAGE[1]:
            causes |= {"channel_down", *(["quiet_hours"] if is_quiet(out_at) else [])}
        return causes

    def run_outs(self) -> Iterator[RunOut]:
        """By account and time, for a rule that goes by the threshold and the default cooldown."""
        for account, balances in self.balances.items():
            due: list[datetime] = []
            for time, before, balance in zip(self.times, [0.0, *balances], balances):
                if balance > THRESHOLD or before <= 0 < balance:
                    due = []
                if balance <= 0 < before:
                    warnings = [at for at in self.mails[account] if at in due]
                    yield (RunOut(account, time, time - warnings[0], {None}) if warnings else
                           RunOut(account, time, None, self._causes(account, due, time)))
                if balance <= THRESHOLD:
                    due.append(time)

    def disagreements(self) -> list[str]:
        """Between this record and the view alertd.episodes."""
        rows = self._site.sql("""
            SELECT account::integer, date_trunc('minute', ran_out_at), why_not,
                   date_trunc('minute', ran_out_at) - date_trunc('minute', warned_at)
            FROM alertd.episodes WHERE ran_out_at IS NOT NULL""")
        theirs = {(account, at): (why_not, None if why_not else notice)
                  for account, at, why_not, notice in rows}
        wrong = [f"{ours} is {found}" for ours in self.run_outs()
                 if (found := theirs.pop((ours.account, ours.at), None))
                 not in [(cause, ours.notice) for cause in ours.causes]]
        return wrong + [f"{key} is made up" for key in theirs]
