"""llms.txt, an index of the site by the llmstxt.org convention, and llms-full.txt with all of its text."""

import re
from collections import Counter, defaultdict
from pathlib import Path
from posixpath import commonpath
from urllib.parse import unquote

from sitetrail.content.markdown.lines import address, escaped
from sitetrail.domain import authority
from sitetrail.model.pages import Outline
from sitetrail.reports.corpus.pages import Corpus, place_of
from sitetrail.reports.plain_text import squeezed
from sitetrail.storage import files
from sitetrail.storage.crawl import Crawl

_TITLE_PARTS = re.compile(r"\s+[|–—·•»-]\s+")
_LONGEST_DESCRIPTION = 200
_NOT_PROSE = re.compile(r"[#>|`!*\[$-]|\d+\. ")
_LINK = re.compile(r"!?\[((?:\\.|[^\]\\])*+)\]\([^)]*+\)")


def write_llms(crawl: Crawl, folder: Path) -> str:
    corpus = Corpus(crawl)
    pages = list(corpus.pages.values())
    home = corpus.pages.get(corpus.page_at(corpus.home), pages[0])
    name = _shared_part(pages)
    times = Counter(page.description for page in pages)
    sections, descriptions = _sections(pages), {}
    head = f"# {_plain(name or home.title or authority(corpus.home))}\n\n"
    head += f"> {_plain(home.description)}\n\n" * bool(home.description)
    folder.mkdir(exist_ok=True)
    with files.replacing(folder / "llms-full.txt") as file:
        file.write(head.encode())
        for record, markdown in corpus.records([page.record_id for section in sections.values() for page in section]):
            file.write(f"---\n\nSource: {address(record.url)}\n\n{markdown}\n".encode())
            # A description that the whole site shares describes no page.
            is_own = record.description and times[record.description] == 1
            descriptions[record.record_id] = _plain(record.description) if is_own else _opening(markdown)
    with files.replacing(folder / "llms.txt") as file:
        file.write(head.encode())
        for heading, members in sections.items():
            items = (_item(page, name, descriptions.get(page.record_id, "")) for page in members)
            file.write(f"## {_plain(heading)}\n\n{''.join(items)}\n".encode())
    return corpus.summary()


def _plain(text: str) -> str:
    return escaped(squeezed(text))


def _shared_part(pages: list[Outline]) -> str:
    """The site's name, which most titles begin or end with."""
    ends = (parts[place] for page in pages if len(parts := _TITLE_PARTS.split(page.title)) > 1 for place in (-1, 0))
    name, times = next(iter(Counter(ends).most_common(1)), ("", 0))
    return name if 2 * times > len(pages) and times > 1 else ""


def _title(page: Outline, name: str) -> str:
    parts = [part for part in _TITLE_PARTS.split(page.title) if part and part != name]
    return " - ".join(parts) or page.h1 or page.title or unquote(place_of(page.url))


def _item(page: Outline, name: str, description: str) -> str:
    return f"- [{_plain(_title(page, name))}]({address(page.url)})" + f": {description}" * bool(description) + "\n"


def _sections(pages: list[Outline]) -> dict[str, list[Outline]]:
    """By the first folder in which the pages differ."""
    paths = [place_of(page.url).partition("?")[0] for page in pages]
    root = commonpath([path.rpartition("/")[0] + "/" for path in paths if path != "/"] or ["/"]).rstrip("/") + "/"
    folders = [path.removeprefix(root).partition("/")[0] for path in paths]
    sizes = Counter(folders)
    sections: defaultdict[str, list[Outline]] = defaultdict(list)
    for page, folder in zip(pages, folders, strict=True):
        heading = re.sub("[-_]", " ", unquote(folder)).capitalize() if folder and sizes[folder] > 1 else "Pages"
        sections[heading].append(page)
    return sections


def _opening(markdown: str) -> str:
    """The start of the first paragraph, as text."""
    blocks = markdown[:5000].partition("```")[0].split("\n\n")
    first = next((block for block in blocks if len(block) > 40 and not _NOT_PROSE.match(block)), "")
    text = " ".join(re.sub(r"\\(.)|[*`]", r"\1", _LINK.sub(r"\1", first), flags=re.DOTALL).split())
    return _plain(text if len(text) <= _LONGEST_DESCRIPTION else text[:_LONGEST_DESCRIPTION].rsplit(" ", 1)[0] + " …")
