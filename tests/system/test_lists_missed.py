"""A list that has reached nobody is still owed, whatever its other addresses wait for."""

import pytest

from harness import smtp
from harness.clock import Clock
from harness.feedback import Reporter, pipe, report_mail, sent_ids
from harness.web import Reply

A, B = "a@example.com", "b@example.com"


class Team:
    """B's mailbox is full, until `replies` says otherwise."""

    def __init__(self, site):
        self.site, self.clock = site, Clock(site.database)
        self.replies = {B: "452 4.2.2 mailbox full"}
        site.mail.script = lambda step, session: (
            self.replies.get(session.recipient) if step == "dot" else None)
        site.configure({"rule low_balance": {"channels": "email"},
                        "channel email": {"retries": 0}})
        site.add(email=f"{A}, {B}")

    def told_after(self, **length):
        self.clock.advance(**length)
        before = len(self.site.mail.messages)
        self.site.run("once", expect=None)
        return sorted(mail.recipient for mail in self.site.mail.messages[before:])

    def lose_the_mail_to_a(self):
        assert self.told_after() == [A]
        pipe(self.site, report_mail(self.site.mail.messages[0].delivery, A))


@pytest.mark.parametrize("reply", ["554 5.6.0 content refused", smtp.HANG_UP, None])
def test_an_address_that_missed_does_not_wait_for_a_full_mailbox(site, reply):
    team = Team(site)
    if reply:
        team.replies[A] = reply
        assert team.told_after() == []
        del team.replies[A]
    else:
        team.lose_the_mail_to_a()

    assert team.told_after(minutes=40) == []
    assert team.told_after(minutes=6) == [A]
    del team.replies[B]
    assert team.told_after(minutes=10) == [B]


def test_the_cooldown_runs_from_an_address_that_is_reached_in_the_pause(site):
    team = Team(site)
    team.lose_the_mail_to_a()
    del team.replies[B]
    assert team.told_after(minutes=40) == [B]
    site.redis.client.flushall()
    assert team.told_after(hours=47.9) == []


def test_a_list_is_undelivered_once_its_last_address_is_refused(site):
    team = Team(site)
    team.lose_the_mail_to_a()
    team.replies[B] = "550 5.1.1 no such user"
    assert team.told_after(minutes=10) == []
    assert len(site.run("history", "--status", "undelivered", "--json").json()) == 1
    assert team.told_after(minutes=46) == [A]


@pytest.mark.parametrize("reply", ["452 4.2.2 mailbox full", smtp.HANG_UP])
def test_a_list_whose_one_copy_is_lost_is_no_warning(site, reply):
    team = Team(site)
    team.replies[B] = reply
    assert team.told_after() == [A]
    site.sql("UPDATE accounts SET balance = 0")
    assert team.told_after() == []
    site.run("warned", 1, "--notice", "0s")

    pipe(site, report_mail(site.mail.messages[0].delivery, A))

    site.run("warned", 1, "--notice", "0s", expect=1)
    assert site.value("SELECT why_not FROM alertd.episodes") == "undelivered"


def test_a_list_warns_from_when_an_address_is_reached(site):
    team = Team(site)
    team.lose_the_mail_to_a()
    site.run("warned", 1, "--notice", "0s", expect=1)
    del team.replies[B]
    assert team.told_after(minutes=40) == [B]
    site.run("warned", 1, "--notice", "0s")
    site.run("warned", 1, "--notice", "30m", expect=1)


def test_a_list_whose_loss_is_taken_back_has_warned(site):
    reached, busy = "+12125550100", "+12125550101"
    reporter, clock = Reporter(site, "sms"), Clock(site.database)
    site.web.script = lambda request: Reply(500) if busy in request.json.values() else None
    site.add(phone=f"{reached}, {busy}")
    daemon = site.start()
    [delivery] = sent_ids(daemon, 1)

    for status, code in ("failed", 1), ("delivered", 0):
        reporter.push({"delivery": delivery, "address": reached, "status": status})
        daemon.wait_for("feedback", kind=status)
        site.run("warned", 1, "--notice", "0s", expect=code)

    daemon.stop()
    clock.advance(minutes=46)
    site.run("once", expect=None)
    assert sum(reached in request.json.values() for request in site.web.requests) == 1
