"""Configs with many rules or many channels."""

import os
import time

from harness.waiting import wait_until
from peers import HttpSink
from races import Figures
from rig import Rig, http_channel, peak_mib, query

INTERVAL = 30


def many_rules(rig: Rig) -> Figures:
    """200 rules with 10 accounts due each, on the default 20 connections, every 30 s"""
    rig.reset()
    rules = {f"rule r{n}": {"query": f"{query(100)} WHERE id <= 10", "channels": "out",
                            "template": "low_balance", "interval": f"{INTERVAL}s"}
             for n in range(200)}
    with HttpSink() as sink:
        rig.configure("", http_channel(sink), {"rule low_balance": None, **rules})
        rig.command("migrate")
        connections = []

        def has_all() -> bool:
            connections.append(rig.database.value(
                "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'alertd'"))
            return sink.count() >= 2000

        began = time.monotonic()
        with rig.daemons() as (daemon,):
            wait_until(has_all, "every rule's alerts", timeout=10 * INTERVAL)
            seconds = time.monotonic() - began
            mib = peak_mib(daemon.pid)
    return {"the last alert, s": seconds, "% of the interval": 100 * seconds / INTERVAL,
            "PostgreSQL connections": max(connections), "peak, MiB": mib}


def many_channels(rig: Rig) -> Figures:
    """100 channels of one rule, with nobody due"""
    rig.reset()
    with HttpSink() as sink:
        channels = {f"channel c{n}": http_channel(sink) for n in range(99)}
        names = ", ".join(["out", *(section.split()[1] for section in channels)])
        rig.configure(f"{query(0)} WHERE id <= 10", http_channel(sink),
                      {**channels, "rule low_balance": {"channels": names}})
        rig.command("migrate")
        with rig.daemons() as (daemon,):
            time.sleep(10)
            assert "event=scan " in rig.log_file.read_text() and sink.count() == 0
            return {"peak, MiB": peak_mib(daemon.pid),
                    "threads": len(os.listdir(f"/proc/{daemon.pid}/task"))}


WORKS = many_rules, many_channels
