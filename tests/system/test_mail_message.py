"""What arrives, as Python's own parser reads it."""

import email
import email.header
import email.utils
import random
import time

import pytest

from harness.relay import ENGINES, Relay
from harness.smtp import HANG_UP

SUBJECT = "您的账户余额已低于提醒阈值，请及时充值以免服务中断，感谢您一直以来的支持"
SENDER = "示例云计算（北京）有限公司计费与客户服务中心"


@pytest.fixture(params=ENGINES)
def relay(request, site, authority):
    server = site.use(Relay(request.param, authority.issue()))
    site.configure({"rule low_balance": {"channels": "email"}, "channel email": server.channel})
    return server


def decode(value):
    parts = email.header.decode_header(value.replace("\r\n", ""))
    return str(email.header.make_header(parts))


def mailboxes(message, header):
    """The default policy puts a space between a name's encoded words, against RFC 2047."""
    values = email.message_from_bytes(message.raw).get_all(header, [])
    return [(decode(name), address) for name, address in email.utils.getaddresses(values)]


def statuses(daemon):
    return [line["status"] for line in daemon.events("send")]


def test_a_retried_chinese_mail_is_ascii_and_keeps_its_message_id(site, relay):
    offered = []

    def refuse_once(step, session):
        if step == "dot":
            offered.append(session.message)
            return "451 4.3.0 later" if len(offered) == 1 else None

    relay.script = refuse_once
    site.add()
    began = int(time.time())

    daemon = site.run("once", overrides={
        "channel email": {"from": f"{SENDER} <alerts@example.com>"},
        "template low_balance": {"subject": SUBJECT}})

    assert statuses(daemon) == ["retry", "sent"]
    delivery = daemon.events("send")[0]["id"]
    assert [each.email["Message-ID"] for each in offered] == [f"<{delivery}@example.com>"] * 2
    [message] = relay.messages
    assert message.raw.isascii()
    assert message.subject == SUBJECT
    assert mailboxes(message, "From") == [(SENDER, "alerts@example.com")]
    assert began <= message.email["Date"].datetime.timestamp() <= time.time()
    assert message.email["Auto-Submitted"] == "auto-generated"


def test_the_answer_to_the_final_dot_decides(site, relay):
    def script(step, session):
        if step == "dot" and "user1@" in session.recipient:
            return "550 5.6.0 content refused"
        return session.reply("250 taken") or HANG_UP if step == "stored" else None

    relay.script = script
    refused, *others = site.add_many(8)

    daemon = site.run("once", overrides={"channel email": {"workers": 1}})

    assert {(int(line["account"]), line["status"], line["attempt"])
            for line in daemon.events("send")} == {
        (refused, "failed", "1"), *((id, "sent", "1") for id in others)}
    assert len(relay.messages) == len(others)


def test_any_text_decodes_to_what_was_put_in(site, relay):
    chance = random.Random(2045)
    pieces = ["word", " ", "a", ".", "\n", "\n.\n", "\t", "=?UTF-8?B?YQ==?=", "=", '"', "\\", ",",
              "<e@evil.example>", "\nBcc: e@evil.example", "--=_alternative", "é", "余额", "🙂"]

    def text(most):
        some = pieces[:chance.randint(1, len(pieces))]
        return "[" + "".join(chance.choices(some, k=chance.randint(0, most))) + "]"

    site.sql("ALTER TABLE accounts ADD body text")
    rows = [{"name": text(40), "body": text(chance.choice([20, 2000]))} for _ in range(40)]
    rows.append({"name": "long", "body": "余额 low\n" * 5000})
    expected = {f"user{site.add(**row)}@example.com": row for row in rows}

    site.run("once", overrides={
        "channel email": {"from": "{{name}} <alerts@example.com>"},
        "template low_balance": {"subject": "{{name}}", "text": "{{body}}", "html": "<p>余额"}})

    assert len(relay.messages) == len(rows)
    for message in relay.messages:
        row = expected[message.recipient]
        line = row["name"].replace("\n", " ").replace("\t", " ")
        assert (message.subject, message.text, message.html) == (line, row["body"], "<p>余额")
        assert mailboxes(message, "From") == [(line, "alerts@example.com")]
        assert "Bcc" not in message.email
        assert not any(part.defects for part in message.email.walk())


def test_several_recipients_are_one_delivery(site, relay):
    relay.script = lambda step, session: (
        "550 5.1.1 no such user" if step == "rcpt" and "gone" in session.recipient else None)
    site.add(email="gone@example.com; Ann <ann@example.com>, bo@example.com")

    assert statuses(site.run("once")) == ["sent"]

    assert [message.recipient for message in relay.messages] == [
        "ann@example.com", "bo@example.com"]
    assert [address for _, address in mailboxes(relay.messages[0], "To")] == [
        "gone@example.com", "ann@example.com", "bo@example.com"]


def test_bcc_gets_a_copy_that_no_header_shows(site, relay):
    site.add()

    site.run("once", overrides={"channel email": {"bcc": "audit@example.com"}})

    assert [message.recipient for message in relay.messages] == [
        "user1@example.com", "audit@example.com"]
    assert not any(b"audit" in message.raw for message in relay.messages)


@pytest.mark.parametrize("refusal", ["550 5.1.1 no such user", "451 4.3.0 later", HANG_UP])
def test_a_refused_bcc_neither_fails_nor_repeats_the_delivery(site, relay, refusal):
    relay.script = lambda step, session: (
        refusal if step == "dot" and "audit" in session.recipient else None)
    site.add()

    daemon = site.run("once", overrides={"channel email": {"bcc": "audit@example.com"}})

    assert statuses(daemon) == ["sent"]
    assert [message.recipient for message in relay.messages] == ["user1@example.com"]


def test_reply_to_is_left_out_when_its_value_is_not_one_address(site):
    site.sql("ALTER TABLE accounts ADD manager text")
    for manager in ["bo@example.com", None, "bo@example.com, e@evil.example"]:
        site.add(manager=manager)

    daemon = site.run("once", overrides={
        "channel email": {"reply_to": "Your manager <{{manager}}>"}})

    assert {each.recipient: mailboxes(each, "Reply-To") for each in site.mail.messages} == {
        "user1@example.com": [("Your manager", "bo@example.com")],
        "user2@example.com": [], "user3@example.com": []}
    assert "reply_to" in daemon.events("send", account=3, channel="email")[0]["reply"]
