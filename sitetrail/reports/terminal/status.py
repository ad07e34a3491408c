"""How far a crawl has come. It is read from the lists and the journal, never from the page records."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import filterfalse, islice
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from sitetrail.detect.endless import tally
from sitetrail.domain import web_url
from sitetrail.model.notes import CheckState, Notes, SitemapNotes, Work
from sitetrail.model.outcomes import Reason
from sitetrail.model.settings import MEGABYTE, Settings
from sitetrail.model.words import count
from sitetrail.network.pacing import delay_of
from sitetrail.reports.terminal.actions import action_rows, skipped_shapes
from sitetrail.storage import files, passes
from sitetrail.storage.crawl import Crawl
from sitetrail.storage.lock import is_in_use

_SHOWN = 5
_TAIL_BYTES = 1 << 16
_REMEDIES: dict[str, str] = {
    Reason.ROBOTS: "robots.txt forbids it; if the site is yours, --refresh --ignore-robots lets it through",
    Reason.EXCLUDED: "--exclude covers it; --refresh with a narrower --exclude lets it through",
    Reason.BLOCKED: "its address is not public; --refresh --allow-private lets it through, unless it is link-local",
    Reason.TOO_LARGE: "it is too large; --refresh with a higher --max-page-mb lets it through",
    Reason.REMOVED: "it was removed from the queue by hand; a line in queue.txt lets it through",
    Reason.NOT_ARCHIVED: "the archive has no answer for it; a crawl with --render --warc keeps one",
    Reason.ACTION: "it may change something, and so is never sent",
}


def _lines(path: Path) -> Iterator[str]:
    return (line for _, line in files.read_lines(path))


def _reasons(path: Path) -> dict[str, str]:
    return {url: reason for url, _, reason in (line.partition("\t") for line in _lines(path))}


def _last_errors(path: Path) -> list[str]:
    if not path.exists():
        return []
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        return file.read().decode(errors="replace").splitlines()[-_SHOWN:]


def status_of_folder(folder: Path, settings: Settings) -> dict[str, Any]:
    """Of the pass that a run would go on with."""
    crawl = Crawl(passes.current(folder), settings, running=is_in_use(folder))
    return status(crawl, is_refresh=crawl.folder != folder)


def status(crawl: Crawl, *, is_refresh: bool = False, work: Work | None = None) -> dict[str, Any]:
    """`work` is one run's. Without it, the figures are those of all runs of this pass."""
    folder, settings, notes, running = crawl.folder, crawl.settings, crawl.notes, crawl.running
    work = work or notes.work
    # In the order that URLs move, so that one which moves meanwhile is not missed.
    queue = dict.fromkeys(_lines(folder / files.QUEUE))
    failed, skipped, crawled = _reasons(folder / files.FAILED), _reasons(folder / files.SKIPPED), 0
    for crawled, url in enumerate(_lines(folder / files.CRAWLED), 1):  # noqa: B007
        if url in queue or url in failed or url in skipped:
            for others in (queue, failed, skipped):
                others.pop(url, None)
    if not notes.ending:  # the queue has stale lines; after a clean stop, a URL in both was queued by hand
        queue = dict.fromkeys(filterfalse((failed | skipped).__contains__, queue))
    failed, skipped = ({url: why for url, why in urls.items() if url not in queue} for urls in (failed, skipped))
    endless = (url for url, reason in skipped.items() if reason == Reason.ENDLESS and web_url(url))
    why_partial = _why_partial(notes, running=running, queued=len(queue), failed=len(failed))
    return {
        "seed": settings.seed,
        "running": running,
        "refreshing": is_refresh,
        "partial": why_partial is not None,
        "why": why_partial,
        "discovered": crawled + len(queue) + len(failed) + len(skipped),
        "crawled": crawled,
        "queued": len(queue),
        "failed": len(failed),
        "skipped": len(skipped),
        "skipped_by_reason": dict(Counter(skipped.values()).most_common()),
        "endless": [{"family": name, "urls": size, "example": url} for name, size, url in tally(endless)],
        "actions": skipped_shapes((url for url, why in skipped.items() if why == Reason.ACTION), notes.site.bounced),
        "not_loaded": [asdict(miss) for miss in notes.site.misses.values()],
        "cut_feeds": {"pages": notes.site.cut_feeds, "example": notes.site.first_cut_feed or None},
        "duplicates": notes.site.duplicates,
        "requests": work.requests,
        "retries": work.retries,
        "bytes": work.bytes,
        "seconds": round(work.seconds, 1),
        "sitemaps": _sitemaps(notes.sitemaps),
        "pace": _pace(work, settings),
        "next": list(islice(queue, _SHOWN)),
        "last_errors": _last_errors(folder / files.ERRORS),
    }


def _why_partial(notes: Notes, *, running: bool, queued: int, failed: int) -> str | None:
    if running:
        return "the crawl is running"
    if notes.finished and not queued:
        unfinished_check = "the check of its links was stopped" if notes.check is CheckState.UNFINISHED else None
        return f"{count(failed, 'URL')} failed" if failed else unfinished_check
    if notes.finished:
        return "URLs were queued by hand"
    return notes.ending or ("the last run was killed, or could not write" if notes.options_hash else "it has not run")


def _sitemaps(notes: SitemapNotes) -> dict[str, Any]:
    return {
        "read": sum(map(bool, notes.read.values())),
        "urls": sum(notes.read.values()),
        "errors": notes.errors,
    }


def _pace(work: Work, settings: Settings) -> dict[str, Any]:
    delay = delay_of(settings)
    limits = [settings.rate, delay and settings.workers / delay, work.crawl_delay and 1 / work.crawl_delay]
    return {
        "workers": settings.workers,
        "delay": delay,
        "rate": settings.rate,
        "crawl_delay": work.crawl_delay or None,
        "configured": min(filter(None, limits), default=None),
        "effective": round(work.requests / work.seconds, 2) if work.seconds else 0,
        "slowdowns": work.slowdowns,
    }


def figures(status: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The lines that `status` and the summary of a run have in common."""
    reasons = ", ".join(f"{number:,} {reason}" for reason, number in status["skipped_by_reason"].items())
    states = ", ".join(f"{status[state]:,} {state}" for state in ("crawled", "queued", "failed", "skipped"))
    yield "URLs", f"{status['discovered']:,} discovered: {states}" + (f" ({reasons})" if reasons else "")
    for number, cut in enumerate(status["endless"]):
        yield (
            "" if number else "Endless",
            f"{cut['family']}: {count(cut['urls'], 'URL')} left, such as {cut['example']}",
        )
    if status["endless"]:
        yield "", "these had stopped giving anything new; --follow all fetches them"
    yield from action_rows(status["actions"])
    yield from _what_scripts_lack(status)
    work = count(status["requests"], "request"), count(status["retries"], "retry", "retries")
    size, repeats = f"{status['bytes'] / MEGABYTE:,.1f} MB", count(status["duplicates"], "duplicate link")
    yield "Work", f"{', '.join(work)}, {size} in {status['seconds']:,} s; {repeats}"
    yield "Pace", _pace_in_words(status["pace"])
    sitemaps = status["sitemaps"]
    if sitemaps["read"] or sitemaps["errors"]:
        urls, errors = count(sitemaps["urls"], "URL"), count(len(sitemaps["errors"]), "error")
        yield "Sitemaps", f"{sitemaps['read']:,} read, with {urls}; {errors}"
        yield from (("", f"{url}: {error}") for url, error in list(sitemaps["errors"].items())[:_SHOWN])


def _what_scripts_lack(status: dict[str, Any]) -> Iterator[tuple[str, str]]:
    shown: Counter[str] = Counter()
    for miss in sorted(status["not_loaded"], key=lambda miss: -miss["pages"]):
        kind = miss["why"] if miss["why"] in _REMEDIES else ""
        shown[kind] += 1
        if shown[kind] <= _SHOWN:
            why = _REMEDIES.get(kind) or f"it gave {miss['why']}; --refresh tries again"
            label = "Scripts" if shown.total() == 1 else ""
            yield label, f"{count(miss['pages'], 'page')} did without {miss['url']}: {why}"
    if max(shown.values(), default=0) > _SHOWN:
        yield "", f"and others: see not_loaded in {files.PAGES}"
    if (cut := status["cut_feeds"])["pages"]:
        yield "Feeds", f"{count(cut['pages'], 'page')} kept loading more and had to be cut, such as {cut['example']}"


def _pace_in_words(pace: dict[str, Any]) -> str:
    rules = [count(pace["workers"], "worker"), f"delay {pace['delay']:g} s"]
    rules += [
        f"{label} {pace[key]:g}" for key, label in (("rate", "rate"), ("crawl_delay", "Crawl-delay")) if pace[key]
    ]
    limit = f"at most {pace['configured']:.3g}" if pace["configured"] else "no limit"
    slowed = f"; slowed down {count(pace['slowdowns'], 'time')} for the host" if pace["slowdowns"] else ""
    return f"effective {pace['effective']:,.1f} requests a second; configured {limit} ({', '.join(rules)}){slowed}"


def aligned(rows: Iterable[tuple[str, str]]) -> str:
    return "\n".join(f"  {label:<10}{text}" for label, text in rows)


def in_words(status: dict[str, Any]) -> str:
    verdict = f"partial: {status['why']}" if status["partial"] else "complete"
    rows = list(figures(status))
    for label, lines in (("Next", status["next"]), ("Errors", status["last_errors"])):
        rows += [("" if number else label, line) for number, line in enumerate(lines)]
    return f"The {'refresh' if status['refreshing'] else 'crawl'} of {status['seed']} is {verdict}.\n{aligned(rows)}"
