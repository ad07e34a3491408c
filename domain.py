"""URLs: how they are spelled, when two are one page, and why one is not requested. No I/O."""

import ipaddress
import re
from collections import Counter
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from ada_url import join_url

from sitetrail.detect.links.actions import is_acting_address
from sitetrail.model.outcomes import Objection, Reason, Referral, Source
from sitetrail.model.settings import DEFAULT_DELAY, SavedSettings, Settings

TRAP_REPEATS = 5
TRAP_GROWN_LENGTH = 2000  # for a link from a page whose own URL is half as long already
TRAP_LENGTH = 8000

_SCHEME = re.compile(r"[\0- ]*([a-zA-Z][a-zA-Z0-9+.-]*):")
_ROUTE = re.compile(r"(?:!/?+|/)[^#]")
_NUMBER = re.compile(r"\d+")
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_MEANS_THE_SAME_ESCAPED = re.compile(r"[\w.~\[\]|^{}`-]", re.ASCII)
_TRACKING = re.compile(
    r"(utm_\w+|[gd]clid|gclsrc|[gw]braid|gad_source|gad_campaignid|srsltid|_ga|_gl|fbclid|igshid|msclkid"
    r"|yclid|twclid|ttclid|li_fat_id|mc_[ce]id|_hsenc|_hsmi|mkt_tok|[mp][tk]m?_campaign)(=|$)",
    re.IGNORECASE,
)
_SESSION = re.compile(
    r"(?i)(phpsessid|jsessionid|aspsessionid\w*|oscsid|zenid|cfid|cftoken)="
    r"|(sid|sess(ion)?_?id)=(?=[^a-z]*[a-z])(?=\D*\d)[\w,%-]{20,}$|s=[\da-f]{32}$"  # a short sid is a story's number
)
_SESSION_IN_PATH = re.compile(r"(?i);(?:j|php)sess(?:ion)?id=[^/?;]*|/\((?:[a-z]\([\w-]+\))+\)(?=/)")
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


def is_route(fragment: str) -> bool:
    """Whether it names a view of an application, as #/guide and #!/guide do. A bare #/ is the page itself."""
    return _ROUTE.match(fragment) is not None


def page_url(href: str, base: str = "about:blank") -> str | None:
    """Like `web_url`, but a hash route stays. `Scope.clean` drops it where it makes no page of its own."""
    url = web_url(href, base)
    if url is None or "#" not in href:
        return url
    route = join_url(base, href).split("#")[1]
    return f"{url}#{route}" if is_route(route) else url


def without_route(url: str) -> str:
    """What a server is asked for."""
    return url.partition("#")[0]


def identity(url: str) -> str:
    """The key that all spellings of one page share. It is never sent."""
    return _respelled(url) if "%" in url or "&" in url else url


@lru_cache(4096)
def _respelled(url: str) -> str:
    url = _ESCAPE.sub(_plain_escape, url)
    return "#".join(map(_in_order, url.split("#"))) if "&" in url else url


def _in_order(address: str) -> str:
    path, mark, query = address.partition("?")
    return path + mark + "&".join(sorted(filter(None, query.split("&"))))


def _plain_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if _MEANS_THE_SAME_ESCAPED.match(character) else escape[0].upper()


def origin(url: str) -> str:
    return url[: url.index("/", 8)]


def authority(url: str) -> str:
    return url.split("/", 3)[2]


def target(url: str) -> str:
    """The path and query, and the hash route if there is one."""
    return url[url.index("/", 8) :]


def folder_of(url: str) -> str:
    """The folder that a URL names, or that holds the file which it names. It ends in a slash."""
    path = url.partition("?")[0]
    parent, _, name = path.rpartition("/")
    return parent + "/" if not name or re.search(r"\.[a-zA-Z]\w{1,4}$", name) else path + "/"


@lru_cache(256)  # the client and the walls both ask
def section(url: str) -> str:
    """The part of a site that a page is in: its first two folders, or the script that its query goes to."""
    path, mark, _ = target(url).partition("?")
    return "/".join(_NUMBER.sub("0", path).strip("/").split("/")[: None if mark else -1][:2])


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


def is_loopback(url: str) -> bool:
    host = host_and_port(url)[0]
    address = _address(host)
    return address.is_loopback if address else host.rpartition(".")[2] == "localhost"


def delay_of(settings: SavedSettings) -> float:
    """A server on this machine needs no courtesy."""
    if settings.delay is not None:
        return settings.delay
    is_far = not settings.source.is_on_disk and not is_loopback(settings.from_ or settings.seed)
    return DEFAULT_DELAY if is_far else 0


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


def may_have_family(url: str) -> bool:
    """Whether it could be one of endless addresses: those differ in a query, a number or a row of folders."""
    path = target(url)
    return "?" in path or path.count("/") > 2 or _NUMBER.search(path) is not None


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


class Preview:
    """A server in the site's place. Its origin stands for the site's, and its path, if it has one, for the seed's."""

    def __init__(self, address: str, root: str) -> None:
        self._stand_in = folder_of(address)
        self._real = origin(root) + "/" if target(self._stand_in) == "/" else root
        scheme, port = address.partition(":")[0], host_and_port(address)[1]
        aliases = ("localhost", "127.0.0.1", "0.0.0.0", "[::1]") if is_loopback(address) and port else ()
        self._names = (origin(address) + "/", *(f"{scheme}://{host}:{port}/" for host in aliases))

    def as_asked(self, url: str) -> str:
        return _moved(url, self._real, self._stand_in)

    def as_real(self, url: str) -> str:
        return _moved(url, self._stand_in, self._real) if url.startswith(self._names) else url


def _moved(url: str, source: str, destination: str) -> str:
    path, below = target(url), target(source)
    return destination + path.removeprefix(below) if path.startswith(below) else origin(destination) + path


class Scope:
    """The site, and the rules that keep parts of it out of the crawl."""

    def __init__(self, settings: SavedSettings) -> None:
        self.seed, self.root, self._query = settings.seed, folder_of(settings.seed), settings.query
        self.has_routes = settings.render  # only a browser can tell one from another
        host, self._port = host_and_port(self.seed)
        bare = authority(self.seed).removeprefix("www.")
        names = [bare] if _address(host) else [bare, "www." + bare]
        # A build folder is the seed's path alone. The rest of the host is not there to ask.
        path = target(self.root) if not settings.source.has_whole_host else "/"
        self._prefixes = tuple(f"{scheme}://{name}{path}" for name in names for scheme in ("https", "http"))
        self._preview = Preview(settings.from_, self.root) if settings.source.is_other_server else None
        self._suffix = None
        if settings.subdomains and not _address(host) and settings.source.has_subdomains:
            parent = host.removeprefix("www.")
            # Other names under gov.uk or github.io are other people's sites.
            self._suffix = "." + (host if _public_suffixes().is_public(parent) else parent)
        self._include = [self._prefix(pattern) for pattern in settings.include]
        self._exclude = [self._prefix(pattern) for pattern in settings.exclude]

    def _prefix(self, pattern: str) -> Callable[[str], bool]:
        url = page_url(pattern) or page_url(f"{origin(self.seed)}/{pattern.removeprefix('/')}") or self.seed
        spelled = _ESCAPE.sub(_plain_escape, target(url)) + "?" * pattern.endswith("?")
        return wildcard(spelled[1:] if pattern.startswith("*") else spelled)

    def __contains__(self, url: str) -> bool:
        if url.startswith(self._prefixes) or url + "/" in self._prefixes:
            return True
        if self._suffix is None or not web_url(url):
            return False
        host, port = host_and_port(url + "/")
        return port == self._port and host.endswith(self._suffix)

    def as_asked(self, url: str) -> str:
        """Where a URL of the site is really requested."""
        return self._preview.as_asked(url) if self._preview else url

    def as_real(self, url: str) -> str:
        return self._preview.as_real(url) if self._preview else url

    def split(self, link: str) -> tuple[str, str]:
        """The page that a link leads to, and the anchor in it."""
        url, _, fragment = link.partition("#")
        if not (self.has_routes and fragment.startswith(("/", "!")) and url in self):
            return url, fragment
        route, _, anchor = fragment.partition("#")
        return f"{url}#{route}" if is_route(route) else url, anchor

    def page_of(self, link: str) -> str:
        return self.split(link)[0] if "#" in link else link

    def clean(self, url: str) -> str:
        """A URL of the site without session ids and the parameters that --query drops. The rest stays as written."""
        if "#" in url:
            url, mark, route = self.page_of(url).partition("#")
            return self.page_of(self.clean(url) + mark + (route if self._query == "keep" else self._trimmed(route)))
        if ("?" not in url and ";" not in url and "/(" not in url) or self._query == "keep" or url not in self:
            return url
        return self._trimmed(url)

    def _trimmed(self, address: str) -> str:
        path, _, query = address.partition("?")
        path = _SESSION_IN_PATH.sub("", path)
        if self._query == "remove":
            return path
        kept = "&".join(pair for pair in query.split("&") if not (_TRACKING.match(pair) or _SESSION.match(pair)))
        return f"{path}?{kept}" if kept else path

    def excludes(self, url: str) -> bool:
        return bool(self._exclude) and self._matches(self._exclude, url)

    def admits_path(self, url: str) -> bool:
        return not self.excludes(url) and (not self._include or self._matches(self._include, url))

    @staticmethod
    def _matches(prefixes: list[Callable[[str], bool]], url: str) -> bool:
        path = _ESCAPE.sub(_plain_escape, target(url))
        return any(prefix(path) for prefix in prefixes)


class Policy:
    """Says why a URL is not requested, whoever wants it. robots.txt takes a request, and so is the client's to add."""

    def __init__(self, settings: Settings) -> None:
        self.scope = scope = Scope(settings)
        self._settings, self._logged_in = settings, settings.carries_login
        self._barred: dict[str, Reason] = {}
        found = {Source.LINK, Source.SITEMAP, Source.REDIRECT, Source.LIST, Source.FILE}
        pages = {*found, Source.SEED, Source.MANUAL}
        parts = {Source.CHECK, Source.SCRIPT}
        sparing = {Source.LINK} if settings.follow != "all" else set()
        rules: list[tuple[Reason, set[Source], Callable[[str, Referral], bool]]] = [
            (Reason.EXTERNAL, pages, lambda url, _: url not in scope),
            (Reason.EXTERNAL, {Source.CHECK, Source.DISCOVERY}, self._is_unwanted_host),
            (Reason.REMOVED, found | parts, lambda url, _: self._is_barred(url, Reason.REMOVED)),
            (Reason.EXCLUDED, found, self._is_left_out),
            (Reason.EXCLUDED, parts, lambda url, _: url in scope and scope.excludes(url)),
            (Reason.ACTION, set(Source) - {Source.MANUAL}, self._acts),
            (
                Reason.DEPTH,
                found,
                lambda _, referral: settings.max_depth is not None and referral.depth > settings.max_depth,
            ),
            (Reason.TRAP, {Source.LINK}, lambda url, referral: is_trap(url, referral.found_on)),
            (Reason.NOFOLLOW, sparing, lambda _, referral: referral.objection is Objection.NOFOLLOW),
            (Reason.ENDLESS, sparing, lambda _, referral: referral.objection is Objection.ENDLESS),
        ]
        self._rules = {source: [(why, test) for why, sources, test in rules if source in sources] for source in Source}

    def refusal(self, url: str, referral: Referral) -> Reason | None:
        for reason, applies in self._rules[referral.source]:
            if applies(url, referral):
                return reason
        return None

    def bar(self, url: str, reason: Reason) -> None:
        """Keep every way to a URL closed, after a person has removed it or a link has shown that it acts."""
        self._barred[identity(url)] = reason

    def _is_barred(self, url: str, reason: Reason) -> bool:
        return bool(self._barred) and self._barred.get(identity(url)) is reason

    def _is_unwanted_host(self, url: str, _referral: Referral) -> bool:
        return self._settings.no_external and url not in self.scope and url not in self._settings.sitemap

    def _is_left_out(self, url: str, referral: Referral) -> bool:
        if referral.source is Source.LINK and self._settings.discover == "sitemaps":
            return True
        return not self.scope.admits_path(url) or self.scope.clean(url) != url  # queued under another --query

    def _acts(self, url: str, referral: Referral) -> bool:
        if referral.source is Source.SEED and not referral.found_on:  # as typed
            return False
        if referral.objection in (Objection.ACTS, Objection.MAY_ACT) or self._is_barred(url, Reason.ACTION):
            return True
        if referral.source is Source.SCRIPT:  # its method and body count too, and so its lead brings the verdict
            return False
        return is_acting_address(target(url), logged_in=self._logged_in and url in self.scope)
