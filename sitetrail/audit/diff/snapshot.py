"""What is compared of one pass. It is small, so that only one `Site` has to be in memory at a time."""

import zlib
from collections.abc import Callable
from datetime import datetime

from msgspec import Raw, Struct, field

from sitetrail.audit.findings import RuleFaults
from sitetrail.audit.ignoring import Ignored
from sitetrail.audit.indexing import WhyNot, robots_rules
from sitetrail.audit.rule import Fault, PageFault, UrlFault
from sitetrail.audit.site import Site, SiteUrl
from sitetrail.domain import folder_of, identity, origin, target
from sitetrail.model.outcomes import Reason, State
from sitetrail.model.pages import Outline
from sitetrail.storage import files, lines
from sitetrail.storage.crawl import Crawl


class Renaming(Struct, frozen=True):
    """Gives the URLs of one site the names that they have on another, so that two folders compare by path."""

    old_root: str = ""
    new_root: str = ""

    @classmethod
    def between(cls, earlier: Crawl, later: Crawl) -> "Renaming":
        if earlier.settings.seed == later.settings.seed:
            return cls()
        # If one seed is /docs/v1/ and the other /v2/, those folders stand for each other.
        old, new = folder_of(earlier.settings.seed), folder_of(later.settings.seed)
        old_path, new_path = target(old), target(new)
        if old_path == new_path:
            old_path = new_path = "/"
        return cls(
            origin(earlier.notes.site.home or old) + old_path,
            origin(later.notes.site.home or new) + new_path,
        )

    def __call__(self, url: str) -> str:
        if self.old_root and url.startswith(self.old_root):
            return self.new_root + url.removeprefix(self.old_root)
        return url


class PageState(Struct, gc=False):
    """One URL of the site."""

    url: str
    status: str
    reason: Reason | None  # why it was not fetched
    was_fetched: bool
    redirect: str
    why_not: WhyNot | None  # None if Google may index it
    robots: str
    is_listed: bool  # in a sitemap
    languages: list[str]  # its hreflang codes
    page: Outline | None
    markdown: int | None  # a checksum


class Snapshot(Struct):
    date: datetime | None
    pages: dict[str, PageState]  # by identity
    rules: dict[str, RuleFaults]
    read: int  # pages
    robots_txt: str | None  # None if it is not known
    sitemaps: list[str]  # that list pages
    sitemap_errors: dict[str, str]
    knows_headers: bool  # of files that are no pages


def snapshot_of(site: Site, rules: dict[str, RuleFaults], rename: Renaming) -> Snapshot:
    """For the later of two folders, `rename` only reaches what it says about the earlier one's host."""
    notes = site.crawl.notes
    as_if_live, checksums = _disasters_are_meant(site), markdown_checksums(site.crawl, rename)

    def state_of(address: SiteUrl) -> PageState:
        entry, page = address.entry, address.page
        hop = site.chains.hop_from(address.url) if entry.location or (page and page.forwards) else None
        return PageState(
            url=address.url,
            status=entry.status,
            reason=entry.reason,
            was_fetched=entry.state in (State.CRAWLED, State.FAILED) or (bool(entry.status) and not entry.reason),
            redirect=hop.location if hop else "",
            why_not=address.hindrance if as_if_live else address.why_not,
            robots=robots_rules(entry, page),
            is_listed=address.number in site.sitemap_of,
            languages=[code for code, _ in site.hreflang.get(address.number, ())],
            page=page,
            markdown=checksums.get(entry.record_id),
        )

    return Snapshot(
        date=site.crawl.date,
        pages={identity(address.url): state_of(address) for address in site.pages},
        rules=rules,
        read=site.read,
        robots_txt=notes.site.robots_txt.get(site.origin),
        sitemaps=list(dict.fromkeys(site.sitemap_of.values())),
        sitemap_errors=dict(notes.sitemaps.errors),
        knows_headers=notes.started_at is not None,
    )


def rename_urls(snapshot: Snapshot, rename: Renaming) -> None:
    if not rename.old_root:
        return
    for state in snapshot.pages.values():
        state.url = rename(state.url)
    snapshot.pages = {identity(state.url): state for state in snapshot.pages.values()}
    snapshot.sitemaps = list(map(rename, snapshot.sitemaps))
    snapshot.sitemap_errors = {rename(url): error for url, error in snapshot.sitemap_errors.items()}
    if snapshot.robots_txt:
        snapshot.robots_txt = snapshot.robots_txt.replace(rename.old_root, rename.new_root)
    for faults, _ in snapshot.rules.values():
        faults[:] = [_renamed(fault, rename) for fault in faults]


def _renamed(fault: Fault, rename: Callable[[str], str]) -> Fault:
    if isinstance(fault, PageFault):
        return fault._replace(url=rename(fault.url), other=rename(fault.other))
    return UrlFault(rename(fault.url), fault.detail, list(map(rename, fault.found_on)))


def _disasters_are_meant(site: Site) -> bool:
    """Whether the user has switched off the rule of each, as one does for a staging site."""
    disasters, ignored = site.disasters, Ignored(site.crawl.settings).rules
    pages_of = {
        "site-noindex": disasters.noindex,
        "site-disallowed": disasters.disallowed,
        "site-canonical": disasters.naming_another_host,
        "site-canonical-home": disasters.naming_home,
    }
    return all(name in ignored for name, pages in pages_of.items() if pages)


class _Markdown(Struct, gc=False):
    record_id: int = field(name="order")
    markdown: Raw = Raw()


def markdown_checksums(crawl: Crawl, rename: Renaming) -> dict[int, int]:
    """By record id. The Markdown is not decoded."""
    if not crawl.settings.markdown:
        return {}
    old_root, new_root = rename.old_root.encode(), rename.new_root.encode()
    checksums = {}
    for record in lines.read(crawl.path(files.PAGES), _Markdown):
        if markdown := bytes(record.markdown):
            checksums[record.record_id] = zlib.crc32(markdown.replace(old_root, new_root) if old_root else markdown)
    return checksums
