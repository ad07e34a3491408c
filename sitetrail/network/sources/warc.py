"""WARC files: a transport that answers from one, and one that keeps what another transport answers."""

import gzip
import hashlib
import io
import re
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.client import responses
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

from warcio.archiveiterator import ArchiveIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeaders, StatusAndHeadersParserException
from warcio.warcwriter import WARCWriter

from sitetrail.domain import Scope, identity, web_url
from sitetrail.model import VERSION
from sitetrail.model.errors import UsageError
from sitetrail.model.outcomes import PASSING_FAULTS, Fault, NotArchived, Status
from sitetrail.model.settings import Settings
from sitetrail.network.sources.transport import Reply, Request, Transport

_SENT = "Sitetrail-Request-Digest"  # tells apart the answers that one address gave to several POSTs
_NOT_KEPT = {"set-cookie", "set-cookie2", "cookie", "authorization", "authentication-info", "proxy-authenticate"}
_FRAMING = {"content-length", "content-encoding", "transfer-encoding"}  # a body is kept decoded
_NO_ANSWER = ("304", "206")
_DAMAGE = (ArchiveLoadFailed, StatusAndHeadersParserException, zlib.error, EOFError, ValueError, AttributeError)
_PIECE = 1 << 16
# The time or a random number, which a script adds to get past caches, and so is never the same again.
_CACHE_BUSTER = re.compile(r"(?i)(?<=[?&])(?:(_|cb|nocache|rand)=\d{13}|(\w{1,7})=0\.\d{15,})(?=[& ]|$)")


class RecordSpan(NamedTuple):
    offset: int
    size: int
    is_good: bool  # a passing fault never replaces an answer that is


class Kept(NamedTuple):
    key: str
    record: bytes  # one gzip member
    is_good: bool


def key_of(url: str, body: bytes | None = None) -> str:
    return f"{identity(url)} {hashlib.sha256(body).hexdigest()}" if body else identity(url)


def index(path: Path) -> dict[str, RecordSpan]:
    """Where the last answer of each request is. A file that is cut short gives what it has."""
    places: dict[str, RecordSpan] = {}
    by_digest: dict[str, RecordSpan] = {}
    with path.open("rb") as file:
        records: Any = ArchiveIterator(file)
        try:
            for record in records:
                headers, http = record.rec_headers, record.http_headers
                url, status = web_url(headers["WARC-Target-URI"] or ""), http.get_statuscode() if http else ""
                if not (url and status.isdigit()) or status in _NO_ANSWER:
                    continue
                key, digest = " ".join(filter(None, (identity(url), headers[_SENT]))), headers["WARC-Payload-Digest"]
                place = RecordSpan(
                    records.get_record_offset(), records.get_record_length(), status not in PASSING_FAULTS
                )
                if record.rec_type == "revisit" and status.startswith("2"):  # its body is in an earlier record
                    place = by_digest.get(digest, place._replace(size=0))
                elif status.startswith("2"):
                    by_digest[digest] = place
                if place.size and not record.raw_stream.limit and (place.is_good or key not in places):
                    places[key] = place
        except _DAMAGE as error:
            if "non-chunked" in str(error):
                raise UsageError(f"{path} was compressed as a whole: mend it with `warcio recompress`") from None
            if not places:
                raise UsageError(f"{path} is not a WARC file") from None
    return places


class Archive:
    """Only the index is held in memory."""

    is_local, has_robots = True, False

    def __init__(self, path: Path, scope: Scope) -> None:
        self._path, self._places = path, index(path)
        for key, place in list(self._places.items()):  # another tool may have kept a session id or a tracking tag
            self._places.setdefault(scope.clean(key), place)
            self._places.setdefault(_without_cache_buster(key), place)

    @contextmanager
    def open(self, request: Request) -> Iterator[Reply]:
        key = key_of(request.url, request.body)
        place = self._places.get(key) or self._places.get(_without_cache_buster(key))
        if place is None:
            raise NotArchived
        try:
            with self._path.open("rb") as file:
                file.seek(place.offset)
                record = next(ArchiveIterator(file))
                status, read = int(record.http_headers.get_statuscode()), record.content_stream().read
                if record.rec_headers["WARC-Truncated"] and status < 300:
                    read = _refuse
                fields = [(name, value.encode().decode("latin-1")) for name, value in record.http_headers.headers]
                yield Reply(request.url, status, fields, read)
        except (*_DAMAGE, StopIteration):
            raise Fault(Status.CONNECTION_ERROR, "its record in the archive is damaged") from None


def _without_cache_buster(key: str) -> str:
    return _CACHE_BUSTER.sub(r"\1\2=*", key) if "?" in key else key


def _refuse(_size: int) -> bytes:
    raise Fault(Status.TOO_LARGE, "the archive has only its start")


class Recorder:
    """Makes a record of each answer, for the main thread to write. Requests are not kept, since they hold secrets."""

    def __init__(self, settings: Settings, scope: Scope) -> None:
        self._settings, self._scope = settings, scope
        self._secret_names = _NOT_KEPT | {header.partition(":")[0].strip().lower() for header in settings.header}
        self._kept: SimpleQueue[Kept] = SimpleQueue()

    def around(self, transport: Transport) -> Transport:
        return _Recorded(transport, self)

    def take(self) -> list[Kept]:
        return [self._kept.get() for _ in range(self._kept.qsize())]

    @contextmanager
    def open(self, transport: Transport, request: Request) -> Iterator[Reply]:
        """The site's own files are kept whole, though the crawl itself has no use for their bodies."""
        is_own = request.url in self._scope
        with transport.open(
            request._replace(method="GET") if is_own and request.method == "HEAD" else request
        ) as reply:
            pieces: list[bytes] = []
            read = reply.read
            reply.read = lambda size: pieces.append(piece := read(size)) or piece  # type: ignore[func-returns-value]
            yield reply
            is_whole = pieces[-1:] == [b""] or (is_own and self._read_rest(reply))
        if str(reply.status) not in _NO_ANSWER:
            record = self._record(request, reply, b"".join(pieces), is_whole=is_whole)
            self._kept.put(Kept(key_of(request.url, request.body), record, str(reply.status) not in PASSING_FAULTS))

    def _read_rest(self, reply: Reply) -> bool:
        """Whether it came to its end, within the limits of a page and half of the time."""
        left, stop_at = self._settings.max_page_bytes, time.monotonic() + self._settings.timeout / 2
        is_stream = reply.length is None and reply.media_type.startswith(("audio/", "video/", "text/event-stream"))
        with suppress(Exception):  # the answer has been judged by its head, and stands
            while not is_stream and (reply.length or 0) <= self._settings.max_page_bytes and left > 0:
                if not (piece := reply.read(_PIECE)):
                    return True
                left = left - len(piece) if time.monotonic() < stop_at else 0
        return False

    def _record(self, request: Request, reply: Reply, body: bytes, *, is_whole: bool) -> bytes:
        fields = [(n, v) for n, v in reply.fields if n.lower() not in (*self._secret_names, *_FRAMING, "location")]
        fields = [(name, value) for name, value in fields if name.isascii() and " " not in name]
        fields += [("Location", reply.location)] * bool(reply.location) + [("Content-Length", str(len(body)))]
        http = StatusAndHeaders(f"{reply.status} {responses.get(reply.status, 'Other')}", fields, "HTTP/1.1")
        more = {_SENT: key_of(request.url, request.body).rpartition(" ")[2]} if request.body else {}
        more |= {} if is_whole else {"WARC-Truncated": "length"}
        details = {"payload": io.BytesIO(body), "length": len(body), "http_headers": http, "warc_headers_dict": more}
        return _member(lambda writer: writer.create_warc_record(request.url, "response", **details))


class _Recorded:
    def __init__(self, transport: Transport, recorder: Recorder) -> None:
        self.is_local, self.has_robots = transport.is_local, transport.has_robots
        self._transport, self._recorder = transport, recorder

    def open(self, request: Request) -> Any:
        return self._transport.open(request) if request.is_trial else self._recorder.open(self._transport, request)


def opening_record(name: str) -> bytes:
    about = {"software": f"sitetrail/{VERSION}", "format": "WARC File Format 1.1"}
    return _member(lambda writer: writer.create_warcinfo_record(name, about))


def _member(make: Callable[[Any], Any]) -> bytes:
    """warcio's own compression is the slowest there is, for a few bytes in a hundred."""
    writer = WARCWriter(buffer := io.BytesIO(), gzip=False, warc_version="1.1")
    writer.write_record(make(writer))
    return gzip.compress(buffer.getvalue(), 4, mtime=0)
