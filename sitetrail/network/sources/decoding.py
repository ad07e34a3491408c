"""Undoes the compression that a Content-Encoding header names, for answers from the network and from archives alike."""

import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import urllib3

from sitetrail.model.outcomes import Fault, Status

Read = Callable[[int], bytes]

SAMPLE_SIZE = 512
_PIECE = 1 << 16
_MOST_CODINGS = 5
_ZSTD_PIECE = 256  # zstandard takes no limit on its output, and this much input gives at most 8 MB
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")


def is_known_to_urllib3(coding: str) -> bool:
    return coding.lower() in urllib3.HTTPResponse.CONTENT_DECODERS


def looks_like_text(sample: bytes) -> bool:
    """Compressed data has a control character in about every tenth byte."""
    return not _CONTROL_BYTE.search(sample)


def read_decoded(response: urllib3.HTTPResponse, size: int) -> bytes:
    """For a coding that urllib3 knows."""
    piece = response.read(size, decode_content=True)
    if not piece and response.tell() and not _is_at_its_end(response._decoder):
        raise cut_short()
    return piece


def _is_at_its_end(decoder: Any) -> bool:
    """urllib3 checks the length that was announced, but not that a compressed stream came to its end."""
    stream: Any = getattr(decoder, "_obj", None)
    if hasattr(stream, "is_finished"):  # Brotli
        return bool(stream.is_finished())
    has_whole_gzip_member = bool(getattr(decoder, "_state", 0))
    return has_whole_gzip_member or getattr(stream, "eof", True)


def decoded(read: Read, codings: str, *, is_text: bool) -> Read:
    """Reads a body with its `codings` undone, such as "gzip, br". What it returns raises `Fault` if that fails."""
    names = re.findall(r"[^\s,]+", codings.lower())
    if len(names) > _MOST_CODINGS:
        return as_stream(_failing(_undecodable(codings))).read
    for name in reversed(names):  # they are listed in the order in which they were applied
        if name == "zstd":
            pieces = _without_zstd(read)
        elif is_known_to_urllib3(name):
            pieces = _through_urllib3(read, name)
        elif is_text and name != "identity":
            pieces = _only_if_text(read, name)
        else:
            continue
        read = as_stream(pieces).read
    return read


def _through_urllib3(read: Read, coding: str) -> Iterator[bytes]:
    body: Any = as_stream(pieces_of(read))
    response = urllib3.HTTPResponse(body, {"Content-Encoding": coding}, preload_content=False)
    try:
        yield from pieces_of(partial(read_decoded, response))
    except urllib3.exceptions.DecodeError:
        raise _undecodable(coding) from None


def _without_zstd(read: Read) -> Iterator[bytes]:
    """urllib3 has zstd only from Python 3.14 on, or with a backport that every crawl would then import."""
    import zstandard

    decompressor = zstandard.ZstdDecompressor()
    frame = None
    for piece in pieces_of(read, _ZSTD_PIECE):
        while piece:
            if frame is None or frame.eof:
                frame = decompressor.decompressobj()
            try:
                yield frame.decompress(piece)
            except zstandard.ZstdError:
                raise _undecodable("zstd") from None
            piece = frame.unused_data
    if frame and not frame.eof:
        raise cut_short()


def _only_if_text(read: Read, coding: str) -> Iterator[bytes]:
    """Some servers put "utf-8" or "none" into the header, and browsers show such a page as it is."""
    sample = read(SAMPLE_SIZE)
    if not looks_like_text(sample):
        raise _undecodable(coding)
    yield sample
    yield from pieces_of(read)


def _failing(fault: Fault) -> Iterator[bytes]:
    yield b""
    raise fault


def _undecodable(coding: str) -> Fault:
    return Fault(Status.CONNECTION_ERROR, f"the body cannot be decoded as {coding[:40]}")


def cut_short() -> Fault:
    return Fault(Status.CONNECTION_ERROR, "the body was cut short")


def pieces_of(read: Read, size: int = _PIECE) -> Iterator[bytes]:
    return iter(partial(read, size), b"")


def as_stream(pieces: Iterator[bytes]) -> io.BufferedReader:
    """A file that takes pieces from the iterator only as they are read."""
    return io.BufferedReader(_PieceReader(pieces))


class _PieceReader(io.RawIOBase):
    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = filter(None, pieces)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._rest:
            self._rest = memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size] = self._rest[:size]
        self._rest = self._rest[size:]
        return size
