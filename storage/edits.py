"""Opens the lists. They are the truth: where they differ from the ledger, a person has edited them."""

import logging
from collections.abc import Callable

from domain import identity
from model.outcomes import Entry, Lead, Reason, Source, State
from storage import files, ledger, lists
from storage.audit import LOST
from storage.frontier import TYPED, Frontier, placed
from storage.journal import Journal

log = logging.getLogger("sitetrail")

_JUDGED_BY_SCOPE = (Reason.EXCLUDED, Reason.DEPTH, Reason.EXTERNAL)
_JUDGED_BY_FETCHING = (Reason.ROBOTS, Reason.TOO_LARGE, Reason.BLOCKED)
_UNTOLD = Lead(0, Source.LINK, "")
_WARNINGS = 5


class Edits:
    def __init__(self, frontier: Frontier, journal: Journal, deserves_retry: Callable[[Entry], bool]) -> None:
        self._frontier, self._journal, self._deserves_retry = frontier, journal, deserves_retry
        self._scope, self._folder = frontier.scope, journal.folder
        self._crawled = lists.UrlList(self._folder / files.CRAWLED, self._scope)
        self._queue = lists.UrlList(self._folder / files.QUEUE, self._scope)
        self._failed = lists.UrlList(self._folder / files.FAILED, self._scope)
        self._spellings: dict[str, str] = {}
        self._queued: dict[str, str] = {}
        self._failed_urls = {identity(url): url for url in self._failed}
        self._uncrawled = self._warnings = 0
        self.reopened: set[str] = set()  # settled before, and waiting again now

    def apply(self) -> None:
        """Fill the frontier, and stage in the journal whatever has changed."""
        self._read_lists()
        requeued = self._follow_ledger()
        self._take_in_crawled_lines()
        self._take_in_queue_lines()
        self._frontier.waiting.extend(requeued)
        if not self._journal.vouches_for_lists:
            self._take_in_other_lists()
        for url_list in (self._queue, self._crawled):
            for number, text in url_list.invalid:
                self._warn(f"{url_list.path} line {number} is no URL, and moves to {files.SKIPPED}: {text}")
                self._frontier.add_invalid(text, TYPED)
        if self._uncrawled or not self._crawled.is_as_we_write:
            still = (url for url in self._crawled if self._frontier.known.get(identity(url)) is State.CRAWLED)
            self._journal.replace(files.CRAWLED, lists.encode(still))

    def _read_lists(self) -> None:
        known = self._frontier.known
        for url in self._crawled:
            key = identity(url)
            known[key] = None
            if key is not url:
                self._spellings[key] = url
        for url in self._queue:
            if (key := identity(url)) not in known:
                self._queued.setdefault(key, url)

    def _follow_ledger(self) -> list[str]:
        """Returns the URLs that go back to the end of the queue."""
        changed, requeued, shared_lead = [], [], TYPED
        for before in ledger.read_compacted(self._folder / files.LEDGER):
            key = identity(before.url)
            entry = self._judge(before, key)
            if entry.state == State.QUEUED:
                shared_lead = shared_lead if shared_lead == entry.lead else entry.lead
                if key not in self._queued:
                    requeued.append(entry.url)
                if before.state != State.QUEUED:
                    self.reopened.add(key)
            self._frontier.remember(entry, shared_lead)
            if entry != before:
                changed.append(entry)
        self._journal.write_all(files.LEDGER, map(ledger.encode, changed))
        return requeued

    def _judge(self, entry: Entry, key: str) -> Entry:
        if key in self._frontier.known:
            return self._judge_crawled(entry)
        if key in self._queued:
            return self._judge_queued(entry)
        if entry.state == State.CRAWLED:
            return placed(entry, None)
        if entry.state == State.QUEUED:
            return placed(entry, Reason.REMOVED) if self._was_deleted(self._queue) else self._by_rules(entry)
        if entry.state == State.FAILED and key not in self._failed_urls and self._was_deleted(self._failed):
            return placed(entry, Reason.REMOVED)
        if entry.detail in _JUDGED_BY_SCOPE and entry.source != Source.MANUAL:
            return self._by_rules(entry)
        return self._by_rules(entry) if self._deserves_retry(entry) else entry

    def _judge_crawled(self, entry: Entry) -> Entry:
        if entry.state != State.CRAWLED:
            return entry._replace(state=State.CRAWLED, detail="")
        if entry.detail == LOST or self._deserves_retry(entry):
            self._uncrawled += 1
            return placed(entry, None)
        return entry

    def _judge_queued(self, entry: Entry) -> Entry:
        if entry.state == State.QUEUED:
            return self._by_rules(entry)
        if entry.state in (State.CRAWLED, State.FAILED) or entry.detail in _JUDGED_BY_FETCHING:
            return placed(entry, None)
        if entry.url not in self._scope:
            self._warn_foreign(entry.url)
            return entry
        return placed(entry._replace(source=Source.MANUAL), None)

    def _by_rules(self, entry: Entry) -> Entry:
        refusal = self._scope.refusal(entry.url, entry.lead)
        return entry if refusal is None and entry.state == State.QUEUED else placed(entry, refusal)

    def _was_deleted(self, url_list: lists.UrlList) -> bool:
        """Whether a line that this list lacks was deleted on purpose. A list that is gone is put back."""
        return self._journal.vouches_for_lists and url_list.exists

    def _take_in_crawled_lines(self) -> None:
        known = self._frontier.known
        typed = [key for key, state in known.items() if state is None]
        for key in typed:
            known[key] = State.CRAWLED
        self._frontier.counts[State.CRAWLED] += len(typed)
        urls = map(self._spellings.get, typed, typed)
        self._journal.write_all(files.LEDGER, ledger.encode_alike(urls, Entry("", State.CRAWLED, *_UNTOLD)))

    def _take_in_queue_lines(self) -> None:
        frontier = self._frontier
        for key, url in self._queued.items():
            cleaned = self._scope.clean(url)
            if frontier.lead(url):
                frontier.waiting.append(url)
            elif cleaned != url and key in frontier.known:  # --query has changed
                self._add_new(cleaned, _UNTOLD)
            elif url not in self._scope and key not in frontier.known:
                self._warn_foreign(url)
                frontier.settle(Entry(url, State.SKIPPED, *TYPED, detail=Reason.EXCLUDED))
            else:
                # Without a journal, typed lines cannot be told from found ones, so --exclude applies to all.
                trusted = self._journal.vouches_for_lists or self._scope.admits_path(url)
                self._add_new(cleaned, TYPED if trusted or url == self._scope.seed else _UNTOLD)

    def _take_in_other_lists(self) -> None:
        for url in self._failed_urls.values():
            self._add_new(url, _UNTOLD)
        for _, line in files.read_lines(self._folder / files.SKIPPED):
            text, _, reason = line.partition("\t")
            if identity(url := lists.parse(text) or lists.one_line(text)) not in self._frontier.known:
                reason = reason if reason in list(Reason) else Reason.REMOVED
                lead = _UNTOLD._replace(depth=(self._scope.max_depth or 0) + 1) if reason == Reason.DEPTH else _UNTOLD
                self._frontier.settle(Entry(url, State.SKIPPED, *lead, detail=reason))

    def _add_new(self, url: str, lead: Lead) -> None:
        if identity(url) not in self._frontier.known:
            self._frontier.add(url, lead)

    def _warn_foreign(self, url: str) -> None:
        self._warn(f"{self._queue.path} lists a URL of another site, which is not fetched: {url}")

    def _warn(self, message: str) -> None:
        self._warnings += 1
        if self._warnings <= _WARNINGS:
            log.warning(message)
        elif self._warnings == _WARNINGS + 1:
            log.warning(f"more such lines are in {files.SKIPPED}")
