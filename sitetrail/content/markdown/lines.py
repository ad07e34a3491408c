"""Spells a line of Markdown: a page's text stays text, and emphasis appears only where a parser would see it.

Whether `**` is emphasis, or `[` begins a picture, depends on the characters beside it, and the writer does not know
them yet when it meets the element. So it notes emphasis, links, code and line breaks with control characters, the
marks, which `escaped` keeps out of all text. `paragraph` replaces the marks once the whole line is known.
"""

import re
from functools import partial

BREAK = "\7"
_EMPHASIS_MARKS = {"**": ("\1", "\2"), "*": ("\3", "\4"), "~~": ("\5", "\6")}
_MARKS_OF_OTHERS = {"**": "\3\4\5\6", "*": "\1\2\5\6", "~~": "\1\2\3\4"}
_PARTS_OF_SIGNS = frozenset("*~\1\2\3\4\5\6")
_LINK = "\x08"  # before a link
_CODE = "\x0e"  # on both sides of a code span
_MARKS = r"\0-\x08\x0e"
_MARK = re.compile(f"[{_MARKS}\ufdd0]")
_EMPHASIS = {sign: re.compile(f"{start}([^{end}]*){end}") for sign, (start, end) in _EMPHASIS_MARKS.items()}

_TEX = (
    r"\\\((?P<inline>.+?)\\\)|\\\[(?P<display>.+?)\\\]|\$\$(?P<block>.+?)\$\$|\\\$(?P<ascii>.+?)\\\$"
    r"|\$(?P<dollar>(?=\S)[^$\\^_{]*+[\\^_{][^$]*+(?<=\S))\$(?!\d)"
)
_SPECIAL = re.compile(rf"[{_MARKS}\\`*\[\]_<&~$]")
_MARKUP = re.compile(
    rf"[{_MARKS}\\`*\[\]]"
    r"|_(?<![^\W_]_)|_(?![^\W_])"  # an underscore, unless it is inside a word
    r"|<(?=[a-zA-Z/!?]|$)|&(?=#?\w*(?:;|$))|~(?=~|$)"  # at the end, the next piece of text may complete them
)
_TEX_OR_MARKUP = re.compile(f"{_TEX}|{_MARKUP.pattern}", re.DOTALL)
_LONGEST_WITH_TEX = 5000  # the search for a formula that never closes is quadratic
_ACTIVE_IN_TEX = re.compile(r"<(?=[a-zA-Z/!?])|\](?=[(:])|`")
# Ends where a backslash keeps a line from being a list item, a heading, a quotation, a rule or a table's ruler.
_BLOCK_START = re.compile(r"\d{1,9}(?=[.)](?: |$))|(?=#{1,6}(?: |$)|>|[-+](?: |$)|[-=:| ]+$|~~~)")
_CLOSING_HASHES = re.compile(r"(?<= )#+$")
_BLANK = BREAK + "".join(character for character in map(chr, range(0x3001)) if character.isspace())
_SEVERAL_SPACES = re.compile("   *")
_BACKTICKS = re.compile("`+")
_TOUCHING_SPANS = re.compile(f"(?:{_CODE}[^{_CODE}]*+{_CODE})++")
_UNSAFE_IN_ADDRESS = re.compile(rf"[{_MARKS}\s()<>\\|&`]")
_PERCENT_ENCODED = str.maketrans({character: f"%{ord(character):02X}" for character in " ()<>\\|`"})
_ENTITY_START = re.compile(r"&(?=#?\w+;)")


def escaped(text: str) -> str:
    """Text that a Markdown parser reads back as it is. TeX that is left for a script to draw stays TeX."""
    if not _SPECIAL.search(text):
        return text
    may_hold_tex = ("$" in text or "\\" in text) and len(text) < _LONGEST_WITH_TEX
    return (_TEX_OR_MARKUP if may_hold_tex else _MARKUP).sub(_escape, text)


def _escape(found: re.Match[str]) -> str:
    if found.lastgroup:
        dollars = "$$" if found.lastgroup in ("display", "block") else "$"
        return formula(dollars + found[found.lastgroup].strip() + dollars)
    is_mark = found[0] < " "
    return " " if is_mark else "\\" + found[0]


def formula(source: str) -> str:
    """A space means nothing to TeX, and keeps a Markdown reader without formulas from seeing a tag or a link."""
    return _ACTIVE_IN_TEX.sub(lambda found: "'" if found[0] == "`" else found[0] + " ", _MARK.sub("", source))


def code_span(code: str) -> str:
    if not code.isprintable():
        code = _MARK.sub(" ", code)
    elif code and code[0] != " " and code[-1] != " " and "`" not in code:  # as nearly all code is
        return f"{_CODE}`{code}`{_CODE}"
    before, words, after = _split_blank_ends(code)
    if not words:
        return code
    if "`" in words:
        ticks = "`" * (_most_backticks(words) + 1)
        return f"{before}{_CODE}{ticks} {words} {ticks}{_CODE}{after}"
    return f"{before}{_CODE}`{words}`{_CODE}{after}"


def fenced(code: str, language: str) -> str:
    fence = "`" * (_most_backticks(code) + 1) if "```" in code else "```"
    return f"{fence}{language}\n{code}\n{fence}"


def _most_backticks(code: str) -> int:
    return max(map(len, _BACKTICKS.findall(code)))


def address(url: str) -> str:
    """A URL as it may stand between the parentheses of a link."""
    if not _UNSAFE_IN_ADDRESS.search(url):
        return url
    encoded = _MARK.sub("", url).translate(_PERCENT_ENCODED)
    return _ENTITY_START.sub("&amp;", "".join(encoded.split()))


def link(inner: str, destination: str) -> str:
    """`inner` is Markdown, and `destination` comes from `address`.

    The spaces at the ends of `inner` go outside the link, and a link without words goes.
    """
    before, words, after = _split_blank_ends(inner)
    return f"{before}{_LINK}[{words}]({destination}){after}" if words else inner


def picture(alt: str, url: str) -> str:
    return f"![{escaped(alt)}]({address(url)})"


def emphasis(inner: str, sign: str) -> str:
    """`inner` is Markdown, and `sign` is `**`, `*` or `~~`."""
    before, words, after = _split_blank_ends(inner)
    start, end = _EMPHASIS_MARKS[sign]
    return f"{before}{start}{words}{end}{after}" if words else inner


def _split_blank_ends(text: str) -> tuple[str, str, str]:
    if " " < text[:1] < "\x7f" and " " < text[-1] < "\x7f":
        return "", text, ""
    words = text.strip(_BLANK)
    if len(words) == len(text) or not words:
        return "", words, ""
    return text.partition(words)


def heading(level: int, title: str) -> str:
    if title.endswith("#"):  # a parser would drop them as decoration
        title = _CLOSING_HASHES.sub(r"\\\g<0>", title)
    return f"{'#' * level} {title}"


def plain_paragraph(text: str) -> str:
    return paragraph(escaped(text))


def paragraph(marked: str, line_break: str = "\\\n") -> str:
    """The finished Markdown of a paragraph, from its escaped text and marks."""
    # This is several times as fast as one regular expression for all kinds of space.
    text = marked.replace("\n", " ").replace("\t", " ").replace("\r", " ").replace("\f", " ").replace("\xa0", " ")
    if "  " in text:
        text = _SEVERAL_SPACES.sub(" ", text)
    if "\1" in text or "\3" in text or "\5" in text:
        text = _with_emphasis(text)
    if _LINK in text:
        text = text.replace(f"!{_LINK}", "\\!").replace(_LINK, "")  # else it would be a picture
    if _CODE in text:
        if _CODE + _CODE in text:  # the backticks of two spans would read as one run
            text = _TOUCHING_SPANS.sub(_as_one_span, text)
        text = text.replace(_CODE, "")
    if BREAK not in text:
        return _as_no_block(text.strip())
    lines = (line.strip() for line in text.split(BREAK))
    return line_break.join(_as_no_block(line) for line in lines if line)


def _with_emphasis(text: str) -> str:
    for sign, (start, end) in _EMPHASIS_MARKS.items():
        if start in text:
            text = _EMPHASIS[sign].sub(partial(_spell_emphasis, sign), text.replace(end + start, ""))
    return text


def _as_one_span(touching: re.Match[str]) -> str:
    spans = touching[0].strip(_CODE).split(_CODE + _CODE)
    return code_span("".join(span.strip("`").strip(" ") for span in spans))


def _as_no_block(line: str) -> str:
    if not line[:1].isalpha() and (start := _BLOCK_START.match(line)):
        return f"{start[0]}\\{line[start.end() :]}"
    return line


def _spell_emphasis(sign: str, found: re.Match[str]) -> str:
    """CommonMark sees no emphasis in a**"b"**, and would show its stars. There the words go without."""
    inner, line = found[1], found.string
    others = _MARKS_OF_OTHERS[sign]
    before = line[max(0, found.start() - 5) : found.start()].rstrip(others)[-1:]
    after = line[found.end() : found.end() + 5].lstrip(others)[:1]
    if _may_stand_between(before, inner[0]) and _may_stand_between(after, inner[-1]):
        return f"{sign}{inner}{sign}"
    return inner


def _may_stand_between(outer: str, inner: str) -> bool:
    """Whether a parser takes a sign between these two characters for an edge of emphasis."""
    if outer in _PARTS_OF_SIGNS or inner == "~":
        return False
    return inner.isalnum() or not outer.isalnum()
