"""Cookies. A page that sets one, for a language say, must not change what the other pages say.

So the crawl shares only the user's cookies, their renewals and the seed's. Any other lasts for its chain of redirects.
"""

import re
import threading
from collections.abc import Iterable, Iterator
from http.client import HTTPMessage
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from typing import Any, NamedTuple
from urllib.request import Request

from requests.cookies import MockResponse, create_cookie

from sitetrail.domain import Scope, host_and_port, is_loopback, origin
from sitetrail.model.errors import UsageError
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


class _AsBrowsers(DefaultCookiePolicy):
    def __init__(self) -> None:
        super().__init__(strict_ns_domain=self.DomainStrictNonDomain)  # a host's own cookie is not its subdomains'

    def return_ok_secure(self, cookie: Cookie, request: Request) -> bool:
        return not cookie.secure or request.type == "https" or is_loopback(request.full_url)


class Jar:
    def __init__(self, cookies: Iterable[Cookie] = ()) -> None:
        self._jar, self._lock = CookieJar(_AsBrowsers()), threading.Lock()
        self.keep(cookies)

    def keep(self, cookies: Iterable[Cookie]) -> None:
        with self._lock:
            for cookie in cookies:
                self._jar.set_cookie(cookie)

    def cookies(self) -> list[Cookie]:
        with self._lock:
            return list(self._jar)

    def take(self, url: str, set_cookies: list[str]) -> list[Cookie]:
        """Obey these Set-Cookie lines, and return the cookies that they have set."""
        headers, before = HTTPMessage(), set(self.cookies())
        for line in set_cookies:
            headers["Set-Cookie"] = line
        response: Any = MockResponse(headers)
        with self._lock:
            self._jar.extract_cookies(response, Request(url))
        return [cookie for cookie in self.cookies() if cookie not in before]

    def header(self, url: str) -> str:
        with self._lock:
            self._jar.add_cookie_header(request := Request(url))
        return request.get_header("Cookie", "")


class SiteCookies:
    """Those that every request to the site starts with."""

    def __init__(self, header: str, file_name: str, file_lines: list[str]) -> None:
        pairs = (pair.strip() for pair in header.split(";"))
        self._typed = {pair.partition("=")[0]: pair for pair in pairs if pair}
        self._shared = Jar(read_cookie_file(file_name, file_lines) if file_name else ())
        self._given = {cookie.name for cookie in self._shared.cookies()}
        if file_name and not self._given:
            raise UsageError(f"{file_name} holds no cookies")

    def header(self, url: str, chain: Jar | None) -> str:
        return self.with_typed((chain or self._shared).header(url))

    def with_typed(self, header: str) -> str:
        kept = header.split("; ")
        return "; ".join([*self._typed.values(), *(p for p in kept if p and p.partition("=")[0] not in self._typed)])

    def for_browser(self, page: str, scope: Scope, chain: Jar | None) -> list[Crumb]:
        """A typed header does not say which cookies are HttpOnly, so scripts see only its token against forgery."""
        typed = (pair.partition("=") for pair in self._typed.values())
        crumbs = [Crumb(name, value, page) for name, _, value in typed if _MEANT_FOR_SCRIPTS.search(name)]
        asked = host_and_port(scope.as_asked(page))[0]
        for cookie in (chain or self._shared).cookies():
            host = cookie.domain.lstrip(".")
            is_here = host in (asked, asked + ".local")
            url = f"https://{host_and_port(page)[0] if is_here and ':' not in asked else host}/"
            if is_here or asked.endswith("." + host) or url in scope:
                domain = "." + host_and_port(url)[0] if cookie.domain_specified else ""
                is_hidden = "httponly" in map(str.lower, vars(cookie)["_rest"])
                url = origin(page) + "/" if is_here else url
                crumbs.append(
                    Crumb(cookie.name, cookie.value or "", url, domain, cookie.path, cookie.secure, is_hidden)
                )
        return crumbs

    def take(self, url: str, set_cookies: list[str], chain: Jar | None, *, shared: bool) -> Jar | None:
        """Returns the jar for the rest of the chain."""
        chain = self._shared if shared else chain or Jar(self._shared.cookies())
        for cookie in chain.take(url, set_cookies):
            if cookie.value and cookie.name in self._typed:
                self._typed[cookie.name] = f"{cookie.name}={cookie.value}"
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
        lasts = int(expires) if expires.isdigit() and int(expires) else None  # 0 and -1 mark a session cookie
        bare = host.lstrip(".") if "." in host.lstrip(".") else host.lstrip(".") + ".local"  # CookieJar's localhost
        is_wide = subdomains.upper() == "TRUE" or host.startswith(".")
        details = {"domain": "." * is_wide + bare, "path": path, "secure": secure.upper() == "TRUE", "expires": lasts}
        cookie = create_cookie(
            as_sent(key), as_sent(value), rest={} if line == written else {"HttpOnly": None}, **details
        )
        cookie.domain_specified = is_wide
        yield cookie
