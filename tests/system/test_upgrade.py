"""What the earlier releases, built from history, have stored; and their daemons at work."""

import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest

from harness import smtp
from harness.faults import Dam, assert_each_alerted_once
from harness.feedback import Reporter
from harness.package import TOP, output
from harness.producer import Producer, lists
from harness.releases import COMMITS, release, unpack
from harness.story import ACCEPTED, TWILIO
from harness.waiting import wait_until
from harness.web import Reply

FORWARD = {**lists("out"), "route forward": {"on": "login", "notify": "out"}}
SENT, FAILED, RETRY, UNKNOWN, IMPORTED, CANCELLED, QUEUED, EXPIRED, DEFERRED = range(1, 10)
OPTED_OUT, MUTED = 10, 11
OLD_ACL = """alertd on >secret ~alertd:* ~out +ping +select +time +eval +get +mget +set +del +exists
    +type +lpush +llen +lrange +ltrim +lmove +blmove +zadd +zrem +zscore +zrangebyscore
    +memory|usage"""


def logins(*ids):
    return [{"type": "login", "id": id} for id in ids]


def mailed(site):
    return Counter(int(re.search(r"\d+", message.recipient)[0]) for message in site.mail.messages)


def write_every_status(site, old):
    """Each account's number says what the old release makes of it."""
    def run(*words, **options):
        return site.run(*words, program=old, expect=None, **options)

    def delivery(account):
        return site.value("SELECT id FROM alertd.delivery WHERE account = %s", [str(account)])

    later = "450 4.2.2 mailbox full"
    replies = {("rcpt", FAILED): "550 5.1.1 no such user", ("stored", UNKNOWN): smtp.HANG_UP,
               **{("rcpt", account): later for account in (RETRY, CANCELLED, QUEUED, EXPIRED)}}
    site.mail.script = lambda step, session: next(
        (reply for (at, account), reply in replies.items()
         if at == step and session.recipient == f"user{account}@example.com"), None)
    site.web.script = lambda request: Reply(400, {"code": 21610, "message": "unsubscribed"})
    site.sql("ALTER TABLE accounts ADD last_alerted_at timestamptz")
    site.configure({
        **FORWARD, "channel sms": TWILIO,
        "channel email": {"on_unknown": "skip", "retries": 0, "retry_every": "1h", "workers": 1},
        "channel hook": {"type": "webhook", "url": site.web.url},
        "route call": {"on": "paid", "notify": "hook"}})

    site.add(id=EXPIRED, phone=None)
    run("once", overrides={"channel email": {"give_up_after": "0"}})
    site.update(EXPIRED, active=False)
    site.add_many(7, id=1, phone=None)
    site.update(IMPORTED, last_alerted_at=site.value("SELECT now() - interval '1 h'"))
    site.add(id=OPTED_OUT, email=None)
    site.add(id=MUTED, phone=None)
    run("mute", MUTED, "email")
    run("once", overrides={"channel email": {"give_up_after": None}})
    site.add(id=DEFERRED, phone=None)
    run("once", overrides={"rule low_balance": {"delay.email": "1h"}})
    run("cancel", delivery(CANCELLED), delivery(QUEUED))
    run("retry", delivery(QUEUED))
    run("emit", "--wait", '{"type": "paid", "id": "p"}')
    Producer(site.redis).push(*logins(1, 2))

    site.update(EXPIRED, active=True)
    site.configure({"rule low_balance": {"delay.email": None}})
    site.mail.script = lambda step, session: None
    site.web.script = lambda request: ACCEPTED
    site.web.requests.clear()
    return delivery(RETRY)


@pytest.mark.parametrize("version", COMMITS)
def test_what_an_old_release_stored_opens_whole(site, version):
    old = release(version)
    waiting = write_every_status(site, old)
    before = site.run("history", "--json", program=old).json()
    assert {row["status"] for row in before} == {
        "queued", "retry", "deferred", "sent", "failed", "unknown", "expired", "cancelled",
        "withdrawn", "imported"}
    assert mailed(site) == {SENT: 1, UNKNOWN: 1}
    assert site.redis.client.keys("alertd:cooldown:*")

    assert "Upgraded" in site.run("migrate").stdout
    after = site.run("history", "--json").json()
    for row, later in zip(before, after, strict=True):
        assert row.items() <= later.items()
    assert "upgrade alertd" in site.run("once", program=old, expect=78).stderr

    site.run("retry", waiting)
    daemon = site.start()
    owed = dict.fromkeys((SENT, UNKNOWN, RETRY, CANCELLED, QUEUED, EXPIRED, DEFERRED), 1)
    site.mail.wait_for(len(owed))
    assert Producer(site.redis).read("out", 2) == logins(1, 2)
    daemon.wait_for("scan")
    daemon.stop()
    assert (mailed(site), site.web.requests) == (owed, [])
    site.run("emit", "--wait", '{"type": "paid", "id": "p"}')
    assert len(site.web.requests) == 1

    site.redis.client.delete(*site.redis.client.keys("alertd:cooldown:*"))
    site.run("once")
    assert (mailed(site), len(site.web.requests)) == (owed, 1)


def test_a_half_sent_list_goes_on_where_it_was(site, old):
    site.configure({"rule low_balance": {"channels": "email"}, "channel email": {"retries": 0}})
    site.add(email="a1@example.com, b2@example.com, c3@example.com, d4@example.com")
    replies = {"b2": "451 4.3.0 later", "c3": "550 5.1.1 no such user", "d4": "451 4.3.0 later"}
    site.mail.script = lambda step, session: (
        replies.pop(session.recipient[:2], None) if step == "rcpt" else None)
    sent = site.run("once", program=old, expect=75).wait_for("send")

    site.run("migrate")
    site.run("retry", sent["id"])
    site.run("once")

    assert mailed(site) == {1: 1, 2: 1, 4: 1}
    [row] = site.run("history", "--json").json()
    assert [one["status"] for one in row["recipients"]] == ["sent", "sent", "failed", "sent"]


def test_the_cooldown_under_a_deeper_alert_that_failed_or_waits_runs_on(site, old):
    site.configure({"rule low_balance": {"channels": "email", "level.empty": 0},
                    "channel email": {"retries": 0}})
    site.add_many(4)
    site.run("once", program=old)
    replies = {"user1": "550 5.1.1 no such user", "user2": "451 4.3.0 later"}
    site.mail.script = lambda step, session: (
        replies.pop(session.recipient[:5], None) if step == "rcpt" else None)
    site.sql("UPDATE accounts SET balance = 0 WHERE id < 3")
    site.run("once", program=old, expect=75)
    site.run("reset", 3, program=old)
    site.run("forget", 4, program=old)

    site.run("migrate")
    site.redis.client.flushall()
    site.sql("UPDATE accounts SET balance = 5, email = 'new' || id || '@example.com';"
             " UPDATE alertd.queue SET due_at = now()")
    site.run("once")
    site.run("once")

    assert mailed(site) == {1: 1, 2: 1, 3: 2, 4: 1}


def test_mutes_skips_texts_reports_links_and_paces_are_kept(site, old):
    site.add_many(3)
    site.add(email=None, phone=None)
    reporter = Reporter(site, "sms")
    site.configure({"channel email": {"keep_text": "yes", "unsubscribe": "yes"},
                    "rule low_balance": {"warn_before": "3d", "channels": "email, sms"}})
    public = reporter.public
    daemon = site.start(program=old)
    daemon.wait_for("send", status="sent", count=6)
    texted = daemon.wait_for("send", channel="sms", account=1)
    reporter.push({"delivery": texted["id"], "status": "delivered"})
    links = {mail.recipient: re.search(r"/unsubscribe/[^>]*", re.sub(r"\s", "", str(
        mail.email["List-Unsubscribe"])))[0] for mail in site.mail.messages}
    assert public.post(links["user1@example.com"], "List-Unsubscribe=One-Click").status == 200
    site.run("mute", 2, "sms", "--for", "1d", program=old)
    daemon.stop()
    before = [site.run("explain", account, "--json", program=old).json()[0]
              for account in (1, 2, 4)]
    history = site.run("history", "--json", program=old).json()
    keys = sorted(site.redis.client.keys())
    assert any(row["text"] for row in history)
    assert any("pace" in str(key) for key in keys)

    site.run("migrate")

    assert sorted(site.redis.client.keys()) == keys
    for row, later in zip(history, site.run("history", "--json").json(), strict=True):
        assert row.items() <= later.items()
    for account, told, part in zip((1, 2, 4), before, ("mutes", "mutes", "skips")):
        later = site.run("explain", account, "--json").json()[0][part]
        assert told[part] and all(a.items() <= b.items()
                                  for a, b in zip(told[part], later, strict=True))
    daemon = site.start()
    page = public.post(links["user2@example.com"], "List-Unsubscribe=One-Click")
    assert "All automatic notices" in page.text
    daemon.stop()
    site.configure({"rule low_balance": {"topic": "other"}})
    for account in (1, 2, 3):
        site.run("reset", account)
    site.run("once")
    assert mailed(site) == {1: 1, 2: 1, 3: 2}
    assert Counter(request.json["to"][-1] for request in site.web.requests) == {
        "1": 2, "2": 1, "3": 2}


def test_grants_and_views_on_the_history_survive(site, old):
    site.add()
    site.run("once", program=old)
    role = f"reader_{site.database.name}"
    site.sql(f"""CREATE ROLE {role}; GRANT USAGE ON SCHEMA alertd TO {role};
                 GRANT SELECT ON alertd.history TO {role};
                 CREATE VIEW mine AS SELECT * FROM alertd.history""")
    before = site.sql("SELECT * FROM mine ORDER BY id")

    site.run("migrate")

    assert site.sql("SELECT * FROM mine ORDER BY id") == before
    assert site.value(f"SET ROLE {role}; SELECT count(balance) FROM alertd.history") == 2


@pytest.mark.parametrize("version", COMMITS)
def test_migrating_under_a_sending_daemon_misses_and_repeats_nothing(site, version):
    site.configure({"rule low_balance": {"interval": "1s"}})
    site.add_many(300)
    dam = Dam(site)
    older = site.start(program=release(version))
    dam.wait_for(1)

    command = site.spawn("migrate")
    wait_until(lambda: site.sql("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
                                " AND datname = current_database()"), "the migration to wait")
    site.add_many(20)
    dam.open()
    command.wait()
    newer = site.start()

    site.mail.wait_for(320)
    site.web.wait_for(320)
    older.kill()
    newer.stop()
    assert older.events("send", channel="email") and newer.events("send", channel="email")
    assert_each_alerted_once(site, 320)


def test_the_redis_rights_of_the_old_release_are_enough(site):
    site.redis.command("ACL", "SETUSER", *OLD_ACL.split())
    site.add()
    Producer(site.redis).push(*logins(1), "not JSON")
    daemon = site.start({**FORWARD, "redis": {
        "url": f"redis://alertd@127.0.0.1:{site.redis.port}/0", "password": "secret"}})
    daemon.wait_for("send", status="sent", count=3)
    Producer(site.redis).dead(1)
    for words in ("check", "status", "explain 1", "reset 1"):
        site.run(*words.split())
    assert site.redis.client.acl_log() == []


def test_the_packaged_config_is_the_old_one(tmp_path):
    """Otherwise dpkg stops the upgrade, to ask what to do with the operator's edits."""
    released = unpack("0.1.0", tmp_path / "tree")
    assert (TOP / "etc/alertd.conf").read_text() == (released / "etc/alertd.conf").read_text()


def test_the_released_migrations_are_unchanged(tmp_path):
    released = unpack("0.2.0", tmp_path / "tree")
    for number in ("001", "002"):
        output("diff", "-r", released / "sql/migrations" / number, TOP / "sql/migrations" / number)


def test_commands_judge_nothing_by_a_ledger_that_is_too_old(site, old):
    site.add()
    site.run("once", program=old, overrides=FORWARD)
    for words in ("preview", "explain 1", "history", "reset 1", "mute 1 sms", "retry x",
                  'emit --wait {"type":"login"}'):
        done = site.run(*words.split(), expect=78)
        assert "too old" in done.stderr and "alertd migrate" in done.stderr, words
        assert done.stdout == "", words
    assert "too old" in site.run("status", expect=75).stdout
    assert "will upgrade" in site.run("check").stdout
    assert site.value("SELECT to_regclass('alertd.queue')") is None


@pytest.mark.debian_postgres
def test_every_function_suits_the_tables(site):
    """A new column can make a name ambiguous in a statement that no other test reaches."""
    site.run("migrate")
    site.sql("CREATE EXTENSION plpgsql_check")
    routines = ("pg_proc p JOIN pg_language l ON l.oid = prolang AND lanname = 'plpgsql'"
                " AND pronamespace = 'alertd'::regnamespace")
    assert site.value(f"SELECT count(*) FROM {routines}") > 70
    assert site.sql(f"""
        SELECT proname, lineno, message FROM {routines} LEFT JOIN pg_trigger t ON tgfoid = p.oid,
            plpgsql_check_function_tb(p.oid::regprocedure, coalesce(tgrelid, 0)::regclass,
                                      fatal_errors => false)
        WHERE level = 'error'""") == []


def test_a_checkout_without_history_says_what_it_needs(tmp_path):
    shutil.copytree(TOP / "tests/system/harness", tmp_path / "tests/system/harness")
    done = subprocess.run(
        [sys.executable, "-Bc", "from harness.releases import release; release('0.1.0')"],
        cwd=tmp_path / "tests/system", env={"PATH": "/usr/bin"}, capture_output=True, text=True)
    assert done.returncode != 0 and "git fetch --unshallow" in done.stderr
