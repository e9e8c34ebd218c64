"""alertd against its own ideal. Each function measures once, and returns the figures."""

import json
import statistics
import time
from contextlib import closing
from pathlib import Path

from harness.smtp import SmtpServer
from harness.waiting import wait_until
from peers import HttpSink
from races import Figures
from rig import MILLION, Rig, http_channel, query

SLOW_MS = 200
TRIGGER = Path(__file__).parents[2] / "sql/examples/notify.sql"


def sends(rig: Rig, rule_query: str, count: int) -> tuple[float, float]:
    with HttpSink() as sink:
        rig.configure(rule_query, http_channel(sink))
        run = rig.deliver(sink, count)
    return run.seconds, run.peak_mib


def slow_sends(rig: Rig, workers: int, count: int, daemons: int) -> tuple[float, int]:
    rig.reset()
    with HttpSink(SLOW_MS) as sink:
        rig.configure(f"{query(100)} WHERE id <= {count}", http_channel(sink, workers))
        run = rig.deliver(sink, count, daemons)
    return count / run.seconds, run.connections


def slow(rig: Rig) -> Figures:
    """6,400 sends to a provider that takes 200 ms, on 128 workers"""
    rate, connections = slow_sends(rig, 128, 6400, 1)
    return {"sends/s": rate, "% of the ideal rate": 100 * rate / (128 * 1000 / SLOW_MS),
            "PostgreSQL connections": connections}


def daemons(rig: Rig) -> Figures:
    """2,400 sends to that provider, on 16 workers a daemon"""
    one, three = (slow_sends(rig, 16, 2400, count)[0] for count in (1, 3))
    return {"one daemon, sends/s": one, "three, sends/s": three, "times one daemon": three / one}


def scale(rig: Rig) -> Figures:
    """1M HTTP sends out of 10M accounts, and a tenth of that"""
    rig.add_accounts("many_accounts", 10 * MILLION)
    rig.reset()
    tenth, _ = sends(rig, query(10), 100_000)
    rig.reset()
    whole, mib = sends(rig, query(10, "many_accounts"), MILLION)
    return {"a tenth, s": tenth, "all, s": whole, "times as long": whole / tenth, "peak, MiB": mib}


def add_history(rig: Rig, count: int = 5 * MILLION, apart: float | None = None,
                is_format_2: bool = False) -> None:
    """Five alerts for each account: from before the cooldown, or `apart` seconds until now."""
    start, step = (count * apart, apart) if apart else (80 * 86400, 1)
    # An id starts with its time, by which alertd looks for what to prune.
    spelt = " || ".join(
        f"substr('0123456789abcdefghjkmnpqrstvwxyz', 1 + (ms >> {shift} & 31)::integer, 1)"
        for shift in range(37, 0, -5))
    rows = f"""
        FROM generate_series(0, {count - 1}) n,
             LATERAL (SELECT now() - make_interval(secs => {start} - n * {step})) t(at),
             LATERAL (SELECT floor(extract(epoch FROM at) * 1000)::bigint OFFSET 0) m(ms)"""
    columns = "id, origin, channel, account, address, status, created_at, done_at, attempts, " \
              "carrier, reply"
    values = f"""{spelt} || '00000000', 'low_balance', 'out', 1 + n % 1000000, '+12122000000',
                 'sent', at, at, 1, 'out', '200'"""
    if is_format_2:
        rig.database.sql(f"INSERT INTO alertd.delivery ({columns}, queue, cools, holds)"
                         f" SELECT {values}, 'out', true, n >= {count - MILLION} {rows}")
    else:
        rig.database.sql(f"""
            INSERT INTO alertd.delivery ({columns}, has_cooldown) SELECT {values}, true {rows};
            INSERT INTO alertd.cooldown (origin, account, channel, latest, told, told_at)
            SELECT origin, account, channel, id,
                   ARRAY[jsonb_populate_record(NULL::alertd.told_alert, jsonb_build_object(
                       'delivery', id, 'at', done_at, 'level', level))], done_at
            FROM alertd.delivery ORDER BY id DESC LIMIT {MILLION} ON CONFLICT DO NOTHING""")
    rig.database.sql("VACUUM ANALYZE")
    rig.database.sql("CHECKPOINT")


def history(rig: Rig) -> Figures:
    """100,000 HTTP sends with 5M rows of history, and with none"""
    rig.reset()
    empty, _ = sends(rig, query(10), 100_000)
    rig.reset()
    rig.command("migrate")
    add_history(rig)
    full, _ = sends(rig, query(10), 100_000)
    explain = statistics.median(rig.command("explain", 100_003 * n) for n in range(1, 10))
    return {"no history, s": empty, "with history, s": full, "% slower": 100 * (full / empty - 1),
            "explain, ms": 1000 * explain}


def snapshot(rig: Rig) -> Figures:
    """100,000 HTTP sends while a long transaction keeps every old row, and without one"""
    rig.reset()
    free, _ = sends(rig, query(10), 100_000)
    rig.reset()
    with closing(rig.database.connect()) as connection, connection.cursor() as cursor:
        cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        held, _ = sends(rig, query(10), 100_000)
    return {"without, s": free, "with, s": held, "% slower": 100 * (held / free - 1)}


def events(rig: Rig) -> Figures:
    """100,000 events through a route to a Redis list"""
    rig.reset()
    rig.configure(query(0), {"type": "redis_list", "list": "out"}, {
        "rule low_balance": None, "template low_balance": None,
        "route forward": {"on": "login", "notify": "out"}})
    rig.command("migrate")
    client = rig.redis.client
    client.lpush("alertd:events", *(json.dumps({"type": "login", "id": n, "account": n})
                                    for n in range(100_000)))
    began = time.monotonic()
    with rig.daemons():
        wait_until(lambda: client.llen("out") == 100_000, "the events", timeout=600)
        return {"events/s": 100_000 / (time.monotonic() - began)}


def large_events(rig: Rig) -> Figures:
    """1,000 events of 255 KiB, made of empty objects, to a webhook of 200 ms on 64 workers"""
    rig.reset()
    items = ",".join(["{}"] * (255 * 1024 // 3))
    for id in range(1000):
        rig.redis.client.lpush("alertd:events", f'{{"type":"large","id":{id},"items":[{items}]}}')
    with HttpSink(SLOW_MS) as sink:
        rig.configure(query(0), {"type": "webhook", "url": sink.url, "workers": 64}, {
            "rule low_balance": None, "template low_balance": None,
            "route forward": {"on": "large", "notify": "out"}})
        run = rig.deliver(sink, 1000)
    return {"events/s": 1000 / run.seconds, "peak, MiB": run.peak_mib}


def latency(rig: Rig) -> Figures:
    """From the UPDATE that drops a balance to the mail's arrival, 500 times"""
    rig.reset()
    rig.database.sql("""
        DROP SCHEMA IF EXISTS live CASCADE; CREATE SCHEMA live;
        CREATE TABLE live.accounts AS SELECT *, 0 AS threshold FROM accounts LIMIT 100000;
        ALTER TABLE live.accounts ADD PRIMARY KEY (id); ANALYZE live.accounts;
        SET search_path = live;""" + TRIGGER.read_text())
    ids = [id for id, in rig.database.sql("SELECT id FROM live.accounts LIMIT 500")]
    waits = []
    with SmtpServer() as server, closing(rig.database.connect()) as connection:
        rig.configure("SELECT * FROM live.accounts",
                      {"type": "smtp", "url": server.url, "tls": "none", "from": "a@example.com"},
                      {"rule low_balance": {"listen": "low_balance"}})
        with rig.daemons(), connection.cursor() as cursor:
            wait_until(lambda: rig.log_file.exists() and "event=scan" in rig.log_file.read_text())
            for count, id in enumerate(ids, 1):
                began = time.time()
                cursor.execute("UPDATE live.accounts SET balance = -1 WHERE id = %s", [id])
                waits.append(1000 * (server.wait_for(count)[-1].time - began))
                time.sleep(0.02)  # so that each drop finds the daemon at rest
    return {"median, ms": statistics.median(waits),
            "p99, ms": statistics.quantiles(waits, n=100)[-1]}


def cpu_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0])
               for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def idle(rig: Rig) -> Figures:
    """20 s between two scans, with a rule, a route and a listener"""
    rig.reset()
    with HttpSink() as sink:
        rig.configure(query(0), http_channel(sink), {
            "rule low_balance": {"listen": "low_balance"},
            "route watch": {"on": "charge", "recheck": "low_balance"}})
        with rig.daemons() as [daemon]:
            wait_until(lambda: rig.log_file.exists() and "event=scan" in rig.log_file.read_text())
            before = cpu_seconds(daemon.pid)
            time.sleep(20)
            return {"% of a core": 100 * (cpu_seconds(daemon.pid) - before) / 20}


WORKS = slow, daemons, events, large_events, latency, idle, history, snapshot, scale
