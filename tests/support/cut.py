"""Runs sitetrail, and ends it like kill -9 in the middle of one chosen change to the disk.

usage: CUT_AT=N CUT_SHARE=0.5 python cut.py ARGUMENTS. Commits are made as often as can be.
"""

import io
import itertools
import os
import sys
from pathlib import Path

KILLED = 137
_changes = itertools.count(1)


def off(folder, site, change, share, *arguments):
    """Crawl until the chosen change. Their number depends on timing, and so no run gets past its last one."""
    env = {"CUT_AT": str(change), "CUT_SHARE": str(share)}
    folder.crawl(site, "-w", 2, *arguments, script=__file__, env=env, code=KILLED)


def _is_due():
    return next(_changes) == int(os.environ["CUT_AT"])


class _CutFile(io.FileIO):
    def write(self, data):
        if _is_due():
            super().write(data[: int(len(data) * float(os.environ["CUT_SHARE"]))])
            os._exit(KILLED)
        return super().write(data)


def _open(path, mode="r", buffering=-1, *details, **options):
    if mode in ("r", "rb"):
        return open(path, mode, buffering, *details, **options)
    file = _CutFile(path, mode)
    return file if buffering == 0 else (io.BufferedRandom if "+" in mode else io.BufferedWriter)(file, 512)


def _cut_before(event, arguments):
    is_last = event == "os.rename" and str(arguments[1]).endswith("127.0.0.1.json")
    if is_last or (event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.truncate") and _is_due()):
        os._exit(KILLED)


if __name__ == "__main__":
    sys.path[0], sys.dont_write_bytecode = str(Path(__file__).resolve().parents[2]), True
    from sitetrail import main
    from sitetrail.cli import program

    main.SECONDS_BETWEEN_COMMITS = 0
    Path.open = _open
    sys.addaudithook(_cut_before)
    program.main()
