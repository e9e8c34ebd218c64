"""Mail servers and gateways that write down each whole message, and misbehave when told to."""

import re
import threading
import time
from abc import ABC, abstractmethod
from contextlib import contextmanager
from dataclasses import dataclass, field
from random import Random
from typing import Iterator

from harness import smtp, web
from harness.certificates import Certificate

from . import terms
from .history import Answer, Arrival, Cut, Denial, History

LOGIN = {"alerts": "secret"}
# A provider's time to answer, which keeps some sends in flight at any moment.
LATENCY = 0.005

SILENT = ("stall", "hang up", "break off")
# Accepts every alert, and then reports it as failed.
LOSE = "report", "lose"

_TEXT = re.compile(rb"(balance|event):(-?\d+)\S* by:(\w+)")


@dataclass
class Mischief:
    step: str
    manner: str
    share: float  # of the requests that reach the step
    random: Random
    struck: threading.Event = field(default_factory=threading.Event)


class Receiver(ABC):
    MISCHIEFS: list[tuple[str, str]]
    server: smtp.SmtpServer | web.WebServer

    def __init__(self, name: str, history: History, busy: dict[str, threading.Event]) -> None:
        """Sets `busy[daemon]` whenever that daemon is waiting for an answer."""
        self.name = name
        self._channel = terms.served_by(name)
        self._history, self._busy = history, busy
        self._mischief: Mischief | None = None

    @contextmanager
    def misbehaving(self, mischief: Mischief) -> Iterator[None]:
        if mischief.step == "connect":
            began = time.time()
            self.server.stop()
            self._cut(began, terms.MOST_IN_FLIGHT)
            mischief.struck.set()
        self._mischief = mischief
        self._provoke(mischief.step)
        try:
            yield
        finally:
            self._mischief = None
            self.server.start()

    @abstractmethod
    def _provoke(self, step: str) -> None:
        """Makes the step come up soon."""

    def _manner_at(self, step: str) -> str | None:
        mischief = self._mischief
        if not mischief or mischief.step != step or mischief.random.random() >= mischief.share:
            return None
        mischief.struck.set()
        return mischief.manner

    def _cut(self, began: float, sends: int) -> None:
        self._history.cuts.append(Cut(began, time.time(), sends, channel=self._channel))

    def _note(self, at: float, answer: Answer, manner: str | None, delivery: str, account: int,
              text: bytes) -> None:
        """`manner` is how it will be answered."""
        found = _TEXT.search(text)
        assert found, f"{self.name} got {text!r}"
        kind, number, daemon = map(bytes.decode, found.groups())
        is_alert = kind == "balance"
        is_lost = is_alert and answer == Answer.ACCEPTED and (
            terms.is_dead(account, self._channel) or self._manner_at("report") is not None)
        self._history.arrivals.append(Arrival(
            at, answer, self.name, self._channel, daemon, delivery, account,
            balance=int(number) if is_alert else None, event=None if is_alert else int(number),
            is_answered=manner not in SILENT, is_lost=is_lost))
        self._busy[daemon].set()
        time.sleep(LATENCY)


def _stall() -> None:
    time.sleep(terms.TIMEOUT * 1.5)


def _account(mailbox: str) -> int:
    return int(mailbox.removeprefix("user").partition("@")[0])


class MailServer(Receiver):
    REPLIES = {
        "postpone": "451 4.3.0 try later",
        "deny": "554 5.7.1 access denied",
        "refuse": "554 5.6.0 content refused",
        "hang up": smtp.HANG_UP,
    }
    # In words that might as well be about the sender.
    MISFIT_REPLIES = {"dead": "550 5.7.1 not from you, not today", "full": "450 4.7.1 held back",
                      "slow": smtp.HANG_UP}
    MISCHIEFS = [("connect", "refuse"), ("dot", "refuse"), ("dot", "postpone"), LOSE,
                 *((step, manner) for step in smtp.STEPS for manner in ("stall", "hang up")),
                 *((step, manner) for step in smtp.STEPS[:-1] for manner in ("postpone", "deny"))]
    server: smtp.SmtpServer

    def __init__(self, name: str, history: History, busy: dict[str, threading.Event],
                 certificate: Certificate) -> None:
        super().__init__(name, history, busy)
        self._after_storing: dict[int, str | None] = {}  # the manner, by session
        self.server = smtp.SmtpServer(script=self._script, tls="starttls", users=LOGIN,
                                      certificate=certificate.cert_file, key=certificate.key_file,
                                      pipelining=not name.startswith("spare"))

    def _provoke(self, step: str) -> None:
        if step in smtp.STEPS[:smtp.STEPS.index("mail")]:
            began = time.time()
            self.server.hang_up()
            self._cut(began, terms.MOST_IN_FLIGHT)

    def _script(self, step: str, session: smtp.Session) -> str | None:
        if step == "rcpt" and (kind := session.recipient[:4]) in terms.MISFITS:
            if kind == "slow":
                _stall()
            return self.MISFIT_REPLIES[kind]
        manner = (self._after_storing.pop(session.number) if step == "stored"
                  else self._manner_at(step))
        is_healthy = step in ("rcpt", "data", "dot") and session.recipient.startswith("user")
        if manner == "deny" and is_healthy:
            denial = Denial(time.time(), self._channel, _account(session.recipient))
            self._history.denials.append(denial)
        if step == "dot" and (message := session.message):
            answer = {None: Answer.ACCEPTED, "refuse": Answer.REFUSED}.get(manner, Answer.POSTPONED)
            if not manner:
                self._after_storing[session.number] = self._manner_at("stored")
            self._note(message.time, answer, manner or self._after_storing[session.number],
                       message.delivery, _account(message.recipient), message.raw)
        if manner == "stall":
            _stall()
            manner = "hang up"
        return self.REPLIES[manner] if manner else None


class Gateway(Receiver):
    """Its steps are to read the request, to take the message, and to say so."""

    REPLIES: dict[str, web.Reply | web.Raw] = {
        "postpone": web.Reply(409),
        "deny": web.Reply(401),
        "fail": web.Reply(503),
        "throttle": web.Reply(429, headers={"Retry-After": "1"}),
        "throttle for long": web.Reply(429, headers={"Retry-After": "8"}),
        "hang up": web.HANG_UP,
        "break off": web.Raw([b"HTTP/1.1 2"]),
    }
    MISFIT_REPLIES: dict[str, web.Reply | web.Raw] = {
        "dead": web.Reply(403, "not for you"), "full": web.Reply(500, "no room"),
        "slow": web.HANG_UP}
    MISCHIEFS = [("connect", "refuse"), ("read", "hang up"), ("read", "stall"), LOSE,
                 *(("take", manner) for manner in ("stall", *REPLIES)),
                 *(("answer", manner) for manner in ("stall", "hang up", "break off"))]
    server: web.WebServer

    def __init__(self, name: str, history: History, busy: dict[str, threading.Event]) -> None:
        super().__init__(name, history, busy)
        self.server = web.WebServer(self._script)
        self.server.will_read = self._will_read

    def _provoke(self, step: str) -> None:
        """Every request passes every step."""

    def _will_read(self) -> bool:
        manner = self._manner_at("read")
        if manner:
            self._cut(time.time(), 1)
        if manner == "stall":
            _stall()
        return manner is None

    def _script(self, request: web.Request) -> web.Reply | web.Raw | None:
        fields = request.json
        for kind, area in terms.MISFITS.items():
            if fields["to"].startswith(area):
                if kind == "slow":
                    _stall()
                return self.MISFIT_REPLIES[kind]
        manner = self._manner_at("take")
        answer = Answer.POSTPONED if manner else Answer.ACCEPTED
        manner = manner or self._manner_at("answer")
        self._note(request.time, answer, manner, fields["id"],
                   int(fields["to"].removeprefix("+1555")), request.body)
        if manner == "stall":
            _stall()
            manner = "hang up"
        return self.REPLIES[manner] if manner else None
