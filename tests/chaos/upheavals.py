"""What operators do on an ordinary day: a staging copy, a restore, a clock, a nightly load."""

import subprocess
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from random import Random
from typing import Iterator

from psycopg2.extensions import TransactionRollbackError

from harness import config
from harness.database import Database
from harness.postgres import Postgres, program
from harness.site import Site

from . import terms
from .customers import EVENT_LIST, Application, persist
from .faults import WAITING_EVENTS, Fault, Lane
from .history import History, Span
from .member import Member

# Seconds by which the clock may be wrong.
SHIFTS = (-3600, -30, 0, 30, 3600)
# The accounts that are due in the copy before they are in the original.
HEAD_START = 40


def _dump(database: Database, file: Path, *options: str) -> None:
    subprocess.run([program("pg_dump"), "--format=custom", f"--file={file}", *options,
                    database.url], check=True)


def _load(database: Database, file: Path) -> None:
    subprocess.run([program("pg_restore"), "--single-transaction", f"--dbname={database.url}",
                    file], check=True)


def staging_lane(site: Site, postgres: Postgres, sections: config.Sections,
                 turn: threading.Lock) -> Lane:
    """A daemon runs on a copy of the database, with the same Redis and receivers of its own."""
    copy = site.use(postgres.database())
    application = site.use(closing(Application(copy)))
    dump, file = site.directory / "staging.dump", site.directory / "staging.conf"
    file.write_text(config.render(config.merge(sections, {"postgres": {"url": copy.url}})))

    @contextmanager
    def running(_: Random) -> Iterator[None]:
        with turn:
            if not dump.exists():
                _dump(site.database, dump)
                _load(copy, dump)
            newest = site.value("SELECT coalesce(max(id), %s) FROM accounts WHERE id BETWEEN %s"
                                " AND %s", [terms.FIRST_STEADY] * 2 + [terms.FIRST_MISFIT - 1])
        ids = range(newest + 1, newest + 1 + HEAD_START)
        application.run("""
            DELETE FROM accounts;
            INSERT INTO accounts (id, name, email, phone, balance, threshold, own_threshold)
            SELECT id, rule, 'user' || id || '@example.com', '+1555' || id, -1, 0, '0'
            FROM unnest(%s, %s) a(id, rule)""", [list(ids), list(map(terms.steady_rule, ids))])
        daemon = site.spawn("run", config_file=file)
        daemon.wait_for("scan")
        yield
        daemon.stop()

    fault = Fault("a staging copy ran on the same Redis", running, (3, 8), hinders=())
    return Lane("staging", (10, 30), [fault], fault)


def restore_lane(site: Site, history: History, members: list[Member], turn: threading.Lock) -> Lane:
    """As docs/backup.md says, with the daemons running and none starting."""
    dump = site.directory / "ledger.dump"

    def drop() -> None:
        try:
            # The daemons never rest, so let one of them be the victim of a deadlock.
            site.sql("SET deadlock_timeout = '10s'; DROP SCHEMA alertd CASCADE")
        except TransactionRollbackError:  # a deadlock
            drop()

    def note_waiting_events() -> None:
        history.undone_events.update(site.redis.command("EVAL", WAITING_EVENTS, 0, EVENT_LIST))

    @contextmanager
    def restoring(random: Random) -> Iterator[None]:
        with ExitStack() as stack:
            for member in members:
                stack.enter_context(member.amid_a_send())
            stack.enter_context(turn)
            began = time.time()
            persist(note_waiting_events)
            _dump(site.database, dump, "--schema=alertd")
            time.sleep(random.uniform(0, 2))
            drop()
            yield
            _load(site.database, dump)
            history.restores.append(Span(began, time.time()))

    fault = Fault("the ledger restored from a dump", restoring, (0, 3))
    return Lane("restore", (60, 120), [fault], fault)


def clock_lane(site: Site, history: History) -> Lane:
    application = site.use(closing(Application(site.database)))
    shift = 0

    @contextmanager
    def stepped(random: Random) -> Iterator[None]:
        nonlocal shift
        before, shift = shift, random.choice([it for it in SHIFTS if it != shift])
        began = time.time()
        application.run("UPDATE clock SET shift = make_interval(secs => %s)", [shift])
        if shift > before:
            history.leaps.append(Span(began, time.time()))
        yield

    fault = Fault("PostgreSQL's clock set", stepped)
    return Lane("clock", (10, 30), [fault], fault)


def load_lane(site: Site, history: History) -> Lane:
    """Each rule's query but that of `often` returns nothing for a while."""
    application = site.use(closing(Application(site.database)))

    @contextmanager
    def emptied(_: Random) -> Iterator[None]:
        began = time.time()
        application.run("TRUNCATE loaded", ())
        yield
        application.run("TRUNCATE loaded; INSERT INTO loaded VALUES (true)", ())
        history.loads.append(Span(began, time.time()))

    fault = Fault("a table emptied and loaded again", emptied, (1, 4))
    return Lane("load", (10, 30), [fault], fault)
