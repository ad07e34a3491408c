"""Remembers which sites a `batch --refresh` has done, until it has done them all.

After a stop, the same command must not refresh those again: that would push out the pass which `diff` compares with.
"""

from pathlib import Path

from msgspec import json

from sitetrail.cli.batch.site_list import ListedSite
from sitetrail.cli.batch.site_process import SiteResult
from sitetrail.model.errors import ExitCode
from sitetrail.storage import files

_DONE = (ExitCode.FINISHED, ExitCode.BROKEN, ExitCode.PAGES_FAILED)


class RefreshedSites:
    def __init__(self, into: Path) -> None:
        self._path = into / ".batch-refreshed.json"
        try:
            self._results = json.decode(self._path.read_bytes(), type=dict[str, SiteResult])
        except (FileNotFoundError, ValueError):
            self._results = {}

    def result_of(self, site: ListedSite) -> SiteResult | None:
        """How the site's refresh ended, if the batch that was stopped had come to its end."""
        if site.refreshes and site.folder.exists():
            return self._results.get(site.folder.name)
        return None

    def add(self, site: ListedSite, result: SiteResult) -> None:
        exit_code, _message = result
        if site.refreshes and exit_code in _DONE:
            self._results[site.folder.name] = result
            with files.replacing(self._path) as file:
                file.write(json.encode(self._results))

    def forget(self) -> None:
        """The batch has ended, and the next one refreshes every site."""
        self._path.unlink(missing_ok=True)
