"""Finds the line of a build's file on which a link is written.

The HTML parser keeps no positions, and a clean run should not pay for them. So a file that holds a broken link is read
a second time. Its text is scanned from the top for addresses. Each address is resolved as the crawl resolved it, and
the scan stops as soon as every wanted link has been met. For example, in `guide/index.html`

    <!-- <a href="../gone?a=1&amp;b=2"> -->
    <a class="next"
       href="../gone?a=1&amp;b=2">

the comment is passed over, and `https://example.com/gone?a=1&b=2` is found on line 3.

A link that a template has broken is on every page, so this has to be quick. `_find_by_clues` first searches the bytes
for a piece of each link, here "gone", and reads only the tag around it. The scan is for the links that this leaves:
those that are written in some other way, or whose clue led into a comment or a script.

The scan only places links that the crawl has found. It does no harm if it yields text that is no link.
"""

import re
from collections.abc import Callable, Collection, Iterator
from functools import partial
from html import unescape
from operator import itemgetter
from pathlib import Path

from msgspec import Struct

from sitetrail.content.references.elements import ASSET_ATTRIBUTES, LINK_TAGS, refresh_target, srcset_urls
from sitetrail.domain import Scope, without_query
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
# A comment or raw text, in which a tag is no tag; and a <base>, which changes all addresses to the end of the file.
_OUT_OF_THE_ORDINARY = re.compile(
    rf"""<(?:
        (?P<whole> !-- .*? (?:-->|\Z) | base\s .* )
      | (?P<name>{"|".join(_TAGS_WITH_RAW_TEXT)}) [^>]*+> (?: </(?P=name) | (?P<inside> .*? (?:</(?P=name)|\Z) ) )
    )""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL | re.ASCII,
)
_END_TAGS = {name: re.compile(rf"</{name}", re.IGNORECASE) for name in _TAGS_WITH_RAW_TEXT}
_ATTRIBUTE = re.compile(r"""([^\s/=]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|\S*+))?""", re.ASCII)
_ADDRESS_ATTRIBUTES = {"href", "content"}.union(*(names for _, names in ASSET_ATTRIBUTES.values()))
_ENTITY = re.compile(r"&(?:#\w++;?|\w++;)")
_CSS_ADDRESS = re.compile(r"""/\*.*?(?:\*/|\Z)|"([^"\n]*+)"|'([^'\n]*+)'|url\(\s*+([^\s"'()]++)""", re.I | re.DOTALL)
# A whole URL, as in a sitemap, or one of Markdown's two kinds of link.
_TEXT_ADDRESS = re.compile(r"""(https?://[^\s<>"()\]]++)|\]\(<?([^\s<>()]++)|\]: ++(\S++)""")
_HEAD = 4096  # bytes of a file
_MOST_CLUES = 50  # each is one more search of the file
_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_TEXT_SUFFIXES = (".xml", ".txt", ".md", ".markdown")


class Reference(Struct, frozen=True):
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
    by_clues = partial(_lines_by_clues, finder=LinkFinder(url, None, "utf-8", scope), scope=scope)
    uses_clues = suffix in _HTML_SUFFIXES and len(links) <= _MOST_CLUES
    try:
        with path.open("rb", buffering=0) as file:
            head = file.read(_HEAD)
            # A template's links are mostly near the top. The last tag of the head may be cut off, and is left out.
            lines = by_clues(links, head.rpartition(b"<")[0]) if uses_clues else {}
            if len(lines) == len(links):
                return lines
            data = head + file.read()
    except OSError:
        return {}
    if uses_clues:
        lines |= by_clues(set(links) - lines.keys(), data)
    if missing := set(links) - lines.keys():
        text = decoded(data)
        new_finder = partial(LinkFinder, url, encoding=encoding_of(data), scope=scope)
        lines |= _line_numbers(text, _find(missing, _addresses_in(text, suffix), new_finder, scope))
    return lines


def _lines_by_clues(links: Collection[str], data: bytes, finder: LinkFinder, scope: Scope) -> dict[str, int]:
    bytewise = data.decode("latin-1")  # a clue is ASCII, so it does not matter what the other bytes mean
    return _line_numbers(bytewise, _find_by_clues(links, bytewise, finder, scope))


def _find_by_clues(links: Collection[str], html: str, finder: LinkFinder, scope: Scope) -> dict[str, int]:
    """The position of the first reference to each link, among the tags that contain its clue."""
    positions: dict[str, int] = {}
    for link in links:
        for reference in _addresses_around(_clue_to(link), html):
            if link in _spellings(reference.href, finder, scope):
                positions[link] = reference.position
                break
    for match in _OUT_OF_THE_ORDINARY.finditer(html, 0, max(positions.values(), default=0) + 1):
        if match.lastgroup != "name":  # else it holds nothing, as most scripts do
            start, end = match.span(match.lastindex or 0)
            positions = {link: position for link, position in positions.items() if not start <= position < end}
    return positions


def _addresses_around(clue: str, html: str) -> Iterator[Reference]:
    start = 0
    while (found := html.find(clue, start)) >= 0:
        match = _COMMENT_OR_TAG.match(html, max(html.rfind("<", start, found), start))
        if match and match.end() > found:
            yield from _addresses_in_tag(match)
        start = html.find("<", match.end() if match and match.end() > found else found + 1)
        if start < 0:
            return


def _clue_to(link: str) -> str:
    """A piece that most ways to write the link contain: its fragment, or else the last part of its path."""
    address, _, fragment = link.partition("#")
    return fragment or without_query(address).rstrip("/").rpartition("/")[2]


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
    for link, position in sorted(positions.items(), key=itemgetter(1)):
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


def _addresses_in(text: str, suffix: str) -> Iterator[Reference]:
    if suffix in _HTML_SUFFIXES:
        yield from _addresses_in_html(text)
    elif suffix == ".css":
        yield from _addresses_in_css(text, 0)
    else:
        for match in _TEXT_ADDRESS.finditer(text):
            yield Reference(_unescaped(match[match.lastindex or 0]), match.start())


def _addresses_in_css(css: str, start: int) -> Iterator[Reference]:
    for match in _CSS_ADDRESS.finditer(css):
        if match.lastindex:  # a comment has no group
            yield Reference(match[match.lastindex], start + match.start())


def _addresses_in_html(html: str) -> Iterator[Reference]:
    position = 0
    while match := _COMMENT_OR_TAG.search(html, position):
        position, tag = match.end(), (match["name"] or "").lower()
        yield from _addresses_in_tag(match)
        is_closed = html[position - 1] == "/"  # as XHTML allows
        if tag in _TAGS_WITH_RAW_TEXT and not is_closed:
            end_tag = _END_TAGS[tag].search(html, position)
            end = end_tag.start() if end_tag else len(html)
            if tag == "style":
                yield from _addresses_in_css(html[position:end], position)
            position = end


def _addresses_in_tag(tag: re.Match[str]) -> Iterator[Reference]:
    """For a match of `_COMMENT_OR_TAG`."""
    attributes, start = tag["attributes"], tag.start("attributes")
    if not attributes or "data-proofer-ignore" in attributes:
        return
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
            yield Reference(value, position, is_base=(tag["name"] or "").lower() == "base")


def _unescaped(value: str) -> str:
    """`unescape` alone would make "©=1" of the query "&copy=1", which a browser leaves as it is."""
    if "&" not in value:
        return value
    return _ENTITY.sub(lambda entity: unescape(entity[0]), value)
