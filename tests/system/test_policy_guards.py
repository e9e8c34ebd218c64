"""What stops an alert altogether: the brake, and mutes."""

from harness.clock import Clock
from harness.story import ACCEPTED, TWILIO, Story
from harness.web import Reply


def test_a_billing_bug_texts_nobody_and_uses_up_no_cooldown(site):
    story = Story(site)
    site.add_many(10, balance=50)
    story.rule({"brake": 3})
    site.configure({"route page": {"on": "brake.held", "notify": "pager"},
                    "channel pager": {"type": "redis_list", "list": "pager"}})
    assert story.scan(5, 5, 5).keys() == {1, 2, 3}
    for _ in range(2):
        assert story.scan(*[0] * 10, expect=75) == {}
        assert story.tally("due", "queued", "suppressed", "held") == (10, 0, 3, 7)
    assert len(site.redis.client.keys("alertd:cooldown:*")) == 3
    assert site.redis.client.llen("pager") == 1
    assert story.scan(5, 5, 5, 5, *[50] * 6).keys() == {4}


def test_the_brake_counts_accounts_that_would_be_alerted(site):
    site.add_many(2)
    site.add_many(3, email=None, sms_enabled=False)
    site.run("once", overrides={"rule low_balance": {"brake": 2}})
    assert (len(site.mail.messages), len(site.web.requests)) == (2, 2)


def test_the_brake_holds_across_a_restart_and_a_release_admits_one_scan(site):
    site.add_many(3)
    daemon = site.start({"rule low_balance": {"brake": 2, "channels": "sms"}})
    daemon.wait_for("scan", held=3)
    daemon.kill()
    site.sql("DELETE FROM alertd.daemon")  # or the next one waits for it to be missed
    daemon = site.start()
    daemon.wait_for("scan", held=3)
    assert daemon.events("brake", accounts=3, brake=2) and site.web.requests == []

    site.run("release", "low_balance")
    daemon.wait_for("send", status="sent", count=3)
    daemon.stop()
    site.add_many(3)
    assert site.run("once", expect=75).events("scan", queued=0, suppressed=3, held=3)


def test_a_release_is_used_up_by_a_scan_that_fails_part_way(site):
    story = Story(site)
    site.add_many(3)
    story.rule({"brake": 2})
    assert story.scan(expect=75) == {}
    site.run("release", "low_balance")
    site.sql("""CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql
                     AS $$ BEGIN RAISE disk_full; END $$;
                 CREATE TRIGGER refuse BEFORE UPDATE OF scanner ON alertd.origin FOR EACH ROW
                     WHEN (NEW.scanner IS NULL) EXECUTE FUNCTION refuse()""")
    assert story.scan(expect=None).keys() == {1, 2, 3}

    site.add_many(3)
    assert story.scan(expect=None) == {}


def test_a_hold_can_be_released_while_the_scans_fail(site):
    story = Story(site)
    site.add(balance=200)
    site.add_many(3)
    site.sql("""CREATE TABLE past AS SELECT 1 AS id, now() - n * interval '1d' AS at,
                                            200 + 100 * n AS balance FROM generate_series(0, 7) n;
                CREATE FUNCTION denied() RETURNS int LANGUAGE plpgsql STABLE AS
                    $$ BEGIN RAISE insufficient_privilege; END $$""")
    story.rule({"brake": 2, "warn_before": "3d", "history": "SELECT * FROM past",
                "query": "SELECT *, CASE WHEN id = 1 THEN denied() END AS secret FROM accounts"})
    for accounts in {2, 3, 4}, {5, 6, 7}:
        assert story.scan(expect=78) == {}
        site.run("release", "low_balance")
        assert story.scan(expect=78).keys() == accounts
        site.add_many(3)


def test_instant_checks_cannot_slip_past_the_brake(site):
    ids = site.add_many(6, balance=50)
    daemon = site.start({"rule low_balance": {"brake": 2, "channels": "sms", "listen": "low"}})
    daemon.wait_for("scan")
    for id in ids[:2]:
        site.sql("UPDATE accounts SET balance = 0 WHERE id = %s; NOTIFY low, %s", [id, str(id)])
        daemon.wait_for("send", account=id, status="sent")
    site.sql("UPDATE accounts SET balance = 0; NOTIFY low, '3'")
    daemon.wait_for("recheck", held=1)
    daemon.wait_for("scan", held=4)
    assert len(site.web.requests) == 2


def test_unsubscribed_mutes_that_channel_until_unmute(site):
    clock = Clock(site.database)
    site.configure({"channel sms": TWILIO})
    site.add()
    site.web.script = lambda request: Reply(400, {"code": 21610, "message": "unsubscribed"})
    assert site.run("once").events("send", channel="sms", status="failed")

    site.web.script = lambda request: ACCEPTED
    clock.advance(hours=49)
    assert site.run("once").events("skip", channel="sms", verdict="muted")
    assert (len(site.mail.messages), len(site.web.requests)) == (2, 1)

    site.run("unmute", 1, "sms")
    assert site.run("once").events("send", channel="sms", status="sent")


def test_a_mute_outlasts_a_deeper_level_and_a_reset(site):
    story = Story(site)
    site.add_many(2)
    story.rule({"level.empty": 0})
    assert story.scan().keys() == {1, 2}
    site.run("mute", 1, "sms")
    site.run("reset", 1)
    assert story.scan(0, 0).keys() == {2}
    assert story.tally("due", "queued", "skipped") == (2, 1, 1)
