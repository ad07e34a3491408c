"""The time and memory of one whole command."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

CHECKOUT = Path(__file__).resolve().parents[1]
SITETRAIL = [sys.executable, str(CHECKOUT / "main.py")]
# Programs find this checkout's library, and have cached bytecode, as they do for users.
_ENVIRONMENT = os.environ | {"PYTHONPATH": str(CHECKOUT), "PYTHONDONTWRITEBYTECODE": ""}


class Measure(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s" + (f", {self.megabytes:.0f} MB" if self.megabytes else "")


def _megabytes(process: int) -> float:
    """The memory of a process and all below it, with shared pages counted once. 0 where there is no /proc."""
    try:
        own = int(Path(f"/proc/{process}/smaps_rollup").read_text().split("Pss:")[1].split()[0]) / 1024
        children = [path.read_text() for path in Path(f"/proc/{process}/task").glob("*/children")]
    except (OSError, IndexError):
        return 0
    return own + sum(_megabytes(int(child)) for child in " ".join(children).split())


def measure(command: list[str], folder: Path, codes: Container[int] = (0,)) -> Measure:
    samples, ended, start = [0.0], threading.Event(), time.perf_counter()
    with subprocess.Popen(
        command, cwd=folder, env=_ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as process:

        def watch() -> None:
            while not ended.wait(0.05):
                samples.append(_megabytes(process.pid))

        threading.Thread(target=watch).start()
        errors = process.communicate()[1]
        ended.set()
    if process.returncode not in codes:
        sys.exit(f"{' '.join(command)} ended with {process.returncode}:\n{errors.decode()}")
    return Measure(time.perf_counter() - start, max(samples))


def median(measures: list[Measure]) -> Measure:
    return sorted(measures)[len(measures) // 2]
