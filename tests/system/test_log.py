"""The log, as the interface that it is."""

import json
import os
import re
import signal
import socket

import pytest

from harness import log
from harness.package import TOP
from harness.waiting import PATIENCE, wait_until
from harness.web import Reply


def wait_in_file(path, event, **fields):
    return wait_until(lambda: path.exists() and log.select(log.parse(path.read_text()), event,
                                                           **fields), f"event={event} in {path}")


def test_logfmt(site):
    site.add()
    text = site.run("once").stderr
    head = r"time=\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z level=info event="
    assert len(re.findall(f"^{head}", text, re.M)) == len(log.parse(text)) == text.count("\n")
    assert re.search(f"^{head}scan rule=low_balance due=2 queued=2 suppressed=0 skipped=0 held=0 "
                     r"took_ms=\d+$", text, re.M)
    assert re.search(rf"^{head}send id=\w+ rule=low_balance account=1 channel=sms to=\S+ "
                     r"attempt=1 status=sent took_ms=\d+ reply=", text, re.M)


def test_json(site):
    site.add()
    text = site.run("once", overrides={"daemon": {"log_format": "json"}}).stderr
    lines = [json.loads(line) for line in text.splitlines()]
    assert all(list(line)[:3] == ["time", "level", "event"] for line in lines)
    send = log.select(lines, "send", channel="sms")[0]
    assert (send["account"], send["attempt"]) == ("1", 1)


@pytest.mark.parametrize("level, shown", [
    ("debug", {"debug", "info", "warn", "error"}), ("info", {"info", "warn", "error"}),
    ("warn", {"warn", "error"}), ("error", {"error"})])
def test_levels(site, level, shown):
    site.add(email="not an address")
    site.redis.stop()
    site.run("once", overrides={"daemon": {"log_level": "error"}})
    once = site.run("once", overrides={"daemon": {"log_level": level}})
    assert {line["level"] for line in once.lines} == shown


def test_addresses_are_masked_unless_asked_for(site):
    site.add(email="margaret@example.com", phone="+447700900123")
    masked = site.run("once", overrides={"daemon": {"log_level": "debug"}})
    assert masked.wait_for("send", channel="sms")["to"] == "+44***0123"
    assert "margaret" not in masked.stderr and "7700900" not in masked.stderr
    site.add(email="margaret@example.com", phone="+447700900123")
    full = site.run("once", overrides={"daemon": {"log_addresses": "full"}})
    assert {line["to"] for line in full.events("send")} == {"margaret@example.com",
                                                            "+447700900123"}


@pytest.mark.parametrize("log_format", ["logfmt", "json"])
def test_hostile_text_stays_in_its_field(site, log_format):
    account = 'a" status=x\ntime=0 level=info event=forged\x1b[2J\x85\u2028\\'
    site.add(name=account)
    site.web.script = lambda request: Reply(200, b"\xff\x1b[2J\r\nevent=forged")
    once = site.run("once", overrides={
        "daemon": {"log_format": log_format},
        "rule low_balance": {
            "query": "SELECT name AS id, email, phone, balance, threshold FROM accounts"}})
    assert once.stderr.replace("\n", "").isprintable()
    assert len(once.stderr.splitlines()) == len(once.lines)
    assert not once.events("forged")
    assert len(once.events("send", account=account, status="sent")) == 2


def test_no_secret_is_logged(site):
    site.add()
    site.web.stop()
    daemon = site.start({
        "daemon": {"log_level": "debug"},
        "postgres": {"password": "hunter2-postgres"},
        "redis": {"url": site.redis.url.replace("//", "//alertd:hunter2-redis@")},
        "channel email": {"user": "alerts", "password": "hunter2-mail", "tls": "starttls"},
        "channel sms": {"url": f"{site.web.url}?key=hunter2-url",
                        "header.Authorization": "Bearer hunter2-header"}})
    daemon.wait_for("down", peer="redis")
    for channel in "email", "sms":
        daemon.wait_for("send", channel=channel, status="retry")
    site.configure({"channel email": {"pasword": "hunter2-typo"}})
    assert daemon.reload()["status"] == "refused"
    daemon.stop()
    assert "hunter2" not in daemon.stderr


def test_syslog_gets_each_line_with_its_priority_and_may_restart(site):
    path = site.directory / "syslog"

    def listen():
        path.unlink(missing_ok=True)
        server = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        server.bind(str(path))
        server.settimeout(PATIENCE)
        return server

    def head_of(server, event):
        while f" event={event}" not in (message := server.recv(8192).decode()):
            pass
        head, line = message.split(": ", 1)
        assert log.parse_line(line)
        return head

    site.add()
    site.redis.stop()
    with listen() as server:
        daemon = site.spawn("run", overrides={"daemon": {"log": path}})
        assert head_of(server, "down") == f"<27>alertd[{daemon.pid}]"
    with listen() as server:
        daemon.signal(signal.SIGTERM)
        assert head_of(server, "stop") == f"<30>alertd[{daemon.pid}]"
        daemon.wait()


@pytest.mark.threads
def test_sighup_reopens_the_file_and_loses_no_line(site):
    path, rotated = site.directory / "alertd.log", site.directory / "alertd.log.1"
    site.add_many(50)
    daemon = site.spawn("run", overrides={"daemon": {"log": path}})
    wait_in_file(path, "send")
    path.rename(rotated)
    daemon.signal(signal.SIGHUP)
    wait_in_file(path, "reload", status="applied")
    site.mail.wait_for(50)
    site.web.wait_for(50)
    daemon.stop()
    lines = log.parse(rotated.read_text() + path.read_text())
    assert len(log.select(lines, "send", status="sent")) == 100
    assert lines[-1]["event"] == "stop"
    assert daemon.stderr == ""


def test_a_log_that_cannot_be_opened_is_named(site):
    path = site.directory / "missing" / "alertd.log"
    refused = site.run("run", overrides={"daemon": {"log": path}}, expect=78)
    assert f"cannot open the log {path}: No such file" in refused.stderr


def test_a_full_disk_loses_no_delivery_and_is_owned_up_to(site):
    path = site.directory / "alertd.log"
    path.symlink_to("/dev/full")
    site.add_many(20)
    daemon = site.spawn("run", overrides={"daemon": {"log": path}})
    site.mail.wait_for(20)
    site.web.wait_for(20)
    path.unlink()
    daemon.signal(signal.SIGHUP)
    dropped = wait_in_file(path, "log_dropped", level="error")
    assert int(dropped[0]["lines"]) > 1


def test_a_blocked_pipe_holds_up_neither_deliveries_nor_the_exit(site):
    site.add_many(20)
    reader, writer = os.pipe()
    with open(reader, "rb"), open(writer, "wb", buffering=0) as pipe:
        os.set_blocking(writer, False)
        while pipe.write(b"\n" * 4096):
            pass
        os.set_blocking(writer, True)
        site.run("once", stderr=pipe)
    assert len(site.mail.messages) == len(site.web.requests) == 20


def test_the_manual_has_every_field():
    sources = "".join(path.read_text() for path in (TOP / "src").rglob("*.c"))
    fields = set(re.findall(r'\b(?:TEXT|NUMBER)\("(\w+)"', sources))
    assert {"took_ms", "reason"} <= fields
    assert fields - set(re.findall(r"`(\w+)[`=]", (TOP / "docs/log.md").read_text())) == set()
