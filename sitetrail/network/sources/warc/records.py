"""What the writer and the readers of records share: the key of a request, and the HTTP message inside a record."""

import hashlib
import re
import zlib
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from warcio.archiveiterator import WARCIterator
from warcio.exceptions import ArchiveLoadFailed
from warcio.statusandheaders import StatusAndHeadersParserException

from sitetrail.domain import identity
from sitetrail.model.outcomes import PASSING_FAULTS
from sitetrail.network.sources.transport import Fields

# Our archives hold no requests. This header of a response says what was asked, if that was not a plain GET.
REQUEST_DIGEST = "Sitetrail-Request-Digest"
FRAMING_HEADERS = {"content-length", "content-encoding", "transfer-encoding"}
PARTIAL_STATUSES = (206, 304)  # they say nothing without an earlier answer
# What warcio and zlib raise at bytes that are no record.
DAMAGE = (ArchiveLoadFailed, StatusAndHeadersParserException, zlib.error, EOFError, ValueError, AttributeError)

_STATUS_LINE = re.compile(rb"\S+ +(\d{3})\b")
_LONGEST_LINE = 1 << 16
_MOST_HEADERS = 1000


class Head(NamedTuple):
    """Of an HTTP response."""

    status: int
    fields: Fields

    def get(self, name: str) -> str:
        return ", ".join(value for field, value in self.fields if field.lower() == name)

    @property
    def announced_length(self) -> int:
        """0 if it announces none."""
        length = self.get("content-length")
        return int(length) if length.isdecimal() and not self.get("transfer-encoding") else 0


def request_digest(method: str, body: bytes | None) -> str:
    """Tells apart the requests for one address. It is empty for a GET."""
    if body:
        return hashlib.sha256(body).hexdigest()
    return "" if method == "GET" else method


def key_of(url: str, digest: str = "") -> str:
    """Under this an archive knows the answer to a request."""
    return f"{identity(url)} {digest}" if digest else identity(url)


def is_good(status: int) -> bool:
    """Whether an answer is no passing fault. A passing fault never replaces a good answer."""
    return str(status) not in PASSING_FAULTS


def records_in(file: IO[bytes]) -> Any:
    """warcio's iterator. HTTP heads are left to `read_head`, because warcio does not keep their bytes as they are."""
    return WARCIterator(file, no_record_parse=True)


def read_head(record: Any) -> Head | None:
    """Leaves the record's stream at the start of the body. None if the record holds no response."""
    if record.rec_type == "resource":  # a file as it is, with no HTTP around it
        return Head(200, [("Content-Type", record.content_type)] if record.content_type else [])
    while status_line := _STATUS_LINE.match(record.raw_stream.readline(_LONGEST_LINE)):
        head = Head(int(status_line[1]), read_fields(record.raw_stream))
        if head.status >= 200:  # early hints and "100 Continue" come before the real answer
            return head
    return None


def read_fields(stream: IO[bytes]) -> Fields:
    fields: Fields = []
    for line in _header_lines(stream):
        name, colon, value = line.partition(":")
        if fields and line.startswith((" ", "\t")):  # it continues the line before
            fields[-1] = fields[-1][0], fields[-1][1] + " " + line.lstrip(" \t")
        elif colon:
            fields.append((name.rstrip(" \t"), value.lstrip(" \t")))
    return fields


def _header_lines(stream: IO[bytes]) -> Iterator[str]:
    for _ in range(_MOST_HEADERS):
        line = stream.readline(_LONGEST_LINE).rstrip()
        if not line:
            return
        yield line.decode("latin-1")
