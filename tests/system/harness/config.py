"""Writes alertd.conf from a dict of sections."""

import re
from typing import Mapping

Sections = dict[str, dict[str, object]]
# None in place of a section or a value removes it.
Overrides = Mapping[str, Mapping[str, object] | None]


def merge(sections: Sections, overrides: Overrides) -> Sections:
    merged = {name: dict(keys) for name, keys in sections.items()}
    for name, keys in overrides.items():
        if keys is None:
            merged.pop(name, None)
        else:
            both = {**merged.get(name, {}), **keys}
            merged[name] = {key: value for key, value in both.items() if value is not None}
    return merged


def render(sections: Sections) -> str:
    return "\n".join(
        f"[{name}]\n" + "".join(f"{key} = {_text(value)}\n" for key, value in keys.items())
        for name, keys in sections.items())


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value).strip("\n").replace("\n", "\n    ")


def refuse_default_addresses(text: str) -> None:
    """Fails if alertd would fall back to the machine's own Redis, or to a provider's address.

    libpq's default is closed off in `process.environment`.
    """
    def has(pattern: str, section: str) -> bool:
        return re.search(rf"^[\s\ufeff]*{pattern}", section, re.I | re.M) is not None

    sections = re.split(r"^(?=[ \t]*\[[\w .-]+\])", text, flags=re.M)
    assert any(has(r"\[\s*redis\s*\]", section) and has("(url|sentinels)", section)
               for section in sections), "the config must name the test's own Redis"
    for section in sections:
        if has(r"type\s*=\W*(twilio|aliyun|tencent|kannel)", section):
            assert has("url", section), f"a provider needs the url of a mock:\n{section}"
