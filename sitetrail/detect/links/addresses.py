"""Takes an address apart for the rules on actions: its words, the thing that it names, and its shape."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from sitetrail.detect.links.words import (
    COMMAND_KEYS,
    COMMANDS,
    DISPLAY_KEYS,
    MANUALS,
    ROUTE_KEYS,
    joined,
    words_of,
)

_ID = re.compile(
    r"\d+(?:-[\w-]+)?"  # 7, or 7-my-post
    r"|[A-Z]+-\d+"  # PROJ-12
    r"|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}"
    r"|(?=\D*\d\D*\d)[A-Za-z\d]{6,}"  # a hash or a short code, but not s3 or python3
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_DATE_IN_PATH = re.compile(r"/(?:19|20)\d\d/[01]\d(?:/[0-3]\d)?(?=/|$)")
_EXTENSION = re.compile(r"\.([A-Za-z]\w{0,5})$")
_PAGE_EXTENSION = re.compile(r"php\d?|aspx?|ashx|jsp|do|action|cgi|pl|py|cfm|x?html?|json|", re.IGNORECASE)
DATE = "<date>"


class ParsedUrl(NamedTuple):
    segments: tuple[str, ...]  # of the path, unescaped. A date is one segment, `DATE`; the extension is cut off
    extension: str
    parameters: tuple[tuple[str, str], ...]
    is_in_manual: bool

    @property
    def is_file(self) -> bool:
        """A picture or a download, as opposed to a page or a script."""
        return not _PAGE_EXTENSION.fullmatch(self.extension)

    @property
    def objects(self) -> list[str]:
        """The values in its query that may name something to act on."""
        return [value for key, value in self.parameters if value and _may_name_object(key)]

    @property
    def has_id(self) -> bool:
        return any(map(is_id, self.segments)) or any(map(is_id, self.objects))

    @property
    def word_after_id(self) -> str:
        """As "restart" in /jobs/7/restart. Empty if the path does not end so."""
        if len(self.segments) < 2 or not is_id(self.segments[-2]) or is_id(self.segments[-1]):
            return ""
        return self.segments[-1]


@lru_cache(256)  # the page's evidence and the policy ask about a link one after the other
def parse(url: str) -> ParsedUrl:
    """`url` is a whole URL, or a path with its query."""
    host, target = _host_and_target(url)
    path, _, query = target.partition("?")
    extension = _EXTENSION.search(path)
    if extension:
        path = path[: extension.start()]
    segments = tuple(unquote(segment) for segment in _DATE_IN_PATH.sub("/" + DATE, path).split("/") if segment)
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    parameters = tuple((unquote(key), unquote(value)) for key, _, value in pairs)
    places = [*host.split(".")[:-1], *map(str.lower, segments[:-1])]
    return ParsedUrl(segments, extension[1] if extension else "", parameters, not MANUALS.isdisjoint(places))


def _host_and_target(url: str) -> tuple[str, str]:
    url = url.partition("#")[0]
    if not url.startswith(("http://", "https://")):
        return "", url
    host, _, rest = url.partition("://")[2].partition("/")
    return host, "/" + rest


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def is_year(text: str) -> bool:
    return _YEAR.fullmatch(text) is not None


def is_command_key(key: str) -> bool:
    """As action, @action and bulkAction are."""
    return joined(key) in COMMAND_KEYS or words_of(key)[-1:] == ["action"]


def _may_name_object(key: str) -> bool:
    return joined(key) not in DISPLAY_KEYS and key.lower() not in ROUTE_KEYS and not is_command_key(key)


def shape_of(url: str) -> str:
    """What the addresses of one command have in common: /jobs/*/restart, or /index.php?action=stop&name=*."""
    path, _, query = _host_and_target(url)[1].partition("?")
    shape = _shape_of_path(path)
    pairs = set()
    for pair in filter(None, query.split("&")):
        key, _, value = pair.partition("=")
        names_function = key.lower() in ROUTE_KEYS or is_command_key(unquote(key))
        pairs.add(f"{key}={_shape_of_path(value) if names_function else '*'}")
    return f"{shape}?{'&'.join(sorted(pairs))}" if pairs else shape


def _shape_of_path(path: str) -> str:
    segments = ["*" if is_id(segment) else segment for segment in path.split("/")]
    if len(segments) > 3 and segments[-1] in COMMANDS:  # /users/ada/delete names its object with a word
        segments[-2] = "*"
    return "/".join(segments)
