"""Rules about the links between a page's translations."""

import re
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache

from sitetrail.audit.gaps import Gap
from sitetrail.audit.indexing import WhyNot
from sitetrail.audit.rule import Faults, PageFault, UrlFault, gap_if_old, rule
from sitetrail.audit.rules.indexing import obstacle
from sitetrail.audit.site import Hreflang, Site, SiteUrl
from sitetrail.model.outcomes import Severity
from sitetrail.model.words import count

_CODE = re.compile(r"(?P<language>[a-z]{2,3})(?:-(?P<script>[a-z]{4}))?(?:-(?P<region>[a-z]{2}|[0-9]{3}))?")


class Validity(Enum):
    VALID = auto()
    UNSUPPORTED = auto()  # a real code, but outside the lists that Google names
    INVALID = auto()


@lru_cache(1024)
def validity(code: str) -> Validity:
    """Google takes a language of ISO 639-1, and then perhaps a script of ISO 15924 and a country of ISO 3166-1."""
    import pycountry

    if code.lower() == "x-default":
        return Validity.VALID
    found = _CODE.fullmatch(code.lower())
    if found is None:
        return Validity.INVALID
    language, script, region = found["language"], found["script"], found["region"] or ""
    if script and not pycountry.scripts.get(alpha_4=script):
        return Validity.INVALID
    if region.isalpha() and not pycountry.countries.get(alpha_2=region):
        return Validity.INVALID
    if len(language) == 3:
        # A language that has two letters has no code of three in a tag: "eng" is wrong, and "fil" is right.
        known = pycountry.languages.get(alpha_3=language)
        return Validity.UNSUPPORTED if known and not hasattr(known, "alpha_2") else Validity.INVALID
    if not pycountry.languages.get(alpha_2=language):
        return Validity.INVALID
    return Validity.UNSUPPORTED if region.isdigit() else Validity.VALID


def _pages_with_translations(site: Site) -> Iterator[tuple[SiteUrl, Hreflang]]:
    for number, translations in site.hreflang.items():
        address = site.addresses[number]
        if address.page and not address.hindrance:
            yield address, translations


def _named_addresses(site: Site) -> dict[str, SiteUrl | None]:
    urls = {url for translations in site.hreflang.values() for _, url in translations}
    return {url: site.named(url) for url in urls}


def _codes_that_are(wanted: Validity, site: Site) -> Iterator[PageFault]:
    for address, translations in _pages_with_translations(site):
        for code in dict.fromkeys(code for code, _ in translations):
            if validity(code) is wanted:
                yield PageFault(address.url, f'hreflang="{code}"', cause=f"code {code}")


@rule(
    Severity.WARNING,
    "Invalid language codes (hreflang)",
    why="Google ignores a translation whose language it cannot read. Japanese is ja, not jp, and Britain is GB.",
    advice="Write a language and, if needed, a country: de, en-GB, zh-Hant, or x-default.",
)
def hreflang_invalid(site: Site) -> Faults:
    return _codes_that_are(Validity.INVALID, site)


@rule(
    Severity.NOTE,
    "Language codes (hreflang) that Google does not support",
    why="They are real, but Google reads only languages and countries of two letters, and so neither fil nor es-419.",
    advice="Add a code of two letters for the same page, or one for each country.",
)
def hreflang_unsupported(site: Site) -> Faults:
    return _codes_that_are(Validity.UNSUPPORTED, site)


@rule(
    Severity.WARNING,
    "Language codes (hreflang) that name two pages",
    why="Google cannot tell which of them to show in that language.",
    advice="Give each code one address. Look at the sitemap as well as the page.",
)
def hreflang_conflict(site: Site) -> Faults:
    named = _named_addresses(site)
    for address, translations in _pages_with_translations(site):
        first_with: dict[str, str] = {}
        for code, written in translations:
            target = named[written]
            url = target.url if target else written
            first = first_with.setdefault(code.lower(), url)
            if first != url:
                yield PageFault(address.url, f"{code} names {first} and {url}", symptom=f"{code} names two pages")
                break


@rule(
    Severity.WARNING,
    "Incomplete addresses of translations (hreflang)",
    why="Google wants them whole, with https:// and the host.",
    advice="Let the template write absolute addresses.",
)
def hreflang_relative(site: Site) -> Faults:
    for address, page in site.indexable:
        if page.signals and page.signals.relative_hreflang:
            detail = f'href="{page.signals.relative_hreflang}"'
            yield PageFault(address.url, detail, symptom="its pages have relative addresses")
    for listing in site.crawl.listings():
        for url, href in listing.relative_hreflang.items():
            if (listed := site.named(url)) and listed.url in site.indexable_urls:
                yield PageFault(listed.url, f'href="{href}" in {listing.sitemap}', cause=listing.sitemap)
    yield from gap_if_old(site)


@rule(
    Severity.WARNING,
    "Links to translations (hreflang) outside the head",
    why="Google ignores them. The head ends at the first tag that has no place in it, such as an <img> or a <div>.",
    advice="Move the links up in the head, before any such tag.",
)
def hreflang_outside_head(site: Site) -> Faults:
    for address, page in site.indexable:
        if page.signals and page.signals.has_stray_hreflang:
            yield PageFault(address.url, symptom="its pages have the links in their body")
    yield from gap_if_old(site)


def _ends(site: Site) -> dict[str, SiteUrl | None]:
    """Where each hreflang address leads. One that redirects is a finding of its own, and should not cause more."""
    return {url: address and site.end_of(address.url) for url, address in _named_addresses(site).items()}


@rule(
    Severity.WARNING,
    "Pages that name their translations but not themselves",
    why="Google asks every language of a page to list all of them, its own too.",
    advice="Give all languages of a page the same set of hreflang links.",
)
def hreflang_no_self(site: Site) -> Faults:
    ends = _ends(site)
    for address, translations in _pages_with_translations(site):
        if not any(ends[url] is address for _, url in translations):
            yield PageFault(address.url, symptom="none of its pages names itself")


@rule(
    Severity.WARNING,
    "Translations that cannot be indexed",
    why="Google cannot show a page that is dead, moved or hidden in place of another.",
    advice="Name the address at which the translation answers and is canonical, or remove the link.",
    needs_answers=True,
)
def hreflang_bad(site: Site) -> Faults:
    named, holders = _named_addresses(site), defaultdict(list)
    for address, translations in _pages_with_translations(site):
        targets = (named[url] for _, url in translations)
        for number in {target.number for target in targets if target and target.hindrance}:
            holders[number].append(address.url)
    for number, pages in sorted(holders.items()):
        target = site.addresses[number]
        if not site.links.is_ignored(target.url) and (why := obstacle(site, target)):
            yield UrlFault(target.url, f"it {why}", pages)


@rule(
    Severity.WARNING,
    "Translations that do not link back",
    why="Google ignores an hreflang link unless the other page returns it.",
    advice="Let every language of a page name all the others, and itself.",
)
def hreflang_unreturned(site: Site) -> Faults:
    ends = _ends(site)
    numbers = {url: end.number for url, end in ends.items() if end}
    named_by = {page: {numbers.get(url) for _, url in translations} for page, translations in site.hreflang.items()}
    for address, translations in _pages_with_translations(site):
        others = (ends[url] for _, url in translations)
        silent = {
            other.url: None
            for other in others
            if other and other.page and not other.hindrance and other is not address
            if address.number not in named_by.get(other.number, ())
        }
        if silent:
            detail = "not named in return by " + " ".join(silent)
            yield PageFault(address.url, detail, symptom="its pages are not named in return", other=next(iter(silent)))
    unread = sum(end is None or not (end.page or end.why_not is WhyNot.ERROR) for end in ends.values())
    if unread:
        yield Gap(f"{count(unread, 'translation')} on other hosts or outside the crawl were not read")
