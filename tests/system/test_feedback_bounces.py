"""Reports that come as mail: through a pipe, and from a real Postfix into a real Dovecot."""

import base64
import re
import socket
import socketserver
import threading

import pytest

from harness.dovecot import PASSWORD, USER, Dovecot
from harness.feedback import muted, pipe, remote_states, report_mail, sent_ids
from harness.postfix import MAILBOX, Postfix
from harness.relay import Relay
from harness.web import Reply, WebServer

AWAY = b"Auto-Submitted: auto-replied\nSubject: Away\n\nBack on Monday. {7}\n"


def test_a_dry_run_needs_no_config(site):
    site.config_file.write_text(f"[redis]\nurl = {site.redis.url}\n[no such section]\n")
    assert pipe(site, report_mail("d", "a@example.com") + b"x" * 1_000_000, "--dry-run",
                "--json").json() == [{"kind": "bounce", "recipient": "a@example.com",
                                      "status": "5.2.2"}]
    assert pipe(site, AWAY, "--dry-run").stdout == "other\n"


def test_the_pipe_records_only_what_names_a_delivery_and_its_address(site):
    site.add_many(2)
    site.configure({"rule low_balance": {"channels": "email"},
                    "channel email": {"bcc": "archive@example.com"}})
    copied = b"Feedback-Type: abuse\nOriginal-Rcpt-To: archive@example.com"
    first, second = sent_ids(site.run("once"), 2)
    for mail in (AWAY, report_mail(first, "user1@example.com", "delayed"),
                 report_mail(first, "user2@example.com"), report_mail("x", "user1@example.com"),
                 report_mail(first, "user2@example.com", "abuse"),
                 report_mail(first, "archive@example.com"),
                 report_mail(first, "user1@example.com", "abuse").replace(
                     b"Feedback-Type: abuse", copied)):
        pipe(site, mail)
    assert (remote_states(site), muted(site)) == ([None, None], [])

    [line] = pipe(site, report_mail(first, "User1@example.com")).events("feedback", id=first)
    assert "is full" in line["detail"] and "ser1@" not in line["detail"]
    pipe(site, report_mail(second, "user2@example.com", "abuse"))
    assert (remote_states(site), muted(site)) == (["failed", None], ["user2@example.com"])

    site.configure({"postgres": {"url": "host=/nonexistent"}})
    pipe(site, report_mail(second, "user2@example.com"), expect=75)


def test_a_report_on_a_mail_to_one_address_need_not_name_it(site):
    site.add_many(3)
    site.add(email=", ".join(f"{i}@example.com" for i in range(50)))
    site.configure({"rule low_balance": {"channels": "email"}})
    forwarded, piped, redacted, team = sent_ids(site.run("once"), 4)
    assert len(site.mail.messages) == 53

    pipe(site, report_mail(forwarded, "home@elsewhere.example"))
    pipe(site, "From: MAILER-DAEMON\nSubject: Undeliverable\n\nA pipe has failed.\n\n"
               f"Message-ID: <{piped}@example.com>\n".encode())
    pipe(site, report_mail(redacted, "redacted", "abuse"))
    assert not pipe(site, report_mail(team, "home@elsewhere.example")).events("feedback")
    [line] = pipe(site, report_mail(team, "49@example.com", "abuse")).events("feedback")

    assert line["kind"] == "complaint"
    assert remote_states(site) == ["failed", "failed", None, None]
    assert muted(site) == ["49@example.com", "user3@example.com"]


@pytest.mark.threads
def test_postfix_bounces_into_dovecot_and_an_sms_follows(site, authority):
    dovecot = site.use(Dovecot(authority.issue()))
    postfix = site.use(Postfix(authority.issue(), bounce_into=dovecot.directory))
    with dovecot.connect() as client:
        for mail in AWAY, report_mail("x", "user1@example.com"), AWAY + b"x\n" * 200_000:
            client.append("INBOX", None, None, mail)
    site.add()
    daemon = site.start({
        "rule low_balance": {"channels": "email", "escalate.email": "sms"},
        "channel email": {"url": f"smtp://localhost:{postfix.port}", "tls": None,
                          "envelope_from": MAILBOX, "ca_file": authority.ca_file,
                          "bounce_url": f"imaps://localhost:{dovecot.tls_port}/INBOX",
                          "bounce_user": USER, "bounce_password": PASSWORD, "bounce_every": "1s"}})

    daemon.wait_for("feedback", kind="failed", by="mail", detail=re.compile("5.1.1 unknown user.*"))
    daemon.wait_for("send", channel="sms", status="sent")
    assert [request.json["to"] for request in site.web.requests] == ["+15550000001"]
    with dovecot.connect() as client:
        client.select("INBOX", readonly=True)
        assert client.search(None, "UNSEEN") == ("OK", [b"1 2 3 4"])
    daemon.stop()
    assert not site.run("once").events("feedback_ignored"), "the mailbox was read from its start"


def test_a_mailbox_that_cannot_be_read_is_an_outage(site, authority):
    dovecot = site.use(Dovecot(authority.issue()))
    site.add()
    daemon = site.start({"channel email": {
        "bounce_url": f"imap://127.0.0.1:{dovecot.port}/R%C3%BCck%20post", "bounce_user": USER,
        "bounce_password": "a-wrong-password", "bounce_every": "1s"}})
    assert "bounce_password" in daemon.wait_for("down", peer="mailbox", name="email")["reason"]
    with dovecot.connect() as client:
        client.create('"R&APw-ck post"')
        client.append('"R&APw-ck post"', None, None, report_mail(
            daemon.wait_for("send", channel="email")["id"], "user1@example.com"))
    site.configure({"channel email": {"bounce_password": PASSWORD}})
    daemon.reload()
    daemon.wait_for("feedback", kind="failed")
    daemon.wait_for("up", peer="mailbox")


def test_a_mailbox_that_offers_kerberos_is_read_with_the_password(site, authority):
    settings = "imap_capability = IMAP4rev1 AUTH=GSSAPI"
    dovecot = site.use(Dovecot(authority.issue(), settings))
    site.add()
    [sent] = sent_ids(site.run("once", overrides={"rule low_balance": {"channels": "email"}}), 1)
    with dovecot.connect() as client:
        for _ in range(3):
            client.append("INBOX", None, None, report_mail("old", "a@example.com"))
        client.append("INBOX", None, None, (
            "From: MAILER-DAEMON@example.com\nSubject: failure notice\n\n<user1@example.com>:\n"
            f"No such user.\n\n--- A copy follows.\n\nMessage-ID: <{sent}@example.com>\n").encode())
    run = site.run("once", overrides={"channel email": {
        "bounce_url": f"imap://127.0.0.1:{dovecot.port}/INBOX", "bounce_user": USER,
        "bounce_password": PASSWORD}})
    assert run.events("feedback", kind="failed", id=sent)
    assert [line["count"] for line in run.events("feedback_ignored")] == ["3"]


class StrictMailbox(socketserver.StreamRequestHandler):
    """Lets in only a token, like Microsoft 365, and wants ID before EXAMINE, like NetEase."""

    def handle(self):
        self.wfile.write(b"* OK\r\n")
        done = set()
        for line in self.rfile:
            tag, command = line.split()[:2]
            is_good, data = command != b"EXAMINE" or {b"AUTHENTICATE", b"ID"} <= done, b""
            if command == b"CAPABILITY":
                data = b"* CAPABILITY IMAP4rev1 ID AUTH=XOAUTH2\r\n"
            elif command == b"LOGIN":
                is_good = False
            elif command == b"AUTHENTICATE":
                self.wfile.write(b"+ \r\n")
                is_good = base64.b64decode(self.rfile.readline()) == (
                    b"user=bounces\1auth=Bearer token\1\1")
            elif command == b"UID":
                mail = report_mail("x", "a@example.com")
                data = b"* 1 FETCH (UID 1 BODY[]<0> {%d}\r\n%s)\r\n" % (len(mail), mail)
            done.add(command if is_good else None)
            self.wfile.write(data + tag + (b" OK\r\n" if is_good else b" NO\r\n"))


def test_a_mailbox_is_read_with_the_channels_token_and_told_our_name(site, authority):
    certificate = authority.issue()
    issuer = site.use(WebServer(lambda request: Reply(200, {"access_token": "token"}),
                                tls=(certificate.cert_file, certificate.key_file)))
    relay = site.use(Relay("libesmtp-starttls", certificate))
    with socketserver.TCPServer(("127.0.0.1", 0), StrictMailbox) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        site.configure({"channel email": relay.channel | {
            "user": "us", "password": None, "oauth_url": issuer.url, "oauth_client_id": "app",
            "oauth_client_secret": "secret", "bounce_user": USER, "bounce_password": PASSWORD,
            "bounce_url": f"imap://127.0.0.1:{server.server_address[1]}/INBOX"}})
        assert "only tokens" in site.run("once").wait_for("down", peer="mailbox")["reason"]
        site.configure({"channel email": {"bounce_password": None}})
        site.run("once").wait_for("feedback_ignored", count=1)
        server.shutdown()


def test_a_silent_mailbox_delays_neither_alerts_nor_the_stop(site):
    site.add()
    with socket.create_server(("127.0.0.1", 0)) as server:
        daemon = site.start({"channel email": {
            "bounce_url": f"imap://127.0.0.1:{server.getsockname()[1]}/INBOX", "timeout": "5m",
            "bounce_user": USER, "bounce_password": PASSWORD}})
        with server.accept()[0]:
            site.mail.wait_for(1)
            daemon.stop()
    assert not daemon.events("down")
