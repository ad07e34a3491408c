"""The commands that only read a folder: status, why, diff and export."""

import logging
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO

from msgspec import json
from msgspec.structs import replace

from cli.target import for_reading, refuse_own_file
from model.errors import CannotGoOn, ExitCode, UsageError
from model.settings import DEFAULTS, Settings
from reports import diff, junit, markdown_tree, redirects, sitemap, status, tables, why
from reports.html_report import write_html
from reports.plain_text import printable
from storage import files, lists, passes
from storage.crawl import Crawl
from storage.lock import is_in_use

log = logging.getLogger("sitetrail")

_STREAMS: dict[str, Callable[[Crawl, IO[bytes]], None]] = {
    "csv": tables.write_results,
    "json": tables.write_json,
    "jsonl": tables.write_jsonl,
    "junit": junit.write_junit,
    "redirects": redirects.write_redirects,
    "html": write_html,
}
_FILE_SETS = {"markdown": markdown_tree.write_markdown_tree, "sitemap": sitemap.write_sitemap}
_DEFAULT_NAMES = {"html": "report.html", "markdown": "markdown", "sitemap": "sitemap.xml"}


def answer(typed: Namespace) -> ExitCode:
    folder, settings = for_reading(typed.folder)
    if passes.incoming(folder).exists():
        raise CannotGoOn(f"{folder} is in the middle of ending a refresh: resume it first")
    running = is_in_use(folder)
    if typed.command != "status" and not Crawl(folder, settings).has_ledger:
        raise UsageError(f"{folder} has only its lists so far: resume it first")
    if typed.command == "export":
        # The filters are those typed now, so that a crawl with --errors-only can still export everything.
        filters = {name: getattr(DEFAULTS, name) for name in ("filter", "errors_only", "no_found_on", "no_text")}
        _export(
            Crawl(
                folder,
                replace(settings, **filters | typed.settings),
                running=running and passes.current(folder) == folder,
            ),
            typed.format,
            typed.path,
        )
    elif typed.command == "why":
        crawl = Crawl(folder, settings)
        url = lists.parse(typed.url, crawl.scope) or lists.parse("/" + typed.url, crawl.scope)
        _print(why.why(crawl, crawl.scope.clean(url or typed.url)))
    elif typed.command == "status":
        figures = status.status(
            Crawl(passes.current(folder), settings, running=running), is_refresh=passes.current(folder) != folder
        )
        _print_json(figures) if typed.json else _print([status.in_words(figures)])
    else:
        changes = _diff(folder, settings)
        _print_json(changes) if typed.json else _print(diff.in_words(changes))
    return ExitCode.FINISHED


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))


def _print_json(value: object) -> None:
    sys.stdout.buffer.write(json.format(json.encode(value)) + b"\n")


def _diff(folder: Path, settings: Settings) -> diff.Diff:
    unfinished = passes.upcoming(folder).exists()
    if not passes.previous(folder).exists():
        advice = "resume its refresh" if unfinished else "crawl it again with --refresh"
        raise UsageError(f"{folder} has no previous pass to compare with: {advice} first")
    if unfinished:
        log.warning("A refresh is unfinished; these are the changes that the one before it found.")
    return diff.diff(Crawl(passes.previous(folder), settings), Crawl(folder, settings))


def _export(crawl: Crawl, format_: str, typed_path: str | None) -> None:
    if format_ == "jsonl" and not (crawl.folder / files.PAGES).exists():
        raise UsageError(f"{crawl.folder} holds no page records, as after --no-text")
    if typed_path in ("-", "/dev/stdout") or not (typed_path or format_ in _DEFAULT_NAMES):
        if format_ not in _STREAMS:
            raise UsageError(f"--format {format_} may need several files: give -o a path")
        _STREAMS[format_](crawl, sys.stdout.buffer)
        return
    path = Path(typed_path or crawl.folder / _DEFAULT_NAMES[format_])
    if typed_path is None and path.is_symlink():
        raise UsageError(f"{path} is a symbolic link: give -o a path")
    if format_ == "sitemap" and path.is_dir():
        path /= _DEFAULT_NAMES[format_]
    refuse_own_file(path, crawl.folder)
    if path.exists() and not (path.is_dir() if format_ == "markdown" else path.is_file()):
        raise UsageError(f"-o {path} must be a {'folder' if format_ == 'markdown' else 'plain file'}")
    path.parent.mkdir(parents=True, exist_ok=True)
    if format_ in _FILE_SETS:
        log.info(f"Wrote {path}: {_FILE_SETS[format_](crawl, path)}")
        return
    with files.replacing(path) as file:
        _STREAMS[format_](crawl, file)
    log.info(f"Wrote {path}")
