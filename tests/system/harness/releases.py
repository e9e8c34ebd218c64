"""Earlier releases of alertd, built from this repository's history and kept in the build folder."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

from .package import TOP, output

COMMITS = {"0.1.0": "522e56ac941ba796cba965b4bd153b5a14253c33",
           "0.2.0": "fac3d92ec289211c37903e14d24479f0857af025"}


def release(version: str, optimized: bool = False) -> Path:
    """The binary of that release. The first call builds it, and others wait for that."""
    folder = Path(os.environ.get("ALERTD_BUILD", TOP / "build")).resolve() / "releases"
    binary = folder / f"alertd-{version}{'-optimized' if optimized else ''}"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not binary.exists():
            _build(version, "RelWithDebInfo" if optimized else "None", binary)
    return binary


def unpack(version: str, tree: Path) -> Path:
    """Makes `tree` the source of that release."""
    shutil.rmtree(tree, ignore_errors=True)
    tree.mkdir()
    archive = subprocess.run(["git", "-c", f"safe.directory={TOP.resolve()}", "-C", TOP, "archive",
                              COMMITS[version]], capture_output=True, check=False)
    assert archive.returncode == 0, (
        f"this test builds alertd {version} from the commit {COMMITS[version]}, so it needs a git "
        f"clone with its history; in a shallow one, run `git fetch --unshallow`.\n"
        f"{archive.stderr.decode()}")
    subprocess.run(["tar", "-xC", tree], input=archive.stdout, check=True)
    return tree


def _build(version: str, build_type: str, binary: Path) -> None:
    tree = unpack(version, binary.parent / "tree")
    output("cmake", "-S", tree, "-B", tree / "build", "-GNinja", f"-DCMAKE_BUILD_TYPE={build_type}")
    output("cmake", "--build", tree / "build", "--target", "alertd", "-j", str(os.cpu_count()))
    (tree / "build/alertd").rename(binary)
    shutil.rmtree(tree)
