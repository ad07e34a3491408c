"""The commands that only read a folder: status, why, audit, diff and export."""

import logging
import sys
from argparse import Namespace
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import json
from msgspec.structs import replace

from cli.target import for_reading, refuse_own_file
from cli.terminal import working
from model.errors import CannotGoOn, ExitCode, UsageError
from model.outcomes import Severity
from model.settings import DEFAULTS, Settings
from reports import diff, status, why
from reports.formats import FORMATS
from reports.plain_text import printable
from storage import files, lists, passes
from storage.crawl import Crawl
from storage.lock import is_in_use

if TYPE_CHECKING:
    from audit.changes import Changes

log = logging.getLogger("sitetrail")


def answer(typed: Namespace) -> ExitCode:
    folder, settings = for_reading(typed.folder)
    if passes.incoming(folder).exists():
        raise CannotGoOn(f"{folder} is in the middle of ending a refresh: resume it first")
    running = is_in_use(folder)
    settings = replace(settings, ignore_rule=settings.ignore_rule + typed.settings.pop("ignore_rule", []))
    if typed.command != "status" and not Crawl(folder, settings).has_ledger:
        raise UsageError(f"{folder} has only its lists so far: resume it first")
    if typed.command == "audit":
        return _audit(Crawl(folder, settings), typed)
    if typed.command == "export":
        # The filters are those typed now, so that a crawl with --errors-only can still export everything.
        filters = {name: getattr(DEFAULTS, name) for name in ("filter", "errors_only", "no_found_on", "no_text")}
        settings = replace(settings, **filters | typed.settings)
        crawl = Crawl(folder, settings, running=running and passes.current(folder) == folder)
        with working("Exporting"):
            _export(crawl, typed.format, typed.path)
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


def _audit(crawl: Crawl, typed: Namespace) -> ExitCode:
    from audit.findings import audit, fails
    from audit.site import Site
    from reports import findings

    with working("Auditing"):
        site = Site.with_texts(crawl)
        outcomes = audit(site)
    findings.write_json(site, outcomes, sys.stdout.buffer) if typed.json else _print(findings.in_words(site, outcomes))
    if typed.fail_on and site.why_partial:
        log.warning(f"This cannot pass: {site.why_partial}.")
        return ExitCode.BROKEN
    return ExitCode.BROKEN if typed.fail_on and fails(outcomes, Severity(typed.fail_on)) else ExitCode.FINISHED


def _diff(folder: Path, settings: Settings) -> "Changes":
    from audit.changes import changes

    unfinished = passes.upcoming(folder).exists()
    if not passes.previous(folder).exists():
        advice = "resume its refresh" if unfinished else "crawl it again with --refresh"
        raise UsageError(f"{folder} has no previous pass to compare with: {advice} first")
    if unfinished:
        log.warning("A refresh is unfinished; these are the changes that the one before it found.")
    with working("Comparing"):
        return changes(Crawl(passes.previous(folder), settings), Crawl(folder, settings))


def _export(crawl: Crawl, name: str, typed_path: str | None) -> None:
    writer, default_name, makes = FORMATS[name]
    module, _, function = writer.partition(":")
    write = getattr(import_module(f"reports.{module}"), function)
    if typed_path in ("-", "/dev/stdout") or not (typed_path or default_name):
        if makes != "stream":
            raise UsageError(f"--format {name} may need several files: give -o a path")
        write(crawl, sys.stdout.buffer)
        return
    path = Path(typed_path or crawl.folder / default_name)
    if typed_path is None and path.is_symlink():
        raise UsageError(f"{path} is a symbolic link: give -o a path")
    if makes == "files" and path.is_dir():
        path /= default_name
    refuse_own_file(path, crawl.folder)
    if path.exists() and not (path.is_dir() if makes == "folder" else path.is_file()):
        raise UsageError(f"-o {path} must be a {'folder' if makes == 'folder' else 'plain file'}")
    path.parent.mkdir(parents=True, exist_ok=True)
    if makes != "stream":
        log.info(f"Wrote {path}: {write(crawl, path)}")
        return
    with files.replacing(path) as file:
        write(crawl, file)
    log.info(f"Wrote {path}")
