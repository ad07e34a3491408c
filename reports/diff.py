"""What has changed between two passes, judged by content and not by what the server claims."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

from audit.links import Links
from domain import identity
from model.outcomes import State
from model.schema import Record
from model.words import count
from reports.broken import grouped
from reports.plain_text import squeezed
from storage.crawl import Crawl
from storage.lines import Index

Diff = dict[str, list[dict[str, Any]]]
_EXCERPT = 160
_SIGNS = (("-", "before"), ("+", "after"))


class Snapshot(NamedTuple):
    url: str
    status: str
    redirect: str
    order: int
    title: str = ""
    read: str = ""
    digest: str = ""

    def brief(self) -> dict[str, Any]:
        return {"url": self.url, "status": _number(self.status), "title": self.title}


def _number(status: str) -> int | str:
    return int(status) if status.isdigit() else status


def _snapshots(crawl: Crawl) -> dict[str, Snapshot]:
    pages = {o.order: (o.title, o.read, o.digest) for o in crawl.outlines()}
    return {
        identity(e.url): Snapshot(e.url, e.status, e.location if e.redirects else "", e.order, *pages.get(e.order, ()))
        for e in crawl.entries()
        if e.state in (State.CRAWLED, State.FAILED) or (e.status and e.state == State.QUEUED)
    }


def diff(earlier: Crawl, later: Crawl) -> Diff:
    before, after = _snapshots(earlier), _snapshots(later)
    with (
        closing(earlier.record_index()) as old_pages,
        closing(later.record_index()) as new_pages,
    ):
        pairs = ((before[key], page) for key, page in after.items() if key in before)
        changes = ((new.url, _changes(old, new, old_pages, new_pages)) for old, new in pairs)
        changed = [{"url": url, "changes": what} for url, what in changes if what]
    result = {
        "added": [page.brief() for key, page in after.items() if key not in before],
        "removed": [page.brief() for key, page in before.items() if key not in after],
        "changed": changed,
    }
    broken = grouped(Links(later).broken())
    for finding in Links(earlier).broken() if broken else ():
        broken.pop(finding.url, None)
    if broken:
        result["newly_broken"] = [
            {"url": url, "status": _number(group.first[0].status), "found_on": [f.found_on for f in group.first]}
            for url, group in broken.items()
        ]
    return result


def _changes(old: Snapshot, new: Snapshot, old_pages: Index[Record], new_pages: Index[Record]) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    if old.status and old.status != new.status:
        changes["status"] = {"before": _number(old.status), "after": _number(new.status)}
    if old.status and old.redirect != new.redirect:
        changes["redirect"] = {"before": old.redirect or None, "after": new.redirect or None}
    if old.order and new.order and old.title != new.title:
        changes["title"] = {"before": old.title, "after": new.title}
    if old.order and new.order and old.read == new.read and old.digest != new.digest:
        texts = old_pages.get(old.order), new_pages.get(new.order)
        was, now = (Counter(record.text.splitlines() if record and all(texts) else ()) for record in texts)
        changes["text"] = {
            "before": next(iter(was - now), "")[:_EXCERPT],
            "after": next(iter(now - was), "")[:_EXCERPT],
        }
        changes["text"] |= {"lines_removed": (was - now).total(), "lines_added": (now - was).total()}
    return changes


def in_words(result: Diff) -> Iterator[str]:
    yield ", ".join(f"{len(items):,} {kind.replace('_', ' ')}" for kind, items in result.items())
    for kind, sign in (("added", "+"), ("removed", "-")):
        yield from (f"{sign} {page['url']}  {page['status']}  {page['title']}".rstrip() for page in result[kind])
    for page in result["changed"]:
        yield f"~ {page['url']}"
        for what, change in page["changes"].items():
            yield from _change_in_words(what, change)
    for link in result.get("newly_broken", ()):
        yield f"! {link['url']}  {link['status']}"
        yield from (f"    on {page}" for page in link["found_on"])


def _change_in_words(what: str, change: dict[str, Any]) -> Iterator[str]:
    if what != "text":
        yield f"    {what}: {change['before'] or 'none'} -> {change['after'] or 'none'}"
    elif change["lines_removed"] or change["lines_added"]:
        yield f"    text: {count(change['lines_removed'], 'line')} removed, {change['lines_added']:,} added"
        yield from (f"      {sign} {squeezed(change[key])}" for sign, key in _SIGNS if change[key])
    else:
        yield "    text changed"
