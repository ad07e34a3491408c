"""What the commands that only read a folder have in common."""

import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from msgspec import json
from msgspec.structs import replace

from sitetrail.jobs.folders import readable_folder
from sitetrail.model.settings import Settings
from sitetrail.reports.plain_text import for_terminal


def open_folder(name: str, typed: Namespace, *, needs_ledger: bool = True) -> tuple[Path, Settings]:
    """The folder and its saved settings, with the rules that were typed to be ignored too."""
    folder, settings = readable_folder(name, needs_ledger=needs_ledger)
    return folder, replace(settings, ignore_rule=settings.ignore_rule + typed.settings.get("ignore_rule", []))


def print_lines(lines: Iterable[str]) -> None:
    for line in lines:
        print(for_terminal(line))


def print_json(value: object) -> None:
    sys.stdout.buffer.write(json.format(json.encode(value)) + b"\n")
