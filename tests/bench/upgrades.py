"""What an upgrade costs the daemons that are running."""

import time
from typing import Callable

from harness.releases import release
from limits import add_history
from peers import HttpSink
from races import Figures
from rig import MILLION, Rig, http_channel, query, timed


def longest_pause(sink: HttpSink, is_over: Callable[[], bool]) -> float:
    """The most seconds in which nothing arrived."""
    longest, seen, changed_at = 0.0, sink.count(), time.monotonic()
    while not is_over():
        time.sleep(0.01)
        count, now = sink.count(), time.monotonic()
        longest = max(longest, now - changed_at)
        if count != seen:
            seen, changed_at = count, now
    return longest


def migration(rig: Rig, deliveries: int = 5 * MILLION) -> Figures:
    """A daemon migrates 5M deliveries and 1M cooldowns, while one of 0.2.0 sends 700 a second"""
    old = release("0.2.0", optimized=True)
    rig.reset()
    with HttpSink(delay_ms=10) as sink:
        rig.configure(query(2), http_channel(sink))
        timed(old, "-c", rig.config_file, "migrate")
        add_history(rig, deliveries, is_format_2=True)
        with rig.daemons(program=old):
            sink.await_count(5000)
            with rig.daemons():
                pause = longest_pause(sink, lambda: sink.count() >= 20_000)
        assert sink.count() == 20_000, "the migration repeated a message"
    return {"longest pause in sending, s": pause}


WORKS = (migration,)
