"""Reads alertd's log as an operator's tools would."""

import json
import re
from typing import Iterable

# Every value is text, whichever format the line was in.
Line = dict[str, str]

_FIELD = re.compile(r'([\w.]+)=("(?:[^"\\]|\\.)*"|[^\s"]*)(?: |$)')
_LOGFMT = re.compile(f"(?=time=)(?:{_FIELD.pattern})+")


def parse_line(text: str) -> Line | None:
    """The fields of a logfmt or JSON line, or None if it is not a log line."""
    if text.startswith('{"time"'):
        return {name: str(value) for name, value in json.loads(text).items()}
    if not _LOGFMT.fullmatch(text):
        return None
    return {name: json.loads(value) if value.startswith('"') else value
            for name, value in _FIELD.findall(text)}


def parse(text: str) -> list[Line]:
    return [line for line in map(parse_line, text.split("\n")) if line]


def select(lines: Iterable[Line], event: str, /, **fields: object) -> list[Line]:
    """The lines of this event with these fields. A compiled pattern is searched for in a field."""
    return [line for line in lines if line["event"] == event
            and all(_matches(line.get(name), wanted) for name, wanted in fields.items())]


def _matches(value: str | None, wanted: object) -> bool:
    if value is None or wanted is None:
        return value is wanted
    if isinstance(wanted, re.Pattern):
        return wanted.search(value) is not None
    return value == str(wanted)
