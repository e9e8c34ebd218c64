"""Runs three daemons through a storm of faults. Exits 1 if one broke a promise."""

import argparse
import os
import sys
import time
from pathlib import Path

from harness.postgres import Postgres

from . import trial
from .checker import check
from .report import report
from .sabotage import SABOTAGES

parser = argparse.ArgumentParser(prog="tests/chaos/run", description=__doc__,
                                 epilog="ALERTD names the binary, by default build/alertd.")
parser.add_argument("--seed", type=int, default=1, metavar="N")
parser.add_argument("--faults", type=int, default=100, metavar="N", help="at least so many")
parser.add_argument("--deliveries", type=int, default=10000, metavar="N", help="at least so many")
parser.add_argument("--targets", nargs="*", choices=trial.TARGETS, default=trial.TARGETS,
                    help="where faults strike")
parser.add_argument("--sabotage", choices=SABOTAGES, help="break alertd so that this count rises")
parser.add_argument("--balances-only", action="store_true",
                    help="no quotas or episodes, for a release that has none")
parser.add_argument("--log", type=Path, metavar="FILE", help="keep the daemons' log")
options = parser.parse_args()
binary = os.environ.setdefault("ALERTD", str(Path(__file__).parents[2] / "build" / "alertd"))
if not os.access(binary, os.X_OK):
    parser.error(f"cannot run {binary}; build it, or set ALERTD")

began = time.monotonic()
with Postgres() as postgres:
    outcome = trial.run(trial.Plan(options.seed, options.faults, options.deliveries,
                                   tuple(options.targets), options.sabotage,
                                   balances_only=options.balances_only), postgres)
if options.log:
    options.log.write_text("".join(line + "\n" for line in outcome.log))
counts = check(outcome.history)
print(report(outcome, counts))
print(f"seed {options.seed} took {time.monotonic() - began:.0f} s")
sys.exit(any(count.violations for count in counts.values()))
