"""What alertd tells systemd, heard on a socket of the test's own."""

import re
import signal
import socket
import time

import pytest

from harness.ports import Port
from harness.waiting import PATIENCE


@pytest.fixture
def manager(site):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.bind(str(site.directory / "notify"))
        listener.settimeout(PATIENCE)
        yield listener


def hear(manager):
    return manager.recv(4096).decode()


def test_ready_reloading_and_stopping(site, manager):
    daemon = site.start({"daemon": {"stop_timeout": "10m"}},
                        env={"NOTIFY_SOCKET": manager.getsockname()})
    assert hear(manager) == "READY=1"
    for change, status in ({}, "applied"), ({"daemon": {"lgo": "syslog"}}, "refused"):
        site.configure(change)
        before = time.monotonic()
        assert daemon.reload()["status"] == status
        reloading = re.fullmatch(r"RELOADING=1\nMONOTONIC_USEC=(\d+)", hear(manager))
        assert before <= int(reloading[1]) / 1e6 <= time.monotonic()
        assert hear(manager) == "READY=1"
    daemon.signal(signal.SIGTERM)
    stopping = re.fullmatch(r"STOPPING=1\nEXTEND_TIMEOUT_USEC=(\d+)", hear(manager))
    assert 600 < int(stopping[1]) / 1e6 < 660
    daemon.wait()


def test_an_outage_fails_neither_the_start_nor_the_watchdog(site, manager):
    closed = Port()
    daemon = site.spawn(
        "run", overrides={"postgres": {"url": f"postgresql://127.0.0.1:{closed.number}/billing"}},
        env={"NOTIFY_SOCKET": manager.getsockname(), "WATCHDOG_USEC": "150000"})
    daemon.wait_for("down", peer="postgres")
    assert [hear(manager) for _ in range(6)] == ["READY=1"] + ["WATCHDOG=1"] * 5
    daemon.stop()
    closed.close()


def test_a_bad_config_is_never_ready(site, manager):
    site.run("run", overrides={"daemon": {"lgo": "syslog"}}, expect=78,
             env={"NOTIFY_SOCKET": manager.getsockname()})
    manager.setblocking(False)
    with pytest.raises(BlockingIOError):
        hear(manager)
