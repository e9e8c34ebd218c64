"""XOAUTH2, against a mock of the token endpoint."""

import pytest

from harness.relay import USER, Relay
from harness.trial import try_channel
from harness.web import Reply, WebServer

SECRET = "client&secret"
TOKEN = "eyJ" + "x" * 2000


@pytest.fixture
def certificate(authority):
    return authority.issue()


@pytest.fixture
def issuer(certificate):
    with WebServer(lambda request: Reply(200, {"access_token": TOKEN, "expires_in": 3599}),
                   tls=(certificate.cert_file, certificate.key_file)) as server:
        yield server


@pytest.fixture
def relay(certificate, issuer):
    with Relay("libesmtp-starttls", certificate, users={USER: TOKEN},
               mechanisms=("LOGIN", "XOAUTH2")) as server:
        server.channel |= {"password": None, "oauth_url": issuer.url + "/token",
                           "oauth_client_id": "app", "oauth_client_secret": SECRET,
                           "oauth_scope": "https://mail.example/.default"}
        yield server


def send_all(site, relay, count, **keys):
    site.add_many(count, sms_enabled=False)
    keys = relay.channel | {"messages_per_connection": 1} | keys
    return site.run("once", overrides={"channel email": keys})


@pytest.mark.threads
def test_all_workers_share_one_token(site, relay, issuer):
    send_all(site, relay, 12)

    assert [message.user for message in relay.messages] == [USER] * 12
    assert [request.form for request in issuer.requests] == [{
        "grant_type": "client_credentials", "client_id": "app", "client_secret": SECRET,
        "scope": "https://mail.example/.default"}]


def test_an_expired_token_is_renewed(site, relay, issuer):
    issuer.script = lambda request: Reply(200, {"access_token": TOKEN, "expires_in": "0.001"})

    send_all(site, relay, 3, workers=1)

    assert len(issuer.requests) == len(relay.messages) == 3


@pytest.mark.threads
def test_a_refused_token_is_renewed(site, relay, issuer):
    tokens = iter(["revoked"])
    issuer.script = lambda request: Reply(200, {"access_token": next(tokens, TOKEN),
                                                "expires_in": 3599})

    daemon = send_all(site, relay, 2)

    assert daemon.events("send", status="retry")
    assert len(daemon.events("send", status="sent")) == len(relay.messages) == 2


@pytest.mark.parametrize("reply,key", [
    (Reply(401, {"error": "invalid_client", "error_description": f"not {SECRET}"}),
     "oauth_client_secret"),
    (Reply(400, {"error": "invalid_scope"}), "oauth_scope"),
    (Reply(200, "<html>"), "oauth_url"),
])
def test_no_token_is_the_channels_fault(relay, issuer, tmp_path, reply, key):
    issuer.script = lambda request: reply

    result = try_channel(tmp_path, relay.channel)

    assert (result.outcome, result.key) == ("channel_fault", key)
    assert SECRET not in result.output
    assert not relay.connections


def test_the_token_is_never_offered_as_a_password(relay, tmp_path):
    relay.mechanisms = ("PLAIN", "LOGIN")

    result = try_channel(tmp_path, relay.channel)

    assert (result.outcome, result.reply) == (
        "channel_fault", "the server does not offer AUTH XOAUTH2")
    assert not {"AUTH", "MAIL"} & set(relay.commands)
