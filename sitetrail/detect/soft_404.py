"""Finds soft 404s: pages that answer 200 where they should answer 404.

The words of a title only raise the suspicion. It is confirmed if a made-up address gets the same page. That proves
nothing where the server ignores the part that was made up, as it does the slug of /questions/12/module-not-found. So
ids are made up too, and the address is also asked for without that part. If that gives the same page again, the part
was decoration, and the experiment is repeated on what is left.
"""

import re
from collections.abc import Callable
from urllib.parse import unquote

from msgspec.structs import replace

from sitetrail.domain import origin, target, without_query, without_route
from sitetrail.model.pages import Notice, Outline

_MADE_UP_NAME, _MADE_UP_NUMBER = "no-such-page-for-sitetrail", "98765432"
_VALUE = re.compile(r"(?<==)[^&]*")
_ID_KEY = re.compile(r"(?:^|&)(?:\w*(?:id|slug|sku))=", re.IGNORECASE)
_DATED = re.compile(r"/(?:19|20)\d\d/[01]?\d/")
_EXTENSION = re.compile(r"\.\w{2,5}$")
_404_TEMPLATE = re.compile(r"/(?:404|_?not-found)(?:/|(?:/index)?\.html?)?$")
_LENGTH_TOLERANCE = 0.3  # of the text, for suggestions that differ from one notice to the next

Ask = Callable[[str], Outline | None]  # the page that an address leads to, if it leads to one


def is_404_template(page: Outline) -> bool:
    """Whether this is the page that a site serves for any missing address, met under its own name, as 404.html."""
    return page.notice is Notice.MISSING and _404_TEMPLATE.search(page.url) is not None


class Soft404s:
    """Is shown the pages of a crawl, and then tests those that say that they were not found."""

    def __init__(self) -> None:
        self.suspects: list[Outline] = []
        self._scripts: set[str] = set()  # addresses that gave a real page for some query

    def see(self, page: Outline) -> None:
        if page.notice is Notice.MISSING:
            self.suspects.append(Outline(page.url, title=page.title, h1=page.h1, length=page.length))
        elif "?" in page.url:
            self._scripts.add(without_query(page.url))

    def confirms(self, page: Outline, ask: Ask) -> bool:
        """Whether a suspect is a soft 404. Suspects share their made-up addresses, so `ask` is worth caching."""

        def gets_same_page(url: str) -> bool:
            other = ask(url)
            return other is not None and is_same_notice(page, replace(other, url=url))

        address, _, query = without_route(page.url).partition("?")
        if query:
            if not gets_same_page(made_up_beside(page.url)):
                return False
            # A script that looks up an id says "not found" when it is given none, too.
            if address in self._scripts or _ID_KEY.search(query) or not gets_same_page(address):
                return True
        while target(address) != "/" and gets_same_page(made_up_beside(address)):
            parent = address.rstrip("/").rpartition("/")[0] + "/"
            is_top_folder = target(parent).count("/") <= 2  # which names a part of the site, and never one page
            if is_top_folder or not gets_same_page(parent):
                return True
            address = parent
        return False


def made_up_beside(url: str) -> str:
    """An address of the same form, since each part of a site may have its own way to say "not found"."""
    address, _, query = without_route(url).partition("?")
    if query:
        return f"{address}?" + _VALUE.sub(lambda value: _made_up_like(value[0]), query)
    path = target(address)
    *folders, name = path.rstrip("/").split("/")
    if not _DATED.search(path):
        folders = [_made_up_like(folder) if _is_id(folder) else folder for folder in folders]
    extension = _EXTENSION.search(name)
    ending = extension[0] if extension else ""
    made_up = "/".join([*folders, _made_up_like(name.removesuffix(ending))])
    return origin(url) + made_up + ("/" if path.endswith("/") else ending)


def _made_up_like(value: str) -> str:
    return _MADE_UP_NUMBER if value.isdigit() else _MADE_UP_NAME


def _is_id(segment: str) -> bool:
    """Unlike the name of a version, such as v2 or 3.11."""
    return segment.isdigit() or (len(segment) > 4 and "." not in segment and any(map(str.isdigit, segment)))


def is_same_notice(page: Outline, made_up: Outline) -> bool:
    """Whether two pages have the same title and about the same length. Either may repeat its own address."""
    length, other_length = page.length or 0, made_up.length or 0
    tolerance = _LENGTH_TOLERANCE * max(length, other_length) + 2 * abs(len(page.url) - len(made_up.url))
    words_of_addresses = _words(unquote(f"{page.url} {made_up.url}"))
    differing_words = _words(f"{page.title} {page.h1}") ^ _words(f"{made_up.title} {made_up.h1}")
    return differing_words <= words_of_addresses and abs(length - other_length) <= tolerance


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))
