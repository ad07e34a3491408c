"""A redirect map as a server's configuration. Whatever an address holds, it stays literal."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import quote, unquote_to_bytes

from sitetrail.domain import host_and_port, origin, target
from sitetrail.model.errors import UsageError
from sitetrail.move.redirect_map import NO_HOST, RedirectMap, place_of, site_of
from sitetrail.move.rows import Redirect

_LONGEST_LINE = 4000  # nginx reads no longer word, and .htaccess no line of twice that
_INDEX = re.compile(r"(?i)/(index|default)\.\w+$")
_TOKEN = re.compile(r"%[0-9a-fA-F]{2}|.", re.DOTALL)


class ServerRule(NamedTuple):
    line: int
    old: str
    new: str
    host: str  # only if the map has old URLs of several sites
    is_exact: bool  # else any query matches too

    @property
    def path(self) -> str:
        return target(self.old).partition("?")[0]

    @property
    def query(self) -> str:
        return self.old.partition("?")[2]

    @property
    def passes_query(self) -> bool:
        """So that a campaign's parameters arrive."""
        return not (self.is_exact or "?" in self.new or "#" in self.new)

    @property
    def plain_path(self) -> str | None:
        """The decoded path, if a server may be told that alone. It asks itself for an index file, and would loop."""
        path = unquote_to_bytes(self.path).decode(errors="replace")
        is_odd = not path.isprintable() or "\ufffd" in path or "//" in path or "%2f" in self.path.lower()
        return None if is_odd or self.is_exact or self.host or _INDEX.search(path) else path


def rules_of(redirect_map: RedirectMap) -> list[ServerRule]:
    """Those with a query come first, since the first that matches counts."""
    places = [(row, place_of(row.old), place_of(row.new)) for row in redirect_map.redirects]
    moving = {old: row for row, old, new in reversed(places) if old != new}
    unmoved = [*(new for _, _, new in places), *map(place_of, redirect_map.blanks)]
    has_live_query = {(site, path) for site, path, query in unmoved if query}
    has_hosts = len({site_of(row.old) for row in redirect_map.redirects}) > 1
    rules = [
        ServerRule(*row, _bare_host(row) * has_hosts, bool(query) or (site, path) in has_live_query)
        for (site, path, query), row in moving.items()
    ]
    return sorted(rules, key=lambda rule: (not rule.query, rule.line))


def _bare_host(row: Redirect) -> str:
    return host_and_port(row.old)[0].removeprefix("www.")


def _destination(rule: ServerRule, unsafe: str) -> str:
    url = rule.new.removeprefix(NO_HOST)
    return "".join(quote(character) if character in unsafe else character for character in url)


def _as_sent(rule: ServerRule) -> str:
    """A pattern for the request's target, in which a sign may be escaped or not, as clients differ in that."""

    def pattern(token: str, structure: str) -> str:
        byte = unquote_to_bytes(token)[0]
        if chr(byte).isascii() and (chr(byte).isalnum() or chr(byte) in "-_."):
            return chr(byte).replace(".", r"\.")
        escaped = "%" + "".join(f"[{digit}{digit.lower()}]" if digit > "9" else digit for digit in f"{byte:02X}")
        literal = token if token in "/&=" else rf"\x{byte:02x}"
        if chr(byte) in structure:
            return literal if len(token) == 1 else escaped
        return f"(?:{literal}|{escaped})" if 0x20 < byte < 0x7F else escaped

    path = "".join(pattern(token, "/?#") for token in _TOKEN.findall(rule.path))
    query = "".join(pattern(token, "&=+#") for token in _TOKEN.findall(rule.query))
    return path + (rf"\?{query}" if query else "" if rule.is_exact else r"(?:\?\S*)?")


def _host_pattern(rule: ServerRule) -> str:
    return r"(?:www\.)?" + _literal(rule.host)


def _literal(text: str) -> str:
    """A pattern for these bytes, with no sign that a configuration file could read as its own."""
    return "".join(
        chr(byte) if bytes([byte]).isalnum() or byte in b"/-_" else r"\." if byte == ord(".") else rf"\x{byte:02x}"
        for byte in text.encode()
    )


def _nginx(rule: ServerRule) -> str:
    # nginx has no escape for a dollar sign.
    action = f'return 301 "{_destination(rule, chr(92) + "$")}{"$is_args$args" * rule.passes_query}";'
    if path := rule.plain_path:
        quoted = path.replace("\\", "\\\\").replace('"', '\\"')
        return f'location = "{quoted}" {{ {action} }}'
    if rule.host:
        return f'if ($sitetrail_url ~ "^{_host_pattern(rule)}{_as_sent(rule)}$") {{ {action} }}'
    return f'if ($request_uri ~ "^{_as_sent(rule)}$") {{ {action} }}'


def _apache(rule: ServerRule) -> str:
    destination = re.sub("[$%]", r"\\\g<0>", _destination(rule, "\\{}"))
    flags = "R=301,L,NE" + ",QSD" * (not rule.passes_query and "?" not in rule.new.partition("#")[0])
    if path := rule.plain_path:
        return f'RewriteRule "^/?{_literal(path[1:])}$" "{destination}" [{flags}]'
    host = [f'RewriteCond %{{HTTP_HOST}} "^{_host_pattern(rule)}(?::\\d+)?$" [NC]'] * bool(rule.host)
    request = f'RewriteCond %{{THE_REQUEST}} "^\\S+ {_as_sent(rule)} "'
    return "\n".join([*host, request, f'RewriteRule ^ "{destination}" [{flags}]'])


def _netlify(rule: ServerRule) -> str:
    """Without the !, a file at the old path comes first. That keeps /a to /a/ from looping, which are one there."""

    def literal(text: str) -> str:
        return text.replace("*", "%2A").replace(":", "%3A")

    leaves = site_of(rule.old) != site_of(rule.new)
    source = origin(rule.old) * bool(rule.host) + literal(rule.path)
    pairs = [literal(pair if "=" in pair else pair + "=") for pair in rule.query.split("&") if pair]
    destination = origin(rule.new) * (leaves or bool(rule.host)) + literal(target(rule.new))
    is_forced = leaves or (rule.query and place_of(rule.old)[1] != place_of(rule.new)[1])
    return " ".join([source, *pairs, destination, "301!" if is_forced else "301"])


_SERVERS: dict[str, tuple[str, Callable[[ServerRule], str]]] = {
    "nginx": ("Include this in the server block", _nginx),
    "apache": ("Put this before other rewrite rules, in the VirtualHost or the top .htaccess", _apache),
    "netlify": ("Publish this as _redirects", _netlify),
}


def lines(rules: list[ServerRule], server: str) -> Iterator[str]:
    advice, spell = _SERVERS[server]
    sites = sorted({site_of(rule.old) for rule in rules} - {site_of(NO_HOST + "/")})
    yield f"# Permanent redirects. {advice} of {', '.join(sites) or 'the site'}."
    if server == "apache":
        yield "RewriteEngine On"
    if server == "nginx" and any(rule.host for rule in rules):
        yield 'set $sitetrail_url "$host$request_uri";'
    # Netlify takes the first rule whose parameters are there, whatever else is.
    for rule in sorted(rules, key=lambda rule: -rule.query.count("&")):
        text = spell(rule)
        if server != "netlify" and any(len(line.encode()) > _LONGEST_LINE for line in text.splitlines()):
            raise UsageError(f"line {rule.line} of the map has an address that is too long for a rule of {server}")
        yield text
