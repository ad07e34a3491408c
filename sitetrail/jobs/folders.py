"""Opens a project folder for those who only read it."""

from pathlib import Path

from sitetrail.jobs.target import for_reading
from sitetrail.model.errors import CannotGoOn, UsageError
from sitetrail.model.settings import Settings
from sitetrail.storage import passes
from sitetrail.storage.crawl import Crawl


def readable_folder(name: str, *, needs_ledger: bool = True) -> tuple[Path, Settings]:
    """The folder and its saved settings."""
    folder, settings = for_reading(name)
    if passes.incoming(folder).exists():
        raise CannotGoOn(f"{folder} is in the middle of ending a refresh: resume it first")
    if needs_ledger and not Crawl(folder, settings).has_ledger:
        raise UsageError(f"{folder} has only its lists so far: resume it first")
    return folder, settings
