"""Makes the records and the ledger agree again, after something other than a crawl has changed their files."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from sitetrail.model.answers import Entry
from sitetrail.model.outcomes import Trouble
from sitetrail.model.pages import Outline, Record
from sitetrail.storage import files, ledger, lines
from sitetrail.storage.journal import Journal


class Repair(NamedTuple):
    lost: int  # pages that are marked, to be fetched again
    last_record_id: int


def repair(journal: Journal, *, with_text: bool) -> Repair | None:
    """Stage the logs without damaged records, and the ledger with the entries that it has lost. None if all is well."""
    folder = journal.folder
    changed = [name for name in files.LOGS if files.size(folder / name) != journal.sizes.get(name, 0)]
    if not changed:
        return None
    entries = {entry.url: entry for entry in ledger.read(folder / files.LEDGER)}
    wanted = {entry.record_id for entry in entries.values()} - {0}
    committed = journal.notes.last_record_id if journal.sizes else float("inf")
    found: dict[str, set[int]] = {files.OUTLINES: set(), files.PAGES: set()}

    def sound_lines(name: str, kind: type[Outline | Record]) -> Iterator[bytes]:
        for page, line in lines.salvage(folder / name, kind):
            if page and 0 < page.record_id <= committed:
                found[name].add(page.record_id)
                if isinstance(page, Record) and page.url not in entries:
                    entries[page.url] = _entry_of(page)
                yield line

    journal.replace(files.OUTLINES, sound_lines(files.OUTLINES, Outline))
    journal.replace(files.PAGES, sound_lines(files.PAGES, Record))
    lost: set[int] = set()
    for name in found:
        is_needed = with_text or name == files.OUTLINES
        if is_needed and name in changed and journal.sizes:
            lost |= wanted - found[name]
    marked = (replace(e, trouble=Trouble.RECORD_LOST) if e.record_id in lost else e for e in entries.values())
    journal.replace(files.LEDGER, map(lines.encode, marked))
    if files.LEDGER in changed:
        journal.matches_lists = False
    return Repair(len(lost), max((record_id for record_ids in found.values() for record_id in record_ids), default=0))


def _entry_of(record: Record) -> Entry:
    found_on = record.found_on or ""
    return Entry(
        record.url,
        str(record.status),
        depth=record.depth,
        source=record.source,
        found_on=found_on,
        record_id=record.record_id,
    )
