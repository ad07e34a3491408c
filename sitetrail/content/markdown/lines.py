"""The lines of Markdown: a page's text stays text, and emphasis appears only where a parser would see it."""

import re
from functools import partial

# Emphasis is noted with marks that no text holds, and spelled out once its neighbours are known.
MARKS = {"**": ("\1", "\2"), "*": ("\3", "\4"), "~~": ("\5", "\6")}
BREAK = "\7"
_LINK = "\x08"  # before either bracket of a link

_TEX = (
    r"\\\((?P<inline>.+?)\\\)|\\\[(?P<display>.+?)\\\]|\$\$(?P<block>.+?)\$\$|\\\$(?P<ascii>.+?)\\\$"
    r"|\$(?P<dollar>(?=\S)[^$\\^_{]*+[\\^_{][^$]*+(?<=\S))\$(?!\d)"
)
_SPECIAL = re.compile(r"[\0-\x08\\`*\[\]_<&~$]")
_MARKUP = re.compile(r"[\0-\x08\\`*\[\]]|(?<![^\W_])_|_(?![^\W_])|<(?=[a-zA-Z/!?]|$)|&(?=#?\w*(?:;|$))|~(?=~|$)")
_TEX_OR_MARKUP = re.compile(f"{_TEX}|{_MARKUP.pattern}", re.DOTALL)
_LONGEST_WITH_TEX = 5000
_ACTIVE_IN_TEX = re.compile(r"<(?=[a-zA-Z/!?])|\](?=[(:])|`")
_BLOCK_START = re.compile(r"(?m)^(?:\d{1,9}(?=[.)](?: |$))|(?=#{1,6}(?: |$)|>|[-+](?: |$)|[-=:| ]+$))")
_SPACES = re.compile(r"[ \t\n\r\f\xa0]+")
_AROUND_BREAK = re.compile(f" ?{BREAK}[ {BREAK}]*")
_EMPHASIS = {
    sign: re.compile(f"{start}([ {BREAK}]*)([^{end}]*?)([ {BREAK}]*){end}") for sign, (start, end) in MARKS.items()
}
_WORDS_OF_A_LINK = re.compile(f"{_LINK}\\[([^{_LINK}]*){_LINK}(\\][^)]*\\))")
_ANY_MARK = re.compile("[\1-\6]")
_IN_ADDRESSES = str.maketrans({" ": "%20", "(": "%28", ")": "%29", "<": "%3C", ">": "%3E", "\\": "%5C", "|": "%7C"})


def escaped(text: str) -> str:
    """TeX that is left for a script to draw stays TeX."""
    if not _SPECIAL.search(text):
        return text
    return (_TEX_OR_MARKUP if len(text) < _LONGEST_WITH_TEX else _MARKUP).sub(_escape, text)


def _escape(found: re.Match[str]) -> str:
    if found.lastgroup:
        dollars = "$$" if found.lastgroup in ("display", "block") else "$"
        return formula(dollars + found[found.lastgroup].strip() + dollars)
    return "\\" + found[0] if found[0] >= " " else " "


def formula(source: str) -> str:
    """A space means nothing to TeX, and keeps a Markdown reader without formulas from seeing a tag or a link."""
    return _ACTIVE_IN_TEX.sub(lambda found: "'" if found[0] == "`" else found[0] + " ", without_marks(source))


def without_marks(text: str) -> str:
    return re.sub("[\0-\x08\ufdd0]", "", text)


def code_span(code: str) -> str:
    ticks = "`" * (max(map(len, re.findall("`+", code)), default=0) + 1)
    return f"{ticks} {code} {ticks}" if len(ticks) > 1 else f"`{code}`"


def fenced(code: str, language: str) -> str:
    fence = "`" * max(3, max(map(len, re.findall("`+", code)), default=0) + 1)
    return f"{fence}{language}\n{code}\n{fence}"


def address(url: str) -> str:
    return re.sub(r"&(?=#?\w+;)", "&amp;", "".join(without_marks(url).translate(_IN_ADDRESSES).split()))


def link(url: str) -> tuple[str, str]:
    """What its words begin and end with."""
    return f"{_LINK}[", f"{_LINK}]({address(url)})"


def paragraph(pieces: list[str], line_break: str = "\\\n") -> str:
    text = _SPACES.sub(" ", "".join(pieces))
    if has_links := _LINK in text:
        text = _SPACES.sub(" ", _WORDS_OF_A_LINK.sub(_trimmed, text))
    if _ANY_MARK.search(text):
        for sign, (start, end) in MARKS.items():
            text = _EMPHASIS[sign].sub(partial(_emphasised, sign), text.replace(end + start, ""))
        text = _SPACES.sub(" ", _ANY_MARK.sub("", text))
    if has_links:
        text = text.replace(f"!{_LINK}[", "\\![").replace(_LINK, "")  # else it would be a picture
    lines = _AROUND_BREAK.split(text.strip(" " + BREAK)) if BREAK in text else [text.strip()]
    return line_break.join(
        _BLOCK_START.sub(r"\g<0>\\", line, 1) if _BLOCK_START.match(line) else line for line in lines
    )


def _trimmed(link: re.Match[str]) -> str:
    """The spaces at its ends go outside, and a link without words goes."""
    words = link[1].strip(" " + BREAK)
    if not words.strip(" \1\2\3\4\5\6" + BREAK):
        return link[1]
    lead, _, trail = link[1].partition(words)
    return f"{lead}{_LINK}[{words}{_LINK}{link[2]}{trail}"


def _emphasised(sign: str, found: re.Match[str]) -> str:
    """CommonMark sees no emphasis in a**"b"**, and would show its stars."""
    lead, inner, trail = found.groups()
    before = (_ANY_MARK.sub("", found.string[max(0, found.start() - 4) : found.start()]) + lead)[-1:]
    after = (trail + _ANY_MARK.sub("", found.string[found.end() : found.end() + 4]))[:1]
    bare = _ANY_MARK.sub("", inner)
    is_seen = bare and all(
        outer != "*" and (not outer.isalnum() or (edge.isalnum() and edge == mark))
        for outer, edge, mark in ((before, bare[0], inner[0]), (after, bare[-1], inner[-1]))
    )
    return f"{lead}{sign}{inner}{sign}{trail}" if is_seen else lead + inner + trail
