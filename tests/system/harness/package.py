"""The Debian package, unpacked: the one that ALERTD_DEB names, or one built from this tree."""

import os
import subprocess
from pathlib import Path

TOP = Path(__file__).parent.parent.parent.parent


def output(*command: str | Path, cwd: Path | None = None) -> str:
    """All that the command prints. It must succeed."""
    done = subprocess.run(command, cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True, errors="replace", check=False)
    assert done.returncode == 0, f"{command} ended with {done.returncode}:\n{done.stdout}"
    return done.stdout


class Package:
    def __init__(self, directory: Path) -> None:
        if "ALERTD_DEB" in os.environ:
            self.deb = Path(os.environ["ALERTD_DEB"]).resolve()
        else:
            output("nice", TOP / "packaging/build-deb", directory)
            [self.deb] = directory.glob("alertd_*.deb")
        self.root = directory / "root"
        self.control = directory / "control"
        output("dpkg-deb", "--extract", self.deb, self.root)
        output("dpkg-deb", "--control", self.deb, self.control)
        self.binary = self.root / "usr/sbin/alertd"
        self.unit = self.root / "lib/systemd/system/alertd.service"

    def field(self, name: str) -> str:
        return output("dpkg-deb", "--field", self.deb, name).strip()

    def unit_values(self, key: str) -> list[str]:
        return [line.removeprefix(f"{key}=") for line in self.unit.read_text().splitlines()
                if line.startswith(f"{key}=")]


def files_under(root: Path) -> set[str]:
    return {str(path.relative_to(root)) for path in root.rglob("*") if not path.is_dir()}
