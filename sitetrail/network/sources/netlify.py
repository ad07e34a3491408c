"""A _redirects file, read and matched as Netlify's own engine (the npm package netlify-redirector) does.

That engine compares paths as they are spelled: `/caf%C3%A9` is not `/café`, nor `%3A` a colon. A last slash does not
count. The values of a query are decoded before they are compared, but those of the rule are not.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import quote_plus, unquote_plus

_STATUS = re.compile(r"([2-4]\d\d)(!?)")
_WHOLE_SPLAT = re.compile(r"/:splat(/|$)")


class NetlifyRule(NamedTuple):
    """One line of the file."""

    line: int
    origin: str  # empty if it holds on every host
    source: str  # a path, without its last slash
    query: dict[str, str]  # what a request must have: a value, or a :placeholder for any
    destination: str
    status: int
    is_forced: bool  # else a file of that name comes first
    pattern: re.Pattern[str] | None  # if the source has a * or a :placeholder
    placeholders: list[str]  # one for each group of the pattern

    def values_for(self, path: str, parameters: dict[str, str]) -> dict[str, str] | None:
        """The value of each placeholder, or None if the rule is not for this request."""
        values: dict[str, str] = {}
        if self.pattern:
            found = self.pattern.fullmatch(path)
            if not found:
                return None
            for name, value in zip(self.placeholders, found.groups(""), strict=True):
                values.setdefault(name, value)
        for name, wanted in self.query.items():
            if name not in parameters:
                return None
            if wanted.startswith(":"):
                values.setdefault(wanted[1:], quote_plus(parameters[name]))
            elif parameters[name] != wanted:
                return None
        return values

    def suspects_loop(self, path: str) -> bool:
        """Of `/docs/* /docs/v2/:splat`, Netlify redirects nothing that starts with /docs/v2, not even /docs/v20."""
        if not self.pattern or "splat" not in self.placeholders or self.status == 200:
            return False
        stem = _WHOLE_SPLAT.split(self.destination)[0]
        return bool(stem) and path.startswith(stem) and self.pattern.fullmatch(stem) is not None


class NetlifyMatch(NamedTuple):
    rule: NetlifyRule
    destination: str  # with its placeholders filled in


class NetlifyRedirects:
    """Finds the first rule that matches. Rules are filed by path and query, so that only a few have to be tried."""

    def __init__(self, text: str) -> None:
        self._by_path: dict[tuple[str, tuple[str, str] | None], list[NetlifyRule]] = defaultdict(list)
        self._by_folder: dict[str, list[NetlifyRule]] = defaultdict(list)
        for rule in parse(text):
            self._file(rule)

    def _file(self, rule: NetlifyRule) -> None:
        if rule.pattern:
            fixed_start = re.split(r"\*|(?<=/):", rule.source)[0]
            self._by_folder[fixed_start.rpartition("/")[0]].append(rule)
            return
        # Any one of its parameters will do to find it by. The one that fewest rules share leaves least to try.
        pairs = [pair for pair in rule.query.items() if not pair[1].startswith(":")]
        rarest = min(pairs, key=lambda pair: len(self._by_path[rule.source, pair]), default=None)
        self._by_path[rule.source, rarest].append(rule)

    def match(self, origin: str, path: str, query: str, *, forced_only: bool = False) -> NetlifyMatch | None:
        """`path` and `query` are as they were sent. Where a file has that path, only forced rules count."""
        parameters = _parameters(query)
        for rule in sorted(self._candidates(path, parameters), key=lambda rule: rule.line):
            if rule.origin not in ("", origin) or (forced_only and not rule.is_forced):
                continue
            values = rule.values_for(path, parameters)
            if values is None:
                continue
            if rule.suspects_loop(path):
                return None
            destination = rule.destination
            for name, value in values.items():
                destination = destination.replace(f":{name}", value)
            return NetlifyMatch(rule, destination)
        return None

    def _candidates(self, path: str, parameters: dict[str, str]) -> Iterator[NetlifyRule]:
        for pair in (None, *parameters.items()):
            yield from self._by_path.get((path.removesuffix("/"), pair), ())
        if self._by_folder:
            segments = path.split("/")
            for depth in range(1, len(segments) + 1):
                yield from self._by_folder.get("/".join(segments[:depth]), ())


def parse(text: str) -> Iterator[NetlifyRule]:
    """A rule with a condition, such as a country or a role, is passed over."""
    for number, line in enumerate(text.split("\n"), 1):
        words = list(takewhile(lambda word: not word.startswith("#"), line.split()))
        pairs = list(takewhile(lambda word: not word.startswith(("/", "http://", "https://")), words[1:]))
        rest = words[1 + len(pairs) :]
        if len(rest) == 1:
            rest.append("301")
        status = _STATUS.fullmatch(rest[1]) if len(rest) == 2 else None
        origin, source = _origin_and_path(words[0]) if status else ("", "")
        if status and "//" not in source:  # the engine never matches an empty segment
            query = {pair.split("=")[0]: pair.split("=")[1] for pair in pairs if "=" in pair}
            yield NetlifyRule(
                number, origin, source, query, rest[0], int(status[1]), bool(status[2]), *_pattern(source)
            )


def _origin_and_path(source: str) -> tuple[str, str]:
    origin = ""
    if found := re.match(r"https?://[^/]*", source):
        origin, source = found[0].lower(), source[found.end() :]
    if not source.startswith("/"):
        source = "/" + source
    return origin, source.rstrip("/")


def _pattern(source: str) -> tuple[re.Pattern[str] | None, list[str]]:
    """A colon has its meaning only at the start of a segment, and a star only at the end of one."""
    if "*" not in source and "/:" not in source:
        return None, []
    expression = ""
    names: list[str] = []
    for segment in source.split("/")[1:]:
        if segment.startswith(":") and segment != ":":
            expression += "/([^/]+)"
            names.append(segment[1:])
        elif segment.endswith("*") and "splat" in names:
            continue  # the first star has taken all there is, and a second would only make matching slow
        elif segment == "*":
            expression += "(?:/(.*))?"
            names.append("splat")
        elif segment.endswith("*"):
            expression += f"/{re.escape(segment[:-1])}/?(.*)"
            names.append("splat")
        else:
            expression += "/" + re.escape(segment)
    return (re.compile(expression + "/?") if names else None), names


def _parameters(query: str) -> dict[str, str]:
    """Of a name that comes twice, the last value counts. A name without an = has none."""
    pairs = (pair.partition("=") for pair in query.split("&"))
    return {name: unquote_plus(value) for name, equals, value in pairs if equals}
