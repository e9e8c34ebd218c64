"""alertd emit."""

import json

import pytest

from harness.web import Reply

EVENT = '{"type": "paid", "id": "S1", "account": 1, "amount": 12345678901234567890.10}'


@pytest.fixture
def site(site):
    site.configure({"route grant": {"on": "paid", "notify": "points, coupons"},
                    "channel points": {"type": "webhook", "url": site.web.url + "/points"},
                    "channel coupons": {"type": "webhook", "url": site.web.url + "/coupons"}})
    return site


def emit_input(site, content, **options):
    path = site.directory / "event.json"
    path.write_bytes(content)
    with path.open() as file:
        return site.run("emit", "-", stdin=file, **options)


def test_an_event_is_queued_as_it_was_typed(site):
    site.configure({"postgres": {"url": "host=/nonexistent"}})
    site.run("emit", EVENT)
    emit_input(site, EVENT.encode() + b"\r\n")
    assert site.redis.client.lrange("alertd:events", 0, -1) == [EVENT, EVENT]
    site.redis.stop()
    site.run("emit", EVENT, expect=69)


def test_what_is_no_event_is_not_queued(site):
    def of_size(size):
        return json.dumps({"a": "x" * (size - 9)}).encode()

    for content in (b"", b"{type: 1}", b"[]", b'{"a": 1}\0', of_size(256 * 1024 + 1),
                    b"{}" + b" " * 300_000 + b"x"):
        assert "refused" in emit_input(site, content, expect=65).stderr
    assert site.redis.client.dbsize() == 0
    emit_input(site, of_size(256 * 1024) + b"\n")


def test_wait_withdraws_what_failed_and_repeats_only_that(site):
    def statuses(expect):
        report = site.run("emit", EVENT, "--wait", "--json", expect=expect).json()
        return report["repeat"], {row["channel"]: row["status"] for row in report["deliveries"]}

    site.web.script = lambda request: Reply(503) if request.path == "/coupons" else None
    assert statuses(75) == (False, {"points": "sent", "coupons": "withdrawn"})
    site.web.script = lambda request: None
    assert statuses(0) == (True, {"points": "sent", "coupons": "sent"})
    assert "seen before" in site.run("emit", EVENT, "--wait").stdout
    assert sorted(request.path for request in site.web.requests) == [
        "/coupons", "/coupons", "/points"]

    site.run("emit", EVENT.replace("S1", "S2"), "--wait")
    rows = site.run("history", "--event", "S1", "--rule", "grant", "--json").json()
    assert sorted(row["attempts"] for row in rows) == [1, 2]


def test_wait_gives_the_reason_for_a_dead_event(site):
    assert "route" in site.run("emit", '{"type": "other"}', "--wait", expect=65).stderr
