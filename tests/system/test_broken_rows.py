"""A row on which the query fails is found and named, and holds up nobody."""

import re

from harness.producer import Producer, lists
from harness.site import Site

CAST = "SELECT {id} AS id, email, balance, name::numeric AS threshold FROM accounts"
FILTER = "SELECT {id} AS id, email, balance, threshold FROM accounts WHERE name::numeric > 0"
UUID = "md5(id::text)::uuid"


def run_rules(site, queries, expect=0):
    site.configure({"rule low_balance": None, "daemon": {"log_level": "debug"},
                    "channel out": {"type": "redis_list", "list": "out"},
                    **{f"rule {name}": {"query": query, "channels": "out"}
                       for name, query in queries.items()}})
    return site.run("once", expect=expect)


def accounts(run, event, rule, **fields):
    return {line["account"] for line in run.events(event, rule=rule, **fields)}


def test_wherever_the_query_breaks_the_rows_are_named_and_the_rest_alerted(site):
    site.add_many(40, name="10")
    bad = {1, 17, 18, 40}
    site.sql("UPDATE accounts SET name = '' WHERE id = ANY (%s)", [list(bad)])
    site.sql("CREATE FUNCTION checked(text) RETURNS int LANGUAGE plpgsql AS $$"
             " BEGIN IF $1 = '' THEN RAISE 'no limit'; END IF; RETURN 10; END $$")
    site.sql(f"CREATE TABLE wallets AS SELECT {UUID} AS key, * FROM accounts")
    queries = {
        "cast": CAST.format(id="id"),
        "text_id": CAST.format(id="id::text"),
        "numeric_id": CAST.format(id="id::numeric(9, 2)"),
        "filter": FILTER.format(id="id"),
        "division": "SELECT *, 1 / length(name) AS share FROM accounts",
        "function": "SELECT id, balance, checked(name) AS threshold FROM accounts",
        "subquery": "SELECT *, (SELECT generate_series(length(name), 2)) AS one FROM accounts",
        "grouped": "SELECT id, balance, total AS threshold FROM accounts JOIN ("
                   " SELECT id, sum(name::numeric) AS total FROM wallets GROUP BY id) t USING (id)",
    }
    run = run_rules(site, {**queries, "uuid": "SELECT key AS id, balance, threshold FROM wallets"
                                              " WHERE name::numeric > 0"})

    for rule in queries:
        assert accounts(run, "skip", rule, verdict="bad_row") == set(map(str, bad)), rule
        assert len(accounts(run, "send", rule, status="sent")) == 36, rule
    assert accounts(run, "skip", "uuid") == {
        key for key, in site.sql("SELECT key::text FROM wallets WHERE name = ''")}
    assert len(accounts(run, "send", "uuid", status="sent")) == 36
    assert run.events("skip", rule="division", reason=re.compile("on this row: division by zero"))


def test_where_no_row_can_be_blamed_the_scan_says_so(site):
    site.add_many(30, name="10")
    site.update(3, name="")
    site.sql("CREATE TABLE few AS SELECT * FROM accounts WHERE id < 4")
    reasons = {
        "fenced": (f"WITH a AS MATERIALIZED ({CAST.format(id='id')}) SELECT * FROM a",
                   "cannot tell on which row: the query fails whichever ids"),
        "unlisted": (FILTER.format(id="email"), "cannot tell on which row: .* list its ids"),
        "all": ("SELECT id, balance, email::numeric AS threshold FROM accounts", "every row"),
        "all_few": ("SELECT id, balance, email::numeric AS threshold FROM few", "every row"),
    }

    run = run_rules(site, {name: query for name, (query, _) in reasons.items()}, expect=78)

    for rule, (_, reason) in reasons.items():
        assert run.events("scan_failed", rule=rule,
                          reason=re.compile(f"invalid input syntax.*{reason}")), rule
    assert not run.events("skip") and not run.events("send")


def test_a_search_is_short_and_the_next_one_shorter(site, postgres):
    site.sql("INSERT INTO accounts (id, name, balance)"
             " SELECT n, CASE WHEN n <> 7777 THEN '10' ELSE '' END, 50"
             " FROM generate_series(1, 20000) n")
    site.sql("CREATE FUNCTION counted() RETURNS bool STABLE LANGUAGE plpgsql AS $$ BEGIN"
             " RAISE LOG USING MESSAGE = 'read ' || current_database(); RETURN true; END $$")
    daemon = site.start({"rule low_balance": {
        "query": CAST.format(id="id") + " WHERE (SELECT counted())", "channels": "email"}})

    def statements():
        return postgres.log.count(f"read {site.database.name}\n")

    daemon.wait_for("scan", skipped=1)
    first = statements()
    assert 10 < first < 80
    site.sql("UPDATE alertd.origin SET released = true")  # which starts a scan
    daemon.wait_for("scan", skipped=1, count=2)
    assert statements() - first <= 5


def test_a_byte_that_the_encoding_cannot_convert_is_one_bad_row(postgres, redis):
    options = "ENCODING WIN1252 LOCALE 'C' TEMPLATE template0"
    with postgres.database(options) as database, Site(database, redis) as site:
        site.add_many(5)
        site.sql(r"UPDATE accounts SET name = E'Ann\x81' WHERE id = 3")
        run = run_rules(site, {"names": "SELECT * FROM accounts",
                               "ids": "SELECT name AS id, balance, threshold FROM accounts"},
                        expect=78)
        assert accounts(run, "skip", "names", verdict="bad_row") == {"3"}
        assert accounts(run, "send", "names", status="sent") == {"1", "2", "4", "5"}
        # An id that cannot be spelt cannot be named either, so that scan fails, but only after
        # it has alerted those that it could read.
        assert run.events("scan_failed", rule="ids") and accounts(run, "send", "ids")


def test_a_digest_of_a_reading_that_missed_rows_goes_with_a_warning(postgres, redis):
    options = "ENCODING WIN1252 LOCALE 'C' TEMPLATE template0"
    with postgres.database(options) as database, Site(database, redis) as site:
        site.add_many(5)
        site.sql(r"UPDATE accounts SET name = E'Ann\x81' WHERE id = 3")
        daemon = site.start({
            "rule low_balance": {"channels": None,
                                 "query": "SELECT name AS id, balance, threshold FROM accounts"},
            "digest morning": {"rule": "low_balance", "at": "00:00", "notify": "team"},
            **lists("team")})
        daemon.wait_for("warning", digest="morning", reason=re.compile("cannot tell on which row"),
                        effect="the digest may lack accounts")
        [digest] = Producer(redis).read("team", 1)
        assert 0 < digest["count"] < 5
