"""Each preset on its system's tables, from init to the mails."""

from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from harness.first_day import init, mails, use_grants
from harness.package import TOP

# The rule, the mailbox and the subject of every mail.
MAILS = {
    "lago": [
        ("wallet_balance", "dinar", "*is low: KWD?0.500"),
        ("wallet_balance", "failed", "*has run out: -$1.00"),
        ("wallet_balance", "lapsed", "*is low: $1.00"),
        ("wallet_balance", "usd", "*is low: $4.50"),
        ("wallet_balance", "yen", "*is low: ¥700"),
        ("wallet_expiry", "expired", "*has expired"),
        ("wallet_expiry", "soon", "*expires on*")],
    "litellm": [
        ("key_budget", "bob", "*service*run out*"),
        ("key_budget", "cat", "*tiered*90%*"),
        ("key_expiry", "ann", "soon expires on*"),
        ("key_expiry", "bob", "just gone has expired"),
        ("member_budget", "cat", "*Search*80%*"),
        ("team_budget", "bob", "*Search*run out*"),
        ("team_budget", "cat", "*Old*90%*"),
        ("user_budget", "ann", "*85%*")],
    "new-api": [
        ("balance", "ann", "*is low: $1.50"),
        ("balance", "bills", "*is low: $4.00"),
        ("balance", "cat", "*has run out: -$0.50"),
        ("balance", "li", "*余额*1.00*"),
        ("subscription_expiry", "plan", "Pro expires on*"),
        ("subscription_quota", "plan", "*Pro*90%*"),
        ("token_expiry", "rich", "gone has expired"),
        ("token_expiry", "rich", "soon expires on*"),
        ("token_quota", "rich", "*spent*run out*")],
    "sub2api": [
        ("balance", "ann", "*is low: $4.50"),
        ("balance", "bills", "*is low: $19.00"),
        ("balance", "dan", "*has run out: -$0.25"),
        ("daily_limit", "cat", "*Pro (24h)*90%*"),
        ("key_expiry", "cat", "gone has expired"),
        ("key_quota", "cat", "*spent*run out*"),
        ("monthly_limit", "cat", "*Pro (30d)*85%*"),
        ("subscription_expiry", "new", "Pro expires on*"),
        ("weekly_limit", "cat", "*Pro (7d)*run out*")],
}

# What an older version lacks, the rules that this costs, and other mails that it changes.
OLDER = {
    "lago": ("""DROP TABLE recurring_transaction_rules;
                ALTER TABLE wallets DROP rate_amount, DROP terminated_at""",
             [], {("wallet_balance", "auto"), ("wallet_expiry", "expired")}),
    "litellm": ('DROP TABLE "LiteLLM_BudgetTable"', ["member_budget"], {("key_budget", "cat")}),
    "new-api": ("""ALTER TABLE user_subscriptions DROP amount_total; DROP TABLE subscription_plans;
                   ALTER TABLE users DROP display_name""",
                ["subscription_quota"], {("balance", "plan")}),
    "sub2api": ("""ALTER TABLE api_keys DROP quota, DROP expires_at; DROP TABLE settings;
                   ALTER TABLE users DROP username, DROP balance_notify_extra_emails""",
                ["key_quota", "key_expiry"],
                {("balance", "ann"), ("balance", "bills"), ("balance", "bob")}),
}


def load(site, system, prelude=""):
    """In a database whose own time zone is far from UTC."""
    site.sql(f"ALTER DATABASE {site.database.name} SET timezone = 'Asia/Tokyo'")
    site.sql(prelude + (Path(__file__).parent / f"systems/{system}.sql").read_text())


def test_every_preset_is_tried_here():
    assert {path.stem for path in (TOP / "etc/presets").iterdir()} == MAILS.keys() == OLDER.keys()


@pytest.mark.own_postgres
@pytest.mark.parametrize("system", MAILS)
def test_with_only_its_grants_a_preset_sends_the_right_mails(site, system):
    load(site, system)
    role = use_grants(site)
    done = init(site)
    assert f"Found the tables of {system}" in done.stderr
    assert "This version" not in done.stderr and "To do" not in done.stderr
    site.config_file.write_text(done.stdout.replace(site.database.url, role.url))
    sent = mails(site)
    assert [mail[:2] for mail in sent] == [mail[:2] for mail in MAILS[system]]
    assert [mail for mail, (*_, subject) in zip(sent, MAILS[system])
            if not fnmatchcase(mail[2], subject)] == []
    assert site.sql("""
        SELECT table_name, column_name FROM information_schema.column_privileges
         WHERE grantee = 'alertd' AND table_schema = 'public'
           AND column_name ~ '^(password|access_token|key$|key_name|value)'""") == []


@pytest.mark.parametrize("system", OLDER)
def test_an_older_version_in_its_own_schema_gets_the_rules_it_can_have(site, system):
    changes, lost, changed = OLDER[system]
    load(site, system, "CREATE SCHEMA app; SET search_path = app;")
    site.sql("SET search_path = app;" + changes)
    done = init(site)
    assert "This version has no" in done.stderr and "To do" not in done.stderr
    assert all(f"the rule {rule} is left out" in done.stderr for rule in lost)
    expected = {(rule, who) for rule, who, _ in MAILS[system] if rule not in lost} ^ changed
    assert {(rule, who) for rule, who, _ in mails(site)} == expected


@pytest.mark.parametrize("system", ["new-api", "sub2api"])
def test_muting_a_user_silences_their_keys_and_nobody_elses(site, system):
    load(site, system)
    init(site)
    site.run("migrate")
    site.run("mute", 1, "email")
    assert [mail[:2] for mail in mails(site)] == [
        mail[:2] for mail in MAILS[system] if mail[1] != "ann"]
