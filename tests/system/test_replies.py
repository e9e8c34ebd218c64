"""What customers write back, other than STOP and START."""

import json
from urllib.parse import urlencode

from harness.feedback import Reporter, muted, sent_ids
from harness.http_client import READ, grant_access
from harness.waiting import wait_until

TEXT = "Please don't stop my service <b>谢谢</b>\n\x1b[31mAnn"


def test_a_reply_is_kept_shown_announced_and_erased(site):
    site.add_many(2)
    reporter = Reporter(site, "sms", stop_words="basta")
    site.configure({"channel out": {"type": "redis_list", "list": "out"},
                    "route tell": {"on": "reply.received", "notify": "out"}})
    grant_access(site)
    daemon = site.start()
    sent_ids(daemon, 2)
    reply = {"from": "+15550000001", "text": TEXT, "id": "r1"}
    reporter.push([reply, reply, {"from": "+15550000002", "text": "Who is this?"},
                   {"from": "+15550000002", "text": "Basta, please"}])
    reporter.push(reply)

    assert muted(site) == ["+15550000002"]
    wait_until(lambda: site.redis.client.llen("out") == 2, "an event for each reply")
    events = [json.loads(each) for each in site.redis.client.lrange("out", 0, -1)]
    assert sorted((each["account"], each["text"]) for each in events) == [
        ("1", TEXT), ("2", "Who is this?")]
    [account] = site.run("explain", 1, "--json").json()
    assert [(each["channel"], each["text"]) for each in account["replies"]] == [("sms", TEXT)]
    shown = site.run("explain", 1).stdout
    assert "don't stop my service" in shown and "\x1b" not in shown
    cookie = reporter.operator.post("/sign-in", urlencode({"token": READ})).headers["Set-Cookie"]
    page = reporter.operator.get("/account?account=1", headers={"Cookie": cookie.partition(";")[0]})
    assert "&lt;b&gt;谢谢" in page.text
    daemon.stop()
    assert "my service" not in daemon.stderr

    site.run("forget", 1)
    assert site.sql("SELECT account FROM alertd.reply") == [("2",)]
    assert not site.sql("SELECT 1 FROM alertd.event WHERE position('my service' IN body) > 0")
    site.sql("UPDATE alertd.reply SET at = now() - interval '91 d'")
    site.start()
    wait_until(lambda: not site.sql("SELECT 1 FROM alertd.reply"), "the old reply to go")
