"""Knows a login page, a visit that was turned away to one, and whether a login makes any difference to a page."""

import re
from collections.abc import Container
from urllib.parse import parse_qsl, unquote

from sitetrail.detect.notices import SHORT_PAGE
from sitetrail.domain import authority, target, without_query
from sitetrail.model.outcomes import Reason
from sitetrail.model.pages import Notice, Page, Visit

NOTICES = (Notice.LOGIN, Notice.MAYBE_LOGIN)
_LOGIN_WORD = re.compile(
    r"(?i)login(?![a-z])|logon\b|(?<![a-z])(log|sign)[-_ ]?(in|on)(?![a-z])|\banmeld|\bconnexion\b|\binloggen\b"
    r"|\biniciar.sesi|\baccedi\b|ログイン|登录|로그인|\bвход\b|\bвойти\b"
)
_LOGIN_ROUTE = re.compile(r"(?i)(?<![a-z])(o?auth|authori[sz]e|authenticate|sso|saml|cas|sessions?/new)(?![a-z])")
_RETURN_PARAMETERS = ("redirect_uri", "SAMLRequest")  # of OAuth and of SAML
_FEW_LINKS = 10
_LONGEST_BARE_FORM = 100  # characters
_LONGEST_LOGIN_PAGE = 3000  # with the site's menu and footer


def has_moved(visit: Visit) -> bool:
    """Whether it was redirected to more than another spelling, with https or a last slash."""
    start, end = (without_query(url).partition("//")[2].rstrip("/") for url in (visit.url, visit.answers[-1].url))
    return start != end


def own_links(page: Page) -> list[str]:
    """Those to other paths on its host."""
    url = page.outline.url
    host, path = authority(url), without_query(url)
    return [link for link in page.targets if authority(link) == host and without_query(link) != path]


def names_login(url: str) -> bool:
    """By its path, or by the page that its query picks. Not by an address that it carries, and not by its host."""
    path, _, query = unquote(target(url)).partition("?")
    routes = [value for _, value in parse_qsl(query) if not value.startswith(("/", "http"))]
    return _LOGIN_ROUTE.search(path) is not None or any(map(_LOGIN_WORD.search, [path, *routes]))


def is_login_page(page: Page) -> bool:
    """Whether a login is all that the page is for. A login box beside content does not make it so."""
    outline = page.outline
    if outline.notice not in NOTICES:  # it may have no more than a button, or a form that a script draws
        return (outline.length or 0) < _LONGEST_BARE_FORM and not outline.is_document and is_titled_login(page)
    if is_titled_login(page) or names_login(outline.url):
        return (outline.length or 0) < _LONGEST_LOGIN_PAGE
    return (outline.length or 0) < SHORT_PAGE and len(own_links(page)) < _FEW_LINKS


def is_titled_login(page: Page) -> bool:
    return _LOGIN_WORD.search(f"{page.outline.title[:200]}\n{page.outline.h1[:200]}") is not None


def is_sent_to_login(visit: Visit, login_pages: Container[str] = ()) -> bool:
    """Whether it was redirected to a login. `login_pages` are known ones, without their queries."""
    end, page = visit.answers[-1].url, visit.page
    if len(visit.answers) == 1 or visit.answers[-1].reason in (Reason.INVALID, Reason.ACTION):
        return False
    if page is None:  # on another site, forbidden by robots.txt, or fetched before
        if without_query(end) in login_pages:
            return has_moved(visit)
        is_elsewhere = authority(end) != authority(visit.url)
        return (has_moved(visit) and names_login(end)) or (is_elsewhere and _will_return(visit))
    if page.outline.notice is Notice.LOGIN:
        is_named = names_login(end)
        return (has_moved(visit) or is_named) and (is_login_page(page) or _will_return(visit))
    # With no password field, as when the address is asked for first or a script draws the form, it takes more.
    is_short = (page.outline.length or 0) < SHORT_PAGE
    if not (has_moved(visit) and is_short):
        return False
    is_form_that_returns = page.outline.notice is Notice.MAYBE_LOGIN and _will_return(visit)
    return is_form_that_returns or names_login(end) or is_titled_login(page)


def _will_return(visit: Visit) -> bool:
    """A login is told where to come back to, as in ?next=/orders."""
    asked = (unquote(visit.url), unquote(target(visit.url)))
    parameters = parse_qsl(visit.answers[-1].url.partition("?")[2])
    return any(name in _RETURN_PARAMETERS or unquote(value) in asked for name, value in parameters)


def is_turned_away(visit: Visit, login_pages: Container[str] = ()) -> bool:
    """Whether the answer is plainly a demand for a login, in any of its forms."""
    if visit.answers[-1].status == "401" or is_sent_to_login(visit, login_pages):
        return True
    page = visit.page
    if page is None or not is_login_page(page):
        return False
    return is_titled_login(page) or (page.outline.length or 0) < _LONGEST_BARE_FORM


def is_same_answer(one: Visit, other: Visit, *, despite_noise: bool = False) -> bool:
    """Where a page has noise, such as a clock or a box of random posts, only its headings are compared."""
    ends = [(without_query(visit.answers[-1].url), visit.answers[-1].status) for visit in (one, other)]
    if ends[0] != ends[1]:
        return False
    if one.page is None or other.page is None:
        return one.page is other.page
    first, second = one.page.outline, other.page.outline
    if (first.title, first.h1, first.notice) != (second.title, second.h1, second.notice):
        return False
    return despite_noise or (first.digest == second.digest and _paths(one) == _paths(other))


def login_matters(logged_in: Visit, logged_out: Visit, logged_in_again: Visit) -> bool:
    """Whether the login changes the answer, and by more than two answers with it differ from each other."""
    if is_same_answer(logged_in, logged_in_again):
        return not is_same_answer(logged_in, logged_out)
    has_steady_links = _paths(logged_in) == _paths(logged_in_again)
    if has_steady_links and _paths(logged_in) != _paths(logged_out):
        return True
    return not is_same_answer(logged_in, logged_out, despite_noise=True)


def _paths(visit: Visit) -> set[str]:
    """Of its links. A query may hold a token."""
    return set(map(without_query, visit.page.targets)) if visit.page else set()
