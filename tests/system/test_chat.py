"""The chat and push types, against mocks and against what Debian's apprise would send."""

import base64
import hashlib
import hmac
import json
import time
from unittest import mock
from urllib.parse import unquote

import apprise
import pytest
from harness.chat import SERVICES, TOKEN
from harness.web import Reply, WebServer

SECRET = "SECa1b2c3d4e5f6"
NAME = '<!channel> @everyone <at user_id="all"> [a](b) *c*'
FLOW_IS_OFF = Reply(400, {"error": {"code": "WorkflowTriggerIsNotEnabled", "message": "Deleted"}})


def open_rooms(site, **keys):
    """A server and a channel for each service. Nothing else sends."""
    rooms = {name: site.use(WebServer(lambda request, each=each: each.acceptance))
             for name, each in SERVICES.items()}
    site.configure({"rule low_balance": {"channels": ", ".join(rooms)}})
    for name, room in rooms.items():
        site.configure({f"channel {name}": {"type": name, "url": room.url + SERVICES[name].path,
                                            "rate": "none", **keys.get(name, {})}})
    return rooms


def texts(rooms):
    return {name: [SERVICES[name].text_of(request.json) for request in room.requests]
            for name, room in rooms.items()}


def sent_by_apprise(url):
    """The address, headers and JSON that apprise would post. Nothing leaves the process."""
    with mock.patch("requests.post") as post:
        post.return_value.status_code = 200
        post.return_value.content = b"ok"
        apprise.Apprise.instantiate(url).notify(body="Low", title="")
    call = post.call_args
    return call.args[0], call.kwargs["headers"], json.loads(call.kwargs["data"])


def test_each_service_gets_what_apprise_would_send_it(site):
    rooms = open_rooms(site, dingtalk={"secret": SECRET}, feishu={"secret": SECRET},
                       gotify={"secret": SECRET}, ntfy={"secret": SECRET})
    site.add()

    run = site.run("once", overrides={"template low_balance": {"sms": "Low"}})

    assert [line["status"] for line in run.events("send")] == ["sent"] * len(SERVICES)
    assert texts(rooms) == {name: ["Low"] for name in SERVICES}
    got = {name: room.requests[0] for name, room in rooms.items()}
    for name, url, fields in [
            ("discord", f"discord://1/{TOKEN}", ["content"]),
            ("telegram", f"tgram://1:{TOKEN}/-100?format=markdown", ["chat_id", "text"]),
            ("dingtalk", f"dingtalk://{TOKEN}/", ["msgtype", "text"]),
            ("ntfy", f"ntfy://localhost/{TOKEN}?mode=private", ["topic", "message"]),
            ("gotify", f"gotify://localhost/{SECRET}", ["message", "priority"]),
            ("bark", f"bark://localhost/{TOKEN}", ["device_key", "body"])]:
        address, headers, body = sent_by_apprise(url)
        assert got[name].path.strip("/") == "/".join(address.split("?")[0].split("/")[3:]), name
        assert [str(got[name].json[key]) for key in fields] == [str(body[key]) for key in fields]
        assert got[name].headers.get("x-gotify-key") == headers.get("X-Gotify-Key")
    assert got["discord"].query == {"wait": "true"}
    assert got["ntfy"].headers["authorization"] == f"Bearer {SECRET}"

    query = got["dingtalk"].query
    robot = apprise.Apprise.instantiate(f"dingtalk://{SECRET}@{TOKEN}")
    with mock.patch("time.time", return_value=int(query["timestamp"]) / 1000):
        timestamp, sign = robot.get_signature()
    assert query == {"access_token": TOKEN, "timestamp": timestamp, "sign": unquote(sign)}

    body = got["feishu"].json
    digest = hmac.digest(f"{body['timestamp']}\n{SECRET}".encode(), b"", hashlib.sha256)
    assert body["sign"] == base64.b64encode(digest).decode()
    assert abs(int(body["timestamp"]) - time.time()) < 600
    assert TOKEN not in run.stderr + site.run("check").stdout


def test_a_name_is_no_markup_and_a_long_text_is_cut(site):
    rooms = open_rooms(site)
    site.add(name=NAME)
    site.add(name="😀" * 16000)

    site.run("once", overrides={"template low_balance": {"chat": "<!here> *{{name}}{{name}}*"}})

    markdown = r'\<!channel\> @' + "\u200b" + r'everyone \<at user\_id="all"\> \[a\](b) \*c\*'
    escaped = {"slack": NAME.replace("<", "&lt;").replace(">", "&gt;"),
               "teams": markdown, "discord": markdown,
               "feishu": NAME.replace("<", "＜"), "wecom": NAME.replace("<", "＜")}
    in_units = {"slack": 40000, "discord": 2000, "telegram": 4096}
    in_bytes = {"teams": 20000, "dingtalk": 20000, "feishu": 16000, "wecom": 2048, "ntfy": 4095,
                "bark": 3000}
    for name, both in texts(rooms).items():
        short, long = sorted(both, key=len)
        assert short == f"<!here> *{escaped.get(name, NAME) * 2}*"
        if name != "gotify":
            size = len(long.encode("utf-16-le")) // 2 if name in in_units else len(long.encode())
            assert long.endswith("😀…") and 0 <= (in_units | in_bytes)[name] - size < 4, name
    assert rooms["slack"].requests[0].json["mrkdwn"] is False
    assert rooms["discord"].requests[0].json["allowed_mentions"] == {"parse": []}


@pytest.mark.parametrize("name, answers", {
    "slack": [(Reply(410, "channel_is_archived"), "channel_fault", "url"),
              (Reply(200, f"<html>No {TOKEN} here"), "channel_fault", "url")],
    "dingtalk": [(Reply(200, {"errcode": 310000, "errmsg": "sign"}), "channel_fault", "secret"),
                 (Reply(200, {"errcode": 130101, "errmsg": "fast"}), "channel_fault", "rate")],
    "ntfy": [(Reply(403, {"code": 40301, "error": "forbidden"}), "channel_fault", "secret")],
    "teams": [(Reply(401, {"error": {"message": "bad sig"}}), "channel_fault", "url"),
              (FLOW_IS_OFF, "channel_fault", "url")],
    "feishu": [(Reply(200, {"code": 19021, "msg": "sign"}), "channel_fault", "secret"),
               (Reply(400, {"code": 9499, "msg": "too many request"}), "channel_fault", "rate")],
    "wecom": [(Reply(200, {"errcode": 93000, "errmsg": "bad key"}), "channel_fault", "url"),
              (Reply(200), "channel_fault", "url")],
}.items())
def test_an_error_is_one_even_under_200(site, name, answers):
    site.configure({"channel room": {"type": name, "url": site.web.url + SERVICES[name].path}})
    for reply, outcome, key in answers:
        site.web.script = lambda request: reply
        run = site.run("test", "room", "--json", expect=69)
        assert (run.json()["outcome"], run.json()["key"]) == (outcome, key)
        assert TOKEN not in run.stdout


def test_each_customers_chat_fares_alone(site):
    bot = site.use(WebServer())
    answers = {
        "1": [SERVICES["telegram"].acceptance],
        "2": [Reply(403, {"ok": False, "error_code": 403, "description": "bot was blocked"})],
        "3": [Reply(429, {"ok": False, "error_code": 429, "parameters": {"retry_after": 1}}),
              SERVICES["telegram"].acceptance]}
    bot.script = lambda request: answers[request.json["chat_id"]].pop(0)
    site.web.script = lambda request: Reply(200, {"errcode": 300001 * ("gone" in request.target)})
    site.sql("ALTER TABLE accounts ADD chat text, ADD robot text, ADD robot_secret text")
    site.add(chat="1", robot=f"{site.web.url}/?access_token={TOKEN}", robot_secret=SECRET)
    site.add(chat="2", robot=f"{site.web.url}/?access_token=gone{TOKEN}")
    site.add(chat=" 3", robot="robot")

    daemon = site.start({
        "rule low_balance": {"channels": "bot, robot"},
        "channel bot": {"type": "telegram", "url": f"{bot.url}/bot1:{TOKEN}", "to": "chat",
                        "retry_delay": "20ms"},
        "channel robot": {"type": "dingtalk", "to": "robot", "secret_column": "robot_secret",
                          "allow_networks": "127.0.0.1/32"}})

    for channel, account, status in [("bot", 1, "sent"), ("bot", 2, "failed"), ("bot", 3, "sent"),
                                     ("robot", 1, "sent"), ("robot", 2, "failed")]:
        daemon.wait_for("send", channel=channel, account=account, status=status)
    first, again = [each.time for each in bot.requests if each.json["chat_id"] == "3"]
    assert again - first > 0.9
    assert {each.query["access_token"]: "sign" in each.query for each in site.web.requests} == {
        TOKEN: True, f"gone{TOKEN}": False}
    assert "no URL" in daemon.wait_for("skip", account=3)["reason"]
    daemon.stop()
    assert not daemon.events("down")
    commands = [["history", "--json"], ["explain", 1], ["preview", "--account", 1]]
    for output in daemon.stderr, *(site.run(*command).stdout for command in commands):
        assert TOKEN not in output and SECRET not in output


def test_a_closed_topic_a_wrong_token_and_a_dead_flow_hold_up_nobody_else(site):
    answers = {"closed": Reply(403, {"code": 40301, "error": "forbidden"}),
               "stale": Reply(401, {"code": 40101, "error": "unauthorized"}),
               "open": SERVICES["ntfy"].acceptance, None: FLOW_IS_OFF}
    site.web.script = lambda request: answers[request.json.get("topic")]
    site.sql("ALTER TABLE accounts ADD topic text, ADD token text, ADD flow text")
    site.add_many(3, topic="closed")
    site.add_many(3, topic="stale", token=SECRET)
    site.add(topic="open", flow=f"{site.web.url}/invoke?sig={TOKEN}")

    daemon = site.start({
        "rule low_balance": {"channels": "push, flow"},
        "channel push": {"type": "ntfy", "url": site.web.url, "to": "topic", "workers": 1,
                         "secret_column": "token"},
        "channel flow": {"type": "teams", "to": "flow", "allow_networks": "127.0.0.1/32"}})

    daemon.wait_for("send", channel="push", status="sent")
    daemon.wait_for("send", channel="push", status="failed", count=3)
    daemon.wait_for("send", channel="push", status="retry", count=3)
    daemon.wait_for("send", channel="flow", status="failed")
    assert not daemon.events("down")


def test_telegram_keeps_the_thread_and_names_a_group_that_has_moved(site):
    site.web.script = lambda request: Reply(400, {
        "ok": False, "error_code": 400, "parameters": {"migrate_to_chat_id": -1001234567890},
        "description": "Bad Request: group chat was upgraded to a supergroup chat"})
    site.configure({"channel room": {
        "type": "telegram", "to": "-5",
        "url": f"{site.web.url}/bot1:{TOKEN}?chat_id=-4&message_thread_id=12"}})

    answer = site.run("test", "room", "--json", expect=69).json()

    assert answer["outcome"] == "channel_fault" and "now -1001234567890" in answer["reply"]
    [request] = site.web.requests
    assert (request.json["chat_id"], request.query) == ("-5", {"message_thread_id": "12"})


def test_a_long_digest_has_whole_rows_and_counts_the_rest(site):
    site.web.script = lambda request: SERVICES["wecom"].acceptance
    site.add_many(80, name="深圳市某某网络科技有限公司")
    site.configure({
        "channel room": {"type": "wecom", "url": site.web.url + SERVICES["wecom"].path},
        "digest all": {"rule": "low_balance", "at": "09:00", "notify": "room", "limit": 70}})

    for template in None, {"chat": "Low:\n  {{rows}}\n  Bye", "row": "{{id}} {{name}} is low"}:
        site.run("digest", "all", "--send", overrides={"template all": template})
        text = site.web.requests[-1].json["text"]["content"]
        assert 1980 < len(text.encode()) <= 2048 and "…" not in text
        assert text.removesuffix("\nBye").endswith(f"\nand {80 - text.count('有限公司')} more")


def test_a_fallback_posts_to_its_own_room(site):
    dead = site.use(WebServer(lambda request: Reply(401)))
    site.web.script = lambda request: SERVICES["telegram"].acceptance
    site.sql("ALTER TABLE accounts ADD chat text")
    site.add_many(3, chat="7")
    bot = {"type": "telegram", "url": f"{dead.url}/bot1:{TOKEN}", "rate": "none"}

    daemon = site.start({
        "rule low_balance": {"channels": "room, team, own"},
        "channel room": {"type": "slack", "url": dead.url, "rate": "none", "fallback": "spare"},
        "channel team": bot | {"to": "-100", "fallback": "spare"},
        "channel own": bot | {"to": "chat", "fallback": "spare"},
        "channel spare": bot | {"url": f"{site.web.url}/bot2:{TOKEN}", "to": "-200"}})

    for channel in "room", "team", "own":
        daemon.wait_for("send", channel=channel, status="sent")
    assert {(each.path, each.json["chat_id"]) for each in site.web.requests} == {
        (f"/bot2:{TOKEN}/sendMessage", "-200")}


def test_a_url_that_names_no_room_is_a_problem_of_the_config(site):
    run = site.run("check", "--offline", expect=78, overrides={
        "channel a": {"type": "telegram", "url": f"{site.web.url}/bot1:{TOKEN}"},
        "channel b": {"type": "ntfy", "url": site.web.url},
        "channel c": {"type": "bark", "url": f"{site.web.url}/push"},
        "channel d": {"type": "slack", "secret": SECRET}})

    for problem in "names no chat", "names no topic", "names no device", "has no url", "of no use":
        assert problem in run.stdout + run.stderr
