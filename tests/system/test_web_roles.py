"""What a token may do, and where it comes from."""

import re
from urllib.parse import urlencode

from harness.http_client import ACT, READ, grant_access, listen


def test_a_reader_is_refused_every_action(site):
    port, _ = listen(site)
    grant_access(site)
    site.start()
    cookie = port.post("/sign-in", urlencode({"token": READ})).headers["Set-Cookie"]
    headers = {"Cookie": cookie.partition(";")[0]}
    key = re.search(r"name='key' value='(\w+)'", port.get("/", headers=headers).text)[1]

    for action in "mute unmute reset retry cancel retry-all cancel-all release clear".split():
        reply = port.post(f"/{action}", urlencode({"key": key}), headers=headers)
        assert (reply.status, "may only read" in reply.text) == (403, True), action


def test_a_token_in_a_file_is_replaced_by_a_reload(site):
    port, _ = listen(site)
    secret = site.config_file.parent / "support.secret"
    secret.write_text(f"{READ}\n")
    daemon = site.start({"access support": {"token_file": secret.name, "role": "read"}})

    def statuses():
        return [port.get("/api/v1/status", token=token).status for token in (READ, ACT)]

    assert statuses() == [200, 401]
    secret.write_bytes(f"{ACT}\r\n".encode())
    daemon.reload()
    assert statuses() == [401, 200]
