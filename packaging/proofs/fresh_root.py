"""A minimal Debian 12, as a fixture beside those of the system tests."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import Iterator

import pytest

from conftest import database, package, postgres, redis, shared_postgres, site  # noqa: F401
from harness.package import TOP, output


class Root:
    def __init__(self, path: Path) -> None:
        self.path = path

    def __truediv__(self, inside: str) -> Path:
        return self.path / inside

    def sh(self, script: str, user: str = "root") -> str:
        """Runs a script inside. Its mounts and processes end with it."""
        return output(
            "unshare", "--mount", "--pid", "--kill-child", "sh", "-ec",
            'mount --bind "$0" "$0"; mount -t proc proc "$0/proc"; '
            'mount -t devpts -o newinstance,ptmxmode=666 devpts "$0/dev/pts"; '
            'mount -t tmpfs tmpfs "$0/dev/shm"; exec chroot "$0" "$@"', self.path,
            "env", "-i", "/sbin/runuser", "--login", user, "--command",
            f"set -e; export DEBIAN_FRONTEND=noninteractive LC_ALL=C.UTF-8\n{script}")

    def install(self, *packages: str | Path) -> None:
        """Installs packages by name, or from files outside."""
        names = [f"/tmp/{Path(shutil.copy(wanted, self / 'tmp')).name}"
                 if isinstance(wanted, Path) else wanted for wanted in packages]
        self.sh(f"apt-get update; apt-get install -y --no-install-recommends {' '.join(names)}")

    def add_user_with_clone(self) -> None:
        """Adds the sudo user `tester`, who clones the last commit into ~/alertd from a git URL."""
        self.install("git", "sudo")
        output("git", "clone", "--bare", "--no-local", TOP, self / "srv/alertd.git")
        (self / "etc/sudoers.d/tester").write_text("tester ALL=(ALL) NOPASSWD: ALL\n")
        self.sh("useradd --create-home --shell /bin/bash tester; chown -R tester /srv/alertd.git")
        self.sh("git clone file:///srv/alertd.git", "tester")


@pytest.fixture
def root() -> Iterator[Root]:
    base = Path(os.environ["ALERTD_BUILD"]) / "proofs/base"
    if not base.exists():
        partial = base.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        output("debootstrap", "--variant=minbase", "bookworm", partial)
        partial.rename(base)
    with tempfile.TemporaryDirectory(dir=base.parent) as directory:
        output("cp", "-a", base, directory)
        yield Root(Path(directory) / base.name)
