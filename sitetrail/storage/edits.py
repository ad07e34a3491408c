"""Opens the lists. They are the truth: where they differ from the ledger, a person has edited them.

The ledger says in which list we left each URL. So each of its entries is held against the lists as they are now: a URL
that we left queued and that queue.txt lacks was deleted by hand, one that we left crawled and that crawled.txt lacks is
to be fetched again, and so on. The lines that no entry accounts for were added by hand.
"""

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
_UNKNOWN_REFERRAL = Referral(0, Source.LINK)  # for a URL that only a list knows of
_MOST_WARNINGS = 5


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
        self._spellings: dict[str, str] = {}  # of the crawled URLs that are not their own key
        self._queued: dict[str, str] = {}
        self._failed_urls = {identity(url): url for url in self._failed}
        self._respelled: list[tuple[str, Referral]] = []  # what another --query makes of queued URLs
        self._has_lost_records = False
        self._warnings = 0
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
        if not self._journal.matches_lists:
            self._take_in_other_lists(former_depth)
        for url_list in (self._queue, self._crawled):
            for number, text in url_list.invalid:
                self._warn(f"{url_list.path} line {number} is no URL, and moves to {files.SKIPPED}: {text}")
                self._frontier.add_invalid(text, TYPED)
        if self._has_lost_records or not self._crawled.is_as_we_write:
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
                if entry.referral != shared_referral:  # the links of one page share one object, to save memory
                    shared_referral = entry.referral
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
        """The entry as the lists, and this run's settings, would have it."""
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
            self._has_lost_records = True
            return placed(entry, None)
        return entry

    def _judge_queued(self, entry: Entry) -> Entry:
        """For a URL in queue.txt. If the policy had skipped it, a person has put it there, and overrules the policy."""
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
        if refusal is None and entry.state is State.QUEUED:
            return entry
        return placed(entry, refusal)

    def _was_deleted(self, url_list: lists.UrlList) -> bool:
        """Whether a line that this list lacks was deleted on purpose. A list that is gone is put back."""
        return self._journal.matches_lists and url_list.exists

    def _take_in_crawled_lines(self) -> None:
        """The lines of crawled.txt that the ledger does not know. In a folder of only two lists, that is all."""
        entries = (Entry(self._spellings.get(key, key)) for key in self._crawled_keys)
        while batch := list(islice(entries, 1000)):
            self._journal.write(files.LEDGER, lines.encode(*batch))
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
                trusted = self._journal.matches_lists or self._scope.admits_path(url)
                self._frontier.add_new(
                    self._scope.clean(url), TYPED if trusted or url == self._scope.seed else _UNKNOWN_REFERRAL
                )

    def _take_in_other_lists(self, former_depth: int | None) -> None:
        """Without the state folder, failed.txt and skipped.txt are all that is known of their URLs."""
        for url in self._failed_urls.values():
            self._frontier.add_new(url, _UNKNOWN_REFERRAL)
        for _, line in files.read_lines(self._folder / files.SKIPPED):
            text, _, word = line.partition("\t")
            if self._frontier.state(url := lists.parse(text) or lists.one_line(text)):
                continue
            reason = _REASONS.get(word, Reason.REMOVED)
            depth = (former_depth or 0) + 1 if reason is Reason.DEPTH else 0
            referral = _UNKNOWN_REFERRAL._replace(depth=depth, objection=_OBJECTIONS.get(reason))
            # A trap is known by the page that links to it, and that is forgotten.
            if reason in _JUDGED_BY_POLICY and reason is not Reason.TRAP and url in self._scope:
                self._frontier.add(url, referral)
            else:
                self._frontier.settle(entry_of(Answer(url, reason=reason), referral))

    def _warn_foreign(self, url: str) -> None:
        self._warn(f"{self._queue.path} lists a URL of another site, which is not fetched: {url}")

    def _warn(self, message: str) -> None:
        self._warnings += 1
        if self._warnings <= _MOST_WARNINGS:
            log.warning(message)
        elif self._warnings == _MOST_WARNINGS + 1:
            log.warning(f"more such lines are in {files.SKIPPED}")
