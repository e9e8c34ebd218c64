"""A daemon keeps to its cap on connections and to its limit on open files, however large."""

import os
import re
import socket

import pytest

from harness.faults import story
from harness.locks import TableLock
from harness.waiting import wait_until

OUT = {"channel out": {"type": "redis_list", "list": "out"}, "rule low_balance": None}


def rules(name, count, query, **keys):
    return {f"rule {name}{n}": {"query": query, "channels": "out", **keys} for n in range(count)}


def connections(site):
    return site.value("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'alertd'"
                      " AND datname = current_database()")


def told(site):
    return site.redis.command("LLEN", "out")


def most_connections_until(site, condition):
    """A backend outlives its connection for a moment, so only what is seen twice counts."""
    counts = [0]

    def look():
        counts.append(min(connections(site), connections(site)))
        return condition()

    wait_until(look)
    return max(counts)


@pytest.mark.threads
def test_many_rules_scan_and_listen_within_the_cap_and_idle_connections_close(site):
    site.add()
    query = "SELECT accounts.* FROM accounts, pg_sleep(0.05)"
    daemon = site.spawn("run", overrides={
        **OUT, "postgres": {"max_connections": 8}, **rules("a", 20, query, listen="first"),
        **rules("b", 10, query, listen="second")})
    assert most_connections_until(site, lambda: told(site) == 30) <= 8

    site.sql(f"NOTIFY second, '{site.add()}'")
    daemon.wait_for("recheck", queued=1, count=10)
    daemon.reload()
    daemon.wait_for("send", status="sent", account=2, count=30)
    site.sql(f"NOTIFY first, '{site.add()}'")
    wait_until(lambda: told(site) >= 80)
    assert connections(site) > 3
    wait_until(lambda: connections(site) <= 3, "only the ledger's and LISTEN's")


STUCK = {
    "locked": "SELECT * FROM wallets",
    "silent": "SELECT accounts.* FROM accounts, gate()",
    # Enough comes before the row that hangs for PostgreSQL to have sent some.
    "half_sent": "SELECT * FROM crowd WHERE CASE WHEN id = 999 THEN gate() ELSE true END",
}


@pytest.mark.parametrize("query", [pytest.param(STUCK["locked"], marks=pytest.mark.threads),
                                   STUCK["silent"], STUCK["half_sent"]], ids=STUCK)
def test_more_stuck_rules_than_connections_hold_up_no_other(site, query):
    site.add()
    site.sql("""CREATE TABLE wallets AS TABLE accounts;
        CREATE TABLE crowd AS SELECT n::bigint AS id, repeat('x', 500) AS name, 5 AS balance,
                                     10 AS threshold FROM generate_series(1, 1000) n;
        ALTER TABLE crowd ADD PRIMARY KEY (id); ANALYZE crowd;
        CREATE FUNCTION gate() RETURNS boolean LANGUAGE plpgsql
            AS 'BEGIN PERFORM FROM wallets; RETURN true; END'""")
    with TableLock(site.database, "wallets"):
        daemon = site.start({
            **OUT, "postgres": {"max_connections": 5}, **rules("stuck", 7, query, brake=1),
            "rule well": {"query": "SELECT * FROM accounts", "channels": "out", "interval": "1s"}})
        assert most_connections_until(site, lambda: daemon.events(
            "down", peer="connection_pool", reason=re.compile("max_connections = 5"))) <= 5
        site.add()
        daemon.wait_for("send", rule="well", status="sent", count=2)
        wait_until(lambda: "connection_pool has been failing"
                   in site.run("status", expect=None).stdout)
        assert not daemon.events("scan", rule=re.compile("stuck"))

    due = 1000 if "crowd" in query else 1 if "wallets" in query else 2
    daemon.wait_for("scan", rule=re.compile("stuck"), count=7)
    assert {line["due"] for line in daemon.events("scan", rule=re.compile("stuck"))} <= {
        str(due), *(["1"] if due == 2 else [])}
    daemon.wait_for("up", peer="connection_pool")
    assert (daemon.events("scan_failed"), story(daemon, "postgres")) == ([], [])


def test_the_heartbeat_goes_on_while_scans_hold_the_ledgers_connections(site):
    site.add()
    site.configure({**OUT, **rules("r", 8, "SELECT * FROM accounts")})
    site.run("migrate")
    with TableLock(site.database, "alertd.mute"):
        daemon = site.start()
        wait_until(lambda: site.value(
            "SELECT count(*) >= 4 FROM pg_stat_activity WHERE wait_event = 'relation'"
            " AND datname = current_database()"))
        since = site.value("SELECT now()")
        wait_until(lambda: site.value("SELECT max(seen_at) > %s FROM alertd.daemon", [since]))
    daemon.wait_for("send", status="sent", count=8)
    assert story(daemon, "postgres") == []


def test_a_silent_source_takes_one_connection_at_a_time(site):
    site.add()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        source = f"postgresql://127.0.0.1:{silent.getsockname()[1]}/x?connect_timeout=2"
        daemon = site.start({
            **OUT, "postgres": {"max_connections": 5},
            **rules("far", 40, "SELECT * FROM accounts", source=source),
            "rule well": {"query": "SELECT * FROM accounts", "channels": "out", "interval": "1s"}})
        daemon.wait_for("send", rule="well", status="sent")
        daemon.wait_for("down", peer="source")
        assert len(daemon.events("scan_failed")) < 20


def test_listening_to_more_databases_than_the_cap_allows_is_refused(site):
    site.configure({**OUT, "postgres": {"max_connections": 5}, **{
        f"rule r{n}": {"query": "SELECT * FROM accounts", "channels": "out", "listen": "low",
                       "source": f"{site.database.url}?application_name=r{n}"} for n in range(3)}})
    assert "each of 3 databases; write 6 or more" in site.run("check", expect=78).stderr


def test_many_channels_are_refused_or_work_under_a_limit_on_files(site):
    site.add_many(4)
    names = [f"c{n}" for n in range(150)]
    hook = {"type": "webhook", "url": site.web.url, "secret": "0123456789abcdef0123456789abcdef"}
    site.configure({**{f"channel {name}": hook for name in names},
                    "rule low_balance": {"channels": "c0"}})
    refusal = site.run("run", expect=78, wrapper=["prlimit", "--nofile=1024"]).stderr
    needed, = re.findall(r"can need (\d+) open files, and the limit is 1024; raise", refusal)

    daemon = site.start(wrapper=["prlimit", f"--nofile=1024:{needed}"])
    daemon.wait_for("send", status="sent", count=4)
    assert len(os.listdir(f"/proc/{daemon.pid}/task")) < 20

    site.configure({"rule low_balance": {"channels": ", ".join(names)}})
    site.web.script = lambda request: site.web.stall()
    daemon.stop()
    daemon = site.start(wrapper=["prlimit", f"--nofile=1024:{needed}"])
    site.web.wait_for(600)
    site.web.release()
    daemon.wait_for("send", status="sent", count=596)


def test_no_library_is_torn_down_under_a_connection_attempt(site):
    """Kerberos, which libpq calls, would abort the process."""
    def is_torn_down(daemon):
        trace = site.directory / f"loader.{daemon.pid}"
        return "calling fini" in trace.read_text()

    env = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(site.directory / "loader")}
    assert is_torn_down(site.run("once", env=env))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://127.0.0.1:{silent.getsockname()[1]}/x?connect_timeout=600"
        site.configure({"postgres": {"url": url}, "daemon": {"stop_timeout": "1s"}})
        daemon = site.spawn("run", env=env)
        with silent.accept()[0]:
            daemon.stop()
    assert not is_torn_down(daemon)
