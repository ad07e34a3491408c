"""Reads back the Markdown that we write: its sections, their blocks, and its links.

This is no general parser. It relies on the writer's one way of spelling a heading, a fence and a link.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

CODE_SPAN = r"``++ .*? ``++|`[^`]*+`"
_ADDRESS = r"\([^()\s]*+\)"
_INNER_BRACKETS = rf"\[(?:\\.|[^\[\]\\])*+\](?:{_ADDRESS})?"  # an image in a link, or part of a formula
LINK = rf"!?\[(?P<words>(?:\\.|{CODE_SPAN}|{_INNER_BRACKETS}|[^\[\]\\])*+)\]{_ADDRESS}"
LINK_OUTSIDE_CODE = re.compile(rf"\\.|{CODE_SPAN}|{LINK}")
FENCE = re.compile(r"(?P<marks>(?:[ >]|- |\d+[.)] )*+)(?P<ticks>`{3,})(?P<language>[^`]*)")

_HEADING = re.compile(r"(?P<hashes>#{1,6}) (?P<title>.*)")
_INLINE_MARKUP = re.compile(r"\\(?P<escaped>.)|``++ (?P<padded>.*?) ``++|`(?P<code>[^`]*+)`|\*+|~~")
_SAYS_NOTHING = re.compile(r"(?:[ >*\\]|- |\d+[.)] )*+")


class MarkdownLine(NamedTuple):
    text: str
    offset: int  # in the page's Markdown


class Heading(NamedTuple):
    level: int
    title: str  # as Markdown
    number: int  # among the page's headings, from 0


class MarkdownBlock(NamedTuple):
    """A heading, or the lines between two blank ones. A blank line inside code ends no block."""

    lines: list[MarkdownLine]
    heading: Heading | None = None


@dataclass
class Section:
    headings: list[Heading] = field(default_factory=list)  # those above it, and last its own
    blocks: list[MarkdownBlock] = field(default_factory=list)

    @property
    def has_only_headings(self) -> bool:
        return not self.blocks or self.blocks[-1].heading is not None  # its headings come before its text


def sections_of(markdown: str, *, plain: bool = False) -> list[Section]:
    """Each heading starts a section, unless the one before has no text yet. `plain` leaves out link addresses."""
    sections = [Section()]
    for block in _blocks(markdown, plain=plain):
        if block.heading:
            above = [heading for heading in sections[-1].headings if heading.level < block.heading.level]
            if not sections[-1].has_only_headings:
                sections.append(Section())
            sections[-1].headings = [*above, block.heading]
        sections[-1].blocks.append(block)
    return [section for section in sections if section.blocks]


def _blocks(markdown: str, *, plain: bool) -> list[MarkdownBlock]:
    blocks = [MarkdownBlock([])]
    fence = ""
    next_offset = headings = 0
    for text in markdown.split("\n"):
        offset = next_offset
        next_offset += len(text) + 1
        if fence or ("```" in text and FENCE.fullmatch(text)):
            fence = fence_after(text, fence)
            blocks[-1].lines.append(MarkdownLine(text, offset))
        elif not text:
            blocks.append(MarkdownBlock([]))
        elif found := _HEADING.fullmatch(text):
            title = without_addresses(found["title"]) if plain else found["title"]
            heading = Heading(len(found["hashes"]), title, headings)
            blocks += [MarkdownBlock([MarkdownLine(f"{found['hashes']} {title}", offset)], heading), MarkdownBlock([])]
            headings += 1
        elif plain and "](" in text:
            text = without_addresses(text)
            if not _SAYS_NOTHING.fullmatch(text):  # as an image without a description does
                blocks[-1].lines.append(MarkdownLine(text, offset))
        else:
            blocks[-1].lines.append(MarkdownLine(text, offset))
    return [block for block in blocks if block.lines]


def fence_after(line: str, fence: str) -> str:
    """The line that opened the code which goes on after `line`, or "" outside code. `fence` is the same before it."""
    found = FENCE.fullmatch(line) if "```" in line else None
    if not found:
        return fence
    if not fence:
        return line
    is_closing = len(found["ticks"]) >= fence.count("`") and not found["language"]
    return "" if is_closing else fence


def without_addresses(markdown: str) -> str:
    """Each link becomes its words, and each image its description."""

    def words_of(found: re.Match[str]) -> str:
        return found[0] if found["words"] is None else without_addresses(found["words"])

    return LINK_OUTSIDE_CODE.sub(words_of, markdown) if "](" in markdown else markdown


def as_text(markdown: str) -> str:
    """What a reader sees of one line."""
    return _INLINE_MARKUP.sub(r"\g<escaped>\g<padded>\g<code>", without_addresses(markdown)).strip()
