"""What happened in a run, as the checker is told it. Times are those of time.time()."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum


@dataclass(slots=True)
class Move:
    """A new balance, which no other move of the account has. The threshold is 0."""

    rule: str
    account: int
    balance: int
    committed: float = 0  # when that was known; the commit itself was no later
    is_short: bool = False  # its pace may make it due
    period: int = 0  # of a quota, which is used up at a balance of 0

    @property
    def is_due(self) -> bool:
        return self.balance <= 0


class Answer(Enum):
    ACCEPTED = "accepted"
    REFUSED = "refused"  # for good
    POSTPONED = "postponed"


@dataclass(slots=True)
class Arrival:
    """A whole message at a receiver: an alert with its balance, or else an event's."""

    time: float  # before it was answered
    answer: Answer
    receiver: str
    channel: str  # the one that the receiver serves, perhaps as its fallback
    daemon: str
    delivery: str
    account: int
    balance: int | None = None
    event: int | None = None
    is_answered: bool = True  # or else the receiver kept its answer to itself
    is_lost: bool = False  # accepted, and then reported as failed

    @property
    def has_reached(self) -> bool:
        return self.answer == Answer.ACCEPTED and not self.is_lost


@dataclass(slots=True)
class Denial:
    """An outage that refused a healthy address, for good and in unclear words."""

    time: float
    channel: str
    account: int


@dataclass
class Span:
    began: float
    ended: float


@dataclass
class Cut(Span):
    """A fault that can part a daemon from the outcome of up to `sends` on each channel."""

    sends: int
    daemon: str | None = None  # None for all
    channel: str | None = None
    is_freeze: bool = False


@dataclass
class Trouble(Span):
    """A time in which alerts may be late, which includes the time to recover."""

    channels: tuple[str, ...]


@dataclass
class Report:
    """A provider's word on a message, which a daemon has acknowledged."""

    delivery: str
    account: int
    status: str  # delivered or failed
    posted: float  # for the first time
    acknowledged: float


@dataclass(slots=True)
class Entry:
    """What the ledger says of a delivery at the end."""

    account: int
    channel: str
    event: int | None
    status: str
    unknowns: int = 0
    lapses: int = 0
    remote_state: str | None = None

    @property
    def doubts(self) -> int:
        return self.unknowns + self.lapses


@dataclass(slots=True)
class Episode:
    """What the ledger says of one at the end."""

    account: int
    is_open: bool = True
    has_run_out: bool = False
    warnings: list[str] | None = None  # the deliveries that ended at its `warned_at`


@dataclass
class History:
    moves: list[Move] = field(default_factory=list)
    events: dict[int, float] = field(default_factory=dict)  # that Redis took, and when first sent
    wiped_events: set[int] = field(default_factory=set)  # those in Redis at a wipe
    undone_events: set[int] = field(default_factory=set)  # those in Redis at a dump
    arrivals: list[Arrival] = field(default_factory=list)
    denials: list[Denial] = field(default_factory=list)
    cuts: list[Cut] = field(default_factory=list)
    restores: list[Span] = field(default_factory=list)  # each from its dump to its end
    leaps: list[Span] = field(default_factory=list)  # of the clock, forward
    loads: list[Span] = field(default_factory=list)  # in which the queries returned nothing
    troubles: list[Trouble] = field(default_factory=list)
    reports: list[Report] = field(default_factory=list)
    misfits: Counter[str] = field(default_factory=Counter)  # accounts, by kind
    ledger: dict[str, Entry] = field(default_factory=dict)
    episodes: list[Episode] | None = None  # None where the release has none
    # After each of these, with no fault or move, each rule had a whole scan and its sends.
    calm_at: float = 0
    settled_at: float = 0  # when the clock skipped the pauses
    ended_at: float = 0
