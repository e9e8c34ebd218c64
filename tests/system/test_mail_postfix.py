"""Through a real Postfix, into a mailbox."""

from harness.postfix import BANNED_SENDER, MAILBOX, PASSWORD, USER, Postfix
from harness.trial import try_channel
from harness.waiting import wait_until


def test_postfix_delivers_and_its_refusals_are_understood(authority, tmp_path):
    with Postfix(authority.issue()) as postfix:
        channel = {"type": "smtp", "url": f"smtp://localhost:{postfix.port}",
                   "ca_file": authority.ca_file, "from": "示例账单 <alerts@example.com>"}
        login = {"user": USER, "password": PASSWORD}
        ways = [login, {"tls": "none", "ca_file": None},
                login | {"url": f"smtps://localhost:{postfix.implicit_port}"}]
        for way in ways:
            assert "queued as" in try_channel(tmp_path, channel | way, to=MAILBOX).reply

        # Postfix gives the first three at RCPT.
        refusals = [try_channel(tmp_path, channel, to="nobody@example.com"),
                    try_channel(tmp_path, channel, to="ann@elsewhere.invalid"),
                    try_channel(tmp_path, channel | {"from": BANNED_SENDER}, to=MAILBOX),
                    try_channel(tmp_path, channel | login | {"password": "mistaken"}, to=MAILBOX)]

        wait_until(lambda: len(postfix.mailbox()) == len(ways), "the mailbox to fill")
        messages = postfix.mailbox()

    assert [(each.outcome, each.key) for each in refusals] == [
        ("refused", None), ("channel_fault", "user"), ("channel_fault", "from"),
        ("channel_fault", "password")]
    for mark in "TLSv1.3", f"Authenticated sender: {USER}":
        assert sorted(mark in each["Received"] for each in messages) == [False, True, True]
    for message in messages:
        assert message["From"] == "示例账单 <alerts@example.com>"
        assert "balance" in message.get_body(("plain",)).get_content()
