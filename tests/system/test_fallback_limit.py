"""A fallback that has used up its daily limit."""

from harness.web import HANG_UP, Reply, WebServer


def test_a_resend_that_a_fallback_owes_waits_for_its_daily_limit(site):
    site.configure({"rule low_balance": {"channels": "sms"}})
    site.add_many(4)
    site.web.script = lambda request: Reply(503)
    spare = site.use(WebServer(lambda request: HANG_UP))

    daemon = site.start({"channel sms": {"fallback": "spare"},
                         "channel spare": {"type": "http", "url": spare.url, "daily_limit": 1}})

    in_doubt = daemon.wait_for("send", status="unknown", via="spare")
    daemon.wait_for("send", id=in_doubt["id"], status="deferred")
