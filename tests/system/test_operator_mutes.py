"""An operator's mute is not the customer's to lift."""

import re

from harness.http_client import listen


def test_undoing_an_unsubscribe_leaves_the_operators_mutes(site):
    _, public = listen(site)
    site.add()
    site.start({"rule low_balance": {"channels": "email"}, "channel email": {"unsubscribe": "yes"},
                "template low_balance": {"text": "{{unsubscribe_url}}"}})
    [mail] = site.mail.wait_for(1)
    link = re.search(r"/unsubscribe/\S+", mail.text)[0]
    site.run("mute", "user1@example.com", "email")
    site.run("mute", 1, "email")

    assert public.post(link, "do=undo").status == 200

    assert site.sql("SELECT reason FROM alertd.mute") == [("operator",)] * 2
