"""The receivers, which do the counting, and Alertmanager."""

import json
import os
import re
import shutil
import time
from abc import abstractmethod
from http.client import HTTPConnection
from pathlib import Path

from harness.daemon import binary
from harness.process import Command
from harness.server import Server

STALL = 120  # seconds without a delivery


def helper(name: str) -> Path:
    return binary().parent / "tests/bench" / name


def request(port: int, method: str, path: str, body: object = None) -> bytes:
    connection = HTTPConnection("127.0.0.1", port)
    try:
        connection.request(method, path, json.dumps(body), {"Content-Type": "application/json"})
        response = connection.getresponse()
        assert response.status == 200, response.read()
        return response.read()
    finally:
        connection.close()


class Receiver(Server):
    @abstractmethod
    def count(self) -> int:
        """How many messages have arrived."""

    def await_count(self, wanted: int) -> float:
        """The time.monotonic() at which there were that many."""
        seen, changed_at = 0, time.monotonic()
        while (count := self.count()) < wanted:
            if count != seen:
                seen, changed_at = count, time.monotonic()
            assert time.monotonic() - changed_at < STALL, f"stuck at {count} of {wanted}"
            # Looking costs time that the contestant could use, so look often only near the end.
            time.sleep(0.005 if wanted - count < 2000 else 0.05)
        return time.monotonic()


class MailSink(Receiver):
    """Postfix's smtp-sink."""

    def _prepare(self) -> Command:
        return ["smtp-sink", "-c", "-m", "12000", f"127.0.0.1:{self.port}", "12000"]

    def count(self) -> int:
        with open(self.directory / "log", "rb") as counters:
            counters.seek(max(0, os.fstat(counters.fileno()).st_size - 200))
            return max(map(int, re.findall(rb"mesg=(\d+)\r", counters.read())), default=0)


class HttpSink(Receiver):
    def __init__(self, delay_ms: int = 0) -> None:
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}/"
        self._delay_ms = delay_ms

    def _prepare(self) -> Command:
        # A copy, since the server's user may not reach the build.
        return [shutil.copy(helper("http_sink"), self.directory), str(self.port),
                str(self._delay_ms)]

    def count(self) -> int:
        return int(request(self.port, "GET", "/"))


class Alertmanager(Server):
    """One group an account, sent at once to `receiver`, which is one of its config's."""

    def __init__(self, receiver: dict[str, object]) -> None:
        super().__init__()
        self._receiver = receiver

    def _prepare(self) -> Command:
        config = self.directory / "alertmanager.yml"
        config.write_text(json.dumps({
            "route": {"receiver": "user", "group_by": ["account"], "group_wait": "0s",
                      "repeat_interval": "48h"},
            "receivers": [{"name": "user", **self._receiver}]}))
        config.chmod(0o644)
        return ["prometheus-alertmanager", f"--config.file={config}", "--cluster.listen-address=",
                f"--storage.path={self.directory}", f"--web.listen-address=127.0.0.1:{self.port}"]

    def fire(self, count: int) -> None:
        for first in range(0, count, 1000):
            request(self.port, "POST", "/api/v2/alerts", [
                {"labels": {"alertname": "low_balance", "account": str(id)},
                 "annotations": {"email": f"user{id}@example.com", "balance": "1.00"}}
                for id in range(first, min(first + 1000, count))])
