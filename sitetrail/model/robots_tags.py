"""Reads the rules of a robots meta tag or an X-Robots-Tag header as Google does."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

GOOGLEBOT = "googlebot"

_EVERY_CRAWLER = "robots"
_RULES_WITH_A_VALUE = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_NAME_AND_COLON = re.compile(r"([a-z][\w./ -]*):")  # a name may have spaces
_RULE_WITH_A_VALUE = re.compile(r"max-[\w-]+\s*:\s*[\w-]*")
_EXPIRY = re.compile(r"unavailable_after\s*:([^,]*)")
_WEEKDAY = re.compile(r"(unavailable_after\s*:)\s*(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,")  # its comma ends no rule
_LONGEST = 1000  # characters of a tag or a header line


def rules_for_google(lines: Iterable[str]) -> str:
    """The rules that Google obeys among these tags or header lines, in lower case.

    A crawler's name holds for the rest of its line. So "nosnippet, otherbot: noindex, nofollow" gives "nosnippet".
    A rule for Googlebot alone keeps that name in front of it.
    """
    rules = []
    for line in lines:
        crawler = _EVERY_CRAWLER
        for part in _WEEKDAY.sub(r"\1", line[:_LONGEST].lower()).split(","):
            rule = part.strip()
            named = _NAME_AND_COLON.match(rule)
            if named and not named[1].rstrip().endswith(_RULES_WITH_A_VALUE):
                crawler, rule = named[1].rstrip(), rule[named.end() :].strip()
            if rule and crawler == _EVERY_CRAWLER:
                rules.append(rule)
            elif rule and crawler == GOOGLEBOT:
                rules.append(f"{GOOGLEBOT}: {rule}")
    return ", ".join(rules)


def for_all_crawlers(rules: str) -> str:
    """Those of `rules_for_google` that are not for Googlebot alone."""
    return ", ".join(rule for rule in rules.split(", ") if not rule.startswith(GOOGLEBOT))


def says_noindex(rules: str) -> bool:
    return bool(rules) and not _words(rules).isdisjoint(("noindex", "none"))


def says_nofollow(rules: str) -> bool:
    return bool(rules) and not _words(rules).isdisjoint(("nofollow", "none"))


def _words(rules: str) -> set[str]:
    """The "none" of "max-image-preview: none" is a value, and no rule."""
    return set(re.findall(r"[\w-]+", _RULE_WITH_A_VALUE.sub("", rules)))


def has_expired(rules: str, now: datetime) -> bool:
    """Whether `unavailable_after` names a time that has passed. A date that cannot be read counts for nothing."""
    dates = map(_parse_date, _EXPIRY.findall(rules))
    return any(date is not None and date < now for date in dates)


def _parse_date(text: str) -> datetime | None:
    """Google reads ISO 8601, RFC 822 and RFC 850."""
    from email.utils import parsedate_to_datetime

    text = text.strip().upper()
    for attempt in (text, f"{text} 00:00"):  # the parser of RFC 822 insists on a time
        for parse in (datetime.fromisoformat, parsedate_to_datetime):
            try:
                date = parse(attempt)
            except (ValueError, OverflowError):
                continue
            return date if date.tzinfo else date.replace(tzinfo=UTC)
    return None
