"""Rules about what keeps pages out of search, and about sitemaps."""

from sitetrail.audit.gaps import Gap
from sitetrail.audit.indexing import WhyNot, robots_rules
from sitetrail.audit.links import Verdict
from sitetrail.audit.pagination import is_later_page
from sitetrail.audit.rule import Faults, Judges, PageFault, UrlFault, rule
from sitetrail.audit.site import Site, SiteUrl
from sitetrail.domain import without_query
from sitetrail.model.answers import Kind
from sitetrail.model.outcomes import Severity, Status


def obstacle(site: Site, address: SiteUrl) -> str:
    """What keeps it out of search, in words that follow its name. Empty if nothing does, or if that is not known."""
    entry, page = address.entry, address.page
    match address.hindrance:
        case WhyNot.ROBOTS:
            return "is forbidden by robots.txt"
        case WhyNot.NOINDEX:
            return "is noindex"
        case WhyNot.CANONICAL if page:
            return f"names {page.canonical} as its canonical"
        case WhyNot.REDIRECT:
            hop = site.chains.hop_from(address.url)
            return f"redirects to {hop.location}" if hop else "redirects"
        case WhyNot.ERROR if entry.status == "200":
            return "is the 404 page"
        case WhyNot.ERROR if entry.status == Status.TOO_MANY_REDIRECTS:
            return "redirects without end"
        case WhyNot.ERROR if site.links.judge(address.url).verdict is not Verdict.UNVERIFIED:
            return f"answers {entry.status}"
    return ""


def _kind_of_view(url: str) -> str:
    """The names of its parameters. One setting hides all ?replytocom= views of a blog, and so they are one finding."""
    query = url.partition("?")[2]
    return "&".join(sorted(pair.partition("=")[0] for pair in query.split("&")))


def _gap_without_robots_txt(site: Site) -> list[Gap]:
    if site.origin in site.crawl.notes.site.robots_txt:
        return []
    return [Gap("robots.txt was not read, or an earlier release did not save it")]


@rule(
    Severity.ERROR,
    "The whole site is hidden from Google by noindex",
    why="That takes a live site out of search. The other rules judge its pages as if it were lifted.",
    advice="Remove noindex from the template or the server's headers. On a staging site, ignore this rule.",
    judges=Judges.THE_SITE,
)
def site_noindex(site: Site) -> Faults:
    if site.home and site.disasters.noindex:
        said = robots_rules(site.home.entry, site.home.page) or "noindex"
        yield UrlFault(site.home.url, f'its pages say "{said}"', site.disasters.noindex)


@rule(
    Severity.ERROR,
    "robots.txt shuts Google out of the whole site",
    why="That takes a live site out of search. The other rules judge its pages as if it were lifted.",
    advice="Remove the Disallow line from robots.txt. On a staging site, ignore this rule.",
    judges=Judges.THE_SITE,
    blames_template=False,
)
def site_disallowed(site: Site) -> Faults:
    if site.disasters.disallowed:
        yield UrlFault(f"{site.origin}/robots.txt", "it forbids the pages to Googlebot", site.disasters.disallowed)
    yield from _gap_without_robots_txt(site)


@rule(
    Severity.NOTE,
    "Pages that are hidden from Google",
    why="They say noindex, which asks Google to leave them out.",
    advice="Make sure that none of them should be found.",
    judges=Judges.ALL_PAGES,
)
def page_noindex(site: Site) -> Faults:
    for address in site.pages:
        if address.hindrance is WhyNot.NOINDEX:
            said = robots_rules(address.entry, address.page) or "noindex"
            yield PageFault(address.url, f'it says "{said}"', _kind_of_view(address.url), "its pages say noindex")


@rule(
    Severity.NOTE,
    "Pages that robots.txt forbids",
    why="Google does not read them.",
    advice="Make sure that none of them should be found.",
    judges=Judges.ALL_PAGES,
    blames_template=False,
)
def page_disallowed(site: Site) -> Faults:
    for address in site.pages:
        if address.hindrance is WhyNot.ROBOTS:
            yield PageFault(address.url, cause=_kind_of_view(address.url), symptom="its pages are forbidden")


@rule(
    Severity.WARNING,
    "Styles and scripts that robots.txt forbids",
    why="Google draws a page before it judges it, and without these it sees a broken or empty one.",
    advice="Allow them in robots.txt.",
    blames_template=False,
)
def asset_disallowed(site: Site) -> Faults:
    yield from _gap_without_robots_txt(site)
    if site.disasters.disallowed:
        return
    forbidden = _forbidden_styles_and_scripts(site)
    holders = site.holders({url: url for url in forbidden}, site.held_assets.values())
    for sheet, holds in site.links.read_sheets.items():
        for url, kind in holds.items():
            if kind is Kind.STYLESHEET and site.indexing.forbids(url):
                forbidden.setdefault(url, f"a style sheet that {sheet} imports")
                holders.setdefault(url, []).extend(site.holders({sheet: sheet}).get(sheet, []))
    for url, name in forbidden.items():
        if pages := [page for page in dict.fromkeys(holders[url]) if page in site.indexable_urls]:
            yield UrlFault(url, name, pages)


def _forbidden_styles_and_scripts(site: Site) -> dict[str, str]:
    """Of those that pages load or preload, each with what it is."""
    names = dict.fromkeys(site.held_assets[Kind.STYLESHEET].numbers, "a style sheet")
    names.update(dict.fromkeys(site.held_assets[Kind.SCRIPT].numbers, "a script"))
    for url in site.held_assets[Kind.ASSET].numbers:
        path = without_query(url)
        if path.endswith(".css"):
            names.setdefault(url, "a style sheet")
        elif path.endswith((".js", ".mjs")):
            names.setdefault(url, "a script")
    return {url: name for url, name in names.items() if site.indexing.forbids(url)}


def _sitemap_gaps(site: Site) -> list[Gap]:
    if site.sitemaps_gap:
        return [site.sitemaps_gap]
    return [] if site.sitemap_of else [Gap("no sitemap lists a page of this site")]


@rule(
    Severity.WARNING,
    "Sitemap entries that cannot be indexed",
    why="Search engines trust a sitemap less when it lists what is dead, moved or hidden.",
    advice="List only pages that work and are meant to be found, each under its final address.",
    needs_answers=True,
)
def sitemap_bad(site: Site) -> Faults:
    for number, sitemap in site.sitemap_of.items():
        address = site.addresses[number]
        if address.hindrance and (why := obstacle(site, address)):
            yield UrlFault(address.url, f"it {why}", [sitemap])
    yield from _sitemap_gaps(site)


@rule(
    Severity.WARNING,
    "Pages that the sitemap lacks",
    why="Search engines hear later of these pages and of their changes.",
    advice="Add them to the sitemap, or mark them noindex if they are not meant to be found.",
    blames_template=False,
)
def sitemap_missing(site: Site) -> Faults:
    if gaps := _sitemap_gaps(site):
        yield from gaps
        return
    for address, _ in site.indexable:
        if address.number not in site.sitemap_of and not is_later_page(address.url):
            yield PageFault(address.url, symptom="the pages of this folder are not listed")
