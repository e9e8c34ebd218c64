"""What the config under test says, for the config and the checker alike. Times are in seconds."""

import math
from dataclasses import dataclass

DAEMONS = ("d1", "d2", "d3")
MOST_WORKERS = 6
MOST_IN_FLIGHT = MOST_WORKERS * len(DAEMONS)  # to one receiver
INTERVAL = 1
TIMEOUT = 2
LEASE = TIMEOUT + 12
RETRIES = 3
FRESHNESS = 5
PROMPTNESS = INTERVAL + 5  # from a drop to the first attempt, while all is well

# One rule alerts the same accounts again and again. The others' cooldowns outlast any run, so no
# later alert can cover for one that they missed. The accounts of the steady rules stay as they
# are: those of `untidy` among misfits, and those of `reported` with reports and escalation.
# `monthly` watches quotas, and alerts once in each period.
COOLDOWNS = {"often": 4, **dict.fromkeys(("rarely", "paced", "untidy", "reported"), 48 * 3600),
             "monthly": math.inf}
STEADY_RULES = ("untidy", "reported")
# After the storm the clock skips so far: past the pauses after so many misses in a row, and not
# past a long cooldown.
SKIPPED, MISSES_SKIPPED = 13 * 3600, 3
# So large that no move takes the use five points below it, which would re-arm the level.
QUOTA = 10 ** 9
WARN_BEFORE = 10  # of `paced`
FIRST_SPENDER = 4_000_000
FIRST_STEADY = 5_000_000  # account
FIRST_MISFIT = 9_000_000

# Addresses that no message reaches, by their mailbox's name and their area code.
MISFITS = {"dead": "+1556", "full": "+1557", "slow": "+1558"}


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
REPORTED, ESCALATED = "sms", "email"
FEEDBACK_SECRET = "secret-of-the-chaos-test"


def channels_of(rule: str) -> tuple[str, ...]:
    return (REPORTED,) if rule == "reported" else ALERT_CHANNELS


def resends(channel: str) -> bool:
    return CHANNELS[channel].on_unknown == "resend"


def served_by(receiver: str) -> str:
    """The channel whose messages it gets, perhaps as the fallback."""
    return next((name for name, it in CHANNELS.items() if it.fallback == receiver), receiver)


def steady_rule(account: int) -> str | None:
    """From FIRST_STEADY on, the accounts alternate between the steady rules."""
    return STEADY_RULES[account % len(STEADY_RULES)] if account >= FIRST_STEADY else None


def is_dead(account: int, channel: str) -> bool:
    """Every other phone of `reported` is: its provider accepts each message, and loses it."""
    return channel == REPORTED and steady_rule(account) == "reported" and account // 2 % 2 == 1
