"""What Netlify and Cloudflare Pages have in common: a _redirects file, whose paths count as they are spelled."""

from collections import defaultdict
from urllib.parse import quote, unquote_to_bytes

from sitetrail.domain import site_of, target
from sitetrail.move.addresses import UrlKey, path_and_query
from sitetrail.move.rows import Redirect
from sitetrail.move.servers.rules import RuleSet

_LEFT_BY_BROWSERS = "/!$&'()*+,;=:@[]|"


class Spellings:
    """The ways in which a row's path is likely to be asked for: as the map has it, and as a browser would write it."""

    def __init__(self, rule_set: RuleSet) -> None:
        self._in_map: dict[tuple[UrlKey, bool], list[str]] = defaultdict(list)
        for row in rule_set.map.redirects:
            self._in_map[row.key, row.is_pattern].append(path_and_query(row.old)[0])

    def of(self, row: Redirect) -> list[str]:
        """The row's own comes first."""
        usual = "%2F".join(quote(unquote_to_bytes(part), _LEFT_BY_BROWSERS) for part in row.key.path.split("%2F"))
        return list(dict.fromkeys([path_and_query(row.old)[0], *self._in_map[row.key, row.is_pattern], usual]))


def heading(rule_set: RuleSet) -> str:
    return f"# Publish this as _redirects of {rule_set.site_names}, or at the top of that file."


def destination(row: Redirect, *, with_host: bool = False) -> str:
    """A path if it is on the same site, so that the rule also holds on a preview of it."""
    url = row.new if with_host or site_of(row.new) != row.key.site else target(row.new)
    if not row.is_pattern:
        return url
    return url.replace(":splat", "%3Asplat").replace("*", ":splat")
