"""Runs one site of a batch as a process of its own.

A Dask worker gets this module by value, so it must import nothing of ours.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from typing import Any

SUPERVISED = "SITETRAIL_SUPERVISED"  # holds the arguments, which other users could read on a command line
FAREWELL = b"\0"  # a crawl's last byte. On Windows a killed one exits 1, like one that found broken links
_CANNOT_GO_ON = 3
_TRIES_WHILE_IN_USE = 3  # the crawl of a lost worker takes a moment to end and let go of the folder
_CREATE_NEW_PROCESS_GROUP = 0x200


def crawl_site(main: str, arguments: list[str], go_on: str) -> tuple[int | None, str]:
    """The exit code and the last message. It stops cleanly once the file `go_on` is gone, and at once when we are."""
    outcome: tuple[int | None, str] = None, "not started"
    for _ in range(_TRIES_WHILE_IN_USE):
        if os.path.exists(go_on):
            outcome = _run([main] if os.path.exists(main) else ["-m", "sitetrail"], arguments, go_on)
        if "is in use by another crawl" not in outcome[1]:
            break
        time.sleep(1)
    return outcome


def _apart_from_terminal() -> dict[str, Any]:
    """So that a Ctrl-C reaches the crawl once, through us. A second would stop it at once."""
    return {"creationflags": _CREATE_NEW_PROCESS_GROUP} if sys.platform == "win32" else {"start_new_session": True}


def _run(launcher: list[str], arguments: list[str], go_on: str) -> tuple[int, str]:
    process: Any = subprocess.Popen(
        [sys.executable, *launcher],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=os.environ | {SUPERVISED: json.dumps(arguments), "PYTHONIOENCODING": "utf-8"},
        **_apart_from_terminal(),
    )
    with process:
        last: deque[bytes] = deque(maxlen=5)
        listener = threading.Thread(target=last.extend, args=[process.stderr], daemon=True)
        listener.start()
        while listener.is_alive() and os.path.exists(go_on):
            listener.join(0.1)
        with suppress(OSError):  # it has ended
            os.write(process.stdin.fileno(), b"\n" * listener.is_alive())
        listener.join()
        return _outcome(process.wait(), b"".join(last))


def _outcome(code: int, text: bytes) -> tuple[int, str]:
    said = text.replace(FAREWELL, b"").decode(errors="replace").strip().rpartition("\n")[2]
    if code < 0:
        return code, f"its process was killed ({signal.strsignal(-code)}); run again to resume"
    if code == 0 or FAREWELL in text:
        return code, said
    return _CANNOT_GO_ON, f"its process was killed or crashed (exit {code}); run again to resume. {said}"
