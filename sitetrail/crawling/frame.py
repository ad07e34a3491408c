"""Learns the site's frame as pages are admitted, and in the end reads again those that came before it was known.

A page is read by the frame that is known at that moment, which depends on timing. If one of its slots had no verdict
yet, it comes back pending: its record is usable but not final, and its HTML waits in state/frame.jsonl. Verdicts are
learned in queue order and never change, so once the pending pages have been read again, timing has left no trace.
"""

import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import IO, Protocol

from msgspec import UNSET, json, msgpack

from sitetrail.content.download import Download
from sitetrail.content.frame.learning import CONTENT, SAMPLES, Learner, verdict_on
from sitetrail.general import Project
from sitetrail.model import VERSION
from sitetrail.model.frame import TEMPLATE, Frame, FrameLine, PendingPage
from sitetrail.model.job import Ending
from sitetrail.model.pages import CopiedRecord, Outline, Page
from sitetrail.network.pacing import delay_of
from sitetrail.storage import files, lines

_FIELDS_OF_MAIN_CONTENT = ("text", "markdown", "anchors", "share_kept")
_FEWEST_UNDER_WAY = 4  # pages, so that the helpers have work


class Readers(Protocol):
    frame: bytes  # by which pages are read from now on

    def read_again(self, download: Download) -> Page | None:
        """None if it fails this time."""


class SiteFrame:
    def __init__(self, project: Project, readers: Readers, earlier_pass: Path | None) -> None:
        self._project, self._readers = project, readers
        self._options_hash = f"{project.settings.options_hash()} {VERSION}"
        if earlier_pass and not files.size(project.folder / files.FRAME):
            # A refresh goes on from the frame by which its unchanged pages were read.
            self._save(self._replay(lines.read(earlier_pass / files.FRAME, FrameLine)).frame)
        self._pending = {page.record_id for page in self._pending_pages()}
        self._were_read_again = any(line.were_read_again for line in project.read_log(files.FRAME, FrameLine))
        self._learner = self._replay(project.read_log(files.FRAME, FrameLine))
        # With no pause, dozens of pages would be read before the first verdicts, and then have to be read again. So
        # only a few are read at a time, until the slots that most pages have are decided.
        pages_come_fast = not (delay_of(project.settings) or project.settings.render)
        self.starts_slowly = pages_come_fast and not self._learner.frame.slots.get(TEMPLATE)
        readers.frame = msgpack.encode(self._learner.frame)

    def _replay(self, saved: Iterable[FrameLine]) -> Learner:
        learner = Learner(Frame())
        for line in saved:
            if line.options_hash != self._options_hash:
                continue
            if line.frame:
                learner = Learner(line.frame)
            if line.page:
                learner.learn(line.page)
        return learner

    def _save(self, frame: Frame) -> None:
        self._project.replace_log(files.FRAME, [lines.encode(FrameLine(self._options_hash, frame=frame))], at_once=True)

    def has_enough_under_way(self) -> bool:
        """Whether, in a slow start, the pages that are being read may be all that the next verdict needs."""
        if not self.starts_slowly:
            return False
        samples_to_come = SAMPLES - self._learner.most_samples_waiting()
        return self._project.frontier.taken >= max(samples_to_come, _FEWEST_UNDER_WAY)

    def admit(self, page: Page) -> None:
        """Call once the page has its record."""
        if pending := page.pending:
            pending.url, pending.record_id = page.outline.url, page.outline.record_id
            self._pending.add(pending.record_id)
            self._project.append_to_log(files.FRAME, FrameLine(self._options_hash, page=pending))
            if self._learner.learn(pending):
                self._readers.frame = msgpack.encode(self._learner.frame)
        if self.starts_slowly:
            common_slot_is_undecided = 2 * self._learner.most_samples_waiting() > len(self._pending)
            self.starts_slowly = page.pending is not None and common_slot_is_undecided

    def close(self, ending: Ending | None) -> None:
        """After a limit such as --max-pages, the records get the frame as far as it is known, and stay pending."""
        if ending and ending.code:  # it is to stop at once
            return
        frame = self._learner.conclusion()
        self._readers.frame = msgpack.encode(frame)
        with tempfile.TemporaryFile(dir=self._project.folder / files.STATE) as scratch:
            corrections = _Corrections(scratch)
            for record_id, page in self._read_again(self._outdated(frame)):
                corrections.add(record_id, page)
            corrections.apply(self._project, final=self._pending if not ending else set())
        if not ending:
            self._save(frame)
        elif corrections.outlines:
            self._project.append_to_log(files.FRAME, FrameLine(self._options_hash, were_read_again=True))

    def _outdated(self, frame: Frame) -> Iterator[PendingPage]:
        """The pending pages whose record the frame may change."""
        return (page for page in self._pending_pages() if self._were_read_again or _may_change(page, frame))

    def _pending_pages(self) -> Iterator[PendingPage]:
        for line in self._project.read_log(files.FRAME, FrameLine):
            if line.page and line.options_hash == self._options_hash:
                yield line.page

    def _read_again(self, pages: Iterable[PendingPage]) -> Iterator[tuple[int, Page]]:
        """A few at a time, so that all helpers have work and memory stays small."""
        at_once = self._project.settings.threads
        reading: deque[tuple[int, Future[Page | None]]] = deque()
        with ThreadPoolExecutor(at_once) as pool:
            for page in pages:
                download = Download(page.url, page.body, page.content_type)
                reading.append((page.record_id, pool.submit(self._readers.read_again, download)))
                yield from _results(reading, leave=at_once)
            yield from _results(reading, leave=0)


def _results(reading: deque[tuple[int, Future[Page | None]]], *, leave: int) -> Iterator[tuple[int, Page]]:
    while len(reading) > leave:
        record_id, future = reading.popleft()
        if page := future.result():
            yield record_id, page


def _may_change(page: PendingPage, frame: Frame) -> bool:
    """While a slot had no verdict, its part was kept as content."""
    template, *parts = page.samples
    is_alone = verdict_on(frame, template) is CONTENT
    if is_alone or page.was_read_alone:
        return is_alone != page.was_read_alone
    verdicts = (verdict_on(frame, part) for part in parts)
    return any(verdict and not verdict.is_content for verdict in verdicts)


def _take_main_content(record: CopiedRecord, new: CopiedRecord) -> None:
    for name in _FIELDS_OF_MAIN_CONTENT:
        setattr(record, name, getattr(new, name))
    cut = list(new.truncated_fields or ())
    if "feed" in (record.truncated_fields or ()):  # only the browser knew
        cut.append("feed")
    record.truncated, record.truncated_fields = bool(cut), cut or UNSET


class _Corrections:
    """The main content of pages that were read again. It waits in a scratch file for its line of pages.jsonl."""

    def __init__(self, scratch: IO[bytes]) -> None:
        self._scratch = scratch
        self._offsets: dict[int, int] = {}  # by record id
        self.outlines: dict[int, tuple[str, float | None]] = {}  # the digest, and the share kept

    def add(self, record_id: int, page: Page) -> None:
        self.outlines[record_id] = page.outline.digest, page.outline.share_kept
        if page.record:
            self._offsets[record_id] = self._scratch.tell()
            self._scratch.write(lines.encode(page.record))

    def apply(self, project: Project, *, final: set[int]) -> None:
        """The records with the `final` ids are pending no more."""
        if self._offsets:
            project.replace_log(files.PAGES, self._record_lines(project.folder / files.PAGES))
        if self.outlines or final:
            project.replace_log(files.OUTLINES, self._outline_lines(project.folder / files.OUTLINES, final))

    def _record_lines(self, path: Path) -> Iterator[bytes]:
        for record_id, line in lines.numbered_by_record(path):
            if record_id not in self._offsets:
                yield line
                continue
            record = json.decode(line, type=CopiedRecord)
            self._scratch.seek(self._offsets[record_id])
            new = json.decode(self._scratch.readline(), type=CopiedRecord)
            _take_main_content(record, new)
            yield lines.encode(record)

    def _outline_lines(self, path: Path, final: set[int]) -> Iterator[bytes]:
        for record_id, line in lines.numbered_by_record(path):
            if record_id not in final and record_id not in self.outlines:
                yield line
                continue
            outline = json.decode(line, type=Outline)
            if outline.record_id in self.outlines:
                outline.digest, outline.share_kept = self.outlines[outline.record_id]
            outline.is_pending = outline.is_pending and outline.record_id not in final
            yield lines.encode(outline)
