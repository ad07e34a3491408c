"""The project folder: it opens whole after any stop, and is kept in step with the crawl.

Only the main thread writes here. Nothing counts until `commit`, and a commit is whole or nothing.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path

from domain import Scope, identity
from model.errors import CannotGoOn
from model.outcomes import Entry, Lead, Page, Source, State
from model.settings import Settings
from storage import files, ledger, lists, passes, records
from storage.audit import audit
from storage.edits import Edits
from storage.frontier import LIST_OF, TYPED, Frontier
from storage.journal import Journal, append_lines
from storage.lock import locked
from storage.records import Record
from storage.spool import Spool

log = logging.getLogger("sitetrail")

MIXED = "mixed"
_STALE_LINES_TOLERATED = 1000


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold the folder for one run, with any half-done change of passes finished."""
    state = folder / files.STATE
    # A folder may come from someone else, and a link in it would take our writes elsewhere.
    for path in chain([state], map(folder.joinpath, files.ONE_PASS), state.rglob("*")):
        if path.is_symlink():
            raise CannotGoOn(f"{path} is a symbolic link: put the file itself in its place")
    state.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        passes.finish_promotion(folder)
        yield


class Project:
    """One pass over a site: its lists, its records, and the visits that wait to join them."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        (folder / files.STATE).mkdir(parents=True, exist_ok=True)
        self.folder, self.settings, self.scope = folder, settings, Scope(settings)
        self.journal = Journal(folder)
        self.notes = self.journal.notes
        self.frontier = Frontier(self.scope, self.journal)
        self.pages_size = 0

    def open(self, reading: str, deserves_retry: Callable[[Entry], bool], starts: list[str]) -> None:
        """Recover from the last stop, take in what was edited since, and queue the `starts` that are new.

        `reading` names the content options, so that no visit made with others is replayed.
        """
        self._recover()
        edits = Edits(self.frontier, self.journal, deserves_retry)
        edits.apply()
        for url in starts:
            self._start_at(url)

        def is_replayable(key: str) -> bool:
            return key not in edits.reopened and not isinstance(self.frontier.known.get(key), State)

        self.spool = Spool(self.folder / files.SPOOL, reading, is_replayable)
        self.notes.reading = reading if self.notes.reading == reading or not self.notes.last_order else MIXED
        self.notes.ending, self.notes.finished = "", False
        if self.notes.check == "done":
            self.notes.check = ""
        self._rewrite_queue()
        self._rewrite_failed_and_skipped(lambda: ledger.read(self.folder / files.LEDGER))
        self.journal.commit()
        self.pages_size = files.size(self.folder / files.PAGES)

    def _recover(self) -> None:
        self.journal.recover()
        if lost := audit(self.journal, with_text=not self.settings.no_text):
            log.warning(f"{self.folder} has lost the records of {lost:,} pages, which will be fetched again")
        elif not self.notes.ending and files.size(self.folder / files.LEDGER):
            self.journal.replace(files.LEDGER, ledger.latest_lines(self.folder / files.LEDGER))
            self.journal.commit()

    def _start_at(self, url: str) -> None:
        known = self.frontier.known.get(identity(url))
        if known is None or (known is State.SKIPPED and url != self.settings.seed):
            self.frontier.add(url, Lead(0, Source.SEED, ""))
            if self.frontier.lead(url):
                self.frontier.waiting.rotate(1)

    def add_records(self, page: Page, outline_head: Record, record_head: Record) -> None:
        self.journal.write(files.LINKS, records.join(outline_head, page.outline))
        if page.record:
            record = records.join(record_head, page.record)
            self.journal.write(files.PAGES, record)
            self.pages_size += len(record)

    def log_errors(self, lines: list[str]) -> None:
        append_lines(self.folder / files.ERRORS, lines)

    def commit(self) -> None:
        outweighed = self.frontier.stale_lines > max(self.frontier.counts[State.QUEUED], _STALE_LINES_TOLERATED)
        if self._take_in_late_edits() or outweighed:
            self._rewrite_queue()
        self.journal.commit()
        self.spool.tidy()

    def close(self, ending: str, *, finished: bool) -> None:
        """Commit, and leave every file without stale lines."""
        self._take_in_late_edits()
        self._rewrite_queue()
        self.journal.commit()  # now, or a line that is typed during the compaction would be overwritten
        self.notes.ending, self.notes.finished = ending, finished and not self.frontier.counts[State.QUEUED]
        self.frontier.known = {}  # compaction needs the memory
        self.journal.replace(files.LEDGER, ledger.latest_lines(self.folder / files.LEDGER))
        compacted = self.journal.draft(files.LEDGER)
        self._rewrite_failed_and_skipped(lambda: ledger.read_compacted(compacted))
        if self.notes.stale_records:
            orders = {entry.order for entry in ledger.read_compacted(compacted)}
            for name in (files.LINKS, files.PAGES):
                if (self.folder / name).exists():
                    self.journal.replace(name, records.lines(self.folder / name, orders))
            self.notes.stale_records = False
        self.journal.commit()
        self.spool.close(keep=not finished)

    def abandon(self) -> None:
        """Stop without another write. What was not committed is still in the spool."""
        self.journal.abandon()

    def _take_in_late_edits(self) -> bool:
        """Lines that were added to queue.txt during the run must not be lost when it is rewritten."""
        if files.size(self.folder / files.QUEUE) == self.journal.queue_size:
            return False
        queue = lists.UrlList(self.folder / files.QUEUE, self.scope)
        for url in map(self.scope.clean, queue):
            if identity(url) not in self.frontier.known:
                self.frontier.add(url, TYPED)
        for _, text in queue.invalid:
            self.frontier.add_invalid(text, TYPED)
        return True

    def _rewrite_queue(self) -> None:
        self.journal.replace(files.QUEUE, lists.encode(self.frontier.queue()))
        self.frontier.stale_lines = 0

    def _rewrite_failed_and_skipped(self, entries: Callable[[], Iterator[Entry]]) -> None:
        for state in (State.FAILED, State.SKIPPED):
            listed = entries() if self.frontier.counts[state] else ()
            self.journal.replace(LIST_OF[state], lists.encode(lists.line_of(e) for e in listed if e.state == state))


def take_in_edits(folder: Path, settings: Settings) -> None:
    """Bring the ledger up to date with the lists, and change nothing else."""
    project = Project(folder, settings)
    before = replace(project.notes)
    project.open(before.reading, lambda _: False, [])
    project.notes.check = before.check
    project.close(before.ending or "it was killed", finished=before.finished)
