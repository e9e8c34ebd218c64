"""Runs tests on the programs in a folder, up to the first failure, and leaves the output there."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from mutant_table import TOP, is_unit

# Seconds. A mutant that hangs makes its test wait this long. It must outlast a lease.
PATIENCE = 30
TEST_TIMEOUT = 150
# How pytest words a failure that may as well be the machine's fault.
NO_FINDING = ("failed on setup", "collection failure", "Failed: Timeout")


@dataclass(frozen=True)
class Failure:
    test: str
    message: str
    is_finding: bool = True  # false if the test could not start, or ran out of time
    has_waited: bool = False  # for so long that a wait may have ended it

    def __str__(self) -> str:
        first_line = self.message.partition("\n")[0]
        return f"{self.test}: {first_line[:120]}"


def run_unit(test: str, folder: Path) -> Failure | None:
    program = folder / Path(test).stem
    result = subprocess.run(["timeout", str(TEST_TIMEOUT), program], cwd=TOP, errors="replace",
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    program.with_suffix(".log").write_text(result.stdout)
    failed = [line for line in result.stdout.splitlines() if line.startswith("[  FAILED  ]")]
    if result.returncode == 0:
        return None
    return Failure(test, failed[0] if failed else f"it ended with {result.returncode}",
                   is_finding=result.returncode != 124)  # timeout(1) ended it


def first_failure(results: Path) -> Failure | None:
    for case in ElementTree.parse(results).iter("testcase"):
        for problem in case.findall("failure") + case.findall("error"):
            test = f"{case.attrib['classname'].rpartition('.')[2]}.py::{case.attrib['name']}"
            message = problem.attrib["message"]
            return Failure(test, message, not message.startswith(NO_FINDING),
                           has_waited=float(case.attrib["time"]) >= PATIENCE)
    return None


def run_system(tests: list[str], folder: Path, jobs: int) -> Failure | None:
    results = folder / "results.xml"
    workers = [f"--numprocesses={min(jobs, len(tests))}"] if min(jobs, len(tests)) > 1 else []
    with open(folder / "pytest.log", "w") as log:
        code = subprocess.run(
            [sys.executable, "-B", "-m", "pytest", "-xq", "-p", "no:cacheprovider", *workers,
             f"--timeout={TEST_TIMEOUT}", f"--junitxml={results}", "--tb=short", *tests],
            env={**os.environ, "ALERTD_PATIENCE": str(PATIENCE), "ALERTD": str(folder / "alertd")},
            cwd=TOP / "tests/system", stdin=subprocess.DEVNULL, stdout=log, stderr=log).returncode
    if code == 0:
        return None
    found = first_failure(results) if results.exists() else None
    return found or Failure("pytest", f"it ended with {code}", is_finding=False)


def run_tests(tests: list[str], folder: Path, jobs: int = 1) -> Failure | None:
    for test in filter(is_unit, tests):
        if failure := run_unit(test, folder):
            return failure
    system = [test for test in tests if not is_unit(test)]
    return run_system(system, folder, jobs) if system else None
