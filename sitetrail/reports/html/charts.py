"""The report's bar charts."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from sitetrail.audit.graph import UNREACHED
from sitetrail.audit.site import Site
from sitetrail.model.outcomes import is_error
from sitetrail.model.words import count
from sitetrail.reports.html.words import date_in_words, is_same_day, status_in_words
from sitetrail.reports.sheets.history import PassCounts

_TIME_LIMITS = (100, 250, 500, 1000, 2500)  # in milliseconds
_TIME_LABELS = ("Under 0.1 s", "0.1 to 0.25 s", "0.25 to 0.5 s", "0.5 to 1 s", "1 to 2.5 s", "Over 2.5 s")
_DEEPEST = 8
_PASSES_IN_TREND = 8


class Bar(NamedTuple):
    label: str
    number: int
    tone: str = ""


class Chart(NamedTuple):
    title: str
    noun: str  # what its numbers count
    bars: list[Bar]


def site_charts(site: Site) -> list[Chart]:
    charts = [_statuses(site), _depths(site)]
    if not site.crawl.settings.source.is_on_disk:
        charts.append(_response_times(site))
    return [chart for chart in charts if any(bar.number for bar in chart.bars)]


def _statuses(site: Site) -> Chart:
    statuses = Counter(page.entry.status for page in site.pages if page.entry.status)
    bars = [Bar(status_in_words(status), number, _tone_of(status)) for status, number in sorted(statuses.items())]
    return Chart("What the site's URLs answered", "URL", bars)


def _tone_of(status: str) -> str:
    if is_error(status):
        return "error"
    return "note" if status.startswith("3") else "fine"


def _depths(site: Site) -> Chart:
    depths = Counter(min(site.depths[address.number], _DEEPEST) for address in site.pages if address.page)
    unreached = depths.pop(UNREACHED, 0)
    labels = {0: "The home page", _DEEPEST: f"{_DEEPEST} steps or more"}
    bars = [Bar(labels.get(depth, count(depth, "step")), number) for depth, number in sorted(depths.items())]
    if unreached:
        bars.append(Bar("No path of links", unreached, "warning"))
    return Chart("How far pages are from the home page", "page", bars)


def _response_times(site: Site) -> Chart:
    times = Counter(bisect(_TIME_LIMITS, address.entry.duration_ms) for address in site.pages if address.page)
    bars = [Bar(label, times[index]) for index, label in enumerate(_TIME_LABELS)]
    return Chart("How long the server took to answer", "page", bars)


def trend_charts(history: list[PassCounts]) -> list[Chart]:
    """A bar for each of the last passes. One pass makes no trend."""
    passes = history[-_PASSES_IN_TREND:]
    with_time = any(is_same_day(one.date, other.date) for one, other in pairwise(passes))

    def chart(title: str, noun: str, tone: str, number_of: Callable[[PassCounts], int | None]) -> Chart:
        numbers = [(date_in_words(each.date, with_time=with_time), number_of(each)) for each in passes]
        return Chart(title, noun, [Bar(date, number, tone) for date, number in numbers if number is not None])

    charts = [
        chart("Pages that Google may show", "page", "fine", lambda each: each.indexable),
        chart("URLs that answer with an error", "URL", "error", lambda each: each.errors),
        chart("Broken links and loops", "link", "error", lambda each: each.broken_links),
    ]
    return [each for each in charts if len(each.bars) > 1]
