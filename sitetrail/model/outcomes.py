"""What can become of a URL: closed sets of states, statuses and reasons."""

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
    """How a URL was found, or on whose behalf it is requested. The policy has other rules for each."""

    SEED = "seed"
    LINK = "link"
    SITEMAP = "sitemap"
    REDIRECT = "redirect"
    MANUAL = "manual"
    LIST = "list"  # --urls
    FILE = "file"  # of a build folder, with no link to it
    # These ask for something other than a page of the queue. DISCOVERY is the reading of sitemaps.
    CHECK = "check"
    DISCOVERY = "discovery"
    SCRIPT = "script"
    ROBOTS = "robots"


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
    MISSING_BASE_PATH = "MISSING_BASE_PATH"
    SOFT_404 = "SOFT_404"


class Trouble(StrEnum):
    """A cause that the status alone does not show, where it decides what happens next."""

    CERTIFICATE = "certificate"
    INCOMPLETE_CHAIN = "incomplete chain"  # browsers fetch the missing certificate themselves
    CHALLENGE = "challenge"
    LONG_WAIT = "long wait"  # by Retry-After
    UNREADABLE = "unreadable"
    RECORD_LOST = "record lost"


class Reason(StrEnum):
    """Why a URL was not fetched: its word in skipped.txt, and the same in full."""

    meaning: str

    def __new__(cls, word: str, meaning: str = "") -> "Reason":
        member = str.__new__(cls, word)
        member._value_, member.meaning = word, meaning
        return member

    ROBOTS = "robots", "robots.txt forbids it"
    EXCLUDED = "excluded", "it is excluded by --include, --exclude, --query or --discover, or is not of this site"
    DEPTH = "depth", "its depth is beyond --max-depth"
    TRAP = "trap", "it looks like a trap, having grown from the address of the page that links to it"
    TOO_LARGE = "too large", "it is too large for --max-page-mb, or would take too much to parse"
    INVALID = "invalid", "it is not a valid URL"
    REMOVED = "removed", "it was removed from the queue by hand"
    BLOCKED = "blocked", "the address guard blocked it"
    ACTION = "action", "requesting it may change something; a line in queue.txt fetches it all the same"
    NOFOLLOW = "nofollow", "only pages that say nofollow link to it; --follow all fetches it"
    ENDLESS = "endless", "addresses like it had stopped giving anything new; --follow all fetches it"
    NOT_ARCHIVED = "not archived", "the archive has no answer for it"
    ENCRYPTED = "encrypted", "it is a document that needs a password"
    DAMAGED = "damaged", "it is a document that is damaged or cut short"
    NO_TEXT = "no text", "it is a document with no text to read, such as a scanned one"
    EXTERNAL = "external", "it belongs to another site"  # never in skipped.txt


class Objection(StrEnum):
    """What speaks against following a link, apart from its address."""

    ACTS = "acts"  # so does any other link to that address
    MAY_ACT = "may act"
    NOFOLLOW = "nofollow"
    ENDLESS = "endless"


class LinkRole(StrEnum):
    """What its page says of a link that is followed."""

    CONTENT = "content"  # though its address might be a command
    BUTTON = "button"  # it has the form of a command, and the first of its shape is a trial


class Severity(StrEnum):
    """Of a finding of the audit, worst first."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Referral(NamedTuple):
    """How a URL was found. All new links of one page share one referral."""

    depth: int
    source: Source
    found_on: str = ""
    record_id: int = 0  # of the record that an earlier visit left
    objection: Objection | None = None
    role: LinkRole | None = None

    @property
    def may_be_action(self) -> bool:
        """True for a button, and for a URL that the user has typed."""
        return self.source is Source.MANUAL or self.role is LinkRole.BUTTON


TYPED = Referral(0, Source.MANUAL)
FROM_THE_USER = frozenset({Source.SEED, Source.MANUAL, Source.LIST})

UNREADABLE_DOCUMENT = frozenset({Reason.ENCRYPTED, Reason.DAMAGED, Reason.NO_TEXT})

MAX_HOPS = 20
REDIRECTS = frozenset({"301", "302", "303", "307", "308"})
UNREACHABLE = frozenset({Status.TIMEOUT, Status.CONNECTION_ERROR, Status.SSL_ERROR})
PASSING_FAULTS = frozenset({*UNREACHABLE, "408", "429", *map(str, range(500, 600))})
_SKIPPED_AS: dict[str, Reason] = {
    Status.TOO_LARGE: Reason.TOO_LARGE,
    Status.BLOCKED: Reason.BLOCKED,
    Status.INVALID_URL: Reason.INVALID,
}


def is_error(status: str) -> bool:
    return status[:1] not in ("", "2", "3")


class Fault(Exception):
    """A request that ended without a usable answer."""

    def __init__(self, status: str, cause: str, trouble: Trouble | None = None) -> None:
        super().__init__(status, cause, trouble)
        self.status, self.cause, self.trouble = status, cause, trouble
        self.reason = _SKIPPED_AS.get(status)


class NotArchived(Fault):
    def __init__(self) -> None:
        super().__init__("", "")
        self.reason = Reason.NOT_ARCHIVED


class UnreadableDocument(Exception):
    """A document that has arrived whole, and gives no text."""

    def __init__(self, reason: Reason, cause: str) -> None:
        super().__init__(reason, cause)
        self.reason, self.cause = reason, cause
