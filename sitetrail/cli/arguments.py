"""The options that several commands share, as they appear in --help."""

from argparse import ArgumentParser
from typing import Any

from sitetrail.model.settings import CHOICES, DEFAULTS, TYPES, flag

# For each group of --help: the setting, what its value is called, and what it does.
GROUPS = {
    "what to crawl": [
        ("from_", "SOURCE", "take the answers from a build folder, WARC or WACZ files, or a preview server"),
        ("urls", "FILE", "queue these URLs too: a list, or a CSV with a column of them"),
        ("include", "PREFIX", "only paths that start so; * is a wildcard; repeatable"),
        ("exclude", "PREFIX", "no paths that start so; wins over --include; repeatable"),
        ("subdomains", "", "count subdomains as the site"),
        ("query", "", "which query parameters are dropped: tracking, remove (all) or keep (none)"),
        ("discover", "", "where URLs come from: both, links or sitemaps"),
        ("sitemap", "URL", "read this sitemap too; repeatable"),
        ("follow", "", "all: also the links of nofollow pages, and endless addresses"),
        ("ignore_robots", "", "do not obey robots.txt"),
        ("refresh", "", "crawl again, downloading only what has changed"),
        ("accept_losses", "", "let a refresh stand although most pages are gone, or go on past a wall that is meant"),
    ],
    "when to stop": [
        ("max_pages", "N", "after N pages of this run"),
        ("max_minutes", "N", "after N minutes of this run"),
        ("max_depth", "N", "N links away from the seed"),
        ("max_output_mb", "N", "before pages.jsonl grows past N MB"),
        ("fail_fast", "", "at the first page error"),
    ],
    "pace": [
        ("workers", "N", "threads"),
        ("delay", "S", "pause between one worker's requests (default: 0.3, or 0 on loopback)"),
        ("rate", "N", "most requests a second to one host"),
        ("timeout", "S", "for the whole of one answer"),
        ("retries", "N", "further tries after a passing fault"),
    ],
    "logins and guards": [
        ("user_agent", "TEXT", "the name to crawl under"),
        ("header", "HEADER", "'Name: value', sent to the site alone; repeatable"),
        ("cookies", "FILE", "a browser's cookies.txt"),
        ("insecure", "", "do not verify TLS certificates"),
        ("public_only", "", "refuse every private address, the seed's too"),
        ("allow_private", "", "let a public site lead to private addresses"),
    ],
    "checking links": [
        ("check", "", "check links, assets and anchors; exit 1 if any is broken"),
        ("no_external", "", "ask no other host for a link or a sitemap"),
        ("ignore_url", "PATTERN", "pass over URLs that contain this; * is a wildcard; repeatable"),
        ("baseline", "CSV", "fail only on links that this earlier broken.csv lacks"),
        ("cache_hours", "N", "trust another site's good answer for N hours"),
    ],
    "content": [
        ("read", "", "the text to keep: body, or main without menus and footers"),
        ("markdown", "", "keep the main content as Markdown"),
        ("documents", "", "read linked PDF, Markdown and text files as pages"),
        ("content", "CSS", "the main content is what this selects; repeatable"),
        ("drop", "CSS", "this is never main content; repeatable"),
        ("warc", "", "keep every answer in archive.warc.gz"),
        ("html", "", "keep each page's HTML"),
        ("no_links", "", "leave the links out of each record"),
        ("no_metadata", "", "leave the metadata out of each record"),
        ("max_text", "N", "cut text and Markdown at N characters"),
        ("max_html", "N", "cut HTML at N characters"),
        ("max_links", "N", "list at most N links in a record; all are still followed"),
        ("max_page_mb", "N", "skip larger pages"),
        ("extract", "NAME=CSS", "a field of your own; CSS@attribute takes an attribute; repeatable"),
        ("scraper", "FILE.py", "fields from your scrape(url, soup)"),
        ("render", "", "run each page's JavaScript in Chromium"),
    ],
    "output": [
        ("filter", "", "the rows of the CSV: all, internal or external"),
        ("errors_only", "", "only rows with an error"),
        ("no_found_on", "", "leave out the Found_On column"),
        ("no_text", "", "keep no page content"),
    ],
}
_EVERYDAY = "include exclude max_pages refresh check no_external from_ markdown render cookies".split()
_OF_ONE_SITE = ("from_", "urls", "baseline")
_SHORT = {"workers": "-w", "delay": "-d", "header": "-H"}


def add_setting(group: Any, name: str, value: str, text: str) -> None:
    kind, default = TYPES[name], getattr(DEFAULTS, name)
    details: dict[str, Any] = {"help": f"{text} (default: {default})" if default else text}
    if kind is bool:
        details["action"] = "store_true"
    elif kind == list[str]:
        details |= {"action": "append", "metavar": value}
    else:
        details |= {"type": str if kind is str else _number, "metavar": value or "|".join(CHOICES[name])}
    flags = [_SHORT[name], flag(name)] if name in _SHORT else [flag(name)]
    group.add_argument(*flags, dest=name, **details)


def _number(text: str) -> float | str:
    """What is no number is left for `validate` to name."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def add_crawl_options(parser: ArgumentParser, *, one_site: bool, only_everyday: bool = False) -> None:
    rows = {row[0]: row for group_rows in GROUPS.values() for row in group_rows}
    left_out = () if one_site else _OF_ONE_SITE
    group = parser.add_argument_group("everyday options")
    if one_site:
        group.add_argument("-p", "--project", metavar="DIR", help="the project folder (default: the host's name)")
    for name in _EVERYDAY:
        if name not in left_out:
            add_setting(group, *rows[name])
    if one_site:
        group.add_argument("--config", metavar="FILE", help="take options from this TOML file")
    if only_everyday:
        return
    for title, group_rows in GROUPS.items():
        group = parser.add_argument_group(title)
        for name, value, text in group_rows:
            if name not in _EVERYDAY and name not in left_out:
                add_setting(group, name, value, text)
    if one_site:  # these join the last group, which is about output
        group.add_argument("-o", "--output", metavar="PATH", help="the CSV; the content file goes beside it")
    add_verbosity(group)


def add_verbosity(group: Any) -> None:
    group.add_argument("-q", "--quiet", action="store_true", help="print problems only")
    group.add_argument("-v", "--verbose", action="store_true", help="print every URL")


def add_output_path(parser: ArgumentParser, text: str, default: str | None = None) -> None:
    parser.add_argument("-o", "--output", dest="path", metavar="PATH", default=default, help=text)


def add_folder(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="a project folder")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", default=False, help="for programs")


def add_ignore_rule(parser: ArgumentParser) -> None:
    add_setting(
        parser, "ignore_rule", "RULE", "leave out this rule of the audit, or RULE:/path below a path; repeatable"
    )


def add_fail_on(parser: ArgumentParser) -> None:
    parser.add_argument("--fail-on", choices=("error", "warning"), default=None, help="exit 1 at this or worse")


def add_traffic(parser: ArgumentParser) -> None:
    add_setting(parser, "traffic", "FILE", "visits by URL, from an export of Search Console or analytics")
