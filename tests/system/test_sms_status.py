"""`history --refresh` with Twilio, Aliyun and Tencent.

The requests expected here are those that the providers' own SDKs sent to a mock: twilio 6.3.1,
@alicloud/dysmsapi20170525 4.6.0 and tencentcloud-sdk-nodejs-sms 4.1.306.
"""

from datetime import datetime, timedelta, timezone

import pytest

from harness import providers
from harness.web import HANG_UP, Reply

MAINLAND = "+8613800000000"


def deliver(site, provider, script=None):
    site.add(phone=MAINLAND)
    site.web.script = script or getattr(providers, provider)
    run = site.run("once", overrides={
        "rule low_balance": {"channels": "sms"},
        "channel sms": {"body": None, "on_unknown": "skip", **providers.CHANNELS[provider]},
        "template low_balance": providers.TEMPLATES[provider]})
    return run.events("send")[0]["id"]


def refresh(site, script):
    site.web.script = script
    [delivery] = site.run("history", "--refresh", "--json").json()
    return delivery["remote_state"], delivery["remote_detail"]


@pytest.mark.parametrize("answer, expected", [
    (Reply(200, {"status": "sent", "error_code": None}), ("pending", "sent")),
    (Reply(200, {"status": "delivered"}), ("delivered", "delivered")),
    (Reply(200, {"status": "undelivered", "error_code": 30003, "error_message": "Unreachable"}),
     ("failed", "undelivered 30003 Unreachable")),
    (providers.twilio_error("20404", 404), ("not_found", "Refused")),
])
def test_twilio(site, answer, expected):
    deliver(site, "twilio")
    assert refresh(site, lambda request: answer) == expected
    sent, asked = site.web.requests
    assert (asked.method, asked.body) == ("GET", b"")
    assert asked.target == (f"/2010-04-01/Accounts/{providers.TWILIO_ACCOUNT}/Messages/"
                            f"{providers.TWILIO_SID}.json")
    assert asked.headers["authorization"] == sent.headers["authorization"]


def aliyun_records(*records):
    details = [{"OutId": id, "SendStatus": status, "ErrCode": code} for id, status, code in records]
    return lambda request: providers.aliyun(request,
                                            SmsSendDetailDTOs={"SmsSendDetailDTO": details})


def test_aliyun_is_asked_until_it_has_a_record_for_the_day_in_china(site):
    id = deliver(site, "aliyun")
    assert refresh(site, aliyun_records((id, 2, "MK:0001"))) == ("failed", "MK:0001")
    sent, asked = site.web.requests
    china = datetime.fromtimestamp(sent.time, timezone(timedelta(hours=8)))
    query = asked.query
    assert query.pop("SendDate") in {f"{china - timedelta(minutes=n):%Y%m%d}" for n in (0, 20)}
    assert query == {"BizId": providers.ALIYUN_BIZ_ID, "CurrentPage": "1", "PageSize": "50",
                     "PhoneNumber": "13800000000"}
    assert asked.headers["x-acs-action"] == "QuerySendDetails"


@pytest.mark.parametrize("statuses, state", [([], "not_found"), ([1, 2], "pending"),
                                             ([2, 3, 1], "delivered")])
def test_aliyun_finds_an_unknown_delivery_by_our_id(site, statuses, state):
    id = deliver(site, "aliyun", lambda request: HANG_UP)
    records = [("another", 3, "DELIVERED"), *((id, status, "") for status in statuses)]
    assert refresh(site, aliyun_records(*records))[0] == state
    assert "BizId" not in site.web.requests[1].query


@pytest.mark.parametrize("serial, status, expected", [
    (providers.TENCENT_SERIAL, "SUCCESS", ("delivered", "SUCCESS 说明")),
    (providers.TENCENT_SERIAL, "FAIL", ("failed", "FAIL 说明")),
    ("5000:2", "SUCCESS", ("pending", "no report from the carrier")),
])
def test_tencent(site, serial, status, expected):
    deliver(site, "tencent")
    reports = [{"SerialNo": "5000:1", "ReportStatus": "FAIL", "SessionContext": ""},
               {"SerialNo": serial, "ReportStatus": status, "Description": "说明"}]
    assert refresh(site, lambda request: providers.tencent(
        request, PullSmsSendStatusSet=reports)) == expected
    sent, asked = site.web.requests
    arguments = asked.json
    assert sent.time - 900 < arguments.pop("BeginTime") < sent.time
    assert arguments == {"Offset": 0, "Limit": 100, "PhoneNumber": MAINLAND,
                         "SmsSdkAppId": "1400000000"}
    assert asked.headers["x-tc-action"] == "PullSmsSendStatusByPhoneNumber"
