"""Mail goes only to the configured server, and never in clear text unless the config says so."""

import pytest

from harness.certificates import Authority
from harness.relay import ENGINES, Relay, answer
from harness.trial import try_channel

engines = pytest.mark.parametrize("route", ENGINES)
starttls = pytest.mark.parametrize("route", ["libesmtp-starttls", "libcurl-starttls"])


def assert_nothing_was_disclosed(relay, result, key):
    assert (result.outcome, result.key) == ("channel_fault", key)
    assert not {"AUTH", "MAIL"} & set(relay.commands)


@engines
def test_the_configured_name_is_sent_and_checked(route, authority, tmp_path):
    names = []
    with Relay(route, authority.issue("localhost"), tls13=False) as relay:
        relay.context.sni_callback = lambda connection, name, context: names.append(name)
        url = relay.url.replace("127.0.0.1", "localhost")

        assert try_channel(tmp_path, relay.channel | {"url": url}).outcome == "accepted"

    assert names == ["localhost"]
    assert relay.messages[0].tls == "TLSv1.2"


@engines
@pytest.mark.parametrize("host,certified", [("localhost", "127.0.0.1"), ("127.0.0.1", "localhost")])
def test_a_certificate_for_another_name_is_refused(route, host, certified, authority, tmp_path):
    with Relay(route, authority.issue(certified)) as relay:
        url = relay.url.replace("127.0.0.1", host)
        result = try_channel(tmp_path, relay.channel | {"url": url})

    assert_nothing_was_disclosed(relay, result, "url")
    assert result.reply == f"the server's certificate is not for {host}"


@engines
def test_a_certificate_from_another_authority_is_refused(route, authority, tmp_path):
    with Relay(route, Authority(tmp_path).issue()) as relay:
        result = try_channel(tmp_path, relay.channel | {"ca_file": authority.ca_file})

    assert_nothing_was_disclosed(relay, result, "ca_file")


@engines
def test_an_expired_certificate_is_refused(route, authority, tmp_path):
    with Relay(route, authority.issue(expired=True)) as relay:
        result = try_channel(tmp_path, relay.channel)

    assert_nothing_was_disclosed(relay, result, "ca_file")
    assert "expired" in result.reply


@starttls
@pytest.mark.parametrize("step,reply", [
    ("ehlo", "250-mock.test\n250 AUTH PLAIN"),
    ("ehlo", "502 5.5.2 HELO only"),
    ("starttls", "554 5.7.0 not now"),
])
def test_starttls_is_never_optional(route, step, reply, authority, tmp_path):
    def script(at, session):
        return None if "HELO" in session.commands else answer(step, reply)(at, session)

    with Relay(route, authority.issue(), script=script) as relay:
        result = try_channel(tmp_path, relay.channel)

    assert_nothing_was_disclosed(relay, result, "tls")


@starttls
def test_clear_text_behind_starttls_does_not_pass_for_protected(route, authority, tmp_path):
    script = answer("starttls", "220 go ahead\n250-mock.test\n250 AUTH PLAIN")
    with Relay(route, authority.issue(), script=script) as relay:
        result = try_channel(tmp_path, relay.channel)

    assert result.outcome == "channel_fault"
    assert not {"AUTH", "MAIL"} & set(relay.commands)


def test_implicit_tls_to_a_starttls_port_names_tls(authority, tmp_path):
    with Relay("libesmtp-starttls", authority.issue()) as relay:
        result = try_channel(tmp_path, relay.channel | {"tls": "implicit"})

    assert_nothing_was_disclosed(relay, result, "tls")


def test_a_home_that_cannot_be_searched_does_not_stop_starttls(authority, tmp_path):
    """stat() below /dev/null fails with more than "not found", as under systemd's ProtectHome."""
    with Relay("libesmtp-starttls", authority.issue()) as relay:
        result = try_channel(tmp_path, relay.channel, env={"HOME": "/dev/null"})

    assert result.outcome == "accepted"
