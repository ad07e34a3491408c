"""Commits: changes to several files that take effect together, or not at all.

A commit syncs the logs, then saves in the journal their sizes and what is about to happen to the lists,
and then does it. Recovery cuts the logs back to those sizes and finishes what the journal announced.
"""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO

from msgspec import json

from sitetrail.model.notes import Appending, Commit
from sitetrail.storage import files, lists
from sitetrail.storage.lines import damaged


def last_commit(folder: Path) -> Commit | None:
    path = folder / files.JOURNAL
    try:
        commit = json.decode(files.when_free(path, path.read_bytes), type=Commit)
    except FileNotFoundError:
        return None
    except ValueError:
        raise damaged(path) from None
    # The folder may come from someone else, and must not name a file of its choice.
    if {*commit.sizes, *commit.replacing, *commit.appending} - {*files.LISTS, *files.LOGS}:
        raise damaged(path)
    return commit


def save_commit(folder: Path, commit: Commit) -> None:
    with files.replacing(folder / files.JOURNAL, durable=True) as file:
        file.write(json.format(json.encode(commit)) + b"\n")


def draft_of(folder: Path, name: str) -> Path:
    """Where the replacement of a file waits for the commit."""
    return folder / files.STATE / f"{Path(name).name}.new"


class Journal:
    def __init__(self, folder: Path) -> None:
        saved = last_commit(folder)
        commit = saved or Commit()
        self.folder, self.notes = folder, commit.notes
        self.sizes = commit.sizes  # at the last commit; empty if there was none
        # Whether we know what we last wrote to the lists. Only then was a line that is missing deleted by hand.
        self.matches_lists = saved is not None
        self.queue_size = 0  # as our own writes have left it
        self._logs: dict[str, IO[bytes]] = {}
        self._lines: defaultdict[str, list[str]] = defaultdict(list)
        self._drafts, self._unfinished = commit.replacing, commit.appending

    def recover(self) -> None:
        """Bring the files to the state of the last commit."""
        for name in self._drafts:
            draft, path = self.draft(name), self.folder / name
            if not draft.exists():
                continue
            if name in files.LISTS and path.exists() and path.stat().st_mtime > draft.stat().st_mtime:
                self.matches_lists = False  # edited since the stop, and the edit must stand
                draft.unlink()
            else:
                files.rename(draft, path)
        for name, appending in self._unfinished.items():
            self._finish_appending(self.folder / name, appending.after, appending.lines)
        for name, size in self.sizes.items():
            has_grown = files.size(self.folder / name) > size
            if has_grown and not (name == files.PAGES and self._was_rewritten(name)):
                os.truncate(self.folder / name, size)
        if self._drafts or self._unfinished:
            self._drafts, self._unfinished = [], {}
            self._save({})

    def _was_rewritten(self, name: str) -> bool:
        """Whether a log is longer because another tool has saved it anew, and not because a run was cut off."""
        with (self.folder / name).open("rb") as file:
            file.seek(max(0, self.sizes[name] - 1))
            return bool(self.sizes[name]) and (bool(self.notes.ending) or file.read(1) != b"\n")

    @staticmethod
    def _finish_appending(path: Path, before: str, lines: list[str]) -> None:
        """Drop the line that the stop tore and add those that it kept out. Edits made since then stand.

        `lines` were to follow the line `before`. Say they were /a, /about and /b, and the file goes on with /a and /ab.
        Then /ab is the torn start of /about, and is replaced by /about and /b. Any other line was typed, and stays.
        """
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
            file.writelines(lists.encode(present))

    def write(self, log: str, data: bytes) -> None:
        """Append to a log. It counts from the next commit on."""
        (self._logs.get(log) or self._open(log)).write(data)

    def write_all(self, log: str, lines: Iterable[bytes]) -> None:
        (self._logs.get(log) or self._open(log)).writelines(lines)

    def _open(self, log: str) -> IO[bytes]:
        path = self.folder / log
        self._logs[log] = files.when_free(path, lambda: path.open("ab", buffering=files.BUFFER))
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
        return draft_of(self.folder, name)

    def flush(self) -> None:
        """Let a reader see what was added to the logs. Only a commit syncs it."""
        for file in self._logs.values():
            file.flush()

    def commit(self) -> None:
        while self._logs:
            with self._logs.popitem()[1] as file:
                files.sync(file)
        for name in files.LOGS:
            self.sizes[name] = files.size(self.draft(name) if name in self._drafts else self.folder / name)
        appending = {name: self._lines.pop(name) for name in files.LISTS if name in self._lines}
        self._save({name: Appending(_last_line(self.folder / name), lines) for name, lines in appending.items()})
        if not (appending or self._drafts):
            return
        # The commit has happened. If a stop cuts the rest short, `recover` finishes it.
        if files.QUEUE in self._drafts:
            self.queue_size = files.size(self.draft(files.QUEUE))
        for name in self._drafts:
            files.rename(self.draft(name), self.folder / name)
        for name, lines in appending.items():
            written = files.append_lines(self.folder / name, lines, durable=True)
            if name == files.QUEUE:
                self.queue_size += written
        files.sync_folder(self.folder)
        self._drafts = []
        self._save({})

    def abandon(self) -> None:
        """Let go of the files after a failed write. The next recovery discards what was not committed."""
        while self._logs:
            with suppress(OSError):
                self._logs.popitem()[1].close()

    def _save(self, appending: dict[str, Appending]) -> None:
        save_commit(self.folder, Commit(self.sizes, self._drafts, appending, self.notes))


def _last_line(path: Path) -> str:
    with files.open_to_append(path) as file:
        file.seek(max(0, file.tell() - (1 << 16)))
        return file.read().rstrip().rpartition(b"\n")[2].decode(errors="replace").strip()
