"""What the commands that only read a folder have in common."""

import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from msgspec import json
from msgspec.structs import replace

from sitetrail.jobs.target import for_reading
from sitetrail.model.errors import CannotGoOn, UsageError
from sitetrail.model.settings import Settings
from sitetrail.reports.plain_text import printable
from sitetrail.storage import passes
from sitetrail.storage.crawl import Crawl


def open_folder(name: str, typed: Namespace, *, needs_ledger: bool = True) -> tuple[Path, Settings]:
    """The folder and its saved settings, with the rules that were typed to be ignored too."""
    folder, settings = for_reading(name)
    if passes.incoming(folder).exists():
        raise CannotGoOn(f"{folder} is in the middle of ending a refresh: resume it first")
    if needs_ledger and not Crawl(folder, settings).has_ledger:
        raise UsageError(f"{folder} has only its lists so far: resume it first")
    return folder, replace(settings, ignore_rule=settings.ignore_rule + typed.settings.get("ignore_rule", []))


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))


def print_json(value: object) -> None:
    sys.stdout.buffer.write(json.format(json.encode(value)) + b"\n")
