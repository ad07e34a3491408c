"""Names the pages whose main content is under half of their own text."""

from collections.abc import Iterator

from sitetrail.model.pages import Outline
from sitetrail.model.words import count
from sitetrail.storage import files, lines
from sitetrail.storage.crawl import Crawl

_NAMED = 5
_HALF = 0.5


def notes_on_lost_text(crawl: Crawl) -> Iterator[str]:
    outlines = lines.decoded(crawl.path(files.OUTLINES), Outline, holding=b'"share_kept":0')
    shares = sorted((outline.share_kept or 0, outline.url) for outline, _line in outlines)
    poor = [(share, url) for share, url in shares if share < _HALF]
    if not poor:
        return
    yield f"{count(len(poor), 'page')} kept under half of the text: --content SELECTOR says which part is the content"
    for share, url in poor[:_NAMED]:
        yield f"  {share:.0%} of {url}"
    if len(poor) > _NAMED:
        yield f"  and {len(poor) - _NAMED:,} more: see share_kept in {files.PAGES}"
