"""A rule that lacks its facts says so, so that its silence is not taken for an all-clear."""

from typing import NamedTuple


class Gap(NamedTuple):
    """What a rule could not judge, and why."""

    why: str  # in words for any reader
    remedy: str = ""  # for the one who runs the crawl

    def __str__(self) -> str:
        return f"{self.why}; {self.remedy}" if self.remedy else self.why


OLD_FOLDER = Gap("an earlier release read some pages and did not note this", "--refresh reads them again")
