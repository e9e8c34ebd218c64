"""What the ledger forgets, and what it must not."""

from harness.faults import assert_each_alerted_once

# An id begins with its time, so one that begins with zeros is ancient.
AGE = """UPDATE alertd.delivery SET id = '00' || substr(id, 3),
         done_at = done_at - %(by)s::interval"""


def test_history_goes_in_batches_and_cooldowns_outlast_it(site):
    site.add()
    site.run("once", overrides={"postgres": {"keep_history": "1h"}})
    site.sql(AGE, {"by": "47 hours"})
    site.age_cooldowns("47 hours")
    site.sql("""
        INSERT INTO alertd.delivery (id, origin, channel, account, status, has_cooldown, done_at)
        SELECT lpad(n::text, 16, '0'), 'low_balance', 'sms', n, 'sent', true,
               now() - CASE WHEN n > 2500 THEN interval '59 min' ELSE interval '61 min' END
        FROM generate_series(1, 2510) n;
        CREATE TABLE batches (transaction xid8);
        CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN INSERT INTO public.batches VALUES (pg_current_xact_id()); RETURN NULL; END';
        CREATE TRIGGER note AFTER DELETE ON alertd.delivery FOR EACH ROW EXECUTE FUNCTION note()""")
    assert site.run("once").wait_for("prune")["removed"] == "2502"
    assert site.value("SELECT max(n) FROM (SELECT count(*) n FROM batches"
                      " GROUP BY transaction) sizes") == 1000
    site.redis.client.flushall()
    site.run("once")
    assert_each_alerted_once(site, 1)

    site.update(1, balance=500)
    site.age_cooldowns("2 hours")
    site.run("once", overrides={"rule low_balance": {"cooldown": "never", "rearm": 1000}})
    assert site.value("SELECT count(*) FROM alertd.cooldown") == 2
    site.run("once", overrides={"rule low_balance": {"cooldown": None, "rearm": None}})
    assert site.value("SELECT count(*) FROM alertd.cooldown") == 0


def test_an_orphan_expires_after_a_day_and_frees_its_cooldown(site):
    site.add()
    site.web.stop()
    site.run("once", overrides={"channel sms": {"retries": 0}}, expect=75)
    sms = site.config["channel sms"]
    site.configure({"rule low_balance": {"channels": "email"}, "channel sms": None,
                    "postgres": {"keep_history": "1h"}})
    site.sql("UPDATE alertd.queue SET due_at = due_at - interval '25 hours'")
    assert not site.run("once").events("prune")

    site.sql("UPDATE alertd.channel SET known_at = now() - interval '25 hours'")
    assert site.run("once").wait_for("prune", level="warn")["orphans"] == "1"
    assert "expired" in site.run("history", 1).stdout

    site.web.start()
    site.run("once", overrides={"rule low_balance": {"channels": "email, sms"}, "channel sms": sms})
    assert_each_alerted_once(site, 1)
