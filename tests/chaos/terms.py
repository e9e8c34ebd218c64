"""What the config under test says, for the config and the checker alike. Times are in seconds."""

from dataclasses import dataclass

DAEMONS = ("d1", "d2", "d3")
MOST_WORKERS = 6
INTERVAL = 1
TIMEOUT = 1
LEASE = TIMEOUT + 12
FRESHNESS = 5

# One rule alerts the same accounts again and again. The other's cooldown outlasts any run, so no
# later alert can cover for one that it missed.
COOLDOWNS = {"often": 4, "rarely": 48 * 3600}


@dataclass(frozen=True)
class Channel:
    type: str
    on_unknown: str
    fallback: str | None = None


CHANNELS = {
    "email": Channel("smtp", "resend", fallback="spare_email"),
    "spare_email": Channel("smtp", "resend"),
    "sms": Channel("http", "skip", fallback="spare_sms"),
    "spare_sms": Channel("http", "skip"),
    "hook": Channel("webhook", "resend"),
}
ALERT_CHANNELS = ("email", "sms")
EVENT_CHANNELS = ("sms", "hook")
