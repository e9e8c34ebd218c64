"""The console and the commands say what is so, also on a bad day."""

import re

import pytest

from harness.clock import Clock
from harness.console import Session
from harness.http_client import ACT, grant_access, listen
from harness.waiting import wait_until
from harness.web import Reply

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
