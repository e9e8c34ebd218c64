"""Stand-ins for the providers, as WebServer scripts, with the channel that goes with each.

Each checks a request's signature by the provider's published steps, sharing no code with alertd.
"""

import base64
import hashlib
import hmac
import time
from datetime import datetime
from typing import Any
from urllib.parse import quote, urlencode

from .web import Reply, Request

SECRET = "example-key-secret"
TWILIO_ACCOUNT = "AC" + "0" * 32
TWILIO_SID = "SM" + "1" * 32
ALIYUN_BIZ_ID = "134523^4351232"
TENCENT_SERIAL = "5000:1045710669157053657849499619"

CHANNELS: dict[str, dict[str, object]] = {
    "twilio": {"type": "twilio", "account_sid": TWILIO_ACCOUNT, "auth_token": SECRET,
               "from": "+12025550101"},
    "aliyun": {"type": "aliyun", "access_key_id": "example-key-id", "access_key_secret": SECRET,
               "sign_name": "示例公司"},
    "tencent": {"type": "tencent", "secret_id": "example-key-id", "secret_key": SECRET,
                "sdk_app_id": "1400000000", "region": "ap-guangzhou", "sign_name": "示例公司"},
}
# For a channel named sms.
TEMPLATES: dict[str, dict[str, object]] = {
    "twilio": {"sms": "{{name}}: {{balance}}"},
    "aliyun": {"sms.template_id": "SMS_000000001",
               "sms.params": '{"name": "{{name}}", "balance": "{{balance}}"}'},
    "tencent": {"sms.template_id": "1000001", "sms.params": '["{{name}}", {{balance}}]'},
}


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _hmac(key: bytes, text: str) -> bytes:
    return hmac.digest(key, text.encode(), "sha256")


def twilio_error(code: str, status: int = 400) -> Reply:
    return Reply(status, {"code": int(code), "message": "Refused", "status": status})


def twilio(request: Request) -> Reply:
    login = base64.b64encode(f"{TWILIO_ACCOUNT}:{SECRET}".encode()).decode()
    if request.headers.get("authorization") != f"Basic {login}":
        return twilio_error("20003", 401)
    if request.path != f"/2010-04-01/Accounts/{TWILIO_ACCOUNT}/Messages.json":
        return twilio_error("20404", 404)
    return Reply(201, {"sid": TWILIO_SID, "status": "queued", "error_code": None})


def aliyun_error(code: str, status: int = 200) -> Reply:
    return Reply(status, {"Code": code, "Message": "不行", "RequestId": "1"})


def aliyun(request: Request, **answer: Any) -> Reply:
    names = sorted(name for name in request.headers
                   if name in ("host", "content-type") or name.startswith("x-acs-"))
    canonical = "\n".join([
        request.method, request.path,
        urlencode(sorted(request.query.items()), quote_via=quote),
        "".join(f"{name}:{request.headers[name]}\n" for name in names),
        ";".join(names), _sha256(request.body)])
    signature = _hmac(SECRET.encode(), f"ACS3-HMAC-SHA256\n{_sha256(canonical.encode())}").hex()
    if request.headers["authorization"] != ("ACS3-HMAC-SHA256 Credential=example-key-id,"
                                            f"SignedHeaders={';'.join(names)},"
                                            f"Signature={signature}"):
        return aliyun_error("SignatureDoesNotMatch", 400)
    signed_at = datetime.strptime(request.headers["x-acs-date"], "%Y-%m-%dT%H:%M:%S%z")
    if abs(signed_at.timestamp() - request.time) > 900:
        return aliyun_error("InvalidTimeStamp.Expired", 400)
    return Reply(200, {"Code": "OK", "Message": "OK", **(answer or {"BizId": ALIYUN_BIZ_ID})})


def tencent_error(code: str) -> Reply:
    return Reply(200, {"Response": {"Error": {"Code": code, "Message": "no"}, "RequestId": "1"}})


def tencent_entry(code: str) -> Reply:
    entry = {"Code": code, "Message": "no", "SerialNo": TENCENT_SERIAL if code == "Ok" else ""}
    return Reply(200, {"Response": {"SendStatusSet": [entry], "RequestId": "1"}})


def tencent(request: Request, **answer: Any) -> Reply:
    timestamp = int(request.headers["x-tc-timestamp"])
    scope = [time.strftime("%Y-%m-%d", time.gmtime(timestamp)), "sms", "tc3_request"]
    canonical = "\n".join([
        request.method, request.path, "", f"content-type:{request.headers['content-type']}",
        f"host:{request.headers['host'].partition(':')[0]}", "", "content-type;host",
        _sha256(request.body)])
    key = f"TC3{SECRET}".encode()
    for step in scope:
        key = _hmac(key, step)
    signature = _hmac(key, "\n".join(["TC3-HMAC-SHA256", str(timestamp), "/".join(scope),
                                      _sha256(canonical.encode())])).hex()
    if request.headers["authorization"] != (
            f"TC3-HMAC-SHA256 Credential=example-key-id/{'/'.join(scope)}, "
            f"SignedHeaders=content-type;host, Signature={signature}"):
        return tencent_error("AuthFailure.SignatureFailure")
    if abs(timestamp - request.time) > 300:
        return tencent_error("AuthFailure.SignatureExpire")
    return Reply(200, {"Response": {"RequestId": "1", **answer}}) if answer else tencent_entry("Ok")


def webhook_is_signed(request: Request, secret: str) -> bool:
    """As a Standard Webhooks receiver decides it."""
    timestamp = request.headers["webhook-timestamp"]
    content = f"{request.headers['webhook-id']}.{timestamp}.{request.body.decode()}"
    digest = _hmac(base64.b64decode(secret.removeprefix("whsec_")), content)
    return (abs(int(timestamp) - request.time) <= 300 and f"v1,{base64.b64encode(digest).decode()}"
            in request.headers["webhook-signature"].split(" "))
