"""alertd beside its peers. Each function runs every contestant once, and returns their figures."""

import re
import sys
import time
from pathlib import Path

import scripts
from distance import far_away
from harness.config import Overrides
from harness.postgres import program
from peers import Alertmanager, HttpSink, MailSink, Receiver, helper
from rig import WORKERS, Rig, http_channel, mail_channel, peak_mib, query, timed

Figures = dict[str, float]


def run_script(rig: Rig, kind: str, port: int, accounts: str) -> float:
    return timed(sys.executable, Path(scripts.__file__), kind, rig.database.url, rig.redis.url,
                 port, accounts)


def script(rig: Rig, kind: str) -> float:
    rig.reset()
    with MailSink() as sink:
        seconds = run_script(rig, kind, sink.port, query(1))
        assert sink.count() == 10_000
    return seconds


def alertmanager(sink: Receiver, receiver: dict[str, object]) -> tuple[float, float]:
    """Its start is not timed, and it scans nothing."""
    with Alertmanager(receiver) as peer:
        began = time.monotonic()
        peer.fire(10_000)
        return sink.await_count(10_000) - began, peak_mib(peer.pid)


def mail(rig: Rig) -> Figures:
    """10,000 mails out of 1M accounts"""
    rig.reset()
    with MailSink() as sink:
        rig.configure(query(1), mail_channel(sink))
        own = rig.deliver(sink, 10_000)
    best, plain = script(rig, "best"), script(rig, "plain")
    with MailSink() as sink:
        peer, peer_mib = alertmanager(sink, {"email_configs": [{
            "to": "{{ .CommonAnnotations.email }}", "from": scripts.SENDER, "require_tls": False,
            "smarthost": f"127.0.0.1:{sink.port}", "html": "",
            "headers": {"Subject": "Your balance is low"},
            "text": scripts.BODY.format(name="{{ .CommonLabels.account }}",
                                        balance="{{ .CommonAnnotations.balance }}")}]})
    return {"alertd, s": own.seconds, "best script, s": best, "plain script, s": plain,
            "Alertmanager, s": peer, "alertd, MiB": own.peak_mib, "Alertmanager, MiB": peer_mib,
            "times the best script's speed": best / own.seconds,
            "times the plain script's speed": plain / own.seconds,
            "times Alertmanager's speed": peer / own.seconds}


def memory(rig: Rig) -> Figures:
    """The same mails with the README's config: 4 workers, and the built-in text and HTML"""
    rig.reset()
    with MailSink() as sink:
        rig.configure(query(1), mail_channel(sink),
                      {"channel out": {"workers": None}, "template low_balance": None})
        return {"alertd, MiB": rig.deliver(sink, 10_000).peak_mib}


def distant(rig: Rig) -> Figures:
    """200 mails to a server 40 ms away that offers PIPELINING, on 4 connections each"""
    rig.reset()
    accounts = f"{query(100)} WHERE id <= 200"
    with MailSink() as sink, far_away(sink.port, 0.04) as port:
        rig.configure(accounts, mail_channel(sink) | {"url": f"smtp://127.0.0.1:{port}",
                                                      "workers": scripts.PROCESSES})
        own = rig.deliver(sink, 200).seconds
        best = run_script(rig, "best", port, accounts)
        assert sink.count() == 400
    return {"alertd, s": own, "best script, s": best, "times the best script's speed": best / own}


def bulk(rig: Rig) -> Figures:
    """100,000 mails out of 1M accounts"""
    rig.reset()
    with MailSink() as sink:
        rig.configure(query(10), mail_channel(sink))
        own = rig.deliver(sink, 100_000).seconds
    with MailSink() as sink:
        message = sink.directory / "message"
        message.write_bytes(scripts.mail_for((1, "User 1", "user@example.com", "1.00")))
        floor = timed(helper("bare_esmtp"), f"127.0.0.1:{sink.port}", WORKERS, 100_000, message)
        assert sink.count() == 100_000
    return {"alertd, mails/s": 100_000 / own, "bare libesmtp, mails/s": 100_000 / floor,
            "% of bare libesmtp's rate": 100 * floor / own}


def http(rig: Rig) -> Figures:
    """10,000 HTTP sends"""
    rig.reset()
    with HttpSink() as sink:
        rig.configure(f"{query(100)} WHERE id <= 10000", http_channel(sink))
        own = rig.deliver(sink, 10_000).seconds
    with HttpSink() as sink:
        peer, _ = alertmanager(sink, {"webhook_configs": [{"url": sink.url}]})
    return {"alertd, s": own, "Alertmanager, s": peer, "times Alertmanager's speed": peer / own}


def rescan(rig: Rig, settings: Overrides | None = None) -> Figures:
    """A rescan of 1M accounts with 100,000 due, all suppressed"""
    rig.reset()
    versions = " UNION ALL ".join(f"SELECT count(*), sum(xmin::text::bigint) FROM alertd.{table}"
                                  for table in ("delivery", "cooldown", "episode"))
    with HttpSink() as sink:
        rig.configure(query(10), http_channel(sink), settings)
        rig.deliver(sink, 100_000)
        rig.database.sql("VACUUM")
        before = rig.database.sql(versions)
        own = rig.command("once")
    [took_ms] = re.findall(r"due=100000 queued=0 suppressed=100000 .*took_ms=(\d+)",
                           rig.log_file.read_text())
    scan = int(took_ms) / 1000
    assert rig.database.sql(versions) == before, "the rescan wrote to the ledger"
    copy = timed(program("psql"), rig.database.url, "-Xc",
                 f"COPY (SELECT * FROM ({query(10)}) q WHERE balance <= threshold) TO STDOUT")
    return {"the scan, s": scan, "all of alertd once, s": own, "psql's COPY, s": copy,
            "the scan, times COPY": scan / copy}


def rearm(rig: Rig) -> Figures:
    """The same rescan, with `rearm` and a level"""
    return rescan(rig, {"rule low_balance": {"rearm": "20%", "level.low": "50%"}})


WORKS = mail, memory, distant, bulk, http, rescan, rearm
