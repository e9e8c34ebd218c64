"""What a browser would hide: the console's cookies, forms and phrases."""

import json
import re
from urllib.parse import urlencode

from harness.console import Session, sign_in
from harness.http_client import ACT, READ, Endpoint, grant_access, listen
from harness.package import TOP

LITERAL = r'"((?:[^"\\]|\\.)*)"'


def mute(session, key, **headers):
    form = urlencode({"account": 1, "channel": "sms", "key": key})
    return session.port.post("/mute", form, headers=session.headers | headers).status


def test_an_action_needs_a_post_from_our_page_and_the_role(site):
    port, _ = listen(site)
    grant_access(site)
    site.add()
    site.start().wait_for("send", count=2)
    actor, reader = Session(port, ACT), Session(port, READ)
    assert actor.get(f"/mute?account=1&channel=sms&key={actor.key}").status == 405
    assert [mute(actor, ""), mute(actor, reader.key), mute(reader, reader.key),
            mute(actor, actor.key, **{"Sec-Fetch-Site": "same-site"})] == [403] * 4
    assert port.post("/mute", f"account=1&channel=sms&key={actor.key}").status == 401
    assert port.request("PUT", "/api/v1/accounts/1/mutes/sms", headers=actor.headers).status == 401
    assert site.value("SELECT count(*) FROM alertd.mute") == 0
    assert mute(actor, actor.key) == 303
    assert site.value("SELECT who FROM alertd.action") == "oncall"

    assert sign_in(port, ACT, **{"Sec-Fetch-Site": "cross-site"}).status == 403
    assert "Secure" in sign_in(port, ACT, **{"X-Forwarded-Proto": "https"}).headers["Set-Cookie"]
    for back in ("//example.com/", "https://example.com", "\\example.com", "a\r\nB: c"):
        assert re.fullmatch(r"\./[\w%.]+", sign_in(port, ACT, back).headers["Location"])

    slip = reader.get("/deliveries?since=soon&channel=sms")
    assert slip.status == 400 and "value='soon'" in slip.text and "--" not in slip.text
    assert "low_balance" not in port.get("/deliveries?since=%ff").text
    created = site.run("history", "--json").json()[0]["created_at"]
    for period in f"since={created}", f"since=1d&until={created}":
        page = reader.get(f"/report?{period}").text
        charted = re.findall(r"Sent</dt><dd>(\d+)", page) or ["0"]
        assert int(charted[0]) == sum(map(int, re.findall(r"'Sent'>(\d+)", page))), period
    download = reader.get("/report.csv?since=2020-01-01&until=2020-01-01")
    assert download.text == site.run("report", "--csv", "--until", "2020-01-02").stdout


def test_a_session_works_on_any_daemon_and_ends_with_its_token(site):
    first, _ = listen(site)
    grant_access(site)
    site.start()
    session = Session(first, READ)
    session.port = second = Endpoint(site)
    daemon = site.start({"http": {"listen": second.address, "public_listen": None}})
    assert "Signed in as support" in session.get("/deliveries").text

    prolonged = {"Cookie": session.headers["Cookie"].replace("session=1", "session=2")}
    assert second.get("/deliveries", headers=prolonged).status == 401
    site.configure({"access support": {"token": READ + "-changed"}})
    daemon.reload()
    ended = session.get("/deliveries")
    assert ended.status == 401 and "Your session has ended." in ended.text
    assert "Max-Age=0" in ended.headers["Set-Cookie"]


def test_the_account_page_shows_the_pace_and_the_expected_day(site):
    port, _ = listen(site)
    grant_access(site)
    site.add_many(2, balance=1000)
    site.sql("CREATE TABLE past AS SELECT 1 AS id, now() - n * interval '1h' AS at,"
             " 1000 + n * 100 / 24.0 AS balance FROM generate_series(0, 168) n")
    site.start({"rule low_balance": {"warn_before": "3d", "history": "SELECT * FROM past"}},
               env={"TZ": "UTC"}).wait_for("scan")
    session = Session(port, READ)
    [rule] = site.run("explain", 1, "--json").json()[0]["rules"]
    days = round(float(rule["days_left"]))
    assert 7 <= days <= 10
    page = session.get("/account?account=1").text
    assert f"About {rule['per_day']} a day" in page
    assert re.search(rf"In about {days} days, on \d+-\d+-\d+ ", page)
    assert "the threshold alone decides" in session.get("/account?account=2").text


def test_the_account_page_speaks_of_the_latest_episode(site):
    port, _ = listen(site)
    grant_access(site)
    site.add(sms_enabled=False)
    site.add(email="nobody", sms_enabled=False)
    site.run("once")
    site.start()
    session = Session(port, READ)
    page = session.read("/account?account=2")
    assert "and not warned yet" in page and "email · The account's address cannot be read" in page
    assert "sms · The customer has switched this channel off" in page

    site.update(1, email_enabled=False)
    site.run("once")
    assert "notice good'><strong>Warned at" in session.get("/account?account=1").text
    for balance in 50, 4, 0, 50:
        site.update(1, balance=balance, email_enabled=True)
        site.run("once")
    page = session.read("/account?account=1")
    assert re.search("Ran out at .*, with no warning before It became due again inside the", page)
    assert re.findall(r"low_balance, from \S+ \S+ \S+ (Not warned: \w+|Warned)", page) == [
        "Not warned: Cooldown", "Warned"]


def test_a_timeline_names_each_address_that_a_list_missed(site):
    port, _ = listen(site)
    grant_access(site)
    site.add(email="ann@example.com, gone@example.com, full@example.com", phone=None)
    site.mail.script = lambda step, session: step == "rcpt" and {
        "gone@example.com": "550 5.1.1 no such user",
        "full@example.com": "452 4.2.2 mailbox full"}.get(session.recipient) or None
    sent = site.start({"channel email": {"retry_delay": "1h"}}).wait_for("send", status="sent")
    session = Session(port, ACT)
    assert re.findall(r"It has not reached (\w+)@", session.get("/account?account=1").text) == [
        "full", "gone"]
    assert "Try again" in session.get(f"/delivery?id={sent['id']}").text


def sentences(text, before=""):
    """The string literals of C text, with neighbours joined."""
    return {"".join(re.findall(LITERAL, found[0]))
            for found in re.findall(rf"{before}((?:{LITERAL}\s*)+)", text)}


def test_every_phrase_has_its_chinese():
    pages = "".join(path.read_text() for path in (TOP / "src/web/console").glob("*.c"))
    catalogue = (TOP / "src/ops/catalogue.c").read_text().partition("=")[2]
    chinese = json.loads((TOP / "src/web/assets/console.zh.json").read_text())
    assert sentences(pages, r"(?:\bsay\(\s*page,|PHRASE\()\s*") | sentences(catalogue) == set(
        chinese)
    for english, translation in chinese.items():
        assert sorted(re.findall(r"{\w+}", english)) == sorted(re.findall(r"{.*?}", translation))


def test_the_reasons_in_chinese_are_those_of_the_code():
    paths = [*(TOP / "src").rglob("*.c"), *(TOP / "sql/functions").iterdir()]
    code = re.sub(r'"\s+"', "", "".join(path.read_text() for path in paths))
    reasons = json.loads((TOP / "src/web/assets/reasons.zh.json").read_text())
    assert [part for reason in reasons for part in re.split(r"{\d}", reason)
            if part not in code] == []
    given = sentences(code, r"(?:address_refuse\(\s*error|job_(?:cancel|drop_address)\(job),\s*")
    assert [text for text in given if not any(key.startswith(text) for key in reasons)] == []
