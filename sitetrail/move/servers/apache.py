"""Rules for Apache's mod_rewrite, which hold in a VirtualHost and in the top .htaccess alike."""

from sitetrail.move.addresses import path_and_query
from sitetrail.move.servers import expressions
from sitetrail.move.servers.rules import Configuration, RuleSet, ServerRule, destination, line_numbers, percent_escapes

_LONGEST_LINE = 8000  # of an .htaccess file
_ESCAPING = percent_escapes('\\{}"') | {"$": r"\$", "%": r"\%"}


def write(rule_set: RuleSet) -> Configuration:
    rules = rule_set.rules
    configuration = Configuration()
    configuration.lines = [
        f"# Put this above other rewrite rules, in the VirtualHost or the top .htaccess of {rule_set.site_names}.",
        "RewriteEngine On",
    ]
    if rules:
        configuration.lines += [
            "# Only the visitor's own request is matched, and not that for an ErrorDocument or a rewritten path.",
            "RewriteCond %{ENV:REDIRECT_STATUS} .",
            f"RewriteRule ^ - [S={len(rules)}]",
        ]
    for number, rule in enumerate(rules, 1):
        lines = [*_conditions(rule), _action(rule, rules_after=len(rules) - number)]
        if why := expressions.why_no_server_sees(rule.row):
            configuration.refuse(rule.row, why)
        elif max(map(len, lines)) > _LONGEST_LINE:
            configuration.refuse(rule.row, "an address is too long for a rule of Apache")
        configuration.lines += lines
    if with_slash := [rule.row for rule in rules if "%2F" in rule.row.key.path]:
        configuration.cautions.append(
            f"Apache answers 404 to a path with %2F ({line_numbers(with_slash)}) "
            "unless its VirtualHost says AllowEncodedSlashes NoDecode."
        )
    return configuration


def _conditions(rule: ServerRule) -> list[str]:
    """The request comes last, since %1 is taken from the last condition."""
    request = rf'RewriteCond %{{THE_REQUEST}} "^\S+ {expressions.for_request(rule.row)} "'
    if not rule.host:
        return [request]
    return [rf'RewriteCond %{{HTTP_HOST}} "^{expressions.for_host(rule.host)}(?::\d+)?$" [NC]', request]


def _action(rule: ServerRule, rules_after: int) -> str:
    row = rule.row
    if rule.stays:
        return f"RewriteRule ^ - [S={rules_after}]"  # skips the rest of our rules, and not the site's own
    if row.is_gone:
        return "RewriteRule ^ - [G]"
    flags = f"R={row.status},L,NE"
    if not row.passes_query and not path_and_query(row.new)[1]:
        flags += ",QSD"
    return f'RewriteRule ^ "{destination(row, _ESCAPING, "%1")}" [{flags}]'
