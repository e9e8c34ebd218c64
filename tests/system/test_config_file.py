"""The config as people really write and save it."""

import re


def test_all_errors_are_shown_in_one_run_and_nothing_starts(site):
    site.add()
    site.configure({"postgres": {"shema": "alertd"},
                    "rule low_balance": {"cooldown": 48, "channels": "email, text"},
                    "channel email": {"quiet_hours": "22:00-25:00"},
                    "template low_balance": {"subject": "{{balance | rond 2}}"}})
    lines = site.config_file.read_text().splitlines()
    for command in ["run"], ["check", "--offline"]:
        run = site.run(*command, expect=78)
        numbers = re.findall(r"alertd\.conf:(\d+): ", run.stdout + run.stderr)
        assert [lines[int(number) - 1].split()[0] for number in numbers] == [
            "shema", "channels", "cooldown", "quiet_hours", "subject"]
    assert site.value("SELECT to_regnamespace('alertd')") is None


def test_a_byte_order_mark_and_crlf_change_no_message(site):
    site.add(name="Zoë")
    site.configure({"rule low_balance": {"query": "SELECT * -- all\nFROM accounts"},
                    "template low_balance": {"subject": "余额 {{balance}}",
                                             "text": "Dear {{name}},\n\n# top up",
                                             "sms": "{{name}}:\n{{balance}} left"}})
    site.run("once")
    site.run("reset", 1)
    site.config_file.write_text(site.config_file.read_text(), "utf-8-sig", newline="\r\n")
    site.run("once")
    assert [(message.subject, message.text.rstrip("\n")) for message in site.mail.messages] == [
        ("余额 5", "Dear Zoë,\n\n# top up")] * 2
    assert [request.json["text"] for request in site.web.requests] == ["Zoë:\n5 left"] * 2
