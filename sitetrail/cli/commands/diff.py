"""`diff`: what the last refresh found changed, or how two folders differ."""

import logging
from argparse import ArgumentParser, Namespace

from msgspec.structs import replace

from sitetrail.audit.diff.changes import Changes, changes, put_first
from sitetrail.audit.diff.failed_refresh import failed_refresh
from sitetrail.audit.diff.older_passes import was_begun_by_earlier_release
from sitetrail.cli.arguments import add_fail_on, add_folder, add_ignore_rule, add_json
from sitetrail.cli.questions import open_folder, print_json, print_lines
from sitetrail.cli.signals import Signals
from sitetrail.cli.terminal import working
from sitetrail.model.errors import ExitCode, UsageError
from sitetrail.model.outcomes import Severity
from sitetrail.reports.terminal import diff
from sitetrail.storage import passes
from sitetrail.storage.crawl import Crawl

log = logging.getLogger("sitetrail")


def add_arguments(parser: ArgumentParser) -> None:
    add_folder(parser)
    parser.add_argument("new", nargs="?", default=None, metavar="NEW", help="compare FOLDER with this one, by path")
    add_json(parser)
    add_fail_on(parser)
    add_ignore_rule(parser)


def run(typed: Namespace, _signals: Signals) -> ExitCode:
    earlier, later = _two_passes(typed) if typed.new is None else _two_folders(typed)
    failed = failed_refresh(later)
    if earlier is None and failed is None:
        raise UsageError(f"{later.folder} has no previous pass to compare with: crawl it again with --refresh first")
    with working("Comparing"):
        found = changes(earlier, later) if earlier else Changes(later.date, None)
    why_stale = found.why_partial
    if failed:
        put_first(found, failed, later)
        why_stale = "the last refresh has not replaced the folder's pass, and any other changes are from before it"
    if typed.json:
        print_json(diff.as_json(found))
    else:
        print_lines(diff.in_words(found))
    if why_stale and not (failed and typed.json):  # the JSON says so itself
        log.warning(f"This cannot pass: {why_stale}." if typed.fail_on else f"Note that {why_stale}.")
    if typed.fail_on and (why_stale or found.fails(Severity(typed.fail_on))):
        return ExitCode.BROKEN
    return ExitCode.FINISHED


def _two_passes(typed: Namespace) -> tuple[Crawl | None, Crawl]:
    """The first is None if no refresh has finished yet."""
    folder, settings = open_folder(typed.folder, typed)
    previous = passes.previous(folder)
    return Crawl(previous, settings) if previous.exists() else None, Crawl(folder, settings)


def _two_folders(typed: Namespace) -> tuple[Crawl, Crawl]:
    """A rule that either folder switches off is off for both."""
    old_folder, old_settings = open_folder(typed.folder, typed)
    new_folder, new_settings = open_folder(typed.new, typed)
    ignored = old_settings.ignore_rule + new_settings.ignore_rule
    earlier = Crawl(old_folder, replace(old_settings, ignore_rule=ignored))
    later = Crawl(new_folder, replace(new_settings, ignore_rule=ignored))
    # The facts that such a folder lacks would look like changes of the site, and its faults would go unseen.
    if was_begun_by_earlier_release(later) and not was_begun_by_earlier_release(earlier):
        raise UsageError(
            f"an earlier release has read {new_folder}, and noted less than {old_folder} holds: "
            f"name the older folder first, or crawl {new_folder} again with --refresh"
        )
    return earlier, later
