"""alertd mute and unmute, by account and by address."""

from harness.clock import Clock

SHARED = "+12025550100"


def verdicts(site, *accounts):
    return [site.run("explain", account, "--json").json()[0]["rules"][0]["channels"][0]["verdict"]
            for account in accounts]


def test_an_address_is_muted_for_every_account_that_has_it(site):
    site.add_many(2, phone=SHARED)
    site.add()
    site.configure({"rule low_balance": {"channels": "sms"},
                    "channel out": {"type": "redis_list", "list": "out"},
                    "route tell": {"on": "account.muted, account.unmuted", "notify": "out"}})
    site.run("migrate")
    assert site.run("mute", "+1 (202) 555-0100", "sms", "--json").json()["address"] == SHARED
    assert "was already muted" in site.run("mute", SHARED, "sms").stdout
    site.run("once")
    assert [request.json["to"] for request in site.web.requests] == ["+15550000003"]
    [account] = site.run("explain", 2, "--json").json()
    [mute] = account["mutes"]
    assert (mute["address"], mute["reason"]) == (SHARED, "operator")
    assert [action["command"] for action in account["actions"]] == ["mute"]

    assert "no longer muted" in site.run("unmute", 1, "sms").stdout
    site.run("once")
    assert len(site.web.requests) == 3
    unmuted, muted = site.redis.client.lrange("out", 0, -1)
    assert '"account.muted"' in muted and '"account.unmuted"' in unmuted and SHARED in muted
    site.run("mute", "ann@example.com", "sms", expect=65)


def test_a_mute_for_a_time_ends_by_itself_and_shortens_no_other(site):
    clock = Clock(site.database)
    site.add_many(3)
    site.run("migrate")
    site.run("mute", 3, "email")
    site.run("mute", 1, "email", "--for", "1d")
    until = site.run("mute", 1, "email", "--for", "7d", "--json").json()["until"]
    shorter = site.run("mute", 1, "email", "--for", "2d", "--json").json()
    assert (shorter["changed"], shorter["until"]) == (False, until)
    assert site.run("explain", 1, "--json").json()[0]["actions"][0]["until"] == until
    assert " until " in site.run("mute", "user2@example.com", "email", "--for", "7d").stdout
    assert "longer mute stays" in site.run("mute", 3, "email", "--for", "7d").stdout
    clock.advance(days=6)
    assert verdicts(site, 1, 2, 3) == ["muted"] * 3
    clock.advance(days=1, seconds=1)
    assert verdicts(site, 1, 2, 3) == ["send", "send", "muted"]
    assert "was not muted" in site.run("unmute", 1, "email").stdout
    assert "is now muted" in site.run("mute", "user2@example.com", "email").stdout
    for length in ("soon", "0s", "7"):
        assert "--for takes" in site.run("mute", 1, "email", "--for", length, expect=64).stderr


def test_muted_is_told_before_the_cooldown(site):
    site.add()
    site.run("once")
    site.run("mute", 1, "email")
    assert verdicts(site, 1) == ["muted"]
