"""What is known of a site's frame, and the lines of state/frame.jsonl from which that is worked out."""

from sitetrail.model.stored import Stored

TEMPLATE = "template"  # the slot of a page as a whole. Its lines are the page's style sheets and outermost elements


class Sample(Stored):
    """What one page has in one slot. Each line of text is a checksum, with the line's length."""

    slot: str
    plain: dict[int, int] = {}
    links: dict[int, int] = {}


class Verdict(Stored):
    """What a slot holds, on the pages that it was learned from."""

    repeats: list[int] = []  # the checksums of the lines that those pages share
    is_content: bool = False
    is_rare: bool = False  # only a few of the site's pages have the slot
    pages: int = 0  # of its samples, those that fit it. None do if they have nothing in common


class Frame(Stored):
    """Verdicts are only ever added, so what follows from them for one page never changes."""

    slots: dict[str, list[Verdict]] = {}
    is_final: bool = False  # no verdict will be added any more


class PendingPage(Stored):
    """A page that was read before all of its slots had a verdict, with what it takes to read it again."""

    samples: list[Sample]
    was_read_alone: bool  # as a page with no others like it
    digest: int = 0  # of all its text
    content_type: str = ""
    body: bytes = b""  # added by the main process, which has it already
    url: str = ""
    record_id: int = 0


class FrameLine(Stored):
    """Each line has the options that it holds for, and one of the other fields."""

    options_hash: str
    frame: Frame | None = None  # as an earlier pass, or a finished crawl, has left it
    page: PendingPage | None = None
    were_read_again: bool = False  # the pages above, by the frame that was known at a stop
