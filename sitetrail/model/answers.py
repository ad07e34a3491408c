"""The stored lines about URLs: what each one answered, and which sitemap lists it."""

from enum import StrEnum

from msgspec import field

from sitetrail.model.outcomes import (
    PASSING_FAULTS,
    REDIRECTS,
    Fault,
    LinkRole,
    Objection,
    Reason,
    Referral,
    Source,
    State,
    Trouble,
)
from sitetrail.model.stored import Count, Stored


class Kind(StrEnum):
    """What a page refers to, other than by a link that one can click."""

    IMAGE = "image"
    SCRIPT = "script"
    STYLESHEET = "stylesheet"
    ASSET = "asset"
    CANONICAL = "canonical"
    ALTERNATE = "alternate"  # by hreflang
    FEED = "feed"
    CARD = "card"  # the image that social networks show


# state/ledger.jsonl and state/checked.jsonl


class Answer(Stored):
    """What one URL answered. With no status, it was not requested."""

    url: str
    status: str = ""
    reason: Reason | None = None  # why it was not fetched
    location: str = ""  # where it redirects to
    keeps_fragment: bool = True  # false where the redirect names a fragment of its own
    cause: str = ""  # what went wrong, for people
    trouble: Trouble | None = None
    attempts: int = 0
    duration_ms: int = 0
    size: int = 0
    image_size: int = 0  # as its server gives it, since an image is not downloaded
    media_type: str = ""
    robots: str = ""  # the rules of its X-Robots-Tag that Google obeys
    etag: str = ""  # with these two, a refresh asks whether it has changed
    last_modified: str = ""
    file: str = ""  # of a build folder

    @property
    def redirects(self) -> bool:
        return bool(self.location) and self.status in REDIRECTS and not self.reason

    @property
    def outcome(self) -> State:
        if self.reason:
            return State.EXTERNAL if self.reason is Reason.EXTERNAL else State.SKIPPED
        if self.status in PASSING_FAULTS or self.trouble is Trouble.UNREADABLE:
            return State.FAILED
        return State.CRAWLED if self.status else State.QUEUED

    @property
    def is_final(self) -> bool:
        """Whether asking again, by whatever way, would be a waste."""
        return self.status.isdigit() and not self.location and self.outcome is State.CRAWLED

    def fail(self, fault: Fault) -> None:
        self.status, self.reason, self.cause, self.trouble = fault.status, fault.reason, fault.cause, fault.trouble

    def __str__(self) -> str:
        remark = self.cause or self.location or self.reason or ""
        return f"{self.status} ({remark})" if self.status and remark else self.status or remark


class Entry(Answer):
    """All that the folder knows of one URL. Of its lines, the last counts."""

    state: State = State.CRAWLED
    depth: int = 0
    source: Source = Source.LINK
    found_on: str = ""
    record_id: int = field(default=0, name="order")  # of its record; 0 if it has none
    objection: Objection | None = None
    role: LinkRole | None = None
    same_as: str = ""  # the spelling under which its file was read
    holds: dict[str, Kind] | None = None  # of a style sheet that was read, the URLs in it
    holds_invalid: list[str] | None = None  # and its addresses that cannot work, as they are written
    checked_at: int | None = None  # when another site gave this answer to the check, in seconds since 1970
    is_cached: bool = False  # the answer is that of an earlier check, by --cache-hours

    @property
    def referral(self) -> Referral:
        return Referral(self.depth, self.source, self.found_on, self.record_id, self.objection, self.role)


# state/listed.jsonl


class Listing(Stored):
    sitemap: str
    urls: list[str] = []
    hreflang: dict[str, list[tuple[str, str]]] = {}  # for a listed URL, the code and address of each translation
    relative_hreflang: dict[str, str] = {}  # for a listed URL, the first such address that was not written whole


# state/answers.bin


class Archived(Stored):
    """The line before each WARC record that waits to join the archive."""

    key: str
    size: Count
    is_good: bool = True
