"""One writer a folder. The system lets go of the lock however its holder ends."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sitetrail.model.errors import CannotGoOn
from sitetrail.storage import files

_PATIENCE = 0.5  # seconds; it covers the moment for which `status` holds the lock

if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
else:
    import fcntl

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _is_ours(descriptor: int) -> bool:
    try:
        _lock(descriptor)
    except (BlockingIOError, PermissionError):
        return False
    return True


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    with (folder / files.LOCK).open("ab") as file:
        give_up_at = time.monotonic() + _PATIENCE
        while not _is_ours(file.fileno()):
            if time.monotonic() > give_up_at:
                raise CannotGoOn(f"{folder} is in use by another crawl: wait for it, or stop it")
            time.sleep(0.02)
        yield


def is_in_use(folder: Path) -> bool:
    try:
        with (folder / files.LOCK).open("r+b") as file:
            return not _is_ours(file.fileno())
    except OSError:  # it has never run, or we may only read the folder
        return False
