"""A sitemap of the pages that a search engine may index, split at the protocol's limits."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

from sitetrail.audit.chains import Chains
from sitetrail.audit.indexing import Indexing
from sitetrail.domain import origin
from sitetrail.model.settings import MEGABYTE
from sitetrail.reports.plain_text import xml
from sitetrail.storage import files
from sitetrail.storage.crawl import Crawl

MAX_URLS = 50_000
MAX_BYTES = 50 * MEGABYTE - 1024  # less the opening and closing tags
_MAX_URL_LENGTH = 2047
_NOT_IN_A_URI = re.compile(r"[\[\]|^`{}\\]|%(?![0-9A-Fa-f]{2})")


def _indexable(crawl: Crawl, site: str) -> Iterator[str]:
    entries = {entry.record_id: entry for entry in Chains(crawl).entries()}
    indexing = Indexing.of(crawl)
    for outline in crawl.outlines():
        if origin(outline.url) == site and not indexing.why_not(entries[outline.record_id], outline):
            url = site + _NOT_IN_A_URI.sub(lambda found: quote(found[0]), outline.url.removeprefix(site))
            if len(url) <= _MAX_URL_LENGTH:
                yield url


def _parts(urls: Iterable[str]) -> Iterator[list[bytes]]:
    part: list[bytes] = []
    size = 0
    for url in urls:
        line = f"  <url><loc>{xml(url)}</loc></url>\n".encode()
        if len(part) == MAX_URLS or size + len(line) > MAX_BYTES:
            yield part
            part, size = [], 0
        part.append(line)
        size += len(line)
    yield part


def _write(path: Path, root: str, lines: Iterable[bytes]) -> None:
    with files.replacing(path) as file:
        file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write(f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n'.encode())
        file.writelines(lines)
        file.write(f"</{root}>\n".encode())


def write_sitemap(crawl: Crawl, path: Path) -> str:
    """A sitemap may list one origin only: the one that the seed led to."""
    site = origin(crawl.home)
    parts = list(_parts(_indexable(crawl, site)))
    if len(parts) == 1:
        _write(path, "urlset", parts[0])
    else:
        names = [f"{path.stem}-{number}{path.suffix}" for number in range(1, len(parts) + 1)]
        for name, part in zip(names, parts, strict=True):
            _write(path.with_name(name), "urlset", part)
        entries = (f"  <sitemap><loc>{xml(f'{site}/{quote(name)}')}</loc></sitemap>\n".encode() for name in names)
        _write(path, "sitemapindex", entries)
    return f"{sum(map(len, parts)):,} of the {len(crawl.record_ids):,} pages are indexable on {site}"
