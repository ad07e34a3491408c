"""Whether a page says that it is an article."""

import re
from enum import Enum, auto

from sitetrail.content.document import Document
from sitetrail.content.metadata import Metadata

_ARTICLE_TYPE = re.compile(r"""@type['"]: \[?['"](?!Tech)\w*(?:Article|BlogPosting)""")
_MICRODATA = '[itemtype$="Article"], [itemtype$="BlogPosting"]'


class Claim(Enum):
    NONE = auto()
    TO_SOCIAL_NETWORKS = auto()  # by Open Graph, as many a page does that is no article
    TO_SEARCH_ENGINES = auto()  # by schema.org


def claim_to_be_an_article(document: Document, metadata: Metadata) -> Claim:
    if _ARTICLE_TYPE.search(str(metadata.json_ld)) or len(document.tree.css(_MICRODATA)) == 1:
        return Claim.TO_SEARCH_ENGINES
    if "article" in metadata.open_graph.get("type", "").lower():
        return Claim.TO_SOCIAL_NETWORKS
    return Claim.NONE
