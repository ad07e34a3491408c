"""Rules about how pages are reached."""

from sitetrail.audit.gaps import Gap
from sitetrail.audit.rule import Faults, Judges, PageFault, UrlFault, rule
from sitetrail.audit.site import Site
from sitetrail.detect.endless import tally
from sitetrail.model.outcomes import Reason, Severity
from sitetrail.model.words import count

_DEEP = 5  # clicks


@rule(
    Severity.WARNING,
    "Orphan pages",
    why="No path of links leads there from the home page, so visitors miss them and search engines rank them low.",
    advice="Link to them from a related page, or remove them.",
    blames_template=False,
)
def orphan(site: Site) -> Faults:
    if site.why_partial or any(page.entry.reason is Reason.DEPTH for page in site.pages):
        yield Gap(
            "pages that were not read may link to any other", "resume it" if site.why_partial else "lift --max-depth"
        )
        return
    if not site.sitemap_of and not site.crawl.settings.source.lists_its_pages:
        yield Gap("with no sitemap, a page that nothing links to is not found")
    for address, _ in site.indexable:
        if not (site.reached[address.number] or address.is_search):
            detail = "only other orphans link to it" if site.graph.inlinks[address.number] else "nothing links to it"
            yield PageFault(address.url, detail, symptom="no path leads to the pages of this folder")


@rule(
    Severity.NOTE,
    "Pages deep in the site",
    why=f"Few visitors click {_DEEP} times, and search engines come by less often.",
    advice="Link to the ones that matter from a page nearer to the home page.",
    blames_template=False,
)
def page_deep(site: Site) -> Faults:
    symptom = f"its pages are {_DEEP} clicks or more from the home page"
    for address, _ in site.indexable:
        depth = site.depths[address.number]
        if depth >= _DEEP:
            yield PageFault(address.url, f"{depth} clicks from the home page", symptom=symptom)


@rule(
    Severity.NOTE,
    "Families of addresses that were cut",
    why="Calendars and filters make addresses without end, and search engines waste their visits on them too.",
    advice="Disallow them in robots.txt, or stop linking to empty ones.",
    judges=Judges.ALL_PAGES,
)
def family_cut(site: Site) -> Faults:
    cut = (page.url for page in site.pages if page.entry.reason in (Reason.ENDLESS, Reason.TRAP))
    for name, size, example in tally(cut):
        address = site.at(example)
        yield UrlFault(example, f"{name}: {count(size, 'URL')} left", [address.entry.found_on] if address else [])
