"""Which cookies the requests of a crawl share, and how a cookies.txt is read.

A page that sets a cookie, for a language say, must not change what the other pages say.
So the crawl shares only the user's cookies, their renewals and the seed's. Any other lasts for its chain of redirects.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sitetrail.domain import Scope, host_and_port, origin
from sitetrail.model.errors import UsageError
from sitetrail.network.cookie_jar import Cookie, Jar
from sitetrail.network.credentials import as_sent

_LINE = re.compile(r"(\S+)\t(TRUE|FALSE)\t(.+?)\t(TRUE|FALSE)\t(-?\d{0,20})(?:\.\d+)?\t([^\t]*)\t?([^\t]*)", re.I)
_MEANT_FOR_SCRIPTS = re.compile("(?i)[cx]srf")


class Crumb(NamedTuple):
    """A cookie, in the terms of the DevTools protocol."""

    name: str
    value: str
    url: str
    domain: str = ""  # if it is for subdomains too
    path: str = "/"
    secure: bool = False
    httpOnly: bool = False


class SiteCookies:
    """Those that every request to the site starts with."""

    def __init__(self, header: str, file_name: str, file_lines: list[str]) -> None:
        pairs = (pair.strip() for pair in header.split(";"))
        self._typed = {pair.partition("=")[0]: pair for pair in pairs if pair}
        from_file = list(read_cookie_file(file_name, file_lines))
        self._shared = Jar(from_file)
        self._given = {cookie.name for cookie in from_file}
        if file_name and not self._given:
            raise UsageError(f"{file_name} holds no cookies")

    def header(self, url: str, chain: Jar | None) -> str:
        """`chain` is the jar of a chain of redirects that has been given cookies of its own."""
        return self.with_typed((chain or self._shared).header(url))

    def with_typed(self, header: str) -> str:
        """A Cookie header with those of -H put first, in the place of any that have their names."""
        others = [pair for pair in header.split("; ") if pair and pair.partition("=")[0] not in self._typed]
        return "; ".join([*self._typed.values(), *others])

    def for_browser(self, page: str, scope: Scope, chain: Jar | None) -> list[Crumb]:
        """A typed header does not say which cookies are HttpOnly, so scripts see only its token against forgery."""
        typed = (pair.partition("=") for pair in self._typed.values())
        crumbs = [Crumb(name, value, page) for name, _, value in typed if _MEANT_FOR_SCRIPTS.search(name)]
        asked_host = host_and_port(scope.as_asked(page))[0]
        for cookie in (chain or self._shared).cookies():
            if cookie.domain == asked_host:  # the browser knows a preview server by the site's name
                url, host = origin(page) + "/", host_and_port(page)[0]
            else:
                url, host = f"https://{cookie.domain}/", cookie.domain
                if not (asked_host.endswith("." + host) or url in scope):
                    continue
            domain = "" if cookie.host_only else "." + host
            crumbs.append(Crumb(cookie.name, cookie.value, url, domain, cookie.path, cookie.secure, cookie.http_only))
        return crumbs

    def take(self, url: str, set_cookies: list[str], chain: Jar | None, *, shared: bool) -> Jar:
        """Obey Set-Cookie lines, and return the jar for the rest of the chain. Renewals of the user's are shared."""
        if shared:
            chain = self._shared
        elif chain is None:
            chain = Jar(self._shared.cookies())
        for cookie in chain.take(url, set_cookies):
            if cookie.value and cookie.name in self._typed:
                self._typed[cookie.name] = cookie.pair
            elif cookie.value and cookie.name in self._given:
                self._shared.keep([cookie])
        return chain


def read_cookie_file(name: str, lines: list[str]) -> Iterator[Cookie]:
    """A cookies.txt. MozillaCookieJar would refuse one without its heading, or with a BOM."""
    for number, written in enumerate(map(str.strip, lines), 1):
        line = written.removeprefix("#HttpOnly_")
        if not line or line.startswith("#"):
            continue
        cells = line.split("\t") if "\t" in line else line.split(None, 6)  # pasting turns tabs into spaces
        fields = _LINE.fullmatch("\t".join(map(str.strip, cells)))
        if not fields:
            raise UsageError(f"{name} line {number} lacks the seven fields of a Netscape cookies.txt")
        host, subdomains, path, secure, expires, key, value = fields.groups()
        is_for_session = not expires.isdigit() or int(expires) == 0  # exporters write 0, -1 or nothing
        yield Cookie(
            as_sent(key),
            as_sent(value),
            domain=host.lstrip(".").strip("[]").lower(),
            path=path,
            host_only=subdomains.upper() == "FALSE" and not host.startswith("."),
            secure=secure.upper() == "TRUE",
            http_only=line != written,
            expires=None if is_for_session else int(expires),
        )
