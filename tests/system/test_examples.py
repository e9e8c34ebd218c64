"""The set-ups in etc/examples, each run as shipped but for its addresses."""

import json
import re
from pathlib import Path

from harness.producer import Producer
from harness.waiting import wait_until
from harness.web import Reply

EXAMPLES = Path(__file__).parents[2] / "etc/examples"


def install(site, name):
    """https://points.example.com/grants becomes the mock's /points/grants."""
    addresses = {"postgresql": site.database.url, "redis": site.redis.url, "smtp": site.mail.url}
    text = re.sub(r"(?<=url = )(postgresql|redis|smtp)://.*", lambda url: addresses[url[1]],
                  (EXAMPLES / name).read_text())
    text = re.sub(r"(?<=url = )https://(\w+)\.example\.com", site.web.url + r"/\1", text)
    assert all("127.0.0.1" in url for url in re.findall(r"url = (.*)", text))
    site.config_file.write_text(text)


def samples(name):
    """The events in the file's opening comment."""
    return re.findall(r"^# +(\{.*\})$", (EXAMPLES / name).read_text(), re.M)


def grant(type, number, **fields):
    return json.dumps({"benefitType": type, "sendNo": number, "openid": "u1", **fields})


def test_likes(site):
    site.add(id=5, name="Ann")
    site.sql("CREATE TABLE users AS SELECT id, name, email FROM accounts")
    install(site, "likes.conf")
    site.run("check")
    app = Producer(site.redis, "EVENT_QUEUE")
    [like] = samples("likes.conf")
    app.push(like.replace('"actorId":3', '"actorId":5'), like)
    site.start()
    [mail] = site.mail.wait_for(1)
    assert mail.recipient == "user5@example.com"
    assert "Hello Ann" in mail.text and "/question/44" in mail.text
    app.drain()
    assert (site.value("SELECT count(*) FROM alertd.history"), app.dead()) == (1, [])


def test_scenes(site):
    install(site, "scenes.conf")
    app = Producer(site.redis, "scenes")
    login, sign_up = samples("scenes.conf")
    daemon = site.start()
    app.push(login, sign_up, '{"scene":"2","userId":9}')
    assert sorted(app.texts("consumers:hot", 2)) == [login, sign_up]
    assert app.texts("consumers:recommended", 1) == [sign_up]
    assert app.dead(1)[0]["reason"] == "route sign_up requires the field source"

    site.redis.client.delete("consumers:hot", "consumers:recommended")
    site.config_file.write_text(
        site.config_file.read_text().replace("notify = hot\n", "notify = recommended\n"))
    for user in range(200):
        app.push({"scene": 1, "userId": user, "ip": "192.0.2.1"})
        if user == 100:
            app.texts("consumers:hot", 1)
            assert daemon.reload()["status"] == "applied"

    def users(consumer):
        return [event["userId"] for event in app.read(f"consumers:{consumer}")]

    wait_until(lambda: len(users("hot") + users("recommended")) >= 200)
    assert sorted(users("hot") + users("recommended")) == list(range(200))
    assert 0 in users("hot") and 199 in users("recommended")


def test_grants_go_once_to_their_service_on_its_own_pool(site):
    install(site, "grants.conf")
    app = Producer(site.redis, "grants")
    site.web.script = lambda request: site.web.stall() if "tickets" in request.path else None
    [points] = samples("grants.conf")
    app.push(*(grant(4, f"T{n}", showId=n) for n in range(3)), points, points,
             grant(6, "S2", amount=1), grant(1, "S3", couponId="c"), grant(5, "", amount=1),
             grant(9, "B1", amount=1, couponId="c"), grant(9, "B2", amount=1, couponId=1, showId=9))
    daemon = site.start()
    daemon.wait_for("send", status="sent", count=5)
    assert daemon.events("send", channel="tickets") == []
    site.web.release()
    daemon.wait_for("send", status="sent", count=9)

    granted = {}
    for request in sorted(site.web.requests, key=lambda request: request.path):
        number = request.json.get("order") or request.json["data"]["sendNo"]
        granted.setdefault(number, []).append(request.path.split("/")[1])
    assert granted == {"S1": ["points"], "S2": ["points"], "S3": ["coupons"], "T0": ["tickets"],
                       "T1": ["tickets"], "T2": ["tickets"], "B2": ["coupons", "points", "tickets"]}
    assert [entry["reason"].split()[-1] for entry in app.dead(2)] == ["sendNo", "showId"]
    assert site.value("SELECT count(*) FROM alertd.history") == 9


def test_a_grant_that_fails_three_retries_is_made_later(site):
    install(site, "grants.conf")
    site.web.script = lambda request: Reply(503)
    daemon = site.start()
    site.run("emit", *samples("grants.conf"))
    last = daemon.wait_for("send", status="retry", attempt=4)
    assert last["next_in"] == "5m"

    site.web.script = lambda request: None
    site.sql("UPDATE alertd.queue SET due_at = due_at - interval '5 min'")
    daemon.wait_for("send", status="sent", attempt=5)
    assert [request.headers["webhook-id"] for request in site.web.requests] == [last["id"]] * 5


def test_a_grant_made_while_the_caller_waits_and_looked_up_afterwards(site):
    def history(*options):
        return {row["channel"]: (row["status"], row["remote_state"])
                for row in site.run("history", "u1", "--json", *options).json()}

    install(site, "grants.conf")
    bundle = grant(9, "B1", amount=1, couponId="c", showId=7)
    site.web.script = lambda request: Reply(503) if "coupons" in request.path else None
    site.run("emit", "--wait", bundle, expect=75)
    assert history() == {"points": ("sent", None), "coupons": ("withdrawn", None),
                         "tickets": ("sent", None)}
    site.web.script = lambda request: Reply(200, {"status": "delivered"})
    site.run("emit", "--wait", bundle)
    assert len(site.web.requests) == 4

    assert set(history("--refresh").values()) == {("sent", "delivered")}
    assert set(history("--refresh").values()) == {("sent", "delivered")}
    assert [request.method for request in site.web.requests[4:]] == ["GET"] * 3


def test_watch(site):
    site.add_many(5)
    install(site, "watch.conf")
    site.web.script = lambda request: Reply(402, "no credit")
    daemon = site.start()
    [down] = site.mail.wait_for(1)
    assert (down.recipient, down.subject) == ("oncall@example.com", "SMS is down")
    assert "no credit" in down.text
    site.web.script = lambda request: None
    daemon.wait_for("send", channel="sms", status="sent", count=5)
    assert [mail.subject for mail in site.mail.wait_for(2)] == ["SMS is down", "SMS is back"]
