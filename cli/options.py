"""The commands and their options."""

import argparse
from typing import Any, NoReturn

from model import VERSION
from model.errors import UsageError, did_you_mean
from model.settings import CHOICES, DEFAULTS, TYPES, flag, validate
from reports.formats import FORMATS

COMMANDS = {
    "status": "Say how far a crawl has come, also while it runs.",
    "why": "Say how a URL was reached, or what kept it out.",
    "audit": "List what is wrong with a crawled site, worst first, with no network.",
    "export": "Write a report from a project folder, with no network.",
    "diff": "Show what the last --refresh found changed.",
    "batch": "Crawl a list of sites, several at a time, into one folder each.",
    "migrate": "Propose where each URL of an old site should lead on the new one, with no network.",
    "rules": "Turn a redirect map into a server's permanent redirects.",
    "verify": "Request each old URL of a redirect map, and exit 1 if one does not lead where it should.",
}
_USAGE = """%(prog)s URL [options]      crawl into ./<host>/, or resume it
       %(prog)s FOLDER [options]   resume with the saved settings
       %(prog)s status FOLDER [--json]
       %(prog)s why FOLDER URL
       %(prog)s audit FOLDER [--json] [--fail-on error|warning]
       %(prog)s export FOLDER --format FORMAT [-o PATH]
       %(prog)s diff FOLDER [--json]
       %(prog)s batch SITES.txt [--into DIR] [--scheduler ADDRESS] [options]
       %(prog)s migrate OLD_FOLDER NEW_FOLDER [-o MAP.csv]
       %(prog)s rules MAP.csv --format nginx|apache|netlify [-o PATH]
       %(prog)s verify MAP.csv [--from SOURCE] [options]"""
_EXAMPLES = """examples:
  %(prog)s example.com                        crawl; run it again to resume
  %(prog)s example.com --include /docs --max-pages 500
  %(prog)s https://example.com --from public --check --no-external
  %(prog)s example.com --read main --markdown
  %(prog)s audit example.com
  %(prog)s export example.com --format html

exit codes:
  0 finished, or stopped at your limit   1 broken links or redirects, --fail-on, --fail-fast
  2 wrong usage                          3 could not go on
  4 finished, but some pages failed      130, 143 stopped by a signal"""

# For each group of --help: the setting, what its value is called, and what it does.
_GROUPS = {
    "what to crawl": [
        ("from_", "SOURCE", "take the answers from a build folder, a WARC file or a preview server"),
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
    ],
    "content": [
        ("read", "", "the text to keep: body, or main without menus and footers"),
        ("markdown", "", "keep the main content as Markdown"),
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
_EVERYDAY = ("check", "from_", "markdown", "include", "exclude", "max_pages", "refresh", "render")
_OF_ONE_SITE = ("from_", "urls", "baseline")
_SHORT = {"workers": "-w", "delay": "-d", "header": "-H"}


class _Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, **details: Any) -> None:
        super().__init__(
            prog,
            allow_abbrev=False,
            argument_default=argparse.SUPPRESS,  # so that a saved setting gives way only to a typed one
            formatter_class=argparse.RawDescriptionHelpFormatter,
            **details,
        )

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")


def _add_setting(group: Any, name: str, value: str, text: str) -> None:
    kind, default = TYPES[name], getattr(DEFAULTS, name)
    details: dict[str, Any] = {"help": f"{text} (default: {default})" if default else text}
    if kind is bool:
        details["action"] = "store_true"
    elif kind == list[str]:
        details |= {"action": "append", "metavar": value}
    else:
        details |= {"type": str if kind is str else _number, "metavar": value or "|".join(CHOICES[name])}
    group.add_argument(*filter(None, (_SHORT.get(name), flag(name))), dest=name, **details)


def _number(text: str) -> float | str:
    """What is no number is left for `validate` to name."""
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            continue
    return text


def _add_crawl_options(parser: _Parser, *, one_site: bool) -> None:
    settings = {row[0]: row for rows in _GROUPS.values() for row in rows if one_site or row[0] not in _OF_ONE_SITE}
    groups = {"everyday options": _EVERYDAY} | {title: [row[0] for row in rows] for title, rows in _GROUPS.items()}
    for title, names in groups.items():
        group = parser.add_argument_group(title)
        for name in filter(settings.__contains__, names):
            _add_setting(group, *settings.pop(name))
        if one_site and names is _EVERYDAY:
            group.add_argument("-p", "--project", metavar="DIR", help="the project folder (default: the host's name)")
    if one_site:
        group.add_argument("-o", "--output", metavar="PATH", help="the CSV; the content file goes beside it")
    _add_verbosity(group)


def _add_verbosity(group: Any) -> None:
    group.add_argument("-q", "--quiet", action="store_true", help="print problems only")
    group.add_argument("-v", "--verbose", action="store_true", help="print every URL")


def _add_path(parser: _Parser, text: str, default: str | None = None) -> None:
    parser.add_argument("-o", "--output", dest="path", metavar="PATH", default=default, help=text)


def _add_batch_options(parser: _Parser) -> None:
    parser.usage = "%(prog)s SITES.txt [--into DIR] [--jobs N] [--scheduler ADDRESS] [options]"
    parser.add_argument("sites", metavar="SITES.txt", help="one URL or host a line, with options of its own after it")
    parser.add_argument("--into", metavar="DIR", default=".", help="where the project folders go")
    parser.add_argument("--jobs", metavar="N", type=int, default=8, help="sites at a time here (default: 8)")
    parser.add_argument("--scheduler", metavar="ADDRESS", default=None, help="run on this Dask cluster")
    _add_crawl_options(parser, one_site=False)


def _add_move_options(parser: _Parser, command: str) -> None:
    if command == "migrate":
        parser.add_argument("old", metavar="OLD_FOLDER", help="the project folder of the old site")
        parser.add_argument("new", metavar="NEW_FOLDER", help="that of the new site")
        _add_path(parser, "the map (default: MAP.csv); one that you have edited is never overwritten", "MAP.csv")
        return
    parser.add_argument("map", metavar="MAP.csv", help="a table with the columns Old_URL and New_URL")
    if command == "rules":
        parser.add_argument("--format", choices=("nginx", "apache", "netlify"), required=True)
        _add_path(parser, "default: standard output")
        return
    parser.usage = "%(prog)s MAP.csv [--from SOURCE] [options]"
    _add_setting(parser, "from_", "SOURCE", "ask this preview server or build folder in place of the old URLs' site")
    _add_path(parser, "the CSV of problems (default: MAP-problems.csv, beside the map)")
    for setting in _GROUPS["what to crawl"]:
        if setting[0] in ("subdomains", "ignore_robots"):
            _add_setting(parser, *setting)
    _add_verbosity(parser)
    for title in ("pace", "logins and guards"):
        group = parser.add_argument_group(title)
        for setting in _GROUPS[title]:
            _add_setting(group, *setting)


def _add_question_options(parser: _Parser, command: str) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="a project folder")
    if command == "why":
        parser.add_argument("url", metavar="URL", help="a URL, or a path on the site")
    elif command == "export":
        parser.add_argument("--format", choices=FORMATS, required=True, metavar="FORMAT", help=", ".join(FORMATS))
        _add_path(parser, "default: standard output; html, markdown, llms and sitemap go into the folder")
        _add_setting(parser, "chunk_size", "N", "most characters in a chunk")
        for setting in _GROUPS["output"]:
            _add_setting(parser, *setting)
    else:
        parser.add_argument("--json", action="store_true", default=False, help="for programs")
    if command == "audit":
        parser.add_argument("--fail-on", choices=("error", "warning"), default=None, help="exit 1 at this or worse")
    if command in ("audit", "export", "diff"):
        _add_setting(parser, "ignore_rule", "RULE", "leave out this rule of the audit; repeatable")


def parser_for(command: str, program: str) -> argparse.ArgumentParser:
    if command == "crawl":
        description = "Map one website into a folder of plain files. Stop at any time, and run again to resume."
        parser = _Parser(program, usage=_USAGE, description=description, epilog=_EXAMPLES)
        parser.add_argument("target", metavar="URL or FOLDER", help=argparse.SUPPRESS)
        parser.add_argument("--version", action="version", version=f"sitetrail {VERSION}")
        _add_crawl_options(parser, one_site=True)
        return parser
    parser = _Parser(f"{program} {command}", description=COMMANDS[command])
    if command == "batch":
        _add_batch_options(parser)
    elif command in ("migrate", "rules", "verify"):
        _add_move_options(parser, command)
    else:
        _add_question_options(parser, command)
    return parser


def parse(arguments: list[str], program: str) -> argparse.Namespace:
    """The options, with `command`, and with `settings` holding those of a crawl that were typed."""
    command = arguments[0] if arguments and arguments[0] in COMMANDS else "crawl"
    parser = parser_for(command, program)
    options, unknown = parser.parse_known_args(arguments[command != "crawl" :] if arguments else ["--help"])
    if unknown:
        parser.error(_explain_unknown(unknown, getattr(options, "target", ""), parser))
    options.command = command
    options.settings = {name: value for name, value in vars(options).items() if name in TYPES}
    for name, value in options.settings.items():
        validate(name, value, flag(name))
    return options


def _explain_unknown(unknown: list[str], first: str, parser: argparse.ArgumentParser) -> str:
    """Values are not repeated, because a header that lost its quotes would be among them."""
    if option := next((word.partition("=")[0] for word in unknown if word.startswith("--")), None):
        return f"unknown option {option}{did_you_mean(option, parser._option_string_actions)}"
    if hint := did_you_mean(first, COMMANDS):
        return f"unknown command {first}{hint}"
    return "too many arguments, or an unknown option; a value with spaces needs quotes"
