"""Scan, keys, pools and messages, when nothing fails."""

import re
import signal

import pytest

from harness.waiting import wait_until

RULE = "rule low_balance"
ONLY_MAIL = {RULE: {"channels": "email"}}


def mailed(site):
    return sorted(int(re.search(r"\d+", mail.recipient)[0]) for mail in site.mail.messages)


@pytest.mark.threads
def test_a_due_account_gets_a_mail_and_a_text(site):
    site.add(balance="4.5000")
    site.add(balance=50)

    daemon = site.start()
    sent = daemon.wait_for("send", channel="email")
    daemon.wait_for("send", channel="sms")

    [mail], [text] = site.mail.messages, site.web.requests
    assert (mail.recipient, text.json["to"]) == ("user1@example.com", "+15550000001")
    for words in mail.text, mail.html, text.json["text"]:
        assert "Example Billing" in words and re.search(r"4\.50\b", words)
    assert (sent["id"], sent["status"], sent["attempt"]) == (mail.delivery, "sent", "1")
    assert daemon.wait_for("scan", due=2, queued=2, suppressed=0, skipped=0, held=0)


def test_the_key_is_taken_for_48_hours_before_the_send(site):
    key = "alertd:cooldown:low_balance:email:1"
    during = []
    site.mail.script = lambda step, session: (
        during.append(site.redis.client.get(key)) if step == "mail" else None)
    site.redis.client.config_set("slowlog-log-slower-than", 0)
    site.add()

    site.run("once", overrides=ONLY_MAIL)

    pending = f"alertd pending {site.mail.messages[0].delivery}"
    commands = [entry["command"] for entry in site.redis.client.slowlog_get(100)]
    assert f"SET {key} {pending} NX EX 172800" in map(as_text, commands)
    assert list(map(as_text, during)) == [pending]
    assert as_text(site.redis.client.get(key)).startswith("alertd sent ")
    assert 172000 < site.redis.client.ttl(key) <= 172800


def as_text(value):
    return value.decode() if isinstance(value, bytes) else value


def test_an_account_that_stays_low_is_alerted_once_a_cooldown(site):
    site.add()
    daemon = site.start({RULE: {"interval": "1s", "cooldown": "4s"}})
    daemon.wait_for("send", count=2)
    daemon.wait_for("scan", suppressed=2)
    daemon.stop()

    site.start()
    for first, second, *_ in site.mail.wait_for(2), site.web.wait_for(2):
        assert second.time - first.time >= 4


def test_suppressed_scans_write_nothing_and_leave_the_key_alone(site):
    site.add()
    site.run("once", overrides=ONLY_MAIL)
    key = "alertd:cooldown:low_balance:email:1"
    versions = "SELECT d.xmin::text, c.xmin::text FROM alertd.delivery d, alertd.cooldown c"
    before = site.sql(versions), site.redis.client.execute_command("PEXPIRETIME", key)

    assert site.run("once").events("scan", due=1, suppressed=1)

    assert (site.sql(versions), site.redis.client.execute_command("PEXPIRETIME", key)) == before


def test_zero_and_negative_amounts_count_and_null_does_not(site):
    for balance, threshold in [("10.01", 10), (10, 10), (0, 10), (-3, 10), (None, 10), (0, 0),
                               (5, None), ("NaN", 10), (5, "NaN"),
                               ("10.000000000000000000001", 10)]:
        site.add(balance=balance, threshold=threshold)

    site.run("once", overrides=ONLY_MAIL)

    assert mailed(site) == [2, 3, 4, 6]


def test_when_above_alerts_from_the_threshold_up(site):
    for balance in "9.99", 10, 11:
        site.add(balance=balance)

    site.run("once", overrides={RULE: {"channels": "email", "when": "above"}})

    assert mailed(site) == [2, 3]


def test_the_scan_line_adds_up_and_tells_why(site):
    site.add()
    site.run("once")
    site.add(email_enabled=False, sms_enabled=None)
    site.add(email=" ", phone="call me")
    site.add(name="x" * 70000)
    site.add()

    run = site.run("once")

    assert run.events("scan", due=10, queued=2, suppressed=2, skipped=6, held=0)
    assert sorted((line["account"], line["verdict"]) for line in run.events("skip")) == [
        ("2", "switched_off"), ("2", "switched_off"), ("3", "bad_address"), ("3", "no_address"),
        ("4", "bad_row"), ("4", "bad_row")]
    assert mailed(site) == [1, 5]


def test_a_repeated_id_affects_that_account_alone(site):
    site.add_many(3)
    query = "SELECT * FROM accounts UNION ALL SELECT * FROM accounts WHERE id = 2"

    run = site.run("once", overrides={RULE: {"query": query, "channels": "email"}})

    assert mailed(site) == [1, 3]
    assert run.events("skip", account=2, reason=re.compile("more than once"))


def test_every_kind_of_id_and_amount_works_in_its_own_rule(site):
    site.add()
    kinds = {
        "big": ("9223372036854775807", "4.5::money", "9223372036854775807"),
        "words": ("E'a \"b\\\\ {c},é:'::text", "4.5::float8", 'a "b\\ {c},é:'),
        "uuid": ("'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'::uuid", "4.5::real",
                 "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
        "wide": ("18446744073709551615.00", "4::smallint", "18446744073709551615"),
        "padded": ("'ab'::char(5)", "4.5", "ab"),
    }
    site.configure({RULE: None} | {
        f"rule {name}": {"channels": "email", "query": f"""
            SELECT {id} AS "ID", email, {balance} AS "Balance", 10 AS threshold
              FROM accounts WHERE name <> ';--' ; -- the end; really"""}
        for name, (id, balance, _) in kinds.items()})

    sent = site.run("once").events("send", status="sent")

    assert {line["rule"]: line["account"] for line in sent} == {
        name: shown for name, (_, _, shown) in kinds.items()}
    assert not site.run("once").events("send")


@pytest.mark.parametrize("columns, cause", [
    ("id, email, balance::text, threshold", "balance::numeric"),
    ("id, email, balance", "no column threshold"),
    ("id, balance, threshold", "no column email"),
    ("*, id", "two columns named id"),
    ("*, nope", '"nope" does not exist'),
])
def test_a_query_that_does_not_fit_says_what_to_change(site, columns, cause):
    site.add()

    run = site.run("once", expect=78, overrides={
        RULE: {"query": f"SELECT {columns} FROM accounts", "channels": "email"}})

    assert run.events("scan_failed", reason=re.compile(re.escape(cause)))
    assert site.mail.messages == []


def test_a_rule_reads_another_database(site, postgres):
    other = site.use(postgres.database())
    other.sql("CREATE TABLE wallet AS SELECT 7 AS id, 'user7@example.com' AS email, 1 AS balance")

    site.run("once", overrides={RULE: {"channels": "email", "source": other.url,
                                       "query": "SELECT *, 2 AS threshold FROM wallet"}})

    assert mailed(site) == [7]
    assert other.value("SELECT to_regnamespace('alertd')") is None


def test_more_rows_than_memory_holds_are_all_judged(site):
    query = """SELECT n AS id, 1 AS balance, 2 AS threshold, repeat('x', 2000) AS padding,
                      CASE WHEN n % 1000 = 0 THEN 'user' || n || '@example.com' END AS email
                 FROM generate_series(1, 6000) n"""

    run = site.run("once", overrides={RULE: {"query": query, "channels": "email", "brake": 10}})

    assert run.events("scan", due=6000, queued=6, skipped=5994)
    assert mailed(site) == [1000, 2000, 3000, 4000, 5000, 6000]
    assert len(run.events("skip")) == 3


@pytest.mark.threads
def test_a_stalled_channel_holds_up_neither_the_scans_nor_another_channel(site):
    site.web.script = lambda request: site.web.stall()
    site.add_many(30)

    daemon = site.start({RULE: {"interval": "1s"}})
    daemon.wait_for("send", channel="email", count=30)
    daemon.wait_for("scan", suppressed=60)
    assert len(site.web.wait_for(4)) == 4

    site.web.release()
    daemon.wait_for("send", channel="sms", status="sent", count=30)
    assert len(site.web.requests) == 30


@pytest.mark.threads
def test_sigterm_finishes_the_sends_in_flight_and_hands_back_the_rest(site):
    site.web.script = lambda request: site.web.stall()
    site.add_many(10)
    daemon = site.start({RULE: {"channels": "sms"}, "daemon": {"stop_timeout": "30s"}})
    site.web.wait_for(4)

    daemon.signal(signal.SIGTERM)
    wait_until(lambda: site.value("SELECT count(*) FROM alertd.daemon") == 0)
    site.web.release()
    daemon.wait()

    assert len(daemon.events("send", status="sent")) == 4
    assert len(site.run("once").events("send", status="sent", attempt=1)) == 6
    assert len({request.json["to"] for request in site.web.requests}) == 10
