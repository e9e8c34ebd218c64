"""alertd retry, cancel, reset, mute, unmute and release."""

import pytest

KEY = "alertd:cooldown:low_balance:email:1"


@pytest.fixture
def site(site):
    site.add()
    site.configure({"rule low_balance": {"channels": "email"}, "channel email": {"retries": 0}})
    return site


def attempt(site, step, reply, expect):
    """One run of `once` against a server that misbehaves; returns the delivery's id."""
    site.mail.script = lambda at, session: reply if at == step else None
    lines = site.run("once", expect=expect).events("send")
    site.mail.script = lambda at, session: None
    return lines[0]["id"]


def waiting(site):
    return attempt(site, "dot", "451 4.3.0 later", 75)


def refused(site):
    return attempt(site, "rcpt", "550 5.1.1 no such user", 0)


def actions(site):
    return site.sql("SELECT command, account, target FROM alertd.action ORDER BY at")


def status(site, delivery):
    return site.run("history", delivery, "--json").json()[0]["status"]


@pytest.mark.parametrize("fail", [waiting, refused])
def test_retry_sends_under_the_old_id(site, fail):
    delivery = fail(site)
    site.run("retry", delivery.upper())
    site.run("once")
    assert [message.delivery for message in site.mail.messages] == [delivery]
    assert "was sent" in site.run("retry", delivery, expect=65).stderr
    assert actions(site) == [("retry", "1", delivery)]


def test_retry_refuses_what_a_later_alert_has_replaced(site):
    delivery = refused(site)
    site.update(1, email="new@example.com")
    site.run("once")
    assert "taken its place" in site.run("retry", delivery, expect=65).stderr
    site.run("once")
    assert len(site.mail.messages) == 1 and actions(site) == []


def test_cancel_uses_up_no_cooldown(site):
    delivery = waiting(site)
    assert "no delivery absent" in site.run("cancel", "absent", delivery, expect=65).stderr
    assert status(site, delivery) == "cancelled" and not site.redis.client.exists(KEY)
    assert "ended already" in site.run("cancel", delivery, expect=65).stderr
    site.run("once")
    assert [message.delivery != delivery for message in site.mail.messages] == [True]
    assert actions(site) == [("cancel", "1", delivery)]


def test_cancel_gives_back_the_cooldown_that_it_cut_into(site):
    site.run("once", overrides={"rule low_balance": {"level.empty": 0}})
    site.update(1, balance=0)
    site.run("cancel", waiting(site))
    site.update(1, balance=5)
    site.run("once")
    assert len(site.mail.messages) == 1


def test_cancel_keeps_the_cooldown_of_what_may_have_arrived(site):
    delivery = waiting(site)
    site.sql("UPDATE alertd.delivery SET unknowns = 1")
    site.run("cancel", delivery)
    site.run("once")
    assert status(site, delivery) == "unknown" and site.mail.messages == []


def test_a_delivery_in_flight_is_left_alone(site):
    site.mail.script = lambda step, session: session.stall() if step == "dot" else None
    daemon = site.start()
    site.mail.wait_for_stalled()
    delivery = site.value("SELECT id FROM alertd.history")
    site.run("cancel", delivery, expect=75)
    site.run("retry", delivery, expect=75)
    site.mail.release()
    daemon.wait_for("send", status="sent")
    assert actions(site) == []


def test_reset_alerts_that_account_once_more(site):
    site.add()
    site.run("once", overrides={"rule low_balance": {"channels": "email, sms"}})
    site.run("reset", "01", "--channel", "sms")
    site.run("once")
    assert (len(site.mail.messages), len(site.web.requests)) == (2, 3)
    site.run("reset", 1)
    site.run("once")
    site.run("once")
    assert (len(site.mail.messages), len(site.web.requests)) == (3, 4)
    assert actions(site) == [("reset", "1", "sms"), ("reset", "1", None)]


def test_reset_removes_a_foreign_key_and_owns_up_if_it_cannot(site):
    site.redis.client.set(KEY, "1")
    site.run("once")
    site.run("reset", 1)
    assert site.run("once").events("send")
    site.redis.stop()
    assert "may still hold the alert back" in site.run("reset", 1).stdout


def test_mute_and_unmute(site):
    site.run("migrate")
    site.run("mute", "001", "Email")
    assert "already" in site.run("mute", 1, "email").stdout
    assert site.run("once").events("scan")[0]["skipped"] == "1"
    site.run("unmute", 1, "email")
    assert "was not muted" in site.run("unmute", 1, "email").stdout
    site.run("once")
    assert len(site.mail.messages) == 1
    assert actions(site) == [("mute", "1", "email"), ("unmute", "1", "email")]


def test_mute_stops_what_waits(site):
    delivery = waiting(site)
    site.run("mute", 1, "email")
    site.run("once")
    assert status(site, delivery) == "cancelled" and site.mail.messages == []


def test_a_mistyped_account_or_name_changes_nothing(site):
    site.run("migrate")
    for words, code in {"mute 2 email": 65, "reset x": 65, "mute 1 mail": 64,
                        "reset 1 --rule low": 64, "release low": 64}.items():
        site.run(*words.split(), expect=code)
    assert actions(site) == []


def test_release_admits_one_scan_of_a_brake_that_holds(site):
    site.add()
    site.run("migrate", overrides={"rule low_balance": {"brake": 1}})
    assert "No brake holds" in site.run("release", "low_balance").stdout
    site.run("once", expect=75)
    assert "holds 2 alerts" in site.run("release", "low_balance").stdout
    site.run("once")
    site.add_many(2)
    site.run("once", expect=75)
    assert len(site.mail.messages) == 2 and actions(site) == [("release", None, "low_balance")]


def test_retry_overrules_on_unknown_skip(site):
    site.configure({"channel email": {"on_unknown": "skip"}})
    delivery = attempt(site, "dot", "hang up", 0)
    assert "may have arrived" in site.run("retry", delivery).stdout
    site.run("once")
    assert [message.delivery for message in site.mail.messages] == [delivery]
