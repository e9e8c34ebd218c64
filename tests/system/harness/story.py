"""Tells a site's history scan by scan, for tests of who is alerted when."""

from .clock import Clock
from .log import Line
from .site import Site
from .web import Reply, Request

# Unlike a generic gateway, this provider can refuse a number for good.
TWILIO = {"type": "twilio", "body": None, "account_sid": "AC1", "auth_token": "token-of-the-mock",
          "from": "+15550009999"}
ACCEPTED = Reply(201, {"sid": "SM1", "status": "queued"})
NO_SUCH_NUMBER = Reply(400, {"code": 21211, "message": "not a phone number"})


def _account_of(request: Request) -> int:
    return int(request.form["To"][-7:])


class Story:
    """The rule alerts by SMS alone, and time passes when `clock` says so."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.clock = Clock(site.database)
        self.lines: list[Line] = []
        self.refuse()
        site.configure({"rule low_balance": {"channels": "sms"}, "channel email": None,
                        "channel sms": TWILIO, "template low_balance": {"sms": "low {{balance}}"}})

    def refuse(self, *accounts: int) -> None:
        """From now on the provider refuses these accounts' numbers, and accepts the others."""
        self.site.web.script = lambda request: (
            NO_SUCH_NUMBER if _account_of(request) in accounts else ACCEPTED)

    def rule(self, keys: dict[str, object]) -> None:
        self.site.configure({"rule low_balance": keys})

    def scan(self, *balances: object, expect: int = 0) -> dict[int, str]:
        """Sets the balances of accounts 1, 2... and runs `once`. Returns the texts by account."""
        for id, balance in enumerate(balances, 1):
            self.site.update(id, balance=balance)
        before = len(self.site.web.requests)
        self.lines = self.site.run("once", expect=expect).lines
        requests = self.site.web.requests[before:]
        texts = {_account_of(request): request.form["Body"] for request in requests}
        assert len(texts) == len(requests), f"an account got two messages: {requests}"
        return texts

    def tally(self, *names: str) -> tuple[int, ...]:
        """These counts of the last scan."""
        [line] = [line for line in self.lines if line["event"] == "scan"]
        return tuple(int(line[name]) for name in names)
