"""What requests cannot be told to do: guard the address, bound the whole answer, send a URL as written."""

import http.client
import socket
import threading
import time
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from urllib3.connection import HTTPConnection
from urllib3.util.connection import create_connection

from network.guard import Guard

_TICK = 0.05
_SECONDS_AN_ADDRESS = 5  # before the host's next address is tried

http.client._MAXHEADERS = 1000  # type: ignore[attr-defined]  # sites do set more than 100 cookies


class Deadline:
    """Cuts one thread's connection when its time is up. A socket timeout only bounds silence."""

    _current = threading.local()
    _running: set["Deadline"] = set()  # noqa: RUF012 - shared with the watchdog on purpose
    _watchdog: threading.Thread | None = None

    def __init__(self, seconds: float) -> None:
        self.at = time.monotonic() + seconds
        self.socket: Any = None
        self.expired = False

    def __enter__(self) -> "Deadline":
        if Deadline._watchdog is None:
            Deadline._watchdog = threading.Thread(target=self._watch, daemon=True)
            Deadline._watchdog.start()
        self._current.deadline = self
        self._running.add(self)
        return self

    def __exit__(self, *_: object) -> None:
        self._running.discard(self)
        self.socket = None

    @classmethod
    def current(cls) -> "Deadline":
        deadline: Deadline = cls._current.deadline
        return deadline

    @classmethod
    def _watch(cls) -> None:
        while True:
            time.sleep(_TICK)
            now = time.monotonic()
            for deadline in cls._running.copy():
                if deadline.at < now:
                    deadline.expired = True
                    # Past the TLS layer, whose own shutdown is not safe beside a read.
                    with suppress(OSError, TypeError):
                        socket.socket.shutdown(getattr(deadline.socket, "socket", deadline.socket), socket.SHUT_RDWR)


class _Response(http.client.HTTPResponse):
    def _read_status(self) -> tuple[str, int, str]:
        """http.client reads past a 100, but takes 103 Early Hints for the answer."""
        version, status, reason = super()._read_status()  # type: ignore[misc]
        return version, 100 if status in (102, 103) else status, reason


class Connection(HTTPConnection):
    """Mixed into the connection class of each pool."""

    guard: Guard | None = None  # none on the way to a proxy, which the user chose
    response_class = _Response

    def _new_conn(self) -> socket.socket:
        deadline = Deadline.current()
        connected = self._connect(self.guard.addresses(self._dns_host), deadline) if self.guard else super()._new_conn()
        deadline.socket = connected
        return connected

    def _connect(self, addresses: list[str], deadline: Deadline) -> socket.socket:
        for address in addresses[:-1]:
            with suppress(OSError):
                return self._connect_to(address, min(_SECONDS_AN_ADDRESS, (deadline.at - time.monotonic()) / 2))
        return self._connect_to(addresses[-1], deadline.at - time.monotonic())

    def _connect_to(self, address: str, seconds: float) -> socket.socket:
        connected = create_connection((address, self.port), max(seconds, _TICK), socket_options=self.socket_options)
        connected.settimeout(self.timeout)
        return connected

    def putrequest(self, method: str, url: str, skip_host: bool = False, skip_accept_encoding: bool = False) -> None:
        """The adapter has escaped the target once more, to carry it unchanged past urllib3's re-quoting."""
        Deadline.current().socket = self.sock
        super().putrequest(method, unquote(url), skip_host, skip_accept_encoding)
