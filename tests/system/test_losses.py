"""A channel whose messages do not arrive is unhealthy, and its customers are told in the end."""

from contextlib import closing
from urllib.parse import urlencode, urlsplit

from twilio.request_validator import RequestValidator

from harness import providers
from harness.clock import Clock
from harness.feedback import Reporter, sent_ids
from harness.http_client import READ, grant_access
from harness.waiting import wait_until
from harness.web import HANG_UP, Reply
from test_web_console import Session

SMS = {"rule low_balance": {"channels": "sms"}}
BRISK = {"daemon": {"stall_after": "1s"}, "rule low_balance": {"interval": "1s"}}


def losses(site):
    status = site.run("status", "--json", expect=None).json()
    return [problem for problem in status["problems"] if "refused or reported lost" in problem]


def verdicts(site, accounts):
    return {site.run("explain", account, "--json").json()[0]["rules"][0]["channels"][0]["verdict"]
            for account in accounts}


def test_twilio_accepts_all_and_then_reports_that_our_number_is_unregistered(site):
    clock = Clock(site.database)
    site.web.script = providers.twilio
    reporter = Reporter(site, "sms", body=None, **providers.CHANNELS["twilio"])
    grant_access(site)
    site.add_many(12)
    daemon = site.start(BRISK)
    sent_ids(daemon, 12)

    def report(request):
        url = urlsplit(request.form["StatusCallback"])._replace(fragment="").geturl()
        form = {"MessageSid": providers.TWILIO_SID, "MessageStatus": "undelivered",
                "ErrorCode": "30034", "To": request.form["To"]}
        signature = RequestValidator(providers.SECRET).compute_signature(url, form)
        assert reporter.public.post(url.removeprefix(reporter.public.url), urlencode(form),
                                    headers={"X-Twilio-Signature": signature}).status == 200

    for request in site.web.requests[:9]:
        report(request)
    assert losses(site) == []
    for request in site.web.requests[9:]:
        report(request)

    assert "30034" in daemon.wait_for("down", peer="losses", name="sms")["reason"]
    [problem] = losses(site)
    assert problem.startswith("12 of 12 messages on sms") and "30034" in problem
    assert problem in site.run("status", expect=75).stdout
    assert problem in site.run("explain", 1).stdout
    overview = Session(reporter.operator, READ).get("/").text
    assert "30034" in overview and "All is well" not in overview

    clock.advance(minutes=46)
    site.web.wait_for(24)
    daemon.wait_for("up", peer="losses", name="sms")
    assert losses(site) == [] and len(daemon.events("down", peer="losses")) == 1


def test_300_refusals_give_their_commonest_reason_for_an_hour(site):
    """The rarer reason has the same words each time, and the common one never."""
    clock = Clock(site.database)
    site.configure({**SMS, "channel sms": {"refused": "$status == 400"}})
    site.add_many(300)
    site.web.script = lambda request: Reply(400, (
        "unknown number" if request.json["to"][-1] in "01"
        else "4001 barred: {to}, message {id}".format(**request.json)))
    site.run("once", expect=None)

    assert "300 of 300 messages on sms" in site.run("status", expect=75).stdout
    assert losses(site)[0].endswith("4001 barred: ***, message ***")
    clock.advance(minutes=58)
    assert losses(site)
    clock.advance(minutes=3)
    assert not losses(site)


def test_messages_count_by_when_they_were_attempted(site):
    clock = Clock(site.database)
    site.configure({"rule low_balance": {"channels": "sms", "delay.sms": "5h"},
                    "channel sms": {"refused": "$status == 400"}})
    site.web.script = lambda request: (
        Reply(400, "barred") if int(request.json["to"][-2:]) > 10 else None)
    site.add_many(20)
    site.run("once", expect=None)
    assert not site.web.requests
    clock.advance(hours=6)
    site.run("once", expect=None)
    assert len(site.web.requests) == 20 and not losses(site)

    site.add()
    site.run("once", expect=None, overrides={"rule low_balance": {"delay.sms": None}})
    assert losses(site)[0].startswith("11 of 21 ")


def test_a_healthy_ledger_is_hardly_read(site):
    site.run("once", overrides=SMS)
    site.sql("""
        INSERT INTO alertd.delivery (id, origin, channel, carrier, account, has_cooldown, status,
                                     attempted_at)
        SELECT n, 'low_balance', 'sms', 'sms', n, true,
               CASE WHEN n % 2000 = 0 THEN 'failed' ELSE 'sent' END, now()
        FROM generate_series(1, 50000) n""")
    with closing(site.database.connect()) as connection, connection.cursor() as cursor:
        for _ in range(2):  # the first call also reads the catalogs
            cursor.execute("EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) SELECT * FROM"
                           f" {site.function('losing_channels')}(0, '', 10)")
        plan = cursor.fetchone()[0][0]["Plan"]
    assert plan["Actual Rows"] == 0
    assert 25 <= plan["Shared Hit Blocks"] + plan["Shared Read Blocks"] < 100


def test_two_outages_that_refuse_everyone_cost_a_healthy_address_a_short_pause(site):
    """Between the two, only another customer's mail comes up."""
    clock = Clock(site.database)
    site.add()

    def refuse(step, session):
        is_refused = step == "rcpt" and session.recipient == "user1@example.com"
        return "554 5.7.1 access denied" if is_refused else None

    site.mail.script = refuse
    daemon = site.start({"rule low_balance": {"channels": "email", "interval": "1s"}})
    daemon.wait_for("send", status="retry")
    site.add()
    daemon.wait_for("send", status="failed", account="1")
    site.mail.script = lambda step, session: None
    assert verdicts(site, [1]) == {"refused"}

    clock.advance(minutes=46)

    assert site.mail.wait_for(2)[1].recipient == "user1@example.com"


def test_all_five_are_told_after_a_gateway_has_hung_up_on_each_twice(site):
    clock = Clock(site.database)
    accounts = site.add_many(5)
    site.web.script = lambda request: HANG_UP
    site.configure(SMS)

    def has_given_up():
        site.run("once", expect=None)
        clock.advance(seconds=10)
        return len(site.web.requests) == 10

    wait_until(has_given_up)
    assert verdicts(site, accounts) == {"unanswered"}
    site.web.script = lambda request: None

    clock.advance(minutes=45)
    site.run("once")

    assert sorted(it.json["to"][-1] for it in site.web.requests[10:]) == list("12345")
