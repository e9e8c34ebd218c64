"""The `webhook` type: Standard Webhooks signatures, retries under one id, and `status_url`."""

import pytest

from harness.providers import webhook_is_signed
from harness.web import Reply

OLD = "whsec_ZXhhbXBsZS13ZWJob29rLXNlY3JldC0wMDAwMDAwMDE="
NEW = "whsec_ZXhhbXBsZS13ZWJob29rLXNlY3JldC0wMDAwMDAwMDI="


@pytest.fixture
def hook(site):
    """Runs one alert through a webhook with these keys."""
    def hook(expect=0, **keys):
        site.add(name='"张三"', email=None, phone=None)
        return site.run("once", expect=expect, overrides={
            "rule low_balance": {"channels": "hook"},
            "channel hook": {"type": "webhook", "url": site.web.url + "/hook", "secret": NEW,
                             "retry_delay": "20ms", **keys}})
    return hook


def test_every_attempt_is_signed_under_the_same_id(site, hook):
    site.web.script = lambda request: Reply(504 if len(site.web.requests) == 1 else 204)
    lines = hook(secret=f"{NEW} {OLD}").events("send")
    assert [line["status"] for line in lines] == ["retry", "sent"]
    assert len(site.web.requests) == 2
    for request in site.web.requests:
        assert request.headers["webhook-id"] == lines[0]["id"]
        assert webhook_is_signed(request, NEW) and webhook_is_signed(request, OLD)
        assert request.json.keys() == {"type", "timestamp", "data"}


def test_a_body_of_ones_own_is_what_is_signed(site, hook):
    hook(body='{"who": "{{name}}"}', **{"header.X-Team": "billing"})
    [request] = site.web.requests
    assert request.json == {"who": '"张三"'} and request.headers["x-team"] == "billing"
    assert webhook_is_signed(request, NEW) and not webhook_is_signed(request, OLD)


def test_without_a_secret_there_is_still_an_id(site, hook):
    [line] = hook(secret=None).events("send")
    [request] = site.web.requests
    assert request.headers["webhook-id"] == line["id"]
    assert "webhook-signature" not in request.headers


def test_a_receiver_that_is_gone_blames_nobody_and_cannot_leak_the_secret(site, hook):
    site.web.script = lambda request: Reply(410, f"retired {NEW}")
    [line] = hook(expect=75, retries=0).events("send")
    assert (line["status"], line["reply"]) == ("retry", "410 retired whsec_***=")


def test_a_secret_that_is_not_base64_is_refused_unseen(site, hook):
    run = hook(expect=78, secret="correct-horse")
    assert "whsec_" in run.stderr and "correct-horse" not in run.stderr


@pytest.mark.parametrize("answer, state, detail", [
    (Reply(200, {"status": "pending"}), "pending", None),
    (Reply(200, {"status": "DELIVERED", "detail": "50 points"}), "delivered", "50 points"),
    (Reply(200, {"status": "failed", "detail": "out of stock"}), "failed", "out of stock"),
    (Reply(404, "<h1>Not Found</h1>"), "not_found", None),
    (Reply(200, {"status": "splendid"}), None, None),
    (Reply(500, {"status": "failed"}), None, None),
])
def test_status_url(site, hook, answer, state, detail):
    site.web.script = lambda request: Reply(202, {"id": "a/b 7"})
    url = site.web.url + "/status/{{reference}}?id={{delivery}}&account={{account}}"
    [line] = hook(status_url=url).events("send")
    site.web.script = lambda request: answer
    [delivery] = site.run("history", "--refresh", "--json", expect=0 if state else 69).json()
    assert (delivery["remote_state"], delivery["remote_detail"] or None) == (state, detail)
    asked = site.web.requests[1]
    assert (asked.method, asked.target) == ("GET", f"/status/a%2Fb%207?id={line['id']}&account=1")
    assert webhook_is_signed(asked, NEW)
