"""The API: each route against its command and against openapi.json."""

import json
import re
import urllib.parse
from contextlib import ExitStack

import jsonschema
import pytest

from harness.http_client import ACT, READ, grant_access, listen
from harness.locks import TableLock
from harness.package import TOP
from harness.web import Reply


def strict(schema):
    """The description allows later releases more properties; this one must have just these."""
    if isinstance(schema, list):
        return [strict(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    always = [name for name, it in schema.get("properties", {}).items()
              if not it.get("description", "").startswith("Only of")]
    exact = {"required": always, "additionalProperties": False} if always else {}
    return {key: strict(value) for key, value in schema.items()} | exact


class Api:
    """Holds every reply to openapi.json, and notes which of its operations have succeeded."""

    def __init__(self, site):
        self.port, _ = listen(site)
        grant_access(site)
        self.description = strict(json.loads((TOP / "src/web/assets/openapi.json").read_text()))
        self.operations = [(method.upper(), path, operation)
                           for path, item in self.description["paths"].items()
                           for method, operation in item.items()]
        self.succeeded = set()

    def __call__(self, method, target, body=None, *, token=ACT, expect=200):
        reply = self.port.request(method, "/api/v1" + target, body, token=token)
        assert (reply.status, reply.headers["Content-Type"]) == (expect, "application/json"), (
            target, reply.text)
        response = self.description["components"]["responses"]["Error"]
        if expect == 200:
            [operation] = [operation for verb, path, operation in self.operations if verb == method
                           and re.fullmatch(re.sub("{.*?}", "[^/]+", path), target.split("?")[0])]
            self.succeeded.add(operation["operationId"])
            response = operation["responses"]["200"]
        jsonschema.Draft202012Validator(self.description | response["content"]["application/json"][
            "schema"]).validate(reply.json)
        return reply

    def error(self, status, *request, **options):
        return self(*request, expect=status, **options).json["error"]


@pytest.fixture
def api(site):
    return Api(site)


def settle(site, sends, overrides=None):
    daemon = site.start(overrides)
    daemon.wait_for("scan")
    daemon.wait_for("send", count=sends)
    return daemon


@pytest.mark.threads
def test_each_route_answers_as_its_command(site, api):
    site.add_many(2)
    site.add(email=None, name="<b>Ünï</b>")
    site.mail.script = lambda step, session: (
        "550 5.1.1 no such user" if step == "rcpt" and "user2" in session.recipient else None)
    daemon = settle(site, 5, {"channel sms": {"price": "0.04"},
                              "channel email": {"keep_text": "yes"}})
    [failed] = [each["id"] for each in api("GET", "/deliveries?status=failed").json]

    def command(*arguments):
        return site.run(*arguments, "--json").json()

    site.run("mute", 3, "sms")
    for target, arguments in {
        "/status": ["status"],
        "/report?since=1h": ["report", "--since", "1h"],
        "/report?total=true": ["report", "--total"],
        "/report/run-outs?notice=2h": ["report", "--run-outs", "--notice", "2h"],
        "/preview/low_balance": ["preview", "low_balance"],
        "/accounts/3": ["explain", 3],
        "/accounts/user2%40example.com": ["explain", "user2@example.com"],
        "/accounts/+15550000001": ["explain", "+15550000001"],
        "/deliveries": ["history"],
        "/deliveries?account=user1@example.com&until=2099-01-01": ["history", "user1@example.com"],
        "/deliveries?rule=low_balance&channel=sms&limit=2&status=": [
            "history", "--channel", "sms", "--limit", 2],
    }.items():
        assert api("GET", target, token=READ).json == command(*arguments), target
    warned = api("GET", "/accounts/1/warned?notice=0s&rule=low_balance", token=READ).json
    assert warned["warned"]
    assert warned | {"notice_s": 0} == command("warned", 1, "--notice", "0s") | {"notice_s": 0}
    [preview] = api("GET", "/preview/low_balance?account=1").json
    assert preview["channels"][0]["samples"][0]["subject"] == site.mail.messages[0].subject
    assert strict(api("GET", "/openapi.json").json) == api.description
    assert api("POST", "/events", {"type": "login"}).json == command("emit", '{"type": "login"}')
    assert site.redis.client.lrange("alertd:events", 0, -1) == ['{"type": "login"}'] * 2

    muted = api("PUT", "/accounts/1/mutes/sms").json
    lifted = command("unmute", 1, "sms")
    assert muted["changed"] and muted == command("mute", 1, "sms")
    assert api("DELETE", "/accounts/1/mutes/sms").json == lifted
    assert api("PUT", "/accounts/user1@example.com/mutes/email", {"for": "7d"}).json["until"]
    assert api("POST", "/accounts/3/reset?channel=sms").json == command(
        "reset", 3, "--channel", "sms")
    assert api("POST", "/deliveries/retry?status=failed").json == command(
        "retry", "--status", "failed")
    assert not api("POST", "/deliveries/cancel", {"channel": "sms", "at_most": 1}).json["changed"]
    assert not api("POST", "/channels/sms/clear").json["changed"]
    assert api("POST", "/rules/low_balance/release").json == command("release", "low_balance")

    site.mail.script = lambda step, session: "450 4.2.1 later" if step == "rcpt" else None
    site.configure({"channel email": {"retry_delay": "1h"}})
    daemon.reload()
    assert api("POST", f"/deliveries/{failed}/retry").json["changed"]
    daemon.wait_for("send", id=failed, status="retry")
    assert api("POST", f"/deliveries/{failed}/cancel").json["changed"]
    assert [(each["command"], each["who"]) for each in command("explain", 2)[0]["actions"]] == [
        ("cancel", "oncall"), ("retry", "oncall")]
    daemon.wait_for("action", command="retry", who="oncall", id=failed)
    assert "user1@" not in daemon.stderr
    assert api.succeeded == {operation["operationId"] for _, _, operation in api.operations}


def test_a_reader_gets_no_link_that_would_mute_a_customer(site, api):
    site.add()
    site.web.script = lambda request: Reply(400, request.json["text"])
    linked = {"keep_text": "yes", "unsubscribe": "yes"}
    settle(site, 2, {"channel email": linked, "channel sms": linked | {"refused": "$status == 400"},
                     "template low_balance": {"sms": "{{unsubscribe_url}}"}})
    links = site.mail.messages[0].email["List-Unsubscribe"] + site.web.requests[0].json["text"]
    by_mail, by_sms = re.findall(r"/unsubscribe/([\w-]{16})", links)
    for target in "/deliveries", "/accounts/1", "/preview/low_balance?account=1":
        whole, hidden = (api("GET", target, token=token).text for token in (ACT, READ))
        assert by_mail in whole and by_sms in whole, target
        assert by_mail not in hidden and by_sms not in hidden, target


def test_new_deliveries_shift_no_page(site, api):
    site.add_many(5)
    daemon = settle(site, 10, {"rule low_balance": {"interval": "1s"}})
    expected = [each["id"] for each in api("GET", "/deliveries?channel=sms").json]
    seen, target = [], "/deliveries?channel=sms&limit=2"
    while target:
        reply = api("GET", target)
        if not seen:
            daemon.wait_for("send", account=site.add(), count=2)
        seen += [each["id"] for each in reply.json]
        link = reply.headers["Link"]
        target = link and re.fullmatch(r'</api/v1(.*)>; rel="next"', link)[1]
    assert seen == expected and len(seen) == 5


def test_errors_name_their_cause(site, api):
    site.add()
    daemon = settle(site, 2)
    sent = daemon.events("send")[0]["id"]
    for status, request, cause in [
        (404, ("GET", "/accounts/nobody@example.com"), "nobody@example.com"),
        (404, ("GET", "/accounts/" + urllib.parse.quote("1'; --/", safe="")), "1'; --/"),
        (404, ("GET", "/preview/high"), "low_balance"),
        (404, ("POST", "/rules/high/release"), "low_balance"),
        (404, ("POST", "/deliveries/none/retry"), "no delivery"),
        (404, ("POST", "/deliveries/%ff%00/retry"), "no delivery %ff%00"),
        (404, ("GET", "/nothing"), "openapi.json"),
        (405, ("GET", "/accounts/1/mutes/sms"), "PUT, DELETE"),
        (400, ("PUT", "/accounts/1/mutes/fax"), "email, sms"),
        (400, ("PUT", "/accounts/1/mutes/sms?for=ever"), "duration"),
        (400, ("PUT", "/accounts/1/mutes/sms", {"for": 7}), "strings"),
        (400, ("POST", "/accounts/1/reset?chanel=sms"), "rule, channel"),
        (400, ("GET", "/deliveries?status=lost"), "undelivered"),
        (400, ("GET", "/deliveries?limit=1001"), "1000"),
        (400, ("GET", "/deliveries?account=%ff"), "UTF-8"),
        (400, ("GET", "/deliveries?account=1%00"), "UTF-8"),
        (400, ("GET", "/report?since=soon"), "since"),
        (400, ("GET", "/report?since=now&until=1h"), "until lies before since"),
        (400, ("POST", "/events", "[]"), "object"),
        (400, ("POST", "/events", '{"type": "a"}\0'), "refused"),
        (413, ("POST", "/events", iter([b" " * 300_000])), "262144"),
        (409, ("POST", f"/deliveries/{sent}/retry"), "was sent"),
    ]:
        assert cause in api.error(status, *request), request
    assert site.value("SELECT count(*) FROM alertd.action") == 0
    site.redis.stop()
    assert "redis" in api.error(503, "POST", "/events", {"type": "login"})
    assert not api("GET", "/status").json["healthy"]


def test_a_token_is_needed_and_read_changes_nothing(site, api):
    site.add()
    daemon = settle(site, 2)
    for method, path, _ in api.operations:
        target = path.format(account=1, channel="sms", rule="low_balance", delivery="x")
        assert "Bearer" in api.error(401, method, target, token=None)
        if method != "GET":
            assert "role = act" in api.error(403, method, target, {"type": "login"}, token=READ)
    for wrong in (ACT[:-1], ACT + "x"):
        api.error(401, "GET", "/status", token=wrong)
    assert api.port.get(f"/api/v1/status?token={ACT}").status == 401
    assert site.value("SELECT count(*) FROM alertd.action") == 0
    assert not site.redis.client.exists("alertd:events")

    site.configure({"access oncall": None})
    daemon.reload()
    api.error(401, "GET", "/status")
    site.configure({"access support": None})
    daemon.reload()
    assert [api.port.get(path, token=READ).status for path in ("/", "/api/v1/status")] == [404] * 2
    assert ACT[:-1] not in daemon.stderr


def send_all(sockets, port, targets, token):
    clients = [sockets.enter_context(port.connect()) for _ in targets]
    for client, target in zip(clients, targets):
        client.sendall(f"GET /api/v1{target} HTTP/1.1\r\nHost: alertd\r\n"
                       f"Authorization: Bearer {token}\r\n\r\n".encode())
    return clients


def test_a_flood_of_guesses_waits_and_locks_no_known_client_out(site, api):
    daemon = site.start()
    api("GET", "/status")
    with ExitStack() as sockets:
        guesses = send_all(sockets, api.port, ["/status"] * 200, "a-wrong-token")
        api("GET", "/status")
        assert guesses[0].recv(99).startswith(b"HTTP/1.1 401")
        daemon.stop()
        answers = [client.recv(99)[9:12] for client in guesses[1:]]
    assert b"429" in answers and b"200" not in answers and answers.count(b"401") < 100


def test_slow_searches_hold_up_nothing_else(site, api):
    """Only a search by address waits for the lock, since it alone reads the row 0."""
    site.sql("""CREATE TABLE slow (); CREATE FUNCTION slowly(id bigint, email text) RETURNS text
        LANGUAGE plpgsql STABLE AS 'BEGIN IF id = 0 THEN PERFORM FROM slow; END IF;
        RETURN email; END'""")
    site.add(id=0, balance=50)
    site.add()
    daemon = settle(site, 2, {"rule low_balance": {
        "query": "SELECT id, slowly(id, email) AS email, slowly(id, phone) AS phone, balance,"
                 " threshold FROM accounts",
        "interval": "1s"}, "channel sms": {"country_code": "1"}})
    with ExitStack() as sockets:
        with TableLock(site.database, "slow") as lock:
            searches = send_all(sockets, api.port, [
                "/accounts/user1@example.com", "/deliveries?account=2025550100"] * 10, READ)
            lock.wait_for_waiter()
            daemon.wait_for("send", account=site.add(), count=2)
            assert api("GET", "/status").json["healthy"]
            assert api("GET", "/accounts/2").json[0]["account"] == "2"
            assert site.value("SELECT count(*) FROM pg_locks WHERE relation = 'slow'::regclass"
                              " AND NOT granted AND database = (SELECT oid FROM pg_database"
                              " WHERE datname = current_database())") <= 2
        assert [client.recv(99)[9:12] for client in searches].count(b"200") > 0
    assert not daemon.events("down")
