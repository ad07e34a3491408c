"""The command as a user runs it, and the folder that it leaves."""

import csv
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
IMPATIENT = {"sitetrail.network.outage.PATIENCE": 1}
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
needs_chromium = pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium on PATH")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")


def start(*arguments, cwd, env=None, script=None, patch=None, **options):
    """`patch` gives constants of the program other values, by their dotted names."""
    script = script or (Path(__file__).with_name("patched.py") if patch else ROOT / "main.py")
    inherited = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    return subprocess.Popen(
        [sys.executable, script, *map(str, arguments)],
        cwd=cwd,
        env=inherited | {"PYTHONIOENCODING": "utf-8", "PATCH": json.dumps(patch or {})} | (env or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        **options,
    )


def finish(process, code=0):
    """Wait for a process, and hold it to its exit code. `code=None` takes any."""
    try:
        process.out, process.said = process.communicate(timeout=120)
    finally:
        process.kill()
    assert "Traceback" not in process.said, process.said
    assert code in (None, process.returncode), f"exit {process.returncode}: {process.said}"
    return process


def run(*arguments, code=0, **options):
    return finish(start(*arguments, **options), code)


def wait_until(condition, seconds=60):
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up, "waited in vain"
        time.sleep(0.005)


def descendants(pid):
    children = [int(n) for path in Path(f"/proc/{pid}/task").glob("*/children") for n in _read(path).split()]
    return [process for child in children for process in (child, *descendants(child))]


def command_line(pid):
    """Empty for a process that has ended."""
    return _read(Path(f"/proc/{pid}/cmdline"))


def _read(path):
    try:
        return path.read_text()
    except OSError:
        return ""


class Folder:
    """A project folder. What it reads comes without the site's origin, so that tests can speak in paths."""

    def __init__(self, path):
        self.path, self.origin = path, ""

    def __truediv__(self, name):
        return self.path / name

    def start(self, site, *arguments, seed="/", **options):
        self.origin = site.origin
        return start(site.origin + seed, "-p", self.path, *arguments, cwd=self.path.parent, **options)

    def crawl(self, site, *arguments, code=0, **options):
        return finish(self.start(site, *arguments, **options), code)

    def resume(self, *arguments, **options):
        return run(self.path, *arguments, cwd=self.path.parent, **options)

    def ask(self, command, *arguments, **options):
        return run(command, self.path, *arguments, cwd=self.path.parent, **options)

    def export(self, format_, *arguments):
        return self.short(self.ask("export", "--format", format_, *arguments).out)

    def short(self, text):
        return text.replace(self.origin + "/", "/")

    def text(self, name):
        return self.short((self / name).read_text("utf-8")) if (self / name).exists() else ""

    def lines(self, name):
        return self.text(name).splitlines()

    def write(self, name, *paths):
        self.path.mkdir(exist_ok=True)
        (self / name).write_text("".join(f"{self.origin}{path}\n" for path in paths), "utf-8")

    def rows(self, name="results.csv"):
        return [tuple(row) for row in csv.reader(self.text(name).splitlines(keepends=True))][1:]

    @property
    def statuses(self):
        return {row[0]: row[1] for row in self.rows()}

    @property
    def skipped(self):
        return dict(line.split("\t") for line in self.lines("skipped.txt"))

    @property
    def broken(self):
        return [row[:3] for row in self.rows("broken.csv")]

    @property
    def content(self):
        return json.loads(self.text("127.0.0.1.json"))

    @property
    def records(self):
        records = [json.loads(line) for line in self.text("pages.jsonl").split("\n") if line]
        assert len({record["url"] for record in records}) == len(records), "a page has two records"
        return {record["url"]: record for record in records}

    def outcome(self):
        """All that must be the same, however a crawl was timed or stopped."""
        names = "queue.txt", "crawled.txt", "failed.txt", "skipped.txt", "results.csv", "127.0.0.1.json"
        records = [record | {"duration_ms": 0, "attempts": 0} for record in self.records.values()]
        return {name: self.text(name) for name in names} | {"records": records}

    def files(self):
        return {
            path.relative_to(self.path).as_posix(): path.read_bytes() for path in self.path.rglob("*") if path.is_file()
        }

    def holds(self, secret):
        return any(secret.encode() in content for content in self.files().values())
