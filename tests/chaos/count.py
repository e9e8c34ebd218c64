"""What the checker finds."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Violation:
    what: str
    account: int | None = None
    deliveries: tuple[str, ...] = ()
    event: int | None = None


@dataclass
class Count:
    violations: list[Violation] = field(default_factory=list)
    chances: Counter[str] = field(default_factory=Counter)  # for it not to be 0
    allowed: Counter[str] = field(default_factory=Counter)  # under a stated limit
