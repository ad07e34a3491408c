"""The project folder: it opens whole after any stop, and is kept in step with the crawl.

Every write of the crawl's state comes through here, from the main thread. A pass is one crawl of the site from its
seed; a refresh makes a new one. Beside the four lists, such as queue.txt and crawled.txt, a pass has three things:

- The *ledger* says in which list we left each URL. Where a list differs from it, a person has edited the list, and
  the list wins. So a crawled URL may linger in queue.txt until that is rewritten, and is still not fetched again.
- The *journal* makes the writes to the lists, the ledger and the records count only from the next `commit` on, which
  takes effect whole or not at all.
- The *spool* holds the visits that no commit covers yet. It is written at once, and read back after a kill.
"""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from typing import TypeVar

from sitetrail.domain import Policy, identity
from sitetrail.model.answers import Entry, Listing
from sitetrail.model.errors import CannotGoOn
from sitetrail.model.notes import CheckState, Work
from sitetrail.model.outcomes import TYPED, Referral, Source, State
from sitetrail.model.pages import Outline, Page, Visit
from sitetrail.model.settings import Settings
from sitetrail.storage import files, ledger, lines, lists, passes
from sitetrail.storage.edits import Edits
from sitetrail.storage.frontier import LIST_OF, Frontier
from sitetrail.storage.journal import Journal
from sitetrail.storage.lock import locked
from sitetrail.storage.project_file import ProjectFile
from sitetrail.storage.repair import repair
from sitetrail.storage.spool import Spool

T = TypeVar("T")
log = logging.getLogger("sitetrail")

MIXED = "mixed"  # in place of the hash of the content options, if the records were made with several
_STALE_LINES_TOLERATED = 1000


@contextmanager
def claimed(folder: Path, settings: Settings) -> Iterator[None]:
    """Hold the folder for one run, in today's format and with any half-done change of passes finished."""
    state = folder / files.STATE
    # A folder may come from someone else, and a link in it would take our writes elsewhere.
    for path in chain([state], map(folder.joinpath, files.ONE_PASS), state.rglob("*")):
        if path.is_symlink():
            raise CannotGoOn(f"{path} is a symbolic link: put the file itself in its place")
    state.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        if passes.may_be_older(folder):
            from sitetrail.storage.format_1 import migrate

            migrate(folder, settings)
        passes.finish_promotion(folder)
        ProjectFile.of(settings, folder).save(folder)
        yield


class Project:
    """One pass over a site: its lists, its records, and the visits that wait to join them."""

    def __init__(self, folder: Path, settings: Settings, policy: Policy) -> None:
        (folder / files.STATE).mkdir(parents=True, exist_ok=True)
        self.folder, self.settings, self.policy = folder, settings, policy
        self._journal = Journal(folder)
        self._notes = self._journal.notes
        self.site_notes, self.sitemap_notes = self._notes.site, self._notes.sitemaps
        if settings.accept_losses:  # the pages that worked before are no test for a wall now
            self.site_notes.controls.clear()
        self.frontier = Frontier(policy, self._journal)
        self.pages_size = 0  # of pages.jsonl
        self.shells = 0  # pages of this run that came empty, to be filled by JavaScript

    def open(self, deserves_retry: Callable[[Entry], bool], starts: list[str]) -> None:
        """Recover from the last stop, take in what was edited since, and queue the `starts` that are new."""
        options_hash = self.settings.options_hash()
        reopened = self._take_in_edits(deserves_retry)
        for url in starts:
            known = self.frontier.state(url)
            if known is None or (known is State.SKIPPED and url != self.settings.seed):
                self.frontier.add(url, Referral(0, Source.SEED), first=True)

        def is_replayable(visit: Visit) -> bool:
            """Whether a visit that a stopped run has saved can stand for a request of this run."""
            is_open = self.frontier.state(visit.url) in (None, State.QUEUED) and identity(visit.url) not in reopened
            return is_open and visit.options_hash == options_hash

        self.spool = Spool(self.folder / files.SPOOL, is_replayable)
        notes = self._notes
        has_other_records = notes.last_record_id > 0 and notes.options_hash != options_hash
        notes.options_hash = MIXED if has_other_records else options_hash
        notes.ending, notes.finished, notes.asked_to_refresh = "", False, self.settings.refresh
        if not (notes.started_at or notes.last_record_id):
            notes.started_at = datetime.now(UTC)
        if notes.check is CheckState.DONE:
            notes.check = CheckState.NONE
        self.frontier.rewrite_queue_file()
        self._rewrite_failed_and_skipped(self.entries)
        self._journal.commit()
        self.pages_size = files.size(self.folder / files.PAGES)

    def catch_up(self) -> None:
        """In place of `open`: bring the ledger up to date with the lists, and change nothing else."""
        self._take_in_edits(lambda _: False)
        self.frontier.rewrite_queue_file()
        self._compact()

    def _take_in_edits(self, deserves_retry: Callable[[Entry], bool]) -> set[str]:
        """Returns the keys of the URLs that were settled, and wait again now."""
        self._recover()
        edits = Edits(self.frontier, self._journal, self.policy, deserves_retry)
        edits.apply(self.settings.former_depth)
        if self._notes.query not in ("", self.settings.query):
            self._add_what_query_had_dropped()
        self._notes.query = self.settings.query
        return edits.reopened

    def _recover(self) -> None:
        journal, notes = self._journal, self._notes
        journal.recover()
        if repaired := repair(journal, with_text=not self.settings.no_text):
            notes.last_record_id, notes.stale_records = max(notes.last_record_id, repaired.last_record_id), True
            journal.commit()
            if repaired.lost:
                log.warning(f"{self.folder} has lost the records of {repaired.lost:,} pages; they are fetched again")
        elif not notes.ending and files.size(self.folder / files.LEDGER):  # killed, and so not compacted
            journal.replace(files.LEDGER, ledger.latest_lines(self.folder / files.LEDGER))
            journal.commit()

    def _add_what_query_had_dropped(self) -> None:
        """After a change of --query, links that were one URL before may be several now."""
        depths = {entry.record_id: entry.depth for entry in self.entries()}
        clean = self.policy.scope.clean
        for page in self.read_log(files.OUTLINES, Outline):
            if page.record_id in depths:
                referral = Referral(depths[page.record_id] + 1, Source.LINK, page.url)
                for url in page.respelled:
                    self.frontier.add_new(clean(url), referral)
        for listing in self.read_log(files.LISTED, Listing):
            referral = Referral(1, Source.SITEMAP, listing.sitemap)
            for url in listing.urls:
                self.frontier.add_new(clean(url), referral)

    def entries(self) -> Iterator[Entry]:
        self._journal.flush()
        return ledger.read(self.folder / files.LEDGER)

    def read_log(self, name: str, kind: type[T]) -> Iterator[T]:
        """The lines of one of `files.LOGS`, with those that this run has added."""
        self._journal.flush()
        return lines.read(self.folder / name, kind)

    def append_to_log(self, name: str, value: object) -> None:
        self._journal.write(name, lines.encode(value))

    def replace_log(self, name: str, content: Iterable[bytes], *, at_once: bool = False) -> None:
        """Unless `at_once`, it takes effect at the next commit, and nothing may be added to that log before."""
        self._journal.replace(name, content)
        if at_once:
            self._journal.commit()

    def add_page(self, page: Page, visit: Visit, referral: Referral) -> int:
        """Save a page's outline and record, with how it was reached, and return their id."""
        *hops, last = visit.answers
        self._notes.last_record_id += 1
        record_id = self._notes.last_record_id
        page.outline.url, page.outline.record_id = last.url, record_id
        self.append_to_log(files.OUTLINES, page.outline)
        if record := page.record:
            record.url, record.requested_url, record.redirects = last.url, visit.url, [hop.url for hop in hops]
            record.depth, record.source, record.found_on = referral.depth, referral.source, referral.found_on or None
            record.record_id, record.attempts, record.duration_ms = record_id, last.attempts, last.duration_ms
            line = lines.encode(record)
            self._journal.write(files.PAGES, line)
            self.pages_size += len(line)
        if page.is_shell:
            self.shells += 1
        if page.misses or page.is_cut:
            self.site_notes.take_in(page)
        return record_id

    def settle(self, entry: Entry, replaced_record_id: int) -> None:
        """Move a URL to its list, such as crawled.txt. `replaced_record_id` is its earlier record, or 0."""
        if replaced_record_id not in (0, entry.record_id):
            self._notes.stale_records = True
        self.frontier.settle(entry)

    def requeue(self, urls: list[str]) -> None:
        """Move crawled URLs back into the queue. Each keeps its record until it is fetched again."""
        self._journal.commit()  # so that crawled.txt is whole
        keys = set(map(identity, urls))
        entries = [entry for entry in self.entries() if identity(entry.url) in keys and entry.state is State.CRAWLED]
        for entry in reversed(entries):
            self.frontier.add(entry.url, entry.referral, first=True)
        crawled = lists.UrlList(self.folder / files.CRAWLED, self.policy.scope)
        self._journal.replace(files.CRAWLED, lists.encode(url for url in crawled if identity(url) not in keys))
        self._journal.commit()

    def log_error(self, line: str) -> None:
        files.append_lines(self.folder / files.ERRORS, [line])

    def commit(self, work: Work) -> None:
        self._notes.work.add(work)
        if self._take_in_late_edits() or self.frontier.is_queue_file_stale(_STALE_LINES_TOLERATED):
            self.frontier.rewrite_queue_file()
        self._journal.commit()
        self.spool.tidy()

    def close(self, work: Work, ending: str, *, finished: bool) -> None:
        """Commit, and leave every file without stale lines."""
        notes = self._notes
        notes.work.add(work)
        self._take_in_late_edits()
        self.frontier.rewrite_queue_file()
        self._journal.commit()  # now, or a line that is typed during the compaction would be overwritten
        notes.ending, notes.finished = ending, finished and not self.frontier.count(State.QUEUED)
        if self.settings.check and notes.check is CheckState.NONE:
            (self.folder / files.CHECKED).unlink(missing_ok=True)
            notes.check = CheckState.UNFINISHED
        self._compact()
        self.spool.close(keep=not finished)

    def abandon(self) -> None:
        """Stop without another write. What was not committed is still in the spool."""
        self._journal.abandon()

    def _compact(self) -> None:
        journal = self._journal
        self.frontier.forget_urls()  # compaction needs the memory
        journal.replace(files.LEDGER, ledger.latest_lines(self.folder / files.LEDGER))
        compacted = journal.draft(files.LEDGER)
        self._rewrite_failed_and_skipped(lambda: ledger.read_compacted(compacted))
        if self._notes.stale_records:
            record_ids = {entry.record_id for entry in ledger.read_compacted(compacted)}
            for name in (files.OUTLINES, files.PAGES):
                if (self.folder / name).exists():
                    journal.replace(name, lines.with_record_ids(self.folder / name, record_ids))
            self._notes.stale_records = False
        journal.commit()

    def _take_in_late_edits(self) -> bool:
        """Lines that were added to queue.txt during the run must not be lost when it is rewritten."""
        if files.size(self.folder / files.QUEUE) == self._journal.queue_size:
            return False
        queue = lists.UrlList(self.folder / files.QUEUE, self.policy.scope)
        for url in map(self.policy.scope.clean, queue):
            if self.frontier.is_typed_into_queue_file(url):
                self.frontier.add(url, TYPED)
        for _, text in queue.invalid:
            self.frontier.add_invalid(text, TYPED)
        return True

    def _rewrite_failed_and_skipped(self, entries: Callable[[], Iterator[Entry]]) -> None:
        for state in (State.FAILED, State.SKIPPED):
            listed = entries() if self.frontier.count(state) else ()
            self._journal.replace(LIST_OF[state], lists.encode(lists.line_of(e) for e in listed if e.state is state))


class OutgoingPass:
    """The pass that a refresh is to replace. Until then its queue.txt is the one that people see, and may add to."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        policy = Policy(settings)
        project = Project(folder, settings, policy)
        project.catch_up()
        self.controls = project.site_notes.controls  # pages that have worked, with which to test for a wall
        self.bounced = project.site_notes.bounced  # links that only led back to their page, and so may have acted
        self._folder, self._scope = folder, policy.scope
        self._queue = set(lists.UrlList(folder / files.QUEUE, self._scope))

    def typed_meanwhile(self) -> list[str]:
        queue = lists.UrlList(self._folder / files.QUEUE, self._scope)
        return [self._scope.clean(url) for url in queue if url not in self._queue]

    def make_way(self, taken_in: list[str]) -> None:
        """Put the new pass in this one's place. It inherits the typed URLs that it has not `taken_in` yet."""
        if late := [url for url in self.typed_meanwhile() if url not in taken_in]:
            files.append_lines(passes.upcoming(self._folder) / files.QUEUE, late, durable=True)
        passes.promote(self._folder)


def give_up_refresh(folder: Path, refusal: str = "") -> None:
    """`refusal` says why a finished pass does not stand. It is kept, so that `diff` gives no all-clear meanwhile."""
    if refusal:
        passes.note_refusal(folder, refusal)
    passes.give_up(folder)


class AnswerLog:
    """The records of one pass that have yet to join the archive."""

    def __init__(self, folder: Path) -> None:
        from sitetrail.storage import archive

        self._folder, self._archive = folder, archive
        archive.recover(folder)

    def add(self, records: Sequence[tuple[str, bytes, bool]], *, durable: bool = False) -> None:
        if records or durable:
            self._archive.append(self._folder, records, durable=durable)

    def move_to_archive(self, opening: bytes, old: Mapping[str, tuple[int, int, bool]]) -> None:
        self._archive.assemble(self._folder, opening, old)


class CheckLog:
    """What the check of one pass has found. A result that a kill tears is only asked for again."""

    def __init__(self, folder: Path) -> None:
        self._path, self._journal = folder / files.CHECKED, Journal(folder)
        with files.replacing(self._path) as file:
            file.writelines(ledger.latest_lines(self._path))

    def add(self, entries: list[Entry]) -> None:
        if entries:
            with self._path.open("ab") as file:
                file.write(lines.encode(*entries))

    def close(self, work: Work, *, finished: bool) -> None:
        with self._path.open("ab") as file:
            files.sync(file)
        self._journal.notes.work.add(work)
        self._journal.notes.check = CheckState.DONE if finished else CheckState.UNFINISHED
        self._journal.commit()
