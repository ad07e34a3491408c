"""One writer a folder. The system lets go of the lock however its holder ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from model.errors import CannotGoOn
from storage import files


class FolderInUse(CannotGoOn):
    pass


@contextmanager
def locked(folder: Path, patience: float = 0.5) -> Iterator[None]:
    """The patience covers the moment for which `status` holds the lock."""
    lock = FileLock(folder / files.LOCK)
    try:
        lock.acquire(timeout=patience)
    except Timeout:
        raise FolderInUse(f"{folder} is in use by another crawl: wait for it, or stop it") from None
    try:
        yield
    finally:
        lock.release()


def is_in_use(folder: Path) -> bool:
    if not (folder / files.LOCK).exists():
        return False
    try:
        with locked(folder, patience=0):
            return False
    except FolderInUse:
        return True
    except OSError:  # a folder that we may only read
        return False
