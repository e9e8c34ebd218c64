"""One of the daemons, through its lives. Its config puts its name into each message."""

import signal
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator, Mapping

from harness import config
from harness.site import Site

from . import terms
from .history import Freeze, History
from .receivers import LOGIN, Receiver


def _channel(name: str, url: str, daemon: str, ca_file: Path) -> dict[str, object]:
    channel = terms.CHANNELS[name]
    [(user, password)] = LOGIN.items()
    by_type: dict[str, dict[str, object]] = {
        "smtp": {"from": "alerts@example.com", "ca_file": ca_file, "user": user,
                 "password": password},
        "http": {"body": '{"id": "{{delivery}}", "to": "{{to}}", "text": "{{text}}"}'},
        "webhook": {"body": '{"id": "{{delivery}}", "to": "{{event.account}}", '
                            '"text": "event:{{event.id}} by:' + daemon + '"}', "rate": "1000/s"},
    }
    return {"type": channel.type, "url": url, "on_unknown": channel.on_unknown,
            "fallback": channel.fallback, "timeout": f"{terms.TIMEOUT}s", "retry_delay": "200ms",
            "retry_every": "2s", **by_type[channel.type]}


def _sections(daemon: str, receivers: Mapping[str, Receiver], ca_file: Path) -> config.Overrides:
    alert = "balance:{{balance}} by:" + daemon
    return {
        "rule low_balance": None,
        **{f"rule {name}": {"query": f"SELECT * FROM accounts WHERE name = '{name}'",
                            "channels": ", ".join(terms.ALERT_CHANNELS), "template": "alert",
                            "interval": f"{terms.INTERVAL}s", "cooldown": f"{cooldown}s"}
           for name, cooldown in terms.COOLDOWNS.items()},
        **{f"channel {name}": _channel(name, receiver.server.url, daemon, ca_file)
           for name, receiver in receivers.items()},
        "route receipt": {"on": "charge", "accounts": "often",
                          "notify": ", ".join(terms.EVENT_CHANNELS)},
        "route watch": {"on": "charge", "recheck": "often"},
        "template alert": {"subject": "Low balance", "text": alert, "sms": alert},
        "template receipt": {"sms": "event:{{event.id}} by:" + daemon},
    }


class Member:
    def __init__(self, name: str, site: Site, history: History, busy: threading.Event,
                 receivers: Mapping[str, Receiver], ca_file: Path) -> None:
        self.name = name
        self._site, self._history, self._busy = site, history, busy
        self._sections = config.merge({**site.config, "channel email": {}},
                                      _sections(name, receivers, ca_file))
        self._file = site.directory / f"{name}.conf"
        self._configure(4)
        self._start()

    def await_a_send(self) -> None:
        """Returns in the middle of one of its sends, unless it stays idle."""
        self.daemon.wait_for("ready")
        self._busy.clear()
        self._busy.wait(1)

    @contextmanager
    def killed(self) -> Iterator[None]:
        self.daemon.kill()
        yield
        self._start()

    @contextmanager
    def stopped(self) -> Iterator[None]:
        self.daemon.stop()
        yield
        self._start()

    @contextmanager
    def frozen(self) -> Iterator[None]:
        self.daemon.signal(signal.SIGSTOP)
        began = time.time()
        yield
        self._history.freezes.append(Freeze(self.name, began, time.time()))
        self.daemon.signal(signal.SIGCONT)

    @contextmanager
    def reloaded(self, workers: int) -> Iterator[None]:
        """No workers make a bad file, which the daemon must refuse."""
        self._configure(workers)
        status = self.daemon.reload()["status"]
        assert status == ("applied" if workers else "refused"), self.daemon.transcript()
        self._configure(workers or 4)
        yield

    def _configure(self, workers: int) -> None:
        self._file.write_text(config.render(config.merge(
            self._sections, {f"channel {name}": {"workers": workers} for name in terms.CHANNELS})))

    def _start(self) -> None:
        self.daemon = self._site.spawn("run", config_file=self._file)
