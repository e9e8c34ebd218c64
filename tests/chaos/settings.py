"""A daemon's config. It puts the daemon's name into each message."""

import re
from pathlib import Path
from typing import Mapping

from harness import config

from . import terms
from .receivers import LOGIN

# `plans` and `loaded` have one row each, so that a fault can lock or empty them.
_USUAL_QUERY = "SELECT accounts.* FROM accounts, loaded"
_QUERIES = {
    "often": "SELECT accounts.* FROM accounts, plans",
    "untidy": "SELECT id, name, email, phone, balance, own_threshold::numeric AS threshold"
              " FROM accounts, loaded",
    "monthly": f"SELECT id, name, email, phone, balance AS mark, {terms.QUOTA} - balance AS used,"
               f" {terms.QUOTA} AS quota, date '2000-01-01' + period AS resets_at"
               " FROM accounts, loaded",
}
_OWN_KEYS = {
    "paced": {"warn_before": f"{terms.WARN_BEFORE}s"},
    "reported": {f"escalate.{terms.REPORTED}": terms.ESCALATED},
    "monthly": {"kind": "quota", "levels": "100%", "cooldown": "never", "template": "quota"},
}
# What the queries need beside the usual accounts.
SCHEMA = """
CREATE TABLE plans AS SELECT 'prepaid' AS plan;
CREATE TABLE loaded AS SELECT true AS is_loaded;
ALTER TABLE accounts ADD own_threshold text, ADD period integer;
CREATE INDEX ON accounts (name)
"""
# The keys whose values name other sections.
_REFERENCES = ("channels", "notify", "fallback", "accounts", "recheck", "escalate")


def _channel(name: str, url: str, daemon: str, ca_file: Path) -> dict[str, object]:
    channel = terms.CHANNELS[name]
    [(user, password)] = LOGIN.items()
    by_type: dict[str, dict[str, object]] = {
        "smtp": {"from": "alerts@example.com", "ca_file": ca_file, "user": user,
                 "password": password, "feedback_format": "postmark",
                 "feedback_secret": terms.FEEDBACK_SECRET},
        "http": {"body": '{"id": "{{delivery}}", "to": "{{to}}", "text": "{{text}}"}',
                 "feedback_secret": terms.FEEDBACK_SECRET},
        "webhook": {"body": '{"id": "{{delivery}}", "to": "{{event.account}}", '
                            '"text": "event:{{event.id}} by:' + daemon + '"}', "rate": "1000/s"},
    }
    return {"type": channel.type, "url": url, "on_unknown": channel.on_unknown,
            "fallback": channel.fallback, "timeout": f"{terms.TIMEOUT}s", "retry_delay": "200ms",
            "retries": terms.RETRIES, "retry_every": "2s", **by_type[channel.type]}


def _rule(name: str) -> dict[str, object]:
    return {"query": f"{_QUERIES.get(name, _USUAL_QUERY)} WHERE name = '{name}'",
            "channels": ", ".join(terms.channels_of(name)), "template": "alert",
            "interval": f"{terms.INTERVAL}s", "cooldown": f"{terms.COOLDOWNS[name]}s",
            **_OWN_KEYS.get(name, {})}


def _template(column: str, daemon: str) -> dict[str, object]:
    text = "balance:{{" + column + "}} by:" + daemon
    return {"subject": "Low balance", "text": text, "sms": text}


def sections(daemon: str, urls: Mapping[str, str], ca_file: Path,
             has_quotas: bool = False) -> config.Overrides:
    return {
        "rule low_balance": None,
        **{f"rule {name}": _rule(name) for name in terms.COOLDOWNS
           if has_quotas or name != "monthly"},
        **{f"channel {name}": _channel(name, url, daemon, ca_file) for name, url in urls.items()},
        "route receipt": {"on": "charge", "accounts": "often", "template": "receipt",
                          "notify": ", ".join(terms.EVENT_CHANNELS)},
        "route watch": {"on": "charge", "recheck": "often"},
        "template alert": _template("balance", daemon),
        "template quota": _template("mark", daemon) if has_quotas else None,
        "template receipt": {"sms": "event:{{event.id}} by:" + daemon},
    }


def staging(urls: Mapping[str, str]) -> config.Overrides:
    """The same names, for receivers that only take what comes."""
    plain: dict[str, object] = {
        "tls": "none", **dict.fromkeys(("ca_file", "user", "password", "feedback_format"))}
    result = dict(sections("staging", urls, Path()))
    for name, url in urls.items():
        keys = result[f"channel {name}"] = _channel(name, url, "staging", Path())
        keys.update(plain if terms.CHANNELS[name].type == "smtp" else {}, feedback_secret=None)
    return result


def new_name(name: str) -> str:
    return f"{name}_renamed"


def renamed(sections: config.Sections) -> config.Sections:
    """The same, with a new name and `was` for each rule, route and channel."""
    names = re.compile(rf"\b({'|'.join([*terms.COOLDOWNS, *terms.CHANNELS])})\b")

    def rename(text: object) -> str:
        return names.sub(lambda match: new_name(match[0]), str(text))

    result = {}
    for title, keys in sections.items():
        kind, _, name = title.partition(" ")
        if kind in ("rule", "route", "channel"):
            title = f"{kind} {new_name(name)}"
            keys = {"was": name, **dict(
                (rename(key), rename(value)) if key.partition(".")[0] in _REFERENCES
                else (key, value) for key, value in keys.items())}
        result[title] = keys
    return result
