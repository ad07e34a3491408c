"""Control pages are pages that have worked. Asking for one again tells a wall from a part that was always closed."""

from collections.abc import Callable

from sitetrail.detect.walls.symptoms import Sign, Symptom, is_text_mark, text_mark
from sitetrail.domain import section, without_query
from sitetrail.model.notes import ControlPage
from sitetrail.model.pages import Outline

_MOST_CONTROLS = 32
_ASKED_FOR_A_LOGIN = 3


class Controls:
    def __init__(self, pages: dict[str, ControlPage], *, logged_in: bool) -> None:
        """`pages` is kept up to date, for the next run and the next pass."""
        self._pages, self._logged_in = pages, logged_in
        self._added = 0
        self._first_path_of_text: dict[str, str] = {}

    def add(self, url: str, outline: Outline) -> None:
        """Each section keeps its two latest, since a session can end while the open part of a site goes on."""
        text, path = text_mark(outline), without_query(url)
        has_own_text = self._first_path_of_text.setdefault(text, path) == path
        if not has_own_text:
            for page in self._pages.values():
                if page.text == text:
                    page.has_own_text = False
        self._added += 1
        key = f"{section(url)} {self._added % 2}"
        self._pages.pop(key, None)
        self._pages[key] = ControlPage(url, text, has_own_text)
        if len(self._pages) > _MOST_CONTROLS:
            del self._pages[next(iter(self._pages))]

    def is_variant(self, url: str, outline: Outline) -> bool:
        """Whether a page that worked has the same path and text, as /post has for /post?reply=7."""
        return self._first_path_of_text.get(text_mark(outline)) == without_query(url)

    def to_ask(self, url: str, symptom: Symptom) -> list[ControlPage]:
        """Those that can show whether this answer is a wall, the most telling first."""
        usable = [page for page in reversed(self._pages.values()) if _can_fall_to(page, symptom)]
        # A section may well be deleted or moved. With no login to lose, that is a wall only if it holds elsewhere too.
        prefers_same_section = self._logged_in or symptom.sign is not Sign.GONE
        usable.sort(key=lambda page: (section(page.url) == section(url)) != prefers_same_section)
        if symptom.sign is Sign.LOGIN and self._logged_in:
            return usable[:_ASKED_FOR_A_LOGIN]
        return usable[:2]


def _can_fall_to(page: ControlPage, symptom: Symptom) -> bool:
    """Only a page with text of its own can be seen to lose it."""
    if all(map(is_text_mark, symptom.marks)):
        return page.has_own_text and page.text not in symptom.marks
    return True


def first_fallen(
    controls: list[ControlPage], suspect: Symptom, ask: Callable[[str], Symptom | None]
) -> ControlPage | None:
    """A control page that now gives the suspect's answer. One that was merely edited does not."""
    alike_in_text = []
    for page in controls:
        now = ask(page.url)
        shared = (now.marks & suspect.marks) - {page.text} if now else frozenset()
        if not all(map(is_text_mark, shared)):
            return page
        if shared and page.has_own_text:
            # The suspects may be copies of this one page, which was edited. Two pages cannot both be their original.
            alike_in_text.append(page)
        elif suspect.sign is not Sign.LOGIN:  # a login may have been needed for only some of the controls
            return None
    was_asked_alone = len(controls) == 1 and suspect.sign is not Sign.GONE
    return alike_in_text[0] if len(alike_in_text) >= (1 if was_asked_alone else 2) else None
