"""alertd check and alertd migrate."""

from dataclasses import replace

import pytest


def line_of(site, text):
    lines = site.config_file.read_text().splitlines()
    [number] = [i for i, line in enumerate(lines, 1) if text in line]
    return f"{site.config_file}:{number}:"


def has_schema(site):
    return site.value("SELECT to_regnamespace('alertd') IS NOT NULL")


def test_check_sends_and_writes_nothing(site):
    site.add()
    findings = site.run("check", "--json").json()
    assert [(finding["part"], finding["result"]) for finding in findings] == [
        (part, "ok") for part in ("config", "postgres", "redis", "rule low_balance",
                                  "channel email", "channel sms")]
    assert not has_schema(site) and site.redis.client.dbsize() == 0
    assert (site.mail.messages, site.web.requests) == ([], [])


def test_offline_reaches_no_service(site):
    site.redis.stop()
    site.run("check", "--offline", overrides={"postgres": {"url": "host=/nonexistent"}})
    assert (site.mail.connections, site.web.connections) == (0, 0)


@pytest.mark.parametrize("section, key", [("postgres", "url"), ("rule low_balance", "source")])
def test_offline_refuses_a_url_that_libpq_cannot_read(site, section, key):
    done = site.run("check", "--offline", expect=78,
                    overrides={section: {key: "postgresql://ann:hunter2@[/billing"}})
    assert "alertd.conf" in done.stderr and "hunter2" not in done.stderr


def test_offline_refuses_a_ca_file_without_certificates(site):
    site.configure({"channel email": {"tls": "starttls", "ca_file": site.config_file}})
    assert "ca_file" in site.run("check", "--offline", expect=78).stderr


def test_a_misspelt_variable_fails_with_its_line_and_a_null_name_renders(site):
    """As in ASTPP 65."""
    site.add(name=None)
    site.configure({"template low_balance": {"text": "Hello {{name}},\nyou have {{balanse}}."}})
    for command in ("check", "preview"):
        [problem] = [line for line in site.run(command, expect=78).stderr.splitlines()
                     if "balanse" in line]
        assert problem.startswith(line_of(site, "balanse"))

    site.configure({"template low_balance": {"text": "Hello {{name}},\nyou have {{balance}}."}})
    site.run("check")
    site.run("once")
    assert site.mail.messages[0].text.splitlines() == ["Hello ,", "you have 5."]


def test_every_fault_is_told_in_one_run(site):
    site.redis.stop()
    site.web.stop()
    site.configure({"rule other": {"query": "SELECT * FROM acounts", "channels": "email"}})
    done = site.run("check", expect=78)
    redis, rule, sms = done.stderr.splitlines()
    assert redis.startswith("alertd: redis:") and sms.startswith("alertd: channel sms:")
    assert rule.startswith(line_of(site, "acounts")) and "does not exist" in rule
    assert "rule low_balance" in done.stdout and "channel email" in done.stdout


def test_an_unreachable_postgres_is_told_once(site):
    done = site.run("check", overrides={"postgres": {"url": "host=/nonexistent"}}, expect=69)
    assert len(done.stderr.splitlines()) == 1 and "channel sms" in done.stdout


def test_a_route_is_checked_against_its_accounts(site):
    site.configure({"route thanks": {"on": "paid", "accounts": "low_balance", "notify": "email",
                                     "template": "thanks"},
                    "template thanks": {"subject": "{{event.amount}}", "text": "Hi {{nmae}}"}})
    assert line_of(site, "nmae") in site.run("check", expect=78).stderr


def test_warnings_do_not_fail(site):
    site.sql("ALTER TABLE accounts DROP CONSTRAINT accounts_pkey, ADD fax_enabled boolean")
    warnings = site.run("check").stderr
    assert "no index" in warnings and "fax_enabled" in warnings


def test_migrate_is_safe_to_repeat(site):
    assert "Created" in site.run("migrate").stdout
    assert "up to date" in site.run("migrate").stdout
    assert site.value("SELECT count(*) FROM alertd.function_set") == 1


def test_the_printed_migration_makes_a_working_ledger(site):
    script = site.run("migrate", "--print").stdout
    assert not has_schema(site)
    site.sql(script)
    assert site.run("migrate", "--print").stdout.startswith("-- The ledger in the schema alertd is")
    site.add()
    site.run("once")
    assert len(site.run("history", "--json").json()) == 2


def test_check_knows_whether_the_role_may_create_the_ledger(site):
    role = f"reader_{site.database.name}"
    site.sql(f"CREATE ROLE {role} LOGIN; GRANT SELECT ON accounts TO {role}")
    site.configure({"postgres": {"url": replace(site.database, user=role).url}})
    refused = site.run("check", expect=78)
    assert "may not create the ledger" in refused.stdout + refused.stderr
    site.sql(f"CREATE SCHEMA alertd AUTHORIZATION {role}")
    site.run("check")
