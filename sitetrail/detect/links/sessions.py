"""Tells a session id in an address from a parameter that names content.

A few names always mean a session, and are dropped unseen. Others, such as `sid` or `sessionId`, may as well name a
story or a talk. Such a parameter is a session if most links of a page share its value, since content differs from link
to link.
"""

import re
from collections import Counter

_ALWAYS_SESSION = re.compile(r"(phpsessid|jsessionid|aspsessionid\w*|oscsid|zenid|cfid|cftoken)=", re.IGNORECASE)
_SESSION_IN_PATH = re.compile(r";(?:j|php)sess(?:ion)?id=[^/?;]*|/\((?:[a-z]\([\w-]+\))+\)(?=/)", re.IGNORECASE)
_MAYBE_SESSION = re.compile(
    r"(?<=[?&])(?:s|sid|\w*sess(?:ion)?[_-]?(?:id|key|token)?)=(?=[^&#]*\d)([\w,%-]{16,})(?![^&#])", re.IGNORECASE
)
_FRONT_PAGE = re.compile(r"https?://[^/]+/(?:(?:index|default)\.\w+)?", re.IGNORECASE)
_MOST_VIEWS_OF_ONE_THING = 4


def is_session_parameter(pair: str) -> bool:
    """`pair` is name=value."""
    return _ALWAYS_SESSION.match(pair) is not None


def without_session_in_path(path: str) -> str:
    """Java writes it as ;jsessionid=..., and ASP.NET as a folder /(S(...))/."""
    return _SESSION_IN_PATH.sub("", path)


def shared_session(page_url: str, links: list[str]) -> str | None:
    """The name=value that is a session on this page. `links` are its distinct links to the site, as written."""
    candidates = Counter(found[0] for link in links for found in _MAYBE_SESSION.finditer(link))
    if not candidates:
        return None
    pair = candidates.most_common(1)[0][0]
    value = pair.partition("=")[2]
    carriers = [link for link in links if value in link]
    if len(carriers) < 2 or 2 * len(carriers) <= len(links):
        return None
    if value not in page_url:
        return pair
    # The page of one talk links to its own slides and speakers. A session is on links to the whole site.
    leads_home = any(_FRONT_PAGE.fullmatch(without_parameter(url, pair)) for url in [page_url, *carriers])
    paths = {link.partition("?")[0] for link in carriers}
    return pair if leads_home or len(paths) > _MOST_VIEWS_OF_ONE_THING else None


def without_added_session(url: str, redirected_from: str) -> str:
    """A server that redirects an address to itself with an id added has started a session."""
    for found in _MAYBE_SESSION.finditer(url):
        if without_parameter(url, found[0]) == redirected_from:
            return redirected_from
    return url


def without_parameter(url: str, pair: str) -> str:
    address, mark, fragment = url.partition("#")
    path, _, query = address.partition("?")
    kept = "&".join(other for other in query.split("&") if other != pair)
    return (f"{path}?{kept}" if kept else path) + mark + fragment
