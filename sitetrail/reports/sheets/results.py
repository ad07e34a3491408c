"""results.csv, the content file and extracted.csv, and their exports. All are written as streams."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import IO, Any

from msgspec import Raw, Struct, field, json

from sitetrail.model.answers import Entry
from sitetrail.model.errors import UsageError
from sitetrail.model.outcomes import Reason, is_error
from sitetrail.model.pages import Record
from sitetrail.reports.plain_text import write_csv
from sitetrail.storage import files, lines
from sitetrail.storage.crawl import Crawl
from sitetrail.storage.names import host_label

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
        if entry.reason is Reason.INVALID and not entry.status:  # a line of a list that was no URL
            continue
        kind = "Internal" if entry.url in crawl.scope else "External"
        if settings.filter in ("all", kind.lower()) and (not settings.errors_only or is_error(entry.status)):
            yield entry, kind


def write_results(crawl: Crawl, file: IO[bytes]) -> None:
    width = len(COLUMNS) - 1 if crawl.settings.no_found_on else len(COLUMNS)
    write_csv(file, COLUMNS[:width], ((e.url, e.status, kind, e.found_on)[:width] for e, kind in _rows(crawl)))


class _Content(Struct, gc=False):
    """The fields of a record that the content file has. The long one is copied without being read."""

    url: str
    record_id: int = field(default=0, name="order")
    title: str = ""
    description: str = ""
    h1: str = ""
    headings: list[str] = []
    text: Raw = Raw(b'""')

    def named(self) -> dict[str, Any]:
        return {"title": self.title, "meta_description": self.description, "h1": self.h1, "headings": self.headings}


def _write_object(file: IO[bytes], items: Iterable[tuple[str, dict[str, Any], _Content | None]]) -> None:
    """One indented JSON object. A page's text is most of it, and is copied in as it was stored, after the rest."""
    separator = b"\n"
    file.write(b"{")
    for key, value, page in items:
        item = json.format(json.encode({key: value | page.named() if page else value}))
        file.write(separator + item.removeprefix(b"{\n").removesuffix(b"\n  }\n}"))
        if page:
            file.writelines((b',\n    "body_text": ', page.text))
        file.write(b"\n  }")
        separator = b",\n"
    file.write(b"\n}\n")


def write_content(crawl: Crawl, file: IO[bytes]) -> None:
    pages = lines.read(crawl.path(files.PAGES), _Content)
    _write_object(file, ((page.url, {}, page) for page in pages if page.record_id in crawl.record_ids))


def write_json(crawl: Crawl, file: IO[bytes]) -> None:
    """The rows of the CSV, keyed by URL, each with its page's content."""

    def item(entry: Entry, kind: str) -> tuple[str, dict[str, Any], _Content | None]:
        row: dict[str, Any] = {"status": int(entry.status) if entry.status.isdigit() else entry.status or None}
        row["link_type"] = kind
        if not crawl.settings.no_found_on:
            row["found_on"] = entry.found_on or None
        return entry.url, row, None if crawl.settings.no_text else pages.get(entry.record_id)

    with closing(lines.Index(crawl.path(files.PAGES), _Content)) as pages:
        _write_object(file, (item(entry, kind) for entry, kind in _rows(crawl)))


def record_lines(crawl: Crawl) -> Iterator[bytes]:
    """The lines of pages.jsonl that count."""
    if crawl.record_ids and not (crawl.folder / files.PAGES).exists():
        raise UsageError(f"{crawl.folder} holds no page records, as after --no-text")
    return lines.with_record_ids(crawl.folder / files.PAGES, crawl.record_ids)


def write_jsonl(crawl: Crawl, file: IO[bytes]) -> None:
    file.writelines(record_lines(crawl))


def write_extracted(crawl: Crawl, file: IO[bytes]) -> None:
    """A scraper may give each page other fields, so one pass finds the columns and another fills them."""
    names: dict[str, None] = {}
    failed = False
    for record in crawl.records():
        names |= dict.fromkeys(record.extracted or ())
        if record.extract_error:
            failed = True

    def row(record: Record) -> list[object]:
        values = map((record.extracted or {}).get, names)
        cells = (json.encode(value).decode() if isinstance(value, list | dict) else value for value in values)
        errors = [record.extract_error or None] if failed else []
        return [record.url, *cells, *errors]

    header = ["page_url" if "url" in names else "url", *names]
    if failed:
        header.append("extract_error")
    write_csv(file, header, map(row, crawl.records()), keeps_lines=True)
