"""The list of a batch: a site a line, each with options of its own if it needs them."""

import logging
import os
import re
import shlex
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from sitetrail.cli import options
from sitetrail.jobs.target import parse_seed
from sitetrail.model.errors import UsageError
from sitetrail.model.settings import flag
from sitetrail.storage import files
from sitetrail.storage.names import folder_name

log = logging.getLogger("sitetrail")

_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|([A-Z_][A-Z\d_]*))")
_HEADING = re.compile(r"(?i)(url|(web)?site|domain|host|address)e?s?")
_SECOND_COLUMN = re.compile(r'\s|"[,;]|^(\w+://)?[^/]*/?[,;](?![^/]*@)')  # deeper in a path, a comma is the URL's own
_PATHS = ("cookies", "scraper", "baseline", "urls", "from_")


class ListedSite(NamedTuple):
    folder: Path
    arguments: list[str]  # may hold secrets

    @property
    def refreshes(self) -> bool:
        return "--refresh" in self.arguments


def read_sites(path: Path, into: Path, shared: dict[str, Any]) -> tuple[list[ListedSite], int]:
    """The distinct sites of a list, and the number of its bad lines, each of which is named."""
    if not path.is_file():
        raise UsageError(f"there is no file {path}")
    sites: dict[str, ListedSite] = {}
    bad_lines = 0
    for number, line in files.read_lines(path):
        try:
            site = _site(line, into, shared)
        except UsageError as error:
            log.error(f"{path} line {number}: {error}")
            bad_lines += 1
            continue
        if site and sites.setdefault(site.folder.name.removeprefix("www."), site) is not site:
            log.info(f"{path} line {number}: {site.folder.name} is listed already")
    if not sites:
        raise UsageError(f"{path} lists no site")
    return list(sites.values()), bad_lines


def _site(line: str, into: Path, shared: dict[str, Any]) -> ListedSite | None:
    if "\0" in line:
        raise UsageError("this is not text: save the list as plain text")
    address, *rest = re.split(r"\s+(?=[-#])", line, maxsplit=1)
    address = address.strip("\ufeff\"', ;\t")
    if not address or _HEADING.fullmatch(address):
        return None
    if _SECOND_COLUMN.search(address):
        raise UsageError("a line holds one site, then options or a # remark; this one has other words or columns")
    address = _expanded(address)
    folder = into / folder_name(parse_seed(address)[0])
    seed = address if "://" in address else "https://" + address
    words = _words("".join(rest))
    if not {"-h", "--help", "--help-all", "--version"}.isdisjoint(words):
        raise UsageError("a line takes only the options of a crawl; a header's is -H")
    typed = options.parse([seed, *map(_expanded, words)], "sitetrail")
    if "project" in typed:
        raise UsageError("a line cannot choose its folder")
    settings = dict(shared)
    for name, value in typed.settings.items():
        settings[name] = shared.get(name, []) + value if isinstance(value, list) else value
    return ListedSite(folder, [seed, f"--project={folder.resolve()}", "--quiet", *_arguments(settings)])


def _words(text: str) -> list[str]:
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""  # a backslash is part of a Windows path
    try:
        return list(takewhile(lambda word: not word.startswith("#"), lexer))
    except ValueError:
        raise UsageError("a quotation mark is not closed") from None


def _expanded(word: str) -> str:
    def value(variable: re.Match[str]) -> str:
        if not os.environ.get(name := variable[1] or variable[2]):  # CI gives a secret that it lacks as empty
            raise UsageError(f"the environment has no value for {name}")
        return os.environ[name]

    return _VARIABLE.sub(value, word)


def _arguments(settings: dict[str, Any]) -> Iterator[str]:
    for name, value in settings.items():
        if name in _PATHS and "://" not in value:
            value = Path(value).resolve()
        items = value if isinstance(value, list) else [value]
        for item in items:
            yield flag(name) if item is True else f"{flag(name)}={item}"
