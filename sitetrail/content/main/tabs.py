"""Puts each tab's label at the top of its panel, where a reader of the text needs it."""

from collections.abc import Callable
from functools import cache

from selectolax.lexbor import LexborNode

from sitetrail.content import text
from sitetrail.content.document import Document, is_same

_REACH = 4  # ancestors, from a tab to what also holds its panel
_MOST_TABS = 50


def label_panels(document: Document) -> None:
    strips: dict[LexborNode, list[LexborNode]] = {}
    may_have_tabs = document.hints.with_role("tab") or len(document.labels) > 1 or document.hints.has_tab_list
    if not may_have_tabs:
        return
    for tab in document.body.css(':is([role="tab"], label[for], .tablist li[id])'):
        strip = tab.parent
        if strip := strip.parent if strip and strip.tag == "li" else strip:
            strips.setdefault(strip, []).append(tab)
    panels_in = cache(_panels_in)  # many strips may share an ancestor
    for strip, tabs in strips.items():
        panels = _panels(strip, tabs, panels_in) if len(tabs) <= _MOST_TABS else []
        for tab, panel in zip(tabs, panels, strict=False):
            label, first = text.one_line(tab), panel.first_child if panel else None
            if panel and first and label and label != text.text_of(panel).partition("\n")[0]:
                first.insert_before(text.labelled(panel, label))
        if any(panels):
            for tab in tabs:
                tab.decompose()


def _panels_in(node: LexborNode) -> list[LexborNode]:
    return node.css(':is([role="tabpanel"], .tabpanel)')[: 4 * _MOST_TABS]


def _panels(
    strip: LexborNode, tabs: list[LexborNode], panels_in: Callable[[LexborNode], list[LexborNode]]
) -> list[LexborNode | None]:
    if tabs[0].tag == "label":
        return _beside(strip, tabs)
    around, panels = strip, list[LexborNode]()
    for _ in range(_REACH):
        if not panels and around.parent:
            around = around.parent
            panels = panels_in(around)
    by_tab = {panel.attributes.get("aria-labelledby"): panel for panel in panels} | {None: None}
    by_id = {panel.id: panel for panel in panels} | {None: None}
    named = [by_id.get(tab.attributes.get("aria-controls")) or by_tab.get(tab.id) for tab in tabs]
    siblings = [panel for panel in panels if is_same(panel.parent, panels[0].parent)]
    return named if any(named) else [*siblings] if len(siblings) == len(tabs) else _beside(strip, tabs)


def _beside(strip: LexborNode, tabs: list[LexborNode]) -> list[LexborNode | None]:
    """With no roles: a row of labels, and after it an element with one child for each."""
    following = strip.next
    while following and not following.is_element_node:
        following = following.next
    labels = set(tabs)
    is_row = len(tabs) > 1 and all(
        node in labels or node.tag in ("input", "li") for node in strip.iter() if node.is_element_node
    )
    children = [node for node in following.iter() if node.is_element_node] if following and is_row else []
    return [*children] if len(children) == len(tabs) else []
