"""One page, read without a crawl."""

from markdown_it import MarkdownIt
from msgspec import msgpack, to_builtins

from sitetrail.content.download import Download
from sitetrail.content.frame.learning import Learner
from sitetrail.content.reader import Reader
from sitetrail.model.frame import Frame
from sitetrail.model.settings import Settings

URL = "https://site.test/docs/page"
PROSE = "The river rose through the night, and by morning the lower fields lay under a foot of brown water. "
COMMONMARK = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def page_of(html, content_type="text/html", **settings):
    body = html if isinstance(html, bytes) else html.encode()
    return Reader(Settings(seed=URL, **settings)).read(Download(URL, body, content_type))[0]


def read(html, content_type="text/html", **settings):
    return to_builtins(page_of(html, content_type, **settings).record)


def read_site(pages, **settings):
    """The records of these pages, once the frame has been learned from all of them."""
    reader, learner = Reader(Settings(seed=URL, read="main", **settings)), Learner(Frame())

    def page_by(frame, html):
        return reader.read(Download(URL, html.encode(), "text/html", frame=msgpack.encode(frame)))[0]

    for html in pages:
        if pending := page_by(learner.frame, html).pending:
            learner.learn(pending)
    return [to_builtins(page_by(learner.conclusion(), html).record) for html in pages]


def markdown(html):
    """Of all of it: no model chooses."""
    return read(f"<main>{html}</main>", markdown=True, content=["main"])["markdown"].removesuffix("\n")
