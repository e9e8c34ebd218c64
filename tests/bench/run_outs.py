"""Who is warned before they run out: by policy, and how quickly a large ledger says so."""

import json
import statistics
import time
from contextlib import closing
from urllib.request import ProxyHandler, Request, build_opener

from harness.month import Month
from harness.ports import Port, is_listening
from harness.site import Site
from harness.waiting import wait_until
from limits import add_history
from peers import HttpSink
from races import Figures
from rig import MILLION, Rig, http_channel, query

TOKEN = "a-token-for-the-benchmark"
ACCOUNTS = 300
INIT = {"level.empty": 0, "rearm": "50%", "reminders": 2, "brake": 500}
POLICIES: dict[str, dict[str, object]] = {
    "defaults": {}, "init": INIT, "3d ahead": INIT | {"warn_before": "3d"}}


def policies(rig: Rig) -> Figures:
    """A month of 300 simulated customers, under each policy"""
    figures: Figures = {}
    for name, policy in POLICIES.items():
        rig.redis.client.flushall()
        with Site(rig.postgres.create_database(), rig.redis) as site:
            month = Month(site, ACCOUNTS, hours=[4, 15, 23], seed=1)
            site.configure({"rule low_balance": policy})
            month.live()
            assert policy or month.disagreements() == [], month.disagreements()
            [row] = site.run("report", "--run-outs", "--json").json()
            figures |= {f"{name}: run-outs": row["run_outs"],
                        f"{name}: a day ahead, %": 100 * row["in_time"] / row["run_outs"],
                        f"{name}: unwarned, %": 100 * row["unwarned"] / row["run_outs"],
                        f"{name}: mails": len(site.mail.messages)}
    return figures


def add_episodes(rig: Rig) -> None:
    """One around each delivery. Every third ran out, and the last day's have no stored outcome."""
    rig.database.sql("""
        INSERT INTO alertd.episode (origin, account, due_at, ran_out_at, ended_at, warned_at,
                                    is_final, is_out, balance)
        SELECT origin, account, done_at - interval '1 s',
               CASE WHEN random() < 1 / 3.0
                    THEN least(done_at + random() * '2 d'::interval, now()) END,
               least(done_at + interval '3 d', now()), done_at, done_at < now() - interval '1 d',
               false, '5'
        FROM alertd.delivery;
        UPDATE alertd.origin SET episodes_since = now() - interval '90 d'""")
    rig.database.sql("VACUUM ANALYZE alertd.episode")
    rig.database.sql("CHECKPOINT")


def median_ms(port: int, *targets: str, **expected: object) -> float:
    lengths = []
    for target in targets:
        request = Request(f"http://127.0.0.1:{port}/api/v1{target}",
                          headers={"Authorization": f"Bearer {TOKEN}"})
        began = time.monotonic()
        with build_opener(ProxyHandler({})).open(request) as reply:
            answer = json.load(reply)
        lengths.append(1000 * (time.monotonic() - began))
        assert all(answer[key] == value for key, value in expected.items()), answer
    return statistics.median(lengths)


def episodes(rig: Rig) -> Figures:
    """`warned` and a month's run-outs, on 1M accounts and 5M episodes over 89 days"""
    rig.reset()
    with HttpSink() as sink, closing(Port()) as port:
        rig.configure(query(0), http_channel(sink), {
            "http": {"listen": f"127.0.0.1:{port.number}"}, "access bench": {"token": TOKEN}})
        rig.command("once")
        add_history(rig, 5 * MILLION, 89 * 86400 / (5 * MILLION))
        add_episodes(rig)
        accounts = [account for account, in rig.database.sql(
            "SELECT account FROM alertd.episode WHERE ended_at > now() - interval '8 d' LIMIT 9")]
        with rig.daemons():
            wait_until(lambda: is_listening(port.number), "the port")
            return {
                "`warned` as of then, ms": median_ms(
                    port.number, *(f"/accounts/{id}/warned?at=9d" for id in accounts), warned=True),
                "`warned` now, ms": median_ms(
                    port.number, *(f"/accounts/{id}/warned" for id in range(1, 10)), warned=False),
                "run-outs in 30 days": rig.database.value(
                    "SELECT count(*) FROM alertd.episode"
                    " WHERE ran_out_at > now() - interval '30 d'"),
                "their report, ms": median_ms(port.number, *["/report/run-outs?since=30d"] * 3),
                "`status --prometheus`, ms": 1000 * rig.command("status", "--prometheus")}


WORKS = policies, episodes
