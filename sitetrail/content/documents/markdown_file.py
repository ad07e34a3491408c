"""Reads a Markdown file. It goes through HTML, so that its links become absolute and its spelling becomes ours."""

import re
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference

from sitetrail.content.documents.converted import Converted, text_of
from sitetrail.content.download import Download

# YAML or TOML at the top, for a site generator. Its first line has a key, unlike the text after a horizontal rule.
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(?:\n|#.*\n)*+([\w-]+ *[:=](?s:.*?)\n)\1[ \t]*(?:\n|$)")
_FIELD = re.compile(r"(?m)^(title|description|lang|language) *[:=] *([^|>\s].*)")
_TAG = re.compile(r"<(?P<slash>/?)(?P<name>[a-zA-Z][\w-]*+)(?P<is_bare>>)?")
_NEED_NO_END_TAG = {"br", "wbr", "hr", "p", "li", "dt", "dd", "tr", "th", "td", "thead", "tbody", "col"}


def convert(download: Download) -> Converted:
    text = text_of(download)
    fields = {}
    if front_matter := _FRONT_MATTER.match(text):
        fields = {name: _unquoted(value.strip()) for name, value in _FIELD.findall(front_matter[2])}
        text = text[front_matter.end() :]
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.block.ruler.at("reference", _reference_unless_footnote)
    html = _with_lone_tags_as_text(parser.render(text))
    language = fields.get("lang") or fields.get("language", "")
    return Converted(html, fields.get("title", ""), fields.get("description", ""), language)


def _reference_unless_footnote(state: StateBlock, line: int, end_line: int, silent: bool) -> bool:
    """CommonMark has no footnotes, and would take `[^1]: Ibid.` for a link to the file "Ibid."."""
    is_footnote = state.src.startswith("[^", state.bMarks[line] + state.tShift[line])
    return not is_footnote and reference(state, line, end_line, silent)


def _with_lone_tags_as_text(html: str) -> str:
    """In "a List<String>" or "the <textarea> element", the tag is a word. As markup it could hide all that follows."""
    tags = {(tag["slash"], tag["name"].lower()) for tag in _TAG.finditer(html)}

    def as_meant(tag: re.Match[str]) -> str:
        name = tag["name"].lower()
        is_paired = ("", name) in tags and ("/", name) in tags
        if tag["is_bare"] and not is_paired and name not in _NEED_NO_END_TAG:
            return escape(tag[0])
        return tag[0]

    return _TAG.sub(as_meant, html)


def _unquoted(value: str) -> str:
    if value[0] in "'\"" and value.endswith(value[0]):
        return value[1:-1].replace('\\"', '"')
    return value
