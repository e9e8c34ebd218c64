"""The mock mail server set up in each of the ways that alertd can reach one."""

from typing import Any

from .certificates import Certificate
from .smtp import Script, SmtpServer

USER, PASSWORD = "alerts@example.com", "s3cret pässword"

# The IPv6 literals take plain SMTP and STARTTLS to libcurl.
ROUTES: dict[str, dict[str, Any]] = {
    "libesmtp-plain": {},
    "libesmtp-starttls": {"tls": "starttls"},
    "libcurl-implicit": {"tls": "implicit"},
    "libcurl-starttls": {"tls": "starttls", "host": "::1"},
    "libcurl-plain": {"host": "::1"},
}
ENGINES = ["libesmtp-starttls", "libcurl-implicit"]


def answer(step: str, reply: str) -> Script:
    """A script that always gives `reply` at `step`."""
    return lambda at, session: reply if at == step else None


def stall(step: str) -> Script:
    return lambda at, session: session.stall() if at == step else None


class Relay(SmtpServer):
    """Offers PIPELINING and CHUNKING, and with TLS a login. `channel` has the keys to reach it."""

    def __init__(self, route: str, certificate: Certificate, **options: Any) -> None:
        options = {"pipelining": True, "chunking": True, **ROUTES[route], **options}
        options.setdefault("users", {USER: PASSWORD} if options.get("tls") else None)
        super().__init__(certificate=certificate.cert_file, key=certificate.key_file, **options)
        self.channel: dict[str, object] = {
            "type": "smtp", "url": self.url, "tls": self.tls or "none",
            "from": "Example Billing <alerts@example.com>"}
        if self.tls:
            self.channel |= {"ca_file": certificate.ca_file, "user": USER, "password": PASSWORD}

    @property
    def commands(self) -> list[str]:
        return [verb for session in self.sessions for verb in session.commands]
