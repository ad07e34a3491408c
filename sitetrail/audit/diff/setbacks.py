"""What has become worse for the site as a whole, and might leave no finding: a deleted sitemap has no faults."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from sitetrail.audit.diff.older_passes import is_old, is_read_otherwise
from sitetrail.audit.diff.snapshot import PageState, Snapshot
from sitetrail.audit.indexing import WhyNot
from sitetrail.audit.rules.hreflang import Validity, validity
from sitetrail.audit.site import Site
from sitetrail.model.outcomes import Severity
from sitetrail.model.words import count

_UNLINKED = "unlinked"
_WAYS_OUT_OF_THE_INDEX: dict[str, tuple[Severity, str]] = {
    WhyNot.ROBOTS: (Severity.ERROR, "forbidden by robots.txt"),
    WhyNot.ERROR: (Severity.ERROR, "answering with an error"),
    WhyNot.NOINDEX: (Severity.ERROR, "marked noindex"),
    WhyNot.CANONICAL: (Severity.WARNING, "naming another canonical URL"),
    WhyNot.REDIRECT: (Severity.WARNING, "redirecting"),
    _UNLINKED: (Severity.WARNING, "neither linked nor listed in a sitemap"),
}
_NAMES_SHOWN = 5


class Setback(Struct, frozen=True):
    kind: str  # refresh, robots, error, noindex, canonical, redirect, unlinked, sitemap, structured-data or hreflang
    severity: Severity
    summary: str  # a whole sentence, with its count
    urls: list[str]


def setbacks(earlier: Snapshot, later: Snapshot, site: Site) -> list[Setback]:
    """Errors first. `site` is that of the later pass."""
    pairs = ((old, later.pages.get(key)) for key, old in earlier.pages.items() if old.why_not is None)
    kept = [(old, new) for old, new in pairs if new and new.why_not is None]
    found = [
        *_no_longer_indexable(earlier, later, site),
        *_robots_txt_is_gone(earlier, later, site),
        *_of_sitemaps(earlier, later, site, kept),
        *_lost_structured_data(kept),
        *_lost_translations(kept),
    ]
    return sorted(found, key=lambda setback: setback.severity is not Severity.ERROR)


def _no_longer_indexable(earlier: Snapshot, later: Snapshot, site: Site) -> Iterator[Setback]:
    """A page that this crawl has left out by its own options is not among them."""
    urls: defaultdict[str, list[str]] = defaultdict(list)
    for key, old in earlier.pages.items():
        if old.why_not:
            continue
        new = later.pages.get(key)
        if new is None and site.indexing.forbids(old.url):
            urls[WhyNot.ROBOTS].append(old.url)
        elif new is None and not site.why_partial:
            urls[_UNLINKED].append(old.url)
        elif new and new.why_not and not is_read_otherwise(earlier, old, new):
            urls[new.why_not].append(new.url)
    for kind, (severity, words) in _WAYS_OUT_OF_THE_INDEX.items():
        if urls[kind]:
            summary = f"No longer indexable: {count(len(urls[kind]), 'page')}, now {words}"
            yield Setback(str(kind), severity, summary, urls[kind])


def robots_txt_lines(text: str | None) -> list[str]:
    """Without comments and blank lines."""
    lines = (" ".join(line.partition("#")[0].split()) for line in (text or "").splitlines())
    return [line for line in lines if line]


def _robots_txt_is_gone(earlier: Snapshot, later: Snapshot, site: Site) -> Iterator[Setback]:
    if later.robots_txt is not None and robots_txt_lines(earlier.robots_txt) and not robots_txt_lines(later.robots_txt):
        yield Setback("robots", Severity.WARNING, "robots.txt is gone or empty", [f"{site.origin}/robots.txt"])


def _of_sitemaps(
    earlier: Snapshot, later: Snapshot, site: Site, kept: list[tuple[PageState, PageState]]
) -> Iterator[Setback]:
    if site.crawl.settings.discover == "links" or site.crawl.notes.sitemaps.waiting:
        return
    if earlier.sitemaps and not later.sitemaps:
        errors = [later.sitemap_errors[url] for url in earlier.sitemaps if url in later.sitemap_errors]
        summary = f"The sitemap cannot be read: {errors[0]}" if errors else "The sitemap is gone, or lists no page"
        yield Setback("sitemap", Severity.ERROR, summary, earlier.sitemaps)
        return
    if failing := [url for url in later.sitemap_errors if url not in earlier.sitemap_errors]:
        summary = f"{count(len(failing), 'sitemap')} cannot be read: {later.sitemap_errors[failing[0]]}"
        yield Setback("sitemap", Severity.WARNING, summary, failing)
    if unlisted := [new.url for old, new in kept if old.is_listed and not new.is_listed]:
        yield Setback("sitemap", Severity.WARNING, f"No longer in a sitemap: {count(len(unlisted), 'page')}", unlisted)


def structured_data_of(state: PageState) -> list[str] | None:
    return state.page.signals.structured_data if state.page and state.page.signals else None


def _lost_structured_data(kept: list[tuple[PageState, PageState]]) -> Iterator[Setback]:
    lost = {}
    for old, new in kept:
        before, after = structured_data_of(old), structured_data_of(new)
        if before and after is not None and (types := set(before).difference(after)):
            lost[new.url] = types
    if lost:
        yield Setback("structured-data", Severity.WARNING, _summary_of_loss("Structured data", lost), list(lost))


def _lost_translations(kept: list[tuple[PageState, PageState]]) -> Iterator[Setback]:
    """A code that was invalid, or that has only gained or lost its country, may have been corrected."""
    lost = {}
    for old, new in kept:
        if old.languages == new.languages or is_old(new):
            continue
        codes = {code for code in old.languages if code.lower() not in map(str.lower, new.languages)}
        if len(new.languages) >= len(old.languages):
            languages = set(map(_language_of, new.languages))
            codes = {code for code in codes if validity(code) is Validity.VALID and _language_of(code) not in languages}
        if codes:
            lost[new.url] = codes
    if lost:
        yield Setback("hreflang", Severity.WARNING, _summary_of_loss("hreflang", lost), list(lost))


def _language_of(code: str) -> str:
    return code.lower().partition("-")[0]


def _summary_of_loss(what: str, lost: dict[str, set[str]]) -> str:
    names = sorted(set().union(*lost.values()))
    more = " and more" if len(names) > _NAMES_SHOWN else ""
    return f"{what} is gone from {count(len(lost), 'page')}: {', '.join(names[:_NAMES_SHOWN])}{more}"
