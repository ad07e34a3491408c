"""`sitetrail.open`: a project folder, for reading."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from sitetrail.jobs.folders import readable_folder
from sitetrail.library.page import Page, decode_page
from sitetrail.model.errors import explaining_os_errors
from sitetrail.model.settings import DEFAULTS, validate
from sitetrail.reports.sheets.results import record_lines
from sitetrail.reports.terminal.status import status_of_folder
from sitetrail.storage.crawl import Crawl

if TYPE_CHECKING:
    from sitetrail.audit.findings import Finding
    from sitetrail.reports.ci.broken import BrokenLink
    from sitetrail.reports.corpus.chunks import Chunk


def open(project: str | os.PathLike[str]) -> "Folder":
    """A project folder, which may be in the middle of a crawl. Nothing is written or requested."""
    with explaining_os_errors():
        return Folder(readable_folder(os.fspath(project), needs_ledger=False)[0].resolve())


class Folder:
    """Every call reads the disk anew, and so sees how far a running crawl has come."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __repr__(self) -> str:
        return f"sitetrail.open({str(self.path)!r})"

    @property
    def is_complete(self) -> bool:
        """Whether the crawl has finished, with nothing queued and nothing failed, as `status` says."""
        with explaining_os_errors():
            return not status_of_folder(*readable_folder(str(self.path), needs_ledger=False))["partial"]

    def pages(self) -> Iterator[Page]:
        """The record of each page, in crawl order."""
        with explaining_os_errors():
            yield from map(decode_page, record_lines(self._crawl()))

    def chunks(self, size: int = DEFAULTS.chunk_size, *, plain: bool = False) -> Iterator["Chunk"]:
        """The pages' Markdown in pieces of at most `size` characters. `plain` leaves out the addresses of links."""
        from sitetrail.reports.corpus.chunks import chunks_of

        validate("chunk_size", size, "size")
        with explaining_os_errors():
            yield from chunks_of(self._crawl(), size, plain=plain)

    def findings(self) -> Iterator["Finding"]:
        """What `audit` finds, worst first."""
        from sitetrail.audit.findings import findings_of

        with explaining_os_errors():
            yield from findings_of(self._crawl())

    def broken(self) -> Iterator["BrokenLink"]:
        """Each broken link, once for each page that holds it. Assets and other sites' links need `check=True`."""
        from sitetrail.reports.ci.broken import broken_links_of

        with explaining_os_errors():
            yield from broken_links_of(self._crawl())

    def _crawl(self) -> Crawl:
        return Crawl(*readable_folder(str(self.path)))
