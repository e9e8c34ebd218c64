"""The short cuts that only a scan with many due accounts takes."""

import pytest

RULE = "rule low_balance"


@pytest.mark.threads
def test_a_large_rescan_counts_and_alerts_as_a_small_one_does(site):
    site.configure({RULE: {"channels": "out", "rearm": "20%", "rearm_after": "0s"},
                    "channel out": {"type": "redis_list", "list": "out",
                                    "enabled": "email_enabled"}})
    site.add_many(5000, email_enabled=False)
    site.sql("UPDATE accounts SET email_enabled = true WHERE id % 100 = 0")
    site.run("once")
    site.sql("UPDATE accounts SET email_enabled = true WHERE id % 100 = 1")
    site.run("reset", 4000)

    [scan] = site.run("once").events("scan")

    assert [scan[count] for count in ("queued", "suppressed", "skipped")] == ["51", "49", "4900"]
    assert site.redis.client.llen("out") == 101


@pytest.mark.parametrize("source", [
    "copies", "accounts JOIN copies USING (id, email, threshold)", "parent"])
def test_only_a_key_that_covers_the_whole_query_spares_the_search_for_twins(site, source):
    site.add_many(2)
    site.sql("""
        CREATE TABLE copies AS SELECT id, email, balance AS amount, threshold FROM accounts;
        CREATE TABLE parent AS TABLE copies;
        ALTER TABLE parent ADD PRIMARY KEY (id);
        CREATE TABLE child () INHERITS (parent);
        INSERT INTO child VALUES (2, 'user2@example.com', 50, 10);
        INSERT INTO copies TABLE child""")
    query = f"SELECT id, email, amount AS balance, threshold FROM {source}"
    run = site.run("once", overrides={RULE: {"channels": "email", "query": query}})

    assert run.events("skip", account=2, verdict="bad_row")
    assert site.sql("SELECT account FROM alertd.delivery") == [("1",)]
