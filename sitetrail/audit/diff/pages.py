"""Which pages were added, removed and changed, judged by their content and not by what the server claims."""

from collections import Counter
from contextlib import ExitStack
from typing import Any

from msgspec import Struct

from sitetrail.audit.diff.older_passes import has_other_canonical, is_old, is_read_otherwise
from sitetrail.audit.diff.records import Records
from sitetrail.audit.diff.setbacks import structured_data_of
from sitetrail.audit.diff.snapshot import PageState, Renaming, Snapshot
from sitetrail.audit.indexing import WhyNot
from sitetrail.audit.site import Site
from sitetrail.model.pages import Outline
from sitetrail.storage.crawl import Crawl

_EXCERPT = 160  # characters of a line


class PageLine(Struct, omit_defaults=True):
    url: str
    status: int | str
    title: str
    why: str = ""  # it is gone


class ChangedPage(Struct):
    url: str
    changes: dict[str, dict[str, Any]]  # by what has changed. Each has "before" and "after"


def added_pages(earlier: Snapshot, later: Snapshot) -> list[PageLine]:
    return [
        _line(new) for key, new in later.pages.items() if new.was_fetched and not _was_fetched(earlier.pages.get(key))
    ]


def removed_pages(earlier: Snapshot, later: Snapshot, site: Site) -> list[PageLine]:
    return [
        _line(old, _why_gone(old.url, later.pages.get(key), site))
        for key, old in earlier.pages.items()
        if old.was_fetched and not _was_fetched(later.pages.get(key))
    ]


def _was_fetched(state: PageState | None) -> bool:
    return state is not None and state.was_fetched


def _line(state: PageState, why: str = "") -> PageLine:
    return PageLine(state.url, as_number(state.status), state.page.title if state.page else "", why)


def as_number(status: str) -> int | str:
    return int(status) if status.isdigit() else status


def _why_gone(url: str, now: PageState | None, site: Site) -> str:
    if now and now.reason:
        return now.reason.meaning
    if site.indexing.forbids(url):
        return "robots.txt forbids it"
    if now or site.why_partial:
        return "the crawl has not come to it"
    return "no page that was read links to it, and no sitemap lists it"


class PageChanges(ExitStack):
    """Reads a page's records only if its text has changed."""

    def __init__(self, earlier: Crawl, later: Crawl, rename: Renaming) -> None:
        super().__init__()
        self._records = [self.enter_context(Records(crawl)) for crawl in (earlier, later)]
        self._rename = rename

    def changed_pages(self, earlier: Snapshot, later: Snapshot) -> list[ChangedPage]:
        """Those that have left the index come first."""
        changed = []
        for key, new in later.pages.items():
            old = earlier.pages.get(key)
            if old is None or old == new or not (old.was_fetched and new.was_fetched):
                continue
            if changes := self._changes(earlier, old, new):
                changed.append(ChangedPage(new.url, changes))
        return sorted(changed, key=_urgency)

    def _changes(self, earlier: Snapshot, old: PageState, new: PageState) -> dict[str, dict[str, Any]]:
        changes: dict[str, dict[str, Any]] = {}
        if old.status:  # else a person has listed it in crawled.txt
            _compare(changes, "status", as_number(old.status), as_number(new.status))
            if old.redirect != new.redirect and not (old.status == new.status and not earlier.knows_headers):
                _compare(changes, "redirect", self._rename(old.redirect) or None, self._rename(new.redirect) or None)
        has_content = old.status == new.status or bool(old.page and new.page)
        if has_content and bool(old.why_not) != bool(new.why_not) and not is_read_otherwise(earlier, old, new):
            changes["indexable"] = {"before": not old.why_not, "after": not new.why_not, "why_not": new.why_not}
        if old.page and new.page:
            self._compare_markup(changes, old, new, old.page, new.page)
            self._compare_text(changes, old, new, old.page, new.page)
        return changes

    def _compare_markup(
        self, changes: dict[str, dict[str, Any]], old: PageState, new: PageState, before: Outline, after: Outline
    ) -> None:
        _compare(changes, "title", before.title, after.title)
        _compare(changes, "description", before.description, after.description)
        if before.h1 or not is_old(old):  # an earlier release did not read a logo's alt text
            _compare(changes, "h1", before.h1, after.h1)
        if not has_other_canonical(old, new):
            canonicals = [url and self._rename(url) for url in (before.canonical, after.canonical)]
            if canonicals[0] != canonicals[1]:
                _compare(changes, "canonical", before.canonical, after.canonical)
        if not (is_old(old) or is_old(new)):
            _compare(changes, "structured_data", structured_data_of(old), structured_data_of(new))
            _compare(changes, "hreflang", sorted(old.languages), sorted(new.languages))

    def _compare_text(
        self, changes: dict[str, dict[str, Any]], old: PageState, new: PageState, before: Outline, after: Outline
    ) -> None:
        """The Markdown may differ where the text does not: in the address of a link, say."""
        if before.read == after.read and before.digest != after.digest:
            field = "text"
        elif None not in (old.markdown, new.markdown) and old.markdown != new.markdown and not is_old(old):
            field = "markdown"
        else:
            return
        records = (self._records[0].get(before.record_id), self._records[1].get(after.record_id))
        was, now = (getattr(record, field) if all(records) else "" for record in records)
        if field == "markdown" and self._rename.old_root:
            was, now = (text.replace(self._rename.old_root, self._rename.new_root) for text in (was, now))
        changes[field] = _changed_lines(was, now)


def _compare(changes: dict[str, dict[str, Any]], name: str, before: object, after: object) -> None:
    if before != after:
        changes[name] = {"before": before, "after": after}


def _changed_lines(was: str, now: str) -> dict[str, Any]:
    lines_before, lines_after = Counter(was.splitlines()), Counter(now.splitlines())
    removed, added = lines_before - lines_after, lines_after - lines_before
    return {
        "before": next(iter(removed), "")[:_EXCERPT],
        "after": next(iter(added), "")[:_EXCERPT],
        "lines_removed": removed.total(),
        "lines_added": added.total(),
    }


def _urgency(page: ChangedPage) -> int:
    why_not = page.changes.get("indexable", {}).get("why_not")
    if why_not is WhyNot.NOINDEX:
        return 0
    return 1 if why_not else 2
