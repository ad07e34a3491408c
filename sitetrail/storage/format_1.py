"""Reads and migrates the folders that sitetrail 0.1 wrote. Nothing else knows their format.

The lists and pages.jsonl are the same in both formats. Every other file has a new name today, so the new files
are written beside the old, the commit last. A migration that is cut off before that begins again.
"""

import shutil
import weakref
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec import convert, json

from sitetrail.model.answers import Answer, Entry, Kind
from sitetrail.model.notes import CheckState, Commit
from sitetrail.model.outcomes import REDIRECTS, Fault, Reason, State, Trouble
from sitetrail.model.pages import CopiedRecord, Outline, Page, Visit, packed
from sitetrail.model.settings import DEFAULTS, Settings
from sitetrail.storage import files, lines, passes
from sitetrail.storage.journal import draft_of, save_commit
from sitetrail.storage.project_file import ProjectFile

_JOURNAL = "state/journal.json"
_OLD_NAMES = {
    files.LEDGER: "state/urls.jsonl",
    files.OUTLINES: "state/links.jsonl",
    files.CHECKED: "state/checks.jsonl",
    files.SPOOL: "state/spool.txt",
}
_OLD_FILES = (*_OLD_NAMES.values(), _JOURNAL)
_COLUMNS = "url state depth source found_on order status detail duration_ms size keeps_fragment etag last_modified"
_CONTENT_OPTIONS = (
    "query subdomains no_text read markdown html no_links no_metadata max_text max_html max_links extract render"
)
_WILL_RETRY = "; the next run tries again"
_BAD_LINE = (ValueError, TypeError, LookupError, AttributeError, RecursionError)


def migrate(folder: Path, settings: Settings) -> None:
    """Bring every pass of a folder to today's format."""
    if passes.incoming(folder).exists():
        passes.finish_promotion(folder, (*files.ONE_PASS, *_OLD_FILES))
    for one_pass in (passes.previous(folder), passes.upcoming(folder), folder):
        if old := OldPass.find(one_pass, settings):
            old.convert(ProjectFile.load(folder).settings.get("query", DEFAULTS.query))
        for name in _OLD_FILES:
            for path in (one_pass / name, draft_of(one_pass, name)):
                if path.exists():
                    path.unlink()


class OldPass:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self._folder, self._settings = folder, settings
        self._converters: dict[str, Callable[[bytes], object]] = {
            files.LEDGER: _entry,
            files.CHECKED: _entry,
            files.OUTLINES: lambda line: self._outline(json.decode(line)),
            files.SPOOL: self._visit,
        }

    @classmethod
    def find(cls, folder: Path, settings: Settings) -> "OldPass | None":
        is_old = not (folder / files.JOURNAL).exists() and any((folder / name).exists() for name in _OLD_FILES)
        return cls(folder, settings) if is_old else None

    def readable(self, name: str) -> Path:
        """A file of the pass in today's format, made outside the folder if it has to be made."""
        if name not in _OLD_NAMES or not self._source(name).exists():
            return self._folder / name
        path = self._scratch / Path(name).name
        if not path.exists():
            with files.replacing(path) as file:
                file.writelines(self._lines(name))
        return path

    def convert(self, query: str) -> None:
        commit = self.commit()
        commit.notes.query = query
        for name, old_name in _OLD_NAMES.items():
            with files.replacing(self._folder / name, durable=True) as file:
                file.writelines(self._lines(name))
            if committed := self._journal.get("sizes", {}).get(old_name):
                # A log that had been cut short must still look so, to be repaired.
                was_cut_short = files.size(self._source(name)) < committed
                commit.sizes[name] = files.size(self._folder / name) + (1 if was_cut_short else 0)
        save_commit(self._folder, commit)

    def commit(self) -> Commit:
        if not self._journal:
            return Commit()
        try:
            notes, errors = self._journal["notes"], self._journal["notes"]["sitemap_errors"]
            failed = [url for url, error in errors.items() if error.endswith(_WILL_RETRY)]
            sitemaps = {"waiting": notes["sitemaps_waiting"], "read": notes["sitemaps_read"], "errors": errors}
            check = {"running": CheckState.UNFINISHED, "done": CheckState.DONE}.get(notes["check"], CheckState.NONE)
            changed = {"site": notes, "work": notes, "sitemaps": sitemaps | {"failed": failed}, "check": check}
            commit = {
                "sizes": dict.fromkeys(files.LOGS, 0) | {files.PAGES: self._journal["sizes"][files.PAGES]},
                "replacing": [name for name in self._journal["replacing"] if name not in _OLD_FILES],
                "appending": {n: {"after": old[0], "lines": old[1:]} for n, old in self._journal["appending"].items()},
                "notes": notes | changed | {"reading": self._options_hash(notes["reading"])},
            }
            return convert(commit, Commit)
        except _BAD_LINE:
            raise lines.damaged(self._folder / _JOURNAL) from None

    @cached_property
    def _journal(self) -> dict[str, Any]:
        path = self._folder / _JOURNAL
        try:
            return json.decode(path.read_bytes(), type=dict[str, Any]) if path.exists() else {}
        except ValueError:
            raise lines.damaged(path) from None

    @cached_property
    def _scratch(self) -> Path:
        import tempfile

        folder = tempfile.mkdtemp(prefix="sitetrail-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)

    def _source(self, name: str) -> Path:
        """A replacement that was announced counts, though the stop kept it from taking its place."""
        old_name = _OLD_NAMES[name]
        draft = draft_of(self._folder, old_name)
        return draft if old_name in self._journal.get("replacing", ()) and draft.exists() else self._folder / old_name

    def _lines(self, name: str) -> Iterator[bytes]:
        left = self._journal.get("sizes", {}).get(_OLD_NAMES[name], float("inf"))  # the rest was never committed
        for number, line in enumerate(lines.scan(self._source(name)), 1):
            if (left := left - len(line)) < 0:
                return
            try:
                yield lines.encode(self._converters[name](line))
            except _BAD_LINE:
                if name in files.LOGS:
                    raise lines.damaged(self._source(name), number) from None

    @cached_property
    def _options_hashes(self) -> dict[str, str]:
        """The old hash of this run's content options, and the new."""
        scraper = Path(self._settings.scraper).read_bytes() if self._settings.scraper else b""
        options = json.encode(["0.1.0", *(getattr(self._settings, name) for name in _CONTENT_OPTIONS.split())])
        return {f"{zlib.crc32(options + scraper):08x}": self._settings.options_hash()}

    def _options_hash(self, old: str) -> str:
        return self._options_hashes.get(old, old)

    def _outline(self, old: dict[str, Any]) -> Outline:
        links = {
            f"{url}#{fragment}" if fragment else url: text
            for url, texts in old.pop("links").items()
            for fragment, text in texts.items()
        }
        ids, assets = old.pop("ids"), old.pop("assets")
        outline = convert(old | {"assets": {Kind.ASSET: assets} if assets else {}}, Outline)
        outline.options_hash, outline.release = self._options_hash(outline.options_hash), "0.1.0"
        outline.packed_ids, outline.packed_links = packed(ids), packed(list(links))
        outline.packed_texts = packed(list(links.values()))
        return outline

    def _visit(self, line: bytes) -> Visit:
        head, outline, record = line[:-1].split(b"\t")
        options_hash, url, answers, page = json.decode(head)
        visit = Visit(
            url, [convert(_typed(answer), Answer) for answer in answers], options_hash=self._options_hash(options_hash)
        )
        if page:
            place = {"url": visit.answers[-1].url, "reading": options_hash}
            full = json.decode(json.encode(json.decode(record) | place), type=CopiedRecord) if record else None
            visit.page = Page(self._outline(json.decode(outline) | place), full, page[0], page[2])
        return visit


def _entry(line: bytes) -> Entry:
    return convert(_typed(dict(zip(_COLUMNS.split(), json.decode(line), strict=True))), Entry)


def _typed(old: dict[str, Any]) -> dict[str, Any]:
    """An answer or an entry, with what its `detail` meant in a field of its own."""
    status, detail = old["status"], old.pop("detail")
    if detail == "its record was lost":
        return old | {"trouble": Trouble.RECORD_LOST}
    if not status or old.get("state") in (State.SKIPPED, State.EXTERNAL):
        with suppress(ValueError):
            return old | {"reason": Reason(detail)}
    if not status or not detail:
        return old
    if status in REDIRECTS:
        return old | {"location": detail}
    trouble = Trouble.UNREADABLE if status.startswith("2") else None
    return old | {"cause": detail, "reason": Fault(status, detail).reason, "trouble": trouble}
