"""JSON Lines for a search index: each page's Markdown in chunks, with ids that last as long as their text."""

import hashlib
import logging
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO
from urllib.parse import quote

from msgspec import Struct, json

from sitetrail.model.errors import UsageError
from sitetrail.model.pages import Record
from sitetrail.model.settings import DEFAULTS
from sitetrail.model.words import count
from sitetrail.reports.corpus.chunking import Passage, cut
from sitetrail.reports.corpus.pages import Corpus
from sitetrail.reports.corpus.sections import as_text, sections_of
from sitetrail.storage import files, lines
from sitetrail.storage.crawl import Crawl

log = logging.getLogger("sitetrail")

_UNESCAPED_IN_FRAGMENTS = "!$&'()*+,/:;=?@"


@dataclass(frozen=True, slots=True)
class Chunk:
    """A part of a page that is small enough to embed."""

    id: str  # a hash of the page's URL and the text
    url: str  # with the anchor of the nearest heading, or with #page=N in a PDF
    title: str
    headings: list[str]  # those above it, outermost first
    position: int  # among the chunks of its page, from 0
    language: str  # as the page declares it, or empty
    text: str  # Markdown


class _EarlierLine(Struct):
    """A line of an earlier export. Only its id is required."""

    id: str
    removed: bool = False
    url: str | None = None
    title: str = ""
    headings: list[str] = []
    language: str = ""


def chunks_of(crawl: Crawl, size: int = DEFAULTS.chunk_size, *, plain: bool = False) -> Iterator[Chunk]:
    """In crawl order. Raises `UsageError` if no page has Markdown. `plain` leaves out the addresses of links."""
    return _distinct_chunks(Corpus(crawl), size, plain=plain)


def write_chunks(crawl: Crawl, file: IO[bytes]) -> None:
    settings = crawl.settings
    earlier = _read_earlier(Path(settings.since)) if settings.since else {}
    corpus = Corpus(crawl)
    total = written = 0
    for chunk in _distinct_chunks(corpus, settings.chunk_size, plain=settings.plain):
        total += 1
        is_known = chunk.id in earlier and earlier.pop(chunk.id) in (None, _labels_of(chunk))
        if not is_known:
            file.write(lines.encode(chunk))
            written += 1
    file.writelines(lines.encode({"id": gone, "removed": True}) for gone in earlier)
    log.info(f"Cut {count(total, 'chunk')} from {corpus.summary()}")
    if settings.since:
        log.info(f"Since {settings.since}: {written:,} new, {len(earlier):,} gone")
    if earlier and not crawl.notes.finished:
        log.warning("The crawl is unfinished, so the chunks of pages that it has not reached count as gone.")


def _distinct_chunks(corpus: Corpus, size: int, *, plain: bool) -> Iterator[Chunk]:
    """A text that stands in several places is given once, for the first."""
    seen: set[bytes] = set()
    for record, markdown in corpus.records():
        passages = cut(sections_of(markdown, plain=plain), size, record.page_starts or ())
        language = corpus.pages[record.record_id].language or ""
        for position, passage in enumerate(passages):
            digest = hashlib.sha256(passage.text.encode()).digest()[:16]
            if digest in seen:
                continue
            seen.add(digest)
            # The 1 has no meaning, but another formula would make every index embed all of its chunks again.
            chunk_id = hashlib.sha256(f"{record.url} 1 {passage.text}".encode()).hexdigest()[:24]
            headings = [as_text(heading.title) for heading in passage.headings]
            yield Chunk(chunk_id, _url_of(passage, record), record.title, headings, position, language, passage.text)


def _url_of(passage: Passage, record: Record) -> str:
    if record.page_starts:
        return f"{record.url}#page={max(bisect_right(record.page_starts, passage.offset), 1)}"
    if record.anchors and "#" not in record.url:  # a hash route has no room for an anchor
        for heading in reversed(passage.headings):
            if heading.number < len(record.anchors) and (anchor := record.anchors[heading.number]):
                return f"{record.url}#{quote(anchor, _UNESCAPED_IN_FRAGMENTS)}"
    return record.url


def _labels_of(chunk: Chunk | _EarlierLine) -> int | None:
    """Stands for what an index shows beside the text. The position is left out: one new chunk shifts all after it."""
    if chunk.url is None:
        return None
    return hash((chunk.url, chunk.title, *chunk.headings, chunk.language))


def _read_earlier(path: Path) -> dict[str, int | None]:
    """The chunks that an index holds once it has taken in this file: a full export, and any changes appended to it."""
    if not path.is_file():
        raise UsageError(f"--since: there is no file {path}")
    decode = json.Decoder(_EarlierLine).decode
    held: dict[str, int | None] = {}
    with files.open_text(path) as file:
        for number, text in enumerate(file, 1):
            if not text.strip():
                continue
            try:
                line = decode(text)
            except (ValueError, RecursionError) as error:
                raise UsageError(f"--since {path}: line {number} is not a chunk: {error}") from None
            if not line.removed:
                held[line.id] = _labels_of(line)
            elif line.id in held:
                del held[line.id]
            else:
                raise UsageError(
                    f"--since {path}: line {number} removes a chunk that no line before it has. "
                    "Give a full export, or one with the later changes appended"
                )
    return held
