"""results.csv, the content file and extracted.csv, and their exports. All are written as streams."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import IO, Any

import orjson

from domain import host_label
from model.outcomes import Entry, Reason, is_error
from reports.answers import Answers
from reports.crawl import Crawl
from reports.plain_text import write_csv
from storage import files, records
from storage.records import Record

COLUMNS = ("Original_URL", "HTTP_Status_Code", "Link_Type", "Found_On")


def write_outputs(crawl: Crawl) -> list[str]:
    """Replace the files that every run leaves, and return their paths."""
    settings = crawl.settings
    table = crawl.folder / settings.output
    writers = {table: write_results}
    if not settings.no_text:
        writers[table.with_name(f"{host_label(settings.seed)}.json")] = write_content
        if settings.extract or settings.scraper:
            writers[table.with_name(files.EXTRACTED)] = write_extracted
    table.parent.mkdir(parents=True, exist_ok=True)
    for path, write in writers.items():
        with files.replacing(path) as file:
            write(crawl, file)
    return list(map(str, writers))


def _rows(crawl: Crawl) -> Iterator[tuple[Entry, str]]:
    settings = crawl.settings
    for entry in crawl.everything():
        if entry.detail == Reason.INVALID and not entry.status:  # a line of a list that was no URL
            continue
        kind = "Internal" if entry.url in crawl.scope else "External"
        if settings.filter in ("all", kind.lower()) and (not settings.errors_only or is_error(entry.status)):
            yield entry, kind


def write_results(crawl: Crawl, file: IO[bytes]) -> None:
    width = len(COLUMNS) - crawl.settings.no_found_on
    write_csv(file, COLUMNS[:width], ((e.url, e.status, kind, e.found_on)[:width] for e, kind in _rows(crawl)))


def _content(record: Record) -> dict[str, Any]:
    return {
        "title": record["title"],
        "meta_description": record["description"],
        "h1": record["h1"],
        "headings": record["headings"],
        "body_text": record["text"],
    }


def _write_object(file: IO[bytes], items: Iterable[tuple[str, dict[str, Any]]]) -> None:
    separator = b"\n"
    file.write(b"{")
    for key, value in items:
        file.write(separator)
        file.write(memoryview(orjson.dumps({key: value}, option=orjson.OPT_INDENT_2))[2:-2])
        separator = b",\n"
    file.write(b"\n}\n")


def write_content(crawl: Crawl, file: IO[bytes]) -> None:
    _write_object(file, ((record["url"], _content(record)) for record in crawl.records()))


def write_json(crawl: Crawl, file: IO[bytes]) -> None:
    """The rows of the CSV, keyed by URL, each with its page's content."""

    def item(entry: Entry, kind: str) -> dict[str, Any]:
        row: dict[str, Any] = {"status": int(entry.status) if entry.status.isdigit() else entry.status or None}
        row["link_type"] = kind
        if not crawl.settings.no_found_on:
            row["found_on"] = entry.found_on or None
        record = None if crawl.settings.no_text else pages.get(entry.order)
        return row | (_content(record) if record else {})

    with closing(records.Index(crawl.folder / files.PAGES)) as pages:
        _write_object(file, ((entry.url, item(entry, kind)) for entry, kind in _rows(crawl)))


def write_jsonl(crawl: Crawl, file: IO[bytes]) -> None:
    file.writelines(records.lines(crawl.folder / files.PAGES, crawl.orders))


def write_extracted(crawl: Crawl, file: IO[bytes]) -> None:
    """A scraper may give each page other fields, so one pass finds the columns and another fills them."""
    names: dict[str, None] = {}
    failed = False
    for record in crawl.records():
        names |= dict.fromkeys(record.get("extracted", ()))
        failed |= "extract_error" in record

    def row(record: Record) -> list[object]:
        values = map(record.get("extracted", {}).get, names)
        cells = (orjson.dumps(value).decode() if isinstance(value, list | dict) else value for value in values)
        return [record["url"], *cells, *[record.get("extract_error")] * failed]

    header = ["page_url" if "url" in names else "url", *names, *["extract_error"] * failed]
    write_csv(file, header, map(row, crawl.records()))


def write_redirects(crawl: Crawl, file: IO[bytes]) -> None:
    header = ("Source", "Status", "Hops", "Via", "Final_URL", "Final_Status", "Found_On")
    rows = (
        (first.url, first.status, len(c.hops), " ".join(hop.url for hop in c.hops[1:]), c.end, c.status, first.found_on)
        for first, c in Answers(crawl).redirects()
    )
    write_csv(file, header, rows)
