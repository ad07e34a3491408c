"""llms.txt, an index of the site by the llmstxt.org convention, and llms-full.txt with all of its text.

The convention's reference parser is a few regular expressions. It needs a paragraph after the summary, a title in
every link, and no ] within one, even if that is escaped.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from posixpath import commonpath
from urllib.parse import unquote

from sitetrail.content.markdown.lines import address, escaped
from sitetrail.domain import authority, without_query
from sitetrail.model.pages import Outline
from sitetrail.model.titles import title_parts
from sitetrail.reports.corpus.descriptions import descriptions_of, openings_of
from sitetrail.reports.corpus.pages import Corpus, place_of
from sitetrail.reports.plain_text import squeezed
from sitetrail.storage import files
from sitetrail.storage.crawl import Crawl


def write_llms(crawl: Crawl, folder: Path) -> str:
    corpus = Corpus(crawl)
    pages = list(corpus.pages.values())
    home = corpus.pages.get(corpus.page_at(corpus.home), pages[0])
    site_name = _site_name(pages)
    sections = _sections(pages)
    head = f"# {_plain(site_name) or _plain(home.title) or authority(corpus.home)}\n\n"
    if summary := _plain(home.description):
        head += f"> {summary}\n\n"

    folder.mkdir(exist_ok=True)
    openings = {}
    with files.replacing(folder / "llms-full.txt") as file:
        file.write(head.encode())
        for record, markdown in corpus.records([page.record_id for members in sections.values() for page in members]):
            file.write(f"---\n\nSource: {address(record.url)}\n\n{markdown}\n".encode())
            openings[record.record_id] = openings_of(markdown)

    descriptions = descriptions_of(pages, home, openings)
    with files.replacing(folder / "llms.txt") as file:
        file.write(f"{head}The pages of {address(corpus.home)}, by section.\n\n".encode())
        for heading, members in sections.items():
            items = [_item(page, site_name, descriptions[page.record_id]) for page in members]
            file.write(f"## {heading}\n\n{''.join(items)}\n".encode())
    return corpus.summary()


def _plain(text: str) -> str:
    return escaped(squeezed(text)).strip()


def _site_name(pages: list[Outline]) -> str:
    """The part that most titles begin or end with, if there is one."""
    ends: Counter[str] = Counter()
    for page in pages:
        parts = title_parts(page.title)
        if len(parts) > 1:
            ends.update([parts[-1], parts[0]])
    for name, times in ends.most_common(1):
        if times > 1 and 2 * times > len(pages):
            return name
    return ""


def _item(page: Outline, site_name: str, description: str) -> str:
    own_parts = [part for part in title_parts(page.title) if part and part != site_name]
    title = _first_with_words([" - ".join(own_parts), page.h1, page.title, unquote(place_of(page.url)), page.url])
    pieces = ("&#91;".join(map(escaped, piece.split("["))) for piece in title.split("]"))
    link = f"- [{'&#93;'.join(pieces)}]({address(page.url)})"
    return f"{link}: {_plain(description)}\n" if description else f"{link}\n"


def _first_with_words(texts: Iterable[str]) -> str:
    return next(filter(None, (squeezed(text).strip() for text in texts)))


def _sections(pages: list[Outline]) -> dict[str, list[Outline]]:
    """By the first folder in which the pages differ. The keys are Markdown."""
    paths = [without_query(place_of(page.url)) for page in pages]
    parents = [path.rpartition("/")[0] + "/" for path in paths if path != "/"]
    root = commonpath(parents or ["/"]).rstrip("/") + "/"
    folders = [path.removeprefix(root).partition("/")[0] for path in paths]
    sizes = Counter(folders)
    sections: defaultdict[str, list[Outline]] = defaultdict(list)
    for page, folder in zip(pages, folders, strict=True):
        heading = _plain(re.sub("[-_]", " ", unquote(folder)).strip().capitalize())
        sections[heading if heading and sizes[folder] > 1 else "Pages"].append(page)
    return sections
