"""Finds the line of a build's file on which a link is written.

The HTML parser keeps no positions, and a clean run should not pay for them. So a file that holds a broken link is read
a second time. Its text is scanned from the top for addresses. Each address is resolved as the crawl resolved it, and
the scan stops as soon as every wanted link has been met. For example, in `guide/index.html`

    <!-- <a href="../gone?a=1&amp;b=2"> -->
    <a class="next"
       href="../gone?a=1&amp;b=2">

the comment is passed over, and `https://example.com/gone?a=1&b=2` is found on line 3.

A link that a template has broken is on every page, so this has to be quick. A first scan jumps to the tags that
contain a clue, here "gone". A second scan, of every tag, looks for the links that are written in some other way.

The scan only places links that the crawl has found. It does no harm if it yields text that is no link.
"""

import re
from collections.abc import Callable, Collection, Iterator
from functools import partial
from html import unescape
from pathlib import Path
from typing import NamedTuple

from sitetrail.content.references.elements import ASSET_ATTRIBUTES, LINK_TAGS, refresh_target, srcset_urls
from sitetrail.domain import Scope
from sitetrail.link_finder import LinkFinder
from sitetrail.model.encoding import decoded, encoding_of

_TAGS_WITH_RAW_TEXT = ("script", "style", "textarea", "title")
_TAGS_TO_READ = {*LINK_TAGS, *ASSET_ATTRIBUTES, *_TAGS_WITH_RAW_TEXT, "base", "meta"}
_COMMENT_OR_TAG = re.compile(
    rf"""<(?:
        !-- (?: -?> | .*? (?:--!?>|\Z) )
      | (?: (?P<name>{"|".join(sorted(_TAGS_TO_READ))}) (?=[\s/>])
          | [a-z][\w-]*+ (?=\s[^<>]*?(?:\(|data-bg))                        # any other tag may have a background
        )
        (?P<attributes> (?: [^>=]++ | =\s*+(?:"[^"]*+"|'[^']*+')? )*+ )
    )""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL | re.ASCII,
)
_NOT_TO_JUMP_OVER = re.compile(rf"<(?:!--|base|{'|'.join(_TAGS_WITH_RAW_TEXT)})", re.IGNORECASE | re.ASCII)
_LONGEST_JUMP = 4096  # characters. Without a bound, each jump might search the rest of the file again
_END_TAGS = {name: re.compile(rf"</{name}", re.IGNORECASE) for name in _TAGS_WITH_RAW_TEXT}
_ATTRIBUTE = re.compile(r"""([^\s/=]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|\S*+))?""", re.ASCII)
_ADDRESS_ATTRIBUTES = {"href", "content"}.union(*(names for _, names in ASSET_ATTRIBUTES.values()))
_ENTITY = re.compile(r"&(?:#\w++;?|\w++;)")
_CSS_ADDRESS = re.compile(r"""/\*.*?(?:\*/|\Z)|"([^"\n]*+)"|'([^'\n]*+)'|url\(\s*+([^\s"'()]++)""", re.I | re.DOTALL)
# A whole URL, as in a sitemap, or one of Markdown's two kinds of link.
_TEXT_ADDRESS = re.compile(r"""(https?://[^\s<>"()\]]++)|\]\(<?([^\s<>()]++)|\]: ++(\S++)""")
_MOST_CLUES = 50  # each is searched for in every tag
_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_TEXT_SUFFIXES = (".xml", ".txt", ".md", ".markdown")


class Reference(NamedTuple):
    """An address as a file spells it."""

    href: str
    position: int  # in the file's text
    is_base: bool = False  # of a <base>, from which the others are resolved


def find_lines(path: Path, url: str, links: Collection[str], scope: Scope) -> dict[str, int]:
    """For each of `links`, the line that holds it in the file `path`, which is served at `url`.

    A link is left out if the file does not spell it: a script made it, or the site was built again since the check.
    """
    suffix = path.suffix.lower()
    if suffix not in (*_HTML_SUFFIXES, ".css", *_TEXT_SUFFIXES):  # a PDF has no lines
        return {}
    try:
        data = path.read_bytes()
    except OSError:
        return {}
    text = decoded(data)
    new_finder = partial(LinkFinder, url, encoding=encoding_of(data), scope=scope)
    positions: dict[str, int] = {}
    if len(links) <= _MOST_CLUES:
        clues = set(map(_clue_to, links))
        positions = _find(set(links), _addresses_in(text, suffix, clues), new_finder, scope)
    if missing := set(links) - positions.keys():
        positions |= _find(missing, _addresses_in(text, suffix, None), new_finder, scope)
    return _line_numbers(text, positions)


def _clue_to(link: str) -> str:
    """A piece that most ways to write the link contain: its fragment, or else the last part of its path."""
    address, _, fragment = link.partition("#")
    return fragment or address.partition("?")[0].rstrip("/").rpartition("/")[2]


def _find(
    links: set[str], references: Iterator[Reference], new_finder: Callable[[str | None], LinkFinder], scope: Scope
) -> dict[str, int]:
    """The position of the first reference to each link."""
    finder, has_base = new_finder(None), False
    positions: dict[str, int] = {}
    for reference in references:
        if reference.is_base:
            if not has_base:
                finder, has_base = new_finder(reference.href), True
            continue
        for link in links.intersection(_spellings(reference.href, finder, scope)):
            positions.setdefault(link, reference.position)
        if len(positions) == len(links):
            break
    return positions


def _line_numbers(text: str, positions: dict[str, int]) -> dict[str, int]:
    lines = {}
    line, counted_up_to = 1, 0
    for link, position in sorted(positions.items(), key=lambda item: item[1]):
        line += text.count("\n", counted_up_to, position)
        counted_up_to = position
        lines[link] = line
    return lines


def _spellings(href: str, finder: LinkFinder, scope: Scope) -> list[str]:
    """The names under which a report may list this address."""
    url = finder.absolute(href)
    if url is None:
        return [href, re.sub(r"[\t\n\r]", "", href)]  # an invalid address is listed as it is written, on one line
    page = scope.clean(url)
    fragment = href.partition("#")[2]
    return [url, page, f"{page}#{fragment}"]


def _addresses_in(text: str, suffix: str, clues: set[str] | None) -> Iterator[Reference]:
    if suffix in _HTML_SUFFIXES:
        yield from _addresses_in_html(text, clues)
    elif suffix == ".css":
        yield from _addresses_in_css(text, 0)
    else:
        for match in _TEXT_ADDRESS.finditer(text):
            yield Reference(_unescaped(match[match.lastindex or 0]), match.start())


def _addresses_in_css(css: str, start: int) -> Iterator[Reference]:
    for match in _CSS_ADDRESS.finditer(css):
        if match.lastindex:  # a comment has no group
            yield Reference(match[match.lastindex], start + match.start())


def _addresses_in_html(html: str, clues: set[str] | None) -> Iterator[Reference]:
    """With `clues`, only those of the tags that contain one."""
    position = 0
    while match := _COMMENT_OR_TAG.search(html, position):
        position = match.end()
        tag, attributes = (match["name"] or "").lower(), match["attributes"] or ""
        is_promising = clues is None or tag == "base" or any(map(attributes.__contains__, clues))
        if is_promising and "data-proofer-ignore" not in attributes:
            yield from _addresses_in_tag(tag, attributes, match.start("attributes"))
        is_closed = html[position - 1] == "/"  # as XHTML allows
        if tag in _TAGS_WITH_RAW_TEXT and not is_closed:
            end_tag = _END_TAGS[tag].search(html, position)
            end = end_tag.start() if end_tag else len(html)
            if tag == "style":
                yield from _addresses_in_css(html[position:end], position)
            position = end
        elif clues and not is_promising:
            position = _jump(html, position, clues)


def _jump(html: str, position: int, clues: set[str]) -> int:
    """Where to go on: at the next tag with a clue, unless something before it changes how the rest is to be read."""
    end = position + _LONGEST_JUMP
    if obstacle := _NOT_TO_JUMP_OVER.search(html, position, end):
        end = obstacle.end()
    for clue in clues:
        if (found := html.find(clue, position, end)) >= 0:
            end = found
    return max(html.rfind("<", position, end), position)


def _addresses_in_tag(tag: str, attributes: str, start: int) -> Iterator[Reference]:
    for match in _ATTRIBUTE.finditer(attributes):
        name, value = match[1].lower(), match[2]
        if not value:
            continue
        if value[0] in "\"'":
            value = value[1:-1]
        value = _unescaped(value)
        position = start + match.start(2)
        if name.endswith("srcset"):
            offset = 0
            for href in srcset_urls(value):
                offset = value.find(href, offset)
                yield Reference(href, position + 1 + offset)
        elif name in ("style", "data-bg") and "(" in value:
            yield from _addresses_in_css(value, position + 1)
        elif name == "content" and (refresh := refresh_target(value)):
            yield Reference(refresh[1], position)
        elif name in _ADDRESS_ATTRIBUTES or name == "data-bg":
            yield Reference(value, position, is_base=tag == "base")


def _unescaped(value: str) -> str:
    """`unescape` alone would make "©=1" of the query "&copy=1", which a browser leaves as it is."""
    if "&" not in value:
        return value
    return _ENTITY.sub(lambda entity: unescape(entity[0]), value)
