"""Decides which parts of a page are the site's frame, by the verdicts on their slots and by where they stand.

    before the title            a part is frame if it has links or repeated lines, and says little else
    after it, beside the text   if it has repeated lines, and says little else
    within the text             only at the very end, and only if most of it is repeated
    anywhere                    if it calls itself frame and says little, or leads to the next and previous page

So "Parameters", or a warning that stands on every page, is content: it stands within the text.
"""

import re
from dataclasses import dataclass, field

from sitetrail.content.frame import learning
from sitetrail.content.frame.names import is_named_extra, is_named_frame, may_be_the_authors
from sitetrail.content.frame.parts import Division, Part
from sitetrail.content.frame.samples import sample_of
from sitetrail.content.main.page_tools import is_page_tool
from sitetrail.content.markdown.callouts import is_callout
from sitetrail.model.frame import Frame, Sample

_A_PARAGRAPH = 200  # characters
_A_LABEL = 8  # characters
_LONGEST_PAGER = 400  # characters
_PARTS_OF_AN_END = 4
_PAGER_WORD = re.compile(r"\b(?:Next|Prev(?:ious)?|Up)\b")
_STRUCTURE_OF_CONTENT = ":is(h1, h2, h3, h4, h5, h6, dt, pre, th)"
_TAGS_OF_CONTENT = {"section", "pre", "dl"}
_LONGEST_LAST_PART = 10_000  # characters, within the text


@dataclass(slots=True)
class Cut:
    frame: list[Part] = field(default_factory=list)
    unknown: list[Sample] = field(default_factory=list)  # of the slots that have no verdict yet
    own_text: int = 0  # characters of the frame that neither repeat nor are links, where they are many
    has_extras: bool = False  # a part calls itself comments or related pages

    @property
    def takes_h1(self) -> bool:
        return any(part.is_title and part.tag == "h1" for part in self.frame)


@dataclass(slots=True)
class _Evidence:
    """About one part. Sizes are in characters, and the defaults are those of a part that is content anyway."""

    part: Part
    is_sampled: bool = False
    size: int = 10 * _A_PARAGRAPH
    own: int = 10 * _A_PARAGRAPH  # neither repeated nor in a link
    repeated: int = 0
    has_links: bool = False
    says_little: bool = False  # and so do most pages in this slot
    is_rare: bool = False

    @property
    def repeats(self) -> bool:
        return self.says_little and self.repeated > 0

    @property
    def is_on_many_pages(self) -> bool:
        """What it takes to be frame after the title. One repeated arrow or colon is not enough."""
        return self.repeats and not self.is_rare and self.repeated >= min(_A_LABEL, self.size / 2)


def cut(division: Division, frame: Frame) -> Cut:
    """A slot that has no verdict yet counts as content."""
    result = Cut()
    parts = []
    for part, is_in_doubt in zip(division.parts, _in_doubt(division.parts), strict=True):
        parts.append(_weigh(part, division, frame, result.unknown) if is_in_doubt else _Evidence(part))
    # A heading that repeats is the site's name, and not the page's title.
    title = next((at for at, one in enumerate(parts) if one.part.is_title and not one.repeats), None)
    mainstay = _mainstay(parts[title or 0 :])
    start = _end_of_leading_frame(parts, mainstay) if title is None else title
    end = _start_of_trailing_frame(parts, start)
    for at, one in enumerate(parts):
        if at == title:
            continue
        if at < start:
            is_frame = one.says_little
        elif one is mainstay:
            is_frame = False
        else:
            is_frame = at >= end or (one.is_on_many_pages and not one.part.is_in_text)
        is_near_an_end = at < start + _PARTS_OF_AN_END or at >= end - _PARTS_OF_AN_END
        if is_frame or _calls_itself_frame(one) or (is_near_an_end and _is_tool(one.part)):
            result.frame.append(one.part)
            if one.is_sampled and one.own > learning.FEW_WORDS:
                result.own_text += one.own
        elif at > start and is_named_extra(one.part.name):
            result.has_extras = True
    return result


def _in_doubt(parts: list[Part]) -> list[bool]:
    """Which parts could be frame at all. Only these are sampled, and only their slots can make a page pending."""
    titles = [at for at, part in enumerate(parts) if part.is_title]
    start = titles[-1] + 1 if titles else _PARTS_OF_AN_END
    end = len(parts)
    while end > start and _could_be_trailing_frame(parts[end - 1]):
        end -= 1
    return [
        at < start or at >= end or not part.is_in_text or is_named_frame(part.name) for at, part in enumerate(parts)
    ]


def _could_be_trailing_frame(part: Part) -> bool:
    if not part.nodes:
        return False
    if not part.is_in_text or is_named_frame(part.name) or _is_tool(part):
        return True
    if part.tag in _TAGS_OF_CONTENT or len(part.text) > _LONGEST_LAST_PART or is_callout(part.name):
        return False
    if part.select(_STRUCTURE_OF_CONTENT):
        return False
    if part.is_in_main:  # the page says that this is content, so a sentence stays, however often it is repeated
        return 2 * _linked_size(part) > len(part.short_text) > 0
    # A line such as "Since 2.0" has no link, and stands deeper than a site's own last line.
    return part.depth == 0 or bool(part.select("a[href]"))


def _weigh(part: Part, division: Division, frame: Frame, unknown: list[Sample]) -> _Evidence:
    if not part.nodes or (learning.holds_content(frame, part.slot) and not is_named_frame(part.name)):
        return _Evidence(part)
    sample = sample_of(part, division.title_letters)
    if sample is None:
        return _Evidence(part)
    verdict = learning.verdict_on(frame, sample)
    if verdict is None:
        unknown.append(sample)
        verdict = learning.CONTENT
    if verdict.is_content and not is_named_frame(part.name):
        return _Evidence(part)
    repeats = set(verdict.repeats)
    return _Evidence(
        part,
        is_sampled=True,
        size=learning.size_of(sample),
        own=learning.own_size(sample, repeats),
        repeated=learning.repeated_size(sample, repeats),
        is_rare=verdict.is_rare,
        has_links=bool(sample.links),
        says_little=not verdict.is_content and learning.says_little_of_its_own(sample, repeats),
    )


def _end_of_leading_frame(parts: list[_Evidence], mainstay: _Evidence | None) -> int:
    """Of a page with no title to show where its content begins."""
    for at, one in enumerate(parts):
        is_frame = one.repeats and (one.part.is_title or one.has_links or not one.part.is_in_text)
        if one is mainstay or not (is_frame or _calls_itself_frame(one)):
            return at
    return len(parts)


def _start_of_trailing_frame(parts: list[_Evidence], start: int) -> int:
    end = len(parts)
    while end > start + 1 and _is_trailing_frame(parts[end - 1]):
        if parts[end - 1].part.is_in_text and parts[end - 2].part.short_text.endswith(":"):  # the text introduces it
            break
        end -= 1
    return end


def _is_trailing_frame(one: _Evidence) -> bool:
    if not one.part.nodes:
        return False
    is_list_of_headings = one.part.tag == "div" and _leads_only_into_page(one.part)
    if is_list_of_headings or _calls_itself_frame(one) or _is_tool(one.part):
        return True
    if one.part.is_in_text and one.part.depth > 0 and one.own:  # a sentence in which something differs is the page's
        return False
    return one.is_on_many_pages and (2 * one.repeated >= one.size or not one.part.is_in_text)


def _mainstay(parts: list[_Evidence]) -> _Evidence | None:
    """The part that the page is there for, even if that is only links, or the same text as on other pages."""
    unnamed = [one for one in parts if not one.part.is_title and not _calls_itself_frame(one)]
    best = max(unnamed, key=_unrepeated_size, default=None)
    if best is None or best.size > best.repeated:
        return best
    is_prose = not unnamed[0].has_links and unnamed[0].size > _A_PARAGRAPH  # that variants of a product share
    return unnamed[0] if is_prose else None


def _unrepeated_size(one: _Evidence) -> int:
    if one.is_sampled:
        return one.size - one.repeated
    return len(one.part.short_text) or one.size


def _calls_itself_frame(one: _Evidence) -> bool:
    name = one.part.name
    if not is_named_frame(name) or _is_list_of_chapters(one.part):
        return False
    if may_be_the_authors(name) and 2 * one.own > one.size:
        return False
    return one.own <= max(_A_PARAGRAPH, one.size // 4)


def _is_list_of_chapters(part: Part) -> bool:
    """A table of contents that leads to other pages is content, unlike a page's list of its own headings."""
    if not part.name.lower().startswith("div toc"):
        return False
    link = part.nodes[0].css_first("a[href]")
    return link is not None and not (link.attributes["href"] or "#").startswith("#")


def _is_tool(part: Part) -> bool:
    """Words tell what repetition cannot: a date that differs on each page, or a pager in a rare slot."""
    if part.is_title or part.tag in ("section", "pre", "table", "ul", "ol", "dl", "tr", "td"):
        return False
    words = part.short_text
    is_skip_link = part.tag in ("", "a") and _leads_only_into_page(part)
    if is_skip_link or is_page_tool(words):
        return True
    if len(words) > _LONGEST_PAGER or not ("Next" in words or "Prev" in words):
        return False
    return len(set(_PAGER_WORD.findall(words))) > 1 and 2 * _linked_size(part) > len(words)


def _leads_only_into_page(part: Part) -> bool:
    words = part.short_text.replace(" ", "")
    links = part.select('a[href^="#"]') if words else []
    return bool(links) and sum(len("".join(link.text_lexbor().split())) for link in links) >= len(words)


def _linked_size(part: Part) -> int:
    return sum(len(link.text_lexbor().strip()) for link in part.select("a[href]"))
