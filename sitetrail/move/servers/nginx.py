"""Rules for nginx: an include for the server block, or `map` blocks, which stay fast however many rows there are.

Neither has a `location`. nginx runs a server's own `return` before it looks at locations, and refuses to start if two
are the same.
"""

from collections import Counter
from urllib.parse import unquote

from sitetrail.move.addresses import NO_HOST
from sitetrail.move.rows import GONE, STATUSES, Redirect
from sitetrail.move.servers import expressions
from sitetrail.move.servers.rules import Configuration, RuleSet, ServerRule, destination, percent_escapes

_LONGEST_WORD = 4000  # nginx reads its configuration through a buffer of 4,096 bytes
_MANY_RULES = 2000
_LONGEST_KEY = 200  # a longer path would need larger buckets in the hash table
_ESCAPING = percent_escapes('\\$"')  # nginx has no other escape for a dollar sign
_STAYS = "stays"
# $status is 000 until there is an answer. After that nginx comes by again only to fetch an error_page.
_SPARE_ERROR_PAGES = 'if ($status != "000") { set $sitetrail_request ""; }'


def write(rule_set: RuleSet) -> Configuration:
    configuration = Configuration()
    configuration.lines = [
        f"# Include this in the server block of {rule_set.site_names}, above any return or rewrite.",
        f'set $sitetrail_request "{_request(rule_set)}";',
        _SPARE_ERROR_PAGES,
    ]
    for rule in _expressible(rule_set, configuration):
        if rule.stays:
            action = 'set $sitetrail_request ""'
        elif rule.row.is_gone:
            action = f"return {GONE}"
        else:
            action = f'return {rule.row.status} "{_target(rule.row)}"'
        configuration.lines.append(
            f'if ($sitetrail_request ~ "{_expression(rule, rule_set.has_hosts)}") {{ {action}; }}'
        )
    if len(rule_set.rules) > _MANY_RULES:
        configuration.cautions.append("nginx tries these rules one by one for each request: nginx-map is faster.")
    return configuration


def write_map(rule_set: RuleSet) -> Configuration:
    """$sitetrail_answer is a status and a target. Plain paths are looked up in a table, and the rest tried in turn.

    nginx keeps the first value of a map for the whole request, so $uri is still what the visitor asked for. Its tables
    ignore letter case: each entry repeats its path, and counts only if that is the very one that was asked for.
    """
    configuration = Configuration()
    rules = _expressible(rule_set, configuration)
    plain, others = _plain_and_others(rules)
    has_hosts = rule_set.has_hosts
    asked = "$sitetrail_host$uri" if has_hosts else "$uri"
    configuration.lines = [
        "# Include this in the http block, above any other map block, and remove other map_hash settings there.",
        f"# Then put these lines into the server block of {rule_set.site_names}, above any return or rewrite:",
        *(f"#   {line}" for line in _server_lines()),
        f"map_hash_max_size {max(2048, 4 * len(plain))};",
        "map_hash_bucket_size 1024;",
        *(_host_map(rules) if has_hosts else []),
        f'map "{asked}" $sitetrail_entry {{',
        *(f'    "{path}" "{path}\\n{_answer(rule)}";' for path, rule in plain.items()),
        "}",
        f'map "{_request(rule_set)}" $sitetrail_other {{',
        *(f'    "~{_expression(rule, has_hosts)}" "{_answer(rule)}";' for rule in others),
        "}",
        f'map "{asked}\\n$sitetrail_entry" $sitetrail_answer {{',
        '    "~^(.+)\\n\\1\\n(?<sitetrail_found>.*)$" $sitetrail_found;',
        "    default $sitetrail_other;",
        "}",
    ]
    return configuration


def _host_map(rules: list[ServerRule]) -> list[str]:
    """What the table's keys start with: the host without www, or nothing on a host that no rule names."""
    hosts = sorted({rule.host for rule in rules if rule.host})
    return ["map $host $sitetrail_host {", *(f'    "~^{expressions.for_host(host)}$" "{host}";' for host in hosts), "}"]


def _server_lines() -> list[str]:
    lines = ["set $sitetrail_request $sitetrail_answer;", _SPARE_ERROR_PAGES]
    for status in STATUSES:
        action = f"return {status}" if status == GONE else f"return {status} $sitetrail_target"
        lines.append(f'if ($sitetrail_request ~ "^{status} (?<sitetrail_target>.*)") {{ {action}; }}')
    return lines


def _plain_and_others(rules: list[ServerRule]) -> tuple[dict[str, ServerRule], list[ServerRule]]:
    """The rules that the table can hold, by their decoded paths, and the rest."""
    is_map_of_paths = any(rule.row.old.startswith(NO_HOST) for rule in rules)
    if is_map_of_paths and any(rule.host for rule in rules):
        return {}, rules  # its rules hold on the hosts that others name too, which one key cannot say
    paths = [rule.host + unquote(rule.row.key.path) for rule in rules]
    sharing = Counter(path.lower() for path, rule in zip(paths, rules, strict=True) if not rule.row.is_pattern)
    plain, others = {}, []
    for path, rule in zip(paths, rules, strict=True):
        row = rule.row
        is_odd = not path.isprintable() or "%2F" in row.key.path or any(sign in path for sign in (*'$"\\\ufffd', "//"))
        is_simple = not (row.is_pattern or row.key.parameters or row.only_adds_query)
        if is_simple and not is_odd and sharing[path.lower()] == 1 and len(path.encode()) <= _LONGEST_KEY:
            plain[path] = rule
        else:
            others.append(rule)
    return plain, others


def _expressible(rule_set: RuleSet, configuration: Configuration) -> list[ServerRule]:
    rules = []
    for rule in rule_set.rules:
        if why := expressions.why_no_server_sees(rule.row):
            configuration.refuse(rule.row, why)
        elif max(len(_expression(rule, True)), len(_answer(rule)) + _LONGEST_KEY) > _LONGEST_WORD:
            configuration.refuse(rule.row, "an address is too long for a rule of nginx")
        else:
            rules.append(rule)
    return rules


def _request(rule_set: RuleSet) -> str:
    return "$host$request_uri" if rule_set.has_hosts else "$request_uri"


def _expression(rule: ServerRule, has_hosts: bool) -> str:
    request = expressions.for_request(rule.row, "?<sitetrail_rest>")
    if not has_hosts:
        return f"^{request}$"
    return f"^{expressions.for_host(rule.host) if rule.host else '[^/]*'}{request}$"


def _target(row: Redirect) -> str:
    url = destination(row, _ESCAPING, "${sitetrail_rest}")
    return url + "$is_args$args" if row.passes_query else url


def _answer(rule: ServerRule) -> str:
    if rule.stays:
        return _STAYS
    return f"{GONE} " if rule.row.is_gone else f"{rule.row.status} {_target(rule.row)}"
