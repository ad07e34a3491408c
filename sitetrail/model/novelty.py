"""The stored lines of state/gains.jsonl, from which a resumed crawl learns again which addresses are endless."""

from enum import StrEnum

from msgspec import field

from sitetrail.model.stored import Count, Stored


class Novelty(StrEnum):
    """The best that a URL had to offer, and that the URLs before it had not."""

    CONTENT = "text"  # a line, a row, a picture or a file
    ARRANGEMENT = "figures"  # known lines, in a selection of its own
    LINKS_TO_CONTENT = "pages"
    LINKS_TO_LISTS = "lists"  # to pages that link to content
    NOTHING = "nothing"


class Contribution(Stored):
    """What one URL has added to the crawl."""

    url: str
    novelty: Novelty = field(default=Novelty.NOTHING, name="gain")
    has_new_links: bool = field(default=False, name="breeds")
    checksums: list[int] = []  # of what was new in it
    steps_from_content: Count = 0  # links since the last page with new content, on the way by which it was found
    may_be_noise: bool = False  # much depends on its new content being real
    was_noise: bool | None = None  # None unless it was asked for a second time
