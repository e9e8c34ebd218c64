"""A list that has reached nobody is still owed, whatever its other addresses wait for."""

import pytest

from harness import smtp
from harness.clock import Clock
from harness.feedback import pipe, report_mail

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
