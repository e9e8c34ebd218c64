"""Outcomes, not wordings, decide whose fault a refusal is."""

import re
from collections import Counter

import pytest

from harness.smtp import SmtpServer
from harness.web import HANG_UP, Reply, WebServer


class Provider:
    """Gives `reply` for the accounts that `refuses` picks, and counts every account's attempts."""

    def __init__(self, site, reply, refuses):
        self.refuses = refuses
        self.attempts = Counter()
        self.channel = "sms" if isinstance(reply, Reply) else "email"
        site.configure({"rule low_balance": {"channels": self.channel, "interval": "1s"}})
        if self.channel == "sms":
            site.web.script = lambda request: self._judge(request.json["to"][-7:]) and reply or None
        else:
            at, words = reply
            site.mail.script = lambda step, session: (
                step == at and self._judge(re.sub(r"\D", "", session.recipient)) and words or None)

    def _judge(self, account):
        self.attempts[int(account)] += 1
        return self.refuses(int(account))


@pytest.mark.parametrize("reply, is_dead", [
    (("rcpt", "550 Mailbox not found or access denied"), lambda account: account % 3 > 0),
    (("rcpt", "550 5.7.1 Zugang verweigert"), lambda account: account > 10),
    (Reply(404), lambda account: account <= 20)])
def test_dead_addresses_end_and_hold_up_nobody(site, reply, is_dead):
    dead = [account for account in site.add_many(30) if is_dead(account)]
    provider = Provider(site, reply, dead.__contains__)
    daemon = site.start()
    daemon.wait_for("send", status="sent", count=10)
    daemon.wait_for("send", attempt=4, count=len(dead))

    assert daemon.wait_for("send", account=site.add())["status"] == "sent"

    daemon.wait_for("send", status="failed", count=len(dead))
    daemon.wait_for_next("scan", suppressed=31)
    assert max(provider.attempts.values()) <= 5
    assert not daemon.events("down", peer="channel")
    assert "20 of 31 messages" in site.run("status", expect=75).stdout


@pytest.mark.parametrize("reply", [("rcpt", "450 4.7.1 Nicht jetzt"), Reply(500)])
def test_those_put_off_keep_to_their_schedule_while_others_pass(site, reply):
    site.add_many(30)
    provider = Provider(site, reply, lambda account: 1 < account <= 30)
    daemon = site.start()
    daemon.wait_for("send", attempt=4, next_in="5m", count=29)
    daemon.wait_for("scan", count=5)

    assert daemon.wait_for("send", account=site.add())["status"] == "sent"

    daemon.wait_for_next("scan")
    assert sum(provider.attempts.values()) == 29 * 4 + 2
    assert not daemon.events("down")


@pytest.mark.threads
def test_when_all_are_refused_the_channel_is_down_and_all_go_once_it_is_mended(site):
    provider = Provider(site, ("dot", "550 Request failed; Mailbox unavailable"),
                        lambda account: account > 1)
    site.add()
    daemon = site.start({"channel email": {"give_up_after": "1h"}})
    daemon.wait_for("send", status="sent")
    site.add_many(20)
    assert "Request failed" in daemon.wait_for("down", peer="channel")["reason"]
    assert "Request failed" in site.run("status", expect=75).stdout
    assert daemon.wait_for("send", account=site.add())["attempt"] == "1"

    provider.refuses = lambda account: False

    daemon.wait_for("send", status="sent", count=22)
    assert not daemon.events("send", status="failed")
    assert sum(provider.attempts.values()) <= 1 + 21 * 5 + 5


def test_a_single_run_passes_to_the_fallback_what_is_refused_alike(site):
    site.add_many(10)
    Provider(site, ("rcpt", "554 Nope"), lambda account: True)
    spare = site.use(SmtpServer())

    run = site.run("once", overrides={
        "channel email": {"fallback": "spare"},
        "channel spare": site.config["channel email"] | {"url": spare.url}})

    assert len(run.events("send", status="sent", via="spare")) == len(spare.messages) == 10


def test_a_daemon_that_gets_only_dead_addresses_hears_of_the_other_s_success(site):
    site.add_many(10)
    Provider(site, Reply(403), lambda account: account > 1)
    site.run("once", expect=75)
    site.sql("UPDATE alertd.queue SET due_at = now()")

    daemon = site.start()
    daemon.wait_for("send", status=re.compile("retry|failed"))
    daemon.wait_for("scan", count=5)

    assert not daemon.events("down")


def test_dead_addresses_that_come_due_again_by_themselves_are_no_outage(site):
    site.add_many(5)
    Provider(site, Reply(404), lambda account: account <= 5)
    site.configure({"channel sms": {"retries": 0, "give_up_after": "0"}})
    site.run("once")
    daemon = site.start({"channel sms": {"give_up_after": "1h"}, "daemon": {"stall_after": "1s"}})

    daemon.wait_for("send", status="retry", count=5)
    daemon.wait_for("scan", count=5)

    assert not daemon.events("down")


@pytest.mark.parametrize("has_fallback", [True, False])
def test_a_long_retry_after_is_an_outage(site, has_fallback):
    site.add()
    provider = Provider(site, Reply(429, headers={"Retry-After": "86400"}), lambda account: True)
    spare = site.use(WebServer())
    daemon = site.start({"channel sms": {"fallback": "spare" if has_fallback else None},
                         "channel spare": {"type": "http", "url": spare.url}})
    assert "24h" in daemon.wait_for("down", peer="channel")["reason"]
    delivery = daemon.wait_for("send", status="retry")["id"]
    assert "429" in site.run("status", expect=75).stdout
    provider.refuses = lambda account: False

    if not has_fallback:
        site.run("retry", delivery)

    assert daemon.wait_for("send", status="sent").get("via") == ("spare" if has_fallback else None)
    assert len(site.web.requests) == 2 - has_fallback


def test_retries_leave_half_of_the_workers_to_first_tries(site):
    site.add_many(8)
    seen = set()

    def hang_at_the_retry(request):
        is_retry = request.json["id"] in seen
        seen.add(request.json["id"])
        return site.web.stall() if is_retry else None if len(seen) > 8 else Reply(500)
    site.web.script = hang_at_the_retry
    daemon = site.start({"rule low_balance": {"channels": "sms", "interval": "1s"}})
    site.web.wait_for(9)

    daemon.wait_for("send", account=site.add(), status="sent")

    assert len(site.web.requests) <= 8 + 2 + 1
    site.web.script = lambda request: None
    site.web.release()


@pytest.mark.parametrize("phone", ["+15550000002", "+15550000009, +15550000002"])
def test_the_channels_faults_use_up_none_of_the_retries_that_a_refusal_gets(site, phone):
    faults, refusals = [Reply(401)], [Reply(404)] * 3

    def script(request):
        if request.json["to"].endswith("2"):
            return faults[0] if faults else refusals.pop() if refusals else None
        return Reply(404) if request.json["to"].endswith("9") else None

    site.web.script = script
    site.add(phone=phone)
    daemon = site.start({"rule low_balance": {"channels": "sms", "interval": "1s"},
                         "channel sms": {"retry_every": "200ms"}})
    daemon.wait_for("send", attempt=4)
    daemon.wait_for("send", account=site.add(phone="+15550000001"), status="sent")

    faults.clear()

    ending = daemon.wait_for("send", account=1, status=re.compile("sent|failed"))
    assert (ending["status"], refusals) == ("sent", [])


@pytest.mark.parametrize("mishap, phone", [(Reply(401), "+15550000011"), (HANG_UP, "+15550000011"),
                                           (Reply(401), "+15550000001, +15550000011")])
def test_one_that_may_have_met_the_channels_fault_is_retried_before_those_put_off(site, mishap,
                                                                                  phone):
    site.add_many(10)
    site.add(phone=phone)
    replies = {account: Reply(500) for account in range(1, 11)} | {11: Reply(401)}
    site.web.script = lambda request: replies.get(int(request.json["to"][-7:]))
    daemon = site.start({"rule low_balance": {"channels": "sms", "interval": "1s"},
                         "channel sms": {"workers": 1, "retries": 0, "on_unknown": "resend",
                                         "retry_delay": "1h"}})
    daemon.wait_for("send", count=11)
    daemon.wait_for("send", account=site.add(), status="sent")
    daemon.stop()

    def retry_all():
        """They come due in the order of their accounts. Returns the order in which they go."""
        site.sql("UPDATE alertd.queue SET due_at = to_timestamp(account::integer);"
                 f" SELECT {site.function('pass_turn')}(id) FROM alertd.delivery")
        daemon = site.start()
        daemon.wait_for("send", count=11)
        daemon.stop()
        return [line["account"] for line in daemon.events("send")]

    replies[11] = mishap
    retry_all()
    del replies[11]
    assert "11" in retry_all()[:2]  # one worker's first claim takes two
