"""The cooldown keys, as other programs see them."""

import re

import pytest

from harness.faults import Dam
from harness.waiting import wait_until

KEY = "alertd:cooldown:low_balance:email:1"
DAY = 86400


@pytest.fixture(autouse=True)
def one_account_by_mail(site):
    site.configure({"rule low_balance": {"channels": "email"}, "channel sms": None})
    site.add()


def commands_during(redis, action):
    with redis.client.monitor() as monitor:
        action()
        redis.client.echo("the end")
        return list(iter(lambda: monitor.next_command()["command"], "ECHO the end"))


def test_the_key_is_taken_with_set_nx_ex_before_the_send(site):
    dam = Dam(site)
    daemons = []

    def start_sending():
        daemons.append(site.start())
        dam.wait_for(1)

    commands = commands_during(site.redis, start_sending)
    dam.open()
    delivery = daemons[0].wait_for("send", status="sent")["id"]
    assert [command for command in commands if command.startswith(f"SET {KEY}")] == [
        f"SET {KEY} alertd pending {delivery} NX EX 172800"]
    wait_until(lambda: re.fullmatch(r"alertd sent \d{13} 172800000 @\w{12}",
                                    site.redis.client.get(KEY)))
    assert 2 * DAY - 120 < site.redis.client.ttl(KEY) <= 2 * DAY


def test_prefix_database_and_never(site):
    site.run("once", overrides={"redis": {"url": site.redis.url[:-1] + "3", "prefix": "billing"},
                                "rule low_balance": {"cooldown": "never", "rearm": "5"}})
    assert site.redis.client.keys() == []
    with site.redis.client.client() as client:
        client.select(3)
        key = "billing:cooldown:low_balance:email:1"
        assert sorted(client.keys()) == [key, "billing:ledger", "billing:ledger:first"]
        assert " never @" in client.get(key)
        assert 30 * DAY - 120 < client.ttl(key) <= 30 * DAY


def test_an_id_stays_text(site):
    query = r"SELECT E'a b\r\n%s:*é' AS id, email, balance, threshold FROM accounts"
    site.run("once", overrides={"rule low_balance": {"query": query}})
    assert site.redis.client.keys("*:cooldown:*") == [
        "alertd:cooldown:low_balance:email:a b\r\n%s:*é"]


@pytest.mark.parametrize("command", [("SET", KEY, ""), ("HSET", KEY, "by", "cron")])
def test_a_foreign_key_suppresses_and_is_left_alone(site, command):
    site.add()
    site.redis.command(*command)
    scan = site.run("once").wait_for("scan")
    assert (scan["queued"], scan["suppressed"]) == ("1", "1")
    assert [message.recipient for message in site.mail.messages] == ["user2@example.com"]
    assert site.redis.client.ttl(KEY) == -1


@pytest.mark.parametrize("value", ["alertd pending 8h2kq0x1mz", "alertd from a later version"])
def test_a_leftover_key_of_ours_does_not_suppress(site, value):
    site.redis.client.set(KEY, value, ex=DAY)
    site.run("once")
    assert len(site.mail.messages) == 1
    assert site.redis.client.get(KEY).startswith("alertd sent ")


def test_check_writes_nothing(site):
    commands = commands_during(site.redis, lambda: site.run("check"))
    assert commands and site.redis.client.info("persistence")["rdb_changes_since_last_save"] == 0
