"""Finds, in one query, the elements whose markup speaks to a screen reader. They tell a menu or a tab from text."""

import re

from selectolax.lexbor import LexborNode

FOR_SCREEN_READERS = re.compile(r"sr-only|visually-?hidden|screen-reader")
_HINTED = '[role], [aria-hidden], .tablist, [class*="sr-only"], [class*="visually"], [class*="screen-reader"]'


class Hints:
    def __init__(self, body: LexborNode) -> None:
        self._by_role: dict[str, list[LexborNode]] = {}
        self.for_screen_readers: list[LexborNode] = []  # labels that are spoken, and not shown
        self.hides_from_screen_readers = self.has_tab_list = False
        # The query gives an element once for each selector that it matches.
        for node in {node.mem_id: node for node in body.css(_HINTED)}.values():
            attributes = node.attributes
            if role := attributes.get("role"):
                self._by_role.setdefault(role, []).append(node)
            if "aria-hidden" in attributes:
                self.hides_from_screen_readers = True
            if classes := attributes.get("class"):
                if FOR_SCREEN_READERS.search(classes):
                    self.for_screen_readers.append(node)
                if "tablist" in classes:
                    self.has_tab_list = True

    def with_role(self, role: str) -> list[LexborNode]:
        return self._by_role.get(role, [])
