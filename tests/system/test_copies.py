"""Backups, restores, and staging copies that share the Redis."""

import json
import os
import re
import subprocess
from dataclasses import replace
from datetime import timedelta

import pytest

from harness.faults import Dam, story
from harness.http_client import Endpoint, listen
from harness.package import TOP
from harness.postgres import Postgres, program
from harness.producer import Producer, lists
from harness.site import Site
from harness.story import Story
from harness.waiting import wait_until

BACKUP, RESTORE = re.findall(r"```sh\n(.*?)```", (TOP / "docs/backup.md").read_text(), re.S)
DROP, LOAD = RESTORE.splitlines()
BY_MAIL = {"rule low_balance": {"channels": "email", "interval": "1s"}, "channel sms": None}
ROUTE = {**lists("out"), "route forward": {"on": "ping", "notify": "out"}}
PREFIX = re.compile("own prefix in")


def shell(site, commands, database=None):
    """Once more after a deadlock, as the manual says."""
    def run():
        return subprocess.run(["sh", "-ec", commands], cwd=site.directory, text=True, env={
            "DATABASE_URL": (database or site.database).url,
            "PATH": f"{program('psql').parent}:{os.environ['PATH']}"}, capture_output=True)
    done = run()
    done = run() if "deadlock" in done.stderr else done
    assert done.returncode == 0, done.stderr


def mailed(site):
    return sorted(int(re.search(r"\d+", mail.recipient)[0]) for mail in site.mail.messages)


def let_the_prefix_lie(site, **length):
    """As if its owner had been silent for that long."""
    site.redis.client.eval(
        "local owner = cjson.decode(redis.call('GET', KEYS[1]));"
        "owner.seen = owner.seen - ARGV[1]; redis.call('SET', KEYS[1], cjson.encode(owner))",
        1, "alertd:ledger", timedelta(**length).total_seconds() * 1000)


def ping(site):
    site.redis.client.lpush("alertd:events", '{"type": "ping"}')


@pytest.fixture
def site(site):
    site.configure(BY_MAIL | ROUTE)
    return site


@pytest.fixture
def staging(site, postgres):
    staging = site.use(Site(site.use(postgres.database()), site.redis))
    staging.configure(BY_MAIL | ROUTE | {"channel out": {"type": "redis_list", "list": "staged"}})
    return staging


@pytest.mark.parametrize("is_running", [pytest.param(True, marks=pytest.mark.threads), False])
def test_a_restore_by_the_manual_keeps_opt_outs_links_and_cooldowns(site, is_running):
    _, public = listen(site)
    site.add_many(2)
    daemon = site.start({"channel email": {"unsubscribe": "yes"}})
    daemon.wait_for("send", status="sent", count=2)
    links = {mail.recipient: re.search(r"/unsubscribe/[\w-]+", mail.text)[0]
             for mail in site.mail.messages}
    assert public.post(links["user1@example.com"]).status == 200
    site.run("reset", 1)
    shell(site, BACKUP)
    site.add()
    wait_until(lambda: "sent" in str(site.redis.client.get("alertd:cooldown:low_balance:email:3")))
    if not is_running:
        daemon.stop()

    shell(site, DROP)
    site.add()
    if is_running:
        wait_until(lambda: daemon.events("down", peer="ledger") or len(mailed(site)) > 3)
        assert mailed(site) == [1, 2, 3]
        assert daemon.reload()["status"] == "applied"
        assert public.post(links["user2@example.com"]).status == 503
    assert "holds no ledger" in site.run("status", expect=75).stdout
    shell(site, LOAD)

    daemon = daemon if is_running else site.start()
    daemon.wait_for("send", account=4, status="sent")
    daemon.wait_for_next("scan")
    assert mailed(site) == [1, 2, 3, 4]
    assert public.post(links["user2@example.com"]).status == 200
    site.run("status")


def test_a_reload_during_a_restore_still_records_the_send_in_flight(site):
    site.add()
    dam = Dam(site)
    daemon = site.start()
    dam.wait_for(1)
    shell(site, f"{BACKUP}{DROP}")
    daemon.wait_for("down", peer="ledger")
    assert daemon.reload()["status"] == "applied"

    shell(site, LOAD)
    dam.open()

    assert "recorded" not in daemon.wait_for("send", status="sent")
    assert daemon.reload()["status"] == "applied"
    assert mailed(site) == [1]


def test_a_daemon_waits_for_the_end_of_a_slow_restore_and_takes_its_key(site):
    _, public = listen(site)
    site.add()
    site.run("once", overrides={"channel email": {"unsubscribe": "yes"}})
    shell(site, f"{BACKUP}{DROP}")
    daemon = site.start()
    daemon.wait_for("scan")
    shell(site, DROP)
    daemon.wait_for("down", peer="ledger")
    site.add()

    for section in "pre-data", "data":
        shell(site, f"{LOAD} --section={section}")
        assert "incomplete" in site.run("status", expect=75).stdout
    late = site.spawn("run", overrides={
        "http": {"listen": None, "public_listen": Endpoint(site).address}})
    late.wait_for("down", peer="ledger", reason=re.compile("incomplete"))
    late.stop()
    shell(site, f"{LOAD} --section=post-data")

    daemon.wait_for("send", account=2, status="sent")
    assert mailed(site) == [1, 2] and story(daemon, "ledger") == ["down", "up"]
    for mail in site.mail.messages:
        assert public.get(re.search(r"/unsubscribe/[\w-]+", mail.text)[0]).status == 200


def test_a_copy_that_scans_first_silences_nobody(site, staging):
    staging.add_many(5)
    staging.run("once")
    site.add_many(5)

    assert PREFIX.search(site.run("once").wait_for("down", peer="prefix")["reason"])

    assert mailed(site) == mailed(staging) == [1, 2, 3, 4, 5]
    assert PREFIX.search(site.run("status", expect=75).stdout)
    assert PREFIX.search(site.run("check", expect=78).stderr)
    site.redis.client.delete("alertd:ledger")
    site.add()
    staging.add()
    assert not site.run("once").events("down")
    assert mailed(site) == [1, 2, 3, 4, 5, 6]


@pytest.mark.threads
def test_a_copy_from_a_dump_takes_no_event_and_gives_back_what_it_took(site, staging):
    site.run("once")
    shell(site, BACKUP)
    shell(site, RESTORE, staging.database)
    ping(site)
    copy = staging.start()
    wait_until(lambda: copy.events("down", name="events", reason=PREFIX) or copy.events("send"))
    assert site.redis.client.llen("alertd:events") == 1
    assert copy.events("down", peer="redis", name="events", reason=PREFIX)

    let_the_prefix_lie(site, hours=25)
    staging.add()
    copy.wait_for("send", channel="out", status="sent")
    wait_until(lambda: "sent" in str(site.redis.client.get("alertd:cooldown:low_balance:email:1")))
    site.add()
    daemon = site.start()
    daemon.wait_for("send", account=1, status="sent")
    copy.wait_for("down", peer="prefix", count=2)
    ping(site)

    Producer(site.redis).read("out", 1)
    assert not daemon.events("down")


def test_a_copy_gives_its_original_a_head_start_on_an_empty_redis(site, staging):
    site.run("once")
    shell(site, BACKUP)
    shell(site, RESTORE, staging.database)
    site.redis.client.flushall()
    ping(site)

    staging.start().wait_for("down", peer="redis", name="events")
    site.start()

    Producer(site.redis).read("out", 1)
    assert not site.redis.client.exists("staged")


def test_a_copy_takes_a_prefix_that_nobody_else_wants(site, staging):
    site.run("once")
    shell(site, BACKUP)
    shell(site, RESTORE, staging.database)
    site.redis.client.flushall()
    staging.run("once")
    ping(site)
    owner = json.loads(site.redis.client.get("alertd:ledger"))
    assert "tag" not in owner
    owner["asked"] = {tag: time - 30_000 for tag, time in owner["asked"].items()}
    site.redis.client.set("alertd:ledger", json.dumps(owner))

    copy = staging.start()

    copy.wait_for("send", channel="out", status="sent")
    assert not copy.events("down")


def test_a_copy_leaves_the_paces_alone(site, staging):
    production, copy = Story(site), Story(staging)
    for each in production, copy:
        each.site.configure({"rule low_balance": {"warn_before": "3d"},
                             "channel sms": {"url": each.site.web.url}})
        each.site.add()
    for ours, theirs in (550, 9000), (450, 50000), (350, 20000):
        assert production.scan(ours) == {}
        copy.scan(theirs)
        production.clock.advance(days=1)
        copy.clock.advance(days=1)

    assert production.scan(250) == {1: "low 250"}


def test_keys_without_a_tag_count_for_the_first_ledger_alone(site, staging):
    now = site.value("SELECT (date_part('epoch', now()) * 1000)::bigint")
    site.redis.client.set("alertd:cooldown:low_balance:email:1", f"alertd sent {now} 172800000")
    for each in site, staging:
        each.add()
        each.run("once")

    assert (mailed(site), mailed(staging)) == ([], [1])


def test_a_ledger_restored_elsewhere_takes_over_and_repeats_nothing(site, staging):
    site.run("once")
    shell(site, BACKUP)
    site.add()
    site.run("once")
    shell(site, RESTORE, staging.database)
    staging.add_many(2)
    let_the_prefix_lie(site, seconds=10)
    ping(site)

    daemon = site.start({"postgres": {"url": staging.database.url}})

    daemon.wait_for("send", status="sent", count=2)
    daemon.stop()
    assert mailed(site) == [1, 2] and not daemon.events("down")


@pytest.mark.own_postgres
def test_a_copy_of_the_server_is_refused_and_a_failover_is_not(site, postgres):
    daemon = site.start()
    clone, standby = [site.use(Postgres(standby_of=postgres)) for _ in range(2)]
    clone.promote()
    copy = site.use(Site(replace(site.database, port=clone.port), site.redis))
    copy.add()
    refused = copy.start(BY_MAIL | ROUTE)
    refused.wait_for("down", peer="prefix")
    site.add()
    daemon.wait_for("send", account=1, status="sent")

    daemon.stop()
    postgres.stop()
    standby.promote()
    daemon = site.start({"postgres": {"url": replace(site.database, port=standby.port).url}})
    ping(site)
    daemon.wait_for("send", channel="out", status="sent")
    assert not daemon.events("down") and not refused.events("send", channel="out")
