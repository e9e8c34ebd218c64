"""Child processes that never outlive the tests."""

import os
import pwd
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Sequence

Command = Sequence[str | Path]

# PostgreSQL and PgBouncer refuse to run as root.
_NOBODY = pwd.getpwnam("nobody") if os.geteuid() == 0 else None

# The parent-death signal follows the thread that forked, so one lasting thread does all forking.
_forker = ThreadPoolExecutor(max_workers=1)


def environment() -> dict[str, str]:
    """Ours, less whatever could lead a child to a server that is not the test's own."""
    kept = {name: value for name, value in os.environ.items()
            if not name.startswith(("PG", "NOTIFY_SOCKET", "WATCHDOG_"))
            and not name.lower().endswith("_proxy")}
    return kept | {"PGHOST": "/nonexistent", "LC_ALL": "C.UTF-8",
                   "PATH": os.environ["PATH"] + ":/usr/sbin"}


def spawn(command: Command, *, unprivileged: bool = False, orphan_signal: str = "KILL",
          **options: Any) -> "subprocess.Popen[bytes]":
    """Popen, but out of Ctrl-C's reach, and sent `orphan_signal` if this process dies."""
    prefix = ["setpriv", "--pdeathsig", orphan_signal]
    if unprivileged and _NOBODY:
        prefix += [f"--reuid={_NOBODY.pw_uid}", f"--regid={_NOBODY.pw_gid}", "--clear-groups"]
    options = {"env": environment(), "stdin": subprocess.DEVNULL} | options
    return _forker.submit(
        lambda: subprocess.Popen([*prefix, *command], start_new_session=True, **options)).result()


def run_unprivileged(command: Command) -> None:
    with spawn(command, unprivileged=True, cwd="/",
               stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        output = process.communicate()[0].decode()
    assert process.returncode == 0, f"{command[0]} failed:\n{output}"


def server_directory(name: str) -> Path:
    """A new folder that an unprivileged server owns. The caller removes it.

    It is in /tmp because TMPDIR may be closed to that user, or too long for a socket's path.
    """
    path = Path(tempfile.mkdtemp(prefix=f"alertd-{name}-", dir="/tmp"))
    if _NOBODY:
        shutil.chown(path, _NOBODY.pw_uid, _NOBODY.pw_gid)
    return path
