"""Reads the tables of mutants: the TOML files in this folder."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOP = HERE.parents[1]


def is_unit(test: str) -> bool:
    return test.endswith(".c")


def exists(test: str) -> bool:
    file, _, function = test.partition("::")
    path = TOP / "tests" / ("unit" if is_unit(test) else "system") / file
    definition = rf"^def {function.partition('[')[0]}\("
    return path.exists() and (not function or bool(re.search(definition, path.read_text(), re.M)))


@dataclass(frozen=True)
class Mutant:
    name: str
    table: str
    promise: str
    file: str
    old: str
    new: str
    tests: list[str]
    hangs: bool = False  # it keeps something from happening, which only a wait in vain can show

    def flaw(self, tree: Path) -> str | None:
        """Why it cannot be tried on this tree."""
        path = tree / self.file
        count = path.read_text().count(self.old) if path.exists() else 0
        if count != 1:
            return f"its text is in {self.file} {count} times"
        return next((f"there is no {test}" for test in self.tests if not exists(test)), None)


def load() -> list[Mutant]:
    mutants = [Mutant(name, path.stem, **keys) for path in sorted(HERE.glob("*.toml"))
               for name, keys in tomllib.loads(path.read_text()).items()]
    assert len({mutant.name for mutant in mutants}) == len(mutants), "two mutants share a name"
    return mutants
