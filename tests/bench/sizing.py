"""What alertd costs its stores. Each function measures once, and returns the figures."""

import re
import time
from pathlib import Path

from harness import daemon
from harness.releases import release
from limits import sends
from peers import HttpSink
from races import Figures
from rig import Rig, http_channel, query, timed

# How each way sets the table up, and what it adds to the rule's query.
INDEXES = {
    "no index": ("", ""),
    "partial index": ("CREATE INDEX ON charged (id) WHERE balance <= threshold", ""),
    "generated column": (
        """ALTER TABLE charged ADD is_low boolean GENERATED ALWAYS AS (balance <= threshold) STORED;
           CREATE INDEX ON charged (id) WHERE is_low""", "WHERE is_low"),
}


def three_alerts_each(rig: Rig, program: Path | None) -> tuple[float, float]:
    """The bytes of WAL and of room for an alert. Autovacuum's part is played by hand."""
    accounts = 50_000
    rig.reset()
    with HttpSink() as sink:
        rig.configure(query(5), http_channel(sink), {"rule low_balance": {"cooldown": "1h"}})
        timed(program or daemon.binary(), "-c", rig.config_file, "migrate")
        tables = rig.database.value("SELECT string_agg('alertd.' || tablename, ', ')"
                                    " FROM pg_tables WHERE schemaname = 'alertd'")
        start = rig.database.value("SELECT pg_current_wal_lsn()")
        for alerts in (1, 2, 3):
            timed(program or daemon.binary(), "-c", rig.config_file, "once")
            assert sink.count() == alerts * accounts
            rig.database.sql(f"VACUUM {tables}")
            time.sleep(1)
            rig.configure(query(5), http_channel(sink),
                          {"rule low_balance": {"cooldown": "1s", "interval": "1s"}})
    wal = rig.database.value("SELECT (pg_current_wal_lsn() - %s)::float", [start])
    room = rig.database.value("SELECT sum(pg_total_relation_size(name::regclass))::float"
                              " FROM unnest(string_to_array(%s, ', ')) name", [tables])
    return wal / 3 / accounts, room / 3 / accounts


def space(rig: Rig) -> Figures:
    """What an alert writes and keeps, over three to each of 50,000 accounts, beside 0.2.0"""
    old_wal, old_room = three_alerts_each(rig, release("0.2.0", optimized=True))
    wal, room = three_alerts_each(rig, None)
    rig.reset()
    before = rig.redis.client.info()["used_memory"]
    sends(rig, query(1), 10_000)
    return {"Redis, bytes a key": (rig.redis.client.info()["used_memory"] - before) / 10_000,
            "WAL, bytes": wal, "WAL, times 0.2.0's": wal / old_wal,
            "room, bytes": room, "room, times 0.2.0's": room / old_room}


def index(rig: Rig) -> Figures:
    """A rescan of 1M accounts with 1,000 due, and then a charge to 100,000 of them"""
    figures = {}
    for name, (setup, condition) in INDEXES.items():
        rig.database.sql(f"""
            DROP TABLE IF EXISTS charged;
            CREATE TABLE charged WITH (fillfactor = 80) AS
            SELECT *, CASE WHEN id % 1000 = 0 THEN 100.0 ELSE 0 END AS threshold FROM accounts;
            ALTER TABLE charged ADD PRIMARY KEY (id); {setup}""")
        rig.database.sql("VACUUM ANALYZE charged")
        rig.reset()
        sends(rig, f"SELECT * FROM charged {condition}", 1000)
        rig.command("once")
        took_ms = re.findall(r"suppressed=1000 .*took_ms=(\d+)", rig.log_file.read_text())
        figures[f"{name}: scan, ms"] = float(took_ms[-1])
        began = time.monotonic()
        rig.database.sql("UPDATE charged SET balance = balance - 0.01 WHERE id % 10 = 1")
        figures[f"{name}: charge, s"] = time.monotonic() - began
    return figures


WORKS = space, index
