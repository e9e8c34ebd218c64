"""A private PostgreSQL cluster, and a PgBouncer in front of one."""

import itertools
import os
import signal
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Iterator

from .database import Database
from .process import Command, run_unprivileged
from .server import Server


def program(name: str) -> Path:
    """From ALERTD_POSTGRES, or else from the newest of Debian's folders, which are off PATH."""
    if folder := os.environ.get("ALERTD_POSTGRES"):
        return Path(folder, name)
    servers = list(Path("/usr/lib/postgresql").glob("*/bin/postgres"))
    assert servers, "PostgreSQL is not installed"
    return max(servers, key=lambda path: float(path.parts[-3])).with_name(name)


class Postgres(Server):
    """Trusts every local user. Keyword arguments are server settings, such as `fsync="on"`."""

    STOP_SIGNAL = signal.SIGINT
    CRASH_SIGNAL = signal.SIGQUIT  # no checkpoint: the next start recovers from the WAL

    def __init__(self, *, standby_of: "Postgres | None" = None, **settings: object) -> None:
        super().__init__()
        self.settings: dict[str, object] = {"fsync": "off", "shared_buffers": "32MB", **settings}
        self.data = self.directory / "data"
        self.admin = Database(self.port, "postgres")
        self._primary = standby_of
        self._serial = itertools.count(1)

    def create_database(self, options: str = "") -> Database:
        database = replace(self.admin, name=f"billing_{self.port}_{next(self._serial)}")
        # Copying the files takes a third of the time of PostgreSQL 15's default.
        if int((self.data / "PG_VERSION").read_text()) >= 15:
            options += " STRATEGY file_copy"
        self.admin.sql(f"CREATE DATABASE {database.name} {options}")
        return database

    @contextmanager
    def database(self, options: str = "") -> Iterator[Database]:
        """An empty database that is dropped afterwards."""
        database = self.create_database(options)
        try:
            yield database
        finally:
            if self.running:
                self.admin.sql(f"DROP DATABASE IF EXISTS {database.name} WITH (FORCE)")

    def promote(self) -> None:
        assert self.admin.value("SELECT pg_promote()"), f"promotion failed:\n{self.log}"

    def _create_cluster(self) -> None:
        common: Command = ["--pgdata", self.data, "--username=postgres", "--no-sync"]
        if self._primary:
            run_unprivileged([program("pg_basebackup"), *common, "--host=127.0.0.1",
                              f"--port={self._primary.port}", "--checkpoint=fast",
                              "--write-recovery-conf"])
        else:
            run_unprivileged([program("initdb"), *common, "--auth=trust", "--encoding=UTF8",
                              "--locale=C.UTF-8"])

    def _prepare(self) -> Command:
        if not self.data.exists():
            self._create_cluster()
        return [program("postgres"), "-D", self.data, "-h", "127.0.0.1", "-p", str(self.port),
                "-k", self.directory,
                *(f"--{name}={value}" for name, value in self.settings.items())]

    def _is_ready(self) -> bool:
        return self.admin.answers()


class PgBouncer(Server):
    """Pools `backend` in transaction mode. Keyword arguments are PgBouncer's settings."""

    def __init__(self, backend: Database, **settings: object) -> None:
        super().__init__()
        self.settings = {"pool_mode": "transaction", "default_pool_size": 2, **settings}
        self.database = replace(backend, port=self.port)
        self.url = self.database.url
        self._backend = backend

    def _prepare(self) -> Command:
        settings = {"listen_addr": "127.0.0.1", "listen_port": self.port, "unix_socket_dir": "",
                    "auth_type": "any", **self.settings}
        backend = self._backend
        path = self.directory / "pgbouncer.ini"
        path.write_text(
            f"[databases]\n{backend.name} = host=127.0.0.1 port={backend.port} "
            f"user={backend.user}\n[pgbouncer]\n"
            + "".join(f"{name} = {value}\n" for name, value in settings.items()))
        path.chmod(0o644)
        return ["pgbouncer", path]
