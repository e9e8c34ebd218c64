"""The bash completion."""

import pytest

from harness.daemon import binary
from harness.package import TOP, output

SCRIPT = """
source "$1"; shift
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_alertd "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
printf '%s\\n' "${COMPREPLY[@]}"
"""


@pytest.mark.parametrize("typed, offered", [
    ("ex", ["explain"]),
    ("-c a.conf re", ["release", "report", "reset", "retry"]),
    ("-c a.", ["a.conf"]),
    ("ini", ["init"]),
    ("init --preset l", ["lago", "litellm"]),
    ("check --off", ["--offline"]),
    ("-c a.conf preview ", ["low_balance"]),
    ("-c a.conf test ", ["email", "sms"]),
    ("-c a.conf mute 42 s", ["sms"]),
    ("-c a.conf mute 42 sms --topic ", ["alerts", "bills", "daily"]),
    ("history --status f", ["failed"]),
    ("-c a.conf history --channel ", ["email", "sms"]),
    ("-c a.conf test --rule low_balance e", ["email"]),
    ("-c a.conf explain ", []),
    ("-c absent.conf test ", []),
])
def test_completion(tmp_path, typed, offered):
    (tmp_path / "a.conf").write_text("[rule low_balance]\n[channel email]\r\n  [Channel sms]\n"
                                     "[route paid]\ntopic=bills\r\n[digest daily]\n")
    reply = output("bash", "-c", SCRIPT, "bash", TOP / "packaging/completion.bash", binary(),
                   *typed.split(" "), cwd=tmp_path)
    assert sorted(reply.split()) == offered
