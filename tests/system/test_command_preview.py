"""alertd preview."""


def preview(site, *words):
    [rule] = site.run("preview", "--json", *words).json()
    return rule, {channel["channel"]: channel for channel in rule["channels"]}


def test_it_needs_no_ledger_and_writes_nothing(site):
    site.add_many(3)
    site.add(balance=50)
    shown = site.run("preview").stdout
    assert shown.startswith("low_balance: 3 accounts due, 3 to alert\n")
    assert "  sms: 3 messages, 3 segments\n" in shown and "| Subject: " in shown
    assert site.value("SELECT to_regnamespace('alertd')") is None
    assert (site.redis.client.dbsize(), site.mail.connections, site.web.connections) == (0, 0, 0)


def test_it_foretells_the_scan(site):
    site.add_many(2)
    site.run("once")
    site.redis.client.flushall()
    site.add()
    site.add(sms_enabled=False)
    site.add(email=None, phone="call me")
    rule, channels = preview(site)
    assert site.redis.client.dbsize() == 0
    assert (rule["due"], rule["alerted"]) == (5, 2)
    assert channels["email"]["verdicts"] == {"send": 2, "cooldown": 2, "no_address": 1}
    assert channels["sms"]["verdicts"] == {"send": 1, "cooldown": 2, "switched_off": 1,
                                           "bad_address": 1}

    [scan] = site.run("once").events("scan")
    assert (scan["queued"], scan["suppressed"], scan["skipped"]) == ("3", "4", "3")
    assert channels["sms"]["samples"][0]["text"] == site.web.requests[-1].json["text"]


def test_costs_over_several_pages(site):
    site.add_many(2397, name="Ann")
    site.add(name="x" * 161)
    site.add(name="安", phone="+12025550100, +12025550101")
    site.add(name="x" * 400)
    site.configure({"rule low_balance": {"channels": "sms", "brake": 2399},
                    "channel sms": {"rate": "20/m", "daily_limit": 1000, "max_segments": 2},
                    "template low_balance": {"sms": "{{name}}"}})
    shown = site.run("preview").stdout
    assert "2400 messages, 2401 segments, 1 in UCS-2, 2h at its rate, 3 days at its daily" in shown
    assert "1 of them would be refused" in shown and "over brake = 2399" in shown
    site.configure({"rule low_balance": {"brake": 2400}})
    assert not preview(site)[0]["held"]


def test_a_sample_for_each_level_and_locale(site):
    site.add_many(2)
    site.add(locale="zh-CN")
    site.add(balance=0)
    site.configure({"rule low_balance": {"level.empty": 0}})
    samples = preview(site)[1]["sms"]["samples"]
    assert [(sample["account"], sample["level"], sample["locale"]) for sample in samples] == [
        ("1", None, None), ("3", None, "zh-cn"), ("4", "empty", None)]


def test_rows_that_the_template_fails_on_are_counted(site):
    site.add(name="7")
    site.add(name="Ann")
    site.configure({"template low_balance": {"sms": "{{name | round 2}}"}})
    sms = preview(site)[1]["sms"]
    assert sms["unwritable"] == 1 and sms["failure"].startswith("account 2: ")


def test_a_broken_rule_does_not_hide_the_others(site):
    site.add()
    site.configure({"rule other": {"query": "SELECT * FROM acounts", "channels": "sms"}})
    done = site.run("preview", expect=78)
    assert "1 account due" in done.stdout and "acounts" in done.stderr
    assert preview(site, "low_balance")[0]["due"] == 1
    assert "has low_balance, other" in site.run("preview", "low", expect=64).stderr


def test_it_says_why_addresses_cannot_be_read(site):
    site.add_many(2, phone="07700 900123")
    assert ("2  skipped: the address cannot be read; account 1: the number has no + or 00, and no "
            "country_code is set\n") in site.run("preview").stdout
