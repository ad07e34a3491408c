"""Says whether the fragment of a link leads to a place in its page, as a browser would decide."""

import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from sitetrail.model.answers import Kind
from sitetrail.model.pages import Outline

_UNESCAPED_IN_FRAGMENTS = "!#$%&'()*+,/:;=?@[\\]^{|}"
# Fragments that a script reads, and that name no element.
_FOR_A_SCRIPT = re.compile(
    r"""  [!?{] | %7B          # a route or a state, as in #!cart and #{"tab":2}
        | .*/                  # a route, as in #/cart
        | .*=[^=]              # a state, as in #tab=2
        | L?\d+-L?\d+$         # a range of lines, as in #L3-L9
    """,
    re.VERBOSE,
)


def missing_anchors(page: Outline, fragments: dict[str, str]) -> Iterator[str]:
    """Of the links to `page`, each given with its fragment, those that lead to no place in it."""
    if _may_handle_any_fragment(page):
        return
    ids = set(page.ids())
    for link, fragment in fragments.items():
        if fragment not in ids and not _leads_somewhere(fragment, ids):
            yield link


def _may_handle_any_fragment(page: Outline) -> bool:
    """A page that only forwards passes the fragment on. One that scripts have yet to fill gets its ids later.

    In a document, a fragment such as #page=3 is for the viewer.
    """
    return page.forwards or page.is_document or (page.is_empty and Kind.SCRIPT in page.assets)


def _leads_somewhere(fragment: str, ids: set[str]) -> bool:
    fragment = fragment.rstrip().partition(":~:")[0]  # what follows is text for the browser to highlight
    decoded = unquote(fragment)
    if decoded.lower() in ("", "top"):
        return True
    spellings = {fragment, decoded, quote(fragment, _UNESCAPED_IN_FRAGMENTS)}
    return not ids.isdisjoint(spellings) or _FOR_A_SCRIPT.match(fragment) is not None
