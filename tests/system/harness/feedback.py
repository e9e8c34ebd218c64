"""Sends alertd what providers and mail servers would."""

import tempfile
from typing import Any

from .daemon import Daemon
from .http_client import Reply, listen
from .site import Site

SECRET = "example-feedback-secret"


class Reporter:
    """Gives `channel` a feedback URL, and makes it the rule's only one."""

    def __init__(self, site: Site, channel: str, **keys: object) -> None:
        self.operator, self.public = listen(site)
        self.path = f"/feedback/{channel}/{SECRET}"
        self.url = self.public.url + self.path
        site.configure({"rule low_balance": {"channels": channel},
                        f"channel {channel}": {"feedback_secret": SECRET, **keys}})

    def push(self, body: Any, expect: int = 200) -> Reply:
        reply = self.public.post(self.path, body)
        assert reply.status == expect, reply.text
        return reply


def sent_ids(daemon: Daemon, count: int, status: str = "sent") -> list[str]:
    """Waits for that many sends, and gives their deliveries in the order of the accounts."""
    daemon.wait_for("send", status=status, count=count)
    lines = sorted(daemon.events("send", status=status), key=lambda line: int(line["account"]))
    return [line["id"] for line in lines]


def remote_states(site: Site) -> list[str | None]:
    """In the order of the accounts."""
    return [state for state, in site.sql(
        "SELECT remote_state FROM alertd.delivery WHERE event IS NULL ORDER BY account::int, id")]


def muted(site: Site) -> list[str]:
    return [address for address, in site.sql("SELECT address FROM alertd.mute"
                                             " WHERE is_of_address ORDER BY 1")]


def report_mail(delivery: str, address: str, action: str = "failed") -> bytes:
    """A bounce, a delay notice, or with the action "abuse" a complaint."""
    report = ("message/feedback-report\n\nFeedback-Type: abuse" if action == "abuse" else
              "message/delivery-status\n\nReporting-MTA: dns; example.com\n\n"
              f"Final-Recipient: rfc822; {address}\nAction: {action}\nStatus: 5.2.2\n"
              f"Diagnostic-Code: smtp; 552 <{address}> is full")
    return ("From: MAILER-DAEMON@example.com\nContent-Type: multipart/report; boundary=b\n\n"
            f"--b\n\nSorry.\n--b\nContent-Type: {report}\n"
            "--b\nContent-Type: text/rfc822-headers\n\n"
            f"To: {address}\nMessage-ID: <{delivery}@example.com>\n--b--\n").encode()


def pipe(site: Site, mail: bytes, *options: str, expect: int = 0) -> Daemon:
    """Runs `alertd bounce` on a mail."""
    with tempfile.TemporaryFile() as file:
        file.write(mail)
        file.seek(0)
        return site.run("bounce", *options, stdin=file, expect=expect)
