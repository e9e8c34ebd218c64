"""What a customer reads: the language, the level's words, and the length of an SMS."""

import re
from datetime import datetime, timezone

from harness.smtp import SmtpServer
from harness.trial import try_channel
from harness.web import Reply, WebServer

ENGLISH = "Example Billing: Your balance is low: 5. Please top up to keep your service running."
TRADITIONAL = "【Example Billing】您的帳戶餘額為 5，為避免影響使用，請儘快儲值。"
PORTUGUESE = "Example Billing: Saldo baixo: 5. Recarregue para manter a sua conta ativa."
CHINESE = "【Example Billing】您的账户余额为 5，为避免影响使用，请及时充值。"


def by_account(site):
    """Each account's mail and SMS."""
    texts = {int(request.json["to"][-7:]): request.json["text"] for request in site.web.requests}
    mails = {int(re.sub(r"\D", "", each.recipient)): each for each in site.mail.messages}
    return {id: (mail, texts.get(id)) for id, mail in mails.items()}


def test_the_built_in_text_is_in_the_readers_language_or_else_english(site):
    chinese = [site.add(locale=locale) for locale in ("zh", "zh-CN", "zh_cn")]
    traditional = [site.add(locale=locale) for locale in (" zh_TW.UTF-8", "zh-HK", "zh-Hant")]
    english = [site.add(locale=locale) for locale in (None, "", "en-GB", "nl", "zha", "中文?")]

    site.run("once")

    got = by_account(site)
    for ids, subject, greeting, language, sms in [
            (chinese, "余额不足提醒：当前余额 5", "User {}，您好：", "zh-Hans", CHINESE),
            (traditional, "餘額不足提醒：目前餘額 5", "User {}，您好：", "zh-Hant", TRADITIONAL),
            (english, "Your balance is low: 5", "Hello User {},", "en", ENGLISH)]:
        for id in ids:
            mail, text = got[id]
            assert (mail.subject, text) == (subject, sms)
            assert mail.text.startswith(greeting.format(id)) and greeting.format(id) in mail.html
            assert f'<html lang="{language}">' in mail.html


def test_the_built_in_text_uses_the_optional_columns_as_text(site):
    site.add(name="<b>Ann</b> {{id}}", balance="-4.5000")

    site.run("once", overrides={"rule low_balance": {"query": """
        SELECT *, '$' AS currency, 'https://pay.example.com/?a=1&b=2' AS top_up_url
        FROM accounts"""}})

    mail, sms = by_account(site)[1]
    assert mail.subject == "Your balance has run out: -$4.50"
    assert "Hello <b>Ann</b> {{id}}," in mail.text
    assert "Hello &lt;b&gt;Ann&lt;/b&gt; {{id}}," in mail.html
    assert 'href="https://pay.example.com/?a=1&amp;b=2"' in mail.html
    assert sms.endswith("Please top up: https://pay.example.com/?a=1&b=2")


def test_each_key_falls_back_on_its_own(site):
    expected = {
        "zh_CN": ("mainland", "chinese", CHINESE),
        "zh-Hans-CN": ("chinese", "chinese", CHINESE),
        "zh-TW": ("chinese", "chinese", TRADITIONAL),
        "pt-BR": ("any", "any", "brazilian"),
        "pt": ("any", "any", PORTUGUESE),
        None: ("any", "any", ENGLISH),
    }
    locales = {site.add(locale=locale): locale for locale in expected}

    site.run("once", overrides={
        "template low_balance zh": {"subject": "chinese", "text": "chinese"},
        "template low_balance": {"subject": "any", "text": "any"},
        "template low_balance zh-CN": {"subject": "mainland"},
        "template low_balance pt_br": {"sms": "brazilian"}})

    assert {locales[id]: (mail.subject, mail.text, sms)
            for id, (mail, sms) in by_account(site).items()} == expected
    assert not any(mail.html for mail in site.mail.messages), "it would hide the operator's text"


def test_a_levels_words_come_before_the_rules(site):
    expected = {
        (5, None): ("low", "low"),
        (5, "zh"): ("不足", "不足"),
        (0, None): ("empty", "empty"),
        (0, "zh"): ("用尽", "empty"),
        (2, "zh"): ("不足", "不足"),
    }
    rows = {site.add(balance=row[0], locale=row[1]): row for row in expected}

    site.run("once", overrides={
        "rule low_balance": {"level.urgent": "25%", "level.empty": 0},
        "template low_balance": {"subject": "low", "sms": "low"},
        "template low_balance zh": {"subject": "不足", "sms": "不足"},
        "template low_balance.empty": {"subject": "empty", "sms": "empty"},
        "template low_balance.empty zh": {"subject": "用尽"}})

    assert {rows[id]: (mail.subject, sms)
            for id, (mail, sms) in by_account(site).items()} == expected


def test_html_never_hides_words_that_suit_the_reader_better(site):
    expected = {
        (None, 5): ("english", "english"),
        ("zh-CN", 5): ("mainland", "simplified"),
        ("zh-TW", 5): ("traditional", None),
        ("de", 5): ("german", None),
        (None, 0): ("empty", None),
    }
    rows = {site.add(locale=row[0], balance=row[1]): row for row in expected}

    site.run("once", overrides={
        "rule low_balance": {"level.empty": 0},
        "template low_balance": {"text": "english", "html": "english"},
        "template low_balance zh": {"text": "simplified", "html": "simplified"},
        "template low_balance zh-CN": {"text": "mainland"},
        "template low_balance zh-Hant": {"text": "traditional"},
        "template low_balance de": {"text": "german"},
        "template low_balance.empty": {"text": "empty"}})

    assert {rows[id]: (mail.text, mail.html or None)
            for id, (mail, _) in by_account(site).items()} == expected
    check = site.run("check", "--offline")
    assert (check.stdout + check.stderr).count("text has no html beside it") == 3


def test_a_brands_words_come_before_all_others(site):
    site.sql("ALTER TABLE accounts ADD brand text")
    expected = {
        (None, None, 5): ("plain", "Example Billing: Y"),
        ("other", "zh", 5): ("chinese", "【other】您的账户余额为 5，为"),
        (" ACME", None, 5): ("acme", "ACME: Your balance"),
        ("acme", "zh", 0): ("acme", "【acme】您的余额已用完，当前为 "),
        ("acme", "de", 5): ("acme de", "acme: Ihr Guthaben"),
        ("云商", None, 0): ("云商 empty", "云商: Your balance h"),
    }
    site.web.script = lambda request: Reply(202, "0: Accepted for delivery")
    rows = {site.add(brand=row[0], locale=row[1], balance=row[2]): row for row in expected}

    site.run("once", overrides={
        "rule low_balance": {"brand_column": "brand", "level.empty": 0},
        "channel sms": {"type": "kannel", "body": None, "user": "u", "password": "password",
                        "from": '{{brand | default "Example"}}'},
        "template low_balance": {"subject": "plain"},
        "template low_balance zh": {"subject": "chinese"},
        "template low_balance.empty": {"subject": "empty"},
        "template low_balance@acme": {"subject": "acme"},
        "template low_balance@Acme de": {"subject": "acme de"},
        "template low_balance.empty@云商": {"subject": "云商 empty"}})

    texts = {int(each.headers["x-kannel-to"][-7:]): each.body.decode()
             for each in site.web.requests}
    mails = {int(re.sub(r"\D", "", each.recipient)): each for each in site.mail.messages}
    assert {row: (mails[id].subject, texts[id][:18]) for id, row in rows.items()} == expected


def test_a_body_gets_filters_new_variables_and_objects_only_from_json(site):
    site.sql("ALTER TABLE accounts ALTER balance TYPE float8")  # 13's numeric has no infinity
    site.add(name='{"admin":true}', locale="de", balance="-1234.5")
    site.add(name="[1]", balance="-Infinity")

    site.run("once", overrides={
        "rule low_balance": {"level.empty": 0, "query": """
            SELECT *, 'EUR' AS currency, name::jsonb AS settings, 'own' AS per_day
            FROM accounts"""},
        "template low_balance": {"subject": "{{balance | money currency}}"},
        "channel sms": {"body": '[{{name}}, {{settings}}, "{{to | digits}}", {{alert_level}}, '
                                '{{subject}}, {{per_day}}]'}})

    assert sorted((each.json for each in site.web.requests), key=lambda body: body[2]) == [
        ['{"admin":true}', {"admin": True}, "15550000001", "empty", "-1.234,50 €", "own"],
        ["[1]", [1], "15550000002", "empty", "-Infinity", "own"]]


def test_the_time_left_reaches_the_built_in_text_templates_and_webhooks(site):
    hook = site.use(WebServer())
    site.add(balance=200)
    site.sql("CREATE TABLE past AS SELECT id, now() - n * interval '1h' AS at,"
             " balance + n * 100 / 24.0 AS balance FROM accounts, generate_series(0, 168) n")
    site.add()

    site.run("once", overrides={
        "rule low_balance": {"warn_before": "3d", "history": "SELECT * FROM past",
                             "channels": "email, sms, hook"},
        "channel hook": {"type": "webhook", "url": hook.url},
        "template low_balance": {"sms": '{{per_day | round 0}}/{{days_left | round 0}}'}})

    got = by_account(site)
    assert "about 2 days left" in got[1][0].text and "about 2 days left" in got[1][0].html
    assert "falls to" not in got[1][0].text and "left" not in got[2][0].text
    data = {each.json["data"]["account"]: each.json["data"] for each in hook.requests}
    assert got[1][1] == f"{float(data['1']['per_day']):.0f}/2" and got[2][1] == "/"
    assert 90 < float(data["1"]["per_day"]) < 125 and "per_day" not in data["2"]
    left = datetime.fromisoformat(data["1"]["empty_at"]) - datetime.now(timezone.utc)
    assert abs(left.total_seconds() / 86400 - float(data["1"]["days_left"])) < 0.02


def test_a_far_forecast_is_left_out(site):
    site.add(balance=9)
    site.sql("CREATE TABLE past AS SELECT id, now() - n * interval '1h' AS at,"
             " balance + n * 0.03 / 24 AS balance FROM accounts, generate_series(0, 168) n")

    site.run("once", overrides={
        "rule low_balance": {"warn_before": "3d", "history": "SELECT * FROM past"},
        "template low_balance": {"subject": "{{days_left | round 0}}"}})

    mail, sms = by_account(site)[1]
    assert int(mail.subject) > 200 and "left" not in mail.text + sms and "falls to" in mail.text


def test_each_mail_is_signed_by_its_own_sender_and_the_rest_by_the_company(site):
    site.add()
    senders = {"other": "Other Ltd <other@example.com>", "bare": "bare@example.com",
               "own": "{{name}} <own@example.com>"}

    site.run("once", overrides={
        "daemon": {"company": "Example #1 Holdings"},
        "rule low_balance": {"channels": "email, sms, " + ", ".join(senders)},
        **{f"channel {name}": {**site.config["channel email"], "from": sender}
           for name, sender in senders.items()}})

    assert {each.email["From"].addresses[0].username: each.text.splitlines()[-2]
            for each in site.mail.messages} == {
        "alerts": "Example Billing", "other": "Other Ltd", "bare": "Example #1 Holdings",
        "own": "User 1"}
    assert site.web.requests[0].json["text"].startswith("Example #1 Holdings: ")


def test_accounts_at_one_address_are_told_apart_by_their_labels(site):
    site.add(name="live", email="ann@example.com")
    site.add(name="test", email="bob@example.com, Ann@example.com")
    site.add(email="ann@example.com", balance=50)
    site.add()
    assert "2 due accounts share an address, such as 1 and 2" in site.run("check").stderr

    site.configure({"rule low_balance": {
        "query": "SELECT *, name AS account_label FROM accounts WHERE id < 4"}})
    assert "share an address" not in site.run("check").stderr
    site.run("once")

    assert {each.subject for each in site.mail.messages} == {
        "[live] Your balance is low: 5", "[test] Your balance is low: 5"}


def test_the_filter_date_knows_the_reader_whatever_the_databases_settings(site):
    site.sql(f"""ALTER DATABASE "{site.value('SELECT current_database()')}" SET DateStyle = German;
        ALTER DATABASE "{site.value('SELECT current_database()')}" SET TimeZone = 'Asia/Tokyo'""")
    site.add(locale="de", timezone="Europe/Berlin")
    site.add()

    site.run("once", overrides={
        "rule low_balance": {"query": """SELECT *, date '2026-03-01' AS day, NULL::date AS none,
            timestamp '2026-03-01 07:00' AS bare, timestamptz '2026-03-01 07:00Z' AS zoned
            FROM accounts"""},
        "channel sms": {"timezone": "UTC"},
        "template low_balance": {"sms": "{{day|date}}/{{bare|date}}/{{zoned|date}}/{{none|date}}"}})

    assert {id: sms for id, (_, sms) in by_account(site).items()} == {
        1: "01.03.2026/28.02.2026, 23:00/01.03.2026, 08:00/",
        2: "Mar 1, 2026/Feb 28, 2026, 10:00 PM UTC/Mar 1, 2026, 7:00 AM UTC/"}


def test_a_switch_follows_a_renamed_channel(site):
    site.add(sms_enabled=False)
    site.add()

    run = site.run("once", overrides={
        "channel sms": None, "channel text": {**site.config["channel sms"], "was": "sms"},
        "rule low_balance": {"channels": "text"}})

    assert [each.json["to"] for each in site.web.requests] == ["+15550000002"]
    assert "sms_enabled" not in run.stderr


def test_too_long_an_sms_is_refused_and_never_cut(site):
    fitting = ["a" * 306, "€" * 152, "余" * 134, "😀" * 66]
    for text in fitting:
        site.add(name=text)
    too_long = [site.add(name=text + text[0]) for text in fitting]

    run = site.run("once", overrides={"channel sms": {"max_segments": 2},
                                      "template low_balance": {"sms": "{{name}}"}})

    assert sorted(request.json["text"] for request in site.web.requests) == fitting
    for id in too_long:
        [line] = run.events("send", channel="sms", account=id)
        assert (line["status"], line["reply"]) == (
            "failed", "the text needs 3 segments, and max_segments is 2")
    assert len(site.mail.messages) == 8


def test_a_sample_needs_no_value_for_a_column_that_is_rounded_or_has_a_default(tmp_path):
    text = '{{credit | round 2}}, {{balance | round digits}}, {{name | default "you"}}'
    with SmtpServer() as server:
        channel = {"type": "smtp", "url": server.url, "tls": "none",
                   "from": '{{brand}} <{{sender | default "alerts@example.com"}}>'}
        attempt = try_channel(tmp_path, channel, {"text": text})

    assert attempt.outcome == "accepted"
    [message] = server.messages
    assert message.text == "[credit], 4.50, you"
    assert message.email["From"] == '"[brand]" <alerts@example.com>'
