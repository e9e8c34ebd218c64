"""What makes an alert wait: a delay, quiet hours and the daily limit."""

from datetime import datetime

import pytest

from harness.story import ACCEPTED, Story
from harness.waiting import wait_until


@pytest.fixture
def story(site):
    return Story(site)


def deferred_until(site):
    """By account, to the second."""
    return dict(site.sql("SELECT account::int, date_trunc('second', due_at) FROM alertd.queue "
                         "WHERE status = 'deferred'"))


def test_a_delayed_channel_sends_only_to_those_still_due(site):
    stays, tops_up = site.add_many(2)
    site.mail.script = lambda step, session: (
        site.update(tops_up, balance=50) if step == "dot" and "user2" in session.recipient
        else None)
    daemon = site.start({"rule low_balance": {"delay.sms": "2s"}})
    daemon.wait_for("send", account=stays, channel="sms", status="sent")
    daemon.wait_for("send", account=tops_up, channel="sms", status="cancelled")
    [request] = site.web.requests
    created = site.value("SELECT min(created_at) FROM alertd.history WHERE channel = 'sms'")
    assert request.time >= created.timestamp() + 2 and len(site.mail.messages) == 2


def test_a_recovery_starts_the_delay_anew(site, story):
    site.add_many(2)
    story.rule({"delay.sms": "6h"})
    assert story.scan(5, 5, expect=75) == {}
    story.clock.advance(hours=3)
    assert story.scan(5, 50, expect=75) == {}
    assert story.scan(5, 5, expect=75) == {}
    story.clock.advance(hours=4)
    assert story.scan(4, 4, expect=75) == {1: "low 4"}
    story.clock.advance(hours=3)
    assert story.scan() == {2: "low 4"}


def test_quiet_hours_are_those_of_the_rows_zone(site, story):
    for zone in "Asia/Shanghai", "America/New_York", None, "Mars/Olympus", "Europe/London":
        site.add(timezone=zone)
    site.configure({"channel sms": {"quiet_hours": "22:00-07:00", "timezone": "Asia/Tokyo"}})
    story.clock.set("2026-03-07 23:59:30+08")
    assert story.scan(expect=75).keys() == {2, 5}
    tokyo = datetime.fromisoformat("2026-03-08 07:00+09:00")
    assert deferred_until(site) == {
        1: datetime.fromisoformat("2026-03-08 07:00+08:00"), 3: tokyo, 4: tokyo}

    story.clock.set("2026-03-08 06:59+08")
    assert story.scan(expect=75).keys() == {3, 4}

    # New York's clocks go forward in this night.
    site.add(timezone="America/New_York")
    story.clock.set("2026-03-07 23:00-05")
    assert story.scan(expect=75).keys() == {1}
    assert deferred_until(site) == {6: datetime.fromisoformat("2026-03-08 07:00-04:00")}


def test_the_balance_is_read_again_when_quiet_hours_end(site, story):
    falls, tops_up = site.add_many(2, timezone="Asia/Shanghai")
    story.clock.set("2026-01-06 06:59+08")
    daemon = site.start({"channel sms": {"quiet_hours": "22:00-07:00"},
                         "rule low_balance": {"interval": "1d"}})
    daemon.wait_for("send", status="deferred", reason="quiet hours", count=2)
    site.update(falls, balance=3)
    site.update(tops_up, balance=50)
    story.clock.set("2026-01-06 07:00+08")
    daemon.wait_for("send", account=falls, status="sent", attempt=1)
    daemon.wait_for("send", account=tops_up, status="cancelled")
    assert [request.form["Body"] for request in site.web.requests] == ["low 3"]
    assert len(daemon.events("scan")) == 1


def test_the_daily_limit_lasts_until_the_channels_midnight(site, story):
    site.add_many(5)
    site.configure({"channel sms": {"daily_limit": 2, "timezone": "Asia/Shanghai"}})
    story.clock.set("2026-01-05 12:00+08")
    assert story.scan(expect=75).keys() == {1, 2}
    assert set(deferred_until(site).values()) == {datetime.fromisoformat("2026-01-06 00:00+08:00")}
    story.clock.set("2026-01-05 23:58+08")
    assert story.scan(expect=75) == {}
    story.clock.set("2026-01-06 00:01+08")
    assert story.scan(5, 5, 50).keys() == {4, 5}


def test_a_refused_message_leaves_its_share_of_the_day_to_another(site, story):
    site.add_many(2)
    site.configure({"channel sms": {"daily_limit": 2, "timezone": "UTC"}})
    story.refuse(1)
    story.clock.set("2026-01-05 12:00Z")
    assert story.scan().keys() == {1, 2}
    site.add_many(2)
    assert story.scan(expect=75).keys() == {3}


@pytest.mark.threads
def test_two_daemons_share_one_daily_limit(site, story):
    site.add_many(60)
    site.configure({"channel sms": {"daily_limit": 25, "workers": 1, "timezone": "UTC"}})
    story.clock.set("2026-01-05 12:00Z")
    site.web.script = lambda request: site.web.stall() or ACCEPTED
    daemons = [site.start(), site.start()]
    site.web.wait_for(2)  # one worker each, so both are sending
    site.web.release()
    wait_until(lambda: site.value("SELECT count(*) FROM alertd.history "
                                  "WHERE status IN ('sent', 'deferred')") == 60)
    for daemon in daemons:
        daemon.stop()
    assert all(daemon.events("send", status="sent") for daemon in daemons)
    assert len(site.web.requests) == 25 and len(deferred_until(site)) == 35
