"""JUnit XML for CI: one test case a page, which fails if the page holds a broken link."""

import shutil
import tempfile
from itertools import groupby
from typing import IO

from sitetrail.audit.links import Links
from sitetrail.model.words import count
from sitetrail.reports.ci.broken import holder_names, shown
from sitetrail.reports.plain_text import xml
from sitetrail.storage.crawl import Crawl


def write_junit(crawl: Crawl, file: IO[bytes]) -> None:
    suite, links = xml(crawl.settings.seed), Links(crawl)
    name_of = holder_names(crawl, links.chains.entry)
    passing = dict.fromkeys(entry.url for entry in crawl.entries() if entry.record_id)
    failures = 0
    with tempfile.TemporaryFile() as cases:  # the counts come first in the file, and are known last

        def case(url: str, lines: list[str]) -> None:
            name = name_of(url)
            place = f' file="{xml(name)}"' if url and name != url else ""
            message = count(len(lines), "broken link") + f" in {name}" * bool(place)
            failure = '<failure message="{}">{}</failure>'.format(xml(message), xml("\n".join(lines))) if lines else ""
            cases.write(
                f'    <testcase classname="{suite}" name="{xml(url or name)}"{place}>{failure}</testcase>\n'.encode()
            )

        for page, group in groupby(map(shown, links.broken()), lambda link: link.found_on):
            case(page, [f"{link.status}  {link.url}  {link.text}".rstrip() for link in group])
            passing.pop(page, None)
            failures += 1
        for url in passing:
            case(url, [])
        counts = f'tests="{failures + len(passing)}" failures="{failures}" errors="0"'
        file.write(f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites {counts}>\n'.encode())
        file.write(f'  <testsuite name="{suite}" {counts} time="{crawl.notes.work.seconds:.1f}">\n'.encode())
        cases.seek(0)
        shutil.copyfileobj(cases, file)
        file.write(b"  </testsuite>\n</testsuites>\n")
