"""Connections to an HTTP gateway: reuse, TLS, deadlines, and never a repeat that nobody sees."""

import socket

import pytest

from harness.certificates import Authority
from harness.trial import try_channel
from harness.web import HANG_UP, Reply, WebServer


@pytest.fixture(autouse=True)
def sms_alone(request):
    if "site" in request.fixturenames:
        request.getfixturevalue("site").configure({"rule low_balance": {"channels": "sms"},
                                                   "channel sms": {"workers": 1}})


def secure(certificate):
    return WebServer(tls=(certificate.cert_file, certificate.key_file))


@pytest.mark.threads
def test_each_worker_keeps_its_connection(site, authority):
    web = site.use(secure(authority.issue()))
    site.add_many(60)
    site.run("once", overrides={"channel sms": {"url": web.url, "ca_file": authority.ca_file,
                                                "workers": 3}})
    assert len({request.json["to"] for request in web.requests}) == len(web.requests) == 60
    assert web.connections <= 3


@pytest.mark.parametrize("method", ["POST", "GET"])
def test_a_request_that_a_reused_connection_swallows_is_not_repeated(site, method):
    site.add_many(3)
    site.web.script = lambda request: HANG_UP if len(site.web.requests) == 2 else None
    run = site.run("once", overrides={"channel sms": {
        "url": site.web.url + "/?to={{to}}", "method": method, "body": None, "on_unknown": "skip"}})
    first, swallowed, last = site.web.requests
    assert swallowed.connection == first.connection
    assert last.query != swallowed.query
    assert [line["status"] for line in run.events("send")] == ["sent", "unknown", "sent"]


@pytest.mark.parametrize("tls", [False, True])
def test_a_connection_closed_while_idle_costs_nothing(site, authority, tls):
    web = site.use(secure(authority.issue())) if tls else site.web
    web.script = lambda request: Reply(close=True)
    site.add()
    daemon = site.start({"rule low_balance": {"interval": "1s"},
                         "channel sms": {"url": web.url,
                                         "ca_file": authority.ca_file if tls else None}})
    daemon.wait_for("send")
    web.wait_until_idle()
    site.add()
    assert daemon.wait_for("send", count=2)["status"] == "sent"


def test_retry_after_delays_the_next_attempt(site):
    site.add()
    site.web.script = lambda request: (
        Reply(429, headers={"Retry-After": "1"}) if len(site.web.requests) == 1 else None)
    site.start().wait_for("send", status="sent")
    first, second = site.web.requests
    assert second.time - first.time >= 0.99
    assert second.json["id"] == first.json["id"]


def test_a_silent_gateway_leaves_the_outcome_unknown(tmp_path):
    with WebServer() as web:
        web.script = lambda request: web.stall()
        report = try_channel(tmp_path, {"type": "http", "url": web.url, "timeout": "1s"})
    assert (report.outcome, report.key) == ("unknown", "timeout")


def test_a_request_that_never_left_is_the_channels_fault(tmp_path):
    with WebServer() as web:
        web.stop()
        refused = try_channel(tmp_path, {"type": "http", "url": web.url + "/?key=hunter2"})
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"https://127.0.0.1:{mute.getsockname()[1]}"
        no_handshake = try_channel(tmp_path, {"type": "http", "url": url, "timeout": "1s"})
    for report in refused, no_handshake:
        assert (report.outcome, report.key) == ("channel_fault", "url")
    assert "hunter2" not in refused.reply


@pytest.mark.parametrize("flaw", ["no ca_file", "another authority", "another name", "expired"])
def test_nothing_goes_to_an_unverified_server(tmp_path, authority, flaw):
    names = ["sms.example"] if flaw == "another name" else []
    ca_file = {"no ca_file": None,
               "another authority": Authority(tmp_path).ca_file}.get(flaw, authority.ca_file)
    with secure(authority.issue(*names, expired=flaw == "expired")) as web:
        report = try_channel(tmp_path, {"type": "http", "url": web.url, "ca_file": ca_file})
    assert (report.outcome, report.key) == ("channel_fault", "ca_file")
    assert not web.requests


def test_check_connects_and_sends_nothing(site):
    site.run("check")
    assert (site.web.connections, site.web.requests) == (1, [])
    site.web.stop()
    site.run("check", expect=69)
