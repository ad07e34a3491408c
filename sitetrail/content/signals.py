"""Notes in a page's outline what the page tells search engines, with its addresses resolved."""

from selectolax.lexbor import LexborNode

from sitetrail.content.metadata import Metadata
from sitetrail.content.structured_data import type_names
from sitetrail.domain import identity
from sitetrail.link_finder import LinkFinder
from sitetrail.model.answers import Kind
from sitetrail.model.pages import Outline
from sitetrail.model.robots_tags import rules_for_google
from sitetrail.model.signals import SearchSignals

_LONGEST_HREF = 200
_LONGEST_CODE = 40


def add_signals(outline: Outline, metadata: Metadata, finder: LinkFinder) -> None:
    outline.signals = signals = SearchSignals(
        robots=rules_for_google(metadata.robots_tags + metadata.googlebot_tags),
        is_noindex_for_others=metadata.is_noindex_for_others,
        has_stray_hreflang=metadata.has_stray_hreflang,
        titles=max(metadata.titles, 1),
        descriptions=max(metadata.descriptions, 1),
        upgrades_requests=metadata.upgrades_requests,
        rels=finder.found.rels,
    )
    if metadata.json_ld or metadata.item_types:
        signals.structured_data = type_names(metadata.json_ld, metadata.item_types)
    if outline.forwards and metadata.refresh:
        signals.forwards_to = finder.page(metadata.refresh[1]) or ""
    outline.h1 = metadata.logo_title  # unless `add_h1s` finds a heading with more to say
    _add_canonical(outline, signals, metadata, finder)
    _add_hreflang(outline, signals, metadata, finder)
    images = (finder.absolute(href) or href[:_LONGEST_HREF] for href in dict.fromkeys(metadata.images_without_alt))
    outline.images_without_alt = list(images)


def _add_canonical(outline: Outline, signals: SearchSignals, metadata: Metadata, finder: LinkFinder) -> None:
    """Google ignores canonical links that contradict each other."""
    named: dict[str, str] = {}
    for href in metadata.canonicals:
        if url := finder.page(href):
            named.setdefault(identity(url), url)
    if len(named) > 1:
        signals.rival_canonicals = list(named.values())
    elif named:
        (outline.canonical,) = named.values()
    if metadata.stray_canonical:
        signals.stray_canonical = finder.page(metadata.stray_canonical) or metadata.stray_canonical[:_LONGEST_HREF]


def _add_hreflang(outline: Outline, signals: SearchSignals, metadata: Metadata, finder: LinkFinder) -> None:
    """One address may have several codes, such as "x-default" and "en"."""
    codes: dict[str, dict[str, None]] = {}
    for code, href in metadata.hreflang:
        if url := finder.add_asset(href, Kind.ALTERNATE):
            codes.setdefault(url, {})[code.strip()[:_LONGEST_CODE]] = None
        if not (signals.relative_hreflang or href.lstrip().lower().startswith(("https://", "http://"))):
            signals.relative_hreflang = href[:_LONGEST_HREF]
    for url, of_url in codes.items():
        outline.assets[Kind.ALTERNATE][url] = "\n".join(of_url)


def add_h1s(outline: Outline, names: list[str]) -> None:
    if names:
        outline.h1 = names[0]
    if outline.signals:
        outline.signals.h1s = max(len(names), 1)


def name_of_logo(heading: LexborNode) -> str:
    """What a heading without text says to screen readers and to Google."""
    names = [image.attributes["alt"] or "" for image in heading.css("img[alt]")]
    if not "".join(names).strip() and (labelled := heading.css_first("[aria-label]")):
        names = [labelled.attributes["aria-label"] or ""]
    return " ".join(" ".join(names).split())
