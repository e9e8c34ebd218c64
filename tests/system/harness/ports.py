"""Loopback ports that no other process can be given."""

import socket


class Port:
    """Holds a port bound but not listening, until `close`.

    The kernel hands a bound port to nobody else, yet lets a server that sets SO_REUSEADDR listen
    on it. So the port stays ours across that server's restarts, and refuses connections between.
    """

    def __init__(self) -> None:
        self._socket = socket.socket()
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._socket.bind(("127.0.0.1", 0))
        self.number: int = self._socket.getsockname()[1]

    def close(self) -> None:
        self._socket.close()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
