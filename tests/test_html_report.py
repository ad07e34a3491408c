"""The HTML report, in a real browser."""

import pytest
from support.command import CHROMIUM, Folder, needs_chromium
from support.site import Site, links, redirect, urlset

pytestmark = needs_chromium
ATTACK = "</script><img src=x onerror=document.title='run'>"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    from playwright.sync_api import sync_playwright

    many = [f"/docs/{number}" for number in range(40)]
    site = Site({"/": "<title>Home</title><h1>Home</h1>" + links("/a", "/b", "/old", *many), "/old": redirect("/a")})
    site.pages |= dict.fromkeys(("/a", "/b"), f"<title>{ATTACK}</title>The same words")
    site.pages |= {
        "/sitemap.xml": urlset(site.url + "a", site.url + "lost"),
        "/lost": "<meta name=robots content=none>",
    }
    folder = Folder(tmp_path_factory.mktemp("report") / "project")
    folder.crawl(site, "--check", code=1)
    site.close()
    folder.export("html")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.events = []
        page.on("request", lambda request: page.events.append(request.url))
        page.on("pageerror", lambda error: page.events.append(error))
        page.goto((folder / "report.html").as_uri())
        yield page


def first_cells(report, table):
    return report.locator(f"#{table} td:first-child").all_inner_texts()


def test_it_is_self_contained_and_runs_no_pages_text(report):
    assert report.events == [report.url]
    assert report.title().endswith("site report")
    assert ATTACK in report.inner_text("#title")


@pytest.mark.parametrize(
    ("table", "pages"),
    [
        ("redirects", ["/old"]),
        ("title", ["/lost", "/a", "/b"]),
        ("h1", ["/a", "/b", "/lost"]),
        ("duplicates", ["/b"]),
        ("noindex", ["/lost"]),
        ("orphans", ["/lost"]),
    ],
)
def test_tables(report, table, pages):
    assert first_cells(report, table) == pages


def test_a_table_pages_and_searches(report):
    assert len(first_cells(report, "broken")) == 10
    report.click("#broken button")
    assert len(first_cells(report, "broken")) == 40
    report.fill("#broken input", "DOCS/37")
    assert first_cells(report, "broken") == ["/docs/37"]


def test_charts_and_tree(report):
    assert report.locator(".charts h2").all_inner_texts() == ["Status", "Depth", "Response time"]
    report.click("#tree summary:has-text('docs/')")
    assert report.locator("#tree details details a").first.inner_text() == "0"
