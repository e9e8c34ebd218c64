"""The port that faces the internet: its limits, and that it holds up nothing else."""

import json
import re
import resource
from contextlib import ExitStack

import pytest

from harness.http_client import listen
from harness.locks import TableLock
from harness.waiting import wait_until

SECRET = "a-secret-of-some-length"
FEEDBACK = f"/feedback/sms/{SECRET}"
MIB = 1 << 20


@pytest.fixture
def ports(site):
    site.configure({"channel sms": {"feedback_secret": SECRET}})
    site.add()
    return listen(site)


def start(site, **options):
    """Returns the daemon, and a report that its first SMS has arrived."""
    daemon = site.start(**options)
    sent = daemon.wait_for("send", channel="sms", status="sent")
    return daemon, {"delivery": sent["id"], "status": "delivered"}


def remote_state(site):
    return site.run("history", "--channel", "sms", "--json").json()[-1]["remote_state"]


def first_line(public, request):
    with public.connect() as client:
        client.sendall(request.encode())
        return client.recv(4096).decode().split("\r\n")[0]


def test_bad_requests_are_refused_and_change_nothing(site, ports):
    operator, public = ports
    daemon, report = start(site)
    for path in ("/", "/healthz", "/metrics", "/api/v1/status", "/console.css", "/feedback",
                 f"/feedback/email/{SECRET}", FEEDBACK + "x", FEEDBACK[:-1], "/unsubscribe/",
                 FEEDBACK + "%00", "/unsubscribe/%f"):
        assert public.post(path, report).status == 404, path
    assert operator.post(FEEDBACK, report).status == 404
    for body in (b"", b"{", b"\xff\x00", b"[" * 33 + b"]" * 33, b"[" * MIB):
        assert public.post(FEEDBACK, body).status == 400, body[:9]

    head = f"POST {FEEDBACK} HTTP/1.1\r\nHost: alertd\r\n"
    assert " 413 " in first_line(public, f"{head}Content-Length: {2 * MIB + 1}\r\n\r\n")
    chunks = iter([json.dumps(report).encode(), *[b" " * MIB] * 2])
    assert public.post(FEEDBACK, chunks).status == 413
    assert " 431 " in first_line(public, f"{head}Padding: {'x' * 17000}\r\n\r\n")
    assert " 400 " in first_line(public, "GET %00 HTTP/1.1\r\nHost: alertd\r\n\r\n")
    with public.connect() as client:
        client.sendall(f"{head}Content-Length: 999\r\n\r\n{json.dumps(report)}".encode())
    assert remote_state(site) is None

    assert public.post(FEEDBACK, json.dumps(report).ljust(2 * MIB)).status == 200
    assert remote_state(site) == "delivered"
    assert 'alertd_feedback_total{channel="sms",kind="delivered"} 1' in operator.get(
        "/metrics").text
    assert daemon.wait_for("request", port="public_listen")["status"] == "404"
    assert SECRET[:-1] not in daemon.stderr


def test_idle_connections_lock_nobody_out(site, ports):
    """Even where they outnumber the descriptors that alertd may have."""
    operator, public = ports
    daemon, report = start(site, overrides={"rule low_balance": {"interval": "1s"}},
                           wrapper=["prlimit", "--nofile=1024"])
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with ExitStack() as sockets:
        idle = [sockets.enter_context(port.connect()) for port in ports for _ in range(1100)]
        assert public.post(FEEDBACK, report).status == 200
        assert operator.get("/healthz").status == 200
        assert idle[0].recv(1) == b""
        daemon.wait_for("send", account=site.add(), status="sent", count=2)


def send(sockets, public, head, body=b""):
    client = sockets.enter_context(public.connect())
    client.sendall(f"{head}\r\nHost: alertd\r\n\r\n".encode() + body)
    return client


@pytest.mark.threads
def test_bad_tokens_need_no_ledger_and_one_link_leaves_room_for_others(site, ports):
    _, public = ports
    site.configure({"channel email": {"unsubscribe": "yes"}})
    daemon, report = start(site, wrapper=["prlimit", "--nofile=1024"])
    site.mail.wait_for(1)
    link = re.search(r"/unsubscribe/[\w-]+", site.mail.messages[0].text)[0]
    daemon.reload()
    body = json.dumps(report).encode()
    tables = site.value("SELECT string_agg('alertd.' || tablename, ', ') FROM pg_tables"
                        " WHERE schemaname = 'alertd' AND tablename ~ 'mute|link_key'")
    with ExitStack() as sockets:
        with TableLock(site.database, tables):
            for token in "/unsubscribe/x", link[:-2], link + "A":
                assert public.get(token).status == 404
            flood = [send(sockets, public, f"GET {link} HTTP/1.1") for _ in range(200)]
            assert flood[-1].recv(12) == b"HTTP/1.1 503"
            pushed = send(sockets, public,
                          f"POST {FEEDBACK} HTTP/1.1\r\nContent-Length: {len(body)}", body)
            assert public.get(link).status == 503
        assert pushed.recv(12) == flood[0].recv(12) == b"HTTP/1.1 200"


def test_stalled_uploads_give_way(site, ports):
    _, public = ports
    _, report = start(site)
    head = f"POST {FEEDBACK} HTTP/1.1\r\nContent-Length: {2 * MIB}"
    with ExitStack() as sockets:
        stalled = [send(sockets, public, head, b" " * (2 * MIB - 1)) for _ in range(4)]
        wait_until(lambda: not unread_bytes(public.port), "the uploads to be read")
        assert public.post(FEEDBACK, report).status == 200
        assert public.post(FEEDBACK, json.dumps(report).ljust(2 * MIB)).status == 200
        for client in stalled:
            client.sendall(b" ")
        assert b"HTTP/1.1 503" in [client.recv(12) for client in stalled]


def unread_bytes(port):
    with open("/proc/net/tcp") as table:
        rows = [row.split() for row in table if f":{port:04X} " in row]
    return sum(int(queue, 16) for row in rows for queue in row[4].split(":"))
