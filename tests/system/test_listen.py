"""Instant alerts, by a rule's `listen` and by a route's `recheck`."""

from contextlib import closing
from pathlib import Path

import pytest

from harness.locks import TableLock
from harness.producer import Producer, lists
from harness.waiting import wait_until

TRIGGER = Path(__file__).parents[2] / "sql/examples/notify.sql"


@pytest.fixture
def site(site):
    site.configure({"daemon": {"log_level": "debug"},
                    "rule low_balance": {"channels": "email", "listen": "low_balance"},
                    "route watch": {"on": "charged", "recheck": "low_balance"}})
    return site


@pytest.fixture(params=["listen", "recheck"])
def name_accounts(request, site):
    """Tells alertd of these accounts in one go."""
    def notify(*ids):
        site.sql("SELECT pg_notify('low_balance', id) FROM unnest(%s) id", [list(map(str, ids))])

    def push(*ids):
        Producer(site.redis).push(*({"type": "charged", "account": id} for id in ids))

    return notify if request.param == "listen" else push


def start(site, overrides=None):
    daemon = site.start(overrides)
    daemon.wait_for("scan")
    return daemon


def test_the_trigger_fires_only_when_a_balance_crosses_its_threshold(site):
    site.sql(TRIGGER.read_text())
    with closing(site.database.connect()) as ear, ear.cursor() as cursor:
        def fires(change):
            cursor.execute(change)
            heard = [notification.payload for notification in ear.notifies]
            ear.notifies.clear()
            return heard == ["1"]

        cursor.execute("LISTEN low_balance")
        assert fires("INSERT INTO accounts (id, balance, threshold) VALUES (1, 5, 10), (2, 50, 10)")
        changes = [("balance = 4", False), ("balance = 50", True), ("balance = 10.01", False),
                   ("name = 'Ann'", False), ("balance = 10", True), ("threshold = 9", True),
                   ("balance = NULL", False), ("balance = 1", True)]
        assert [(change, fires(f"UPDATE accounts SET {change} WHERE id = 1"))
                for change, _ in changes] == changes


@pytest.mark.threads
def test_with_the_trigger_a_drop_and_a_top_up_need_no_scan(site):
    site.sql(TRIGGER.read_text())
    site.add(balance=50)
    daemon = start(site, {**lists("out"),
                          "route back": {"on": "account.recovered", "notify": "out"}})
    site.update(1, balance=3)
    daemon.wait_for("send", account=1, status="sent")
    site.update(1, balance=50)
    assert Producer(site.redis).read("out", 1)[0]["balance"] == "50"
    site.update(1, balance=3)
    daemon.wait_for("recheck", suppressed=1)
    assert (len(site.mail.messages), len(daemon.events("scan"))) == (1, 1)


def test_only_named_accounts_that_are_due_are_alerted(site, name_accounts):
    daemon = start(site)
    site.add_many(2)
    site.add(balance=50)
    name_accounts(1, 3, 99, "x'; --", "9" * 40)
    daemon.wait_for("recheck", due=1, queued=1)
    assert site.mail.wait_for(1)[0].recipient == "user1@example.com"
    assert site.value("SELECT count(*) FROM alertd.history") == 1


def test_a_burst_for_one_account_costs_one_check(site, name_accounts):
    daemon = start(site)
    site.add_many(2)
    with TableLock(site.database, "accounts") as lock:
        name_accounts(2)
        lock.wait_for_waiter()
        for _ in range(20):
            name_accounts(1)
    site.mail.wait_for(2)
    daemon.stop()
    assert [line["accounts"] for line in daemon.events("recheck")] == ["1", "1"]


def test_instant_checks_do_not_get_round_the_brake(site, name_accounts):
    daemon = start(site, {"rule low_balance": {"brake": 2}})
    site.add_many(6)
    name_accounts(1, 2)
    site.mail.wait_for(2)
    name_accounts(3)
    wait_until(lambda: daemon.events("recheck", held=1) or len(site.mail.messages) > 2)
    assert len(site.mail.messages) == 2
    daemon.wait_for("scan", held=4)
    name_accounts(4)
    daemon.wait_for("recheck", held=1, count=2)
    assert site.value("SELECT count(*) FROM alertd.history") == 2


def test_a_reload_in_the_middle_of_a_check_does_not_lose_it(site, name_accounts):
    if name_accounts.__name__ == "push":
        site.configure({"rule low_balance": {"listen": None}})
    daemon = start(site)
    site.add()
    with TableLock(site.database, "alertd.mute") as lock:
        name_accounts(1)
        lock.wait_for_waiter()
        daemon.reload()
    site.mail.wait_for(1)


def test_a_drop_while_the_connection_was_lost_is_found_by_a_scan(site):
    daemon = start(site)
    site.add()
    site.value("SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
               " WHERE datname = current_database() AND query LIKE 'LISTEN%'")
    daemon.wait_for("down", peer="listen")
    daemon.wait_for("up", peer="listen")
    daemon.wait_for("scan", queued=1)
    site.sql(f"NOTIFY low_balance, '{site.add()}'")
    daemon.wait_for("recheck", queued=1)


@pytest.mark.parametrize("notify", [
    "NOTIFY low_balance",
    "SELECT pg_notify('low_balance', n::text) FROM generate_series(2, 9000) n"])
def test_no_payload_or_a_flood_of_them_brings_a_scan(site, notify):
    daemon = start(site)
    site.add()
    site.sql(notify)
    daemon.wait_for("scan", queued=1)


def test_a_name_with_capitals_is_heard_however_it_is_notified(site):
    daemon = start(site, {"rule low_balance": {"listen": "LowBalance"}})
    site.sql(f"NOTIFY LowBalance, '{site.add()}'")
    site.sql(f"SELECT pg_notify('LowBalance', '{site.add()}')")
    daemon.wait_for("send", status="sent", count=2)
