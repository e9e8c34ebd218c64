"""Stops alertd at a chosen point, by holding a table that it needs there."""

from typing import Self

from .database import Database
from .waiting import wait_until


class TableLock:
    def __init__(self, database: Database, table: str, mode: str = "ACCESS EXCLUSIVE") -> None:
        self._database = database
        self._table = table
        self._mode = mode

    def __enter__(self) -> Self:
        self._connection = self._database.connect()
        self._connection.cursor().execute(f"BEGIN; LOCK {self._table} IN {self._mode} MODE")
        return self

    def __exit__(self, *exception: object) -> None:
        self._connection.close()

    def wait_for_waiter(self, statement: str = "") -> int:
        """The process id of a backend that wants the table, for SQL with `statement` in it."""
        waiters = wait_until(lambda: self._database.sql(
            "SELECT pid FROM pg_locks JOIN pg_stat_activity USING (pid)"
            " WHERE NOT granted AND relation = %s::regclass AND datname = current_database()"
            " AND strpos(query, %s) > 0", [self._table, statement]),
            f"somebody to want {self._table}")
        return int(waiters[0][0])
