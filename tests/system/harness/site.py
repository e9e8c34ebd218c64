"""An operator's whole set-up: accounts, Redis, receivers, a config and alertd."""

import tempfile
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path
from typing import Any, Self, TypeVar

from psycopg2.extras import execute_values

from . import config
from .daemon import Daemon
from .database import Database
from .redis import Redis
from .smtp import SmtpServer
from .web import WebServer

T = TypeVar("T")

ACCOUNTS = """
CREATE TABLE IF NOT EXISTS accounts (
    id            bigint PRIMARY KEY,
    name          text,
    email         text,
    phone         text,
    balance       numeric,
    threshold     numeric,
    email_enabled boolean DEFAULT true,
    sms_enabled   boolean DEFAULT true,
    locale        text,
    timezone      text,
    active        boolean NOT NULL DEFAULT true
)"""


class Site:
    """The rule `low_balance` reads `accounts` and alerts on `email` (`mail`) and `sms` (`web`).

    `with` stops every alertd and receiver.
    """

    def __init__(self, database: Database, redis: Redis) -> None:
        self.database = database
        self.redis = redis
        self.sql = database.sql
        self.value = database.value
        self.sql(ACCOUNTS)
        self.processes: list[Daemon] = []
        self._last_id = 0
        self._cleanup = ExitStack()
        self._running = ExitStack()
        self.directory = Path(self.use(tempfile.TemporaryDirectory(prefix="alertd-site-")))
        self.config_file = self.directory / "alertd.conf"
        self.mail = self.use(SmtpServer())
        self.web = self.use(WebServer())
        self.config: config.Sections = {}
        self.configure({
            "daemon": {"stop_timeout": "3s"},
            "postgres": {"url": database.url},
            "redis": {"url": redis.url},
            "rule low_balance": {"query": "SELECT * FROM accounts WHERE active",
                                 "channels": "email, sms"},
            "channel email": {"type": "smtp", "url": self.mail.url, "tls": "none",
                              "from": "Example Billing <alerts@example.com>",
                              "retry_delay": "20ms"},
            "channel sms": {"type": "http", "url": self.web.url, "retry_delay": "20ms",
                            "body": '{"to": "{{to}}", "text": "{{text}}", "id": "{{delivery}}"}'},
        })

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._cleanup:
            self._running.close()

    def use(self, resource: AbstractContextManager[T]) -> T:
        """Enters a server or a mock, and leaves it after the last alertd has stopped."""
        return self._cleanup.enter_context(resource)

    def add(self, **columns: object) -> int:
        """Adds one account and returns its id. It is due unless `columns` say otherwise."""
        return self.add_many(1, **columns)[0]

    def add_many(self, count: int, **columns: Any) -> list[int]:
        first = columns.pop("id", self._last_id + 1)
        ids = list(range(first, first + count))
        self._last_id = max(self._last_id, ids[-1])
        rows = [{"id": id, "name": f"User {id}", "email": f"user{id}@example.com",
                 "phone": f"+1555{id:07}", "balance": 5, "threshold": 10, **columns} for id in ids]
        with closing(self.database.connect()) as connection, connection.cursor() as cursor:
            execute_values(cursor, f"INSERT INTO accounts ({', '.join(rows[0])}) VALUES %s",
                           [tuple(row.values()) for row in rows], page_size=count)
        return ids

    def update(self, id: int, /, **columns: object) -> None:
        changes = ", ".join(f"{name} = %s" for name in columns)
        self.value(f"UPDATE accounts SET {changes} WHERE id = %s RETURNING id",
                   [*columns.values(), id])

    def function(self, name: str) -> str:
        """The name under which a function or view of sql/functions was last installed."""
        return f"alertd.{name}_" + str(self.value(
            "SELECT hash FROM alertd.function_set ORDER BY installed_at DESC LIMIT 1"))

    def age_cooldowns(self, by: str, account: object = None) -> None:
        """As if the alerts that were told or missed had ended so much earlier."""
        self.sql("""
            UPDATE alertd.cooldown
            SET told_at = told_at - %(by)s::interval, missed_at = missed_at - %(by)s::interval,
                told = ARRAY(SELECT jsonb_populate_record(
                    t, jsonb_build_object('at', t.at - %(by)s::interval)) FROM unnest(told) t)
            WHERE account = coalesce(%(account)s::text, account)""", {"by": by, "account": account})

    def requeue(self, condition: str = "true", due: str = "now()") -> None:
        """Puts these deliveries back in the queue, even if they were sent."""
        self.sql(f"SELECT {self.function('revive')}(id, {due}) FROM alertd.delivery"
                 f" WHERE {condition}")

    def configure(self, overrides: config.Overrides) -> None:
        """Merges `overrides` into the config, for good, and rewrites the file."""
        self.config = config.merge(self.config, overrides)
        self.config_file.write_text(config.render(self.config))

    def start(self, overrides: config.Overrides | None = None, **options: Any) -> Daemon:
        """Starts a daemon and waits for its `ready` line."""
        daemon = self.spawn("run", overrides=overrides, **options)
        daemon.wait_for("ready")
        return daemon

    def run(self, *arguments: object, expect: int | None = 0, **options: Any) -> Daemon:
        """Runs a command to its end, which must be with the exit code `expect`."""
        return self.spawn(*arguments, **options).wait(expect)

    def spawn(self, *arguments: object, overrides: config.Overrides | None = None,
              config_file: Path | None = None, **options: Any) -> Daemon:
        """Starts alertd and waits for nothing. `options` go to Daemon."""
        if overrides:
            self.configure(overrides)
        path = config_file or self.config_file
        if "--offline" not in arguments:
            config.refuse_default_addresses(path.read_text(errors="replace"))
        daemon = Daemon("-c", path, *arguments, **options)
        self.processes.append(daemon)
        return self._running.enter_context(daemon)
