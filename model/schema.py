"""Every line that a project folder stores as JSON. This is format 2.

A new field needs a default, and older folders then still open. For a fact about a page, the default is None, which
means unknown. Fields that this release does not know are read past.
"""

from enum import StrEnum
from sys import intern
from typing import Annotated, Any

from msgspec import UNSET, Meta, Raw, Struct, UnsetType, field, json
from msgspec.structs import replace

from model.outcomes import PASSING_FAULTS, REDIRECTS, Fault, Lead, Objection, Reason, Source, State, Trouble

Count = Annotated[int, Meta(ge=0)]
WebUrl = Annotated[str, Meta(pattern="^https?://[^/]+/")]
_MISSES_OF_A_KIND = 20
_NO_STRINGS = Raw(b"[]")
_strings = json.Decoder(list[str]).decode


class Stored(Struct, omit_defaults=True, gc=False):
    pass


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
    order: int = 0  # of its record; 0 if it has none
    objection: Objection | None = None
    same_as: str = ""  # the spelling under which its file was read
    holds: dict[str, Kind] | None = None  # of a style sheet that was read, the URLs in it

    @property
    def lead(self) -> Lead:
        return Lead(self.depth, self.source, self.found_on, self.order, self.objection)


# state/listed.jsonl


class Listing(Stored):
    sitemap: str
    urls: list[str] = []


# state/outlines.jsonl


class Notice(StrEnum):
    """What a page may be showing in place of content."""

    MISSING = "missing"
    CLOSED = "closed"
    LOGIN = "login"


class Sketch(Stored):
    """Checksums that tell whether a page says anything new."""

    gist: int = 0  # of its text, less the words that hold a digit
    figures: int = 0  # of the numbers that do not come from its address
    passages: list[int] = []  # of its longest lines


class Outline(Stored):
    """What the crawl, the check and the audit need of a page, whatever the output options."""

    url: WebUrl
    order: int = 0
    reading: str = ""  # stands for the content options that it was read with
    release: str = ""  # that read it
    read: str = "body"

    title: str = ""
    description: str = ""
    h1: str = ""
    canonical: str | None = None
    noindex: bool = False
    nofollow: bool = False
    forwards: bool = False
    notice: Notice | None = None
    digest: str = ""  # of its text
    length: int | None = None  # of its text
    language: str | None = None
    images_without_alt: list[str] | None = None  # the first few
    json_ld_error: str | None = None
    sketch: Sketch | None = None  # only where its address may be one of a family

    assets: dict[Kind, dict[str, str]] = {}  # URL: alt text, or language
    invalid: dict[str, str] = {}  # as written: text of the link
    objections: dict[str, Objection] = {}
    respelled: list[str] = []  # links as they were before --query
    frames: list[str] = []  # the links that are loaded with the page

    # Most of a line, and so decoded only when asked for.
    packed_ids: Raw = field(default=_NO_STRINGS, name="ids")
    packed_links: Raw = field(default=_NO_STRINGS, name="links")
    packed_texts: Raw = field(default=_NO_STRINGS, name="texts")

    def ids(self) -> list[str]:
        """What a fragment can point at."""
        return _strings(self.packed_ids)

    def links(self) -> list[str]:
        """Distinct and absolute, with their fragments."""
        return _strings(self.packed_links)

    def texts(self) -> list[str]:
        """One for each link."""
        return _strings(self.packed_texts)

    def brief(self) -> "Outline":
        """Without what is long, for keeping in memory. Of its assets, only its other languages stay."""
        assets = {Kind.ALTERNATE: self.assets[Kind.ALTERNATE]} if Kind.ALTERNATE in self.assets else _NO_ASSETS
        language = self.language and intern(self.language)
        return replace(self, assets=assets, language=language, read=intern(self.read), **_WITHOUT_BULK)


_NO_ASSETS: dict[Kind, dict[str, str]] = {}
_WITHOUT_BULK: dict[str, Any] = {"reading": "", "release": "", "sketch": None}
_WITHOUT_BULK |= {"invalid": {}, "objections": {}, "respelled": []}
_WITHOUT_BULK |= dict.fromkeys(("packed_ids", "packed_links", "packed_texts"), _NO_STRINGS)


def packed(strings: list[str]) -> Raw:
    return Raw(json.encode(strings))


# state/gains.jsonl


class Gain(StrEnum):
    """The best that a URL gave, which the ones before it had not."""

    TEXT = "text"
    PAGES = "pages"  # links to pages that give text
    LISTS = "lists"  # links to pages that give such links
    FIGURES = "figures"
    NOTHING = "nothing"


class Harvest(Stored):
    url: str
    gain: Gain = Gain.NOTHING
    breeds: bool = False  # it led to more addresses of no promise
    checksums: list[int] = []  # those of its sketch that were new


# pages.jsonl


class Record(Struct, gc=False):
    """A page, as users get it."""

    url: WebUrl
    requested_url: str = ""
    redirects: list[str] = []
    status: int = 200
    depth: int = 0
    order: int = 0
    found_on: str | None = None
    source: Source = Source.LINK
    attempts: int = 0
    duration_ms: int = 0

    title: str = ""
    description: str = ""
    h1: str = ""
    canonical: str | None = None
    headings: list[str] = []
    text: str = ""
    markdown: str | UnsetType = UNSET
    anchors: list[str] | UnsetType = UNSET  # one for each heading of the Markdown
    links: list[str] | UnsetType = UNSET
    metadata: dict[str, object] | UnsetType = UNSET
    html: str | UnsetType = UNSET
    truncated: bool = False
    truncated_fields: list[str] | UnsetType = UNSET
    not_loaded: dict[str, str] | UnsetType = UNSET  # what its scripts asked for in vain, and why
    extracted: dict[str, object] | UnsetType = UNSET
    extract_error: str | UnsetType = UNSET


class CopiedRecord(Record, gc=False):
    """The same line, for code that only passes it on. Its long fields are not decoded."""

    headings: Raw = _NO_STRINGS  # type: ignore[assignment]
    text: Raw = Raw(b'""')  # type: ignore[assignment]
    markdown: Raw = UNSET  # type: ignore[assignment]
    links: Raw = UNSET  # type: ignore[assignment]
    metadata: Raw = UNSET  # type: ignore[assignment]
    html: Raw = UNSET  # type: ignore[assignment]


# state/spool.jsonl


class Miss(Stored):
    """A script, or a script's request, that a rendered page had to do without."""

    url: str
    why: str  # a `Reason`, or else what it answered
    pages: Count = 1


class Page(Stored):
    """An HTML page, read."""

    outline: Outline
    record: CopiedRecord | None = None  # none under --no-text
    targets: list[str] = []  # its links, distinct and without anchors
    is_shell: bool = False  # an application: empty until its scripts run, or made of hash routes
    misses: list[Miss] = []
    is_cut: bool = False  # its scripts would have gone on loading more


class Visit(Stored):
    """A URL of the queue, followed through its redirects."""

    url: str
    answers: Annotated[list[Answer], Meta(min_length=1)]
    page: Page | None = None
    reading: str = ""
    sets_cookies: bool = False


# state/answers.bin


class Archived(Stored):
    """The line before each WARC record that waits to join the archive."""

    key: str
    size: Count
    is_good: bool = True


# state/commit.json. Each part of the notes has one owner.


class Work(Stored):
    """What the client has done."""

    requests: Count = 0
    retries: Count = 0
    bytes: Count = 0
    slowdowns: Count = 0
    seconds: float = 0
    crawl_delay: float = 0

    def add(self, more: "Work") -> None:
        for name in ("requests", "retries", "bytes", "slowdowns", "seconds"):
            setattr(self, name, getattr(self, name) + getattr(more, name))
        self.crawl_delay = more.crawl_delay or self.crawl_delay


class Witness(Stored):
    """A page that worked, and what it was like."""

    url: str
    likeness: str


class SiteNotes(Stored):
    """The spider's."""

    home: str = ""  # where the seed led
    seed_sets_cookies: bool = False
    seed_says_nofollow: bool = False
    duplicates: Count = 0
    witnesses: dict[str, Witness] = {}
    build: str = ""  # stands for the files of a build folder, as they were
    misses: dict[str, Miss] = {}  # the first of each kind, by address without its query
    cut_feeds: Count = 0
    first_cut_feed: str = ""

    def take_in(self, page: Page) -> None:
        """Note what a rendered page lacks."""
        if page.is_cut:
            self.cut_feeds, self.first_cut_feed = self.cut_feeds + 1, self.first_cut_feed or page.outline.url
        for address, miss in {miss.url.partition("?")[0]: miss for miss in page.misses}.items():
            if address in self.misses:
                self.misses[address].pages += 1
            elif sum(other.why == miss.why for other in self.misses.values()) < _MISSES_OF_A_KIND:
                self.misses[address] = miss


class SitemapNotes(Stored):
    """The sitemap queue's."""

    waiting: list[str] = []
    read: dict[str, Count] = {}
    errors: dict[str, str] = {}
    failed: list[str] = []  # to be tried again by the next run


class CheckState(StrEnum):
    NONE = "none"
    UNFINISHED = "unfinished"
    DONE = "done"


class Notes(Stored):
    """What a pass remembers beside its URLs. The loose fields are the project's."""

    site: SiteNotes = field(default_factory=SiteNotes)
    sitemaps: SitemapNotes = field(default_factory=SitemapNotes)
    work: Work = field(default_factory=Work)
    last_order: Count = 0
    stale_records: bool = False
    reading: str = ""  # of all its records, or "mixed"
    query: str = ""  # the mode that its links were admitted under
    ending: str = ""  # why the last run ended; empty while one runs, and after a kill
    finished: bool = False
    check: CheckState = CheckState.NONE


class Appending(Stored):
    after: str  # the last line of the list before
    lines: list[str]


class Commit(Stored):
    sizes: dict[str, Count] = {}  # of the logs
    replacing: list[str] = []
    appending: dict[str, Appending] = {}
    notes: Notes = field(default_factory=Notes)
