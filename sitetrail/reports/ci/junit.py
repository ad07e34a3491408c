"""JUnit XML for CI: one test case for each page, which fails if the page holds a broken link."""

import shutil
import tempfile
from itertools import groupby
from typing import IO

from sitetrail.audit.links import Links
from sitetrail.model.words import count
from sitetrail.reports.ci.broken import BrokenLink, file_of, with_places
from sitetrail.reports.plain_text import xml
from sitetrail.storage.crawl import Crawl


def write_junit(crawl: Crawl, file: IO[bytes]) -> None:
    suite, links = crawl.settings.seed, Links(crawl)
    passing = dict.fromkeys(entry.url for entry in crawl.entries() if entry.record_id)
    failures = 0
    # The counts stand at the top of the file but are known last, so the cases wait in a file of their own.
    with tempfile.TemporaryFile() as cases:
        broken = with_places(links.broken(), links, crawl)
        for page, on_this_page in groupby(broken, key=lambda link: link.found_on):
            cases.write(_failing_case(suite, list(on_this_page)).encode())
            passing.pop(page, None)
            failures += 1
        for page in passing:
            attributes = _attributes(classname=suite, name=page, file=file_of(page, links, crawl))
            cases.write(f"    <testcase {attributes}></testcase>\n".encode())

        counts = _attributes(tests=failures + len(passing), failures=failures, errors=0)
        file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites {counts}>\n'.encode())
        file.write(f'  <testsuite name="{xml(suite)}" {counts} time="{crawl.notes.work.seconds:.1f}">\n'.encode())
        cases.seek(0)
        shutil.copyfileobj(cases, file)
        file.write(b"  </testsuite>\n</testsuites>\n")


def _failing_case(suite: str, links: list[BrokenLink]) -> str:
    """`links` are those of one page."""
    first = links[0]
    first_line = min((link.line for link in links if link.line), default=None)
    case = _attributes(classname=suite, name=first.found_on or first.place, file=first.file, line=first_line)
    message = count(len(links), "broken link")
    if first.file:
        message += f" in {first.file}"
    details = "\n".join(map(_detail, links))
    return f'    <testcase {case}><failure message="{xml(message)}">{xml(details)}</failure></testcase>\n'


def _detail(link: BrokenLink) -> str:
    place = link.place if link.line else ""
    reason = f"({link.reason})" if link.reason else ""
    return "  ".join(part for part in (place, link.status, link.url, link.text, reason) if part)


def _attributes(**values: object) -> str:
    return " ".join(f'{name}="{xml(str(value))}"' for name, value in values.items() if value is not None)
