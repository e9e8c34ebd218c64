"""Quotas and expiry dates: who is told at which level, and in what words."""

from unittest.mock import ANY

import pytest

from harness.console import Session
from harness.http_client import READ, grant_access, listen
from harness.story import Story
from harness.web import HANG_UP, WebServer

RULE = "rule low_balance"
QUOTA = ("SELECT id, phone, email, balance AS used, threshold AS quota, at AS resets_at"
         " FROM accounts")
EXPIRY = "SELECT id, phone, email, at AS expires_at FROM accounts"


@pytest.fixture
def site(site):
    site.sql("ALTER TABLE accounts ADD at timestamptz")
    return site


@pytest.fixture
def story(site):
    story = Story(site)
    site.configure({"template low_balance": {"sms": "{{alert_level}}"}})
    return story


def move(site, id, interval):
    site.sql("UPDATE accounts SET at = coalesce(at, now()) + %s WHERE id = %s", [interval, id])


def test_a_quotas_levels_start_anew_after_a_reset_that_no_scan_saw(site, story):
    story.rule({"kind": "quota", "query": QUOTA})
    site.add_many(3, threshold=100)
    site.add(balance=5, threshold=0)
    site.add(balance=5, threshold=None)
    for id in (1, 2):
        move(site, id, "1 day")
    assert story.scan(80, 100, 79.99) == {1: "80", 2: "100"}
    assert story.scan(100, 100, 85) == {1: "100", 3: "80"}
    assert site.sql("SELECT account FROM alertd.episodes WHERE ran_out_at > warned_at") == [("1",)]

    story.clock.advance(days=3)
    move(site, 1, "30 days")  # the reset of 2 is late, and 3 has none
    assert story.scan(100, 100, 85) == {1: "100"}
    site.redis.client.flushall()
    move(site, 1, "1 day")
    move(site, 2, "30 days")
    assert story.scan(100, 85, 85) == {2: "80"}
    assert story.scan() == {}


def test_one_level_of_a_quota_starts_anew_five_points_below_it(site, story):
    story.rule({"kind": "quota", "query": QUOTA})
    site.add_many(6, threshold=100)
    assert story.scan(*[100] * 6) == dict.fromkeys(range(1, 7), "100")
    site.update(5, threshold=200)
    site.update(6, threshold=104)
    assert story.scan(96, 95, 76, 75, 170, 104) == {5: "80"}
    assert story.scan(100, 100, 85, 85) == {2: "100", 4: "80"}
    story.rule({"levels": "90%, 100%"})
    assert story.scan(100, 100, 100, 91) == {3: "100", 4: "90"}


def test_rearm_rearms_each_level_of_a_balance_and_a_rise_never_sends(site, story):
    story.rule({"level.empty": 0, "rearm": 3})
    site.configure({"template low_balance": {"sms": "at {{alert_level}}"}})
    site.add_many(3)
    assert len(story.scan(0, 0, 0)) == 3
    assert story.scan(10, 12, 2) == story.scan(0, 4, 0) == {}
    story.clock.advance(hours=1)
    assert story.scan(0, 0, 0) == {1: "at empty", 2: "at empty"}
    assert story.scan() == {}


def test_an_expiry_starts_anew_when_it_is_renewed_and_not_when_it_creeps(site, story):
    story.rule({"kind": "expiry", "query": EXPIRY, "levels": "1d, 0, 7d"})
    for interval in ("6 days", "6 days", "8 days", "-23 hours", "-25 hours", None):
        move(site, site.add(), interval)
    assert story.scan() == {1: "7d", 2: "7d", 4: "0"}

    story.clock.advance(days=2)
    move(site, 1, "24 hours")
    move(site, 2, "25 hours")
    assert story.scan() == {2: "7d", 3: "7d"}
    story.clock.advance(days=4, minutes=1)
    site.redis.client.flushall()
    assert story.scan() == {1: "1d"}
    story.clock.advance(days=1)
    assert story.scan() == {1: "0", 2: "1d", 3: "1d"}
    assert site.sql("SELECT account FROM alertd.episodes WHERE ran_out_at > warned_at") == [("1",)]


@pytest.mark.parametrize("kind, query", [("quota", QUOTA), ("expiry", EXPIRY)])
def test_an_unanswered_or_imported_alert_covers_only_its_period(site, kind, query):
    story = Story(site)
    story.rule({"kind": kind, "query": query.replace("id,", "id, last_alerted_at,")})
    site.configure({"template low_balance": None, "channel sms": {"on_unknown": "skip"}})
    site.sql("ALTER TABLE accounts ADD last_alerted_at timestamptz")
    for id in site.add_many(3, balance=85, threshold=100):
        move(site, id, "2 days")
    site.sql("UPDATE accounts SET last_alerted_at = now() - CASE id WHEN 1 THEN interval '1 h'"
             " WHEN 2 THEN interval '40 d' END")
    answer = site.web.script
    site.web.script = lambda request: HANG_UP if request.form["To"][-1] == "3" else answer(request)
    assert sorted(story.scan(expect=None)) == [2, 3]
    story.refuse()
    assert story.scan() == {}

    story.clock.advance(days=3)
    site.sql("UPDATE accounts SET at = at + '3 days'")
    assert sorted(story.scan()) == [1, 2, 3]


@pytest.mark.parametrize("kind, query", [("quota", QUOTA), ("expiry", EXPIRY)])
def test_under_skip_an_alert_that_a_crash_left_in_doubt_covers_just_its_period(site, kind, query):
    story = Story(site)
    story.rule({"kind": kind, "query": query})
    site.configure({"template low_balance": None, "channel sms": {"on_unknown": "skip"}})
    move(site, site.add(balance=85, threshold=100), "2 days")
    site.web.script = lambda request: site.web.stall()
    daemon = site.start()
    site.web.wait_for(1)
    daemon.kill()
    site.web.release()
    story.refuse()
    site.sql("UPDATE alertd.queue SET leased_until = now() - interval '1 min'")

    assert story.scan(expect=None) == story.scan() == {}
    story.clock.advance(days=3)
    move(site, 1, "3 days")
    assert list(story.scan()) == [1]


def test_a_quota_is_due_by_its_pace_only_before_its_reset(site, story):
    story.rule({"kind": "quota", "query": QUOTA, "warn_before": "3d", "history":
                "SELECT id, now() - n * interval '1h' AS at, balance - n * 20 / 24.0 AS used"
                " FROM accounts, generate_series(0, 48) n"})
    site.configure({"template low_balance": None, "channel sms": {"timezone": "UTC"}})
    story.clock.set("2030-03-01 00:00Z")
    site.add(balance=60, threshold=100, at="2030-03-09 00:00Z")
    site.add(balance=60, threshold=100, at="2030-03-02 00:00Z")
    site.add(balance=60, threshold=1000)
    assert story.scan() == {1: "You have used 60% of your quota, about 2 days left. It resets on "
                               "Mar 9, 2030, 12:00 AM UTC. Please review your account if you need "
                               "more."}
    site.update(3, threshold=500)
    story.clock.advance(hours=1)
    assert story.scan(80, 61, 61) == {1: ANY}
    site.update(2, threshold=50)
    [run_out] = site.run("backtest", "--json").json()["run_outs"]
    assert run_out["account"] == "2" and run_out["warned_at"] < run_out["at"]


def test_any_type_of_number_meets_a_level_exactly(site, story):
    site.add(balance=7, threshold=10)
    site.add(balance=2_000_000_000, threshold=2_100_000_000)
    site.add(balance=6_999_999, threshold=10_000_000)
    types = ["int", "bigint", "float8", "numeric", "money"]
    site.configure({RULE: None, "template low_balance": None, **{
        f"rule {used}_{quota}": {
            "kind": "quota", "levels": "70 %", "channels": "sms", "query":
            f"SELECT id, phone, balance::{used} AS used, threshold::{quota} AS quota FROM accounts"}
        for used, quota in [*zip(types, types), *zip(types, types[1:])]}})

    sends = site.run("once").events("send")

    assert sorted(line["account"] for line in sends) == ["1"] * 9 + ["2"] * 9


def test_times_are_read_as_people_keep_them(site, story):
    site.sql(f"""ALTER DATABASE "{site.value('SELECT current_database()')}"
                 SET TimeZone = 'Asia/Tokyo'""")
    story.clock.set("2030-02-28 15:30Z")  # half past midnight in Tokyo
    site.add()
    values = ["date '2030-03-01'", "date '2030-03-02'", "timestamp '2030-03-01 09:00'",
              "timestamptz '2030-03-01 09:00Z'", "timestamp 'infinity'", "date '2030-03-03'"]
    site.configure({RULE: None, "template low_balance": None, **{
        f"rule r{index}": {"kind": "expiry", "levels": "1d, 0", "channels": "sms", "query": f"""
            SELECT id, phone, {value} AS expires_at, 'key {index}' AS account_label,
                   'America/New_York' AS timezone FROM accounts"""}
        for index, value in enumerate(values)}})

    site.run("once")

    assert sorted(each.form["Body"].split(". ")[0] for each in site.web.requests) == [
        "key 0 has expired", "key 1 expires on Mar 2, 2030",
        "key 2 expires on Feb 28, 2030, 7:00 PM", "key 3 expires on Mar 1, 2030, 4:00 AM"]


@pytest.mark.parametrize("keys, words", [
    ({"kind": "expiry", "query": "SELECT id, 1772323200 AS expires_at FROM accounts"},
     "to_timestamp(expires_at) AS expires_at"),
    ({"kind": "quota", "query": QUOTA.replace("at AS", "at::text AS")}, "resets_at::timestamptz"),
    ({"kind": "quota"}, "no column used"),
    ({"kind": "quota", "levels": "80, 100"}, "takes shares of the quota"),
    ({"kind": "expiry", "levels": "7, 1"}, "has no unit"),
    ({"kind": "expiry", "levels": "1d, 24h"}, "twice"),
    ({"kind": "expiry", "warn_before": "3d"}, "is not for kind = expiry"),
    ({"levels": "80%"}, "set kind")])
def test_a_mistake_is_named_with_its_cure(site, keys, words):
    run = site.run("check", overrides={RULE: keys}, expect=78)
    assert words in run.stdout + run.stderr


def test_every_face_has_words_that_fit_the_kind(site):
    hook = site.use(WebServer())
    site.add(balance=85.5, threshold=100, at="2999-01-01 00:00Z")
    site.add(balance=120, threshold=100, at="2001-01-01 00:00Z")
    expiry = "SELECT id, email, now() + interval '36 h' AS expires_at FROM accounts WHERE id = 1"
    site.configure({
        RULE: None, "channel sms": None, "channel hook": {"type": "webhook", "url": hook.url},
        "channel ops": {**site.config["channel email"], "to": "ops@example.com"},
        "rule budget": {"kind": "quota", "query": QUOTA, "channels": "email, hook"},
        "rule keys": {"kind": "expiry", "query": expiry, "channels": "email, hook"},
        "template budget.80": {"subject": "{{percent}}% gone, {{left}} left"},
        "template keys.7d": {"subject": "{{days_left | round 1}} days"},
        **{f"digest {rule}": {"rule": rule, "at": "09:00", "notify": "ops", "template": "none"}
           for rule in ("budget", "keys")}, "template none": {"sms": "unused"}})
    port, _ = listen(site)
    grant_access(site)
    shown = site.run("preview").stdout

    daemon = site.start()
    for rule, count in ("budget", 4), ("keys", 2):
        daemon.wait_for("send", rule=rule, status="sent", count=count)

    mails = {each.subject: each.text for each in site.mail.messages
             if each.recipient != "ops@example.com"}
    assert mails.keys() == {"85% gone, 14.5 left", "Your quota has run out", "1.5 days"}
    assert "Used so far: 120 / 100" in mails["Your quota has run out"]
    assert "resets" not in mails["Your quota has run out"], "that reset is overdue"
    data = {(each["rule"], each["account"]): each
            for each in (request.json["data"] for request in hook.requests)}
    assert data["budget", "1"].items() >= {
        "kind": "quota", "level": "80", "used": "85.5", "quota": "100", "percent": "85",
        "left": "14.5", "resets_at": "2999-01-01T00:00:00.000Z"}.items()
    assert data["keys", "1"].keys() == {
        "delivery", "rule", "level", "account", "kind", "days_left", "expires_at"}

    explained = site.run("explain", 1).stdout
    assert "budget: used 85.5 of 100 (85%), resets_at 299" in explained
    assert "keys: 36h left, expires_at " in explained
    budget, keys = site.run("explain", 1, "--json").json()[0]["rules"]
    assert (budget["balance"], budget["percent"], keys["days_left"]) == (None, "85", "1.50")
    digest = site.run("digest", "budget").stdout
    assert digest.index("120 / 100") < digest.index("85.5 / 100")
    shown += explained + digest + site.run("digest", "keys").stdout + "".join(mails.values())
    page = Session(port, READ).get("/account?account=1").text
    assert "85.5 (85%)" in page and "used 85.5 of 100" in page and "Expiry date" in page
    shown += page
    assert "balance" not in shown.lower()
    for rule in "budget", "keys":
        site.run("test", "email", "me@example.com", "--rule", rule)
        assert "balance" not in site.mail.messages[-1].text
