"""Moves one database's clock, from which alertd takes the time."""

from datetime import timedelta

from .database import Database

_REPLACE = """
ALTER FUNCTION pg_catalog.{0}() RENAME TO true_{0};
CREATE FUNCTION pg_catalog.{0}() RETURNS timestamptz LANGUAGE sql {1}
    AS 'SELECT true_{0}() + (SELECT shift FROM public.clock)'"""


class Clock:
    """Make it before the ledger, whose defaults bind to now(). Redis keeps the true time."""

    def __init__(self, database: Database) -> None:
        self._sql = database.sql
        self._sql("CREATE TABLE clock AS SELECT interval '0' AS shift")
        self._sql(_REPLACE.format("now", "STABLE"))
        self._sql(_REPLACE.format("clock_timestamp", "VOLATILE"))

    def set(self, time: str) -> None:
        """The clock runs on from there."""
        self._sql("UPDATE clock SET shift = make_interval(secs => "
                  "extract(epoch FROM %s::timestamptz - true_now()))", [time])

    def advance(self, **length: float) -> None:
        """Takes timedelta's arguments."""
        self._sql("UPDATE clock SET shift = shift + make_interval(secs => %s)",
                  [timedelta(**length).total_seconds()])
