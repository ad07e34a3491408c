"""Settings of glibc's memory allocator. Only a process that is sitetrail's own may change them."""

import sys
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_SPARE_BYTES = 8 << 20


def share_one_heap() -> None:
    """glibc gives each thread a heap, which keeps the largest page that it has held. Ours take turns, and need one."""
    _tell_allocator(_M_ARENA_MAX, 1)


def keep_spare_memory() -> None:
    """glibc would give the model's arrays back to the system after each page, and fetch them again for the next."""
    _tell_allocator(_M_MMAP_THRESHOLD, _SPARE_BYTES // 2)
    _tell_allocator(_M_TRIM_THRESHOLD, _SPARE_BYTES)


def _tell_allocator(option: int, value: int) -> None:
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):  # another C library
            import ctypes

            ctypes.CDLL(None).mallopt(option, value)
