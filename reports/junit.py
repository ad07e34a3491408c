"""JUnit XML for CI: one test case a page, which fails if the page holds a broken link."""

import shutil
import tempfile
from itertools import groupby
from typing import IO

from model.outcomes import is_error
from reports.crawl import Crawl
from reports.links import Links
from reports.plain_text import count, xml


def write_junit(crawl: Crawl, file: IO[bytes]) -> None:
    suite = xml(crawl.settings.seed)
    # No page holds a link to a URL from a sitemap or a person, so its own error needs its own case.
    errors = {e.url: e.status for e in crawl.entries() if is_error(e.status) and e.source not in ("link", "redirect")}
    passing = dict.fromkeys(entry.url for entry in crawl.entries() if entry.order and entry.url not in errors)
    failures = 0
    with tempfile.TemporaryFile() as cases:  # the counts come first in the file, and are known last

        def case(url: str, message: str = "", details: str = "") -> None:
            failure = f'<failure message="{xml(message)}">{xml(details)}</failure>' if message else ""
            cases.write(f'    <testcase classname="{suite}" name="{xml(url)}">{failure}</testcase>\n'.encode())

        for page, group in groupby(Links(crawl).broken(), lambda finding: finding.found_on):
            lines = [f"{finding.status}  {finding.url}  {finding.text}".rstrip() for finding in group]
            case(page, count(len(lines), "broken link"), "\n".join(lines))
            passing.pop(page, None)
            failures += 1
        for url, status in errors.items():
            case(url, status, f"{status}  {url}")
        for url in passing:
            case(url)
        failures += len(errors)
        counts = f'tests="{failures + len(passing)}" failures="{failures}" errors="0"'
        file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites {counts}>\n'.encode())
        file.write(f'  <testsuite name="{suite}" {counts} time="{crawl.notes.seconds:.1f}">\n'.encode())
        cases.seek(0)
        shutil.copyfileobj(cases, file)
        file.write(b"  </testsuite>\n</testsuites>\n")
