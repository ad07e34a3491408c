"""Finds the links that a page exempts from link checks with data-proofer-ignore, the attribute of html-proofer."""

from collections.abc import Callable

from selectolax.lexbor import LexborNode

from sitetrail.content.document import Document
from sitetrail.content.references.elements import refresh_target
from sitetrail.link_finder import LinkFinder
from sitetrail.model.answers import Kind


def ignored_references(documents: list[Document], new_finder: Callable[[], LinkFinder]) -> list[str]:
    """The links, assets and invalid addresses that stand only in marked elements, or inside them.

    An address that an unmarked element holds too is still checked.
    """
    in_marked: set[str] = set()
    in_others: set[str] = set()
    for document in documents:
        marked = _marked_nodes(document)
        in_marked |= _references(document, new_finder(), marked, of_marked=True)
        in_others |= _references(document, new_finder(), marked, of_marked=False)
    return sorted(in_marked - in_others)


def _marked_nodes(document: Document) -> set[int]:
    """The `mem_id` of each marked element, and of everything in it."""
    marked: set[int] = set()
    for element in document.tree.css("[data-proofer-ignore]"):
        if element.mem_id not in marked:
            marked.update(node.mem_id for node in element.traverse())
    return marked


def _references(document: Document, finder: LinkFinder, marked: set[int], *, of_marked: bool) -> set[str]:
    """What the marked elements refer to, or else what all the others do."""

    def chosen(nodes: list[LexborNode]) -> list[LexborNode]:
        return [node for node in nodes if (node.mem_id in marked) == of_marked]

    finder.add_links(chosen(document.linking), None, logged_in=False)
    finder.add_assets(chosen(document.loading))
    finder.add_styled(node.attributes for node in chosen(list(document.styled)))
    for style in chosen(document.styles):
        finder.add_css(style.text_lexbor())
    for canonical in chosen(document.tree.css("link[rel~=canonical i]")):
        finder.add_asset(canonical.attributes.get("href") or "", Kind.CANONICAL)
    for meta in chosen(document.tree.css("meta[content]")):  # a social card, or a forward
        content = meta.attributes["content"] or ""
        refresh = refresh_target(content)
        finder.add_asset(refresh[1] if refresh else content, Kind.CARD)

    found = finder.found
    return {*found.links, *found.invalid}.union(*found.assets.values())
