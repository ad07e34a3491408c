"""What any server has to be told of a map: rules in the order in which it must try them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote

from msgspec.structs import replace

from sitetrail.domain import origin, target
from sitetrail.move.addresses import NO_HOST, as_written, host_of, key_of
from sitetrail.move.lookup import Lookup, precedence
from sitetrail.move.redirect_map import RedirectMap
from sitetrail.move.rows import BadRow, Redirect


class ServerRule(NamedTuple):
    row: Redirect
    host: str = ""  # without www. Empty if the rule holds on whatever host is asked
    stays: bool = False  # then it only keeps the rules after it from matching


@dataclass
class RuleSet:
    rules: list[ServerRule]
    map: RedirectMap

    @cached_property
    def has_hosts(self) -> bool:
        return any(rule.host for rule in self.rules)

    @property
    def site_names(self) -> str:
        sites = {rule.row.key.site for rule in self.rules if not rule.stays} - {key_of(NO_HOST + "/").site}
        return ", ".join(sorted(sites)) or "the site"


@dataclass
class Configuration:
    lines: list[str] = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)  # what this server cannot express
    cautions: list[str] = field(default_factory=list)

    def refuse(self, row: Redirect, why: str) -> None:
        self.bad_rows.append(BadRow(row.line, why))


def rules_of(redirect_map: RedirectMap) -> RuleSet:
    rows: dict[object, Redirect] = {}
    for row in (*redirect_map.redirects, *redirect_map.protected):
        rows.setdefault((row.key, row.is_pattern), row)
    moving: list[Redirect] = []
    staying: list[Redirect] = []
    for row in rows.values():
        (staying if row.stays else moving).append(row)
    lookup = Lookup(moving)
    has_hosts = len({host_of(row.old) for row in redirect_map.redirects}) > 1
    rules = [ServerRule(row, host_of(row.old) if has_hosts else "") for row in moving]
    for row in staying:
        if lookup.row_for(key_of(row.example)):
            rules.append(ServerRule(row, host_of(row.old) if has_hosts else "", stays=True))
    rules.sort(key=lambda rule: precedence(rule.row))
    if not has_hosts:
        rules[:0] = _sparing_new_hosts(moving, lookup)
    return RuleSet(rules, redirect_map)


def _sparing_new_hosts(moving: list[Redirect], lookup: Lookup) -> list[ServerRule]:
    """Where one server has both hosts, a rule from old.example/a to new.example/a would loop on the new one."""
    rules: dict[str, ServerRule] = {}
    for row in moving:
        if row.is_gone or host_of(row.new) == host_of(row.old):
            continue
        catcher = lookup.row_for(key_of(row.target_for(row.example))._replace(site=row.key.site))
        if catcher and not row.old.startswith(NO_HOST):
            home = origin(row.new) + "/"
            whole_host = Redirect(row.line, home, home + "*", key_of(home), is_pattern=True)
            rules.setdefault(host_of(home), ServerRule(whole_host, host_of(home), stays=True))
        elif catcher is row:
            # In a map of paths, that host may be the site itself, which needs its other rules.
            address = row.new.partition("#")[0]
            if row.keeps_rest:
                address = address.partition("*")[0]
            kept = replace(row, old=address, new=address, key=key_of(address), is_pattern=row.keeps_rest)
            rules.setdefault(address, ServerRule(kept, host_of(address), stays=True))
    return list(rules.values())


def destination(row: Redirect, escaping: dict[str, str], rest: str) -> str:
    """The row's target in a server's syntax: with these characters replaced, and `rest` for what the star matched."""
    if row.keeps_rest:
        escaping = escaping | {"*": rest}
    return as_written(row.new).translate(str.maketrans(escaping))


def line_numbers(rows: list[Redirect]) -> str:
    """As in "lines 3, 7"."""
    numbers = ", ".join(str(line) for line in sorted(row.line for row in rows))
    return f"line {numbers}" if len(rows) == 1 else f"lines {numbers}"


def percent_escapes(characters: str) -> dict[str, str]:
    return {character: quote(character, safe="") for character in characters}


def could_name_a_host(row: Redirect) -> bool:
    """/old/* to /* would send /old//evil.example to //evil.example, which a browser takes for another site."""
    return row.keeps_rest and row.new.startswith(NO_HOST) and target(row.new).startswith("/*")
