"""What the tests of faults share."""

import threading

from .daemon import Daemon
from .site import Site
from .smtp import Session
from .waiting import PATIENCE


class Dam:
    """Keeps each mail waiting for the server's last answer, until `open()`."""

    def __init__(self, site: Site) -> None:
        self._arrived = threading.Semaphore(0)
        self._opened = threading.Event()
        site.mail.script = self._hold

    def wait_for(self, count: int) -> None:
        for _ in range(count):
            assert self._arrived.acquire(timeout=PATIENCE), f"fewer than {count} mails came"

    def open(self) -> None:
        self._opened.set()

    def _hold(self, step: str, session: Session) -> None:
        if step == "stored":
            self._arrived.release()
            self._opened.wait(PATIENCE)


def assert_each_alerted_once(site: Site, accounts: int) -> None:
    mailed = [message.recipient for message in site.mail.messages]
    texted = [request.json["to"] for request in site.web.requests]
    counts = [len(mailed), len(set(mailed)), len(texted), len(set(texted))]
    assert counts == [accounts] * 4, f"mails, mailboxes, texts and phones: {counts}"


def story(daemon: Daemon, peer: str) -> list[str]:
    """The `down` and `up` lines about one peer, in order."""
    return [line["event"] for line in daemon.lines
            if line.get("peer") == peer and line["event"] in ("down", "up")]
