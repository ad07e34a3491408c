"""Turns what a page has in a slot into checksums of lines, which can be compared with those of other pages."""

import re
import zlib
from collections.abc import Iterable
from functools import lru_cache

from selectolax.lexbor import LexborNode

from sitetrail.content.document import Document
from sitetrail.content.frame.parts import PICTURES, Part, label_of
from sitetrail.content.frame.titles import letters
from sitetrail.content.text import EDGE, sole_text
from sitetrail.model.frame import TEMPLATE, Sample

_LONGEST_PLAIN_TEXT = 5000  # characters outside links. A part with more is content
_LONGEST_PART = 200_000  # characters, with links and white space
_MOST_LINKS = 200  # that are sampled of one part
_SIZE_OF_A_PICTURE = 5  # characters that it counts for
_VERSION = re.compile(r"[?#].*|\w*\d\w*")  # in a style sheet's address, where each release of the site may change it


def template_sample(document: Document, style_sheets: Iterable[str]) -> Sample:
    """What the pages of one template have in common, whatever they say: style sheets and outermost elements."""
    outermost = {label_of(node) for node in document.body.iter() if node.is_element_node}
    named = {label for label in outermost if " " in label}
    marks = named | set(map(_without_version, style_sheets))
    return Sample(TEMPLATE, {zlib.crc32(mark.encode()): 1 for mark in sorted(marks or {"bare"})})


@lru_cache(256)
def _without_version(url: str) -> str:
    return _VERSION.sub("", url)


def sample_of(part: Part, title_letters: str) -> Sample | None:
    """None if it has too much text to be frame."""
    if len(part.text) > _LONGEST_PART:
        return None
    plain, links, pictures = _contents(part.nodes)
    if sum(map(len, plain)) > _LONGEST_PLAIN_TEXT:
        return None
    if not part.is_title:
        # A breadcrumb or a menu names the page itself without a link. That is no text of the page's own.
        echoes = [line for line in plain if len(line) < 4 * len(title_letters) and letters(line) in title_letters]
        plain = [line for line in plain if line not in echoes]
        links += echoes
    sample = Sample(part.slot, _checksums(plain), _checksums(links))
    _add_pictures(sample, pictures)
    return sample


def _contents(nodes: list[LexborNode]) -> tuple[list[str], list[str], list[LexborNode]]:
    """The lines outside links, the texts of the links, and the pictures."""
    plain: list[str] = []
    linked: list[str] = []
    pictures: list[LexborNode] = []
    waiting = nodes[::-1]
    while waiting:
        node = waiting.pop()
        if (words := node.text_content) is not None:
            if words != EDGE and not words.isspace():
                plain += words.split(EDGE)
        elif (tag := node.tag) == "a" and "href" in node.attrs:
            linked.append(node.text_lexbor())
            if sole_text(node) is None:
                pictures += (inner for inner in node.traverse() if inner.tag in PICTURES)
        else:
            if tag in PICTURES:
                pictures.append(node)
            child = node.last_child
            while child is not None:
                waiting.append(child)
                child = child.prev
    return _lines(plain), _lines(linked[:_MOST_LINKS]), pictures[:_MOST_LINKS]


def _add_pictures(sample: Sample, pictures: list[LexborNode]) -> None:
    """A logo or an arrow repeats as a line does. Its file's name stands for it."""
    for picture in pictures:
        file_name = (picture.attributes.get("src") or "").rpartition("/")[2]
        is_linked = picture.parent is not None and picture.parent.tag == "a"
        lines = sample.links if is_linked else sample.plain
        lines[zlib.crc32(file_name.encode())] = _SIZE_OF_A_PICTURE


def _lines(pieces: list[str]) -> list[str]:
    return [" ".join(words) for piece in filter(None, pieces) if (words := piece.replace("\0", " ").split())]


def _checksums(lines: list[str]) -> dict[int, int]:
    return {zlib.crc32(line.encode()): len(line) for line in lines}
