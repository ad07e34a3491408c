"""Markdown of a part of a page, with absolute links and its code unchanged."""

import re
from html import escape

import html_to_markdown
from selectolax.lexbor import LexborNode

from content import text
from link_finder import LinkFinder

_OPTIONS = html_to_markdown.ConversionOptions(
    extract_metadata=False,
    escape_asterisks=True,
    compact_tables=True,
    hidden_content="all",  # what is hidden has left the tree already
    preprocessing=html_to_markdown.PreprocessingOptions(enabled=False),
)
_LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-source-|highlight-|brush:\s*|sourceCode\s+)([\w+#.-]+)")
_NO_LANGUAGE = {"default", "none", "plaintext", "sourcecode"}
_LINE_NUMBERS = ".linenos, .lineno, .gutter, .rouge-gutter"
_TAGS_A_BLOCK = 40_000  # the converter takes quadratic time in them
_BLOCK_END = re.compile(r"</(?:p|div|li|dd|tr|pre)>")
_OTHER_SCHEMES = ("mailto:", "tel:", "ftp:")
_CODE = re.compile(r"(<(?:pre|code)[\s>].*?</(?:pre|code)>)", re.DOTALL)
# The converter would let these through as markup; its own escaping spoils every hyphen and full stop.
_MARKUP_IN_TEXT = re.compile(r"&lt;(?=[a-zA-Z/!?])|&amp;(?=#?\w+;)|\((?<=\]\()|\[(?<=>\[)(?=[^\[\]<]+\]:)|`")
_AS_TEXT = {"&lt;": "&amp;lt;", "&amp;": "&amp;amp;", "(": "&amp;#40;", "[": "&amp;#91;", "`": "&amp;#96;"}


def markdown_of(main: LexborNode, title: str, finder: LinkFinder) -> str:
    """Changes the tree, so it comes last."""
    for node in main.css("svg"):
        node.decompose()
    _simplify_code(main)
    _make_absolute(main, finder)
    html = text.html_of(main)
    if title and not main.css_first("h1"):
        html = f"<h1>{escape(title)}</h1>{html}"
    parts = _CODE.split(html)
    parts[::2] = (_MARKUP_IN_TEXT.sub(lambda found: _AS_TEXT[found[0]], part) for part in parts[::2])
    markdown = _converted("".join(parts))
    return escape(text.text_of(main), quote=False) + "\n" if markdown is None else markdown


def _converted(html: str) -> str | None:
    """None if it is too long, deep or garbled for the converter. The words then matter more than their shape."""
    if html.count("<") > _TAGS_A_BLOCK and any(block.count("<") > _TAGS_A_BLOCK for block in _BLOCK_END.split(html)):
        return None
    try:
        result = html_to_markdown.convert(html, _OPTIONS)
    except html_to_markdown.ConversionError:
        return None
    return None if result.warnings else result.content or ""


def _simplify_code(main: LexborNode) -> None:
    """Leave each <pre> its bare text and language. A highlighter's spans and links are no part of the code."""
    for node in main.css(_LINE_NUMBERS):
        node.decompose()
    for block in main.css("pre"):
        language, code = _language(block), text.verbatim(block)
        for child in list(block.iter(include_text=True)):
            child.decompose()
        block.insert_child(code)
        block.attrs["class"] = f"language-{language}" if language else ""
    # A Markdown table has no room for a block of code.
    for table in main.css("table") if main.css_first("table pre") else ():
        if table.parent and table.css_first("pre"):
            for part in table.css("table, thead, tbody, tfoot, tr, th, td"):
                if part.tag in ("th", "td"):
                    part.insert_after(table.parser.create_node("p"))
                part.unwrap(delete_empty=True)


def _language(block: LexborNode) -> str:
    parent = block.parent
    for node in filter(None, (block.css_first("code"), block, parent, parent and parent.parent)):
        attributes = node.attributes
        named = attributes.get("data-lang") or attributes.get("data-language")
        if found := _LANGUAGE.search(f"language-{named}" if named else attributes.get("class") or ""):
            return "" if found[1].lower() in _NO_LANGUAGE else found[1]
    return ""


def _make_absolute(main: LexborNode, finder: LinkFinder) -> None:
    for node in main.css("a, img, iframe, video, audio, source"):
        name = "href" if node.tag == "a" else "src"
        href = (node.attrs.get(name) or "").strip()
        if name == "src" and href.startswith("data:"):  # a placeholder, until a script loads the image
            href = node.attrs.get("data-src") or ""
        address, mark, fragment = href.partition("#")
        if href and (url := finder.absolute(address or mark)):
            node.attrs[name] = url + mark + fragment
        elif name == "src":
            node.decompose()
        elif not href.lower().startswith(_OTHER_SCHEMES):
            node.unwrap(delete_empty=True)
