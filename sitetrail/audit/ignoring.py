"""What --ignore-rule switches off: "NAME" a whole rule, and "NAME:/path" a rule below a path."""

from collections import defaultdict

from msgspec.structs import replace

from sitetrail.audit.rule import Fault, PageFault, Rule
from sitetrail.audit.rules import RULES
from sitetrail.domain import Scope
from sitetrail.model.errors import UsageError, did_you_mean
from sitetrail.model.settings import Settings


def rule_named(name: str) -> Rule:
    if name not in RULES:
        raise UsageError(f"there is no rule {name}{did_you_mean(name, RULES)}")
    return RULES[name]


class Ignored:
    def __init__(self, settings: Settings) -> None:
        self.rules: set[str] = set()
        paths = defaultdict(list)
        for item in settings.ignore_rule:
            names, colon, path = item.partition(":")
            if colon and not path.strip():
                raise UsageError(f"--ignore-rule {item} lacks its path, as in {names}:/archive/")
            for name in names.split(","):
                rule = rule_named(name.strip())
                if colon:
                    paths[rule.name].append(path.strip())
                else:
                    self.rules.add(rule.name)
        # A path means here what it means to --exclude.
        self._scopes = {name: Scope(replace(settings, exclude=patterns)) for name, patterns in paths.items()}

    def covers(self, rule_name: str, url: str) -> bool:
        scope = self._scopes.get(rule_name)
        return rule_name in self.rules or (scope is not None and url in scope and scope.excludes(url))

    def leave_out(self, rule: Rule, faults: list[Fault]) -> list[Fault]:
        """A fault of an address stays for those of its pages that are not ignored."""
        if rule.name not in self._scopes:
            return faults
        kept: list[Fault] = []
        for fault in faults:
            if self.covers(rule.name, fault.url):
                continue
            if isinstance(fault, PageFault) or not fault.found_on:
                kept.append(fault)
            elif pages := [page for page in fault.found_on if not self.covers(rule.name, page)]:
                kept.append(fault._replace(found_on=pages))
        return kept
