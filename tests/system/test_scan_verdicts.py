"""Verdicts that need more than the due row, and the record of those that skip."""

import re

RULE = "rule low_balance"
SKIPS = ("SELECT account, channel, verdict, s.balance, coalesce(until, ended_at) IS NOT NULL"
         " FROM alertd.episode, unnest(skips) s ORDER BY account, since")


def test_an_id_twice_is_a_bad_row_although_only_one_row_is_due(site):
    site.add_many(2)
    run = site.run("once", overrides={RULE: {"channels": "email", "query": """
        SELECT id, email, balance, threshold FROM accounts
        UNION ALL SELECT 2, 'other@example.com', 50, 10"""}})

    assert run.events("skip", account=2, verdict="bad_row", reason=re.compile("more than once"))
    assert site.sql("SELECT account FROM alertd.delivery") == [("1",)]


def test_a_reset_holds_although_its_key_is_written_again(site):
    site.add()
    site.run("once", overrides={RULE: {"channels": "email"}})
    key = "alertd:cooldown:low_balance:email:1"
    sent = site.redis.client.get(key)
    site.run("reset", 1)
    site.redis.client.set(key, sent)  # as by a scan that had read the ledger before

    assert site.run("once").events("scan", queued=1)
    assert site.run("once").events("scan", suppressed=1)


def test_an_account_is_muted_if_all_its_addresses_are_and_while_they_are(site):
    site.add(email="a@example.com, B@example.com")
    site.add(email="a@example.com, c@example.com")
    site.add(email="lapsed@example.com")
    site.add()
    site.run("migrate", overrides={RULE: {"channels": "email"}})
    for target in ("a@example.com", "b@example.com", "lapsed@example.com", 4):
        site.run("mute", target, "email", *([] if target == "a@example.com" else ["--for", "1h"]))
    site.sql("UPDATE alertd.mute SET until = now() WHERE address ^@ 'lapsed' OR NOT is_of_address")

    run = site.run("once")

    assert [(line["account"], line["verdict"]) for line in run.events("skip")] == [("1", "muted")]
    assert run.events("scan", queued=3)


def test_infinite_amounts_compare_as_in_postgresql(site):
    # In PostgreSQL 13 a numeric cannot be infinite.
    site.sql("ALTER TABLE accounts ALTER balance TYPE float8, ALTER threshold TYPE float8")
    site.add(balance="-Infinity")
    site.add(balance="Infinity")
    site.add(balance="NaN")
    site.add(threshold="-Infinity")
    run = site.run("once", overrides={RULE: {"channels": "email", "level.empty": 0}})
    assert [(line["account"], line["alert_level"]) for line in run.events("send", status="sent")
            ] == [("1", "empty")]


def test_a_rule_that_only_finds_accounts_needs_no_amounts(site):
    site.add()
    site.configure({"rule members": {"query": "SELECT id, email FROM accounts"},
                    "route welcome": {"on": "joined", "accounts": "members", "notify": "email"},
                    "template welcome": {"subject": "Hello", "text": "Hello"}})
    site.run("check")
    site.update(1, balance=50)
    site.redis.client.lpush("alertd:events", '{"type": "joined", "account": 1}')
    site.start().wait_for("send", route="welcome", status="sent")


def test_zones_that_cannot_be_read_are_counted_and_named(site):
    site.add_many(5, timezone="Middle Earth")
    site.add(timezone="Asia/Tokyo")
    quiet = {"quiet_hours": "03:00-03:01"}
    run = site.run("once", expect=None, overrides={"channel email": quiet, "channel sms": quiet})
    assert run.events("warning", accounts=5, reason=re.compile("account 1 has 'Middle Earth'"))


def test_a_skip_is_one_record_for_as_long_as_its_reason_stays(site):
    site.configure({RULE: {"channels": "email"}})
    site.add_many(3, email=None)
    site.run("once")
    query = "SELECT xmin::text, xmax::text FROM alertd.episode ORDER BY account"
    versions = site.sql(query)
    site.update(1, balance=4)
    site.run("once")
    assert site.sql(query) == versions

    site.update(2, email_enabled=False)
    site.update(3, balance=50)
    site.run("once")
    site.update(3, balance=1)
    site.run("once")

    assert site.sql(SKIPS) == [
        ("1", "email", "no_address", "5", False),
        ("2", "email", "no_address", "5", True), ("2", "email", "switched_off", "5", False),
        ("3", "email", "no_address", "5", True), ("3", "email", "no_address", "1", False)]
    assert site.value(f"SELECT {site.function('sweep_scans')}(now())") == 1


def test_recoveries_are_marked_also_where_only_reports_count_them(site):
    site.add_many(2)
    site.run("once")
    site.update(1, balance=50)
    site.run("once")
    assert site.sql("SELECT DISTINCT account FROM alertd.delivery"
                    " WHERE recovered AND recovery_ms IS NOT NULL") == [("1",)]


def test_under_rearm_a_key_that_the_ledger_does_not_know_suppresses_nothing(site):
    site.add()
    site.run("once", overrides={RULE: {"channels": "email", "rearm": 5, "cooldown": "never"}})
    site.sql("DELETE FROM alertd.cooldown; DELETE FROM alertd.episode")
    assert site.run("once").events("scan", queued=1)


def test_a_report_credits_no_alert_that_is_long_past_with_a_recovery(site):
    site.add_many(2)
    site.run("once", overrides={RULE: {"channels": "email"}})
    site.age_cooldowns("8 d", account=1)
    site.age_cooldowns("16 d", account=2)
    site.sql("UPDATE accounts SET balance = 50")

    site.run("once")

    assert site.sql("SELECT account FROM alertd.delivery WHERE recovered") == [("1",)]
