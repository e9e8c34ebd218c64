"""alertd as a guest in the operator's database."""

import re
from contextlib import closing

import pytest

from harness.faults import Dam, assert_each_alerted_once
from harness.site import Site
from harness.waiting import wait_until

RUNNING = ("SELECT count(*) FROM pg_stat_activity"
           " WHERE datname = current_database() AND wait_event = 'PgSleep'")
SLOW = {"rule low_balance": {"query": "SELECT accounts.* FROM accounts, pg_sleep(600)"}}


def test_a_scan_blocks_no_write_and_does_not_outlive_the_daemon(site):
    site.add()
    daemon = site.start(SLOW)
    wait_until(lambda: site.value(RUNNING), "the scan")
    site.sql("SET lock_timeout = 1; UPDATE accounts SET balance = 4")
    daemon.stop()
    wait_until(lambda: not site.value(RUNNING), "the query to be cancelled", timeout=10)


def test_no_lock_is_held_while_a_provider_is_waited_for(site):
    site.add()
    dam = Dam(site)
    daemon = site.start()
    daemon.wait_for("send", channel="sms")
    dam.wait_for(1)
    site.sql("SET lock_timeout = '5s'; ALTER TABLE accounts ADD note text")
    dam.open()


def test_a_scan_waits_for_no_row_lock(site):
    site.add()
    with closing(site.database.connect()) as application, application.cursor() as cursor:
        cursor.execute("BEGIN; UPDATE accounts SET balance = 500")
        site.run("once")
    assert_each_alerted_once(site, 1)


@pytest.mark.parametrize("query, reason", [
    ("SELECT *, top_up() FROM accounts", "read-only"),
    ("SELECT * FROM accounts FOR UPDATE", "read-only"),
    ("WITH t AS (UPDATE accounts SET balance = 0 RETURNING *) SELECT * FROM t", "top level"),
    ("SELECT * FROM accounts) q; COMMIT; SELECT top_up(); SELECT * FROM (SELECT 1",
     "multiple commands")])
def test_a_query_that_writes_is_the_configs_fault(site, query, reason):
    site.add()
    site.sql("CREATE FUNCTION top_up() RETURNS int LANGUAGE sql"
             " AS 'UPDATE accounts SET balance = 0 RETURNING 1'")
    once = site.run("once", overrides={"rule low_balance": {"query": query}}, expect=78)
    assert reason in once.wait_for("scan_failed")["reason"]
    assert (site.value("SELECT balance FROM accounts"), site.mail.messages) == (5, [])


def test_daemons_may_migrate_at_once_where_transactions_are_serializable(site):
    site.sql(f"ALTER DATABASE {site.database.name}"
             " SET default_transaction_isolation = serializable")
    site.add_many(300)
    runs = [site.spawn("once") for _ in range(4)]
    for run in runs:
        assert not run.wait(None).events("down") and run.returncode in (0, 75)
    assert site.value("SELECT count(*) FROM alertd.function_set") == 1
    assert_each_alerted_once(site, 300)


def test_a_ledger_of_a_later_format_is_left_alone(site):
    daemon = site.start()
    daemon.wait_for("scan")
    site.sql("INSERT INTO alertd.migration VALUES (4)")
    site.add()
    daemon.reload()
    daemon.wait_for("down", peer="ledger", reason=re.compile("upgrade alertd"), timeout=20)
    for command in "run", "once", "migrate":
        assert "upgrade alertd" in site.run(command, expect=78).stderr
    assert site.value("SELECT count(*) FROM alertd.history") == 0


@pytest.mark.parametrize("encoding, stored", [("LATIN1", r"Zo\xeb"), ("SQL_ASCII", r"Zo\xc3\xab")])
def test_other_encodings(postgres, redis, encoding, stored):
    options = f"ENCODING {encoding} LOCALE 'C' TEMPLATE template0"
    with postgres.database(options) as database, Site(database, redis) as site:
        site.add_many(2)
        site.sql(rf"UPDATE accounts SET name = CASE id WHEN 1 THEN E'{stored}' ELSE E'\xff' END")
        site.mail.script = lambda step, session: "250 已收到" if step == "stored" else None
        site.run("once", overrides={"template low_balance": {"sms": "你好 {{name}}"}})
        texts = {request.json["to"]: request.json["text"] for request in site.web.requests}
        assert texts["+15550000001"] == "你好 Zoë"
        assert "已收到" in site.run("history", 1).stdout


@pytest.mark.parametrize("url, code", [
    ("postgresql://nobody:hunter2@127.0.0.1:{port}/billing", 69),
    ("host=127.0.0.1 port={port} user=nobody password=hunter2", 69),
    ("host=127.0.0.1 port={port} password=my hunter2", 78),
    ("postgresql://alertd:my@hunter2@127.0.0.1:{port}/billing", 78),
    ("postgresql://alertd:my/hunter2@127.0.0.1:{port}/billing", 78),
    ("postgresql://alertd:hunter2%zz@127.0.0.1:{port}/billing", 78),
    ("postgresql://127.0.0.1:hunter2/billing", 78)])
def test_a_password_never_reaches_the_log(site, url, code):
    url = url.format(port=site.database.port)
    once = site.run("once", overrides={"postgres": {"url": url}}, expect=code)
    assert once.stderr and "hunter2" not in once.stderr
