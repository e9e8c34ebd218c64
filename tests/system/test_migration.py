"""How the ledger's format changes: beside daemons, killed, at once, by psql, and past us."""

import re
import subprocess
from dataclasses import replace

import pytest

from harness.faults import assert_each_alerted_once
from harness.locks import TableLock
from harness.package import TOP
from harness.postgres import PgBouncer, program
from harness.releases import COMMITS, release
from harness.waiting import wait_until


def shape(database):
    """Everything in the schema but its rows. An index that is not valid is left out."""
    dump = subprocess.check_output([program("pg_dump"), "-sOxn", "alertd", database.url], text=True)
    return re.sub(r"^\\.*", "", dump, flags=re.M)


@pytest.fixture(scope="module")
def fresh_shapes():
    return []


@pytest.fixture
def fresh(site, fresh_shapes):
    """The shape of a ledger that was made in one go."""
    if not fresh_shapes:
        site.run("migrate")
        fresh_shapes.append(shape(site.database))
        site.sql("DROP SCHEMA alertd CASCADE")
    return fresh_shapes[0]


def psql(database, script, *options):
    done = subprocess.run([program("psql"), "-Xq", *options, database.url], input=script,
                          capture_output=True, text=True)
    assert done.returncode == 0 and "ERROR" not in done.stderr, done.stderr


def test_an_old_daemon_sends_while_a_migration_waits_and_the_wait_is_told(site, old, fresh):
    older = site.start({"rule low_balance": {"interval": "1s"}}, program=old)
    with TableLock(site.database, "alertd.delivery", "ACCESS SHARE") as dump:
        command = site.spawn("migrate")
        daemon = site.spawn("run")
        dump.wait_for_waiter()
        site.add()
        site.mail.wait_for(1)
        assert "too old" in site.run("history", expect=78).stderr
        daemon.wait_for("down", peer="migration")
        wait_until(lambda: re.search(r"a lock held by process \d+", command.stderr))
    assert "Upgraded" in command.wait().stdout
    daemon.wait_for("up", peer="migration")
    daemon.wait_for("ready")
    older.wait_for("down", peer="ledger", reason=re.compile("too new"))
    assert shape(site.database) == fresh


@pytest.mark.parametrize("backend_dies", [False, True])
def test_a_migration_that_is_killed_at_each_step_finishes(site, old, fresh, backend_dies):
    site.add()
    site.run("once", program=old)
    for table in ("alertd.delivery", "alertd.mute"):
        with TableLock(site.database, table, "ACCESS SHARE") as lock:
            command = site.spawn("migrate")
            backend = lock.wait_for_waiter()
            command.kill()
            if backend_dies:
                site.sql("SELECT pg_terminate_backend(%s)", [backend])
    site.run("migrate")
    assert shape(site.database) == fresh
    site.redis.client.flushall()
    site.run("once")
    assert_each_alerted_once(site, 1)


def test_a_ledger_whose_last_migration_was_cut_short_is_finished(site, old, fresh):
    site.run("migrate", program=old)
    site.sql("""DROP INDEX alertd.delivery_sent, alertd.delivery_recovered;
                UPDATE pg_index SET indisvalid = false
                WHERE indexrelid = 'alertd.delivery_reference'::regclass;
                UPDATE alertd.ledger_format SET finished_at = NULL""")
    site.run("migrate")
    assert shape(site.database) == fresh


@pytest.mark.parametrize("is_pooled", [False, True])
def test_daemons_may_start_a_migration_at_once(site, old, fresh, is_pooled):
    site.sql(f"ALTER DATABASE {site.database.name}"
             " SET default_transaction_isolation = serializable")
    if is_pooled:
        pooler = site.use(PgBouncer(site.database, default_pool_size=4))
        site.configure({"postgres": {"url": pooler.url}})
    site.start(program=old)
    command, *daemons = site.spawn("migrate"), site.spawn("run"), site.spawn("run")
    command.wait()
    for daemon in daemons:
        daemon.wait_for("ready")
    assert shape(site.database) == fresh


@pytest.mark.parametrize("options", [[], ["-vON_ERROR_ROLLBACK=on"]])
@pytest.mark.parametrize("version", [None, *COMMITS])
def test_psql_makes_the_same_ledger_and_may_run_the_script_again(site, fresh, version, options):
    if version:
        site.run("migrate", program=release(version))
    script = site.run("migrate", "--print").stdout
    for _ in range(2):
        psql(site.database, script, *options)
        assert shape(site.database) == fresh
    assert "up to date" in site.run("migrate").stdout


def test_a_role_that_may_not_upgrade_the_ledger_is_told_what_to_do(site, old):
    site.run("migrate", program=old)
    role = f"user_{site.database.name}"
    site.sql(f"CREATE ROLE {role} LOGIN; GRANT ALL ON SCHEMA alertd TO {role};"
             f" GRANT ALL ON ALL TABLES IN SCHEMA alertd, public TO {role}")
    site.configure({"postgres": {"url": replace(site.database, user=role).url}})
    for command in ("check", "migrate", "once"):
        done = site.run(command, expect=78)
        assert "migrate --print" in done.stdout + done.stderr


def test_a_daemon_stops_sending_while_its_ledger_is_too_new(site):
    daemon = site.start({"rule low_balance": {"interval": "1s"}})
    site.add()
    daemon.wait_for("send", count=2)

    site.sql("INSERT INTO alertd.migration VALUES (4)")
    site.run("history", expect=78)
    daemon.wait_for("down", peer="ledger", reason=re.compile("too new.*upgrade alertd"))
    site.add()
    site.requeue()
    daemon.reload()
    for words in ("run", "once", "migrate", "check", "preview", "explain 1", "history"):
        done = site.run(*words.split(), expect=78)
        assert "too new" in done.stdout + done.stderr, words
    assert "too new" in site.run("status", expect=75).stdout
    assert_each_alerted_once(site, 1)
    assert site.value("SELECT count(*) FROM alertd.queue WHERE fence IS NULL") == 2

    site.sql("DELETE FROM alertd.migration WHERE version = 4")
    daemon.wait_for("up", peer="ledger")
    daemon.wait_for("send", account=2, count=2)


def test_old_sets_of_functions_go_unless_their_release_is_running(site):
    script = site.run("migrate", "--print").stdout
    site.sql(script)
    own = site.function("claim")
    for age in range(1, 6):
        site.sql(f"""
            INSERT INTO alertd.function_set VALUES ('0000000{age}', '0.1.{age}',
                                                    now() - interval '{age} d');
            CREATE VIEW alertd.rows_0000000{age} AS SELECT 1 AS one;
            CREATE TYPE alertd.pair_0000000{age} AS (one integer, two integer);
            CREATE FUNCTION alertd.work_0000000{age}() RETURNS alertd.rows_0000000{age}
                LANGUAGE sql AS 'SELECT 1'""")
    site.sql("INSERT INTO alertd.daemon (id, host, pid, version, is_once, seen_at)"
             " VALUES ('d', 'h', 1, '0.1.5', false, now() + '9 s')")
    site.sql(script)
    left = shape(site.database)
    assert sorted(set(re.findall(r"_0000000(\d)", left))) == ["1", "2", "5"]
    assert own in left


@pytest.mark.own_postgres
def test_an_administrator_who_is_no_superuser_can_make_the_role(site):
    """As a managed service's is."""
    site.sql(f"DROP TABLE accounts; CREATE ROLE admin LOGIN CREATEROLE CREATEDB;"
             f" ALTER DATABASE {site.database.name} OWNER TO admin")
    admin = replace(site.database, user="admin")
    for name in ("accounts", "roles"):
        psql(admin, (TOP / f"sql/examples/{name}.sql").read_text())
    site.run("once", overrides={
        "postgres": {"url": replace(site.database, user="alertd").url},
        "rule low_balance": {"query": "SELECT id, email, phone, balance, threshold FROM accounts"}})
    assert site.mail.messages
    assert admin.value("SELECT count(*) FROM alertd.delivery") > 0
