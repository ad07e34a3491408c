"""URLs: how they are spelled, when two are one page, and why one is not requested. No I/O.

Every URL in the program has been through `resolve`. So it is absolute, its host is in lower case, and it has a path.
`identity` gives the key under which a URL is known. `Scope` says what belongs to the site, and `Policy` is the one
place that refuses a URL.
"""

import ipaddress
import re
from collections import Counter
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

from ada_url import join_url

from sitetrail.detect.links.actions import Effect, effect_of, redirect_vouches_for
from sitetrail.detect.links.sessions import is_session_parameter, without_session_in_path
from sitetrail.model.outcomes import LinkRole, Objection, Reason, Referral, Source
from sitetrail.model.patterns import wildcard, without_blanks
from sitetrail.model.preview import Preview
from sitetrail.model.settings import SavedSettings, Settings

TRAP_REPEATS = 5  # of one segment or parameter
TRAP_GROWN_LENGTH = 2000  # for a link from a page whose own URL is half as long already
TRAP_LENGTH = 8000

_SCHEME = re.compile(r"[\0- ]*([a-zA-Z][a-zA-Z0-9+.-]*):")
_ROUTE = re.compile(r"(?:!/?+|/)[^#]")
_NUMBER = re.compile(r"\d+")
_FILE_EXTENSION = re.compile(r"\.[a-zA-Z]\w{1,4}$")
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_MEANS_THE_SAME_ESCAPED = re.compile(r"[\w.~\[\]|^{}`-]", re.ASCII)
_TRACKING = re.compile(
    r"(utm_\w+|[gd]clid|gclsrc|[gw]braid|gad_source|gad_campaignid|srsltid|_ga|_gl|fbclid|igshid|msclkid"
    r"|yclid|twclid|ttclid|li_fat_id|mc_[ce]id|_hsenc|_hsmi|mkt_tok|[mp][tk]m?_campaign)(=|$)",
    re.IGNORECASE,
)


# From a link to a URL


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
        protocol, _, login_and_host, rest = url.split("/", 3)
        url = f"{protocol}//{login_and_host.rpartition('@')[2]}/{rest}"
    has_empty_query = url.find("?") == len(url) - 1
    return url[:-1] if has_empty_query else url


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


# When two URLs are one page


def identity(url: str) -> str:
    """The key that all spellings of one page share. It is never sent.

    /%7Eada?b=2&a=1 and /~ada?a=1&b=2 have the same: needless escapes are undone, and parameters are sorted.
    """
    return _respelled(url) if "%" in url or "&" in url else url


@lru_cache(4096)
def _respelled(url: str) -> str:
    url = _without_needless_escapes(url)
    if "&" not in url:
        return url
    return "#".join(map(_with_sorted_query, url.split("#")))  # a hash route has a query of its own


def _with_sorted_query(address: str) -> str:
    path, mark, query = address.partition("?")
    return path + mark + "&".join(sorted(filter(None, query.split("&"))))


def _without_needless_escapes(text: str) -> str:
    return _ESCAPE.sub(_plain_escape, text)


def _plain_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if _MEANS_THE_SAME_ESCAPED.match(character) else escape[0].upper()


# The parts of a URL


def origin(url: str) -> str:
    """The scheme, host and port."""
    return url[: url.index("/", len("https://"))]


def authority(url: str) -> str:
    """The host and port."""
    return url.split("/", 3)[2]


def site_of(url: str) -> str:
    """The host and port without www: what http and https, with www and without, have in common."""
    return authority(url).removeprefix("www.")


def target(url: str) -> str:
    """The path and query, and the hash route if there is one."""
    return url[url.index("/", len("https://")) :]


def without_query(url: str) -> str:
    return url.partition("?")[0]


def folder_of(url: str) -> str:
    """The folder that a URL names, or that holds the file which it names. It ends in a slash."""
    path = without_query(url)
    parent, _, name = path.rpartition("/")
    if not name or _FILE_EXTENSION.search(name):
        return parent + "/"
    return path + "/"


@lru_cache(256)  # the client and the walls both ask
def section(url: str) -> str:
    """The part of a site that a page is in: its first two folders, or the script that its query goes to."""
    path, has_query, _ = target(url).partition("?")
    segments = _NUMBER.sub("0", path).strip("/").split("/")
    if not has_query:
        segments.pop()  # the page's own name
    return "/".join(segments[:2])


def host_and_port(url: str) -> tuple[str, str]:
    """An IPv6 host comes without its brackets, and a default port as the empty string."""
    name = authority(url)
    if name.endswith("]") or ":" not in name:
        return name.strip("[]"), ""
    host, _, port = name.rpartition(":")
    return host.strip("[]"), port


# Hosts


def ip_address_of(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(url: str) -> bool:
    host = host_and_port(url)[0]
    address = ip_address_of(host)
    return address.is_loopback if address else host.rpartition(".")[2] == "localhost"


@cache
def public_suffixes() -> Any:
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList(accept_unknown=False)


def is_public_suffix(host: str) -> bool:
    """Whether the names below it belong to different people, as below com, gov.uk and github.io."""
    return bool(public_suffixes().is_public(host))


# Which URLs are requested


def is_trap(url: str, found_on: str) -> bool:
    """Whether `url` is the address of the page that links to it, grown once too often.

    A wrong relative link makes /a/b/a/b/ of /a/b/, and so on for ever. An address that is merely long or repetitive
    is no trap, unless its page's address was on the way there.
    """
    if len(url) > TRAP_LENGTH:
        return True
    if len(url) > TRAP_GROWN_LENGTH and len(url) > len(found_on) and len(found_on) > TRAP_GROWN_LENGTH // 2:
        return True
    separators = url.count("/") + url.count("&") + url.count("?") - len("//")
    if not found_on or separators < TRAP_REPEATS:  # too few parts to repeat one so often
        return False
    parts_before = _count_parts(found_on)
    for part, times in _count_parts(url).items():
        has_grown = part in parts_before and times > parts_before[part]
        if has_grown and times >= TRAP_REPEATS:
            return True
    return False


def _count_parts(url: str) -> Counter[str]:
    """How often each segment of the path, and each parameter, occurs."""
    return Counter(re.split("[/?&]", target(url).strip("/")))


class _PathPattern(NamedTuple):
    """One --include or --exclude."""

    matches: Callable[[str], bool]  # a test for a path with its query
    site: str | None  # if it was written as a full URL, the only host that it applies to


class Scope:
    """The site, and the options that keep parts of it out of the crawl. `url in scope` says if a URL is the site's."""

    def __init__(self, settings: SavedSettings) -> None:
        self.seed, self.root = settings.seed, folder_of(settings.seed)
        self.has_routes = settings.render  # only a browser can tell one hash route from another
        self.keeps_queries = settings.query == "keep"
        self._removes_queries = settings.query == "remove"
        self._port = host_and_port(self.seed)[1]
        self._prefixes = self._site_prefixes(has_whole_host=settings.source.has_whole_host)
        self._suffix = self._subdomain_suffix() if settings.subdomains and settings.source.has_subdomains else None
        self._preview = None
        if settings.source.is_other_server:
            self._preview = Preview(folder_of(settings.from_), self.root, is_loopback=is_loopback(settings.from_))
        self._include = [self._path_pattern(text) for text in without_blanks(settings.include)]
        self._exclude = [self._path_pattern(text) for text in without_blanks(settings.exclude)]

    def _site_prefixes(self, *, has_whole_host: bool) -> tuple[str, ...]:
        """The seed's host, with and without www, over http and https. A build folder has only the seed's path."""
        bare = site_of(self.seed)
        names = [bare] if ip_address_of(host_and_port(self.seed)[0]) else [bare, "www." + bare]
        path = "/" if has_whole_host else target(self.root)
        return tuple(f"{scheme}://{name}{path}" for name in names for scheme in ("https", "http"))

    def _subdomain_suffix(self) -> str | None:
        host = host_and_port(self.seed)[0]
        if ip_address_of(host):
            return None
        parent = host.removeprefix("www.")
        return "." + (host if is_public_suffix(parent) else parent)  # www.gov.uk does not own all of gov.uk

    def _path_pattern(self, pattern: str) -> _PathPattern:
        """The pattern is resolved, so that it is spelled as URLs are.

        What resolving drops is put back, or "#top" and "https://other.example" would become "/" and match every page.
        """
        url, site = page_url(pattern), None
        if url:
            url = self.as_real(url)
            site = site_of(url)
        else:
            url = page_url(f"{origin(self.seed)}/{pattern.removeprefix('/')}") or self.seed
        spelled = _without_needless_escapes(target(url))
        if "#" in pattern and "#" not in spelled:
            spelled += pattern[pattern.index("#") :]
        elif pattern.endswith("?"):
            spelled += "?"
        if pattern.startswith("*"):  # resolving has put a slash before the star
            spelled = spelled.removeprefix("/")
        return _PathPattern(wildcard(spelled), site)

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
        """The URL of the site that an address of its preview server stands for."""
        return self._preview.as_real(url) if self._preview else url

    def split(self, link: str) -> tuple[str, str]:
        """The page that a link leads to, and the anchor in it."""
        url, _, fragment = link.partition("#")
        if not (self.has_routes and fragment.startswith(("/", "!")) and url in self):
            return url, fragment
        route, _, anchor = fragment.partition("#")
        page = f"{url}#{route}" if is_route(route) else url
        return page, anchor

    def page_of(self, link: str) -> str:
        return self.split(link)[0] if "#" in link else link

    def clean(self, url: str) -> str:
        """A URL of the site without session ids and the parameters that --query drops. The rest stays as written."""
        if "#" in url:
            address, mark, route = self.page_of(url).partition("#")
            return self.page_of(self.clean(address) + mark + self._trimmed(route))
        may_have_parameters = "?" in url or ";" in url or "/(" in url
        return self._trimmed(url) if may_have_parameters and url in self else url

    def _trimmed(self, address: str) -> str:
        if self.keeps_queries:
            return address
        path, _, query = address.partition("?")
        path = without_session_in_path(path)
        if self._removes_queries:
            return path
        kept = "&".join(pair for pair in query.split("&") if not (_TRACKING.match(pair) or is_session_parameter(pair)))
        return f"{path}?{kept}" if kept else path

    def excludes(self, url: str) -> bool:
        return bool(self._exclude) and self._matches(self._exclude, url)

    def admits_path(self, url: str) -> bool:
        return not self.excludes(url) and (not self._include or self._matches(self._include, url))

    @staticmethod
    def _matches(patterns: list[_PathPattern], url: str) -> bool:
        path = _without_needless_escapes(target(url))
        return any(pattern.matches(path) and pattern.site in (None, site_of(url)) for pattern in patterns)


# Who may want a URL, in the groups that the policy's rules apply to.
_FOUND = {Source.LINK, Source.SITEMAP, Source.REDIRECT, Source.LIST, Source.FILE}
_PAGES = _FOUND | {Source.SEED, Source.MANUAL}
_PARTS_OF_PAGES = {Source.CHECK, Source.SCRIPT}


class Policy:
    """Says why a URL is not requested, whoever wants it. robots.txt takes a request, and so is the client's to add."""

    def __init__(self, settings: Settings) -> None:
        self.scope = scope = Scope(settings)
        self._settings, self._logged_in = settings, settings.carries_login
        self._site_can_act = not settings.source.lists_its_pages  # nothing acts in a folder of files
        self._barred: dict[str, Reason] = {}
        links_unless_all = set() if settings.follow == "all" else {Source.LINK}
        # The reason, whom it applies to, and its test. The first that holds is given.
        rules: list[tuple[Reason, set[Source], Callable[[str, Referral], bool]]] = [
            (Reason.EXTERNAL, _PAGES, lambda url, _: url not in scope),
            (Reason.EXTERNAL, {Source.CHECK, Source.DISCOVERY}, self._is_unwanted_host),
            (Reason.REMOVED, _FOUND | _PARTS_OF_PAGES, lambda url, _: self._is_barred(url, Reason.REMOVED)),
            (Reason.EXCLUDED, _FOUND, self._is_left_out),
            (Reason.EXCLUDED, _PARTS_OF_PAGES, lambda url, _: url in scope and scope.excludes(url)),
            (Reason.ACTION, set(Source) - {Source.MANUAL}, self._may_act),
            (Reason.DEPTH, _FOUND, self._is_too_deep),
            (Reason.TRAP, {Source.LINK}, lambda url, referral: is_trap(url, referral.found_on)),
            (Reason.NOFOLLOW, links_unless_all, lambda _, referral: referral.objection is Objection.NOFOLLOW),
            (Reason.ENDLESS, links_unless_all, lambda _, referral: referral.objection is Objection.ENDLESS),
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
        was_queued_under_other_query = self.scope.clean(url) != url
        return was_queued_under_other_query or not self.scope.admits_path(url)

    def _is_too_deep(self, _url: str, referral: Referral) -> bool:
        return self._settings.max_depth is not None and referral.depth > self._settings.max_depth

    def _may_act(self, url: str, referral: Referral) -> bool:
        source = referral.source
        if source is Source.SEED and not referral.found_on:  # the user has typed it
            return False
        if referral.objection in (Objection.ACTS, Objection.MAY_ACT):
            return True
        # Only with a login does a redirect wait for the pages that could bar its target.
        depends_on_timing = source is Source.REDIRECT and not self._logged_in
        if self._is_barred(url, Reason.ACTION) and not depends_on_timing:
            return True
        if source is Source.SCRIPT:  # the browser's relay judges it by its method and body too, and sets the objection
            return False
        if not self._site_can_act and url in self.scope:
            return False
        logged_in = self._logged_in and url in self.scope
        effect = effect_of(url, logged_in=logged_in)
        if effect is not Effect.IN_DOUBT:
            return effect is Effect.ACTS
        # In doubt. A sitemap or the user's list vouches for a URL, and a link needs its page to do so.
        if source is Source.LINK:
            return referral.role is not LinkRole.CONTENT
        if source is Source.REDIRECT:
            return not redirect_vouches_for(url, referral.found_on)
        return source is Source.CHECK and logged_in
