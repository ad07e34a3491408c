"""Which URLs are known, and which come next.

A URL is added to the queue, taken from it to be fetched, and settled: moved to the list that its outcome calls for.
Several may be taken at once, and they have their turns to be settled in the order in which they were taken.
"""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, filterfalse, islice, takewhile
from typing import Any

from msgspec.structs import astuple, replace

from sitetrail.domain import Policy, identity
from sitetrail.model.answers import Answer, Entry
from sitetrail.model.outcomes import FROM_THE_USER, UNREADABLE_DOCUMENT, Objection, Reason, Referral, State, Status
from sitetrail.storage import files, lines, lists
from sitetrail.storage.journal import Journal

LIST_OF = {
    State.QUEUED: files.QUEUE,
    State.CRAWLED: files.CRAWLED,
    State.FAILED: files.FAILED,
    State.SKIPPED: files.SKIPPED,
}
# Only a request can lift these. All other reasons are the policy's, or a person's.
JUDGED_BY_FETCHING = (Reason.ROBOTS, Reason.TOO_LARGE, Reason.BLOCKED, Reason.NOT_ARCHIVED, *UNREADABLE_DOCUMENT)
_ANSWER_FIELDS = len(Answer.__struct_fields__)
# These are reasons against one link, not against its URL. Another link to it may still be followed.
_AGAINST_THE_LINK = {Reason.DEPTH, Reason.NOFOLLOW, Reason.ENDLESS}


def entry_of(answer: Answer, referral: Referral, state: State | None = None) -> Entry:
    # An entry's fields are those of an answer, its state, and those of a referral, in that order.
    fields: Any = (*astuple(answer)[:_ANSWER_FIELDS], state or answer.outcome, *referral)
    return Entry(*fields)


def placed(entry: Entry, refusal: Reason | None) -> Entry:
    """The entry as it stands once the policy has let it into the queue, or refused it."""
    if refusal:
        return replace(entry, state=State.EXTERNAL if refusal is Reason.EXTERNAL else State.SKIPPED, reason=refusal)
    return replace(entry, state=State.QUEUED, reason=None, cause="", trouble=None)


class Frontier:
    def __init__(self, policy: Policy, journal: Journal) -> None:
        self._policy, self._journal = policy, journal
        self._known: dict[str, Referral | State] = {}  # by identity; a waiting URL has a referral
        self._passed_over: dict[str, Reason] = {}  # skipped, but judged anew whenever a link leads to them
        self._redirecting: set[str] = set()  # crawled, but with a redirect for an answer
        self._counts: Counter[State] = Counter()
        self._waiting: deque[str] = deque()
        self._taken: deque[str] = deque()  # the head of the queue, which is being fetched
        self._stale_lines = 0  # in queue.txt
        self._stale_and_skipped: set[str] = set()  # the keys of such lines whose URLs are in skipped.txt now
        self._has_misleading_line = False

    # Adding

    def add(self, url: str, referral: Referral, *, first: bool = False) -> None:
        """Put a URL into the queue or, if the policy refuses it, into skipped.txt."""
        refusal = self._policy.refusal(url, referral)
        if refusal and referral.objection is not Objection.ACTS and identity(url) in self._passed_over:
            return
        self.settle(entry_of(Answer(url, reason=refusal), referral), referral)
        if refusal:
            return
        if first:
            self._waiting.appendleft(url)
        else:
            self._waiting.append(url)

    def unsettled(self, urls: Iterable[str]) -> list[str]:
        """Those of the URLs that `add` has still to judge."""
        known = self._known
        new: dict[str, str] = {}
        for url in filterfalse(known.__contains__, urls):
            if (key := identity(url)) not in known:
                new.setdefault(key, url)
        return list(new.values())

    def newest(self, count: int) -> list[str]:
        return list(islice(reversed(self._waiting), count))

    def add_new(self, url: str, referral: Referral) -> None:
        if identity(url) not in self._known:
            self.add(url, referral)

    def add_invalid(self, text: str, referral: Referral, status: str = "") -> None:
        text = lists.one_line(text)
        if identity(text) not in self._known:
            self.settle(entry_of(Answer(text, status, Reason.INVALID), referral))

    def object_to(self, url: str, objection: Objection) -> None:
        """Judge a waiting URL again, now that more is known of it."""
        if (referral := self.referral(url)) and referral.source not in FROM_THE_USER:
            referral = referral._replace(objection=objection)
            if refusal := self._policy.refusal(url, referral):
                self.settle(entry_of(Answer(url, reason=refusal), referral))

    # Taking

    def take(self) -> str | None:
        """The next URL to fetch. It stays in queue.txt until it is settled."""
        while self._waiting:
            url = self._waiting.popleft()
            if self.referral(url):
                self._taken.append(url)
                return url
        return None

    def upcoming(self) -> Referral | None:
        """How the URL was found that `take` would give."""
        while self._waiting and not self.referral(self._waiting[0]):
            self._waiting.popleft()
        return self.referral(self._waiting[0]) if self._waiting else None

    @property
    def head(self) -> str | None:
        """Of the URLs that were taken, the one whose turn it is."""
        return self._taken[0] if self._taken else None

    def taken_before(self, url: str) -> Iterator[str]:
        return takewhile(lambda other: other != url, self._taken)

    def end_turn(self) -> None:
        self._taken.popleft()

    @property
    def taken(self) -> int:
        return len(self._taken)

    @property
    def has_waiting(self) -> bool:
        return bool(self._waiting)

    # Settling

    def settle(self, entry: Entry, referral: Referral | None = None) -> None:
        """Move a URL to the list of its state."""
        self.remember(entry, referral)
        self._journal.write(files.LEDGER, lines.encode(entry))
        if entry.state in LIST_OF:
            self._journal.add_line(LIST_OF[entry.state], lists.line_of(entry))

    def remember(self, entry: Entry, referral: Referral | None = None) -> None:
        """Take note of an entry that is on disk already. Pass the referral to share it, which saves memory."""
        key, state, reason = identity(entry.url), entry.state, entry.reason
        before = self._known.get(key) or (self._passed_over.pop(key, None) and State.SKIPPED)
        if isinstance(before, Referral):
            self._counts[State.QUEUED] -= 1
            self._note_stale_line(key, entry)
        elif before:
            self._counts[before] -= 1
            self._redirecting.discard(key)
        self._counts[state] += 1
        if reason and (reason in _AGAINST_THE_LINK or (reason, entry.objection) == (Reason.ACTION, Objection.MAY_ACT)):
            self._known.pop(key, None)
            self._passed_over[key] = reason
            return
        self._known[key] = (referral or entry.referral) if state is State.QUEUED else state
        if reason is Reason.REMOVED or (reason is Reason.ACTION and entry.objection):
            self._policy.bar(entry.url, reason)
        elif entry.redirects or entry.status == Status.TOO_MANY_REDIRECTS:
            self._redirecting.add(key)

    def remember_crawled(self, keys: dict[str, Referral | State]) -> None:
        """Take over a dict of new keys that are all crawled. With a million of them, a copy would cost 40 MB."""
        self._counts[State.CRAWLED] += len(keys)
        keys.update(self._known)
        self._known = keys

    def remember_place(self, url: str) -> None:
        """Give a URL that is remembered as queued its place, at the end."""
        self._waiting.append(url)

    def forget_urls(self) -> None:
        """Free the memory once the crawl is over. The counts stay."""
        self._known, self._passed_over = {}, {}

    # Asking

    def referral(self, url: str) -> Referral | None:
        """How the URL was found, if it is still waiting."""
        known = self._known.get(identity(url))
        return known if isinstance(known, Referral) else None

    def state(self, url: str) -> State | None:
        known = self._known.get(key := identity(url))
        if known is None:
            return State.SKIPPED if key in self._passed_over else None
        return State.QUEUED if isinstance(known, Referral) else known

    def has_final_answer(self, url: str) -> bool:
        return self._known.get(key := identity(url)) is State.CRAWLED and key not in self._redirecting

    def would_learn_from(self, answer: Answer) -> bool:
        """Whether the answer of a redirect's target says more than is known of that URL."""
        if answer.is_final:
            return not self.has_final_answer(answer.url)
        known = self.state(answer.url)
        return known is None or (bool(answer.status) and known not in (State.CRAWLED, answer.outcome))

    def count(self, state: State) -> int:
        return self._counts[state]

    # queue.txt

    def queue(self) -> Iterator[str]:
        return filter(self.referral, chain(self._taken, self._waiting))

    def _note_stale_line(self, key: str, entry: Entry) -> None:
        self._stale_lines += 1
        if entry.state is State.SKIPPED:
            self._stale_and_skipped.add(key)
            # After a kill, the next run would take such a line for a person's order to fetch the URL after all.
            if entry.reason not in JUDGED_BY_FETCHING:
                self._has_misleading_line = True

    def is_typed_into_queue_file(self, url: str) -> bool:
        """For a line of queue.txt: whether a person has added it while the crawl runs."""
        state = self.state(url)
        if state is State.SKIPPED:
            return url in self._policy.scope and identity(url) not in self._stale_and_skipped
        return state is None

    def is_queue_file_stale(self, tolerated: int) -> bool:
        return self._has_misleading_line or self._stale_lines > max(self._counts[State.QUEUED], tolerated)

    def rewrite_queue_file(self) -> None:
        self._journal.replace(files.QUEUE, lists.encode(self.queue()))
        self._stale_lines, self._stale_and_skipped, self._has_misleading_line = 0, set(), False
