"""Tells whether a seed that looks like a wall is one, by where its links and a made-up address lead."""

from collections.abc import Callable
from functools import cached_property

from sitetrail.detect.notices import ONE_SENTENCE, is_titled_closed
from sitetrail.detect.soft_404 import made_up_beside
from sitetrail.detect.walls import logins
from sitetrail.detect.walls.symptoms import text_mark
from sitetrail.domain import origin
from sitetrail.model.pages import Outline, Page, Visit

Ask = Callable[[str], Visit]


def is_shown_anywhere(page: Outline, ask: Ask) -> bool:
    """Whether a made-up address shows this page too, or redirects to it."""
    made_up = ask(made_up_beside(origin(page.url) + "/page"))
    if made_up.page is None:
        return len(made_up.answers) > 1 and made_up.answers[-1].url == page.url
    return text_mark(made_up.page.outline) == text_mark(page)


class FirstPage:
    """Its questions make requests, and so are for a worker. Each link is asked for at most once."""

    def __init__(self, page: Page, links: list[str], ask: Ask) -> None:
        self._page, self._outline, self._links, self._ask = page, page.outline, links, ask

    def is_closed(self) -> bool:
        """For a page that speaks of maintenance. So may a plumber, but in passing, and with other pages to show."""
        is_titled = is_titled_closed(self._outline)
        shown = [visit.page.outline for visit in self._visits if visit.page]
        texts = [text_mark(page) for page in shown if page.url != self._outline.url]
        copies = texts.count(text_mark(self._outline))
        if 2 * copies < len(texts):  # a wall may leave a status page open
            return is_titled and self._says_little and is_shown_anywhere(self._outline, self._ask)
        # One copy may be the seed under its other name, /index.html.
        return copies > 1 or is_titled or self._says_little or is_shown_anywhere(self._outline, self._ask)

    def is_login_after_redirect(self) -> bool:
        """For a page that the seed redirects to, which may as well be /en/ with a login box, or /docs/auth/."""
        is_titled = logins.is_titled_login(self._page)
        if self._outline.notice is None:  # it has no form
            return (is_titled and self._says_little) or self.leads_to_no_content()
        return is_titled or not self._has_form_in_frame()

    def leads_to_no_content(self) -> bool:
        """A small home page with a login box links to the site. A login page links to little but its own kind."""
        return not self._links or len(self._other_pages) < min(len(self._links), 2)

    def _has_form_in_frame(self) -> bool:
        """Whether most of its links lead to the same form beside another text. One may be for signing up."""
        with_form = [page for page in self._other_pages if page.notice is self._outline.notice]
        return len(with_form) >= 2 and 2 * len(with_form) > len(self._links)

    @property
    def _says_little(self) -> bool:
        return (self._outline.length or 0) < ONE_SENTENCE

    @cached_property
    def _visits(self) -> list[Visit]:
        return [self._ask(link) for link in self._links]

    @cached_property
    def _other_pages(self) -> list[Outline]:
        """Those that its links lead to, and that have a text of their own."""
        pages = (visit.page for visit in self._visits if visit.page and not logins.is_turned_away(visit))
        by_text = {text_mark(page.outline): page.outline for page in pages}
        by_text.pop(text_mark(self._outline), None)
        return list(by_text.values())
