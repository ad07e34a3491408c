"""Stores and sends cookies as a browser does, by section 5 of RFC 6265.

The standard library's jar follows older rules, and drops a whole cookie for an attribute that browsers pass over.
"""

import ipaddress
import re
import threading
import time
from calendar import timegm
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from sitetrail.domain import host_and_port, is_loopback, is_public_suffix, target, without_query

_LONGEST_COOKIE = 4096  # name and value
_MOST_COOKIES = 3000
_CONTROL = re.compile(r"[\0-\x08\x0a-\x1f\x7f]")
_MAX_AGE = re.compile(r"-?[0-9]+")
_DATE_DELIMITERS = re.compile(r"[\t -/;-@\[-`{-~]+")
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
# Each token of a date is taken for the first of these that it fits and that is still missing.
_DATE_PARTS = {
    "time": re.compile(r"[0-9]{1,2}:[0-9]{1,2}:[0-9]{1,2}(?![0-9])"),
    "day": re.compile(r"[0-9]{1,2}(?![0-9])"),
    "month": re.compile("|".join(_MONTHS)),
    "year": re.compile(r"[0-9]{2,4}(?![0-9])"),
}


class Cookie(NamedTuple):
    name: str
    value: str
    domain: str
    path: str = "/"
    host_only: bool = True  # else it goes to the subdomains too
    secure: bool = False
    http_only: bool = False
    expires: float | None = None  # None for as long as the run lasts

    @property
    def pair(self) -> str:
        return f"{self.name}={self.value}" if self.name else self.value

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and self.expires <= time.time()

    def goes_to(self, url: str) -> bool:
        host = host_and_port(url)[0]
        is_its_host = host == self.domain if self.host_only else _is_within(host, self.domain)
        is_safe = not self.secure or url.startswith("https:") or is_loopback(url)
        return is_its_host and is_safe and _is_below(_path_of(url), self.path)


class Jar:
    """Workers share it."""

    def __init__(self, cookies: Iterable[Cookie] = ()) -> None:
        self._cookies: dict[tuple[str, str, str], Cookie] = {}  # oldest first
        self._lock = threading.Lock()
        self.keep(cookies)

    def keep(self, cookies: Iterable[Cookie]) -> None:
        """One that has expired deletes the cookie that it would replace."""
        with self._lock:
            for cookie in cookies:
                key = cookie.name, cookie.domain, cookie.path
                if cookie.has_expired:
                    self._cookies.pop(key, None)
                elif key in self._cookies or len(self._cookies) < _MOST_COOKIES:
                    self._cookies[key] = cookie

    def cookies(self) -> list[Cookie]:
        with self._lock:
            return [cookie for cookie in self._cookies.values() if not cookie.has_expired]

    def take(self, url: str, set_cookies: list[str]) -> list[Cookie]:
        """Obey these Set-Cookie lines, and return the cookies that they have set."""
        cookies = [cookie for line in set_cookies if (cookie := parse_set_cookie(line, url))]
        self.keep(cookies)
        return [cookie for cookie in cookies if not cookie.has_expired]

    def header(self, url: str) -> str:
        chosen = [cookie for cookie in self.cookies() if cookie.goes_to(url)]
        return "; ".join(cookie.pair for cookie in sorted(chosen, key=lambda cookie: -len(cookie.path)))


def parse_set_cookie(line: str, url: str) -> Cookie | None:
    """None if a browser would refuse the cookie from that URL."""
    pair, *written_attributes = line.split(";")
    name, value = _name_and_value(pair) if "=" in pair else ("", pair.strip(" \t"))
    if not (name or value) or len(name + value) > _LONGEST_COOKIE or _CONTROL.search(line):
        return None
    attributes = [(key.lower(), text) for key, text in map(_name_and_value, written_attributes)]
    last = dict(attributes)

    host = host_and_port(url)[0]
    domains = [text for key, text in attributes if key == "domain" and text]
    domain = domains[-1].removeprefix(".").lower() if domains else ""
    if domain and not _is_within(host, domain):
        return None
    if domain and is_public_suffix(domain):
        if domain != host:
            return None
        domain = ""

    path = last.get("path", "")
    if not path.startswith("/"):
        path = _path_of(url).rpartition("/")[0] or "/"
    return Cookie(
        name, value, domain or host, path, not domain, "secure" in last, "httponly" in last, _expiry(attributes)
    )


def _name_and_value(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    return name.strip(" \t"), value.strip(" \t")


def _expiry(attributes: list[tuple[str, str]]) -> float | None:
    """The last valid Max-Age counts, and else the last valid Expires."""
    for key, text in reversed(attributes):
        if key == "max-age" and _MAX_AGE.fullmatch(text):
            return time.time() + float(text)
    for key, text in reversed(attributes):
        if key == "expires" and (date := parse_cookie_date(text)) is not None:
            return date
    return None


def parse_cookie_date(text: str) -> float | None:
    """As a timestamp. Servers write dates in many forms, so their parts may come in any order."""
    parts: dict[str, str] = {}
    for token in _DATE_DELIMITERS.split(text.lower()):
        for name, pattern in _DATE_PARTS.items():
            if name not in parts and (found := pattern.match(token)):
                parts[name] = found[0]
                break
    if len(parts) < len(_DATE_PARTS):
        return None
    year = int(parts["year"])
    if year < 100:
        year += 1900 if year >= 70 else 2000
    hour, minute, second = map(int, parts["time"].split(":"))
    try:
        date = datetime(year, _MONTHS.index(parts["month"]) + 1, int(parts["day"]), hour, minute, second)
    except ValueError:
        return None
    return timegm(date.timetuple()) if year > 1600 else None


def _path_of(url: str) -> str:
    return without_query(target(url).partition("#")[0])


def _is_below(path: str, cookie_path: str) -> bool:
    """/docs covers /docs and /docs/a, but not /docsearch."""
    return path == cookie_path or path.startswith(cookie_path if cookie_path.endswith("/") else cookie_path + "/")


def _is_within(host: str, domain: str) -> bool:
    if host == domain:
        return True
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return host.endswith("." + domain)
    return False
