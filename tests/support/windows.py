"""Runs sitetrail on Linux under Windows' rule for files: what any process has open cannot be moved or deleted.

usage: PATCH='{"sitetrail.storage.files.SYSTEM": "win32"}' python windows.py ARGUMENTS
"""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path


def _open_files():
    for process in {os.getpid(), os.getppid()}:  # the test stands for the other programs
        for link in Path(f"/proc/{process}/fd").iterdir():
            with suppress(OSError):
                if link.is_file():
                    yield link.readlink()


def _refuse_if_open(event, arguments):
    if event in ("os.rename", "os.remove"):
        *paths, folder = arguments[:3] if event == "os.rename" else arguments
        for path in paths:
            touched = Path(f"/proc/self/fd/{folder}" if folder >= 0 else "", path).resolve()
            if any(held.is_relative_to(touched) for held in _open_files()):
                raise PermissionError(errno.EACCES, "Access is denied", str(paths[0]))


if __name__ == "__main__":
    from patched import launch

    sys.addaudithook(_refuse_if_open)
    launch()
