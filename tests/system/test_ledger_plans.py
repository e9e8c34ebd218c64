"""The ledger's functions read little, also while it grows and while it cannot be vacuumed."""

import json
import re
import time
from contextlib import closing

import pytest

from harness.waiting import wait_until

SCAN = re.compile(r"(?:Index (?:Only )?Scan using \w+|Seq Scan)"
                  r" on (?:delivery|queue|cooldown)\b.*\n\s*(.*)")


@pytest.mark.own_postgres(**{"shared_preload_libraries": "auto_explain",
                             "auto_explain.log_min_duration": 0,
                             "auto_explain.log_nested_statements": "on"})
@pytest.mark.parametrize("history", [0, 60])
def test_every_plan_finds_its_deliveries_by_index(site, postgres, history):
    site.run("migrate")
    site.sql("""
        INSERT INTO alertd.delivery (id, origin, channel, account, has_cooldown, status, done_at)
        SELECT n, 'old', 'email', n, true, 'sent', now() FROM generate_series(1, %s) n;
        INSERT INTO alertd.cooldown (origin, account, channel, latest, told_at)
        SELECT origin, account, channel, id, done_at FROM alertd.delivery""", [history])
    site.sql("VACUUM ANALYZE")
    set_up = len(postgres.log)
    site.add_many(2)
    site.mail.script = lambda step, session: (
        site.update(2, balance=50) or "451 4.3.0 later"
        if step == "rcpt" and session.recipient == "user2@example.com" else None)

    daemon = site.start({
        "rule low_balance": {"channels": "email", "rearm": 5, "interval": "1s"},
        "channel email": {"on_unknown": "skip"},
        "channel out": {"type": "redis_list", "list": "out"},
        "route forward": {"on": "login", "notify": "out", "cooldown": "1h"}})
    daemon.wait_for("send", status="cancelled")
    site.update(1, balance=50)
    for _ in range(2):
        site.redis.client.lpush("alertd:events", json.dumps({"type": "login", "id": 1}))
        daemon.wait_for("send", route="forward")
    daemon.wait_for("event", status="repeat")
    wait_until(lambda: site.sql(f"SELECT 1 FROM {site.function('standings')}"
                                "('low_balance', 'email', '{1}', NULL, NULL, NULL)"
                                " WHERE is_rearmed"))
    daemon.stop()

    scans = list(SCAN.finditer(postgres.log, set_up))
    assert len(scans) > 20
    assert {scan[0] for scan in scans if not scan[1].startswith("Index Cond")} == set()


FILTERED = re.compile(r"Scan (?:using \w+ )?on (delivery|queue|cooldown|episode)\b"
                      r".* loops=(\d+).*\n"
                      r"(?:\s*(?:Index Cond|TID Cond|Filter): .*\n)*"
                      r"\s*Rows Removed by Filter: (\d+)")


@pytest.mark.own_postgres(**{"shared_preload_libraries": "auto_explain",
                             "auto_explain.log_min_duration": 0,
                             "auto_explain.log_analyze": "on", "auto_explain.log_timing": "off",
                             "auto_explain.log_nested_statements": "on"})
def test_a_plan_made_for_an_empty_ledger_reads_no_more_once_it_is_full(site, postgres):
    """No statement passes over more rows than a page has accounts."""
    site.add_many(2500)
    daemon = site.start({
        "rule low_balance": {"channels": "out", "rearm": 5, "reminders": 1, "interval": "1s",
                             "level.empty": 0},
        "channel out": {"type": "redis_list", "list": "out"}})
    wait_until(lambda: site.redis.client.llen("out") == 2500)
    site.sql("UPDATE accounts SET balance = 0")
    wait_until(lambda: site.redis.client.llen("out") == 5000)
    site.sql("UPDATE accounts SET balance = 6")
    wait_until(lambda: site.value("SELECT count(rearmed_to) = 2500 FROM alertd.cooldown"))
    site.sql("UPDATE accounts SET balance = 100")
    wait_until(lambda: site.value("SELECT bool_and(rearmed) FROM alertd.cooldown"))
    daemon.stop()

    scans = list(FILTERED.finditer(postgres.log))
    assert scans and [it[0] for it in scans if int(it[2]) * int(it[3]) > 1000][:3] == []


def test_claims_do_not_each_pass_over_what_an_old_snapshot_keeps(site):
    """As pg_dump's does: every delivery since its start stays at the head of the queue's index."""
    site.run("migrate")
    site.add_many(10_000)
    site.sql("""
        INSERT INTO alertd.queue (delivery, origin, channel, carrier, account, has_cooldown)
        SELECT n, 'low_balance', 'out', 'out', -n, false
          FROM generate_series(1, 20000) n""")
    with closing(site.database.connect()) as connection, connection.cursor() as dump:
        dump.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        site.sql("DELETE FROM alertd.queue")
        began = time.monotonic()
        site.run("once", overrides={"daemon": {"log_level": "warn"},
                                    "rule low_balance": {"channels": "out"},
                                    "channel out": {"type": "redis_list", "list": "out"}})
        seconds = time.monotonic() - began

    assert site.redis.client.llen("out") == 10_000
    wait_until(lambda: not site.sql("SELECT 1 FROM pg_stat_activity"
                                    " WHERE application_name = 'alertd'"
                                    " AND datname = current_database()"))
    passes = site.value("SELECT sum(idx_tup_read) / 30000 FROM pg_stat_user_indexes"
                        " WHERE indexrelname = 'queue_turn'")
    assert 0 < passes < 10 + 2 * seconds


@pytest.mark.parametrize("is_analyzed", [False, True])
def test_one_account_is_found_without_reading_the_others(site, is_analyzed):
    site.run("once")
    site.sql("""
        ALTER TABLE alertd.delivery SET (autovacuum_enabled = off);
        ALTER TABLE alertd.queue SET (autovacuum_enabled = off);
        ALTER TABLE alertd.cooldown SET (autovacuum_enabled = off);
        INSERT INTO alertd.delivery (id, origin, channel, account, has_cooldown, status, done_at)
        SELECT n, 'low_balance', 'sms', n / 3, true, (ARRAY['failed', 'sent'])[1 + n % 3], now()
          FROM generate_series(0, 59999) n WHERE n % 3 < 2;
        INSERT INTO alertd.queue (delivery, origin, channel, carrier, account, has_cooldown, due_at)
        SELECT n, 'low_balance', 'sms', 'sms', n / 3, true, now() + '1h'
          FROM generate_series(2, 59999, 3) n;
        INSERT INTO alertd.cooldown (origin, account, channel, pending)
        SELECT origin, account, channel, delivery FROM alertd.queue""")
    if is_analyzed:
        site.sql("ANALYZE")
    ids = site.value(f"SELECT {site.function('deliveries_of')}('7')")
    assert sorted(ids) == ["21", "22", "23"]

    with closing(site.database.connect()) as connection, connection.cursor() as cursor:
        for call in ["latest('{}')",
                     "history('{}', NULL, NULL, NULL, NULL, '', '~', NULL, NULL, 20)",
                     "standings('low_balance', 'sms', '{{{}}}', NULL, ARRAY['sms'], 'alerts')",
                     "add_mute('{}', NULL, 'sms', NULL, 0, '', NULL)",
                     "lift_mutes('{}', NULL, ARRAY['sms'], NULL, NULL, '', ARRAY[NULL::bytea])",
                     "reset_account('{}', NULL, NULL, '')"]:
            name, arguments = call.removesuffix(")").split("(")
            for account in (7, 8):  # the first call also reads the catalogs
                cursor.execute("EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) SELECT * FROM"
                               f" {site.function(name)}({arguments.format(account)})")
            plan = cursor.fetchone()[0][0]["Plan"]
            assert 0 < plan["Shared Hit Blocks"] + plan["Shared Read Blocks"] < 100, call
