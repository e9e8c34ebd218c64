"""tests/check-cycles, on small trees that are compiled for it."""

import subprocess

import pytest

from harness.package import TOP

CHAIN = {
    "src/a/top.c": "int middle(void); int top(void) { return middle(); }",
    "src/a/middle.c": "extern int bottom; int middle(void) { return bottom; }",
    "src/b/bottom.c": "int bottom = 1;",
    "src/a/private.h": '#include "alertd/b/public.h"',
    "include/alertd/b/public.h": "",
}


def check(root, files, lost=None):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
        if name.endswith(".c") and name != lost:
            target = root / "build/CMakeFiles/alertd_lib.dir" / f"{name}.o"
            target.parent.mkdir(parents=True, exist_ok=True)
            subprocess.run(["cc", "-c", root / name, "-o", target], check=True)
    return subprocess.run([TOP / "tests/check-cycles", root / "build", root], text=True,
                          capture_output=True)


def test_a_chain_passes(tmp_path):
    result = check(tmp_path, CHAIN)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("name, text, others", [
    ("src/b/bottom.c", "int top(void); int bottom = 1; int (*hook)(void) = top;",
     ["src/a/top.c", "src/a/middle.c"]),
    ("include/alertd/b/public.h", '#include "../../../src/a/private.h"', ["src/a/private.h"]),
], ids=["symbols", "headers"])
def test_a_cycle_fails_and_its_files_are_named(tmp_path, name, text, others):
    result = check(tmp_path, {**CHAIN, name: text})
    assert result.returncode != 0
    assert all(file in result.stderr for file in [name, *others])


def test_a_file_that_was_not_built_is_not_passed_over(tmp_path):
    assert check(tmp_path, CHAIN, lost="src/a/middle.c").returncode != 0
