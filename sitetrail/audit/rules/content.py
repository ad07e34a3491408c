"""Rules about the text of pages."""

from collections import defaultdict

from sitetrail.audit.gaps import Gap
from sitetrail.audit.rule import Faults, PageFault, another, rule
from sitetrail.audit.site import Site
from sitetrail.audit.texts import THIN
from sitetrail.model.outcomes import Severity
from sitetrail.model.words import count

_LINKS_OF_AN_INDEX = 3
_BYTES_OF_A_WORD = 6
_MOST_OF_A_NEAR_COPY = 0.99  # a share is an estimate, and 100% would say that the texts are equal


def _gaps_without_text(site: Site) -> list[Gap]:
    if site.crawl.settings.max_text is not None:
        return [Gap("the texts were cut short", "leave out --max-text")]
    if missing := len(site.indexable) - len(site.text_numbers):
        return [Gap(f"the text of {count(missing, 'page')} was not kept", "leave out --no-text")]
    return []


@rule(
    Severity.WARNING,
    "Content that pages share",
    why="The pages compete in search results, and a search engine picks one of them for you.",
    advice="Merge them and redirect, or name one as the canonical URL of the others.",
    reads_text=True,
    blames_template=False,
)
def content_duplicate(site: Site) -> Faults:
    """Texts are known by their digests. A near copy joins the group of the earlier text that it resembles."""
    gaps = _gaps_without_text(site)
    group_of: dict[str, str] = {}
    least_share: dict[str, float] = {}
    if not gaps:
        digests = {site.text_numbers[address.number]: page.digest for address, page in site.indexable}
        for text, earlier, share in site.own_texts.near_copies():
            group = group_of[digests[text]] = group_of.get(digests[earlier], digests[earlier])
            least_share[group] = min(share, least_share.get(group, _MOST_OF_A_NEAR_COPY))
    groups = defaultdict(list)
    for address, page in site.indexable:
        if page.digest:
            groups[group_of.get(page.digest, page.digest)].append(address.url)
    for group, urls in groups.items():
        if len(urls) > 1:
            detail = (
                f"{least_share[group]:.0%} of their own text in common" if group in least_share else "the same text"
            )
            yield from (PageFault(url, detail, cause=group, other=another(url, urls)) for url in urls)
    yield from gaps


@rule(
    Severity.WARNING,
    "Pages with almost no content",
    why="Beyond the site's template they say too little to answer a search.",
    advice="Write more, merge them into another page, or mark them noindex.",
    reads_text=True,
    blames_template=False,
)
def content_thin(site: Site) -> Faults:
    if gaps := _gaps_without_text(site):
        yield from gaps
        return
    sizes = site.own_texts.sizes.tolist()
    for address, _ in site.indexable:
        size = sizes[site.text_numbers[address.number]]
        if size < THIN and not address.is_search and site.own_links(address) < _LINKS_OF_AN_INDEX:
            detail = f"about {count(round(size / _BYTES_OF_A_WORD), 'word')} of its own"
            yield PageFault(address.url, detail, symptom="its pages have few words of their own")
