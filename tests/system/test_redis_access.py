"""The ways to reach Redis, and what is said when one is closed."""

import re
import socket
import ssl
from pathlib import Path

import pytest

from harness.redis import Redis, Sentinel
from harness.waiting import PATIENCE, wait_until

MANUAL = Path(__file__).parents[2] / "docs/redis.md"


def assert_reaches(site, redis, **settings):
    site.add()
    site.configure({"redis": settings})
    site.run("check")
    assert not site.run("once").events("down")
    assert len(redis.client.keys("alertd:cooldown:*")) == 2


def refusal(site, **settings):
    check = site.run("check", overrides={"redis": settings}, expect=69)
    return check.stdout + check.stderr


def test_unix_socket(site):
    assert_reaches(site, site.redis, url=site.redis.unix_url)


def test_password(site):
    redis = site.use(Redis(password="open %s sesame"))
    assert "NOAUTH" in refusal(site, url=redis.url)
    said = refusal(site, password="hunter2")
    assert "WRONGPASS" in said and "hunter2" not in said
    assert_reaches(site, redis, password="open %s sesame")


def test_an_acl_user_needs_only_the_documented_commands(site):
    table = MANUAL.read_text().split("|---|---|\n| Connecting")[1].split("| On a Sentinel")[0]
    commands = [f"+{name.replace(' ', '|')}" for name in re.findall("`([A-Z ]+)`", table)]
    site.redis.command("ACL", "SETUSER", "alertd", "on", ">secret", "~alertd:*", "~out", *commands)
    site.configure({"channel out": {"type": "redis_list", "list": "out"},
                    "route forward": {"on": "ping", "notify": "out"}})
    assert_reaches(site, site.redis, url=site.redis.url.replace("//", "//alertd:secret@"))

    client = site.redis.client
    client.flushall()
    client.hset("alertd:cooldown:low_balance:email:1", "by", "cron")
    client.zadd("alertd:events:batches", {"abandoned": 0})
    client.rpush("alertd:events:batch:abandoned", "not JSON")
    daemon = site.start()
    daemon.wait_for("scan")
    wait_until(lambda: client.info("clients")["blocked_clients"], "alertd to wait for events")
    client.lpush("alertd:events", '{"type": "ping"}')
    daemon.wait_for("send", channel="out", status="sent")
    daemon.stop()
    assert client.llen("alertd:events:dead") == 1
    assert client.acl_log() == []


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
def test_tls(site, authority, host):
    redis = site.use(Redis(tls=authority.issue(host)))
    assert_reaches(site, redis, url=f"rediss://{host}:{redis.port}", ca_file=authority.ca_file)


@pytest.mark.parametrize("name, expired, trusted, reason", [
    ("other.example", False, True, "hostname mismatch"),
    ("127.0.0.1", False, True, "hostname mismatch"),
    ("localhost", True, True, "expired"),
    ("localhost", False, False, "unable to get local issuer")])
def test_a_bad_certificate_is_refused(site, authority, name, expired, trusted, reason):
    redis = site.use(Redis(tls=authority.issue(name, expired=expired)))
    assert reason in refusal(site, url=f"rediss://localhost:{redis.port}",
                             ca_file=authority.ca_file if trusted else None)


def test_tls_sends_the_server_name(site, authority):
    names = []
    context: ssl.SSLContext = authority.issue().server_context()
    context.sni_callback = lambda connection, name, context: names.append(name)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        check = site.spawn("check", overrides={"redis": {
            "url": f"rediss://localhost:{listener.getsockname()[1]}",
            "ca_file": authority.ca_file}})
        context.wrap_socket(listener.accept()[0], server_side=True).close()
    check.wait(69)
    assert names == ["localhost"]


@pytest.mark.parametrize("sentinel_password", [None, "secret"])
def test_a_sentinel_gets_the_password_only_if_it_asks(site, sentinel_password):
    redis = site.use(Redis(password="secret"))
    sentinel = site.use(Sentinel(redis, "sentinel auth-pass main secret",
                                 password=sentinel_password))
    assert_reaches(site, redis, url=None, sentinels=sentinel.address, master="main",
                   password="secret")


def test_check_names_the_wrong_server(site):
    replica = site.use(Redis(replica_of=site.redis))
    sentinel = site.use(Sentinel(replica))
    assert "is a replica" in refusal(site, url=replica.url)
    assert "is a replica" in refusal(site, url=None, sentinels=sentinel.address, master="main")
    assert "no master is called other" in refusal(site, master="other")
