"""Commits: changes to several files that take effect together, or not at all.

A commit syncs the logs, then saves in the journal their sizes and what is about to happen to the lists,
and then does it. Recovery cuts the logs back to those sizes and finishes what the journal announced.
"""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import IO, Any

import orjson

from model.errors import CannotGoOn
from storage import files


@dataclass
class Notes:
    """What a pass remembers beside its URLs. It is saved with every commit."""

    home: str = ""  # where the seed led
    last_order: int = 0
    stale_records: bool = False
    reading: str = ""  # the content options of the records, or "mixed"
    sitemaps_waiting: list[str] = field(default_factory=list)
    sitemaps_read: dict[str, int] = field(default_factory=dict)
    sitemap_errors: dict[str, str] = field(default_factory=dict)
    duplicates: int = 0
    requests: int = 0
    retries: int = 0
    bytes: int = 0
    seconds: float = 0.0
    crawl_delay: float = 0.0
    slowdowns: int = 0
    ending: str = ""  # why the last run ended; empty while one runs, and after a kill
    finished: bool = False
    check: str = ""  # "running" or "done"


def damaged(path: Path, line: int | None = None) -> CannotGoOn:
    where, remedy = (f" at line {line}", "that line") if line else ("", "it")
    return CannotGoOn(f"{path} is damaged{where}: restore it, or delete {remedy}, and run again")


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.notes = Notes()
        self.sizes: dict[str, int] = {}  # at the last commit; empty if there is no journal
        self.vouches_for_lists = False  # whether a line that is missing from a list was deleted by hand
        self.queue_size = 0  # as our own writes have left it
        self._logs: dict[str, IO[bytes]] = {}
        self._lines: defaultdict[str, list[str]] = defaultdict(list)
        self._drafts: list[str] = []
        self._unfinished: dict[str, list[str]] = {}
        path = folder / files.JOURNAL
        try:
            self._load(orjson.loads(path.read_bytes()))
        except FileNotFoundError:
            pass
        except (ValueError, TypeError, KeyError, AttributeError):
            raise damaged(path) from None

    def _load(self, saved: dict[str, Any]) -> None:
        self.notes, blank = Notes(**saved["notes"]), Notes()
        self.sizes = {name: saved["sizes"][name] for name in files.LOGS}
        self._drafts, self._unfinished = list(saved["replacing"]), dict(saved["appending"])
        texts = [*self.notes.sitemaps_waiting, *self.notes.sitemap_errors.values()]
        sound = (
            all(type(getattr(self.notes, f.name)) is type(getattr(blank, f.name)) for f in fields(Notes))
            and all(type(n) is int and n >= 0 for n in (*self.sizes.values(), *self.notes.sitemaps_read.values()))
            and all(type(lines) is list and lines for lines in self._unfinished.values())
            and all(type(text) is str for lines in (texts, *self._unfinished.values()) for text in lines)
            and {*self._drafts} <= {*files.LISTS, *files.LOGS}
            and {*self._unfinished} <= {*files.LISTS}
        )
        if not sound:
            raise ValueError
        self.vouches_for_lists = True

    def recover(self) -> None:
        """Bring the files to the state of the last commit."""
        for name in self._drafts:
            draft, path = self.draft(name), self.folder / name
            if not draft.exists():
                continue
            if name in files.LISTS and path.exists() and path.stat().st_mtime > draft.stat().st_mtime:
                self.vouches_for_lists = False  # edited since the stop, and the edit must stand
                draft.unlink()
            else:
                draft.replace(path)
        for name, (before, *lines) in self._unfinished.items():
            self._finish_appending(self.folder / name, before, lines)
        for name, size in self.sizes.items():
            if files.size(self.folder / name) > size:
                os.truncate(self.folder / name, size)
        if self._drafts or self._unfinished:
            self._drafts, self._unfinished = [], {}
            self._save({})

    @staticmethod
    def _finish_appending(path: Path, before: str, lines: list[str]) -> None:
        """Drop the line that the stop tore and add those that it kept out. Edits made since then stand."""
        present = [line for _, line in files.read_lines(path)]
        place = len(present)
        if not before or before in present:
            place = present.index(before) + 1 if before else 0
            for line in lines:
                written = present[place].rstrip("\ufffd") if place < len(present) else None
                if written != line:
                    if written and line.startswith(written):
                        del present[place]
                    break
                place += 1
        held = set(present)
        present[place:place] = [line for line in lines if line not in held]
        with files.replacing(path, durable=True) as file:
            file.writelines(f"{line}\n".encode() for line in present)

    def write(self, log: str, data: bytes) -> None:
        """Append to a log. It counts from the next commit on."""
        (self._logs.get(log) or self._open(log)).write(data)

    def write_all(self, log: str, lines: Iterable[bytes]) -> None:
        (self._logs.get(log) or self._open(log)).writelines(lines)

    def _open(self, log: str) -> IO[bytes]:
        self._logs[log] = (self.folder / log).open("ab", buffering=files.BUFFER)
        return self._logs[log]

    def add_line(self, name: str, line: str) -> None:
        """Append to a list, at the next commit."""
        self._lines[name].append(line)

    def replace(self, name: str, content: Iterable[bytes]) -> None:
        """Replace a file at the next commit. `content` stands for the lines added so far, too."""
        self.flush()
        self._lines.pop(name, None)
        with files.create(self.draft(name)) as draft:
            draft.writelines(content)
            files.sync(draft)
        self._drafts.append(name)

    def draft(self, name: str) -> Path:
        """Where the replacement of a file waits for the commit."""
        return self.folder / files.STATE / f"{Path(name).name}.new"

    def flush(self) -> None:
        while self._logs:
            with self._logs.popitem()[1] as file:
                files.sync(file)

    def commit(self) -> None:
        self.flush()
        for name in files.LOGS:
            self.sizes[name] = files.size(self.draft(name) if name in self._drafts else self.folder / name)
        appending = {name: self._lines.pop(name) for name in files.LISTS if name in self._lines}
        self._save({name: [_last_line(self.folder / name), *lines] for name, lines in appending.items()})
        if not (appending or self._drafts):
            return
        if files.QUEUE in self._drafts:
            self.queue_size = files.size(self.draft(files.QUEUE))
        for name in self._drafts:
            self.draft(name).replace(self.folder / name)
        for name, lines in appending.items():
            written = append_lines(self.folder / name, lines, durable=True)
            self.queue_size += written if name == files.QUEUE else 0
        files.sync_folder(self.folder)
        self._drafts = []
        self._save({})

    def abandon(self) -> None:
        """Let go of the files after a failed write. The next recovery discards what was not committed."""
        while self._logs:
            with suppress(OSError):
                self._logs.popitem()[1].close()

    def _save(self, appending: dict[str, list[str]]) -> None:
        state = {"sizes": self.sizes, "replacing": self._drafts, "appending": appending, "notes": self.notes}
        with files.replacing(self.folder / files.JOURNAL, durable=True) as file:
            file.write(orjson.dumps(state, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


def append_lines(path: Path, lines: list[str], *, durable: bool = False) -> int:
    """Append whole lines, even if the file's last line has no end. Returns the bytes written."""
    with path.open("a+b") as file:
        file.seek(max(0, file.tell() - 1))
        gap = "" if file.read(1) in (b"", b"\n") else "\n"
        written = file.write((gap + "\n".join(lines) + "\n").encode())
        if durable:
            files.sync(file)
    return written


def _last_line(path: Path) -> str:
    with path.open("a+b") as file:
        file.seek(max(0, file.tell() - (1 << 16)))
        return file.read().rstrip().rpartition(b"\n")[2].decode(errors="replace").strip()
