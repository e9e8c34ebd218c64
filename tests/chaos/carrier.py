"""The providers' delivery reports: to any daemon, some twice, and again until one is taken."""

import http.client
import json
import threading
import time
from contextlib import closing
from random import Random

from harness.waiting import PATIENCE

from . import terms
from .history import Arrival, History, Report
from .member import Member

# A frozen daemon's port takes connections and answers nothing.
TIMEOUT = 1


def _words(arrival: Arrival, status: str) -> dict[str, object]:
    """They never call the address dead."""
    if terms.CHANNELS[arrival.channel].type == "smtp":
        return {"RecordType": "Bounce", "Type": "Blocked", "Metadata": {"alertd": arrival.delivery},
                "Email": f"user{arrival.account}@example.com"}
    return {"delivery": arrival.delivery, "status": status, "address": f"+1555{arrival.account:07}"}


class Carrier:
    """Reports on each alert that was lost, and on each SMS of `reported`."""

    def __init__(self, history: History, members: list[Member], seed: int) -> None:
        self._history, self._members = history, members
        self._random = Random(f"{seed} reports")
        self._seen = 0

    def run(self, calm: threading.Event) -> None:
        while not calm.wait(0.01):
            self.catch_up()

    def catch_up(self) -> int:
        """Reports on all that has arrived, settled or not. Returns how many it made."""
        before = len(self._history.reports)
        news = self._history.arrivals[self._seen:]
        self._seen += len(news)
        for arrival in news:
            if arrival.is_lost or (arrival.has_reached and arrival.channel == terms.REPORTED
                                   and terms.steady_rule(arrival.account) == "reported"):
                for _ in range(self._random.choice((1, 1, 2))):
                    self._report(arrival)
        return len(self._history.reports) - before

    def _report(self, arrival: Arrival) -> None:
        status = "failed" if arrival.is_lost else "delivered"
        posted = time.time()
        while not self._post(self._random.choice(self._members), arrival, status):
            assert time.time() < posted + 2 * PATIENCE, "no daemon takes reports any more"
            time.sleep(0.1)
        self._history.reports.append(
            Report(arrival.delivery, arrival.account, status, posted, time.time()))

    @staticmethod
    def _post(member: Member, arrival: Arrival, status: str) -> bool:
        target = f"/feedback/{member.name_of(arrival.receiver)}/{terms.FEEDBACK_SECRET}"
        body = json.dumps(_words(arrival, status))
        try:
            with closing(http.client.HTTPConnection(member.address, timeout=TIMEOUT)) as connection:
                connection.request("POST", target, body, {"Content-Type": "application/json"})
                return connection.getresponse().status // 100 == 2
        except (OSError, http.client.HTTPException):
            return False
