"""What every real server of the tests has in common."""

import shutil
import signal
import subprocess
from abc import ABC, abstractmethod
from contextlib import contextmanager
from typing import Iterator, Self

from .ports import Port, is_listening
from .process import Command, server_directory, spawn
from .waiting import PATIENCE, wait_until


class Server(ABC):
    """A server with a folder and a loopback port of its own. `with` starts and removes it."""

    STOP_SIGNAL = signal.SIGTERM
    CRASH_SIGNAL = signal.SIGKILL

    def __init__(self) -> None:
        self._name = type(self).__name__.lower()
        self._port = Port()
        self._process: subprocess.Popen[bytes] | None = None
        self.port = self._port.number
        self.directory = server_directory(self._name)

    @abstractmethod
    def _prepare(self) -> Command:
        """Writes the server's files and returns the command that runs it in the foreground."""

    def _is_ready(self) -> bool:
        return is_listening(self.port)

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def running(self) -> bool:
        return self._process is not None and self._process.poll() is None

    @property
    def pid(self) -> int:
        assert self._process, f"{self._name} is stopped"
        return self._process.pid

    @property
    def log(self) -> str:
        return (self.directory / "log").read_text(errors="replace")

    def start(self) -> None:
        """Returns once the server answers. Its port and its files are the same at every start."""
        assert not self.running, f"{self._name} is running already"
        command = self._prepare()
        with open(self.directory / "log", "ab") as log:
            self._process = spawn(command, unprivileged=True, cwd=self.directory,
                                  orphan_signal=self.CRASH_SIGNAL.name, stdout=log, stderr=log)
        wait_until(lambda: not self.running or self._is_ready(), f"{self._name} to start")
        assert self.running, f"{self._name} did not start:\n{self.log}"

    def stop(self) -> None:
        self._end(self.STOP_SIGNAL)

    def crash(self) -> None:
        self._end(self.CRASH_SIGNAL)

    def restart(self) -> None:
        self.stop()
        self.start()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Inside, connections stay open and nothing answers."""
        self._signal_all(signal.SIGSTOP)
        try:
            yield
        finally:
            self._signal_all(signal.SIGCONT)

    def close(self) -> None:
        self.crash()
        self._port.close()
        shutil.rmtree(self.directory, ignore_errors=True)

    def _signal_all(self, number: signal.Signals) -> None:
        if self._process and self.running:
            self._process.send_signal(number)
            subprocess.run(["pkill", "--signal", number.name, "--parent", str(self.pid)],
                           check=False)

    def _end(self, number: signal.Signals) -> None:
        if self._process:
            self._process.send_signal(number)
            self._process.wait(PATIENCE)
            self._process = None
