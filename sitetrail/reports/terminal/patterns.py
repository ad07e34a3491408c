"""Names each --include and --exclude that matched no URL. Such a pattern is often a regular expression."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from sitetrail.domain import Scope, web_url
from sitetrail.storage.crawl import Crawl

_SIGN_OF_A_REGULAR_EXPRESSION = re.compile(r"[\^$\\|(\[]|\.[*+]")


def notes_on_unmatched_patterns(crawl: Crawl) -> Iterator[str]:
    settings = crawl.settings
    for option, patterns in (("--include", settings.include), ("--exclude", settings.exclude)):
        for pattern in patterns:
            # Both options match in the same way, so a scope that excludes just this pattern can test it.
            scope = Scope(replace(settings, include=[], exclude=[pattern]))
            if not any(url in scope and scope.excludes(url) for url in _urls_seen(crawl)):
                yield f"{option} '{pattern}' matched no URL: {_advice(pattern, scope)}"


def _urls_seen(crawl: Crawl) -> Iterator[str]:
    for entry in crawl.entries():
        yield entry.url
    for check in crawl.checks():
        yield check.url
    for miss in crawl.notes.site.misses.values():  # what the scripts of rendered pages were refused
        yield miss.url


def _advice(pattern: str, scope: Scope) -> str:
    if not pattern.strip():
        return "it is empty, and has no effect"
    if _SIGN_OF_A_REGULAR_EXPRESSION.search(pattern):
        return "it is no regular expression, but the start of a path, in which * stands for anything"
    url = web_url(pattern)
    if url and scope.as_real(url) not in scope:
        return "it chooses among this site's pages, and --ignore-url passes over links to other sites"
    return "it is compared with the start of the whole path, and * stands for anything"
