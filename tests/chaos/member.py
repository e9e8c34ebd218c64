"""One of the daemons, through its lives."""

import signal
import threading
import time
from contextlib import contextmanager
from typing import Iterator

from harness import config
from harness.http_client import Endpoint
from harness.site import Site

from . import settings, terms
from .history import Cut, History

_IN_FLIGHT = 2 * terms.MOST_WORKERS  # on a channel and its fallback


class Member:
    def __init__(self, name: str, site: Site, history: History, busy: threading.Event,
                 sections: config.Overrides) -> None:
        self.name = name
        self.address = Endpoint(site).address
        self._site, self._history, self._busy = site, history, busy
        self._sections = config.merge({**site.config, "channel email": {}},
                                      {**sections, "http": {"public_listen": self.address}})
        self._file = site.directory / f"{name}.conf"
        self._turn = threading.Lock()  # one fault at a time
        self._is_renamed = False
        self._configure(4)
        self._start()

    def name_of(self, channel: str) -> str:
        return settings.new_name(channel) if self._is_renamed else channel

    @contextmanager
    def amid_a_send(self) -> Iterator[None]:
        """Enters in the middle of one of its sends, unless it stays idle."""
        with self._turn:
            self.daemon.wait_for("ready")
            self._busy.clear()
            self._busy.wait(1)
            yield

    @contextmanager
    def killed(self) -> Iterator[None]:
        began = time.time()
        self.daemon.kill()
        self._history.cuts.append(Cut(began, time.time(), _IN_FLIGHT, self.name))
        yield
        self._start()

    @contextmanager
    def stopped(self) -> Iterator[None]:
        self.daemon.stop()
        yield
        self._start()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        began = time.time()
        self.daemon.signal(signal.SIGSTOP)
        yield
        self._history.cuts.append(Cut(began, time.time(), _IN_FLIGHT, self.name, is_freeze=True))
        self.daemon.signal(signal.SIGCONT)

    @contextmanager
    def reloaded(self, workers: int) -> Iterator[None]:
        """No workers make a bad file, which the daemon must refuse."""
        self._configure(workers)
        status = self.daemon.reload()["status"]
        assert status == ("applied" if workers else "refused"), self.daemon.transcript()
        self._configure(workers or 4)
        yield

    @contextmanager
    def renamed(self) -> Iterator[None]:
        """To the new names, or back."""
        self._is_renamed = not self._is_renamed
        with self.reloaded(4):
            yield

    def _configure(self, workers: int) -> None:
        sections = config.merge(
            self._sections, {f"channel {name}": {"workers": workers} for name in terms.CHANNELS})
        self._file.write_text(
            config.render(settings.renamed(sections) if self._is_renamed else sections))

    def _start(self) -> None:
        self.daemon = self._site.spawn("run", config_file=self._file)
