"""A _redirects file for Cloudflare Pages, which passes over in silence every line that it cannot use."""

import re

from sitetrail.move.addresses import key_of, path_and_query
from sitetrail.move.lookup import Lookup
from sitetrail.move.rows import Redirect
from sitetrail.move.servers.rules import Configuration, RuleSet, ServerRule
from sitetrail.move.servers.static_hosts import Spellings, destination, heading

_MOST_EXACT_RULES = 2000
_MOST_PATTERNS = 100
_LONGEST_LINE = 1000
_WILDCARD = re.compile(r"\*|:[A-Za-z]")
_DROPPED_ENDING = re.compile(r"(?<=/)index(\.html)?$|\.html$")  # Cloudflare redirects /a.html to /a by itself
_INDEX = re.compile(r"/index(.html)?$")


def write(rule_set: RuleSet) -> Configuration:
    configuration = Configuration([heading(rule_set)])
    spellings = Spellings(rule_set)
    # A rule that spares the new host is not needed: a project of its own serves that.
    rules = [rule for rule in rule_set.rules if not (rule.stays and rule.host)]
    lookup = Lookup(rule.row for rule in rules)
    exact: list[Redirect] = []  # the row of each line
    patterns: list[Redirect] = []
    for rule in rules:
        row = rule.row
        if why := _why_not(rule) or _why_it_misleads(rule, lookup):
            configuration.refuse(row, why)
            continue
        lines = [_line(rule, path) for path in spellings.of(row) if not _WILDCARD.search(path)]
        configuration.lines += lines
        (patterns if row.is_pattern else exact).extend([row] * len(lines))
    for rows, most, kind in ((exact, _MOST_EXACT_RULES, "exact rules"), (patterns, _MOST_PATTERNS, "patterns")):
        if len(rows) > most:
            why = f"Cloudflare Pages reads only {most:,} {kind}, and this is the first past that, of {len(rows):,}"
            configuration.refuse(rows[most], f"{why}: merge rows into patterns, or use its Bulk Redirects")
    if chained := [rule.row.line for rule in rules if not rule.stays and _as_served(rule.row) != rule.row.new]:
        configuration.cautions.append(
            f"Cloudflare Pages redirects /a.html to /a by itself, which adds a step to {len(chained):,} rules, "
            f"such as that of line {chained[0]}. Leave .html out of New_URL."
        )
    return configuration


def _line(rule: ServerRule, path: str) -> str:
    row = rule.row
    source = path + "*" if row.is_pattern else path
    if rule.stays:  # a rewrite to itself
        return f"{source} {path + ':splat' if row.is_pattern else path} 200"
    return f"{source} {destination(row)} {row.status}"


def _why_not(rule: ServerRule) -> str:
    row = rule.row
    if row.is_gone:
        return "Cloudflare Pages has no rule for 410: empty the row's Status and New_URL, and it answers 404"
    if row.key.parameters or row.only_adds_query:
        return "Cloudflare Pages cannot tell URLs apart by their query"
    if rule.host:
        return "Cloudflare Pages cannot tell hosts apart: make a map for each"
    path = path_and_query(row.old)[0]
    if _WILDCARD.search(path) or path.startswith("//"):
        return "Cloudflare Pages cannot match a path with a *, a colon before a letter, or two slashes at its start"
    if not rule.stays and destination(row).startswith("http://"):
        return "Cloudflare Pages redirects to other sites only by https"
    if len(_line(rule, path)) > _LONGEST_LINE:
        return f"Cloudflare Pages reads no rule of over {_LONGEST_LINE:,} characters"
    return ""


def _why_it_misleads(rule: ServerRule, lookup: Lookup) -> str:
    row = rule.row
    if rule.stays or _as_served(row) == row.new:
        return ""
    if row.old.endswith("/") and _INDEX.search(row.new):
        return "Cloudflare Pages passes over a rule from a folder to an index.html: leave that out of New_URL"
    served = _as_served(row).replace("*", "") if row.keeps_rest else _as_served(row)
    catcher = lookup.row_for(key_of(served))
    if catcher and not catcher.stays:
        return f"Cloudflare Pages drops .html from New_URL by itself, and then line {catcher.line} would redirect again"
    return ""


def _as_served(row: Redirect) -> str:
    """The address at which Cloudflare Pages serves the row's target."""
    if row.is_gone or not destination(row).startswith("/"):
        return row.new
    address = re.split("[?#]", row.new)[0]
    return _DROPPED_ENDING.sub("", address) + row.new[len(address) :]
