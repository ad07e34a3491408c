"""Knows the later pages of a list by their addresses."""

import re

from sitetrail.domain import identity

_PAGE_NUMBER = re.compile(
    r"(?i)(?:/|[-_](?=page))(?:page|seite|pagina)[/_-]?(?P<in_path>\d+)(?=/?(?:\.html?)?(?:\?|$))"
    r"|(?<=[?&])(?:paged?|pg|page_?(?:no|num|number)|seite|pagina)=(?P<in_query>\d+)(?:&|$)"
    r"|(?<=[?&])(?:start|offset)=(?P<offset>\d+)(?:&|$)"
)
_INDEX = re.compile(r"(/index)?\.html?$")


def is_later_page(url: str) -> bool:
    """Such as /blog/page/2/ or /shop?page=3."""
    found = _PAGE_NUMBER.search(url)
    if found is None:
        return False
    if found["offset"]:
        return found["offset"].lstrip("0") != ""
    return (found["in_path"] or found["in_query"]).lstrip("0") not in ("", "1")


def is_first_page(url: str, *, of: str) -> bool:
    """Whether `url` is the first page of the list that `of` is a page of."""
    return not is_later_page(url) and _list_of(url) == _list_of(of)


def _list_of(url: str) -> str:
    path, _, query = identity(_PAGE_NUMBER.sub("", url)).partition("?")
    return f"{_INDEX.sub('', path).rstrip('/')}?{query.strip('&')}"
