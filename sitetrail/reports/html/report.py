"""One HTML file about a site, which loads nothing. Its overview is written here, and its other views by a script."""

from bisect import bisect
from collections import Counter
from datetime import date
from pathlib import Path
from typing import IO

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup

from sitetrail.audit.diff.changes import compare, read_earlier
from sitetrail.audit.findings import audit, gaps_of, totals
from sitetrail.audit.graph import UNREACHED
from sitetrail.audit.site import Site, start_sampling
from sitetrail.domain import authority
from sitetrail.model import VERSION
from sitetrail.model.outcomes import is_error
from sitetrail.model.words import count
from sitetrail.reports.html.data import script_data
from sitetrail.reports.plain_text import readable
from sitetrail.reports.terminal import status
from sitetrail.reports.terminal.diff import as_json
from sitetrail.storage import passes
from sitetrail.storage.crawl import Crawl

_TEMPLATES = Path(__file__).with_name("templates")
_TIME_EDGES = (50, 100, 250, 500, 1000, 2500)
_TIME_LABELS = ("under 50 ms", "50-100 ms", "100-250 ms", "250-500 ms", "0.5-1 s", "1-2.5 s", "over 2.5 s")
_DEEPEST = 8

Bars = list[tuple[str, int, str]]


def _charts(site: Site) -> dict[str, Bars]:
    answered = [page.entry for page in site.pages if page.entry.status]
    statuses = Counter(entry.status for entry in answered)
    times = Counter(bisect(_TIME_EDGES, entry.duration_ms) for entry in answered)
    depths = Counter(min(site.depths[page.number], _DEEPEST) for page in site.pages if page.page)
    unreached = depths.pop(UNREACHED, 0)
    by_depth = [(f"{depth}{'+' * (depth == _DEEPEST)}", number, "") for depth, number in sorted(depths.items())]
    return {
        "Status": [(name, number, _tone(name)) for name, number in sorted(statuses.items())],
        "Clicks from the home page": by_depth + [("no path", unreached, "warning")] * bool(unreached),
        "Response time": [(label, times[place], "") for place, label in enumerate(_TIME_LABELS)],
    }


def _tone(answer: str) -> str:
    return "error" if is_error(answer) else "note" if answer.startswith("3") else "fine"


def write_html(crawl: Crawl, file: IO[bytes]) -> None:
    previous = passes.previous(crawl.folder)
    crawls = [crawl, Crawl(previous, crawl.settings)] if previous.exists() else [crawl]
    texts = start_sampling(*crawls)
    earlier = read_earlier(crawls[1], crawl, texts[1]) if previous.exists() else None
    site = Site(crawl, texts[0])
    outcomes = audit(site)
    changes = compare(earlier, site, outcomes) if earlier else None
    figures = status.status(crawl)

    templates = Environment(loader=FileSystemLoader(_TEMPLATES), autoescape=True, trim_blocks=True, lstrip_blocks=True)
    templates.filters |= {"number": "{:,}".format, "count": count, "readable": readable}
    page = templates.get_template("report.html").generate(
        source=lambda name: Markup((_TEMPLATES / name).read_text("utf-8")),
        name=authority(crawl.settings.seed),
        made=f"{date.today()} by sitetrail {VERSION}",
        status=figures,
        lines=list(status.figures(figures)),
        read=site.read,
        indexable=len(site.indexable),
        totals=totals(outcomes),
        outcomes=outcomes,
        gaps=gaps_of(site, outcomes),
        charts=_charts(site),
        changes=changes and as_json(changes),
        data=script_data(site, outcomes, changes),
    )
    file.writelines(map(str.encode, page))
