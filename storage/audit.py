"""Squares the records with the ledger, after something other than a crawl has changed them."""

from collections.abc import Iterator

from model.outcomes import Entry, Source, State
from storage import files, ledger, records
from storage.journal import Journal

LOST = "its record was lost"


def audit(journal: Journal, *, with_text: bool) -> int:
    """Drop damaged records, and give the ledger back the entries that it has lost.

    A page that has lost a record is marked, to be fetched again. Returns how many have.
    """
    folder = journal.folder
    changed = [name for name in files.LOGS if files.size(folder / name) != journal.sizes.get(name, 0)]
    if not changed:
        return 0
    entries = list(ledger.read(folder / files.LEDGER))
    urls, orders = {entry.url for entry in entries}, {entry.order for entry in entries} - {0}
    lost = set()
    for name in (files.LINKS, files.PAGES):
        missing = set(orders)
        if name in changed or name == files.PAGES:
            journal.replace(name, _sound_lines(journal, name, missing, urls, entries))
        if name in changed and journal.sizes and (with_text or name == files.LINKS):
            lost |= missing
    marked = (entry._replace(detail=LOST) if entry.order in lost else entry for entry in entries)
    journal.replace(files.LEDGER, map(ledger.encode, marked))
    journal.vouches_for_lists &= files.LEDGER not in changed
    journal.notes.stale_records = True
    journal.commit()
    return len(lost)


def _sound_lines(
    journal: Journal, name: str, missing: set[int], urls: set[str], entries: list[Entry]
) -> Iterator[bytes]:
    for _, line in records.scan(journal.folder / name):
        head = records.parse(journal.folder / name, line)
        if not head:
            continue
        missing.discard(head["order"])
        journal.notes.last_order = max(journal.notes.last_order, head["order"])
        if name == files.PAGES and head["url"] not in urls:
            lead = head.get("depth", 0), head.get("source", Source.LINK), head.get("found_on") or ""
            entries.append(Entry(head["url"], State.CRAWLED, *lead, head["order"], str(head.get("status", ""))))
        yield line
