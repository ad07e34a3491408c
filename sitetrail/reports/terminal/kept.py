"""Names the pages whose main content is under half of their own text."""

from collections.abc import Iterator

from sitetrail.model.words import count
from sitetrail.storage import files
from sitetrail.storage.crawl import Crawl

_NAMED = 5
_HALF = 0.5


def notes_on_lost_text(crawl: Crawl) -> Iterator[str]:
    shares = ((outline.share_kept, outline.url) for outline in crawl.outlines())
    poor = sorted((share, url) for share, url in shares if share is not None and share < _HALF)
    if not poor:
        return
    yield f"{count(len(poor), 'page')} kept under half of the text: --content SELECTOR says which part is the content"
    for share, url in poor[:_NAMED]:
        yield f"  {share:.0%} of {url}"
    if len(poor) > _NAMED:
        yield f"  and {len(poor) - _NAMED:,} more: see share_kept in {files.PAGES}"
