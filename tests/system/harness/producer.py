"""An application that pushes events to alertd, and looks at what became of them."""

import json
from typing import Any

from .redis import Redis
from .waiting import wait_until


class Producer:
    def __init__(self, redis: Redis, name: str = "alertd:events") -> None:
        self._client = redis.client
        self._name = name

    def push(self, *events: object) -> None:
        """In one command, oldest first. Text and bytes go as they are, the rest as JSON."""
        self._client.lpush(self._name, *(
            event if isinstance(event, (str, bytes)) else json.dumps(event) for event in events))

    def drain(self) -> None:
        """Waits until every event has left Redis, or is dead or postponed."""
        wait_until(lambda: not self._client.exists(self._name, "alertd:events:batches"),
                   "the events to be handled")

    def texts(self, name: str, count: int = 0) -> list[str]:
        """A list, oldest first, once it has at least `count` entries."""
        wait_until(lambda: self._client.llen(name) >= count, f"{count} entries in {name}")
        return self._client.lrange(name, 0, -1)[::-1]

    def read(self, name: str, count: int = 0) -> list[Any]:
        return [json.loads(text) for text in self.texts(name, count)]

    def dead(self, count: int = 0) -> list[Any]:
        return self.read("alertd:events:dead", count)


def lists(*names: str) -> dict[str, dict[str, object]]:
    """Sections for channels that each push, in order, to the list of their own name."""
    return {f"channel {name}": {"type": "redis_list", "list": name, "workers": 1} for name in names}
