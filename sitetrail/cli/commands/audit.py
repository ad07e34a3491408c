"""`audit`: what is wrong with a crawled site."""

import logging
import sys
from argparse import ArgumentParser, Namespace

from msgspec.structs import replace

from sitetrail.audit.diff.failed_refresh import failed_refresh
from sitetrail.audit.findings import audit, fails
from sitetrail.audit.ignoring import rule_named
from sitetrail.audit.site import Site
from sitetrail.cli.arguments import add_fail_on, add_folder, add_ignore_rule, add_json, add_traffic
from sitetrail.cli.questions import open_folder, print_lines
from sitetrail.cli.signals import Signals
from sitetrail.cli.terminal import working
from sitetrail.model.errors import ExitCode
from sitetrail.model.outcomes import Severity
from sitetrail.reports.terminal import findings
from sitetrail.storage.crawl import Crawl

log = logging.getLogger("sitetrail")


def add_arguments(parser: ArgumentParser) -> None:
    add_folder(parser)
    add_json(parser)
    parser.add_argument("--rule", action="append", default=[], metavar="RULE", help="only this rule, in full")
    add_fail_on(parser)
    add_ignore_rule(parser)
    add_traffic(parser)


def run(typed: Namespace, _signals: Signals) -> ExitCode:
    folder, settings = open_folder(typed.folder, typed)
    crawl = Crawl(folder, replace(settings, traffic=typed.settings.get("traffic", "")))
    chosen = [rule_named(name.strip()) for names in typed.rule for name in names.split(",")]
    needs_texts = not chosen or any(rule.reads_text for rule in chosen)
    with working("Auditing"):
        site = Site.with_texts(crawl) if needs_texts else Site(crawl)
        results = audit(site, chosen or None)
    if typed.json:
        findings.write_json(site, results, sys.stdout.buffer)
    elif chosen:
        print_lines(findings.in_full(site, results))
    else:
        print_lines(findings.in_words(site, results))
    if site.traffic and not site.traffic_of(site.page_urls):
        log.warning(f"{crawl.settings.traffic} has no visits for any page of this crawl, so it changes no rank.")
    if not typed.fail_on:
        return ExitCode.FINISHED
    if failed := failed_refresh(crawl):
        log.warning(f"This cannot pass, since it is the site as it was before. {failed.summary}.")
        return ExitCode.BROKEN
    if site.why_partial:
        log.warning(f"This cannot pass: {site.why_partial}.")
        return ExitCode.BROKEN
    return ExitCode.BROKEN if fails(results, Severity(typed.fail_on)) else ExitCode.FINISHED
