"""What state/commit.json holds: the last commit, and what a pass remembers beside its URLs."""

from datetime import datetime
from enum import StrEnum

from msgspec import field

from sitetrail.model.pages import Miss, Page
from sitetrail.model.stored import Count, Stored

_MISSES_OF_A_KIND = 20


class Work(Stored):
    """Counts of the requests that were made."""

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


class ControlPage(Stored):
    """A page that has worked, and is asked for again to test for a wall."""

    url: str
    text: str = ""  # stands for the text that it had
    has_own_text: bool = False  # no other page had the same


class SiteNotes(Stored):
    """What the spider has learned about the site as a whole."""

    home: str = ""  # where the seed led
    seed_sets_cookies: bool = False
    seed_is_sitemap: bool = False
    seed_says_nofollow: bool = False
    duplicates: Count = 0
    controls: dict[str, ControlPage] = field(default={}, name="witnesses")
    login_pages: list[str] = []  # without their queries
    refused: list[str] = []  # pages that asked for a login although one was given, until it has been tested
    build: str = ""  # a hash of the files of a build folder, as they were
    misses: dict[str, Miss] = {}  # the first of each kind, by address without its query
    bounced: dict[str, str] = {}  # by shape, the link that only led back to its page, and so may have acted
    harmless_shapes: list[str] = []  # those that looked like a command, and gave a page
    cut_feeds: Count = 0
    first_cut_feed: str = ""
    robots_txt: dict[str, str] = {}  # by origin; empty for one that has none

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
    """How far the sitemaps have been read."""

    waiting: list[str] = []
    read: dict[str, Count] = {}
    errors: dict[str, str] = {}
    failed: list[str] = []  # to be tried again by the next run


class CheckState(StrEnum):
    NONE = "none"
    UNFINISHED = "unfinished"
    DONE = "done"


class Notes(Stored):
    """What a pass remembers beside its URLs."""

    site: SiteNotes = field(default_factory=SiteNotes)
    sitemaps: SitemapNotes = field(default_factory=SitemapNotes)
    work: Work = field(default_factory=Work)
    last_record_id: Count = field(default=0, name="last_order")
    stale_records: bool = False  # some records have been replaced, and are still in their files
    options_hash: str = field(default="", name="reading")  # of all its records, or "mixed"
    started_at: datetime | None = None  # of the pass
    query: str = ""  # the --query that its links were admitted under
    ending: str = ""  # why the last run ended; empty while one runs, and after a kill
    finished: bool = False
    asked_to_refresh: bool = False  # by the last run
    check: CheckState = CheckState.NONE


class Appending(Stored):
    """Lines that a commit is about to add to a list."""

    after: str  # the last line of the list before
    lines: list[str]


class Commit(Stored):
    sizes: dict[str, Count] = {}  # of the logs
    replacing: list[str] = []
    appending: dict[str, Appending] = {}
    notes: Notes = field(default_factory=Notes)
