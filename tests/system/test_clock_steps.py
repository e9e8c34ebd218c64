"""A step of PostgreSQL's clock, or of the daemon's, stops no work and repeats none."""

import glob
from contextlib import closing

import pytest

from harness.clock import Clock
from harness.faults import Dam, assert_each_alerted_once
from harness.locks import TableLock
from harness.producer import Producer, lists
from harness.waiting import wait_until
from harness.web import Reply

EVERY_SECOND = {"rule low_balance": {"interval": "1s"}}


@pytest.fixture
def clock(site):
    return Clock(site.database)


class HostClock:
    """Moves the wall clock of the processes that get `env`."""

    def __init__(self, site):
        self._file = site.directory / "faketime"
        self._file.write_text("+0")
        [library] = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
        self.env = {"LD_PRELOAD": library, "FAKETIME_TIMESTAMP_FILE": str(self._file),
                    "FAKETIME_NO_CACHE": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1",
                    "FAKETIME_FORCE_MONOTONIC_FIX": "0",
                    "ASAN_OPTIONS": "verify_asan_link_order=0"}

    def advance(self, hours):
        draft = self._file.with_suffix(".new")
        draft.write_text(f"{hours:+}h")
        draft.replace(self._file)


@pytest.mark.parametrize("hours", [-1, 1])
@pytest.mark.parametrize("whose", ["postgres", "host"])
def test_scans_rates_retries_and_leases_go_on(site, whose, hours):
    clock = Clock(site.database) if whose == "postgres" else HostClock(site)
    env = getattr(clock, "env", None)
    replies = [Reply(409)]
    site.web.script = lambda request: replies.pop() if replies else None
    dam = Dam(site)
    site.add()
    daemon = site.start(EVERY_SECOND | {"channel sms": {"rate": "10/s", "retry_delay": "2s"}},
                        env=env)
    dam.wait_for(1)
    daemon.wait_for("send", channel="sms", status="retry")

    clock.advance(hours=hours)
    site.add_many(2)

    daemon.wait_for("send", channel="sms", status="sent", count=3)
    daemon.wait_for_next("scan", count=2)
    dam.open()
    daemon.wait_for("send", channel="email", status="sent", count=3)
    site.run("status", env=env)
    daemon.stop()
    assert len(site.mail.messages) == 3 and len(site.web.requests) == 4
    assert bool(daemon.events("clock")) == (whose == "postgres") and not daemon.events("down")
    assert len({line["time"][:13] for line in daemon.lines}) > 1 or whose == "postgres"


def test_a_dead_daemon_is_not_alive_again_and_its_claims_lapse(site, clock):
    dam = Dam(site)
    site.add()
    doomed = site.start({"channel email": {"timeout": "5s"}})
    dam.wait_for(1)
    doomed.wait_for("send", channel="sms")
    doomed.kill()
    dam.open()

    clock.advance(hours=-1)

    said = site.run("status", expect=75).stdout
    assert "no daemon is running" in said and "set back" in said
    daemon = site.start()
    assert site.value("SELECT max(leased_until) < now() + interval '30 s' FROM alertd.queue")
    daemon.wait_for("send", channel="email", status="sent")


def test_status_stays_true_after_a_step_forward(site, clock):
    site.add()
    daemon = site.start()
    daemon.wait_for("send", status="sent", count=2)

    clock.advance(hours=1)

    daemon.wait_for("scan", count=2)
    site.run("status")
    assert_each_alerted_once(site, 1)


def test_a_clock_that_was_a_year_ahead_holds_up_no_digest_limit_or_reminder(site, clock):
    clock.set("2027-01-05 09:30+00")
    site.add()
    daemon = site.start({
        **lists("team"), "channel sms": {"daily_limit": 1},
        "rule low_balance": {"channels": "sms", "interval": "1s"},
        "digest morning": {"rule": "low_balance", "at": "09:00", "timezone": "UTC",
                           "notify": "team"}})
    daemon.wait_for("send", status="sent", count=2)

    clock.set("2026-01-05 09:30+00")

    daemon.wait_for("digest", day="2026-01-05")
    site.redis.client.delete("alertd:cooldown:low_balance:sms:1")  # as it would expire
    clock.advance(days=2, minutes=1)
    wait_until(lambda: site.redis.client.delete("alertd:cooldown:low_balance:sms:1") == 0
               and len(site.web.requests) == 2, "the reminder")
    assert len(Producer(site.redis).read("team", 3)) == 3


def test_a_step_back_over_its_time_repeats_no_digest(site, clock):
    clock.set("2026-01-05 09:30+00")
    site.add()
    site.configure({**lists("team"), "digest morning": {
        "rule": "low_balance", "at": "09:00", "timezone": "UTC", "notify": "team"}})
    for hours in 0, -1, 1:
        clock.advance(hours=hours)
        site.run("once")

    assert len(Producer(site.redis).read("team", 1)) == 1


def test_a_cooldown_holds_for_a_process_that_has_yet_to_notice_a_step_back(site, clock):
    """Another daemon has noticed, and has moved the cooldown back with the clock."""
    site.add()
    site.run("once")
    site.redis.client.flushall()
    with TableLock(site.database, "accounts") as lock:
        explain = site.spawn("explain", 1, "--json")
        lock.wait_for_waiter()
        clock.advance(days=-3)
        site.age_cooldowns("3 days")
    [rule] = explain.wait().json()[0]["rules"]
    assert [channel["verdict"] for channel in rule["channels"]] == ["cooldown"] * 2


def test_what_is_sent_while_a_step_back_is_followed_keeps_its_time(site, clock):
    site.run("migrate", overrides={"rule low_balance": {"cooldown": "30m"}})
    site.add()
    with closing(site.database.connect()) as connection, connection.cursor() as cursor:
        cursor.execute("BEGIN")
        site.run("once")
        cursor.execute(f"SELECT {site.function('rewind')}('-1 h'); COMMIT")
    site.redis.client.flushall()

    site.run("once")

    assert len(site.mail.messages) == 1
    site.run("warned", 1, "--notice", "10m", expect=1)


def leave_a_claim(site):
    """A daemon dies in the middle of a mail."""
    site.add()
    dam = Dam(site)
    daemon = site.start({"rule low_balance": {"channels": "email"}})
    dam.wait_for(1)
    daemon.kill()
    dam.open()


def test_a_claim_from_just_after_a_step_forward_lapses_in_its_time(site, clock):
    leave_a_claim(site)
    site.sql(f"UPDATE alertd.last_use SET at = at - interval '1 h';"
             f" SELECT {site.function('follow_clock')}(3600000, 600000)")
    clock.advance(minutes=1)

    assert site.run("once").events("send", status="sent")


def test_a_claim_from_before_a_small_step_back_lapses_in_its_time(site, clock):
    leave_a_claim(site)
    follow = f"SELECT {site.function('follow_clock')}(0, 86400000)"
    site.sql(follow)
    clock.advance(minutes=-30)
    site.sql(follow)
    assert site.value("SELECT leased_until < now() + interval '5 min' FROM alertd.queue")


def test_a_warning_moves_with_its_message_while_the_clock_passes_them(site):
    site.add()
    site.configure({"rule low_balance": {"channels": "email"}})
    site.run("once")
    site.sql(f"""
        UPDATE alertd.delivery SET done_at = clock_timestamp() + interval '1 s';
        UPDATE alertd.episode SET warned_at = (SELECT done_at FROM alertd.delivery);
        CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_sleep_until(OLD.warned_at); RETURN NEW; END';
        CREATE TRIGGER dawdle BEFORE UPDATE ON alertd.episode FOR EACH ROW
        EXECUTE FUNCTION dawdle();
        SELECT {site.function('rewind_record')}('-1 min')""")
    assert site.value("SELECT warned_at = done_at FROM alertd.episode, alertd.delivery")
