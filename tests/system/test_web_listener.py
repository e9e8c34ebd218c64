"""The operator's port: probes, metrics, and how ports follow the config."""

import signal
import socket
import subprocess
from contextlib import ExitStack

import pytest

from harness.faults import Dam
from harness.http_client import Endpoint, listen
from harness.locks import TableLock
from harness.ports import is_listening
from harness.waiting import wait_until


def samples(text):
    return dict(line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))


def listening_sockets(daemon):
    with open("/proc/net/tcp") as table:
        listening = {f"socket:[{row.split()[9]}]" for row in table if row.split()[3] == "0A"}
    held = subprocess.run(["find", f"/proc/{daemon.pid}/fd", "-printf", "%l\n"], text=True,
                          capture_output=True).stdout.split()
    return len(listening.intersection(held))


@pytest.mark.threads
def test_ports_follow_reloads_and_keep_their_connections(site):
    daemon = site.start()
    assert listening_sockets(daemon) == 0
    first, second = Endpoint(site), Endpoint(site)
    site.configure({"http": {"listen": first.address}})
    daemon.reload()
    assert daemon.wait_for("listen", port="listen")["address"] == first.address
    assert listening_sockets(daemon) == 1

    with first.connect() as kept:
        for _ in range(2):
            kept.sendall(b"HEAD /healthz HTTP/1.1\r\nHost: alertd\r\n\r\n")
            assert kept.recv(4096).startswith(b"HTTP/1.1 200")
            assert daemon.reload()["status"] == "applied"
            assert first.get("/metrics").status == 200

    with socket.create_server(("127.0.0.1", 0)) as taken:
        site.configure({"http": {"listen": f"127.0.0.1:{taken.getsockname()[1]}"}})
        assert "Address already in use" in daemon.reload()["reason"]
        assert first.get("/readyz").status == 200
        assert "[http] listen: cannot listen on" in site.run("run", expect=None).stderr
        site.run("once")

    site.configure({"http": {"listen": second.address}})
    daemon.reload()
    daemon.wait_for("listen", address=second.address)
    assert second.get("/healthz").status == 200
    wait_until(lambda: not is_listening(first.port), "the old port to close")
    site.configure({"http": None})
    daemon.reload()
    wait_until(lambda: listening_sockets(daemon) == 0, "the port to close")


@pytest.mark.own_postgres
def test_probes_tell_of_the_process_and_not_of_its_stores(site, postgres):
    operator, _ = listen(site)
    site.add()
    postgres.stop()
    daemon = site.spawn("run")
    daemon.wait_for("down", peer="postgres")
    assert (operator.get("/healthz").status, operator.get("/readyz").status) == (200, 503)
    assert samples(operator.get("/metrics").text)['alertd_service_up{service="postgres"}'] == "0"

    dam = Dam(site)
    postgres.start()
    daemon.wait_for("ready")
    assert operator.get("/readyz").status == 200
    dam.wait_for(1)
    daemon.signal(signal.SIGTERM)
    wait_until(lambda: operator.get("/readyz").status == 503, "readiness to end")
    assert operator.get("/healthz").status == 200
    dam.open()
    daemon.wait()


def test_metrics_are_the_commands_gauges_and_this_daemons_counts(site):
    operator, _ = listen(site)
    site.add_many(3)
    daemon = site.start()
    daemon.wait_for("scan")
    daemon.wait_for("send", status="sent", count=6)
    reply = operator.get("/metrics")
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    subprocess.run(["promtool", "check", "metrics"], input=reply.body, check=True)
    served = samples(reply.text)
    assert samples(site.run("status", "--prometheus").stdout).items() <= served.items()
    assert served['alertd_sends_total{channel="sms",status="sent"}'] == "3"
    for status in "retry", "failed", "unknown", "expired", "cancelled", "deferred":
        assert served[f'alertd_sends_total{{channel="sms",status="{status}"}}'] == "0"
    for kind in "delivered", "failed", "complaint", "unsubscribed", "stop", "start", "reply":
        assert served[f'alertd_feedback_total{{channel="sms",kind="{kind}"}}'] == "0"
    assert served['alertd_attempt_duration_seconds_count{channel="email"}'] == "3"
    assert served['alertd_queued_to_sent_seconds_bucket{channel="sms",le="900"}'] == "3"

    assert [operator.get(path).status for path in ("/", "/api/v1/status", "/%ff")] == [
        404, 404, 404]
    assert operator.post("/healthz").headers["Allow"] == "GET"


def test_requests_that_wait_for_the_ledger_hold_up_neither_probes_nor_the_exit(site):
    operator, _ = listen(site)
    daemon = site.start()
    with TableLock(site.database, "alertd.channel"), ExitStack() as sockets:
        waiting = [sockets.enter_context(operator.connect()) for _ in range(5)]
        for client in waiting:
            client.sendall(b"GET /metrics HTTP/1.1\r\nHost: alertd\r\n\r\n")
        assert operator.get("/healthz").status == 200
        daemon.stop()
        assert all(client.recv(4096).startswith(b"HTTP/1.1 ") for client in waiting)
