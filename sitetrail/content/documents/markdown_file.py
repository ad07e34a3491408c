"""Reads a Markdown file. It goes through HTML, so that its links become absolute and its spelling becomes ours."""

import re

from markdown_it import MarkdownIt

from sitetrail.content.documents.converted import Converted, text_of
from sitetrail.content.download import Download

# YAML or TOML at the top, for a site generator. Its first line has a key, unlike the text after a horizontal rule.
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(?:\n|#.*\n)*+([\w-]+ *[:=](?s:.*?)\n)\1[ \t]*(?:\n|$)")
_FIELD = re.compile(r"(?m)^(title|description|lang|language) *[:=] *([^|>\s].*)")


def convert(download: Download) -> Converted:
    text = text_of(download)
    fields = {}
    if front_matter := _FRONT_MATTER.match(text):
        fields = {name: _unquoted(value.strip()) for name, value in _FIELD.findall(front_matter[2])}
        text = text[front_matter.end() :]
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    language = fields.get("lang") or fields.get("language", "")
    return Converted(parser.render(text), fields.get("title", ""), fields.get("description", ""), language)


def _unquoted(value: str) -> str:
    if value[0] in "'\"" and value.endswith(value[0]):
        return value[1:-1].replace('\\"', '"')
    return value
