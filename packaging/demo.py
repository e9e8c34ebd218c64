"""What packaging/demo shows, on the private servers of the tests' harness."""

import signal
import sys
import textwrap
from pathlib import Path

from harness.daemon import Daemon
from harness.postgres import Postgres
from harness.redis import Redis
from harness.site import Site

ACCOUNTS = Path(__file__).parents[1] / "sql/examples/accounts.sql"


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


def demonstrate(site: Site) -> None:
    heading("The accounts")
    show_accounts(site)
    site.configure({"daemon": None, "rule low_balance": {"interval": "2s"},
                    "channel email": {"retry_delay": None}, "channel sms": {"retry_delay": None}})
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
    daemon.stop()
    tour.show_log()
    tour.show_messages()


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    heading("Starting a private PostgreSQL and Redis, and mail and SMS receivers, on loopback")
    with Postgres() as postgres, Redis() as redis:
        database = postgres.create_database()
        database.sql(ACCOUNTS.read_text())
        with Site(database, redis) as site:
            demonstrate(site)
    heading("Done. The servers are stopped and their files removed.")
    show("To run alertd on your own accounts, see docs/install.md.")


if __name__ == "__main__":
    main()
