"""broken.csv, the same grouped by link for the terminal, and the comparison with a baseline."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

from sitetrail.audit.links import BadLink, Links, Verdict
from sitetrail.domain import page_url, web_url
from sitetrail.model.answers import Entry
from sitetrail.model.errors import UsageError
from sitetrail.model.outcomes import Reason, Status
from sitetrail.model.words import count
from sitetrail.reports.plain_text import printable, squeezed, write_csv
from sitetrail.storage import files, lists, sheets
from sitetrail.storage.crawl import Crawl

COLUMNS = ("URL", "Status", "Found_On", "Link_Text")
_PAGES_SHOWN = 10
_Key = tuple[str, str]
Baseline = dict[_Key, str]
_WHY_UNCHECKED: dict[str, str] = {Reason.EXTERNAL: "of other sites", Reason.ROBOTS: "by robots.txt"}


def _key(url: str, found_on: str) -> _Key:
    """Without the site's origin, so that a baseline holds for a preview on another host or port."""
    site = "/".join((found_on or url).split("/")[:3]) + "/"
    return url.removeprefix("'").removeprefix(site), found_on.removeprefix(site) if found_on else "-"


def read_baseline(path: Path) -> Baseline:
    """The links of an earlier broken.csv, even after a spreadsheet has saved it again."""
    rows = sheets.read_columns(path, ("url", "found_on"))
    if rows is None:
        raise UsageError(f"{path} has no URL and Found_On columns: --baseline takes an earlier {files.BROKEN}")
    baseline = {}
    for number, cells in rows:
        url, found_on = cells.get("url", ""), cells.get("found_on", "")
        if "://" in url and found_on and not web_url(found_on):
            raise UsageError(f"{path} line {number} has no page in the Found_On column beside {url}")
        if url and (web_url(found_on) or "://" in url):
            baseline[_key(url, page_url(found_on) or "")] = url
    return baseline


def shown(link: BadLink) -> BadLink:
    """Fit for a line of output."""
    url = lists.one_line(link.url) if link.status == Status.INVALID_URL else squeezed(link.url)
    return link._replace(url=printable(url), text=squeezed(link.text))


def holder_names(crawl: Crawl, entry: Callable[[str], Entry | None]) -> Callable[[str], str]:
    """What to call the page that holds a link: its file, if there is one to mend."""

    def name(url: str) -> str:
        found = entry(url)
        return str(Path(crawl.settings.from_, found.file)) if found and found.file else url or "your own list"

    return name


class Group:
    """One link, and the first of the pages that hold it."""

    def __init__(self) -> None:
        self.first: list[BadLink] = []
        self.pages = 0

    def add(self, link: BadLink) -> None:
        self.pages += 1
        if self.pages <= _PAGES_SHOWN:
            self.first.append(link)

    def lines(self, name: Callable[[str], str]) -> Iterator[str]:
        yield f"{self.first[0].status}  {self.first[0].url}"
        for link in self.first:
            yield f"    on {name(link.found_on)}" + (f'  "{link.text[:60]}"' if link.text else "")
        if self.pages > len(self.first):
            yield f"    and on {count(self.pages - len(self.first), 'more page')}"


class BrokenReport:
    def __init__(self, crawl: Crawl, links: Links, baseline: Baseline | None) -> None:
        self.new: dict[str, Group] = {}
        self.name_of = holder_names(crawl, links.chains.entry)
        self._links, self._scope = links, crawl.scope
        self._baseline, self._unmet = baseline, dict(baseline or {})
        self._known: set[str] = set()
        self._unverified: dict[str, str] = {}

    def write(self, file: IO[bytes]) -> None:
        """This comes first, and takes note of each link on its way."""
        write_csv(file, COLUMNS, (link[:4] for link in map(shown, self._links.bad()) if self._sort(link)))

    def _sort(self, link: BadLink) -> bool:
        is_known = False
        if self._baseline:
            key = _key(link.url, link.found_on)
            is_known = key in self._baseline
            self._unmet.pop(key, None)
        if link.verdict is not Verdict.BROKEN:
            self._unverified.setdefault(link.url, link.status)
        elif is_known:
            self._known.add(link.url)
        else:
            self.new.setdefault(link.url, Group()).add(link)
        return link.verdict is Verdict.BROKEN

    def failures(self) -> Iterator[str]:
        if self.new:
            yield count(len(self.new), "broken link" if self._baseline is None else "newly broken link") + ":"
        for group in self.new.values():
            yield from group.lines(self.name_of)

    def remarks(self, *, is_whole: bool) -> Iterator[str]:
        if self._unverified:
            yield count(len(self._unverified), "link") + " unverified, which does not count as broken:"
            yield from (f"{status}  {url}" for url, status in self._unverified.items())
        mended = [(url, page) for (link, page), url in self._unmet.items() if is_whole and self._is_mended(link)]
        if mended:
            yield count(len(mended), "link") + " of the baseline mended:"
            yield from (f"    {url}" + f"  on /{page}" * (page != "-") for url, page in mended)

    def _is_mended(self, link: str) -> bool:
        url = page_url(link if "://" in link else "/" + link, self._scope.seed)
        return not self._links.is_unchecked(self._scope.page_of(url) if url else link)

    def tally(self) -> str:
        checked, unchecked = self._links.tally()
        parts = [f"{checked:,} checked", f"{len(self._known | self.new.keys()):,} broken"]
        parts[-1] += "" if self._baseline is None else f" ({len(self.new):,} new)"
        parts += [f"{len(self._unverified):,} unverified"] * bool(self._unverified)
        reasons = ", ".join(f"{n:,} {_WHY_UNCHECKED.get(why, why)}" for why, n in sorted(unchecked.items()))
        return ", ".join(parts + [f"{unchecked.total():,} unchecked ({reasons})"] * bool(unchecked))
