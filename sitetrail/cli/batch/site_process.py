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

SiteResult = tuple[int | None, str]  # the exit code, if it was started, and its last message

SUPERVISED = "SITETRAIL_SUPERVISED"  # holds the arguments, which other users could read on a command line
FAREWELL = b"\0"  # a crawl's last byte. On Windows a killed one exits 1, like one that found broken links
_CANNOT_GO_ON = 3
_TRIES_WHILE_IN_USE = 3  # the crawl of a lost worker takes a moment to end and let go of the folder
_CREATE_NEW_PROCESS_GROUP = 0x200


def crawl_site(main_py: str, arguments: list[str], go_on: str) -> SiteResult:
    """The crawl stops cleanly once the file `go_on` is gone, and at once when this process is."""
    program = [main_py] if os.path.exists(main_py) else ["-P", "-m", "sitetrail"]
    outcome: SiteResult = None, "not started"
    for _ in range(_TRIES_WHILE_IN_USE):
        if os.path.exists(go_on):
            outcome = _run(program, arguments, go_on)
        if "is in use by another crawl" not in outcome[1]:
            break
        time.sleep(1)
    return outcome


def _apart_from_terminal() -> dict[str, Any]:
    """So that a Ctrl-C reaches the crawl once, through us. A second would stop it at once."""
    return {"creationflags": _CREATE_NEW_PROCESS_GROUP} if sys.platform == "win32" else {"start_new_session": True}


def _run(program: list[str], arguments: list[str], go_on: str) -> tuple[int, str]:
    process: Any = subprocess.Popen(
        [sys.executable, *program],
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
        if listener.is_alive():
            with suppress(OSError):  # it has just ended
                os.write(process.stdin.fileno(), b"\n")  # asks it to stop
        listener.join()
        return _outcome(process.wait(), b"".join(last))


def _outcome(code: int, text: bytes) -> tuple[int, str]:
    said = text.replace(FAREWELL, b"").decode(errors="replace").strip().rpartition("\n")[2]
    if code < 0:
        return code, f"its process was killed ({signal.strsignal(-code)}); run again to resume"
    if code == 0 or FAREWELL in text:
        return code, said
    return _CANNOT_GO_ON, f"its process was killed or crashed (exit {code}); run again to resume. {said}"
