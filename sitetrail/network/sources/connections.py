"""What requests cannot be told to do: guard the address, bound the whole answer, read a head as browsers do."""

import http.client
import re
import socket
import threading
import time
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from urllib3.connection import HTTPConnection
from urllib3.util.connection import create_connection

from sitetrail.network.sources.guard import Guard
from sitetrail.network.sources.transport import Fields

_TICK = 0.05
_SECONDS_AN_ADDRESS = 5  # before the host's next address is tried
_MOST_LINES, _LONGEST_LINE = 1000, 1 << 16
_STATUS_LINE = re.compile(rb"\s*HTTP/1\.([01]) +([1-9]\d\d)(?!\d)")
_FRAMING = ("content-length", "transfer-encoding", "content-encoding", "connection")
_BLANK = " \t\r\n"  # str.strip would also take the bytes 85 and A0, in which UTF-8 letters end


class Exchange:
    """One request with its answer, and the socket that they use."""

    _of_thread = threading.local()

    def __init__(self, seconds: float) -> None:
        self.deadline = time.monotonic() + seconds
        self.socket: Any = None
        self.expired = self.has_connected = self.has_answer = False
        self.fields: Fields = []
        self._of_thread.exchange = self

    @classmethod
    def current(cls) -> "Exchange":
        """The one that this thread is busy with. urllib3 has no way to hand it down to the connection."""
        exchange: Exchange = cls._of_thread.exchange
        return exchange

    @property
    def was_stale(self) -> bool:
        """Whether it failed on a connection that the server had given up while we kept it."""
        return self.socket is not None and not (self.has_connected or self.has_answer or self.expired)

    def cut(self) -> None:
        self.expired = True
        # The plain socket is shut, because the shutdown of TLS is not safe while another thread reads.
        with suppress(OSError, TypeError):
            socket.socket.shutdown(getattr(self.socket, "socket", self.socket), socket.SHUT_RDWR)


class Deadlines:
    """Cuts each exchange whose time is up. A socket's timeout bounds only silence, and a server may trickle."""

    def __init__(self) -> None:
        self._running: set[Exchange] = set()
        self._closed, self._starting = threading.Event(), threading.Lock()
        self._watchdog: threading.Thread | None = None

    def add(self, exchange: Exchange) -> None:
        if self._watchdog is None:
            self._start_watchdog()
        self._running.add(exchange)

    def remove(self, exchange: Exchange) -> None:
        self._running.discard(exchange)
        exchange.socket = None

    def _start_watchdog(self) -> None:
        with self._starting:
            if self._watchdog is None:
                watchdog = threading.Thread(target=self._watch, daemon=True)
                watchdog.start()
                self._watchdog = watchdog

    def _watch(self) -> None:
        while not self._closed.wait(_TICK):
            now = time.monotonic()
            for exchange in self._running.copy():
                if exchange.deadline < now:
                    exchange.cut()

    def close(self) -> None:
        self._closed.set()
        for exchange in self._running.copy():
            exchange.cut()
        if self._watchdog:
            self._watchdog.join()


def read_head(stream: Any) -> tuple[int, int, Fields]:
    """The minor version, the status and the headers. A malformed line is passed over, and hides no other."""
    line = stream.readline(_LONGEST_LINE)
    if line.isspace():  # left over from the answer before
        line = stream.readline(_LONGEST_LINE)
    if not (start := _STATUS_LINE.match(line)):
        raise http.client.HTTPException("the answer is not HTTP" if line else "the server closed the connection")
    fields: Fields = []
    for _ in range(_MOST_LINES):
        text = stream.readline(_LONGEST_LINE).decode("latin-1")
        name, colon, value = text.partition(":")
        if text[-1:] != "\n":
            break
        if text in ("\r\n", "\n"):
            return int(start[1]), int(start[2]), fields
        if text[0] in " \t" and fields:
            fields[-1] = fields[-1][0], f"{fields[-1][1]} {text.strip(_BLANK)}"
        elif colon:
            fields.append((name.strip(_BLANK), value.strip(_BLANK)))
    raise http.client.HTTPException("the head of the answer is cut short, or too long")


class _Response(http.client.HTTPResponse):
    def __init__(self, sock: Any, debuglevel: int = 0, method: str | None = None, url: str | None = None) -> None:
        super().__init__(sock, debuglevel, method, url)
        self._is_head = method == "HEAD"

    def begin(self) -> None:
        """http.client stops at a malformed header, takes 103 Early Hints for the answer, and is five times as slow."""
        exchange, self.status = Exchange.current(), 100
        exchange.has_answer = bool(self.fp.peek(1))
        while self.status < 200:  # 100 Continue and 103 Early Hints come before the answer
            minor, self.status, exchange.fields = read_head(self.fp)
        framing = {key: value.lower() for name, value in exchange.fields if (key := name.lower()) in _FRAMING}
        self.version, self.reason = 10 + minor, ""
        self.headers = self.msg = http.client.HTTPMessage()
        connection = framing.pop("connection", "")
        for name, value in framing.items():  # urllib3 needs no others
            self.msg.set_raw(name, value)
        length = framing.get("content-length", "").partition(",")[0].strip()  # a proxy may have doubled it
        has_body = not (self._is_head or self.status in (204, 304))
        self.chunked = has_body and "chunked" in framing.get("transfer-encoding", "")
        self.chunk_left = None
        if not has_body:
            self.length = 0
        elif length.isdecimal() and not self.chunked:
            self.length = int(length)
        else:
            self.length = None
        # HTTP/1.1 keeps a connection unless it says otherwise, and HTTP/1.0 closes it.
        is_kept = "close" not in connection if minor == 1 else "keep-alive" in connection
        ends_by_closing = self.length is None and not self.chunked
        self.will_close = ends_by_closing or not is_kept


class Dialler:
    """Connects to an address that the guard allows, and tries last what has not worked before."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._dead: set[str] = set()
        self._prefers_ipv4 = False

    def connect(self, host: str, port: int, deadline: float, options: Any) -> socket.socket:
        addresses = sorted(
            self._guard.addresses(host), key=lambda a: (a in self._dead, self._prefers_ipv4 and ":" in a)
        )
        for address in addresses[:-1]:
            try:
                seconds = min(_SECONDS_AN_ADDRESS, (deadline - time.monotonic()) / 2)
                return create_connection((address, port), max(seconds, _TICK), socket_options=options)
            except OSError:
                self._dead.add(address)
                if ":" in address:  # a network that fails IPv6 for one host mostly does for all
                    self._prefers_ipv4 = True
        return create_connection((addresses[-1], port), max(deadline - time.monotonic(), _TICK), socket_options=options)


class Connection(HTTPConnection):
    """Mixed into the connection class of each pool."""

    dialler: Dialler | None = None  # none on the way to a proxy, which the user chose
    response_class = _Response

    def _new_conn(self) -> socket.socket:
        exchange = Exchange.current()
        exchange.has_connected = True
        if self.dialler:
            connected = self.dialler.connect(self.host, self.port, exchange.deadline, self.socket_options)
            connected.settimeout(self.timeout)
        else:
            connected = super()._new_conn()
        exchange.socket = connected
        return connected

    def connect(self) -> None:
        super().connect()
        self.is_verified = True  # as far as the user wants it. urllib3 would print a warning under --insecure

    def putrequest(self, method: str, url: str, skip_host: bool = False, skip_accept_encoding: bool = False) -> None:
        """The adapter has escaped the target once more, to carry it unchanged past urllib3's re-quoting."""
        Exchange.current().socket = self.sock
        super().putrequest(method, unquote(url), skip_host, skip_accept_encoding)
