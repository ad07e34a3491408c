"""Takes an address apart for the rules on actions: its words, the thing that it names, and its shape."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from sitetrail.detect.links.words import (
    COMMAND_KEYS,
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
    r"|(?=[A-Za-z]*\d[A-Za-z]*\d)[A-Za-z\d]{6,}"  # a hash or a short code, but not s3 or python3
)
_ID_AS_FOLDER = re.compile(rf"/(?:{_ID.pattern})/")
_YEAR = re.compile(r"(?:19|20)\d\d")
_DATE_IN_PATH = re.compile(r"/(?:19|20)\d\d/[01]\d(?:/[0-3]\d)?(?=/|$)")
_EXTENSION = re.compile(r"\.([A-Za-z]\w{0,5})$")
_PAGE_EXTENSION = re.compile(r"php\d?|aspx?|ashx|jsp|do|action|cgi|pl|py|cfm|x?html?|json|", re.IGNORECASE)
_SUBJECT_KEY = re.compile(r"^(?:id|title|name|slug|word|term|q)$|tag|search", re.IGNORECASE)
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

    @property
    def word_after_name(self) -> str:
        """As "restart" in /services/web/restart, where a name may do what an id does. Empty for any other form."""
        if len(self.segments) < 3 or self.parameters or self.extension or self.is_in_manual:
            return ""
        word = self.segments[-1]
        return word if word.isalpha() and DATE not in self.segments and not self.has_id else ""

    def is_about(self, word: str) -> bool:
        """Whether the word is what the query looks up, as in doku.php?id=delete."""
        return any(joined(value) == word and _SUBJECT_KEY.search(key) for key, value in self.parameters)


@lru_cache(2048)  # the links of a menu come up on every page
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


def is_plain_file_path(url: str) -> bool:
    """Whether it names an HTML file and no more, as most addresses of a static site do. This spares them `parse`."""
    return url.endswith(".html") and "?" not in url and _ID_AS_FOLDER.search(url) is None


def is_id(text: str) -> bool:
    return text.isdigit() or (not text.isalpha() and _ID.fullmatch(text) is not None)


def is_year(text: str) -> bool:
    return _YEAR.fullmatch(text) is not None


def is_command_key(key: str) -> bool:
    """As action, @action and bulkAction are."""
    return joined(key) in COMMAND_KEYS or words_of(key)[-1:] == ["action"]


def _may_name_object(key: str) -> bool:
    return joined(key) not in DISPLAY_KEYS and key.lower() not in ROUTE_KEYS and not is_command_key(key)


@lru_cache(2048)
def command_shape(url: str) -> str:
    """What the addresses of one command have in common: /jobs/*/restart, or /index.php?action=stop&name=*."""
    path, _, query = _host_and_target(url)[1].partition("?")
    segments = _shape_of_path(path).split("/")
    if parse(url).word_after_name:
        segments[-3 if path.endswith("/") else -2] = "*"
    shape = "/".join(segments)
    pairs = set()
    for pair in filter(None, query.split("&")):
        key, _, value = pair.partition("=")
        names_function = key.lower() in ROUTE_KEYS or is_command_key(unquote(key))
        pairs.add(f"{key}={_shape_of_path(value) if names_function else '*'}")
    return f"{shape}?{'&'.join(sorted(pairs))}" if pairs else shape


def _shape_of_path(path: str) -> str:
    return "/".join("*" if is_id(segment) else segment for segment in path.split("/"))


def command_of(url: str) -> str | None:
    """The parameter that names its command, as in action=logout."""
    commands = (f"{key}={value}" for key, value in parse(url).parameters if is_command_key(key) and not is_id(value))
    return next(commands, None)
