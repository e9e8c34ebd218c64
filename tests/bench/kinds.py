"""What quotas and expiry dates cost, beside balances."""

import re
import statistics
import time

from harness.config import Overrides
from harness.waiting import wait_until
from paces import measured
from peers import HttpSink
from races import Figures
from rig import Rig, http_channel

# The same tenth of the rows is due under each.
RULES = {
    "balance": "balance, 10 AS threshold",
    "quota": "used, quota, resets_at",
    "expiry": "expires_at",
}


def add_rows(rig: Rig) -> None:
    rig.database.sql("""
        DROP TABLE IF EXISTS kinds;
        CREATE TABLE kinds AS
        SELECT *, (90 - balance)::numeric(12, 2) AS used, 100::numeric(12, 2) AS quota,
               now() + interval '1 day' AS resets_at,
               now() + CASE WHEN balance <= 10 THEN interval '5 d' ELSE '90 d' END AS expires_at
          FROM accounts;
        ALTER TABLE kinds ADD PRIMARY KEY (id)""")
    rig.database.sql("VACUUM ANALYZE kinds")


def configure(rig: Rig, kind: str, sink: HttpSink, more: Overrides | None = None) -> None:
    rig.configure(f"SELECT id, name, phone, {RULES[kind]} FROM kinds", http_channel(sink), {
        "rule low_balance": {"kind": kind, "interval": "3s" if more else None},
        "template low_balance": None, **(more or {})})


def kinds(rig: Rig) -> Figures:
    """A rescan of 1M balances, quotas and dates, with 100,000 due and suppressed"""
    add_rows(rig)
    figures: dict[str, float] = {}
    for kind in RULES:
        with HttpSink() as sink:
            rig.reset()
            configure(rig, kind, sink)
            figures[f"{kind}: sending, peak MiB"] = rig.deliver(sink, 100_000).peak_mib
            rig.database.sql("VACUUM")
            peak = max(measured(rig, "once")[1] for _ in range(3))
        took = re.findall(r"due=100000 queued=0 suppressed=100000 .*took_ms=(\d+)",
                          rig.log_file.read_text())
        figures[f"{kind}: the scan, s"] = min(map(int, took)) / 1000
        figures[f"{kind}: times a balance's"] = (figures[f"{kind}: the scan, s"]
                                                 / figures["balance: the scan, s"])
        figures[f"{kind}: the scan, peak MiB"] = peak
    return figures


def alert_takes(rig: Rig, sink: HttpSink, id: int) -> float:
    """From a drop under the rule `other` to its message."""
    wanted, began = sink.count() + 1, time.monotonic()
    rig.database.sql(f"INSERT INTO others VALUES ({id}); NOTIFY others, '{id}'")
    return sink.await_count(wanted) - began


def midnight(rig: Rig) -> Figures:
    """Another rule's alerts, while 100,000 quotas that were due are reset"""
    add_rows(rig)
    rig.database.sql("DROP TABLE IF EXISTS others; CREATE TABLE others (id int PRIMARY KEY)")
    with HttpSink() as sink:
        rig.reset()
        configure(rig, "quota", sink)
        rig.deliver(sink, 100_000)
        configure(rig, "quota", sink, {"rule other": {
            "query": "SELECT id, '+12125550100' AS phone, 1 AS balance, 2 AS threshold FROM others",
            "listen": "others", "channels": "out"}})
        rig.log_file.write_text("")
        with rig.daemons():
            wait_until(lambda: "event=scan rule=other" in rig.log_file.read_text(), "a scan")
            quiet = [alert_takes(rig, sink, id) for id in range(50)]
            rig.database.sql("UPDATE kinds SET used = 0, resets_at = resets_at + '1 month'"
                             " WHERE used >= 80")
            busy: list[float] = []
            while not (took := re.findall(r"event=scan rule=low_balance due=0 .*took_ms=(\d+)",
                                          rig.log_file.read_text())):
                busy.append(alert_takes(rig, sink, len(quiet) + len(busy)))
                time.sleep(0.02)
    return {"the reset's scan, s": int(took[0]) / 1000,
            "median alert before, ms": 1000 * statistics.median(quiet),
            "median alert meanwhile, ms": 1000 * statistics.median(busy),
            "slowest alert before, ms": 1000 * max(quiet),
            "slowest alert meanwhile, ms": 1000 * max(busy)}


WORKS = kinds, midnight
