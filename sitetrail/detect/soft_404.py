"""A page that answers 200 and says that it was not found is broken, if a made-up address gets the same page."""

import re
from urllib.parse import unquote

from sitetrail.domain import origin, target
from sitetrail.model.pages import Outline

_NAME = "no-such-page-for-sitetrail"
_VALUE = re.compile(r"=([^&]*)")
_SLACK = 0.3  # of the text, for suggestions that differ


def made_up_beside(url: str) -> str:
    """An address of the same form, since each part of a site may have its own way to say it."""
    path, mark, query = url.partition("?")
    if mark:
        return f"{path}?" + _VALUE.sub(lambda value: "=98765432" if value[1].isdigit() else f"={_NAME}", query)
    parent, _, name = target(url).rstrip("/").rpartition("/")
    ending = "/" if url.endswith("/") else "".join(re.findall(r"\.\w{2,5}$", name))
    return f"{origin(url)}{parent}/{_NAME}{ending}"


def is_same_notice(page: Outline, made_up: Outline) -> bool:
    """Either may repeat its own address."""
    lengths = page.length or 0, made_up.length or 0
    slack = _SLACK * max(lengths) + 2 * abs(len(page.url) - len(made_up.url))
    addresses = _words(unquote(f"{page.url} {made_up.url}"))
    different = _words(f"{page.title} {page.h1}") ^ _words(f"{made_up.title} {made_up.h1}")
    return different <= addresses and abs(lengths[0] - lengths[1]) <= slack


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))
