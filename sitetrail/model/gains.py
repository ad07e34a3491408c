"""The stored lines of state/gains.jsonl, from which a resumed crawl learns again which addresses are endless."""

from enum import StrEnum

from sitetrail.model.stored import Stored


class Gain(StrEnum):
    """The best that a URL gave, which the ones before it had not."""

    TEXT = "text"
    PAGES = "pages"  # links to pages that give text
    LISTS = "lists"  # links to pages that give such links
    FIGURES = "figures"
    NOTHING = "nothing"


class Harvest(Stored):
    url: str
    gain: Gain = Gain.NOTHING
    breeds: bool = False  # it led to more addresses of no promise
    checksums: list[int] = []  # those of its sketch that were new
