"""The console and the commands say what is so, also on a bad day."""

import re
from contextlib import closing

import pytest

from harness.clock import Clock
from harness.console import Session
from harness.http_client import ACT, grant_access, listen
from harness.ports import Port
from harness.waiting import wait_until
from harness.web import HANG_UP, Reply

BERLIN = {"TZ": "Europe/Berlin"}


@pytest.fixture
def port(site):
    grant_access(site)
    return listen(site)[0]


def test_dates_are_read_as_people_write_them(site, port):
    Clock(site.database).set("2037-12-10 12:00+01")
    site.add(phone=None)
    site.start({"postgres": {"keep_history": "100d"}}, env=BERLIN).wait_for("send")
    session = Session(port, ACT)
    for query, period in {
        "since=2037-11-1&until=2037-11-30": "2037-11-01 00:00:00 CET to 2037-11-30 23:59:59 CET",
        "since=2037/11/2&until=2037.11.2": "2037-11-02 00:00:00 CET to 2037-11-02 23:59:59 CET",
        "since=last+month&until=Last+month": "2037-11-01 00:00:00 CET to 2037-11-30 23:59:59 CET",
        "since=2037-10&until=yesterday": "2037-10-01 00:00:00 CEST to 2037-12-09 23:59:59 CET",
        "since=2037-10-25+02:30:00+CEST&until=2037-10-25+02:10:00+CET":
            "2037-10-25 02:30:00 CEST to 2037-10-25 02:10:00 CET",
        "since=2037-11-01T9:05-05:00&until=20371102": "2037-11-01 15:05:00 CET to 2037-11-02 23:59",
    }.items():
        assert f"From {period}" in session.read(f"/report?{query}"), query
    for slip in "2037-11-31", "2037-13-1", "11/1/2037", "2037-11-1+9:00+PST", "2037-11-011":
        assert session.get(f"/report?since={slip}").status == 400, slip
    assert len(site.run("history", "--since", "2037-12-2", "--json").json()) == 1
    assert site.run("history", "--until", "2037-12-10", "--json").json() == []

    chart = session.get("/report?since=2037-10-20&until=today").text
    steps = re.findall(r"<g><title>\S+ (\S+)", chart)
    assert steps == ["00:00:00"] * 52
    old = session.read("/report?since=2037-01-01&until=2037-01-31")
    assert "The records begin at 2037-09-01" in old and "Nothing was sent" not in old
    for route in "report", "report/run-outs", "deliveries":
        begins = [port.get(f"/api/v1/{route}?since={since}", token=ACT).headers["Records-Begin"]
                  for since in ("101d", "99d")]
        assert begins[0].startswith("2037-09-01T") and begins[1] is None, route
    assert "records before 2037-09-01" in site.run("report", "--since", "365d").stderr


def test_the_search_finds_what_no_channel_can_read(site, port):
    site.add(phone="(212) 555-0104 x12", email="ann at example.com")
    site.add(phone="07700 900123")
    site.add(phone="+44 7700 900123", name="Bo")
    site.add(email="张三@example")
    site.start({"rule low_balance": {"channels": "email"}, "channel sms": None}).wait_for("scan")
    for typed, ids in {"(212) 555-0104 x12": "1", "+1 212 555 0104": "1", "Ann at example.com": "1",
                       "07700900123": "23", "900123": "23", "张三@example": "4"}.items():
        found = site.run("explain", typed, "--json").json()
        assert "".join(sorted(one["account"] for one in found)) == ids, typed
    site.run("explain", "+1 213 555 0104", expect=65)
    assert "Account 3 Bo" in Session(port, ACT).read("/account?account=900123")
    chinese = Session(port, ACT, "zh").read("/account?account=1")
    assert "ann at example.com 地址中没有 @" in chinese


def test_the_overview_is_green_only_if_customers_are_told(site, port):
    site.add_many(2)
    site.web.script = lambda request: Reply(401, "wrong key")
    site.start({"channel email": {"daily_limit": 1}, "channel sms": {"retry_delay": "1h"}})
    session = Session(port, ACT)
    causes = ["daily_limit of 1 is used up on email, and 1 message waits",
              "2 messages on sms failed", "wrong key"]
    wait_until(lambda: all(cause in session.read("/") for cause in causes), "both causes")
    assert "All is well" not in session.read("/")
    assert all(cause in site.run("status").stdout for cause in causes)


def test_what_a_store_hides_is_unknown(site, port):
    site.add(balance=50)
    site.start({"rule low_balance": {"warn_before": "3d"}}).wait_for("scan")
    session = Session(port, ACT)
    assert "No account is due" in session.read("/rule")
    site.redis.stop()
    page = session.read("/rule")
    assert "Accounts due Unknown" in page and "No account is due" not in page
    assert "threshold alone decides" in site.run("preview").stderr


def test_an_old_tab_signs_out(site, port):
    site.start()
    old, new = Session(port, ACT), Session(port, ACT)
    reply = port.post("/sign-out", f"key={old.key}x", headers=new.headers)
    assert reply.status == 303 and "alertd_session=; Max-Age=0" in reply.headers["Set-Cookie"]


def alert_by_mail(site, accounts, **keys):
    site.add_many(accounts)
    site.configure({"rule low_balance": {"channels": "email", **keys}})


def test_a_release_is_for_what_was_shown(site, port):
    alert_by_mail(site, 3, brake=2)
    daemon = site.start()
    daemon.wait_for("scan")
    session = Session(port, ACT)
    page = session.read("/rule")
    assert "Send 3 messages" in page and "3 User 3 balance 5, threshold 10" in page
    shown = session.form("/rule", "release")
    site.add()
    assert "now holds 4" in session.post("release", shown)
    assert "now holds 4" in site.run("release", "low_balance", "--at-most", 3, expect=65).stderr
    other = session.form("/rule", "release") | {"held_since": "2020-01-01T00:00:00Z"}
    assert "that hold is over" in session.post("release", other)

    daemon.stop()
    site.run("release", "low_balance", "--at-most", 4)
    site.add()
    site.run("once", expect=75)
    assert site.mail.messages == []
    site.run("release", "low_balance", "--at-most", 5)
    site.run("once")
    assert len(site.mail.messages) == 5


def test_all_that_match_are_retried_or_cancelled(site, port):
    alert_by_mail(site, 7)
    site.mail.script = lambda step, session: step == "rcpt" and (
        "452 4.2.2 mailbox full" if session.recipient < "user3" else "550 5.1.1 no such user"
    ) or None
    daemon = site.start({"channel email": {"retry_delay": "1h"}})
    daemon.wait_for("send", count=7)
    site.mail.script = lambda step, session: None
    site.update(7, email="new@example.com")
    site.run("reset", 7)
    daemon.wait_for("send", status="sent")

    assert site.run("retry", "--status", "failed", "--json").json()["matched"] == 4
    site.run("retry", "--status", "failed", "--at-most", 3, expect=65)
    site.run("retry", expect=64)
    assert "2 deliveries are cancelled" in site.run(
        "cancel", "--channel", "email", "--at-most", 2).stdout
    session = Session(port, ACT)
    assert "Retry all 4" in session.read("/deliveries?status=unreached")
    form = session.form("/deliveries?status=unreached", "retry-all")
    assert ["Queued again: 4" in session.post("retry-all", form) for _ in "12"] == [True, True]
    daemon.wait_for("send", status="sent", count=5)

    # As if a request had ordered more than it could do in its time.
    site.sql("INSERT INTO alertd.bulk_step SELECT id, 'retry', 'oncall' FROM alertd.delivery"
             " WHERE status = 'cancelled'")
    assert sorted(mail.recipients[0] for mail in site.mail.wait_for(7)) == [
        "new@example.com", *(f"user{id}@example.com" for id in range(1, 7))]


def test_alert_again_goes_now_once_and_on_one_channel(site, port):
    site.add()
    daemon = site.start()
    daemon.wait_for("send", count=2)
    session = Session(port, ACT)
    assert "An alert went by email only" in session.read("/account?account=1")
    form = session.form("/account?account=1", "reset") | {"channel": "email"}
    site.redis.stop()
    page = session.post("reset", form)
    assert "an alert goes by email now" in page and "Redis does not answer" in page
    daemon.wait_for("send", count=3)
    assert "The cooldowns are reset" in session.post("reset", form)
    for _ in "12":
        assert port.post("/api/v1/accounts/1/reset?channel=email", token=ACT,
                         headers={"Idempotency-Key": "k"}).status == 200
        daemon.wait_for("send", count=4)
    assert site.value("SELECT count(*) FROM alertd.action") == 2

    site.sql("UPDATE alertd.request SET answer = NULL, at = at - interval '1 min'")
    assert "may have taken effect" in session.post("reset", form)
    site.run("mute", 1, "sms")
    assert "nothing goes by sms: muted" in site.run("reset", 1, "--channel", "sms").stdout
    assert (len(site.mail.messages), len(site.web.requests)) == (3, 1)


def test_a_retry_says_what_holds_it_back(site):
    Clock(site.database).set("2037-01-05 23:00+00")
    alert_by_mail(site, 1)
    site.run("once", expect=75,
             overrides={"channel email": {"quiet_hours": "22:00-08:00", "timezone": "UTC"}})
    said = site.run("retry", site.value("SELECT id FROM alertd.history"), env={"TZ": "UTC"}).stdout
    assert "quiet hours last until 2037-01-06 08:00" in said


def test_a_channel_that_is_down_with_nothing_waiting_can_be_cleared(site, port):
    site.add_many(3)
    site.web.script = lambda request: Reply(503)
    daemon = site.start({"rule low_balance": {"channels": "sms"}})
    session = Session(port, ACT)

    def await_overview(text):
        wait_until(lambda: text in session.read("/"), text)

    await_overview("The channel sms is down")
    assert port.post("/api/v1/channels/sms/clear", token=ACT).json["changed"]
    await_overview("The channel sms is down")
    site.run("cancel", "--channel", "sms", "--at-most", 3)
    await_overview("and nothing waits for it")
    assert "Marked as working" in session.post("clear", session.form("/", "clear"))
    daemon.stop()

    site.sql("UPDATE alertd.channel SET down_since = now() WHERE name = 'sms'")
    site.web.script = lambda request: None
    assert "counts as up" in site.run("test", "sms", "+15550000001").stderr
    assert "sms is down" not in site.run("status", expect=None).stdout


def test_a_month_costs_what_the_provider_bills(site, port):
    clock = Clock(site.database)
    clock.set("2037-01-31 23:00+00")
    site.add(phone="+12025550100, +12025550101", email=None)
    site.add_many(3)
    site.web.script = lambda request: HANG_UP if request.json["to"].endswith("004") else None
    site.run("once", expect=75, overrides={
        "template low_balance": {"sms": "low"},
        "channel email": {"price": "0.001", "quiet_hours": "22:00-08:00", "timezone": "UTC"},
        "channel sms": {"price": "0.10", "on_unknown": "skip"}})
    clock.set("2037-02-01 09:00+00")
    site.web.script = lambda request: None
    site.run("retry", "--status", "unknown", "--at-most", 1)
    site.run("once")
    site.update(1, balance=50)
    site.update(2, balance=50)
    site.update(3, threshold=1)
    site.start(env={"TZ": "UTC"}).wait_for("scan")

    def total(since, until):
        [row] = site.run("report", "--total", "--json", "--since", since, "--until", until,
                         env={"TZ": "UTC"}).json()
        return row["sent"], row["messages"], row["cost"], row["recovered"]

    assert total("2037-01", "2037-02") == (3, 5, "0.50", 2)
    assert total("2037-02", "2037-03") == (4, 4, "0.103", 1)
    assert total("2037-01", "2037-03") == (7, 9, "0.603", 2)
    session = Session(port, ACT)
    page = "/report?since=this+month&until=today"
    assert "Total 4 0 0 0 0 4 1 0.103 1" in session.read(page)
    assert session.get(session.link(page, "4")).text.count("delivery?id=") == 4


def test_each_cause_of_a_run_out_opens_its_accounts(site, port):
    alert_by_mail(site, 2)
    site.add(email=None)
    site.add(balance=50)
    site.run("once")
    site.sql("UPDATE accounts SET balance = 0")
    site.start().wait_for("scan")
    session = Session(port, ACT)
    assert "low_balance 4 0 2 2" in session.read("/report")
    assert "low_balance 4 2 0 2" in session.read("/report?notice=0s")
    for label, accounts in {"4": "1234", "2": "12", "No address 1": "3", "Too fast 1": "4"}.items():
        page = session.get(session.link("/report", label)).text
        assert re.findall(r"account\?account=(\d)", page) == list(accounts), label


def test_a_source_that_is_down_shows_before_the_next_scan(site):
    site.run("once", overrides={"rule low_balance": {"source": site.database.url}})
    site.run("status")
    with closing(Port()) as nobody:
        site.configure({"rule low_balance": {"source": f"postgresql://127.0.0.1:{nobody.number}"}})
        assert "the source of low_balance cannot be used" in site.run("status", expect=75).stdout


def test_one_form_mutes_every_channel(site, port):
    site.add(balance=50)
    site.start()
    session = Session(port, ACT)
    form = session.form("/account?account=1", "mute") | {"channel": ""}
    assert re.findall(r"Muted on (\w+) by staff", session.post("mute", form)) == ["email", "sms"]
