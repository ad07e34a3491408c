"""One self-contained HTML file about a crawl. Tables and tree travel as data, and are drawn a page at a time."""

from bisect import bisect
from collections import Counter
from datetime import date
from pathlib import Path
from typing import IO, Any

from msgspec import json

from domain import authority
from model import VERSION
from model.outcomes import State, is_error
from reports import status
from reports.html_tables import tables
from storage.crawl import Crawl

_TIME_EDGES = (50, 100, 250, 500, 1000, 2500)
_TIME_LABELS = ("under 50 ms", "50-100 ms", "100-250 ms", "250-500 ms", "0.5-1 s", "1-2.5 s", "over 2.5 s")
_DEEPEST = 8


def _tone(status_: str) -> str:
    return "bad" if is_error(status_) else "aside" if status_.startswith("3") else "good"


def _charts(crawl: Crawl) -> tuple[dict[str, list[tuple[str, int, str]]], list[tuple[str, str]]]:
    """The bars of each chart, and the URLs of the tree."""
    statuses: Counter[str] = Counter()
    depths: Counter[int] = Counter()
    times: Counter[int] = Counter()
    urls = []
    for entry in crawl.entries():
        if entry.status and entry.state in (State.CRAWLED, State.FAILED):
            statuses[entry.status] += 1
            depths[min(entry.depth, _DEEPEST)] += 1
            times[bisect(_TIME_EDGES, entry.duration_ms)] += 1
            urls.append((entry.url, entry.status))
    charts = {
        "Status": [(name, number, _tone(name)) for name, number in sorted(statuses.items())],
        "Depth": [(f"{depth}{'+' * (depth == _DEEPEST)}", number, "") for depth, number in sorted(depths.items())],
        "Response time": [(label, times[place], "") for place, label in enumerate(_TIME_LABELS)],
    }
    return charts, urls


def _as_script_data(value: Any) -> str:
    """No page's text can end the script element, or open a comment in it."""
    return json.encode(value).decode().replace("<", "\\u003c")


def write_html(crawl: Crawl, file: IO[bytes]) -> None:
    from jinja2 import Environment, FileSystemLoader

    figures = status.status(crawl)
    charts, urls = _charts(crawl)
    sections = tables(crawl)
    templates = Environment(loader=FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True)
    templates.filters["number"] = "{:,}".format
    page = templates.get_template("report.html").generate(
        site=authority(crawl.settings.seed),
        made=f"{date.today()} by sitetrail {VERSION}",
        status=figures,
        lines=list(status.figures(figures)),
        charts=charts,
        tables=sections,
        data=_as_script_data({"urls": urls, "rows": {table.id: table.rows for table in sections}}),
    )
    file.writelines(map(str.encode, page))
