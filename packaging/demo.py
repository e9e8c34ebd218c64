"""What packaging/demo shows, on the private servers of the tests' harness."""

import argparse
import secrets
import signal
import sys
import textwrap
from pathlib import Path

from harness.daemon import Daemon
from harness.http_client import Endpoint
from harness.postgres import Postgres
from harness.redis import Redis
from harness.site import Site
from harness.waiting import wait_until

ACCOUNTS = Path(__file__).parents[1] / "sql/examples/accounts.sql"
BOUNCE = """\
From: MAILER-DAEMON@example.com
Subject: Undelivered Mail Returned to Sender
Content-Type: multipart/report; report-type=delivery-status; boundary=part

--part
Content-Type: message/delivery-status

Reporting-MTA: dns; mail.example.com

Final-Recipient: rfc822; {recipient}
Action: failed
Status: 5.2.2
Diagnostic-Code: smtp; 552 5.2.2 Mailbox full

--part
Content-Type: text/rfc822-headers

Message-ID: {message_id}

--part--
"""


def heading(text: str) -> None:
    print(f"\n\033[1m{text}\033[0m" if sys.stdout.isatty() else f"\n== {text}", flush=True)


def show(text: str) -> None:
    print(textwrap.indent(text.rstrip(), "  "), flush=True)


class Tour:
    """Shows what is new in the log and at the receivers since it last looked."""

    def __init__(self, site: Site, daemon: Daemon) -> None:
        self._site = site
        self._daemon = daemon
        self._lines = self._mails = self._texts = 0

    def show_log(self) -> None:
        new = self._daemon.stderr.splitlines()[self._lines:]
        self._lines += len(new)
        show("\n".join(new))

    def show_messages(self) -> None:
        for mail in self._site.mail.messages[self._mails:]:
            heading(f"Mail to {mail.recipient}: {mail.subject}")
            show(mail.text or "")
            self._mails += 1
        for request in self._site.web.requests[self._texts:]:
            heading(f"SMS to {request.json['to']}")
            show(request.json["text"])
            self._texts += 1

    def wait_for_sends(self, **scan: int) -> None:
        """Waits for such a scan, then until all that the scans have queued is sent."""
        self._daemon.wait_for("scan", **scan)
        queued = sum(int(line["queued"]) for line in self._daemon.events("scan"))
        assert queued, f"alertd queued nothing\n{self._daemon.transcript()}"
        self._daemon.wait_for("send", status="sent", count=queued)


def show_accounts(site: Site) -> None:
    columns = ("id", "name", "balance", "threshold", "email", "phone")
    rows = site.sql(f"SELECT {', '.join(columns)} FROM accounts ORDER BY id")
    for row in [columns, *rows]:
        cells = ["-" if cell is None else str(cell) for cell in row]
        show("{:<4}{:<18}{:>8}{:>11}  {:<24}{}".format(*cells))


def show_a_bounce(site: Site, daemon: Daemon, tour: Tour) -> None:
    heading("A reload sets channels = email and escalate.email = sms. Account 5 runs low")
    site.configure({"rule low_balance": {"channels": "email", "escalate.email": "sms"}})
    daemon.reload()
    site.add(id=5, name="Example Florist", email="florist@example.com", phone="+1 212 555 0105")
    daemon.wait_for("send", account=5, channel="email", status="sent")
    tour.show_log()

    heading("Its mailbox is full. The mail server pipes the bounce to alertd bounce")
    mail = site.mail.messages[-1]
    bounce = site.directory / "bounce.eml"
    bounce.write_text(BOUNCE.format(recipient=mail.recipient, message_id=mail.email["Message-ID"]))
    with bounce.open() as pipe:
        site.run("bounce", stdin=pipe)
    daemon.wait_for("send", account=5, channel="sms", status="sent")
    tour.show_log()
    sms = site.web.requests[-1].json
    heading(f"So an SMS goes to {sms['to']}")
    show(sms["text"])

    heading("alertd history 5: the whole story")
    show(site.run("history", 5).stdout)


def show_other_kinds(site: Site, daemon: Daemon) -> None:
    heading("A reload adds two rules: kind = quota and kind = expiry")
    site.sql("""CREATE TABLE api_keys AS SELECT 101 AS id, 'Production key' AS account_label,
        'Example Bakery' AS name, 'bakery@example.com' AS email, 8500 AS used, 10000 AS quota,
        date_trunc('month', now()) + interval '1 month' AS resets_at,
        date_trunc('hour', now()) + interval '5 days' AS expires_at""")
    seen = len(site.mail.messages)
    site.configure({f"rule {kind}": {"kind": kind, "query": "SELECT * FROM api_keys",
                                     "channels": "email"} for kind in ("quota", "expiry")})
    daemon.reload()
    daemon.wait_for("send", account=101, status="sent", count=2)
    for mail in site.mail.messages[seen:]:
        heading(f"So {mail.recipient} reads: {mail.subject}")
        show(mail.text or "")


def show_a_run_out(site: Site) -> None:
    heading("Account 1 runs out, and a new account 6 is at zero before any scan has found it low")
    site.update(1, balance=0)
    site.add(id=6, name="Example Studio", email="studio@example.com", balance=0)
    wait_until(lambda: site.sql("SELECT 1 FROM alertd.episodes WHERE account IN ('1', '6')"
                                " HAVING count(ran_out_at) = 2"), "the run-outs")

    heading("alertd warned 1 --notice 0s: billing asks before it cuts the customer off")
    show(site.run("warned", 1, "--notice", "0s").stdout)
    heading("alertd report --run-outs --notice 0s: who was warned before they ran out")
    show(site.run("report", "--run-outs", "--notice", "0s").stdout)


def serve_console(site: Site, daemon: Daemon) -> None:
    """Returns only by a signal's exception."""
    console = Endpoint(site)
    token = secrets.token_urlsafe(18)
    site.configure({"http": {"listen": console.address},
                    "access demo": {"token": token, "role": "act"}})
    daemon.reload()
    daemon.wait_for("listen")
    heading("The console is open until you press Ctrl-C. Look for account 5")
    show(f"Address: {console.url}/\nToken:   {token}\n\nTo make something happen:\n"
         f"psql {site.database.url} -c 'UPDATE accounts SET balance = 50 WHERE id = 5'")
    while True:
        signal.pause()


def demonstrate(site: Site, stays: bool) -> None:
    heading("The accounts")
    show_accounts(site)
    site.configure({"daemon": None, "rule low_balance": {"interval": "2s"},
                    "channel email": {"retry_delay": None}, "channel sms": {"retry_delay": None}})
    if stays:
        site.configure({"channel email": {"keep_text": "yes"},
                        "channel sms": {"keep_text": "yes", "price": "0.04"}})
    heading("The config. It scans every 2 seconds, where the default is 10 minutes")
    show(site.config_file.read_text())

    heading("alertd run: the first scan finds accounts 2, 3 and 4 low, and tells their owners")
    daemon = site.start()
    tour = Tour(site, daemon)
    tour.wait_for_sends()
    tour.show_log()
    tour.show_messages()

    heading("The next scan finds them again, and their 48-hour keys in Redis suppress them")
    daemon.wait_for_next("scan", queued=0)
    tour.show_log()
    for key in sorted(site.redis.client.keys("alertd:cooldown:*")):
        show(f"{key} expires in {site.redis.client.ttl(key)} s")

    heading("alertd explain 3: why this customer hears nothing now")
    show(site.run("explain", 3).stdout)

    heading("Account 1 drops to 2.50, and only its owner is told")
    seen = len(daemon.lines)
    site.update(1, balance="2.50")
    tour.wait_for_sends(after=seen, queued=2)
    tour.show_log()
    tour.show_messages()

    show_a_bounce(site, daemon, tour)
    show_other_kinds(site, daemon)
    show_a_run_out(site)
    if stays:
        serve_console(site, daemon)


def main() -> None:
    parser = argparse.ArgumentParser(prog="packaging/demo")
    parser.add_argument("--stay", action="store_true", help="keep running, with the console")
    stays = parser.parse_args().stay
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    heading("Starting a private PostgreSQL and Redis, and mail and SMS receivers, on loopback")
    with Postgres() as postgres, Redis() as redis:
        database = postgres.create_database()
        database.sql(ACCOUNTS.read_text())
        with Site(database, redis) as site:
            demonstrate(site, stays)
    heading("Done. The servers are stopped and their files removed.")
    show("To run alertd on your own accounts, see docs/install.md.")


if __name__ == "__main__":
    main()
