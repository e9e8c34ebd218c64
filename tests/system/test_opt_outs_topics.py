"""An opt-out covers just what was asked: a link its topic, and STOP its number or account."""

import html
import re

import pytest

from harness.feedback import SECRET, Reporter, pipe, report_mail
from harness.http_client import ACT, grant_access, listen
from harness.producer import Producer
from harness.web import Reply

ANN = "user1@example.com"
ONE = "+15550000001"
RECEIPTS = {"route receipts": {"on": "paid", "accounts": "low_balance", "notify": "email"},
            "template receipts": {"subject": "Receipt", "text": "Thank you"}}


def link_in(mail):
    return re.search(r"/unsubscribe/[^>]*", re.sub(r"\s", "", mail.email["List-Unsubscribe"]))[0]


def words(reply):
    assert reply.status == 200
    body = reply.text.partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())


def verdicts(site, account=1):
    [explained] = site.run("explain", account, "--json").json()
    return {(rule["rule"], each["channel"]): each["verdict"]
            for rule in explained["rules"] for each in rule["channels"]}


def pay(site, daemon, account=1):
    """Gives the status with which a receipt ends."""
    before = len(daemon.events("send", route="receipts"))
    Producer(site.redis).push({"type": "paid", "account": account})
    daemon.wait_for("send", route="receipts", count=before + 1)
    return daemon.events("send", route="receipts")[-1]["status"]


@pytest.fixture
def public(site):
    endpoint = listen(site)[1]
    site.configure({"rule low_balance": {"channels": "email"},
                    "channel email": {"unsubscribe": "yes"}, **RECEIPTS})
    return endpoint


def test_a_link_stops_its_topic_on_every_channel_and_no_other(site, public):
    site.add()
    query = site.config["rule low_balance"]["query"]
    daemon = site.start({
        "channel post": site.config["channel email"] | {"from": "Post <post@example.com>"},
        "rule also": {"query": query, "channels": "post"},
        "rule apart": {"query": query, "channels": "post", "topic": "Credit"}})
    daemon.wait_for("send", status="sent", count=3)
    [alert] = [each for each in site.mail.messages if "Billing" in each.email["From"]]
    assert pay(site, daemon) == "sent"
    receipt = site.mail.messages[-1]

    assert ("From Example Billing To u***@example.com Stops receipts "
            "Not affected Account alerts, such as a low balance credit"
            in words(public.get(link_in(receipt))))
    public.post(link_in(receipt), "List-Unsubscribe=One-Click")
    assert pay(site, daemon) == "cancelled"
    assert set(verdicts(site).values()) == {"cooldown"}

    assert "Not affected credit Messages" in words(public.post(link_in(alert), "do=unsubscribe"))
    assert "as before" in words(public.post(link_in(receipt), "do=undo"))
    assert pay(site, daemon) == "sent"
    assert verdicts(site) == {("low_balance", "email"): "muted", ("also", "post"): "muted",
                              ("apart", "post"): "cooldown"}
    assert "for the topic alerts" in site.run("explain", 1).stdout


def test_a_list_a_digest_and_a_brand_each_have_their_own_links(site, public):
    site.add(email="ann@example.com, bo@example.com", name="Reseller")
    site.configure({
        "rule low_balance": {"brand_column": "name", "escalate.email": "sms"},
        "channel email": {"from": "{{name}} <alerts@example.com>", "bcc": "copy@example.com"},
        "channel staff": site.config["channel email"] | {"to": "bo@example.com"},
        "digest daily": {"rule": "low_balance", "at": "09:00", "notify": "staff"}})
    daemon = site.start()
    links = {mail.recipient: link_in(mail) for mail in site.mail.wait_for(3)
             if mail.recipient != "copy@example.com"}
    assert "From Reseller To b***" in words(public.post(links["bo@example.com"]))
    site.run("digest", "daily", "--send")
    assert "Stops daily" in words(public.get(link_in(site.mail.wait_for(4)[-1])))
    daemon.stop()

    site.run("reset", 1)
    site.run("once")
    assert [mail.recipient for mail in site.mail.messages[4:]] == [
        "ann@example.com", "copy@example.com"]
    daemon = site.start()
    public.post(links["ann@example.com"])
    daemon.stop()
    site.run("reset", 1)
    site.run("once")
    assert (len(site.mail.messages), site.web.requests) == (6, [])


def test_a_mute_and_an_opt_out_are_lifted_apart(site, public):
    site.add()
    daemon = site.start()
    link = link_in(site.mail.wait_for(1)[0])
    public.post(link)
    site.run("mute", 1, "email", "--for", "7d")
    site.run("mute", ANN, "email")

    lifted = site.run("unmute", 1, "email", "--json").json()
    assert "own opt-out stays" in lifted["message"] and lifted["muted"] and lifted["opted_out"]
    assert set(verdicts(site).values()) == {"muted"} and pay(site, daemon) == "sent"
    assert "is no longer muted on email." in site.run("unmute", 1, "email").stdout

    for target in 1, ANN:
        site.run("mute", target, "email")
        assert "Stop these messages?" in words(public.get(link))
        assert "You are unsubscribed" in words(public.post(link))
        page = words(public.post(link, "do=undo"))
        assert "still stopped" in page and "as before" not in page and "receipts" not in page
        assert set(verdicts(site).values()) == {"muted"}
        site.run("unmute", target, "email")
    assert set(verdicts(site).values()) == {"cooldown"}


def test_an_operator_mutes_one_topic(site):
    operator, _ = listen(site)
    grant_access(site)
    site.add()
    daemon = site.start({"rule low_balance": {"channels": "email"}, **RECEIPTS})
    daemon.wait_for("send", status="sent")
    assert "alerts, receipts" in site.run("mute", 1, "email", "--topic", "x", expect=64).stderr

    assert "for the topic receipts" in site.run("mute", 1, "email", "--topic", "Receipts").stdout
    assert pay(site, daemon) == "cancelled" and set(verdicts(site).values()) == {"cooldown"}
    path = "/api/v1/accounts/1/mutes/email?topic="
    assert operator.request("PUT", path + "alerts", token=ACT).json["topic"] == "alerts"
    assert not operator.request("DELETE", path + "receipts", token=ACT).json["muted"]
    assert pay(site, daemon) == "sent" and set(verdicts(site).values()) == {"muted"}

    site.run("mute", 1, "email")
    assert "of all topics stays" in site.run("unmute", 1, "email", "--topic", "alerts").stdout


def gateways(site, **fallbacks):
    """SMS channels, each with a provider of its own."""
    site.configure({f"channel {name}": site.config["channel sms"] | {
        "url": f"{site.web.url}/{name}", "fallback": fallback, "retry_every": "1s",
        "unsubscribed": "$status == 410"} for name, fallback in fallbacks.items()})


def test_stop_covers_a_chain_of_fallbacks_and_never_escalates(site):
    site.add()
    gateways(site, a="b", b="c", c=None, other=None)
    reporter = Reporter(site, "c")
    site.configure({"rule low_balance": {"channels": "a, b, other", "escalate.a": "email"}})
    daemon = site.start()
    daemon.wait_for("send", status="sent", count=3)
    reporter.push({"from": ONE, "text": "STOP"})
    site.run("reset", 1)
    site.run("once")
    assert [request.path for request in site.web.requests[3:]] == ["/other"]
    assert verdicts(site)["low_balance", "a"] == "muted" and not site.mail.messages

    reporter.push({"from": ONE, "text": "START"})
    site.run("once")
    assert sorted(request.path for request in site.web.requests[4:]) == ["/a", "/b"]


def test_a_providers_refusal_holds_on_channels_that_come_later(site):
    site.add()
    gateways(site, a=None, b=None)
    site.web.script = lambda request: Reply(410)
    site.run("once", overrides={"rule low_balance": {"channels": "b"}})

    site.configure({"channel a": {"fallback": "b"}, "channel twin": site.config["channel b"],
                    "rule low_balance": {"channels": "a, twin", "escalate.a": "email"}})
    site.run("once")
    assert len(site.web.requests) == 1 and not site.mail.messages


def test_a_number_that_staff_muted_on_the_fallback_waits_for_its_own_channel(site):
    site.add_many(12)
    gateways(site, a="b", b=None)
    site.configure({"rule low_balance": {"channels": "a"}})
    site.run("migrate")
    site.run("mute", ONE, "b")
    site.web.script = lambda request: Reply(401) if request.path == "/a" else None
    daemon = site.start()
    daemon.wait_for("send", account=2, status="sent")
    daemon.wait_for("send", account=1, status="deferred", reason=re.compile("on the fallback b"))

    site.web.script = lambda request: None
    daemon.wait_for("send", account=1, status="sent")
    assert {each.path for each in site.web.requests if each.json["to"] == ONE} == {"/a"}


def test_a_reply_at_the_one_url_of_an_account_covers_its_channels(site):
    site.add(phone="+8613800000000")
    public = listen(site)[1]
    site.web.script = lambda request: Reply(200, {"Code": "OK", "BizId": "1"})
    names = {"one": ("a", SECRET), "same_url": ("b", SECRET), "same_key": ("a", None),
             "other": ("c", SECRET + "2")}
    site.configure({f"channel {name}": {
        "type": "aliyun", "url": site.web.url, "access_key_id": key, "access_key_secret": key,
        "sign_name": name, "feedback_secret": secret} for name, (key, secret) in names.items()})
    site.configure({"rule low_balance": {"channels": ", ".join(names)},
                    "template low_balance": {f"{name}.template_id": "T" for name in names}})
    site.start().wait_for("send", status="sent", count=4)

    public.post(f"/feedback/one/{SECRET}", [{"phone_number": "13800000000", "content": "TD"}])

    site.run("reset", 1)
    site.run("once")
    assert len(site.web.requests) == 5
    assert [channel for (_, channel), verdict in verdicts(site).items()
            if verdict != "muted"] == ["other"]


def test_a_complaint_covers_every_topic_and_the_page_does_not_undo_it(site, public):
    site.add()
    daemon = site.start()
    daemon.wait_for("send", status="sent")
    [mail] = site.mail.messages
    pipe(site, report_mail(mail.delivery, ANN, "abuse"))
    assert "still stopped" in words(public.post(link_in(mail), "do=undo"))
    assert pay(site, daemon) == "cancelled"


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_one_click_needs_https(site, public, scheme):
    site.add()
    site.configure({"http": {"public_url": f"{scheme}://alerts.example.com"}})
    site.run("once")
    [mail] = site.mail.messages
    assert link_in(mail) and ("List-Unsubscribe-Post" in mail.email) == (scheme == "https")
    assert ("start with https://" in site.run("check", "--offline").stderr) == (scheme == "http")
