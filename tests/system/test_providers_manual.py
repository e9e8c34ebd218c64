"""Every snippet in docs/providers.md is a config that alertd accepts."""

import re
from pathlib import Path

import pytest

from harness import daemon

MANUAL = (Path(__file__).parents[2] / "docs/providers.md").read_text()
SNIPPETS = re.findall(r"^```ini\n(.*?)^```", MANUAL, re.S | re.M)
REST = """
[postgres]
url = postgresql://alertd@localhost/billing
[rule low_balance]
query = SELECT * FROM accounts
channels = {}
"""


def test_every_type_has_a_snippet():
    assert set(re.findall(r"^type = (\w+)", "".join(SNIPPETS), re.M)) == {
        "smtp", "http", "twilio", "aliyun", "tencent", "kannel", "webhook"}


@pytest.mark.parametrize("snippet", SNIPPETS, ids=range(len(SNIPPETS)))
def test_the_snippet_loads(tmp_path, snippet):
    for name in re.findall(r"_file = (\S+)", snippet):
        (tmp_path / name).write_text("whsec_c2VjcmV0\n")
    path = tmp_path / "alertd.conf"
    path.write_text(snippet + REST.format(re.search(r"\[channel (\w+)", snippet)[1]))
    daemon.run("-c", path, "check", "--offline")
