"""The transport that answers from an archive. Only the index is held in memory."""

import io
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from sitetrail.domain import Scope
from sitetrail.model.outcomes import Fault, NotArchived, Status
from sitetrail.network.sources import decoding
from sitetrail.network.sources.transport import Reply, Request, is_text_type, starts_like_markup
from sitetrail.network.sources.warc.files import warc_files
from sitetrail.network.sources.warc.index import Capture, index
from sitetrail.network.sources.warc.records import (
    DAMAGE,
    FRAMING_HEADERS,
    Head,
    key_of,
    read_head,
    records_in,
    request_digest,
)

# The time or a random number, which a script adds to get past caches, and so is never the same again.
_CACHE_BUSTER = re.compile(r"(?i)(?<=[?&])(?:(_|cb|nocache|rand)=\d{13}|(\w{1,7})=0\.\d{15,})(?=[& ]|$)")
_CHUNK_SIZE = re.compile(rb"([0-9a-fA-F]{1,12})[ \t]*(?:;[^\n]*)?\r?\n")
_PIECE = 1 << 16


class Archive:
    is_local, has_robots = True, False

    def __init__(self, source: Path, scope: Scope) -> None:
        with ExitStack() as temporary:
            self._answers = index(warc_files(source, temporary))
            self._temporary = temporary.pop_all()
        for key, capture in list(self._answers.items()):  # another tool may have kept a session id or a tracking tag
            url, _, digest = key.partition(" ")
            self._answers.setdefault(key_of(scope.clean(url), digest), capture)
            self._answers.setdefault(_without_cache_buster(key), capture)

    def close(self) -> None:
        self._temporary.close()

    @contextmanager
    def open(self, request: Request) -> Iterator[Reply]:
        capture = self._answer_to(request)
        try:
            with ExitStack() as files:
                yield _reply(request.url, capture, files)
        except (*DAMAGE, StopIteration, OSError):
            raise Fault(Status.CONNECTION_ERROR, "its record in the archive is damaged") from None

    def _answer_to(self, request: Request) -> Capture:
        keys = [key_of(request.url, request_digest(request.method, request.body))]
        if request.method == "HEAD":  # the answer to a GET serves too
            keys.insert(0, key_of(request.url))
        found = [self._answers.get(key) or self._answers.get(_without_cache_buster(key)) for key in keys]
        if not any(found):
            raise NotArchived
        return max(filter(None, found), key=lambda capture: capture.date)


def _without_cache_buster(key: str) -> str:
    return _CACHE_BUSTER.sub(r"\1\2=*", key) if "?" in key else key


def _reply(url: str, capture: Capture, files: ExitStack) -> Reply:
    """A revisit record has its own head, and takes from its original the body and what describes that."""
    holder = capture.original or capture
    stored_head, stored_body = _open_record(holder, files)
    head = stored_head
    if capture.original and capture.status:
        head = _open_record(capture, files)[0]
    fields = [(name, value) for name, value in head.fields if name.lower() not in FRAMING_HEADERS]
    if not head.get("content-type") and stored_head.get("content-type"):
        fields.append(("Content-Type", stored_head.get("content-type")))
    if stored_head.announced_length:
        fields.append(("Content-Length", str(stored_head.announced_length)))
    if head.status >= 300:
        pieces = _what_there_is(_body(stored_head, stored_body))
    else:
        pieces = _body(stored_head, stored_body, is_whole=holder.is_whole)
    return Reply(url, head.status, fields, decoding.as_stream(pieces).read)


def _open_record(capture: Capture, files: ExitStack) -> tuple[Head, IO[bytes]]:
    file = files.enter_context(capture.file.open())
    file.seek(capture.offset)
    record = next(records_in(file))
    head = read_head(record)
    if head is None:
        raise ValueError("the file has changed since it was indexed")
    return head, record.raw_stream


def _body(head: Head, stored: IO[bytes], *, is_whole: bool = True) -> Iterator[bytes]:
    """Decoded as from the network. But some tools store a body decoded and keep its headers, so those are tested."""
    if not is_whole:
        raise Fault(Status.TOO_LARGE, "the archive has only its start")
    transfer_codings = head.get("transfer-encoding").lower()
    codings = f"{head.get('content-encoding')} {transfer_codings.replace('chunked', '')}".strip(" ,")
    # A compressed stream shows by itself where it ends.
    body = decoding.as_stream(_at_least(0 if codings else head.announced_length, stored))
    if "chunked" in transfer_codings and _CHUNK_SIZE.match(body.peek()):
        body = decoding.as_stream(_without_chunks(body))
    read: decoding.Read = body.read
    media_type = head.get("content-type").lower()
    if codings and not _is_decoded(body.peek()[: decoding.SAMPLE_SIZE], media_type):
        read = decoding.decoded(read, codings, is_text=is_text_type(media_type))
    yield from decoding.pieces_of(read)


def _is_decoded(sample: bytes, media_type: str) -> bool:
    if media_type.startswith("application/pdf"):
        return sample.startswith(b"%PDF-")
    starts_plainly = starts_like_markup(sample) or ("html" not in media_type and sample[:4].isascii())
    return starts_plainly and decoding.looks_like_text(sample)


def _at_least(length: int, stored: IO[bytes]) -> Iterator[bytes]:
    for piece in decoding.pieces_of(stored.read):
        length -= len(piece)
        yield piece
    if length > 0:
        raise decoding.cut_short()


def _without_chunks(body: io.BufferedReader) -> Iterator[bytes]:
    """Each chunk is a line with its size, so many bytes, and a line end. One of size 0 is the last."""
    while size_line := _CHUNK_SIZE.match(body.readline(_PIECE)):
        left = int(size_line[1], 16)
        if not left:
            return
        while left and (piece := body.read(min(left, _PIECE))):
            left -= len(piece)
            yield piece
        body.readline(2)
    raise decoding.cut_short()


def _what_there_is(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """The status of a redirect or an error stands, whatever has become of its body."""
    try:
        yield from pieces
    except Fault:
        return
