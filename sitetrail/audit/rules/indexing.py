"""Rules about what search engines are told: noindex, canonical URLs, sitemaps and languages."""

import re

from sitetrail.audit.indexing import WhyNot
from sitetrail.audit.links import Verdict
from sitetrail.audit.rule import Finding, Gap, Yield, rule
from sitetrail.audit.site import Site, SiteUrl, alternates
from sitetrail.model.outcomes import Reason, Severity
from sitetrail.model.words import count

_LATER_PAGE = re.compile(r"/page/\d+/?$|[?&]paged?=\d+")
_LANGUAGE = re.compile(r"(?i)x-default|[a-z]{2,3}(-[a-z]{4})?(-(?!uk$)[a-z]{2}|-\d{3})?")


@rule(
    Severity.WARNING,
    "The whole site is noindex",
    why="That is right for a staging site, and takes a live one out of search. Pages are judged as if it were not.",
    advice="Lift it when the site goes live.",
)
def site_noindex(site: Site) -> Yield:
    if site.is_all_noindex:
        yield Finding(site.home.url if site.home else site.crawl.settings.seed, "its pages say noindex")


@rule(
    Severity.NOTE,
    "The site is a copy of another",
    why="Its canonical URLs name another host. Pages are judged as if they named this one.",
    advice="If this is the live site, correct the base URL in its settings.",
)
def site_canonical(site: Site) -> Yield:
    if site.home and site.published_at:
        yield Finding(site.home.url, f"published at {site.published_at}")


@rule(
    Severity.NOTE,
    "Noindex pages",
    why="They ask search engines to leave them out.",
    advice="Make sure that none of them should be found.",
)
def page_noindex(site: Site) -> Yield:
    return (Finding(page.url) for page in site.pages if page.hindrance is WhyNot.NOINDEX)


@rule(
    Severity.NOTE,
    "Pages that robots.txt forbids",
    why="Search engines do not read them, and neither did this crawl.",
    advice="Make sure that none of them should be found. --ignore-robots audits them too.",
)
def page_disallowed(site: Site) -> Yield:
    forbidden = (page for page in site.pages if page.entry.reason is Reason.ROBOTS)
    return (Finding(page.url, "", [page.entry.found_on]) for page in forbidden)


def _fault_of(address: SiteUrl) -> str:
    """What keeps it out of search, as far as that is known."""
    entry, page = address.entry, address.page
    if entry.reason is Reason.ROBOTS:
        return "is forbidden by robots.txt"
    if address.hindrance is WhyNot.CANONICAL:
        return f"names {page.canonical} as its canonical" if page else ""
    faults = {
        WhyNot.ERROR: "is the 404 page" if entry.status == "200" else f"answers {entry.status}",
        WhyNot.REDIRECT: f"redirects to {entry.location}" if entry.location else "redirects",
        WhyNot.NOINDEX: "is noindex",
    }
    return faults.get(address.hindrance, "") if address.hindrance else ""


@rule(
    Severity.ERROR,
    "Canonical URLs that cannot be indexed",
    why="The page gives way to one that is dead, moved or hidden, so neither may be found.",
    advice="Name the page itself, or the address at which its original answers.",
)
def canonical_bad(site: Site) -> Yield:
    unknown = 0
    for address in site.pages:
        if address.hindrance in (WhyNot.CANONICAL, WhyNot.NOINDEX) and address.page and address.page.canonical:
            original = site.named(address.page.canonical)
            if original is address or site.links.is_ignored(address.page.canonical):
                continue
            if (
                original
                and site.links.judge(original.url).verdict is not Verdict.UNVERIFIED
                and (fault := _fault_of(original))
            ):
                yield Finding(address.url, f"its canonical {original.url} {fault}")
            else:
                unknown += not (original and original.entry.status)
    if unknown:
        yield Gap(f"the canonical URL of {count(unknown, 'page')} was not requested; --check does that")


def _sitemap_gap(site: Site) -> Gap | None:
    why = site.why_sitemaps_unknown or ("" if site.sitemap_of else "no sitemap lists a page of this site")
    return Gap(why) if why else None


@rule(
    Severity.WARNING,
    "Sitemap entries that cannot be indexed",
    why="Search engines trust a sitemap less when it lists what is dead, moved or hidden.",
    advice="List only pages that answer 200, under their canonical URL.",
)
def sitemap_bad(site: Site) -> Yield:
    for number, sitemap in site.sitemap_of.items():
        if fault := _fault_of(site.addresses[number]):
            yield Finding(site.addresses[number].url, f"it {fault}", [sitemap])
    yield from filter(None, [_sitemap_gap(site)])


@rule(
    Severity.WARNING,
    "Pages that the sitemap lacks",
    why="Search engines hear later of these pages and of their changes.",
    advice="Add them to the sitemap, or mark them noindex if they are not meant to be found.",
)
def sitemap_missing(site: Site) -> Yield:
    if gap := _sitemap_gap(site):
        return [gap]
    unlisted = (address.url for address, _ in site.indexable if address.number not in site.sitemap_of)
    return (Finding(url) for url in unlisted if not _LATER_PAGE.search(url))


@rule(
    Severity.WARNING,
    "Translations that do not link back",
    why="Search engines ignore an hreflang link unless the other page returns it.",
    advice="Let every language of a page name all the others, and itself.",
)
def hreflang_unreturned(site: Site) -> Yield:
    ends = {url: site.end_of(site.as_here(url)) for url in site.held_alternates}
    numbers = {url: end.number for url, end in ends.items() if end}
    named = {page.number: set(map(numbers.get, urls)) for page in site.pages if (urls := alternates(page))}
    for address, _ in site.indexable:
        others = [other for url in alternates(address) if (other := ends[url]) and other.page]
        if silent := {other.url: None for other in others if address.number not in named.get(other.number, ())}:
            yield Finding(address.url, "not named in return by " + " ".join(silent))
    if unread := sum(not (end and (end.page or end.why_not is WhyNot.ERROR)) for end in ends.values()):
        yield Gap(f"{count(unread, 'translation')} on other hosts or outside the crawl were not read")


@rule(
    Severity.WARNING,
    "Invalid hreflang codes",
    why="Search engines ignore a translation whose language they cannot read.",
    advice="Write a language and, if needed, a region: de, en-GB, zh-Hant, or x-default.",
)
def hreflang_invalid(site: Site) -> Yield:
    for address, _ in site.indexable:
        if wrong := [
            code
            for code in "\n".join(alternates(address).values()).splitlines()
            if not _LANGUAGE.fullmatch(code.strip())
        ]:
            yield Finding(address.url, ", ".join(wrong))
