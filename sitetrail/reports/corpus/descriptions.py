"""Chooses a line that describes each page: its own description, or else its opening.

Sites put their slogan into every description, alone or beside a few words about the page, and often into the first
paragraph too. So whatever most pages say is set aside first.
"""

import re
from collections import Counter
from itertools import islice

from sitetrail.model.pages import Outline
from sitetrail.model.titles import title_parts
from sitetrail.reports.corpus.sections import as_text, sections_of

_LONGEST, _SHORTEST_OPENING = 200, 40
_MARKDOWN_READ = 5000
_OPENINGS_KEPT = 3
_PAGES_OF_A_SLOGAN = 3  # two pages may open alike because they are two versions of one
_NOT_PROSE = re.compile(r"[#>|`!*\[$ -]|\d+[.)] ")
_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")


def openings_of(markdown: str) -> list[str]:
    """The starts of its first few paragraphs, as text."""
    blocks = (block for section in sections_of(markdown[:_MARKDOWN_READ]) for block in section.blocks)
    prose = (block for block in blocks if not _NOT_PROSE.match(block.lines[0].text))
    texts = (as_text(" ".join(line.text.removesuffix("\\") for line in block.lines)) for block in prose)
    return [
        _shortened(text) for text in islice((text for text in texts if len(text) > _SHORTEST_OPENING), _OPENINGS_KEPT)
    ]


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST else text[:_LONGEST].rsplit(" ", 1)[0] + " …"


def descriptions_of(pages: list[Outline], home: Outline, openings: dict[int, list[str]]) -> dict[int, str]:
    """By record id. A page that has nothing of its own to say gets an empty one."""
    descriptions = Counter(page.description for page in pages)
    phrases = Counter(phrase for page in pages for phrase in set(_phrases(page.description)))
    # A slogan stands in most descriptions, while many pages may have none.
    described = len(pages) - descriptions[""]
    slogans = {phrase for phrase, times in phrases.items() if times >= _PAGES_OF_A_SLOGAN and 2 * times > described}
    slogans.add(home.description)
    opening_counts = Counter(opening for own in openings.values() for opening in set(own))
    too_common = max(min(_PAGES_OF_A_SLOGAN, len(pages)), 2)

    chosen = {}
    for page in pages:
        description = page.description if descriptions[page.description] == 1 else ""
        if page is not home:
            description = _without(slogans, description)
        if not description or description in title_parts(page.title):
            own = (text for text in openings.get(page.record_id, ()) if opening_counts[text] < too_common)
            description = next((text for text in own if text not in slogans and descriptions[text] < 2), "")
        chosen[page.record_id] = description
    return chosen


def _phrases(description: str) -> list[str]:
    sentences = (sentence for part in title_parts(description) for sentence in _BETWEEN_SENTENCES.split(part))
    return [sentence for sentence in sentences if sentence]


def _without(slogans: set[str], description: str) -> str:
    phrases = _phrases(description)
    if slogans.isdisjoint(phrases):
        return description
    return " ".join(phrase for phrase in phrases if phrase not in slogans)
