"""Rules for a Caddyfile: one `map` from the request to a status and a target, and one `redir`.

Caddy sorts directives by kind, and runs those two before any rewrite, handle or respond. That is why a 410 is a `redir`
too. Its expressions cannot look ahead, so the map's input has the request once more for each parameter that a rule can
have. For /a?x=1&y=2 the input is "example.com /a?x=1&y=2 /a?x=1&y=2 /a?x=1&y=2": the first copy is matched for the
path, the second for x=1 and the third for y=2, in whatever order they were sent.
"""

from sitetrail.move.rows import GONE
from sitetrail.move.servers import expressions
from sitetrail.move.servers.rules import Configuration, RuleSet, ServerRule, destination, percent_escapes

_ESCAPING = percent_escapes('\\{}"') | {"$": "$$"}
_STAYS = 'stays ""'


def write(rule_set: RuleSet) -> Configuration:
    configuration = Configuration()
    most_parameters = max((len(expressions.for_parameters(rule.row)) for rule in rule_set.rules), default=0)
    asked = " ".join(["{http.request.host}"] + ["{http.request.orig_uri}"] * (1 + most_parameters))
    configuration.lines = [
        f"# Import this in the site block of {rule_set.site_names}, outside any handle or route.",
        f'map "{asked}" {{sitetrail_status}} {{sitetrail_target}} {{',
        *(f'\t"~{_expression(rule)}" {_answer(rule)}' for rule in rule_set.rules),
        f"\tdefault {_STAYS}",
        "}",
        "@sitetrail_moved not vars {sitetrail_status} stays",
        "redir @sitetrail_moved {sitetrail_target} {sitetrail_status}",
    ]
    return configuration


def _expression(rule: ServerRule) -> str:
    """Its groups are what a star matched, if there is one, and then the query with its question mark."""
    host = f"(?i:{expressions.for_host(rule.host)})" if rule.host else r"\S*"
    query = r"\??" if rule.row.only_adds_query else r"(\?\S*)?"
    parameters = "".join(rf" [^?\s]*\?(?:\S*&)?{each}(?:&\S*)?" for each in expressions.for_parameters(rule.row))
    return f"^{host} {expressions.for_path(rule.row)}{query}{parameters}(?: |$)"


def _answer(rule: ServerRule) -> str:
    row = rule.row
    if rule.stays:
        return _STAYS
    if row.is_gone:
        return f'"{GONE}" ""'
    url = destination(row, _ESCAPING, "${1}")
    if row.passes_query:
        url += "${2}" if row.is_pattern else "${1}"
    return f'"{row.status}" "{url}"'
