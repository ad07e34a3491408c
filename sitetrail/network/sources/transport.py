"""What a place that answers come from has to do: a request in, and a status, headers and a body out."""

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Protocol
from urllib.parse import quote

from msgspec import Struct

from sitetrail.model.outcomes import Fault, Status
from sitetrail.model.settings import MEGABYTE

Fields = list[tuple[str, str]]  # header lines, with their bytes read as Latin-1

_CHUNK = 1 << 20
_ASCII = bytes(range(0x21, 0x7F))
_MARKUP = re.compile(rb"(\xef\xbb\xbf)?\s*<[!a-zA-Z]")


class Request(Struct, frozen=True):
    method: str
    url: str
    headers: dict[str, str]
    body: bytes | None = None
    is_trial: bool = False  # --warc keeps no record of it: a test of the site, a trial visit or a preflight


class Reply:
    """An answer whose head has arrived. Its body is downloaded only if it is asked for."""

    def __init__(
        self, url: str, status: int, fields: Fields, read: Callable[[int], bytes], length: int | None = None
    ) -> None:
        """`read` gives up to so many bytes of the body, decompressed. `length` is what was announced."""
        self.url, self.status, self.fields, self.read, self.length = url, status, fields, read, length
        self.headers = {name.lower(): value for name, value in reversed(fields)}  # the first of each name
        self.received = 0  # bytes, as they travelled
        self.file = ""  # of a build folder

    def every(self, name: str) -> list[str]:
        return [value for field, value in self.fields if field.lower() == name] if name in self.headers else []

    @property
    def is_good(self) -> bool:
        return self.status // 100 == 2 or self.status == 304

    @property
    def location(self) -> str:
        """As in a browser, the header's bytes are escaped as they are, whatever their encoding."""
        return quote(self.headers.get("location", "").encode("latin-1", "replace"), _ASCII)

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].partition(",")[0].strip().lower()

    def chunks(self, limit: int) -> Iterator[bytes]:
        """The body, until it passes the limit."""
        size = 0
        while chunk := self.read(_CHUNK):
            yield chunk[: limit - size]
            size = self.received = size + len(chunk)
            if size > limit:
                raise _too_large(limit)

    def body(self, limit: int) -> bytes:
        if (self.length or 0) > limit:
            raise _too_large(limit)
        return b"".join(self.chunks(limit))


def starts_like_markup(body: bytes) -> bool:
    return _MARKUP.match(body) is not None


def is_text_type(content_type: str) -> bool:
    return not content_type or content_type.startswith("text/") or "xml" in content_type


def _too_large(limit: int) -> Fault:
    return Fault(Status.TOO_LARGE, f"larger than {limit / MEGABYTE:g} MB")


class Transport(Protocol):
    is_local: bool  # it reads from disk, so requests need neither pauses nor retries
    has_robots: bool

    def open(self, request: Request) -> AbstractContextManager[Reply]:
        """Raises `Fault`, also while the body is being read."""
