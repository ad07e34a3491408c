"""The commands and their options."""

import argparse
from importlib import import_module
from types import ModuleType
from typing import Any, NoReturn

from sitetrail.cli.arguments import add_crawl_options
from sitetrail.model import VERSION
from sitetrail.model.errors import UsageError, did_you_mean
from sitetrail.model.settings import TYPES, flag, validate

COMMANDS = {
    "status": "Say how far a crawl has come, also while it runs.",
    "why": "Say how a URL was reached, or what kept it out.",
    "audit": "List what is wrong with a crawled site, worst first, with no network.",
    "export": "Write a report from a project folder, with no network.",
    "diff": "Show what got worse and what has changed: since the pass before, or between two folders.",
    "batch": "Crawl a list of sites, several at a time, into one folder each.",
    "migrate": "Propose where each URL of an old site should lead on the new one, with no network.",
    "rules": "Turn a redirect map into a server's permanent redirects.",
    "verify": "Request each old URL of a redirect map, and exit 1 if one does not lead where it should.",
}
_USAGE = """%(prog)s URL [options]        crawl into ./<host>/, or resume it
       %(prog)s FOLDER [options]     resume with the saved settings
       %(prog)s --config FILE        take the site and the options from a file
       %(prog)s COMMAND --help       the arguments of another command"""
_DESCRIPTION = "Map one website into a folder of plain files. Stop at any time, and run again to resume."
_EPILOG = """other commands:
  status, why              how far a crawl has come; how a URL was reached, or what kept it out
  audit, diff              what is wrong with a site; what has changed since the pass before
  export                   a report, a workbook, Markdown, chunks, a sitemap and more
  migrate, rules, verify   propose the redirects of a move, write them for a server, and try them
  batch                    crawl a list of sites

examples:
  %(prog)s example.com --include /docs --max-pages 500
  %(prog)s https://example.com --from public --check --no-external
  %(prog)s example.com --markdown
  %(prog)s audit example.com

exit codes:
  0 finished, or stopped at your limit   1 broken links or redirects, --fail-on, --fail-fast
  2 wrong usage                          3 could not go on
  4 finished, but some pages failed      130, 143 stopped by a signal"""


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


def module_of(command: str) -> ModuleType:
    """It has `add_arguments(parser)` and `run(typed, signals)`. Only the command that was typed is imported."""
    return import_module(f"sitetrail.cli.commands.{command}")


def _crawl_parser(program: str, *, only_everyday: bool = False) -> argparse.ArgumentParser:
    parser = _Parser(program, usage=_USAGE, description=_DESCRIPTION, epilog=_EPILOG, add_help=False)
    parser.add_argument("target", metavar="URL or FOLDER", nargs="?", default="", help=argparse.SUPPRESS)
    add_crawl_options(parser, one_site=True, only_everyday=only_everyday)
    group = parser.add_argument_group("help")
    group.add_argument("-h", "--help", action=_EverydayHelp, nargs=0, help="the everyday options")
    group.add_argument("--help-all", action="help", help="every option: pace, logins, content and more")
    group.add_argument("--version", action="version", version=f"sitetrail {VERSION}", help="print the version")
    return parser


class _EverydayHelp(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        _crawl_parser(parser.prog, only_everyday=True).print_help()
        parser.exit()


def parser_for(command: str, program: str) -> argparse.ArgumentParser:
    if command == "crawl":
        return _crawl_parser(program)
    parser = _Parser(f"{program} {command}", description=COMMANDS[command])
    module_of(command).add_arguments(parser)
    return parser


def parse(arguments: list[str], program: str) -> argparse.Namespace:
    """The options, with `command`, and with `settings` holding those of a crawl that were typed."""
    command = arguments[0] if arguments and arguments[0] in COMMANDS else "crawl"
    parser = parser_for(command, program)
    if command != "crawl":
        arguments = arguments[1:]
    elif not arguments:
        arguments = ["--help"]
    options, unknown = parser.parse_known_args(arguments)
    if unknown:
        parser.error(_explain_unknown(unknown, getattr(options, "target", ""), parser))
    if command == "crawl" and not (options.target or "config" in options):
        parser.error("give a URL, a project folder or --config FILE")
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
