"""Refuses a page that would take the parser gigabytes or minutes, by looking at its bytes first."""

import re
from collections import Counter
from itertools import accumulate

from stringzilla import count

from sitetrail.model.outcomes import Fault, Status

MAX_TAGS = 1_500_000
MAX_NESTING = 10_000
MAX_ATTRIBUTES = 10_000
MAX_COPIES = 300_000
_STRETCH = 8192  # bytes
_SAMPLED = 4  # one part in so many of each stretch is looked at
_HARMLESS_UNCLOSED = 800

_NESTING_TAG = re.compile(
    rb"(?i)<(\\?/)?(?:address|article|aside|blockquote|center|details|dialog|dir|div|dl|fieldset|figcaption|figure"
    rb"|footer|h[1-6]|header|hgroup|main|menu|nav|ol|pre|search|section|span|summary|table|ul)[\s/>]"
)  # these are always closed, unlike <p>, <li> or <font>
_STYLE_OR_BLOCK = re.compile(
    rb"(?i)<(/?)(?:(b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)(\s[^<>]*+)?>|(t[dh]|p|div|li|d[dt]|h\d)[\s>])"
)
_CROWDED_TAG = re.compile(rb"""<[a-zA-Z][^\s<>]*+(?:\s++(?:[^\s<>"']++|"[^"<]*+"|'[^'<]*+')++){%d}""" % MAX_ATTRIBUTES)


def refuse_if_too_heavy(html: bytes) -> None:
    """Estimate the number of tags and of unclosed ones from samples, and count exactly only if an estimate is high.

    The samples clear an ordinary page in a twentieth of the parser's time.
    """
    tags = unclosed = most_unclosed = 0
    for start in range(0, len(html), _STRETCH):
        end = start + _STRETCH // _SAMPLED
        brackets = _SAMPLED * count(html, b"<", start, end)
        if not brackets:  # the sample may lie inside one very long tag
            last_tag = html.rfind(b"<", max(0, start - _STRETCH), start)
            if last_tag >= 0 and _CROWDED_TAG.match(html, last_tag):
                raise _refusal(f"more than {MAX_ATTRIBUTES:,} attributes on one tag")
        tags += brackets
        unclosed = max(0, unclosed + brackets - 2 * _SAMPLED * count(html, b"</", start, end))
        most_unclosed = max(most_unclosed, unclosed)
    if tags > MAX_TAGS // 2 and html.count(b"<") > MAX_TAGS:
        raise _refusal(f"more than {MAX_TAGS:,} tags")
    if most_unclosed > MAX_NESTING // 2 and _depth(html) > MAX_NESTING:
        raise _refusal(f"elements nested more than {MAX_NESTING:,} deep")
    if most_unclosed > _HARMLESS_UNCLOSED and _copies(html) > MAX_COPIES:
        raise _refusal("so many unclosed tags, such as <font> or <b>, that a parser would copy them without end")


def _refusal(cause: str) -> Fault:
    return Fault(Status.TOO_LARGE, cause)


def _depth(html: bytes) -> int:
    steps = (-1 if closing else 1 for closing in _NESTING_TAG.findall(html))
    return max(accumulate(steps, lambda depth, step: max(depth + step, 0)), default=0)


def _copies(html: bytes) -> int:
    """HTML opens every distinct unclosed style again in each later block, until a table's cell ends."""
    opened: dict[bytes, list[bytes]] = {}
    alike: Counter[bytes] = Counter()
    copies = 0
    for tag in _STYLE_OR_BLOCK.finditer(html):
        closing, style, block = tag[1], (tag[2] or b"").lower(), (tag[4] or b"").lower()
        if block in (b"td", b"th"):
            opened, alike = {}, Counter()
        elif block:
            copies += 0 if closing else len(alike)
        elif not closing:
            opened.setdefault(style, []).append(tag[0])
            alike[tag[0]] += 1
            copies += len(alike) // 100  # each is compared with those before it
        elif opened.get(style):
            last = opened[style].pop()
            alike[last] -= 1
            if not alike[last]:
                del alike[last]
    return copies
