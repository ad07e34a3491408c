"""A _redirects file for Netlify.

Its engine has no escapes, and ideas of its own: /a and /a/ are one path, and a pattern is not applied where it might
loop. So each row is tried against the finished file, and one that does not get its answer is refused.
"""

import re
from urllib.parse import unquote_plus, urljoin

from sitetrail.domain import authority, origin, site_of
from sitetrail.move.addresses import NO_HOST, key_of, parameters_of, path_and_query
from sitetrail.move.lookup import Lookup
from sitetrail.move.rows import Redirect
from sitetrail.move.servers.rules import Configuration, RuleSet, ServerRule, line_numbers
from sitetrail.move.servers.static_hosts import Spellings, destination, heading
from sitetrail.network.sources.netlify import NetlifyMatch, NetlifyRedirects

_UNMATCHABLE_PATH = re.compile(r"/:[^/]|\*(/|$)|//|^/\.netlify")
_USABLE_NAME = re.compile(r"[A-Za-z_%][\w.%~-]*", re.ASCII)  # the engine puts a name into a regular expression as it is
_UNUSABLE_VALUE = re.compile("^:|[=\\s\0-\x1f\x7f\ufeff\ufffd]")
_ERROR_PAGE = "/404.html"  # a rule must name a page to show with its 410


def write(rule_set: RuleSet) -> Configuration:
    configuration = Configuration([heading(rule_set)])
    spellings, has_hosts = Spellings(rule_set), rule_set.has_hosts
    written: list[ServerRule] = []
    rows_by_line: dict[int, Redirect] = {}
    for rule in _rules_for_netlify(rule_set):
        if why := _why_not(rule.row):
            configuration.refuse(rule.row, why)
            continue
        written.append(rule)
        for line in _lines(rule, spellings.of(rule.row), has_hosts):
            configuration.lines.append(line)
            rows_by_line[len(configuration.lines)] = rule.row
    engine = NetlifyRedirects("\n".join(configuration.lines))
    for rule in written:
        if why := _why_it_fails(rule, engine, rows_by_line):
            configuration.refuse(rule.row, why)
    slashes = [rule.row for rule in rule_set.rules if not rule.stays and _only_changes_slash(rule.row)]
    if slashes:
        configuration.cautions.append(
            f"No rule for {line_numbers(slashes)}, where only a last slash changes: on Netlify it would loop. "
            "Its Pretty URLs see to that."
        )
    return configuration


def _rules_for_netlify(rule_set: RuleSet) -> list[ServerRule]:
    """Without what spares a new host, since each rule names its own then, and with what a last slash calls for."""
    old_sites = {row.key.site for row in rule_set.map.redirects}
    rules = [rule for rule in rule_set.rules if rule.row.key.site in old_sites]
    exact = [rule for rule in rules if not rule.row.is_pattern]
    patterns = [rule for rule in rules if rule.row.is_pattern]
    in_use = [row for row in rule_set.map.redirects if not row.is_gone and not row.keeps_rest]
    targets = {key_of(row.new)[:2] for row in in_use}
    # To Netlify, /blog/* is for /blog too. If that is a page of the new site, it needs a rule that keeps it.
    folders = []
    for row, host, stays in patterns:
        folder = row.old.removesuffix("/")
        if not stays and row.key.path != "/" and folder != row.old and key_of(folder)[:2] in targets:
            folders.append(ServerRule(Redirect(row.line, folder, folder, key_of(folder)), host, stays=True))
    lookup = Lookup(rule.row for rule in patterns)
    kept = []
    for rule in exact:
        if rule.stays or not _only_changes_slash(rule.row):
            kept.append(rule)
        elif lookup.pattern_for(key_of(rule.row.new)) or lookup.pattern_for(rule.row.key):
            kept.append(rule._replace(stays=True))
    return kept + folders + patterns


def _only_changes_slash(row: Redirect) -> bool:
    if row.is_gone or row.is_pattern:
        return False
    new = key_of(row.new)
    return new._replace(path=new.path.rstrip("/")) == row.key._replace(path=row.key.path.rstrip("/"))


def _why_not(row: Redirect) -> str:
    path, query = path_and_query(row.old)
    if _UNMATCHABLE_PATH.search(path):
        return "Netlify cannot match a path with //, or with a part that starts with a colon or ends in a star"
    parameters = parameters_of(query)
    if not all(_USABLE_NAME.fullmatch(name) for name, _ in parameters):
        return "Netlify cannot match a parameter whose name starts with a digit or holds a sign"
    if len(dict(parameters)) < len(parameters) or not all("=" in pair for pair in query.split("&") if pair):
        return "Netlify cannot match a parameter that comes twice or has no ="
    if any(_UNUSABLE_VALUE.search(unquote_plus(value)) for _, value in parameters):
        return "Netlify cannot match a value that starts with a colon, holds a space or an =, or is not UTF-8"
    return ""


def _lines(rule: ServerRule, paths: list[str], has_hosts: bool) -> list[str]:
    row = rule.row
    parameters = [f"{name}={unquote_plus(value)}" for name, value in parameters_of(path_and_query(row.old)[1])]
    is_on_known_host = not row.old.startswith(NO_HOST)
    origins = [""]
    if has_hosts and is_on_known_host:
        origins = list(dict.fromkeys([origin(row.old), f"https://{authority(row.old)}"]))
    lines = []
    for path in paths:
        if _UNMATCHABLE_PATH.search(path):
            continue
        if rule.stays:  # a rewrite to itself
            to, status = (path + ":splat" if row.is_pattern else path), "200!"
        elif row.is_gone:
            to, status = _ERROR_PAGE, f"{row.status}!"
        else:
            # Netlify suspects no loop behind a full URL.
            to = destination(row, with_host=is_on_known_host and _leads_into_itself(row))
            # In a map of paths, a full URL with the same path may be this very site. Then its file has to come first.
            may_be_itself = not is_on_known_host and _leads_into_itself(row) and not to.startswith("/")
            status = str(row.status) if may_be_itself else f"{row.status}!"
        for source, filled in _sources(row, path, to):
            lines += [" ".join([start + source, *parameters, filled, status]) for start in origins]
    return lines


def _sources(row: Redirect, path: str, to: str) -> list[tuple[str, str]]:
    """Each with its destination. The star of /blog* would swallow the slash of /blog/a, so that takes more rules."""
    if not row.is_pattern:
        return [(path, to)]
    if path.endswith("/") or ":splat" not in to:
        return [(path + "*", to)]
    return [(path, to.replace(":splat", "")), (path + "/*", to.replace(":splat", "/:splat")), (path + "*", to)]


def _leads_into_itself(row: Redirect) -> bool:
    """Whether the path of its target would match it again."""
    path = key_of(row.new).path.rstrip("/")
    own = row.key.path.rstrip("/")
    return path.startswith(own) and (row.is_pattern or path == own)


def _why_it_fails(rule: ServerRule, engine: NetlifyRedirects, rows_by_line: dict[int, Redirect]) -> str:
    row = rule.row
    if rule.stays:
        return ""
    found = _ask(engine, row.example)
    if found is None or (not row.is_gone and found.rule.suspects_loop(found.rule.destination)):
        return "Netlify holds back a pattern that leads below itself, unless Old_URL and New_URL are full URLs"
    other = rows_by_line[found.rule.line]
    if other is not row and not _has_effect_of(row, found):
        return f"Netlify takes a path with a last slash and without it for one, and so applies line {other.line}"
    if row.is_gone or site_of(row.new) != row.key.site or row.keeps_rest:
        return ""
    again = _ask(engine, row.new)
    if again and again.rule.status != 200:
        other = rows_by_line[again.rule.line]
        return f"Netlify takes a path with a last slash and without it for one, so line {other.line} redirects New_URL"
    return ""


def _ask(engine: NetlifyRedirects, url: str) -> NetlifyMatch | None:
    return engine.match(origin(url), *path_and_query(url))


def _has_effect_of(row: Redirect, found: NetlifyMatch) -> bool:
    if found.rule.status != row.status:
        return False
    return row.is_gone or key_of(urljoin(row.old, found.destination)) == key_of(row.target_for(row.example))
