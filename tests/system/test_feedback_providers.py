"""Each provider's pushes. Twilio's SDK signs its own and Kannel is real; the others follow the
providers' documents."""

import json
import re
from urllib.parse import urlencode, urlsplit

import pytest
from twilio.request_validator import RequestValidator

from harness import providers
from harness.feedback import SECRET, Reporter, muted, remote_states, sent_ids
from harness.http_client import listen
from harness.kannel import PASSWORD, USER, Kannel
from harness.waiting import wait_until

MAINLAND = "+8613800000000"


def use(site, provider):
    site.web.script = getattr(providers, provider)
    site.configure({"template low_balance": providers.TEMPLATES[provider]})
    return Reporter(site, "sms", body=None, **providers.CHANNELS[provider])


def test_twilio_behind_a_proxy(site):
    site.add(phone=MAINLAND)
    reporter = use(site, "twilio")
    daemon = site.start({"http": {"public_url": "https://alerts.example.com/alertd"}})
    sent_ids(daemon, 1)
    callback = urlsplit(site.web.requests[0].form["StatusCallback"])._replace(fragment="").geturl()

    def post(url, token=providers.SECRET, **form):
        signature = RequestValidator(token).compute_signature(url, form)
        return reporter.public.post(url.partition("/alertd")[2], urlencode(form),
                                    headers={"X-Twilio-Signature": signature} if token else {})

    status = {"MessageSid": providers.TWILIO_SID, "MessageStatus": "undelivered", "To": MAINLAND}
    assert [post(callback, token, **status).status for token in ("another", "")] == [403, 403]
    assert post(callback.replace("alerts.", ""), **status).status == 403
    assert remote_states(site) == [None]
    assert post(callback, **status).status == 200
    assert remote_states(site) == ["failed"]

    def reply(sid, text):
        answer = post(callback.partition("?")[0], MessageSid=sid, From=MAINLAND, Body=text)
        assert (answer.headers["Content-Type"], answer.text) == ("text/xml", "<Response/>")
        return muted(site)

    assert reply("SM1", "不要 & stop?") == []
    assert reply("SM2", "Stop") == [MAINLAND]
    assert reply("SM3", "START") == []
    assert reply("SM2", "Stop") == []
    daemon.wait_for("feedback", kind="stop", account="1")


def test_aliyun_and_a_stop_that_holds_for_every_account(site):
    site.add(phone=MAINLAND)
    reporter = use(site, "aliyun")
    daemon = site.start({"rule low_balance": {"interval": "1s"}})
    [delivery] = sent_ids(daemon, 1)
    number = {"phone_number": "13800000000"}
    answer = reporter.push([{**number, "success": True, "out_id": delivery}])
    assert (answer.json, remote_states(site)) == ({"code": 0, "msg": "ok"}, ["delivered"])

    reporter.push([{**number, "content": "退订", "send_time": "2026-01-05 09:00:02"},
                   {**number, "content": "START", "send_time": "2026-01-05 09:00:01"}])
    site.add(phone=MAINLAND)
    daemon.wait_for("scan", due="2")
    assert len(site.web.requests) == 1
    reporter.push([{**number, "content": "START", "send_time": "2026-01-05 09:00:03"}])
    daemon.wait_for("send", account="2", status="sent")


def test_tencent_reports_before_its_id_is_known_and_across_a_restart(site):
    site.add(phone=MAINLAND)
    reporter = use(site, "tencent")
    status = {"nationcode": "86", "mobile": "13800000000", "report_status": "FAIL",
              "errmsg": "MK:0001", "sid": providers.TENCENT_SERIAL}
    site.web.script = lambda request: site.web.stall() or providers.tencent(request)
    daemon = site.start()
    site.web.wait_for(1)
    answer = reporter.push([status, status | {"sid": "another"}])
    assert answer.json == {"result": 0, "errmsg": "OK"}
    site.web.release()
    daemon.stop()
    site.start()
    wait_until(lambda: remote_states(site) == ["failed"], "the early report")

    site.sql("UPDATE alertd.early_report SET received_at = now() - interval '1 h'")
    wait_until(lambda: not site.sql("SELECT 1 FROM alertd.early_report"), "the other one to go")


def test_kannel_pushes_a_report_and_a_stop(site):
    site.add(phone="+12025550100")
    reporter = Reporter(site, "sms", body=None, type="kannel", user=USER, password=PASSWORD,
                        **{"from": "Example"})
    kannel = site.use(Kannel(reporter.url))
    kannel.connect_smsc()
    daemon = site.start({"channel sms": {"url": kannel.url}})
    daemon.wait_for("feedback", kind="delivered", id=sent_ids(daemon, 1)[0])
    kannel.receive("12025550100", "Stop")
    daemon.wait_for("feedback", kind="stop")
    assert (remote_states(site), muted(site)) == (["delivered"], ["+12025550100"])


@pytest.mark.parametrize("country_code, customer, sender", [
    (1, "+16465550143", "6465550143"), (86, "+8613800138000", "13800138000"),
    (1, "+6465550143", "6465550143")])
def test_kannels_stop_mutes_the_reading_that_was_sent_to(site, country_code, customer, sender):
    site.add(phone=customer)
    reporter = Reporter(site, "sms", body=None, type="kannel", user=USER, password=PASSWORD,
                        country_code=country_code, **{"from": "Example"})
    kannel = site.use(Kannel(reporter.url))
    kannel.connect_smsc()
    daemon = site.start({"channel sms": {"url": kannel.url}})
    daemon.wait_for("feedback", kind="delivered")
    kannel.receive(sender, "Stop. Thanks")
    daemon.wait_for("feedback", kind="stop", account="1")
    assert muted(site) == [customer]


def test_a_flood_of_strangers_reports_is_capped_and_never_rewritten(site):
    site.add(phone=MAINLAND)
    reporter = use(site, "tencent")
    status = {"nationcode": "86", "mobile": "13800000000", "report_status": "FAIL"}
    site.web.script = lambda request: site.web.stall() or providers.tencent(request)
    daemon = site.start()
    site.web.wait_for(1)
    reporter.push([status | {"sid": providers.TENCENT_SERIAL}]
                  + [status | {"sid": f"other{i}"} for i in range(10_099)])
    daemon.wait_for("feedback_ignored", level="warn", reason=re.compile(".*too many.*"))
    versions = "SELECT id, xmin::text FROM alertd.early_report ORDER BY id"
    kept = site.sql(versions)
    assert len(kept) == 10_000

    site.web.release()
    wait_until(lambda: len(site.sql(versions)) < 10_000, "our own report to count")
    assert (remote_states(site), site.sql(versions)) == (["failed"], kept[1:])


def ses(mail, kind):
    recipient = [{"emailAddress": mail.recipient}]
    notice = {"delivered": {"delivery": {"recipients": [mail.recipient]}},
              "failed": {"bounce": {"bounceType": "Permanent", "bouncedRecipients": recipient}},
              "complaint": {"complaint": {"complainedRecipients": recipient}}}[kind]
    return {"Type": "Notification",
            "Message": json.dumps({"mail": {"messageId": f"0100-{mail.delivery[::-1]}"}, **notice})}


def sendgrid(mail, kind):
    event = {"delivered": "delivered", "failed": "bounce", "complaint": "spamreport"}[kind]
    return [{"event": event, "email": mail.recipient.upper(),
             **json.loads(mail.email["X-SMTPAPI"])["unique_args"]}]


def mailgun(mail, kind):
    return {"event-data": {
        "event": kind.replace("complaint", "complained"), "severity": "permanent",
        "recipient": mail.recipient,
        "message": {"headers": {"message-id": mail.email["Message-ID"].strip("<>")}}}}


def postmark(mail, kind):
    record = {"delivered": {"RecordType": "Delivery", "Recipient": mail.recipient},
              "failed": {"RecordType": "Bounce", "Type": "HardBounce", "Email": mail.recipient},
              "complaint": {"RecordType": "SpamComplaint", "Email": mail.recipient}}[kind]
    return record | {"Metadata": {"alertd": mail.email["X-PM-Metadata-alertd"]}}


def test_mail_services(site):
    services = {service.__name__: service for service in (ses, sendgrid, mailgun, postmark)}
    site.add_many(3)
    _, public = listen(site)
    site.configure({f"channel {name}": {**site.config["channel email"], "feedback_format": name,
                                        "feedback_secret": SECRET} for name in services})
    site.mail.script = lambda step, session: (
        f"250 Ok 0100-{session.message.delivery[::-1]}" if step == "stored" else None)
    daemon = site.start({"rule low_balance": {"channels": ", ".join(services)}})
    daemon.wait_for("send", status="sent", count=12)
    mails = {mail.delivery: mail for mail in site.mail.messages}

    def push(name, body):
        assert public.post(f"/feedback/{name}/{SECRET}", body).status == 200

    for line in daemon.events("send"):
        for kind in "delivered", ["delivered", "failed", "complaint"][int(line["account"]) - 1]:
            push(line["channel"], services[line["channel"]](mails[line["id"]], kind))
    assert remote_states(site) == ["delivered"] * 4 + ["failed"] * 4 + ["delivered"] * 4
    assert muted(site) == ["user3@example.com"] * 5  # `email` sends through the same server

    url = site.web.url + "/confirm?Token=1"
    push("ses", {"Type": "SubscriptionConfirmation", "SubscribeURL": url})
    daemon.wait_for("feedback", kind="subscription", url=url)
    assert not site.web.requests


@pytest.mark.own_postgres(**{"shared_preload_libraries": "auto_explain",
                             "auto_explain.log_min_duration": 0,
                             "auto_explain.log_nested_statements": "on"})
def test_a_report_finds_its_delivery_by_index(site, postgres):
    site.add(phone=MAINLAND)
    reporter = use(site, "tencent")
    site.run("migrate")
    set_up = len(postgres.log)
    sent_ids(site.start({"channel sms": {"confirm_after": "1h"}}), 1)
    reporter.push({"nationcode": "86", "mobile": "13800000000", "report_status": "FAIL",
                   "sid": providers.TENCENT_SERIAL})
    wait_until(lambda: "using delivery_confirm" in postgres.log, "a look for questions")
    scans = re.findall(r"(?:Scan using (\w+)|Seq Scan) on (?:delivery|recipient)\b.*\n\s*(.*)",
                       postgres.log[set_up:])
    assert {"delivery_reference", "recipient_reference"} <= {index for index, _ in scans}
    # A rule's scan may read the small index of the undelivered whole.
    assert {index for index, step in scans if not step.startswith("Index Cond")
            } <= {"delivery_undelivered"}
