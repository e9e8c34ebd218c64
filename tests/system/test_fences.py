"""A daemon whose claim has passed to another, or is about to, and one that died in a scan."""

import pytest

from harness.waiting import wait_until
from harness.web import Reply

LATER = Reply(409)


@pytest.fixture
def site(site):
    site.configure({"rule low_balance": {"channels": "sms"}})
    site.add()
    site.run("migrate")
    return site


def after_a_claim(site, statement, when):
    site.sql(f"""CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql
                     AS $$ BEGIN {statement}; RETURN NULL; END $$;
                 CREATE TRIGGER meddle AFTER UPDATE ON alertd.queue FOR EACH ROW
                     WHEN (OLD.fence IS NULL AND NEW.fence IS NOT NULL AND {when})
                     EXECUTE FUNCTION meddle()""")


def lose_the_first_claim(site, when="true"):
    """Leaves the row as another daemon's claim would, after a lapse."""
    after_a_claim(site, "UPDATE alertd.queue SET fence = -1, lapses = 1 WHERE is_next", when)


def test_a_lost_claim_is_not_settled_under_its_new_owner(site):
    lose_the_first_claim(site)
    site.web.script = lambda request: LATER

    assert site.start().wait_for("send").get("recorded") == "no"
    assert site.sql("SELECT status, fence FROM alertd.queue") == [("queued", -1)]


def test_a_lost_claim_changes_no_address_of_a_list(site):
    lose_the_first_claim(site, "NEW.place > 0")
    site.update(1, phone="+15550000001, +15550000002")
    site.web.script = lambda request: LATER

    site.start().wait_for("recipient", recorded="no")

    assert site.sql("SELECT status FROM alertd.recipient") == [("queued",)] * 2


def test_under_skip_a_lost_claim_is_not_sent(site):
    lose_the_first_claim(site)

    site.run("once", expect=None, overrides={"channel sms": {"on_unknown": "skip"}})

    assert site.sql("SELECT fence, started FROM alertd.queue") == [(-1, False)]
    assert site.web.requests == []


def test_no_send_starts_that_could_outlast_its_lease(site):
    # Together the two sleeps use up the lease's 12 s of margin, yet leave the row fresh.
    site.sql("CREATE SEQUENCE claims")
    after_a_claim(site, "PERFORM pg_sleep(8.2)", "nextval('public.claims') = 1")
    query = """SELECT accounts.* FROM accounts,
               pg_sleep((SELECT 4 * count(*) FROM claims WHERE is_called AND last_value = 1))"""
    left = []
    site.web.script = lambda request: left.append(site.value(
        "SELECT leased_until - now() FROM alertd.queue").total_seconds())

    site.start({"rule low_balance": {"query": " ".join(query.split())},
                "channel sms": {"timeout": "1m"}}).wait_for("send", status="sent")

    assert min(left) > 60


def test_the_scan_of_a_dead_daemon_is_taken_over(site):
    query = "SELECT accounts.* FROM accounts, pg_sleep(600)"
    doomed = site.start({"rule low_balance": {"query": query}})
    wait_until(lambda: site.value("SELECT max(scanner) FROM alertd.origin"), "the scan")
    doomed.kill()
    site.sql("UPDATE alertd.daemon SET seen_at = seen_at - interval '10 s'")

    site.start({"rule low_balance": {"query": "SELECT * FROM accounts"}}).wait_for("send")
