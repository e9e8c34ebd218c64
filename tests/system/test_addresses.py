"""Addresses as people type them, from the operator's table to the receivers."""

EMAILS = {
    "  ann@EXAMPLE.com\n": ["ann@example.com"],
    "Lee, Bo <bo@example.com>": ["bo@example.com"],
    "cy@bücher.example": ["cy@xn--bcher-kva.example"],
    "ｄｉ＠example.com": ["di@example.com"],
    "ed@example.com; flo@example.com,ed@example.com": ["ed@example.com", "flo@example.com"],
}
# With the row's country_code. The channel's is 44.
PHONES = {
    ("+1 (212) 555-0100", None): ["+12125550100"],
    ("0044 7700 900123", "1"): ["+447700900123"],
    ("０７７００　９００１２４", None): ["+447700900124"],
    ("447700900125", ""): ["+447700900125"],
    ("(212) 555-0101", "1"): ["+12125550101"],
    ("138 0000 0000", "+86"): ["+8613800000000"],
    ("07700 900126; 07700 900127", None): ["+447700900126", "+447700900127"],
}


def test_every_form_reaches_its_owner_as_one_delivery(site):
    site.sql("ALTER TABLE accounts ADD country_code text")
    for typed in EMAILS:
        site.add(email=typed, phone=None)
    for typed, code in PHONES:
        site.add(email=" ", phone=typed, country_code=code)

    run = site.run("once", overrides={"channel sms": {"country_code": 44}})

    assert sorted(each.recipient for each in site.mail.messages) == sorted(sum(EMAILS.values(), []))
    assert sorted(each.json["to"] for each in site.web.requests) == sorted(sum(PHONES.values(), []))
    assert [line["status"] for line in run.events("send")] == ["sent"] * len(EMAILS | PHONES)


def test_what_cannot_be_read_is_skipped_with_its_reason(site):
    site.add(email="ann@example.co,uk", phone="07700 900123")
    site.add(email="bo@example.com\r\nBcc: e@example.com", phone="+1 212 555 0100 x12")
    site.add()

    run = site.run("once")

    assert [each.recipient for each in site.mail.messages] == ["user3@example.com"]
    assert [each.json["to"] for each in site.web.requests] == ["+15550000003"]
    assert run.events("scan", skipped=4, queued=2)
    assert "no country_code" in run.events("skip", account=1, channel="sms")[0]["reason"]
    explanation = site.run("explain", 2).stdout
    assert "holds a space" in explanation and "extension" in explanation


def test_an_array_is_a_list_and_one_bad_entry_silences_nobody_else(site):
    site.sql("ALTER TABLE accounts ALTER email TYPE text[] USING ARRAY[email]")
    site.add(phone='["+12125550100", null, "n/a", "+12125550101"]',
             email=["ann@example.com", "bo@", "Lee, Cy <cy@example.com>"])
    site.add(phone="[]", email=[])

    assert "entry 2 of the list: nothing follows the @" in site.run("check").stderr
    run = site.run("once")

    assert sorted(each.recipient for each in site.mail.messages) == ["ann@example.com",
                                                                     "cy@example.com"]
    assert sorted(each.json["to"] for each in site.web.requests) == ["+12125550100", "+12125550101"]
    assert sorted((line["account"], line["channel"], line["reason"][:7]) for line in run.events(
        "skip", verdict="bad_address")) == [("1", "email", "entry 2"), ("1", "sms", "entry 2")]
    assert "entry 2 of the list: nothing follows the @" in site.run("explain", 1).stdout
