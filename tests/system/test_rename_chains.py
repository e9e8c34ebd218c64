"""Renames, one after the other, each with `was` the name before."""

import re

from harness.feedback import SECRET
from harness.http_client import listen
from harness.producer import Producer


def rename(site, kind, old, new, **keys):
    site.configure({f"{kind} {old}": None,
                    f"{kind} {new}": site.config[f"{kind} {old}"] | {"was": old, **keys}})


def test_a_chain_keeps_cooldowns_switches_mutes_links_and_urls(site):
    public = listen(site)[1]
    site.add_many(4)
    site.update(4, email_enabled=False)
    site.configure({
        "rule low_balance": {"channels": "email", "warn_before": "3d"},
        "channel email": {"unsubscribe": "yes", "feedback_secret": SECRET,
                          "feedback_format": "sendgrid"},
        "route paid": {"on": "paid", "accounts": "low_balance", "notify": "email",
                       "cooldown": "1d", "template": "thanks"},
        "template thanks": {"subject": "Thanks", "text": "Thank you"}})
    daemon = site.start()
    daemon.wait_for("send", status="sent", count=3)
    links = {mail.recipient: re.search(r"/unsubscribe/\S+", mail.text)[0]
             for mail in site.mail.messages}
    producer = Producer(site.redis)
    producer.push({"type": "paid", "account": 1})
    daemon.wait_for("send", route="paid", status="sent")
    site.run("mute", 2, "email")
    site.run("mute", 3, "email", "--topic", "paid")

    names = [("email", "low_balance", "paid"), ("mail", "low", "thanks"),
             ("post", "short", "receipts"), ("letters", "poor", "bills")]
    for step, (old, new) in enumerate(zip(names, names[1:])):
        rename(site, "channel", old[0], new[0])
        rename(site, "rule", old[1], new[1], channels=new[0])
        rename(site, "route", old[2], new[2], accounts=new[1], notify=new[0])
        site.redis.client.flushall()
        if step == 2:
            daemon.stop()
            site.run("check")
            [explained] = site.run("explain", 1, "--json").json()
            assert explained["rules"][0]["channels"][0]["verdict"] == "cooldown"
            daemon = site.start()
        else:
            assert daemon.reload()["status"] == "applied"
        assert public.get(links["user3@example.com"]).status == 200
        site.run("once")

    assert site.redis.client.keys("alertd:pace:*") == ["alertd:pace:low_balance"]
    producer.push({"type": "paid", "account": 1}, {"type": "paid", "account": 3})
    daemon.wait_for("send", route="bills", account=3, status="cancelled")
    assert "bills" in site.run("unmute", 3, "letters", "--topic", "bills").stdout
    for name, *_ in names:
        assert public.post(f"/feedback/{name}/{SECRET}", []).status == 200
    assert public.post(f"/feedback/other/{SECRET}", []).status == 404
    assert public.post(links["user3@example.com"]).status == 200
    for account in 2, 3:
        site.run("reset", account)
    site.run("once")
    assert len(site.mail.messages) == 4


def test_a_former_name_may_be_used_again_but_no_history_is_shared(site):
    site.add()
    site.run("once")
    rename(site, "channel", "email", "mail")
    rename(site, "channel", "sms", "email")
    site.configure({"rule low_balance": {"channels": "mail, email"}})
    site.run("once")
    site.run("once")
    rename(site, "channel", "mail", "post")
    site.configure({"rule low_balance": {"channels": "post, email"}})
    site.run("once")
    assert (len(site.mail.messages), len(site.web.requests)) == (1, 1)

    site.configure({"channel email": {"was": None}})
    assert "would share the history" in site.run("check", expect=78).stderr
    site.run("once", expect=78)
