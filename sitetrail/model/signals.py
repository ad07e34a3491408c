"""What a page's markup tells search engines, beyond its title, description and canonical URL."""

from sitetrail.model.stored import Stored


class SearchSignals(Stored):
    """Stored in the page's outline. On a sound and simple page every field has its default, and takes no space."""

    robots: str = ""  # the rules of its meta tags that Google obeys; those of the header are in its `Answer`
    is_noindex_for_others: bool = False  # by its header, which an earlier release took to be for all crawlers
    rival_canonicals: list[str] = []  # if it names several, which then all count for nothing
    stray_canonical: str = ""  # one that stands outside the head
    relative_hreflang: str = ""  # the first address of a translation that lacks its scheme or host
    has_stray_hreflang: bool = False  # outside the head
    forwards_to: str = ""  # by a meta refresh or a Refresh header
    titles: int = 1  # these three are stored only if there are several
    descriptions: int = 1
    h1s: int = 1
    structured_data: list[str] = []  # the types of its JSON-LD, microdata and RDFa, such as "Product"
    upgrades_requests: bool = False  # its Content-Security-Policy turns http into https
    rels: dict[str, str] = {}  # the links that have a rel attribute, without their fragments
