"""What a report does, shown with alertd's own format."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.feedback import SECRET, Reporter, muted, remote_states, sent_ids
from harness.waiting import wait_until
from harness.web import HANG_UP, Reply

OWN_EVENTS = {
    "channel app": {"type": "redis_list", "list": "app"},
    "route tell": {"on": "alert.delivered, alert.undelivered, account.muted", "notify": "app"},
}


def report(delivery, status, **more):
    return {"delivery": delivery, "status": status, **more}


def own_events(site, count):
    wait_until(lambda: site.redis.client.llen("app") >= count, f"{count} events")
    assert site.value("SELECT count(*) FROM alertd.event") == count
    return [json.loads(text) for text in site.redis.client.lrange("app", 0, -1)]


@pytest.mark.threads
def test_each_report_has_its_effect_once_however_often_it_comes(site):
    site.add_many(4)
    reporter = Reporter(site, "sms")
    daemon = site.start(OWN_EVENTS)
    first, second, third, fourth = sent_ids(daemon, 4)
    batch = [report(first, "delivered"), report(first, "failed"), report("nobody", "failed"),
             report(second, "failed", detail="+15550000002 is off"), {"status": "failed"},
             report(third, "unsubscribed"), report(fourth, "delayed"),
             report(fourth, "failed", address="+15550000001")]
    with ThreadPoolExecutor(4) as threads:
        replies = list(threads.map(reporter.push, [batch, batch[::-1]] * 4))

    assert replies[0].json == {"read": 7, "unreadable": 1,
                               "problem": "delivery is missing, or not a string"}
    assert remote_states(site) == ["delivered", "failed", None, None]
    assert muted(site) == ["+15550000003"]
    events = {event["type"]: event for event in own_events(site, 3)}
    assert events["alert.delivered"]["delivery"] == first
    assert events["alert.undelivered"].items() >= {
        "delivery": second, "account": "2", "rule": "low_balance", "channel": "sms"}.items()
    assert events["account.muted"].items() >= {
        "account": "3", "address": "+15550000003", "reason": "unsubscribed"}.items()
    daemon.wait_for("feedback", id=fourth, kind="delayed")
    assert [line["kind"] for line in daemon.events("feedback", id=second)] == ["failed"]
    assert "5550000002" not in daemon.stderr and SECRET not in daemon.stderr
    assert 'alertd_feedback_total{channel="sms",kind="failed"}' in reporter.operator.get(
        "/metrics").text
    [lost] = site.run("history", "--status", "undelivered", "--json").json()
    assert (lost["id"], lost["status"]) == (second, "sent")


def test_a_failed_address_is_not_tried_again_until_it_is_corrected(site):
    site.add()
    reporter = Reporter(site, "sms")
    daemon = site.start({"rule low_balance": {"interval": "1s"}})
    reporter.push(report(*sent_ids(daemon, 1), "failed"))
    daemon.wait_for_next("scan", suppressed="1")
    site.update(1, phone="+15550000009")
    assert [each.json["to"] for each in site.web.wait_for(2)] == ["+15550000001", "+15550000009"]


def test_what_is_refused_changes_nothing(site):
    site.add()
    reporter = Reporter(site, "sms")
    site.configure({"channel other": site.config["channel sms"]})
    good = json.dumps(report(*sent_ids(site.start(), 1), "failed"))
    for path in reporter.path + "x", reporter.path[:-1], f"/feedback/email/{SECRET}":
        assert reporter.public.post(path, good).status == 404
    assert reporter.public.get(reporter.path).status == 405
    for body in "", f"[{good}, ", f"[{good}, {'[' * 33}{']' * 33}]", good.replace("failed", "lost"):
        reporter.push(body, expect=400)
    assert reporter.public.post(f"/feedback/other/{SECRET}", good).status == 200
    assert remote_states(site) == [None]


@pytest.mark.own_postgres
def test_a_report_must_come_again_while_the_ledger_is_down(site, postgres):
    site.add()
    reporter = Reporter(site, "sms")
    news = report(*sent_ids(site.start(), 1), "delivered")
    postgres.stop()
    reporter.push(news, expect=503)
    postgres.start()
    wait_until(lambda: reporter.public.post(reporter.path, news).status == 200)
    assert remote_states(site) == ["delivered"]


@pytest.mark.parametrize("answer", [Reply(), HANG_UP], ids=["accepted", "unknown"])
def test_a_report_may_outrun_the_answer_to_its_send(site, answer):
    site.add()
    reporter = Reporter(site, "sms")
    site.web.script = lambda request: (
        reporter.push(report(request.json["id"], "delivered")) and answer)
    site.start().wait_for("send")
    assert site.sql("SELECT status, remote_state, attempts FROM alertd.history") == [
        ("sent", "delivered", 1)]
    assert site.sql("TABLE alertd.queue") == []
    assert len(site.web.requests) == 1


def test_a_report_settles_a_send_in_doubt_but_not_one_that_was_refused(site):
    site.add_many(2)
    reporter = Reporter(site, "sms", retry_delay="1h")
    site.web.script = lambda request: HANG_UP if request.json["to"].endswith("1") else Reply(400)
    daemon = site.start()
    ids = [daemon.wait_for("send", account=account)["id"] for account in "12"]
    reporter.push([report(ids[0], "delivered"), report(ids[1], "failed")])
    first, second = site.sql("SELECT h.status, remote_state, due_at FROM alertd.history h"
                             " LEFT JOIN alertd.queue ON delivery = id ORDER BY h.account")
    assert first == ("sent", "delivered", None)
    assert second[0] != "sent" and second[1] is None


def test_each_address_of_a_list_has_its_own_report(site):
    phones = ["+15550000001", "+15550000002"]
    site.add(phone=", ".join(phones))
    reporter = Reporter(site, "sms")
    is_reported = threading.Event()

    def script(request):
        if not is_reported.is_set():
            reporter.push(report(request.json["id"], "failed", address=phones[0]))
            is_reported.set()

    site.web.script = script
    daemon = site.start()
    delivery = daemon.wait_for("feedback", kind="failed")["id"]
    assert remote_states(site) == ["pending"]
    reporter.push(report(delivery, "failed", address=phones[1]))
    assert remote_states(site) == ["failed"]
    assert len(site.web.requests) == 2
    wait_until(lambda: not site.sql("SELECT 1 FROM alertd.early_report"), "the early report to go")


def test_a_list_has_failed_if_its_rest_is_refused_after_a_failure(site):
    site.add(phone="+15550000001, +15550000002")
    reporter = Reporter(site, "sms", retry_delay="1h", refused="$status == 404")
    site.web.script = lambda request: Reply(500 if request.json["to"].endswith("2") else 200)
    daemon = site.start()
    [delivery] = sent_ids(daemon, 1)
    reporter.push(report(delivery, "failed", address="+15550000001"))
    assert remote_states(site) == ["pending"]
    site.web.script = lambda request: Reply(404)
    site.run("retry", delivery)
    wait_until(lambda: remote_states(site) == ["failed"], "the list to fail")


def test_confirm_after_asks_until_the_answer_is_final(site):
    site.add_many(3)
    answers = {"/1": [Reply(200, {"status": "delivered"})],
               "/2": [Reply(500), Reply(200, {"status": "failed"})],
               "/3": [Reply(200, {"status": "pending"}), Reply(200, {"status": "delivered"})]}
    site.web.script = lambda request: answers[request.path].pop(0) if request.path != "/" else None
    daemon = site.start({"rule low_balance": {"channels": "hook"},
                         "channel hook": {"type": "webhook", "url": site.web.url + "/",
                                          "status_url": site.web.url + "/{{account}}",
                                          "confirm_after": "1s"}})
    daemon.wait_for("feedback", by="question", count=4)
    assert remote_states(site) == ["delivered", "failed", "delivered"]
    site.sql("UPDATE alertd.delivery SET confirm_at = now()")
    wait_until(lambda: not site.value("SELECT count(confirm_at) FROM alertd.delivery"))
    assert len(site.web.requests) == 3 + 5
