"""Rules about canonical URLs."""

from sitetrail.audit.disasters import is_same_page
from sitetrail.audit.gaps import Gap
from sitetrail.audit.indexing import WhyNot
from sitetrail.audit.pagination import is_first_page
from sitetrail.audit.rule import Faults, Judges, PageFault, UrlFault, gap_if_old, rule
from sitetrail.audit.rules.indexing import obstacle
from sitetrail.audit.site import Site
from sitetrail.model.outcomes import Severity
from sitetrail.model.pages import Outline
from sitetrail.model.words import count

_SYMPTOMS = {
    WhyNot.ROBOTS: "are forbidden by robots.txt",
    WhyNot.ERROR: "are dead",
    WhyNot.REDIRECT: "redirect",
    WhyNot.NOINDEX: "are noindex",
    WhyNot.CANONICAL: "name yet another",
}


@rule(
    Severity.ERROR,
    "The site's canonical URLs name another host",
    why="Each page asks Google to show another site in its place. The other rules judge it as if it did not.",
    advice="Correct the base URL in the site's settings. On a staging site, ignore this rule.",
    judges=Judges.THE_SITE,
)
def site_canonical(site: Site) -> Faults:
    if site.home and site.published_at:
        yield UrlFault(site.home.url, f"its pages name {site.published_at}", site.disasters.naming_another_host)


@rule(
    Severity.ERROR,
    "Every page names the home page as its canonical URL",
    why="That asks Google to show the home page alone. The other rules judge the pages as if they named themselves.",
    advice="Let the template write each page's own address.",
    judges=Judges.THE_SITE,
)
def site_canonical_home(site: Site) -> Faults:
    if site.home and site.disasters.naming_home:
        yield UrlFault(site.home.url, "the other pages say that they are copies of it", site.disasters.naming_home)


@rule(
    Severity.WARNING,
    "Pages that name the home page as their canonical URL",
    why="They have content of their own, and ask Google to drop it.",
    advice="Let each name itself.",
    judges=Judges.ALL_PAGES,
)
def canonical_home(site: Site) -> Faults:
    home = site.home.page if site.home else None
    for address, page in site.html_pages:
        is_suspect = address.hindrance is WhyNot.CANONICAL and site.disasters.names_home(page)
        if is_suspect and home and not is_same_page(page, home) and not _names_first_page(site, page):
            yield PageFault(address.url, f"it names {page.canonical}", symptom="its pages name the home page")


@rule(
    Severity.ERROR,
    "Canonical URLs that cannot be indexed",
    why="The page asks Google to show another in its place that is dead, moved or hidden, so neither may be found.",
    advice="Name the page itself, or the address at which its original answers.",
    judges=Judges.ALL_PAGES,
)
def canonical_bad(site: Site) -> Faults:
    unknown = 0
    for address, page in site.html_pages:
        if address.hindrance not in (WhyNot.CANONICAL, WhyNot.NOINDEX) or not page.canonical:
            continue
        original = site.named(page.canonical)
        if original is address or site.links.is_ignored(page.canonical):
            continue
        if address.hindrance is WhyNot.NOINDEX and original and original.hindrance is WhyNot.NOINDEX:
            continue  # a copy of a hidden page, which is hidden too
        if original and original.hindrance and (why := obstacle(site, original)):
            symptom = f"the canonical URLs of its pages {_SYMPTOMS[original.hindrance]}"
            yield PageFault(address.url, f"its canonical {original.url} {why}", original.url, symptom)
        elif not (original and original.entry.status):
            unknown += 1
    if unknown:
        yield Gap(f"the canonical URL of {count(unknown, 'page')} was not requested", "crawl with --check")


@rule(
    Severity.WARNING,
    "Canonical links outside the head",
    why="Google ignores them. The head ends at the first tag that has no place in it, such as an <img> or a <div>.",
    advice="Move the link up in the head, before any such tag.",
    judges=Judges.ALL_PAGES,
)
def canonical_outside_head(site: Site) -> Faults:
    for address, page in site.html_pages:
        if page.signals and page.signals.stray_canonical:
            detail = f"it names {page.signals.stray_canonical} in its body"
            yield PageFault(address.url, detail, symptom="its pages have the link in their body")
    yield from gap_if_old(site)


@rule(
    Severity.WARNING,
    "Canonical links that disagree",
    why="The page names several addresses for Google to show, and Google then ignores them all.",
    advice="Keep one. Often the theme and a plugin each write their own, or the server adds a Link header.",
    judges=Judges.ALL_PAGES,
)
def canonical_conflict(site: Site) -> Faults:
    for address, page in site.html_pages:
        if page.signals and page.signals.rival_canonicals:
            detail = "it names " + " and ".join(page.signals.rival_canonicals[:3])
            yield PageFault(address.url, detail, symptom="each of its pages names several")
    yield from gap_if_old(site)


def _names_first_page(site: Site, page: Outline) -> bool:
    return bool(page.canonical and is_first_page(site.as_here(page.canonical), of=page.url))


@rule(
    Severity.WARNING,
    "Later pages of a list that name the first as their canonical URL",
    why="They are no copies of it, and Google may miss whatever only they link to.",
    advice="Let each page of the list name itself.",
    judges=Judges.ALL_PAGES,
)
def canonical_paginated(site: Site) -> Faults:
    for address, page in site.html_pages:
        if address.hindrance is WhyNot.CANONICAL and page.canonical and _names_first_page(site, page):
            first = site.named(page.canonical)
            is_copy = first and first.page and first.page.digest == page.digest  # the site ignores the number
            if not is_copy:
                yield PageFault(address.url, f"it names {page.canonical}", cause=page.canonical)
