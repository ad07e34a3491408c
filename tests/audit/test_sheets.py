"""The newer columns of the sheets, and the workbook as another library reads it."""

import csv
import io

import pytest
from support.audited import page
from support.command import Folder
from support.site import Site, links

from sitetrail.jobs.folders import readable_folder
from sitetrail.reports.sheets import workbook
from sitetrail.storage.crawl import Crawl

TITLES = {"/docs/a": "=1+1", "/docs/b": "1/2/2024", "/docs/c": "<r><t>&</r>", "/docs/d": "007"}


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    menu = links(*TITLES)
    pages = {path: page(path, title=title.replace("&", "&amp;"), body=menu) for path, title in TITLES.items()}
    pages["/"] = page("home", body=menu + '<a rel=sponsored href="https://example.org/">Buy\n   now</a>')
    pages["/docs/a"] += "<meta name=robots content=NoArchive><img src=/logo.png>"
    pages["/docs/b"] += "<img src=/logo.png>"
    site, folder = Site(pages), Folder(tmp_path_factory.mktemp("sheets") / "project")
    folder.crawl(site)
    site.close()
    return folder


def test_the_columns_of_pages_and_links(crawled):
    pages, held = (list(csv.DictReader(crawled.export(name).splitlines())) for name in ("pages", "links"))
    facts = {"Content_Type": "text/html", "Robots": "noarchive", "Language": "en", "Folder": "/docs/", "Traffic": ""}
    assert pages[1].items() >= facts.items() and "alt-missing" in pages[1]["Findings"]
    of_home = [(row["Text"], row["Link_Type"], row["Rel"], row["Position"]) for row in held if row["From"] == "/"]
    assert of_home[3:] == [("to /docs/d", "Internal", "", "frame"), ("Buy now", "External", "sponsored", "content")]


def test_the_workbook(crawled):
    openpyxl = pytest.importorskip("openpyxl")
    crawled.export("xlsx")
    book = openpyxl.load_workbook(crawled / "audit.xlsx")
    assert book.sheetnames == ["Summary", "Findings", "Pages", "Redirects", "Links"]
    assert all(sheet.auto_filter.ref for sheet in book)
    titles = [row[4] for row in book["Pages"].iter_rows(min_row=3)]
    assert [(cell.value.strip(), cell.data_type) for cell in titles] == [(title, "s") for title in TITLES.values()]
    assert book["Pages"]["I3"].value == 1
    of_logo = [crawled.short(row[4]) for row in book["Findings"].values if row[0] == "alt-missing"]
    assert of_logo == ["/docs/a", "/docs/b"]
    assert ("warning", "alt-missing", "Images without alt text", 1, 2) in [row[:5] for row in book["Summary"].values]


def test_a_sheet_goes_on_past_the_last_row(crawled, monkeypatch):
    openpyxl = pytest.importorskip("openpyxl")
    monkeypatch.setattr(workbook, "ROWS_OF_A_SHEET", 5)
    workbook.write_workbook(Crawl(*readable_folder(str(crawled.path))), file := io.BytesIO())
    book = openpyxl.load_workbook(file)
    assert "Pages 2" not in book.sheetnames  # its five rows just fit
    parts = [list(sheet.values) for sheet in book if sheet.title.startswith("Links")]
    assert [len(rows) for rows in parts] == [6, 6, 6, 6, 4] and {rows[0][0] for rows in parts} == {"From"}
