"""Keeps what raised digits and formulas mean, once a page is only text."""

from itertools import islice

from selectolax.lexbor import LexborNode

from sitetrail.content.document import Document, element_before, is_same, set_text

_DIGITS = "0123456789+-−"
_RAISED, _LOWERED = str.maketrans(_DIGITS, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻"), str.maketrans(_DIGITS, "₀₁₂₃₄₅₆₇₈₉₊₋₋")
_SUFFIXES = {"st", "nd", "rd", "th", "e", "er", "re", "ère", "ème", "o", "a", "tm", "sm"}
_DRAWN_FORMULAS = {"katex", "katex-display", "mwe-math-element", "MathJax"}
_LONGEST_EXPONENT = 20
_WRAPPERS = 3  # elements from a <math> up to the whole of its drawing
_FEW = 5  # children of a link that is only a footnote's mark


def keep_notation(document: Document) -> None:
    for node in document.shifted:
        _shift(node)
    for node in document.formulas:
        _as_source(node)


def reveal_scripted_formulas(document: Document) -> None:
    """MathJax 2 takes its TeX from a <script>, and shows a preview until it has drawn that."""
    for script in document.loading:
        if script.tag != "script" or not (script.attributes.get("type") or "").startswith("math/tex"):
            continue
        preview = element_before(script)
        if preview and "MathJax_Preview" in (preview.attributes.get("class") or ""):
            set_text(preview, "")
        dollars = "$$" if "display" in (script.attributes["type"] or "") else "$"
        math = script.parser.create_node("math")
        math.insert_child(dollars + " ".join(script.text_lexbor().split()) + dollars)
        script.insert_before(math)


def _shift(node: LexborNode) -> None:
    """10<sup>6</sup> is not 106, and a footnote's mark is no part of the word before it."""
    text, is_raised = node.text_lexbor().strip(), node.tag == "sup"
    if not text or len(text) > _LONGEST_EXPONENT or not (text[0].isalnum() or text[0] in _DIGITS):
        return
    is_number = not text.strip(_DIGITS)
    if not is_raised:
        before = node.prev
        if is_number and before and before.text_lexbor()[-1:].isdigit():  # a base. H2O is what people search for
            set_text(node, text.translate(_LOWERED))
    elif (parent := node.parent) and _is_link_around(parent, text):
        set_text(node, f"[{text}]")
    elif link := node.css_first("a[href]"):
        set_text(link, f"[{link.text_lexbor().strip()}]")
    elif is_number:
        set_text(node, text.translate(_RAISED))
    elif text.lower() not in _SUFFIXES:
        set_text(node, f"^{text}" if text.isalnum() else f"^({text})")


def _is_link_around(node: LexborNode, text: str) -> bool:
    is_small = node.tag == "a" and len(list(islice(node.iter(), _FEW))) < _FEW
    return is_small and node.text_lexbor().strip() == text


def _draws_formula(node: LexborNode) -> bool:
    classes = (node.attributes.get("class") or "").split()
    return node.tag == "mjx-container" or not _DRAWN_FORMULAS.isdisjoint(classes)


def _as_source(math: LexborNode) -> None:
    """A formula comes as MathML, as TeX and as a drawing. Leave one <math> that holds the TeX."""
    annotation = math.css_first('annotation[encoding*="tex" i]')
    source = " ".join((annotation.text_lexbor() if annotation else math.attributes.get("alttext") or "").split())
    whole, parent = math, math.parent
    for _ in range(_WRAPPERS):
        if parent and _draws_formula(parent):
            whole = parent
        parent = parent and parent.parent
    if source:
        dollars = "$$" if math.attributes.get("display") == "block" else "$"
        set_text(math, dollars + source + dollars)
    if not is_same(whole, math):
        whole.replace_with(math, move=True)
