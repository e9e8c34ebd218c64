"""One database of a PostgreSQL server, as a test sees it."""

from contextlib import closing
from dataclasses import dataclass
from typing import Any, Mapping, Sequence

import psycopg2
import psycopg2.extensions

Parameters = Sequence[object] | Mapping[str, object]


@dataclass(frozen=True)
class Database:
    """An address. `dataclasses.replace` gives the same database by another user or port."""

    port: int
    name: str
    user: str = "postgres"

    @property
    def url(self) -> str:
        return f"postgresql://{self.user}@127.0.0.1:{self.port}/{self.name}"

    def connect(self) -> psycopg2.extensions.connection:
        """A connection in autocommit mode, for the caller to close."""
        connection: psycopg2.extensions.connection = psycopg2.connect(self.url)
        connection.autocommit = True
        return connection

    def sql(self, statement: str, parameters: Parameters = ()) -> list[tuple[Any, ...]]:
        """Runs on a connection of its own, so it works on any thread and after a restart."""
        with closing(self.connect()) as connection, connection.cursor() as cursor:
            cursor.execute(statement, parameters or None)
            return cursor.fetchall() if cursor.description else []

    def value(self, statement: str, parameters: Parameters = ()) -> Any:
        """The one value that the statement returns."""
        [(value,)] = self.sql(statement, parameters)
        return value

    def answers(self) -> bool:
        try:
            self.connect().close()
        except psycopg2.OperationalError:
            return False
        return True
