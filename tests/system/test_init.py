"""alertd init on schemas that no preset knows."""

import re
from dataclasses import replace

import pytest

from harness.daemon import run
from harness.first_day import init, mails, use_grants


@pytest.fixture
def bare(site):
    site.sql("DROP TABLE accounts")
    return site


def test_a_wallet_in_minor_units_is_told_to_its_owner_in_its_own_currency(bare):
    bare.sql("""
        CREATE SCHEMA "Billing App";
        SET search_path = "Billing App";
        CREATE TABLE "user" (id int PRIMARY KEY, "emailVerificationToken" text, "eMail" text,
            "fullName" text, password_hash text, "isActive" boolean, "deletedAt" timestamp,
            email_notifications boolean);
        CREATE TABLE wallets (api_key text UNIQUE, id int PRIMARY KEY, user_id int, currency text,
            balance_cents bigint, low_balance_threshold int, credit_limit int);
        CREATE TABLE wallet_transactions (id int PRIMARY KEY, user_id int, balance numeric);
        CREATE TABLE wallets_backup (LIKE wallets INCLUDING ALL);
        INSERT INTO "user" VALUES
            (1, 'hush', 'yen@example.com', 'Yui', 'hush', true, NULL, NULL),
            (2, 'hush', 'usd@example.com', NULL, 'hush', NULL, NULL, true),
            (3, 'hush', 'cut-off@example.com', '', 'hush', false, NULL, true),
            (4, 'hush', 'idle@example.com', '', 'hush', false, NULL, true),
            (5, 'hush', 'gone@example.com', '', 'hush', true, now(), true),
            (6, 'hush', 'quiet@example.com', '', 'hush', true, NULL, false),
            (7, 'hush', 'rich@example.com', '', 'hush', true, NULL, true);
        INSERT INTO wallets SELECT 'hush' || id, id, id, currency, cents, 1000 FROM (VALUES
            (1, 'jpy', 700), (2, 'USD', 450), (3, 'USD', 0), (4, 'USD', 1), (5, 'USD', 1),
            (6, 'USD', 1), (7, 'USD', 1001), (8, 'USD', 1)) w (id, currency, cents)""")
    done = init(bare)
    assert 'Guess: the accounts are in "Billing App".wallets.' in done.stderr
    assert "3 accounts would be alerted now, of 5 due" in done.stderr
    assert not re.search("Token|password_hash|api_key", done.stdout)
    for key in ("brake = 100", "level.empty = 0", "rearm = ", "reminders = 2"):
        assert f"\n{key}" in done.stdout
    assert not bare.value("SELECT to_regnamespace('alertd') IS NOT NULL")
    assert mails(bare) == [("low_balance", "cut-off", "Your balance has run out: $0.00"),
                           ("low_balance", "usd", "Your balance is low: $4.50"),
                           ("low_balance", "yen", "Your balance is low: ¥700")]


def test_what_cannot_be_guessed_is_said_and_the_brake_clears_the_first_wave(bare):
    bare.sql("""
        CREATE TABLE subscribers (id int PRIMARY KEY, mail text, credit int, status smallint,
            bonus_balance int);
        CREATE TABLE resellers (id int PRIMARY KEY, email text, funds numeric);
        INSERT INTO subscribers SELECT n, n || '@example.com', n / 12, 1
          FROM generate_series(1, 200) n""")
    done = init(bare)
    for doubt in ("unknown unit", "no column looks like a threshold", "could also be in resellers",
                  "no column looks like a currency", "subscribers.status are unknown",
                  "bonus_balance could be the balance too"):
        assert doubt in done.stderr and doubt in re.sub(r"\n# +", " ", done.stdout)
    assert "131 accounts would be alerted" in done.stderr and "brake = 300" in done.stdout


def test_a_quota_is_told_to_the_contacts_of_its_account(bare):
    bare.sql("""
        CREATE TABLE companies (id uuid PRIMARY KEY, tokens_used int, monthly_limit int,
            status text);
        CREATE TABLE contacts (company_id uuid, email text, is_deleted smallint);
        INSERT INTO companies VALUES (md5('1')::uuid, 85, 100, NULL),
            (md5('2')::uuid, 99, 100, 'Closed');
        INSERT INTO contacts VALUES (md5('1')::uuid, 'ann@example.com', 0),
            (md5('1')::uuid, 'bob@example.com', NULL), (md5('1')::uuid, 'gone@example.com', 1),
            (md5('2')::uuid, 'closed@example.com', 0)""")
    init(bare)
    assert mails(bare) == [("quota", who, "You have used 85% of your quota")
                           for who in ("ann", "bob")]


def test_without_a_likely_table_it_prints_nothing_and_lists_what_it_saw(bare):
    assert "no tables" in run("init", bare.database.url, expect=65).stderr
    bare.sql("""
        CREATE TABLE posts (id int PRIMARY KEY, email text);
        CREATE TABLE payments (id int PRIMARY KEY, email text, balance numeric);
        CREATE TABLE cards (pin text PRIMARY KEY, email text, balance numeric);
        CREATE TABLE tills (id int PRIMARY KEY, balance numeric)""")
    done = run("init", bare.database.url, expect=65)
    assert done.stdout == ""
    for reason in ("posts: no number", "payments: its name", "cards: it has no key",
                   "tills: no email"):
        assert reason in done.stderr
    assert run("init", bare.database.url, "--preset", "lago", expect=65).stdout == ""


def test_passwords_go_into_the_config_and_nowhere_else(site):
    url = site.database.url.replace("@", ":hush1@")
    done = run("init", url, "--smtp", "smtps://me%40example.com:hush2%20%23%22@mail.invalid")
    assert "hush" not in done.stderr and "without --from" in done.stderr
    for line in (f"url = {url}", "url = smtps://mail.invalid", 'user = "me@example.com"',
                 'password = "hush2 #""'):
        assert line in done.stdout.splitlines()
    for code, arguments in [(64, ["postgresql://ann:hush@[/billing"]),
                            (69, ["host=/nonexistent password=hush"]),
                            (64, [url, "--smtp", "smtp://me:hush/@mail.invalid"]),
                            (64, [url, "--from", "a@example.com\n[http]"]),
                            (64, [url, "--preset", "stripe"]),
                            (78, [url, "--redis", "http://:hush@redis.invalid"])]:
        done = run("init", *arguments, expect=code)
        assert done.stdout == "" and "hush" not in done.stderr


def test_a_preset_of_ones_own_is_a_file(site):
    site.add(balance=1)
    preset = site.directory / "own.conf"
    preset.write_bytes("""\ufeff#: preset own
#: known-by accounts.balance
#: without accounts.floor = 2

[rule own]
query = SELECT a.id, a.email, a.balance, a.floor AS threshold FROM accounts a
channels = email
[template own]
subject = Down to {{balance}}

[rule other]
query = SELECT v.id FROM vouchers v
""".replace("\n", "\r\n").encode())
    done = init(site, "--preset", preset)
    assert "no accounts.floor" in done.stderr and "the rule other is left out" in done.stderr
    assert mails(site) == [("own", "user1", "Down to 1")]


@pytest.mark.own_postgres
def test_the_grants_suffice_under_row_security_and_give_no_more(site):
    site.add()
    site.sql("ALTER TABLE accounts ADD password_hash text, ENABLE ROW LEVEL SECURITY")
    use_grants(site)
    role = use_grants(site)
    init(site, database=role)
    assert [who for _, who, _ in mails(site)] == ["user1"]
    assert not site.value(
        "SELECT has_column_privilege('alertd', 'accounts', 'password_hash', 'SELECT')")

    site.sql("CREATE ROLE stranger LOGIN")
    assert "permission denied" in init(site, database=replace(role, user="stranger")).stderr
