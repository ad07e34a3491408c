"""The names of the folder's files, and the ways in which any file is read and written."""

import errno
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TextIO, TypeVar

from sitetrail.model.encoding import encoding_of

QUEUE = "queue.txt"
CRAWLED = "crawled.txt"
FAILED = "failed.txt"
SKIPPED = "skipped.txt"
PAGES = "pages.jsonl"
ERRORS = "errors.log"
PROJECT = "project.toml"
BROKEN = "broken.csv"
ARCHIVE = "archive.warc.gz"
HISTORY = "history.csv"
EXTRACTED = "extracted.csv"

STATE = "state"
LEDGER = "state/ledger.jsonl"
OUTLINES = "state/outlines.jsonl"
LISTED = "state/listed.jsonl"
GAINS = "state/gains.jsonl"
FRAME = "state/frame.jsonl"
CHECKED = "state/checked.jsonl"
SPOOL = "state/spool.jsonl"
ANSWERS = "state/answers.bin"
JOURNAL = "state/commit.json"
LOCK = "state/lock"

LISTS = (QUEUE, FAILED, SKIPPED, CRAWLED)  # in the order written: a page is marked crawled last
LOGS = (LEDGER, OUTLINES, LISTED, GAINS, FRAME, PAGES)  # only we write these, and the journal knows their sizes
ONE_PASS = (*LISTS, *LOGS, ERRORS, CHECKED, SPOOL, ANSWERS, JOURNAL)

BUFFER = 1 << 18

T = TypeVar("T")
SYSTEM: str = sys.platform  # tests set it, to try what other systems do
PATIENCE = 10.0  # seconds, for another program to let go of a file
_CANNOT_SYNC_A_FOLDER = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.EBADF, errno.EACCES)


def size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def open_text(path: Path) -> TextIO:
    """Open a file that a person may have saved, in whatever encoding their editor chose."""
    encoding = encoding_of(path.read_bytes())
    codec = {"utf-8": "utf-8-sig", "utf-16-le": "utf-16", "utf-16-be": "utf-16"}.get(encoding, encoding)
    return path.open(encoding=codec, errors="replace")


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The numbered lines of a list, less blank lines and comments. A missing list is empty."""
    if not path.exists():
        return
    with open_text(path) as file:
        for number, line in enumerate(file, 1):
            line = line.strip()
            if line and line[0] != "#":
                yield number, line


def sync(file: IO[Any]) -> None:
    """On macOS the data may stay in the drive's cache until the next durable `replacing` or `sync_folder`."""
    file.flush()
    os.fsync(file.fileno())


def _sync_drive(descriptor: int) -> None:
    """macOS empties the drive's cache only on request. That is slow, and covers every file synced before."""
    if sys.platform != "win32" and SYSTEM == "darwin":
        import fcntl

        with suppress(OSError):  # a network share does not know the request
            fcntl.fcntl(descriptor, getattr(fcntl, "F_FULLFSYNC"))  # noqa: B009 - other systems lack the name
            return
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    """Make renames and new names survive a power cut. Windows has no such call, nor has every file system."""
    if SYSTEM == "win32":
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        _sync_drive(descriptor)
    except OSError as error:
        if error.errno not in _CANNOT_SYNC_A_FOLDER:
            raise
    finally:
        os.close(descriptor)


def when_free(path: Path, use: Callable[[], T]) -> T:
    """Windows refuses to move or replace a file that is open: for a moment in `status`, or for good in Excel."""
    give_up_at = time.monotonic() + PATIENCE
    while SYSTEM == "win32":
        with suppress(PermissionError):
            return use()
        if time.monotonic() > give_up_at:
            raise PermissionError(errno.EACCES, "it is open in another program, or read-only", str(path))
        time.sleep(0.05)
    return use()


def rename(source: Path, destination: Path) -> None:
    when_free(destination if destination.exists() else source, lambda: source.replace(destination))


def open_to_append(path: Path) -> IO[bytes]:
    return when_free(path, lambda: path.open("a+b"))


def append_lines(path: Path, lines: list[str], *, durable: bool = False) -> int:
    """Append whole lines, even if the file's last line has no end. Returns the bytes written."""
    with open_to_append(path) as file:
        file.seek(max(0, file.tell() - 1))
        gap = "" if file.read(1) in (b"", b"\n") else "\n"
        written = file.write((gap + "\n".join(lines) + "\n").encode())
        if durable:
            sync(file)
    return written


def create(path: Path) -> IO[bytes]:
    """A new, empty file. A link that stands in its place is removed, not followed."""
    path.unlink(missing_ok=True)
    return path.open("xb", buffering=BUFFER)


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[IO[bytes]]:
    """Write a file that appears whole or not at all."""
    draft = path.with_name(f".{path.name}.new")
    try:
        with create(draft) as file:
            yield file
            if durable:
                file.flush()
                _sync_drive(file.fileno())
        rename(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    if durable:
        sync_folder(path.parent)
