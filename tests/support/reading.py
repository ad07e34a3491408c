"""One page, read without a crawl."""

from markdown_it import MarkdownIt
from msgspec import to_builtins

from sitetrail.content.download import Download
from sitetrail.content.reader import Reader
from sitetrail.model.settings import Settings

URL = "https://site.test/docs/page"
PROSE = "The river rose through the night, and by morning the lower fields lay under a foot of brown water. "
COMMONMARK = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def page_of(html, content_type="text/html", **settings):
    body = html if isinstance(html, bytes) else html.encode()
    return Reader(Settings(seed=URL, **settings)).read(Download(URL, body, content_type))[0]


def read(html, content_type="text/html", **settings):
    return to_builtins(page_of(html, content_type, **settings).record)


def markdown(html):
    """Of all of it: no model chooses."""
    return read(f"<main>{html}</main>", markdown=True, content=["main"])["markdown"].removesuffix("\n")
