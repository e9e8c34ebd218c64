"""What a newcomer gets wrong, and what check then says."""

import re

from harness.package import TOP


def rule(**keys):
    return {"rule low_balance": keys}


def test_a_column_written_as_a_key_is_explained(site):
    errors = site.run("check", "--offline", expect=78,
                      overrides=rule(threshold=10, currency="EUR", sms_enabled="no")).stderr
    assert "10 AS threshold" in errors and errors.count("is a column of the query") == 3


def test_one_run_names_every_missing_column(site):
    errors = site.run("check", expect=78, overrides=rule(
        query="SELECT id, phone, name AS balance FROM accounts")).stderr
    for fault in ("balance is not a number", "no column threshold", "no column email"):
        assert fault in errors
    errors = site.run("check", expect=78, overrides=rule(query="SELECT 1 AS one")).stderr
    assert re.findall(r"no column (\w+)", errors) == ["id", "balance", "threshold"]


def test_shared_ids_get_a_count_a_few_examples_and_the_recipe(site):
    site.add_many(300)
    warnings = site.run("check", overrides=rule(query="""
        SELECT a.* FROM accounts a, generate_series(1, CASE WHEN id <= 45 THEN 2 ELSE 1 END)
        """)).stderr
    assert "45 of 300 ids come in more than one row" in warnings and "string_agg" in warnings
    named = re.findall(r"account (\d+): the query returns this id", warnings)
    assert len(named) == len(set(named)) == 3


def test_nulls_that_silence_accounts_are_counted(site):
    site.add(sms_enabled=False)
    assert "NULL" not in site.run("check").stderr
    site.add_many(9, sms_enabled=None, threshold=None)
    warnings = site.run("check").stderr
    assert "sms_enabled is NULL in 9 of 10 rows" in warnings and "email_enabled" not in warnings
    assert "threshold is NULL in 9 of 10 rows" in warnings


def test_the_readme_tells_an_account_that_was_cut_off(site):
    [query] = re.findall(r"^query = (.*)", (TOP / "README.md").read_text(), re.M)
    site.add(balance=0, active=False)
    site.add(balance=5, active=False)
    site.run("once", overrides=rule(query=query, channels="email"))
    assert [mail.recipient for mail in site.mail.messages] == ["user1@example.com"]


def test_a_gateway_gets_the_id_under_which_each_text_is_registered(site):
    site.add()
    site.add(balance=0)
    site.configure({**rule(**{"channels": "sms", "level.empty": 0}),
                    "channel sms": {"body": '{"text": "{{text}}", "dlt": "{{template_id}}"}'}})
    assert "set sms.template_id in [template low_balance]" in site.run("check", expect=78).stderr
    site.configure({"template low_balance": {"sms": "Rs {{balance}}", "sms.template_id": "0017"},
                    "template low_balance.empty": {"sms": "None left", "sms.template_id": "0018"}})
    assert "Rs 5" in site.run("preview").stdout
    site.run("once")
    assert sorted((request.json["dlt"], request.json["text"]) for request in site.web.requests) == [
        ("0017", "Rs 5"), ("0018", "None left")]
