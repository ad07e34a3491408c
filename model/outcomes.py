"""What can become of a URL: a closed set of states, statuses and reasons."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class State(StrEnum):
    """The list that a URL is in. Other sites' URLs are in none."""

    QUEUED = "queued"
    CRAWLED = "crawled"
    FAILED = "failed"
    SKIPPED = "skipped"
    EXTERNAL = "external"


class Source(StrEnum):
    SEED = "seed"
    LINK = "link"
    SITEMAP = "sitemap"
    REDIRECT = "redirect"
    MANUAL = "manual"


class Status(StrEnum):
    """The statuses that are not HTTP codes."""

    TIMEOUT = "TIMEOUT"
    CONNECTION_ERROR = "CONNECTION_ERROR"
    SSL_ERROR = "SSL_ERROR"
    TOO_LARGE = "TOO_LARGE"
    TOO_MANY_REDIRECTS = "TOO_MANY_REDIRECTS"
    BLOCKED = "BLOCKED"
    INVALID_URL = "INVALID_URL"
    MISSING_ANCHOR = "MISSING_ANCHOR"


class Reason(StrEnum):
    """Why a URL was not fetched."""

    ROBOTS = "robots"
    EXCLUDED = "excluded"
    DEPTH = "depth"
    TRAP = "trap"
    TOO_LARGE = "too large"
    INVALID = "invalid"
    REMOVED = "removed"
    BLOCKED = "blocked"
    # These two never reach skipped.txt.
    EXTERNAL = "external"
    ANSWERED = "answered"


MAX_HOPS = 20
REDIRECTS = frozenset({"301", "302", "303", "307", "308"})
UNREACHABLE = frozenset({Status.TIMEOUT, Status.CONNECTION_ERROR, Status.SSL_ERROR})
PASSING_FAULTS = frozenset({*UNREACHABLE, "408", "429", *map(str, range(500, 600))})
SKIPPED_AS: dict[str, Reason] = {
    Status.TOO_LARGE: Reason.TOO_LARGE,
    Status.BLOCKED: Reason.BLOCKED,
    Status.INVALID_URL: Reason.INVALID,
}


def is_error(status: str) -> bool:
    return status[:1] not in ("", "2", "3")


class Fault(Exception):
    """A request that ended without a usable answer."""

    def __init__(self, status: Status, cause: str) -> None:
        super().__init__(status, cause)
        self.status, self.cause = status, cause


class Lead(NamedTuple):
    """How a waiting URL was found. All new links of one page share one lead."""

    depth: int
    source: str
    found_on: str
    order: int = 0  # of the record that an earlier visit left


class Entry(NamedTuple):
    """All that the folder knows of one URL."""

    url: str
    state: str
    depth: int
    source: str
    found_on: str
    order: int = 0  # of its record; 0 if it has none
    status: str = ""
    detail: str = ""  # where it redirects to, why it was skipped, or what went wrong
    duration_ms: int = 0
    size: int = 0
    keeps_fragment: bool = True
    etag: str = ""  # with these two, a refresh asks whether it has changed
    last_modified: str = ""

    @property
    def lead(self) -> Lead:
        return Lead(self.depth, self.source, self.found_on, self.order)

    @property
    def redirects(self) -> bool:
        return self.status in REDIRECTS and bool(self.detail) and self.state != State.SKIPPED


@dataclass(slots=True)
class Answer:
    """What one URL answered. With no status it was not requested, and `detail` says why."""

    url: str
    status: str = ""
    detail: str = ""
    attempts: int = 0
    duration_ms: int = 0
    size: int = 0
    keeps_fragment: bool = True  # false where a redirect names a fragment of its own
    etag: str = ""
    last_modified: str = ""

    @property
    def redirects(self) -> bool:
        return self.status in REDIRECTS and bool(self.detail)

    @property
    def state(self) -> State:
        if not self.status:
            return State.EXTERNAL if self.detail == Reason.EXTERNAL else State.SKIPPED
        if self.status in SKIPPED_AS:
            return State.SKIPPED
        unreadable = self.status[0] == "2" and self.detail
        return State.FAILED if unreadable or self.status in PASSING_FAULTS else State.CRAWLED

    @property
    def is_final(self) -> bool:
        """Whether asking again, by whatever way, would be a waste."""
        return self.state is State.CRAWLED and not self.redirects and self.status.isdigit()

    def __str__(self) -> str:
        return f"{self.status} ({self.detail})" if self.status and self.detail else self.status or self.detail


class Page(NamedTuple):
    """An HTML page, read. Its JSON is made once, where it was parsed, and then only copied."""

    links: list[str]
    invalid: list[str]
    is_shell: bool  # an application that is empty until its scripts run
    outline: bytes  # for links.jsonl
    record: bytes  # for pages.jsonl; empty under --no-text


@dataclass(slots=True)
class Visit:
    """A URL of the queue, followed through its redirects."""

    url: str
    answers: list[Answer]
    page: Page | None = None
