"""Runs one site of a batch as a process of its own.

A Dask worker gets this module by value, so it must import nothing of ours.
"""

import os
import subprocess
import sys
import time
from collections import deque
from contextlib import suppress

SUPERVISED = "SITETRAIL_SUPERVISED"
_TRIES_WHILE_IN_USE = 3  # the crawl of a lost worker takes a moment to end and let go of the folder

running: set["subprocess.Popen[bytes]"] = set()


def crawl_site(main: str, arguments: list[str]) -> tuple[int, str]:
    """The exit code and the last message. The crawl ends when its standard input closes, and so with us."""
    launcher = [main] if os.path.exists(main) else ["-m", "sitetrail"]
    for _ in range(_TRIES_WHILE_IN_USE):
        with subprocess.Popen(
            [sys.executable, *launcher, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=os.environ | {SUPERVISED: "1"},
            start_new_session=True,  # Ctrl-C reaches it once, through `stop_all`
        ) as process:
            assert process.stderr
            running.add(process)
            message = b"".join(deque(process.stderr, 1)).decode(errors="replace").strip()
            code = process.wait()
            running.discard(process)
        if "is in use by another crawl" not in message:
            break
        time.sleep(1)
    return code, message


def stop_all() -> None:
    for process in running.copy():
        with suppress(OSError, ValueError):
            os.write(process.stdin.fileno(), b"\n")  # type: ignore[union-attr]
