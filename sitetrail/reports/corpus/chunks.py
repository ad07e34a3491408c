"""JSON Lines for a search index: each page's Markdown in chunks, with ids that last as long as their text."""

import hashlib
import logging
import re
from collections import Counter
from typing import IO
from urllib.parse import quote

from sitetrail.content.markdown.chunking import cut, sections
from sitetrail.reports.corpus.pages import Corpus
from sitetrail.storage import lines
from sitetrail.storage.crawl import Crawl

log = logging.getLogger("sitetrail")

_MARKUP = re.compile(r"\\(.)|`+ ?(.*?) ?`+|!?\[|\]\([^)]*\)|\*+|~~")


def write_chunks(crawl: Crawl, file: IO[bytes]) -> None:
    corpus = Corpus(crawl)
    for record, markdown in corpus.records():
        times: Counter[str] = Counter()
        anchors, chunks = record.anchors if record.anchors and "#" not in record.url else [], []  # none in a hash route
        for section in sections(markdown):
            anchor = anchors[section.place] if 0 <= section.place < len(anchors) else ""
            url = record.url + "#" * bool(anchor) + quote(anchor, "!$&'()*+,/:;=?@")
            headings = [_MARKUP.sub(r"\1\2", heading) for heading in section.headings]
            for text in cut(section.blocks, crawl.settings.chunk_size):
                times[text] += 1
                name = hashlib.sha256(f"{record.url} {times[text]} {text}".encode()).hexdigest()[:24]
                chunks.append({"id": name, "url": url, "title": record.title, "headings": headings, "text": text})
        file.write(lines.encode(*chunks))
    log.info(f"Cut {corpus.summary()}")
