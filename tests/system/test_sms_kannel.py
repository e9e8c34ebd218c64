"""The `kannel` type against a real Kannel, down to what its SMSC receives."""

import pytest

from harness.kannel import DENIED_NUMBER, PASSWORD, USER, Kannel
from harness.trial import PHONE, try_channel
from harness.waiting import wait_until


def channel(kannel, **keys):
    return {"type": "kannel", "url": kannel.url, "user": USER, "password": PASSWORD,
            "from": "Example", **keys}


@pytest.fixture(scope="module")
def kannel():
    with Kannel() as gateway:
        gateway.connect_smsc()
        yield gateway


def test_texts_arrive_whole_in_both_encodings(site, kannel):
    texts = {"+12025550101": ("Low: €5 & 100% {é}", "utf-8", 1),
             "+8613800000000": ("余额不足：12.50元 " * 9 + "😀", "utf-16-be", 2)}
    for number, (text, _, _) in texts.items():
        site.add(phone=number, name=text)
    run = site.run("once", overrides={"channel sms": {"body": None, **channel(kannel)},
                                      "template low_balance": {"sms": "{{name}}"}})
    for number, (text, encoding, count) in texts.items():
        parts = kannel.wait_for(number, count)
        assert b"".join(part.payload for part in parts).decode(encoding) == text
        assert {part.sender for part in parts} == {"Example"}
    first, second = run.events("send", channel="sms", reply="202 0: Accepted for delivery")
    wait_until(lambda: all(f"[ACT:{line['id']}]" in kannel.access_log for line in (first, second)),
               "the delivery ids in Kannel's access log")


@pytest.mark.parametrize("keys, to, outcome, key", [
    ({"password": "a-wrong-password"}, PHONE, "channel_fault", "password"),
    ({"from": None}, PHONE, "channel_fault", "from"),
    ({}, DENIED_NUMBER, "refused", None),
])
def test_refusals(tmp_path, kannel, keys, to, outcome, key):
    report = try_channel(tmp_path, channel(kannel, **keys), to=to)
    assert (report.outcome, report.key) == (outcome, key)


def test_the_url_may_name_the_path(tmp_path, kannel):
    right = try_channel(tmp_path, channel(kannel, url=kannel.url + "/cgi-bin/sendsms"))
    wrong = try_channel(tmp_path, channel(kannel, url=kannel.url + "/elsewhere"))
    assert right.outcome == "accepted"
    assert (wrong.outcome, wrong.key) == ("channel_fault", "url")


def test_what_kannel_queues_for_an_absent_smsc_is_accepted(tmp_path):
    with Kannel() as kannel:
        report = try_channel(tmp_path, channel(kannel), {"sms": "Later"})
        assert report.outcome == "accepted" and "Queued" in report.reply
        kannel.connect_smsc()
        assert [part.payload for part in kannel.wait_for(PHONE)] == [b"Later"]
