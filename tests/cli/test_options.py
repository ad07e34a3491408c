"""--help, and the page of options that must say the same of each command."""

import re

import pytest
from support.command import ROOT, run

from sitetrail.cli.options import COMMANDS, parser_for
from sitetrail.reports.formats import FORMATS

PAGE = (ROOT / "docs/options.md").read_text("utf-8")
CRAWL, _, OTHERS = PAGE.partition("## The other commands")


def flags(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", text))


def section(title):
    return CRAWL.partition(f"## {title}\n")[2].partition("\n## ")[0]


def rows_of(command):
    """A row without a command is that of the row above."""
    named = ""
    for commands, option in re.findall(r"^\|(.*?)\| (.*?) \| ", OTHERS, re.M):
        if f"`{command}`" in (named := commands.strip() or named):
            yield option.replace("-o ", "--output ")


@pytest.mark.parametrize("command", ["crawl", *COMMANDS])
def test_each_command_has_the_options_that_the_docs_give_it(command):
    of_a_crawl = flags(CRAWL.partition("## What to crawl")[2])
    shared = {
        "crawl": of_a_crawl | {"--version", "--help-all"},
        "batch": of_a_crawl - {"--from", "--urls", "--baseline", "--config", "--project", "--output"},
        "verify": flags(
            section("Pace") + section("Logins and guards") + "--subdomains --ignore-robots --quiet --verbose"
        ),
    }
    accepted = flags(" ".join(parser_for(command, "")._option_string_actions)) - {"--help"}
    assert accepted == flags(" ".join(rows_of(command))) | shared.get(command, set())


def test_every_export_format_is_documented():
    assert set(re.findall(r"`(\w+)`", re.search(r"`--format FORMAT` \|(.*)", OTHERS)[1])) == set(FORMATS)


def test_help_has_the_everyday_options_and_every_command_and_help_all_the_rest(tmp_path):
    short, full = run("--help", cwd=tmp_path).out, run("--help-all", cwd=tmp_path).out
    assert {"--check", "--from", "--markdown", "--project", "--help-all"} <= flags(short)
    assert set(COMMANDS) <= set(re.findall(r"\w+", short)) and len(short.splitlines()) < 50
    assert "--retries" in flags(full) - flags(short)
