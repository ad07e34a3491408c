"""Which URLs are known, and which come next: a scheduler of `add`, `take` and `settle`."""

from collections import Counter, deque
from collections.abc import Iterator
from itertools import chain, filterfalse

from domain import Scope, identity
from model.outcomes import Entry, Lead, Page, Reason, Source, State, Status
from storage import files, ledger, lists
from storage.journal import Journal

TYPED = Lead(0, Source.MANUAL, "")
LIST_OF: dict[str, str] = {
    State.QUEUED: files.QUEUE,
    State.CRAWLED: files.CRAWLED,
    State.FAILED: files.FAILED,
    State.SKIPPED: files.SKIPPED,
}
_STATES: dict[str, State] = {state.value: state for state in State}


def placed(entry: Entry, refusal: str | None) -> Entry:
    """The entry as it stands once the rules have let it into the queue, or refused it."""
    if refusal:
        state = State.EXTERNAL if refusal == Reason.EXTERNAL else State.SKIPPED
        return entry._replace(state=state, detail=refusal)
    return entry._replace(state=State.QUEUED, detail=entry.detail if entry.redirects else "")


class Frontier:
    def __init__(self, scope: Scope, journal: Journal) -> None:
        self.scope, self._journal = scope, journal
        # By identity. A waiting URL has a lead. None marks a line of crawled.txt while the folder opens.
        self.known: dict[str, Lead | State | None] = {}
        self.removed: set[str] = set()
        self.counts: Counter[str] = Counter()
        self.waiting: deque[str] = deque()
        self.taken: deque[str] = deque()  # the head of the queue, which is being fetched
        self.stale_lines = 0  # in queue.txt
        self._redirecting: set[str] = set()

    def add(self, url: str, lead: Lead) -> None:
        """Put a URL into the queue or, if a rule refuses it, into skipped.txt."""
        refusal = Reason.REMOVED if identity(url) in self.removed else self.scope.refusal(url, lead)
        entry = Entry(url, State.QUEUED, *lead)
        self.settle(placed(entry, refusal) if refusal else entry, lead)
        if not refusal:
            self.waiting.append(url)

    def add_links(self, page: Page, lead: Lead) -> None:
        new = 0
        for url in filterfalse(self.known.__contains__, page.links):
            if identity(url) not in self.known:
                self.add(url, lead)
                new += 1
        self._journal.notes.duplicates += len(page.links) - new
        for href in page.invalid:
            self.add_invalid(href, lead, Status.INVALID_URL)

    def add_invalid(self, text: str, lead: Lead, status: str = "") -> None:
        text = lists.one_line(text)
        if identity(text) not in self.known:
            self.settle(Entry(text, State.SKIPPED, *lead, status, Reason.INVALID))

    def take(self) -> str | None:
        """The next URL to fetch. It stays in queue.txt until it is settled."""
        while self.waiting:
            url = self.waiting.popleft()
            if self.lead(url):
                self.taken.append(url)
                return url
        return None

    def settle(self, entry: Entry, lead: Lead | None = None) -> None:
        """Move a URL to the list of its state."""
        self.remember(entry, lead)
        self._journal.write(files.LEDGER, ledger.encode(entry))
        if entry.state in LIST_OF:
            self._journal.add_line(LIST_OF[entry.state], lists.line_of(entry))

    def remember(self, entry: Entry, lead: Lead | None = None) -> None:
        """Take note of an entry that is on disk already. Pass the lead to share it, which saves memory."""
        key, state = identity(entry.url), _STATES[entry.state]
        before = self.known.get(key)
        if isinstance(before, Lead):
            self.counts[State.QUEUED] -= 1
            self.stale_lines += 1
        elif before:
            self.counts[before] -= 1
            self._redirecting.discard(key)
        self.counts[state] += 1
        self.known[key] = (lead or entry.lead) if state is State.QUEUED else state
        if entry.detail == Reason.REMOVED:
            self.removed.add(key)
        elif entry.redirects or entry.status == Status.TOO_MANY_REDIRECTS:
            self._redirecting.add(key)

    def lead(self, url: str) -> Lead | None:
        """How the URL was found, if it is still waiting."""
        known = self.known.get(identity(url))
        return known if isinstance(known, Lead) else None

    def has_final_answer(self, key: str) -> bool:
        return self.known.get(key) is State.CRAWLED and key not in self._redirecting

    def queue(self) -> Iterator[str]:
        return filter(self.lead, chain(self.taken, self.waiting))
