"""Makes one finding of each cause, out of the faults that a rule has found.

A fault of something that pages refer to is one finding already. Faults of pages are joined in two steps. First those
with one cause, such as the pages that share a title. Then those with one symptom that fill a folder: if 480 of the 500
pages under /shop/ have no description, nobody forgot it 480 times, and the thing to mend is the template of /shop/.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from sitetrail.audit.rule import Fault, Judges, PageFault, Rule, UrlFault
from sitetrail.audit.site import Site
from sitetrail.detect.repeats import pages_needed
from sitetrail.domain import without_query
from sitetrail.model.outcomes import Severity

_NEARLY_ALL = 0.9


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing to mend."""

    rule: str
    severity: Severity
    url: str  # a page, an address that pages refer to, the first page of a group, or the folder of a template
    detail: str
    found_on: list[str]  # the pages that it touches; or the sitemap or style sheet that names the address
    template: bool = False  # whether it is on so many pages that their template must have it
    traffic: int | None = None  # the visits of the address and of those pages; None without --traffic


class Causes:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._enough = pages_needed(site.read)
        self._judged: dict[Judges, set[str]] = {}
        self._sizes: dict[Judges, Counter[str]] = {}

    def findings(self, rule: Rule, faults: Sequence[Fault]) -> list[Finding]:
        """Those with the most visits first, and then those on the most pages."""
        findings = [
            self._finding(rule, fault.url, fault.detail, list(fault.found_on))
            for fault in faults
            if isinstance(fault, UrlFault)
        ]
        findings += self._of_pages(rule, [fault for fault in faults if isinstance(fault, PageFault)])
        return sorted(findings, key=lambda finding: (-(finding.traffic or 0), -len(finding.found_on)))

    def judged(self, judges: Judges) -> set[str]:
        """The URLs of the pages that rules of this kind judge."""
        if judges not in self._judged:
            site = self._site
            if judges is Judges.INDEXABLE:
                self._judged[judges] = site.indexable_urls
            else:
                self._judged[judges] = {address.url for address in site.pages if address.answers}
        return self._judged[judges]

    def _of_pages(self, rule: Rule, faults: list[PageFault]) -> Iterator[Finding]:
        by_cause = defaultdict(list)
        for number, fault in enumerate(faults):
            by_cause[fault.cause or number].append(fault)
        by_symptom = defaultdict(list)
        for first, *others in by_cause.values():
            if others:
                pages = list(dict.fromkeys(fault.url for fault in (first, *others)))
                yield self._finding(rule, first.url, first.detail, pages)
            else:
                by_symptom[first.symptom].append(first)
        for symptom, alike in by_symptom.items():
            filled = self._filled_folders(rule, {fault.url for fault in alike}) if symptom else {}
            in_folder = defaultdict(list)
            for fault in alike:
                if folder := filled.get(_folder(fault.url)):
                    in_folder[folder].append(fault.url)
                else:
                    yield self._finding(rule, fault.url, fault.detail, [fault.url])
            for urls in in_folder.values():
                pages = list(dict.fromkeys(urls))
                traffic = self._site.traffic_of(pages)
                yield Finding(
                    rule.name, rule.severity, _common_folder(pages), symptom, pages, rule.blames_template, traffic
                )

    def _finding(self, rule: Rule, url: str, detail: str, found_on: list[str]) -> Finding:
        is_template = rule.blames_template and self._is_everywhere(rule, found_on)
        traffic = self._site.traffic_of([url, *found_on]) if self._site.traffic else None
        return Finding(rule.name, rule.severity, url, detail, found_on, is_template, traffic)

    def _is_everywhere(self, rule: Rule, pages: list[str]) -> bool:
        """On most pages of the site, or on nearly all of a folder."""
        if len(pages) < self._enough:
            return False
        if 2 * len(pages) > len(self.judged(rule.judges)):
            return True
        size = self._folder_sizes(rule.judges)[_common_folder(pages)]
        return size > 0 and len(pages) >= _NEARLY_ALL * size

    def _filled_folders(self, rule: Rule, pages: set[str]) -> dict[str, str]:
        """For the folder of each of these pages, the outermost folder around it that they fill, if there is one."""
        if len(pages) < self._enough:
            return {}
        faulty = _pages_below(pages)
        sizes = self._folder_sizes(rule.judges) + _pages_below(pages - self.judged(rule.judges))
        filled = {}
        for folder in faulty:
            for outer in _folders_down_to(folder):
                if faulty[outer] >= max(self._enough, _NEARLY_ALL * sizes[outer]):
                    filled[folder] = outer
                    break
        return filled

    def _folder_sizes(self, judges: Judges) -> Counter[str]:
        if judges not in self._sizes:
            self._sizes[judges] = _pages_below(self.judged(judges))
        return self._sizes[judges]


def _folder(url: str) -> str:
    return url[: without_query(url).rfind("/") + 1]


def _common_folder(urls: Collection[str]) -> str:
    """Empty if they are on several hosts."""
    first, last = min(urls), max(urls)
    return max((folder for folder in _folders_down_to(_folder(first)) if last.startswith(folder)), key=len, default="")


def _folders_down_to(folder: str) -> Iterator[str]:
    """From the site's root."""
    end = folder.find("/", len("https://"))
    while end >= 0:
        yield folder[: end + 1]
        end = folder.find("/", end + 1)


def _pages_below(urls: Iterable[str]) -> Counter[str]:
    """For each folder, how many of the URLs are in it or deeper."""
    sizes: Counter[str] = Counter()
    for folder, size in Counter(map(_folder, urls)).items():
        for outer in _folders_down_to(folder):
            sizes[outer] += size
    return sizes
