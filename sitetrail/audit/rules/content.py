"""Rules about the text of pages."""

from collections import defaultdict

from sitetrail.audit.rule import Finding, Gap, Yield, rule
from sitetrail.audit.site import Site
from sitetrail.audit.texts import THIN
from sitetrail.model.outcomes import Severity
from sitetrail.model.words import count

_LINKS_OF_AN_INDEX = 3
_BYTES_OF_A_WORD = 6


def _textless(site: Site) -> list[Gap]:
    if site.crawl.settings.max_text is not None:
        return [Gap("texts were cut by --max-text")]
    missing = len(site.indexable) - len(site.text_numbers)
    return [Gap(f"the text of {count(missing, 'page')} was not kept, because of --no-text")] * bool(missing)


@rule(
    Severity.WARNING,
    "Pages with the same content",
    why="They compete in search results, and a search engine picks one of them for you.",
    advice="Merge them and redirect, or name one as the canonical URL of the others.",
)
def content_duplicate(site: Site) -> Yield:
    details: dict[str, str] = {}
    first_with: dict[str, str] = {}
    for address, page in site.indexable:
        if page.digest and (first := first_with.setdefault(page.digest, address.url)) != address.url:
            details.setdefault(first, f"the same text as {address.url}")
            details[address.url] = f"the same text as {first}"
    if not (gaps := _textless(site)):
        pages = defaultdict(list)
        for address, _ in site.indexable:
            pages[site.text_numbers[address.number]].append(address.url)
        for text, other, share in site.own_texts.near_copies():
            for one, twin in ((other, text), (text, other)):
                details.setdefault(pages[one][0], f"{min(share, 0.99):.0%} of its own text is on {pages[twin][0]}")
    return [*(Finding(url, detail) for url, detail in details.items()), *gaps]


@rule(
    Severity.WARNING,
    "Pages with almost no content",
    why="Beyond the site's template they say too little to answer a search.",
    advice="Write more, merge them into another page, or mark them noindex.",
)
def content_thin(site: Site) -> Yield:
    if gaps := _textless(site):
        yield from gaps
        return
    sizes = site.own_texts.sizes.tolist()
    for address, _ in site.indexable:
        size = sizes[site.text_numbers[address.number]]
        if size < THIN and not address.is_search and site.own_links(address) < _LINKS_OF_AN_INDEX:
            yield Finding(address.url, f"about {count(round(size / _BYTES_OF_A_WORD), 'word')} of its own")
