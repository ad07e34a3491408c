"""--warc: a transport that makes a record of each answer which another transport gives."""

import gzip
import io
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from http.client import responses
from queue import SimpleQueue
from typing import Any, NamedTuple

from msgspec.structs import replace
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from sitetrail.domain import Scope
from sitetrail.model import VERSION
from sitetrail.model.settings import Settings
from sitetrail.network.sources.transport import Fields, Reply, Request, Transport
from sitetrail.network.sources.warc.records import (
    FRAMING_HEADERS,
    PARTIAL_STATUSES,
    REQUEST_DIGEST,
    is_good,
    key_of,
    request_digest,
)

_SECRETS = {"set-cookie", "set-cookie2", "cookie", "authorization", "authentication-info", "proxy-authenticate"}
_ENDLESS_TYPES = ("audio/", "video/", "text/event-stream")
_PIECE = 1 << 16
_GZIP_LEVEL = 4  # warcio's own 9 is much slower, and saves only a few bytes in a hundred


class NewRecord(NamedTuple):
    key: str
    record: bytes  # one gzip member
    is_good: bool


class Recorder:
    """The workers make the records, and the main thread takes and writes them. Requests hold secrets, and get none."""

    def __init__(self, settings: Settings, scope: Scope) -> None:
        self._settings, self._scope = settings, scope
        typed_headers = {header.partition(":")[0].strip().lower() for header in settings.header}
        # A body is kept decoded, and Location is written anew.
        self._left_out = _SECRETS | typed_headers | FRAMING_HEADERS | {"location"}
        self._new: SimpleQueue[NewRecord] = SimpleQueue()

    def around(self, transport: Transport) -> Transport:
        return _RecordedTransport(transport, self)

    def take(self) -> list[NewRecord]:
        return [self._new.get() for _ in range(self._new.qsize())]

    @contextmanager
    def open(self, transport: Transport, request: Request) -> Iterator[Reply]:
        """The site's own files are kept whole, though the crawl itself has no use for their bodies."""
        is_own = request.url in self._scope
        if is_own and request.method == "HEAD":
            request = replace(request, method="GET")
        with transport.open(request) as reply:
            body = _BodyCopy(reply)
            yield reply
            if is_own and not body.is_whole:
                self._read_rest(reply)
        if reply.status not in PARTIAL_STATUSES:
            digest = request_digest(request.method, request.body)
            record = self._record(request.url, digest, reply, body)
            self._new.put(NewRecord(key_of(request.url, digest), record, is_good(reply.status)))

    def _read_rest(self, reply: Reply) -> None:
        """Within the size limit of a page, and half of the time limit."""
        bytes_left = self._settings.max_page_bytes
        stop_at = time.monotonic() + self._settings.timeout / 2
        is_stream = reply.length is None and reply.media_type.startswith(_ENDLESS_TYPES)
        if is_stream or (reply.length or 0) > bytes_left:
            return
        with suppress(Exception):  # the answer has been judged by its head, and that verdict stands
            while bytes_left >= 0 and time.monotonic() < stop_at and (piece := reply.read(_PIECE)):
                bytes_left -= len(piece)

    def _record(self, url: str, digest: str, reply: Reply, body: "_BodyCopy") -> bytes:
        payload = b"".join(body.pieces)
        status_line = f"{reply.status} {responses.get(reply.status, 'Other')}"
        head = _VerbatimHead(status_line, self._fields(reply, len(payload)), "HTTP/1.1")
        warc_headers = {}
        if digest:
            warc_headers[REQUEST_DIGEST] = digest
        if not body.is_whole:
            warc_headers["WARC-Truncated"] = "length"
        writer = _RecordWriter()
        return writer.as_gzip_member(
            writer.create_warc_record(
                url, "response", io.BytesIO(payload), len(payload), warc_headers_dict=warc_headers, http_headers=head
            )
        )

    def _fields(self, reply: Reply, length: int) -> Fields:
        fields = [
            (name, value.replace("\r", "").replace("\n", ""))
            for name, value in reply.fields
            if name.lower() not in self._left_out and name.isascii() and " " not in name
        ]
        if reply.location:
            fields.append(("Location", reply.location))
        return [*fields, ("Content-Length", str(length))]


class _RecordedTransport:
    def __init__(self, transport: Transport, recorder: Recorder) -> None:
        self.is_local, self.has_robots = transport.is_local, transport.has_robots
        self._transport, self._recorder = transport, recorder

    def open(self, request: Request) -> AbstractContextManager[Reply]:
        if request.is_trial:
            return self._transport.open(request)
        return self._recorder.open(self._transport, request)


class _BodyCopy:
    """Keeps whatever is read of a reply's body."""

    def __init__(self, reply: Reply) -> None:
        self.pieces: list[bytes] = []
        self.is_whole = False
        self._read = reply.read
        self._has_failed = False
        reply.read = self._read_and_keep

    def _read_and_keep(self, size: int) -> bytes:
        try:
            piece = self._read(size)
        except Exception:
            self._has_failed = True
            raise
        self.pieces.append(piece)
        self.is_whole = not piece and not self._has_failed
        return piece


class _VerbatimHead(StatusAndHeaders):  # type: ignore[misc]
    """warcio escapes a header that is not ASCII, which changes its meaning, and fails at some. This keeps its bytes."""

    def to_ascii_bytes(self, filter_func: Any = None) -> bytes:
        return str(self.to_str(filter_func)).encode("latin-1", "replace") + b"\r\n"


class _RecordWriter(WARCWriter):  # type: ignore[misc]
    def __init__(self) -> None:
        self._buffer = io.BytesIO()
        super().__init__(self._buffer, gzip=False, warc_version="1.1")

    def as_gzip_member(self, record: Any) -> bytes:
        self.write_record(record)
        return gzip.compress(self._buffer.getvalue(), _GZIP_LEVEL, mtime=0)


def opening_record(file_name: str) -> bytes:
    about = {"software": f"sitetrail/{VERSION}", "format": "WARC File Format 1.1"}
    writer = _RecordWriter()
    return writer.as_gzip_member(writer.create_warcinfo_record(file_name, about))
