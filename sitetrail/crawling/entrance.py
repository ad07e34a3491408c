"""Notices a wall that was there from the start, so that no page has worked to compare with. There are three tests.

1. A seed that looks like a wall is tested before it is admitted: by its links, or by asking without the login.
2. If pages ask for a login though one was given, pages are asked for without it. If it changes none, it has expired.
3. If a crawl ends with nothing but one page at every address, a made-up address is asked for too.
"""

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice

from sitetrail.crawling.actions import links_of
from sitetrail.crawling.errands import errand
from sitetrail.detect.links.page_links import LinkVerdict
from sitetrail.detect.walls import logins
from sitetrail.detect.walls.first_page import FirstPage, is_shown_anywhere
from sitetrail.detect.walls.symptoms import CLOSED, text_mark
from sitetrail.domain import section, without_query
from sitetrail.general import Project
from sitetrail.model.answers import Kind
from sitetrail.model.errors import CannotGoOn
from sitetrail.model.job import Task
from sitetrail.model.outcomes import Referral, Source, State, Trouble
from sitetrail.model.pages import Notice, Outline, Page, Visit
from sitetrail.network.visitor import Visitor
from sitetrail.storage import files

log = logging.getLogger("sitetrail")

_LINKS_TRIED = 4
_ENOUGH_REFUSALS = 3
_PAGES_COMPARED = 6  # with and without the login
_QUEUE_SEARCHED = 2000
_MOST_LOGIN_PAGES = 50
_ENOUGH_COPIES = 4  # fewer may be the other names of a site's only page
_INDEX_FILE = re.compile(r"/(?:index|default)\.\w+$")
_TEMPORARY_REDIRECTS = ("302", "303", "307")
_TRY_LATER = "try again later, or with a browser's --cookies and --user-agent"
_GIVE_LOGIN = "give a valid login with --cookies or -H"


class Entrance:
    def __init__(self, project: Project, visitor: Visitor) -> None:
        self._project, self._frontier, self._notes = project, project.frontier, project.site_notes
        self._settings, self._visitor = project.settings, visitor
        self._is_on = not (self._settings.accept_losses or self._settings.source.lists_its_pages)
        self._can_ask = self._is_on and not self._settings.source.is_on_disk
        self._doubts_login = self._can_ask and self._settings.carries_login
        self._first_with_form: dict[str, str] = {}  # by text, the first page that had it and asked for a login
        self._has_tested_seed = self._has_tested_end = False
        self._only_looks_like_login: str | None = None  # the seed, once its test has shown that
        self._errand: Task | None = None
        self._is_testing = False
        self.is_shut = False

    def _visit(self, url: str, *, without_login: bool = False) -> Visit:
        return self._visitor.visit(url, Source.REDIRECT, without_login=without_login)

    def _test(self, experiment: Callable[[], bool], take_in: Callable[[bool], None]) -> None:
        def finish(result: bool) -> None:
            self._is_testing = False
            take_in(result)

        self._errand, self._is_testing = errand(experiment, finish), True

    def _stop(self, reason: str, fetch_again: list[str]) -> None:
        """What was read behind the wall goes back into the queue."""
        self.is_shut = True
        if fetch_again:
            self._project.requeue(fetch_again)
        raise CannotGoOn(f"{reason}; or give --accept-losses to crawl it as it is")

    def holds(self, visit: Visit) -> bool:
        """Whether the visit whose turn it is has to wait for a test."""
        if self._is_testing or self.is_shut:
            return True
        if self._is_start(visit) and not self._has_tested_seed:
            self._has_tested_seed = True
            self._test_seed(visit)
        elif self._is_refusal(visit) and len(self._notes.refused) + 1 >= _ENOUGH_REFUSALS:
            self._test_login(visit.url, may_stop=True)
        return self._is_testing

    def admit(self, visit: Visit) -> None:
        if self._is_refusal(visit):
            self._notes.refused.append(visit.url)
        if self._doubts_login and visit.page and visit.page.outline.notice in logins.NOTICES:
            self._first_with_form.setdefault(text_mark(visit.page.outline), visit.answers[-1].url)

    def note_login_page(self, visit: Visit) -> None:
        """It is downloaded once. Other visits that are redirected to it end with its address alone."""
        if not (self._doubts_login and visit.page and len(self._notes.login_pages) < _MOST_LOGIN_PAGES):
            return
        path = without_query(visit.answers[-1].url)
        is_login = logins.is_sent_to_login(visit) or logins.is_login_page(visit.page)
        if is_login and path not in self._notes.login_pages:
            self._notes.login_pages.append(path)

    @property
    def has_errand(self) -> bool:
        return self._errand is not None

    def next_errand(self) -> Task | None:
        if self._can_ask and not (self._has_tested_end or self._is_testing or self._frontier.count(State.QUEUED)):
            self._has_tested_end = True
            self._test_at_end()
        task, self._errand = self._errand, None
        return task

    # 1. The seed

    def _is_start(self, visit: Visit) -> bool:
        return self._is_on and visit.url == self._settings.seed and not self._frontier.count(State.CRAWLED)

    def inspect(self, visit: Visit) -> None:
        """Raises `CannotGoOn` for a seed that is a wall beyond doubt."""
        if not self._is_start(visit):
            return
        last = visit.answers[-1]
        if last.trouble is Trouble.CHALLENGE:
            self._stop(f"{visit.url} {CLOSED}: {_TRY_LATER}", [])
        if visit.page is None and _is_led_to_login(visit):
            self._stop(f"{visit.url} leads to the login page {last.url}: {_GIVE_LOGIN}", [])

    def _test_seed(self, visit: Visit) -> None:
        page = visit.page
        if page is None:
            return
        if _is_led_to_login(visit):
            reason = f"{visit.url} leads to the login page {page.outline.url}: {_GIVE_LOGIN}"
            self._test(self._first_page(page).is_login_after_redirect, partial(self._judge_redirect, reason))
        elif page.outline.notice is Notice.CLOSED:
            reason = f"{visit.url} {CLOSED}: {_TRY_LATER}"
            self._test(self._first_page(page).is_closed, partial(self._stop_if, reason))
        elif logins.is_login_page(page) and not logins.names_login(visit.url):
            reason = f"{visit.url} shows a login page: {_GIVE_LOGIN}"
            self._test(partial(self._is_only_a_login, page, self._first_page(page)), partial(self._stop_if, reason))

    def _judge_redirect(self, reason: str, is_wall: bool) -> None:
        self._stop_if(reason, is_wall)
        self._only_looks_like_login = self._settings.seed
        self._notes.login_pages.clear()  # the seed is fetched alone, so this held only the page that it led to

    def _stop_if(self, reason: str, is_wall: bool) -> None:
        if is_wall:
            self._stop(reason, [])

    def _first_page(self, seed: Page) -> FirstPage:
        """It gets only links that the crawl would request too."""
        referral, policy = Referral(1, Source.LINK, seed.outline.url), self._project.policy
        page = links_of(seed.outline, policy.scope, logged_in=self._settings.carries_login)
        unmarked = (link for link in logins.own_links(seed) if link not in seed.outline.objections)
        links = (link for link in unmarked if page.verdict(link) is LinkVerdict.ORDINARY)
        allowed = (link for link in links if not policy.refusal(link, referral))
        return FirstPage(seed, list(islice(allowed, _LINKS_TRIED)), self._visit)

    def _is_only_a_login(self, seed: Page, first_page: FirstPage) -> bool:
        has_password_field = seed.outline.notice is Notice.LOGIN
        is_titled = logins.is_titled_login(seed)
        if self._doubts_login:
            logged_out = self._visit(seed.outline.url, without_login=True)
            if logged_out.page is None:  # the login opens a proxy, and the site behind it may want another
                return is_titled
            is_same = logged_out.page.outline.title == seed.outline.title and logins.is_login_page(logged_out.page)
            return is_same and (is_titled or first_page.leads_to_no_content())
        if is_titled and has_password_field:
            return True
        return (is_titled or has_password_field) and first_page.leads_to_no_content()

    # 2. The login

    def _is_refusal(self, visit: Visit) -> bool:
        """Whether a page asks for a login although one was given. The login page, met by its name, does not count."""
        if not self._doubts_login:
            return False
        last, page = visit.answers[-1], visit.page
        if last.status == "403":  # which is common on open sites too, and so counts now only if nothing else works
            return len(self._notes.controls) <= 1
        if logins.names_login(visit.url):
            return False
        if visit.url == self._only_looks_like_login:
            return False
        if page and page.outline.notice in logins.NOTICES:  # a login box is beside text that differs, and a wall is not
            first = self._first_with_form.get(text_mark(page.outline), last.url)
            if without_query(first) != without_query(last.url):
                return True
        return logins.is_turned_away(visit, self._notes.login_pages)

    def _test_login(self, refused: str, *, may_stop: bool) -> None:
        home = self._notes.home or self._settings.seed
        worked = list(dict.fromkeys([home, *(page.url for page in reversed(self._notes.controls.values()))]))
        # A valid login may be refused in one part, and be needed only in parts that the crawl has yet to reach.
        ahead: dict[str, str] = {}
        for url in islice(self._frontier.queue(), _QUEUE_SEARCHED):
            referral = self._frontier.referral(url)
            if referral and not referral.may_be_action:
                ahead[section(url)] = url
        experiment = partial(self._login_matters, worked[:_PAGES_COMPARED], list(ahead.values())[:_PAGES_COMPARED])
        self._test(experiment, partial(self._judge_login, refused, may_stop))

    def _login_matters(self, worked: list[str], ahead: list[str]) -> bool:
        for url in [*worked, *ahead]:
            logged_in = self._visit(url)
            if logins.is_turned_away(logged_in) and url in ahead:
                continue
            logged_out = self._visit(url, without_login=True)
            if logins.is_same_answer(logged_in, logged_out):
                continue
            if logins.login_matters(logged_in, logged_out, self._visit(url)):
                return True
        return False

    def _judge_login(self, refused: str, may_stop: bool, login_matters: bool) -> None:
        self._doubts_login = False
        earlier, self._notes.refused = self._notes.refused, []
        if login_matters:
            return
        seen = f"{refused} asks for a login, and the site shows the same with the one given as without it"
        if may_stop:
            read_logged_out = [self._settings.seed, self._notes.home, *earlier, *self._first_with_form.values()]
            self._stop(f"{seen}, so it has expired: {_GIVE_LOGIN}", read_logged_out)
        log.warning(f"{seen}; only its open pages were read")

    # 3. The end

    def _test_at_end(self) -> None:
        copies = self._pages_if_all_alike()
        addresses = self._addresses_of(copies)
        if len(set(map(_folder_or_file, addresses))) >= _ENOUGH_COPIES and not self._project.shells:
            experiment = partial(is_shown_anywhere, copies[0], self._visit)
            self._test(experiment, partial(self._judge_copies, copies[0], addresses))
        elif self._doubts_login:
            forbidden = [entry.url for entry in self._project.entries() if entry.status == "403"]
            if len(forbidden) >= _ENOUGH_REFUSALS:
                self._notes.refused += forbidden
            if not self._notes.refused:
                self._notes.refused += self._pages_that_only_point_to_a_login()
            if refused := self._notes.refused:
                # One link to "My account" does not make a large open site a wall.
                self._test_login(refused[0], may_stop=10 * len(refused) >= self._frontier.count(State.CRAWLED))

    def _pages_that_only_point_to_a_login(self) -> list[str]:
        """A request to log in, in any words: most of the site is one and the same page, which links to a login."""
        look_of_path = {without_query(page.url): _look(page) for page in self._pages()}
        looks = Counter(look_of_path.values())
        for look, count in looks.most_common(1):
            if count >= _ENOUGH_REFUSALS and 2 * count > looks.total():
                copies = (page for page in self._pages() if _look(page) == look)
                first = next(copies)
                if any(map(logins.names_login, first.links())):
                    return [first.url, *(page.url for page in copies)]
        return []

    def _pages(self) -> Iterable[Outline]:
        return self._project.read_log(files.OUTLINES, Outline)

    def _addresses_of(self, copies: list[Outline]) -> list[str]:
        """If the seed was sent on to that page, all others that were count too."""
        addresses = [page.url for page in copies]
        if copies and self._notes.home != self._settings.seed:
            addresses += [entry.url for entry in self._project.entries() if entry.status in _TEMPORARY_REDIRECTS]
        return addresses

    def _pages_if_all_alike(self) -> list[Outline]:
        pages: list[Outline] = []
        first = None
        for page in self._pages():
            if first is None and _is_only_a_menu(page):
                return []
            appearance = _appearance(page)
            first = first or appearance
            if appearance != first:
                return []
            pages.append(page.brief())
        return pages

    def _judge_copies(self, page: Outline, addresses: list[str], is_wall: bool) -> None:
        if is_wall:
            advice = _GIVE_LOGIN if page.notice is Notice.LOGIN else "try again later, or with --render"
            reason = f'the site shows one page, "{page.title[:100]}", at every address: {advice}'
            self._stop(reason, [self._settings.seed, *addresses])


def _is_led_to_login(visit: Visit) -> bool:
    """A user who gives the login page as the seed wants it crawled."""
    return logins.is_sent_to_login(visit) and not logins.names_login(visit.url)


def _folder_or_file(url: str) -> str:
    """/, /index.html and /?from=menu are one."""
    return _INDEX_FILE.sub("", without_query(url)).rstrip("/")


def _is_only_a_menu(page: Outline) -> bool:
    """A wall tells its visitor something: by a title, a text, a picture or a link to a login."""
    labels = page.texts()
    if page.title or not labels or page.assets.get(Kind.IMAGE) or any(map(logins.names_login, page.links())):
        return False
    return (page.length or 0) <= len(" ".join(labels))


def _look(page: Outline) -> int:
    """Pages with one look say and show the same, apart from their headings."""
    return hash((text_mark(page), frozenset(page.assets.get(Kind.IMAGE, ()))))


def _appearance(page: Outline) -> tuple[object, ...]:
    links = {without_query(link) for link in page.links() if "#" not in link}
    return page.title, page.h1, text_mark(page), links, set(page.assets.get(Kind.IMAGE, ()))
