"""`export`: a report, a sheet or a corpus from a project folder."""

import logging
import sys
from argparse import ArgumentParser, Namespace
from importlib import import_module
from pathlib import Path

from msgspec.structs import replace

from sitetrail.cli.arguments import GROUPS, add_folder, add_ignore_rule, add_output_path, add_setting, add_traffic
from sitetrail.cli.questions import open_folder
from sitetrail.cli.signals import Signals
from sitetrail.cli.terminal import working
from sitetrail.jobs.target import refuse_own_file
from sitetrail.model.errors import ExitCode, UsageError
from sitetrail.model.settings import DEFAULTS
from sitetrail.reports.formats import FORMATS
from sitetrail.storage import files, passes
from sitetrail.storage.crawl import Crawl
from sitetrail.storage.lock import is_in_use

log = logging.getLogger("sitetrail")


def add_arguments(parser: ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument("--format", choices=FORMATS, required=True, metavar="FORMAT", help=", ".join(FORMATS))
    add_output_path(parser, "default: standard output; html, xlsx, markdown, llms and sitemap go into the folder")
    add_setting(parser, "title", "TEXT", "the name of the HTML report")
    add_setting(parser, "chunk_size", "N", "most characters in a chunk")
    add_setting(parser, "plain", "", "chunks without the addresses of links and images")
    add_setting(parser, "since", "OLD.jsonl", "only the chunks that this earlier export lacks, and the ids now gone")
    for setting in GROUPS["output"]:
        add_setting(parser, *setting)
    add_ignore_rule(parser)
    add_traffic(parser)


def run(typed: Namespace, _signals: Signals) -> ExitCode:
    folder, settings = open_folder(typed.folder, typed)
    # The filters are those typed now, so that a crawl with --errors-only can still export everything.
    filters = {name: getattr(DEFAULTS, name) for name, _, _ in GROUPS["output"]}
    settings = replace(settings, **filters | typed.settings | {"ignore_rule": settings.ignore_rule})
    if (settings.plain or settings.since) and typed.format != "chunks":
        raise UsageError("--plain and --since go with --format chunks")
    if settings.title and typed.format != "html":
        raise UsageError("--title goes with --format html")
    if settings.since and typed.path and Path(settings.since).resolve() == Path(typed.path).resolve():
        raise UsageError(f"-o would replace {settings.since} with the changes alone: give it another name")
    crawl = Crawl(folder, settings, running=is_in_use(folder) and passes.current(folder) == folder)
    with working("Exporting"):
        _export(crawl, typed.format, typed.path)
    return ExitCode.FINISHED


def _export(crawl: Crawl, name: str, typed_path: str | None) -> None:
    writer, default_name, makes = FORMATS[name]
    module, _, function = writer.partition(":")
    write = getattr(import_module(f"sitetrail.reports.{module}"), function)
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
