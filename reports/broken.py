"""broken.csv, the same grouped by link for the terminal, and the comparison with a baseline."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from domain import origin, web_url
from model.errors import UsageError
from reports.crawl import Crawl
from reports.links import Finding, Links, Verdict
from reports.plain_text import count, write_csv
from storage import files

COLUMNS = ("URL", "Status", "Found_On", "Link_Text")
_PAGES_SHOWN = 10
_Key = tuple[str, str]
Baseline = dict[_Key, str]


def _key(url: str, found_on: str) -> _Key:
    """Without the site's origin, so that a baseline holds for a preview on another host or port."""
    site = origin(found_on) + "/"
    return url.removeprefix("'").removeprefix(site), found_on.removeprefix(site)


def read_baseline(path: Path) -> Baseline:
    """The links of an earlier broken.csv, even after a spreadsheet has saved it again."""
    for delimiter in ",;\t|":
        with files.open_text(path) as file:
            try:
                baseline = _rows_below_header(csv.reader(file, delimiter=delimiter, skipinitialspace=True), path)
            except csv.Error as error:
                raise UsageError(f"{path} is not a CSV file: {error}") from None
        if baseline is not None:
            return baseline
    raise UsageError(f"{path} has no URL and Found_On columns: --baseline takes an earlier {files.BROKEN}")


def _rows_below_header(rows: Iterator[list[str]], path: Path) -> Baseline | None:
    for row in rows:
        names = [cell.strip().lower().replace(" ", "_") for cell in row]
        if "url" in names and "found_on" in names:
            break
    else:
        return None
    baseline = {}
    for row in rows:
        cells = dict(zip(names, map(str.strip, row), strict=False))
        url, found_on = cells.get("url", ""), web_url(cells.get("found_on", ""))
        if url and found_on:
            baseline[_key(url, found_on)] = url
        elif "://" in url:
            raise UsageError(f"{path} has no page in the Found_On column beside {url}")
    return baseline


@dataclass
class Group:
    """One link, and the first of the pages that hold it."""

    first: list[Finding] = field(default_factory=list)
    pages: int = 0

    def add(self, finding: Finding) -> None:
        self.pages += 1
        if self.pages <= _PAGES_SHOWN:
            self.first.append(finding)

    def lines(self) -> Iterator[str]:
        yield f"{self.first[0].status}  {self.first[0].url}"
        for finding in self.first:
            yield f"    on {finding.found_on}" + (f'  "{finding.text[:60]}"' if finding.text else "")
        if self.pages > len(self.first):
            yield f"    and on {count(self.pages - len(self.first), 'more page')}"


def grouped(findings: Iterable[Finding]) -> dict[str, Group]:
    groups: dict[str, Group] = {}
    for finding in findings:
        groups.setdefault(finding.url, Group()).add(finding)
    return groups


class BrokenReport:
    """Making one writes broken.csv."""

    def __init__(self, crawl: Crawl, baseline: Baseline | None) -> None:
        self.path = crawl.folder / files.BROKEN
        self.new: dict[str, Group] = {}
        self._baseline, self._unmet = baseline, dict(baseline or {})
        self._known: set[str] = set()
        self._doubts: dict[str, Finding] = {}
        self._is_whole = crawl.notes.finished and crawl.notes.check == "done"
        links = Links(crawl)
        with files.replacing(self.path) as file:
            write_csv(file, COLUMNS, (finding[:4] for finding in links.findings() if self._sort(finding)))
        self._total = links.total

    def _sort(self, finding: Finding) -> bool:
        """Take note of a finding, and say whether it belongs in broken.csv."""
        is_known = False
        if self._baseline:
            key = _key(finding.url, finding.found_on)
            is_known = key in self._baseline
            self._unmet.pop(key, None)
        if finding.verdict is not Verdict.BROKEN:
            self._doubts.setdefault(finding.url, finding)
        elif is_known:
            self._known.add(finding.url)
        else:
            self.new.setdefault(finding.url, Group()).add(finding)
        return finding.verdict is Verdict.BROKEN

    def failures(self) -> Iterator[str]:
        if self.new:
            yield count(len(self.new), "broken link" if self._baseline is None else "newly broken link") + ":"
        for group in self.new.values():
            yield from group.lines()

    def remarks(self) -> Iterator[str]:
        doubts = Counter(finding.verdict for finding in self._doubts.values())
        if doubts[Verdict.UNVERIFIED]:
            yield count(doubts[Verdict.UNVERIFIED], "link") + " unverified, which does not count as broken:"
            yield from (f"{f.status}  {f.url}" for f in self._doubts.values() if f.verdict is Verdict.UNVERIFIED)
        if self._unmet and self._is_whole:
            yield count(len(self._unmet), "link") + " of the baseline mended:"
            yield from (f"    {url}  on /{page}" for (_, page), url in self._unmet.items())

    def tally(self) -> str:
        doubts = Counter(finding.verdict for finding in self._doubts.values())
        parts = [
            f"{self._total - doubts[Verdict.UNCHECKED]:,} checked",
            f"{len(self._known | self.new.keys()):,} broken",
        ]
        if self._baseline is not None:
            parts[-1] += f" ({len(self.new):,} new)"
        return ", ".join(parts + [f"{number:,} {verdict}" for verdict, number in doubts.items()])
