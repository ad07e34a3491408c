"""Knows the later pages of a list by their addresses."""

import re

from sitetrail.domain import identity

_PAGE_NUMBER = re.compile(
    r"(?i)(?:/|[-_](?=page))(?:page|seite|pagina)[/_-]?(?P<in_path>\d+)(?=/?(?:\.html?)?(?:\?|$))"
    r"|(?<=[?&])(?:paged?|pg|page_?(?:no|num|number)|seite|pagina)=(?P<in_query>\d+)(?:&|$)"
    r"|(?<=[?&])(?:start|offset)=(?P<offset>\d+)(?:&|$)"
)
# These may number something else: ?p=2 is the second page in Magento, and the second post in WordPress.
_POSSIBLE_PAGE_NUMBER = re.compile(
    r"(?i)(?:/p?|[-_]p?|(?<=/index))(\d{1,3})(?=/?(?:\.html?)?(?:\?|$))|(?<=[?&])(?:p|[\w-]*page[\w-]*)=(\d{1,3})(?:&|$)"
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
    """Whether `of` is a later page of a list, and `url` is that list's first page.

    An address such as /blog/2/ alone proves nothing. It counts here if `url` is the same without the number.
    """
    if is_later_page(of):
        return not is_later_page(url) and _list_of(url) == _list_of(of)
    found = _POSSIBLE_PAGE_NUMBER.search(of)
    if found is None or int(found[1] or found[2]) < 2:
        return False
    return _list_of(url) == _list_of(of[: found.start()] + of[found.end() :])


def _list_of(url: str) -> str:
    """What the addresses of all pages of one list have in common."""
    path, _, query = identity(_PAGE_NUMBER.sub("", url)).partition("?")
    return f"{_INDEX.sub('', path).rstrip('/')}?{query.strip('&')}"
