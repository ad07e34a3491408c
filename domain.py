"""URLs: how they are spelled, when two are the same page, and which belong to the crawl. No I/O."""

import ipaddress
import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any

from ada_url import join_url

from model.outcomes import Lead, Reason, Source
from model.settings import DEFAULT_DELAY, SavedSettings

TRAP_REPEATS = 5
TRAP_GROWN_LENGTH = 2000  # for a link from a page whose own URL is half as long already
TRAP_LENGTH = 8000

_SCHEME = re.compile(r"[\0- ]*([a-zA-Z][a-zA-Z0-9+.-]*):")
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_MEANS_THE_SAME_ESCAPED = re.compile(r"[\w.~\[\]|^{}`-]", re.ASCII)
_TRACKING = re.compile(
    r"(utm_\w+|[gd]clid|gclsrc|[gw]braid|gad_source|gad_campaignid|srsltid|_ga|_gl|fbclid|igshid|msclkid"
    r"|yclid|twclid|ttclid|li_fat_id|mc_[ce]id|_hsenc|_hsmi|mkt_tok|[mp][tk]m?_campaign)(=|$)",
    re.IGNORECASE,
)
_PRIVATE_SUFFIXES = {"localhost", "local", "internal", "lan", "home", "corp", "test", "example", "invalid"}


def resolve(href: str, base: str = "about:blank") -> str | None:
    """The web address that a browser makes of `href`, less fragment and password.

    None for other schemes, such as mailto:. Raises ValueError if it is malformed.
    """
    try:
        url = join_url(base, href).partition("#")[0]
    except ValueError:
        scheme = _SCHEME.match(href)
        if scheme and scheme[1].lower() not in ("http", "https"):
            return None
        raise
    if not url.startswith(("http://", "https://")):
        return None
    if "@" in url:
        scheme_, _, authority, rest = url.split("/", 3)
        url = f"{scheme_}//{authority.rpartition('@')[2]}/{rest}"
    return url[:-1] if url.find("?") == len(url) - 1 else url


def web_url(href: str, base: str = "about:blank") -> str | None:
    """Like `resolve`, for callers to whom a malformed address is as good as none."""
    try:
        return resolve(href, base)
    except ValueError:
        return None


def identity(url: str) -> str:
    """The key that all spellings of one page share. It is never sent."""
    if "%" in url:
        url = _ESCAPE.sub(_plain_escape, url)
    if "&" in url:
        path, mark, query = url.partition("?")
        url = path + mark + "&".join(sorted(filter(None, query.split("&"))))
    return url


def _plain_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if _MEANS_THE_SAME_ESCAPED.match(character) else escape[0].upper()


def origin(url: str) -> str:
    return url[: url.index("/", 8)]


def authority(url: str) -> str:
    return url.split("/", 3)[2]


def target(url: str) -> str:
    """The path and query."""
    return url[url.index("/", 8) :]


def host_and_port(url: str) -> tuple[str, str]:
    """An IPv6 host comes without its brackets, and a default port as the empty string."""
    name = authority(url)
    host, _, port = (name, "", "") if name.endswith("]") or ":" not in name else name.rpartition(":")
    return host.strip("[]"), port


def host_label(url: str) -> str:
    """The host, in characters that any file system takes."""
    return re.sub(r"[^\w.-]", "-", host_and_port(url)[0]).strip(".") or "site"


def folder_name(url: str) -> str:
    return "_".join(filter(None, (host_label(url), host_and_port(url)[1])))


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _is_loopback(url: str) -> bool:
    host = host_and_port(url)[0]
    address = _address(host)
    return address.is_loopback if address else host.rpartition(".")[2] == "localhost"


def delay_of(settings: SavedSettings) -> float:
    """A server on this machine needs no courtesy."""
    if settings.delay is not None:
        return settings.delay
    return 0 if _is_loopback(settings.seed) else DEFAULT_DELAY


@cache
def _public_suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_unknown=False)


def looks_like_host(text: str) -> bool:
    """Whether text without a scheme is plainly a site, and not a mistyped folder or command."""
    url = None if text.startswith((".", "/", "\\")) else web_url("https://" + text)
    if not url:
        return False
    host, port = host_and_port(url)
    if _address(host):
        return ":" in host or host in text  # URL parsers read a lone "2024" as an address too
    ending = host.rpartition(".")[2]
    if port or host == "localhost":
        return True
    return "." in host and (ending in _PRIVATE_SUFFIXES or bool(_public_suffixes().publicsuffix(host)))


def is_trap(url: str, found_on: str) -> bool:
    """Whether `url` is the address of the page that links to it, grown once too often."""
    if len(url) > TRAP_LENGTH or len(url) > max(len(found_on), TRAP_GROWN_LENGTH) < 2 * len(found_on):
        return True
    if not found_on or url.count("/") + url.count("&") + url.count("?") < TRAP_REPEATS + 2:
        return False
    return any(times >= TRAP_REPEATS and 0 < _parts(found_on)[part] < times for part, times in _parts(url).items())


def _parts(url: str) -> Counter[str]:
    return Counter(re.split("[/?&]", target(url).strip("/")))


def wildcard(pattern: str) -> Callable[[str], bool]:
    """A test for text that starts with `pattern`, in which `*` stands for anything. Takes linear time."""
    first, *others = map(re.escape, pattern.split("*"))
    expression = re.compile(first + "".join(f"(?>.*?{piece})" for piece in others))
    return lambda text: expression.match(text) is not None


class Scope:
    """The site, and the rules that keep parts of it out of the crawl."""

    def __init__(self, settings: SavedSettings) -> None:
        self.seed, self.max_depth, self._settings = settings.seed, settings.max_depth, settings
        host, self._port = host_and_port(self.seed)
        bare = authority(self.seed).removeprefix("www.")
        names = [bare] if _address(host) else [bare, "www." + bare]
        self._origins = tuple(f"{scheme}://{name}/" for name in names for scheme in ("https", "http"))
        self._suffix = None
        if settings.subdomains and not _address(host):
            parent = host.removeprefix("www.")
            # Other names under gov.uk or github.io are other people's sites.
            self._suffix = "." + (host if _public_suffixes().is_public(parent) else parent)
        self._include = [self._prefix(pattern) for pattern in settings.include]
        self._exclude = [self._prefix(pattern) for pattern in settings.exclude]

    def _prefix(self, pattern: str) -> Callable[[str], bool]:
        url = web_url(pattern) or web_url(f"{origin(self.seed)}/{pattern.removeprefix('/')}") or self.seed
        spelled = _ESCAPE.sub(_plain_escape, target(url)) + "?" * pattern.endswith("?")
        return wildcard(spelled[1:] if pattern.startswith("*") else spelled)

    def __contains__(self, url: str) -> bool:
        if url.startswith(self._origins):
            return True
        if self._suffix is None or not web_url(url):
            return False
        host, port = host_and_port(url + "/")
        return port == self._port and host.endswith(self._suffix)

    def clean(self, url: str) -> str:
        """A URL of the site without the parameters that --query drops. The rest stays as written."""
        if "?" not in url or self._settings.query == "keep" or url not in self:
            return url
        path, _, query = url.partition("?")
        if self._settings.query == "remove":
            return path
        kept = "&".join(pair for pair in query.split("&") if not _TRACKING.match(pair))
        return f"{path}?{kept}" if kept else path

    def excludes(self, url: str) -> bool:
        return bool(self._exclude) and self._matches(self._exclude, url)

    def admits_path(self, url: str) -> bool:
        return not self.excludes(url) and (not self._include or self._matches(self._include, url))

    @staticmethod
    def _matches(prefixes: list[Callable[[str], bool]], url: str) -> bool:
        path = _ESCAPE.sub(_plain_escape, target(url))
        return any(prefix(path) for prefix in prefixes)

    def refusal(self, url: str, lead: Lead) -> Reason | None:
        """Why a URL found this way is not to be queued, or None if it is."""
        if url not in self:
            return Reason.EXTERNAL
        if lead.source in (Source.SEED, Source.MANUAL):
            return None
        by_link = lead.source == Source.LINK
        if not self.admits_path(url) or (by_link and self._settings.discover == "sitemaps"):
            return Reason.EXCLUDED
        if self.clean(url) != url:  # queued before --query was changed
            return Reason.EXCLUDED
        if self.max_depth is not None and lead.depth > self.max_depth:
            return Reason.DEPTH
        return Reason.TRAP if by_link and is_trap(url, lead.found_on) else None
