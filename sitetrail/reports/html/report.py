"""One HTML file about a site, which loads nothing.

Its overview is written here, from `templates/`, so that it can be read without JavaScript. The other views are drawn
in the browser, by `scripts/`, from the data that the file carries.
"""

import re
from pathlib import Path
from typing import IO

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from sitetrail.audit.diff.changes import compare, read_earlier
from sitetrail.audit.findings import audit
from sitetrail.audit.site import Site, start_sampling
from sitetrail.domain import authority
from sitetrail.model import VERSION
from sitetrail.model.words import count
from sitetrail.reports.html.changes import changes_shown
from sitetrail.reports.html.charts import trend_charts
from sitetrail.reports.html.data import script_data
from sitetrail.reports.html.overview import overview_of
from sitetrail.reports.html.packing import UrlNumbers
from sitetrail.reports.html.words import date_in_words
from sitetrail.reports.plain_text import readable, squeezed
from sitetrail.reports.sheets.history import read_history
from sitetrail.storage import passes
from sitetrail.storage.crawl import Crawl

_HERE = Path(__file__).parent
_STYLES = ("base.css", "overview.css", "tables.css", "print.css")
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";\n', re.MULTILINE)


def write_html(crawl: Crawl, file: IO[bytes]) -> None:
    previous = passes.previous(crawl.folder)
    if previous.exists():
        earlier_crawl = Crawl(previous, crawl.settings)
        texts, earlier_texts = start_sampling(crawl, earlier_crawl)
        earlier = read_earlier(earlier_crawl, crawl, earlier_texts)  # first, so that one site is in memory at a time
    else:
        texts, earlier = start_sampling(crawl)[0], None
    site = Site(crawl, texts)
    results = audit(site)
    number_of = UrlNumbers(site)
    changes = changes_shown(compare(earlier, site, results), number_of, site.origin) if earlier else None

    page = (
        _templates()
        .get_template("report.html")
        .generate(
            title=squeezed(crawl.settings.title),
            host=authority(site.origin),
            seed=readable(crawl.settings.seed),
            date=date_in_words(crawl.date) if crawl.date else None,
            version=VERSION,
            overview=overview_of(site, results),
            changes=changes,
            trend=trend_charts(read_history(crawl.folder)),
            data=script_data(site, results, changes, number_of),
            styles=Markup("\n".join((_HERE / "styles" / name).read_text("utf-8") for name in _STYLES)),
            script=Markup(_bundled("main.js", set())),
        )
    )
    file.writelines(part.encode() for part in page)


def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["count"] = count
    return templates


def _bundled(name: str, included: set[str]) -> str:
    """A script, with the text of each module in place of its first import. They then share one scope."""
    if name in included:
        return ""
    included.add(name)
    source = (_HERE / "scripts" / name).read_text("utf-8")
    return _IMPORT.sub(lambda statement: _bundled(statement[1], included), source)
