"""Opens the lists. They are the truth: where they differ from the ledger, a person has edited them."""

import logging
from collections.abc import Callable
from itertools import islice

from msgspec.structs import replace

from sitetrail.domain import Policy, identity
from sitetrail.model.answers import Answer, Entry
from sitetrail.model.outcomes import TYPED, Objection, Reason, Referral, Source, State, Trouble
from sitetrail.storage import files, ledger, lines, lists
from sitetrail.storage.frontier import JUDGED_BY_FETCHING, Frontier, entry_of, placed
from sitetrail.storage.journal import Journal

log = logging.getLogger("sitetrail")

_JUDGED_BY_POLICY = {*Reason} - {*JUDGED_BY_FETCHING, Reason.INVALID, Reason.REMOVED}
_OBJECTIONS = {Reason.ACTION: Objection.ACTS, Reason.NOFOLLOW: Objection.NOFOLLOW, Reason.ENDLESS: Objection.ENDLESS}
_REASONS = {reason.value: reason for reason in Reason}
_UNTOLD = Referral(0, Source.LINK)
_WARNINGS = 5


class Edits:
    def __init__(
        self, frontier: Frontier, journal: Journal, policy: Policy, deserves_retry: Callable[[Entry], bool]
    ) -> None:
        self._frontier, self._journal, self._policy, self._deserves_retry = frontier, journal, policy, deserves_retry
        self._scope, self._folder = policy.scope, journal.folder
        self._crawled = lists.UrlList(self._folder / files.CRAWLED, self._scope)
        self._queue = lists.UrlList(self._folder / files.QUEUE, self._scope)
        self._failed = lists.UrlList(self._folder / files.FAILED, self._scope)
        # The lines of each list by identity. Those of crawled.txt leave as the ledger accounts for them.
        self._crawled_keys: dict[str, Referral | State] = {}
        self._spellings: dict[str, str] = {}
        self._queued: dict[str, str] = {}
        self._failed_urls = {identity(url): url for url in self._failed}
        self._respelled: list[tuple[str, Referral]] = []
        self._uncrawled = self._warnings = 0
        self.reopened: set[str] = set()  # settled before, and waiting again now

    def apply(self, former_depth: int | None) -> None:
        """Fill the frontier, and stage in the journal whatever has changed."""
        self._read_lists()
        requeued = self._follow_ledger()
        self._take_in_crawled_lines()
        self._take_in_queue_lines()
        for url in requeued:
            self._frontier.remember_place(url)
        for url, referral in self._respelled:
            self._frontier.add_new(url, referral)
        if not self._journal.vouches_for_lists:
            self._take_in_other_lists(former_depth)
        for url_list in (self._queue, self._crawled):
            for number, text in url_list.invalid:
                self._warn(f"{url_list.path} line {number} is no URL, and moves to {files.SKIPPED}: {text}")
                self._frontier.add_invalid(text, TYPED)
        if self._uncrawled or not self._crawled.is_as_we_write:
            still = (url for url in self._crawled if self._frontier.state(url) is State.CRAWLED)
            self._journal.replace(files.CRAWLED, lists.encode(still))

    def _read_lists(self) -> None:
        crawled, state = self._crawled_keys, State.CRAWLED
        for url in self._crawled:
            key = identity(url)
            crawled[key] = state
            if key is not url:
                self._spellings[key] = url
        for url in self._queue:
            if (key := identity(url)) not in crawled:
                self._queued.setdefault(key, url)

    def _follow_ledger(self) -> list[str]:
        """Returns the URLs that go back to the end of the queue."""
        changed, requeued, shared_referral = [], [], TYPED
        for before in ledger.read_compacted(self._folder / files.LEDGER):
            key = identity(before.url)
            entry = self._judge(before, key)
            if entry.state is State.QUEUED:
                shared_referral = shared_referral if shared_referral == entry.referral else entry.referral
                if key not in self._queued:
                    requeued.append(entry.url)
                if before.state is not State.QUEUED:
                    self.reopened.add(key)
            self._frontier.remember(entry, shared_referral)
            if entry != before:
                changed.append(entry)
        self._journal.write_all(files.LEDGER, map(lines.encode, changed))
        return requeued

    def _judge(self, entry: Entry, key: str) -> Entry:
        if self._crawled_keys.pop(key, None):
            return self._judge_crawled(entry)
        if key in self._queued:
            return self._judge_queued(entry)
        if entry.state is State.CRAWLED:
            return placed(entry, None)
        if entry.state is State.QUEUED:
            return placed(entry, Reason.REMOVED) if self._was_deleted(self._queue) else self._by_policy(entry)
        if entry.state is State.FAILED and key not in self._failed_urls and self._was_deleted(self._failed):
            return placed(entry, Reason.REMOVED)
        if entry.reason in _JUDGED_BY_POLICY and entry.source is not Source.MANUAL:
            return self._by_policy(entry)
        return self._by_policy(entry) if self._deserves_retry(entry) else entry

    def _judge_crawled(self, entry: Entry) -> Entry:
        if entry.state is not State.CRAWLED:
            return replace(placed(entry, None), state=State.CRAWLED)
        if entry.trouble is Trouble.RECORD_LOST:
            self._uncrawled += 1
            return placed(entry, None)
        return entry

    def _judge_queued(self, entry: Entry) -> Entry:
        if entry.state is State.QUEUED:
            return self._by_policy(entry)
        if entry.state in (State.CRAWLED, State.FAILED) or entry.reason in JUDGED_BY_FETCHING:
            return placed(entry, None)
        if entry.url not in self._scope:
            self._warn_foreign(entry.url)
            return entry
        return placed(replace(entry, source=Source.MANUAL, objection=None), None)

    def _by_policy(self, entry: Entry) -> Entry:
        refusal = self._policy.refusal(entry.url, entry.referral)
        if refusal is Reason.EXCLUDED and (cleaned := self._scope.clean(entry.url)) != entry.url:  # by --query
            self._respelled.append((cleaned, entry.referral._replace(record_id=0)))
        return entry if refusal is None and entry.state is State.QUEUED else placed(entry, refusal)

    def _was_deleted(self, url_list: lists.UrlList) -> bool:
        """Whether a line that this list lacks was deleted on purpose. A list that is gone is put back."""
        return self._journal.vouches_for_lists and url_list.exists

    def _take_in_crawled_lines(self) -> None:
        entries = map(Entry, map(self._spellings.get, self._crawled_keys, self._crawled_keys))
        self._journal.write_all(files.LEDGER, iter(lambda: lines.encode(*islice(entries, 1000)), b""))
        self._frontier.remember_crawled(self._crawled_keys)

    def _take_in_queue_lines(self) -> None:
        for url in self._queued.values():
            if state := self._frontier.state(url):
                if state is State.QUEUED:
                    self._frontier.remember_place(url)
            elif url not in self._scope:
                self._warn_foreign(url)
                self._frontier.settle(entry_of(Answer(url, reason=Reason.EXCLUDED), TYPED))
            else:
                # Without a journal, typed lines cannot be told from found ones, so --exclude applies to all.
                trusted = self._journal.vouches_for_lists or self._scope.admits_path(url)
                self._frontier.add_new(self._scope.clean(url), TYPED if trusted or url == self._scope.seed else _UNTOLD)

    def _take_in_other_lists(self, former_depth: int | None) -> None:
        for url in self._failed_urls.values():
            self._frontier.add_new(url, _UNTOLD)
        for _, line in files.read_lines(self._folder / files.SKIPPED):
            text, _, word = line.partition("\t")
            if self._frontier.state(url := lists.parse(text) or lists.one_line(text)):
                continue
            reason = _REASONS.get(word, Reason.REMOVED)
            depth = (former_depth or 0) + 1 if reason is Reason.DEPTH else 0
            referral = _UNTOLD._replace(depth=depth, objection=_OBJECTIONS.get(reason))
            # A trap is known by the page that links to it, and that is forgotten.
            if reason in _JUDGED_BY_POLICY and reason is not Reason.TRAP and url in self._scope:
                self._frontier.add(url, referral)
            else:
                self._frontier.settle(entry_of(Answer(url, reason=reason), referral))

    def _warn_foreign(self, url: str) -> None:
        self._warn(f"{self._queue.path} lists a URL of another site, which is not fetched: {url}")

    def _warn(self, message: str) -> None:
        self._warnings += 1
        if self._warnings <= _WARNINGS:
            log.warning(message)
        elif self._warnings == _WARNINGS + 1:
            log.warning(f"more such lines are in {files.SKIPPED}")
