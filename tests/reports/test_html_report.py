"""The HTML report, in a real browser."""

import csv

import pytest
from support.audited import page
from support.command import CHROMIUM, Folder, needs_chromium
from support.site import Site, redirect

pytestmark = needs_chromium
ATTACK = "=</script><img src=x onerror=document.title='run'>"
DOCS = [f"/docs/{first}{second}" for first in "abcdefgh" for second in "abcdefgh"]
CHINESE = "/zh-cn/%E6%96%87%E6%A1%A3"


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    from playwright.sync_api import sync_playwright

    site = Site({path: page(path, "/gone") for path in DOCS})
    site.pages |= {"/": page("home", "/a", "/b", "/old", CHINESE, *DOCS), "/old": redirect("/a"), CHINESE: page("zh")}
    site.pages |= {"/a": page("a", "/b", title=ATTACK), "/b": page("b")}
    folder = Folder(tmp_path_factory.mktemp("report") / "project")
    folder.crawl(site)
    site.pages["/b"] = page("b", title=ATTACK)
    folder.resume("--refresh")
    site.close()
    folder.export("html", "--ignore-rule", "page-slow")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM), folder


@pytest.fixture
def report(opened):
    """Whatever a test does, the report loads nothing and raises nothing."""
    browser, folder = opened
    tab, events = browser.new_page(), []
    tab.on("request", lambda request: events.append(request.url.partition("#")[0]))
    tab.on("pageerror", lambda error: events.append(error))
    tab.goto(address := (folder / "report.html").as_uri())
    tab.wait_for_selector(".card")
    yield tab
    tab.close()
    assert set(events) == {address}


def go(report, link, heading):
    report.locator("a:visible", has_text=link).first.click()
    report.locator("h1:visible", has_text=heading).wait_for()


def cells(report, table, column=1):
    return report.locator(f"#{table} td:nth-child({column})").all_inner_texts()


def test_it_opens_with_the_worst_and_shows_errors_in_the_structure(report):
    assert report.locator(".ranking b").all_inner_texts() == [
        "Broken links",
        "Pages that share a title",
        "Links to a redirect",
    ]
    assert report.inner_text(".card").split("\n\n")[:2] == ["/docs/", "64 URLs, 64 with errors"]
    assert "--check" in report.inner_text("#gaps")


def test_a_pages_text_stays_text(report):
    go(report, "Pages that share a title", "share a title")
    assert cells(report, "title-duplicate", 3) == [ATTACK, ATTACK]
    assert report.title().endswith("site report")


def test_every_page_that_holds_a_broken_link_is_named_and_focus_stays(report):
    go(report, "Broken links", "Broken links")
    report.fill("#broken-link input", "docs/hh")
    assert cells(report, "broken-link") == ["/gone"]
    go(report, "all 64 pages", "/gone")
    report.press("#links-in button:text('Show more')", "Enter")
    assert cells(report, "links-in") == DOCS
    assert report.evaluate("document.activeElement.cells[0].innerText") == DOCS[50]


def test_a_page_has_an_address_and_the_back_button_works(report):
    go(report, "Pages", "Pages")
    report.fill("#pages input", "onerror")
    go(report, "/a", "/a")
    assert (cells(report, "links-in"), cells(report, "links-out")) == (["/"], ["/b"])
    assert cells(report, "findings", 2) == ["Pages that share a title"]
    report.go_back()
    report.locator("#pages").wait_for()
    assert cells(report, "pages") == ["/a", "/b"]
    report.go_forward()
    report.reload()
    assert report.inner_text("#view h1") == "/a"


def test_search_matches_what_is_visible_in_its_own_alphabet(report):
    go(report, "Pages", "Pages")
    report.fill("#pages input", "127.0.0.1")
    assert cells(report, "pages") == []
    report.fill("#pages input", "文档")
    go(report, "/zh-cn/文档", "/zh-cn/文档")
    assert cells(report, "links-in") == ["/"]


def test_a_table_is_sorted_and_saved_as_it_is_shown(report, opened):
    go(report, "Pages", "Pages")
    report.click("th button:text('Links in')")
    assert cells(report, "pages")[:2] == ["/gone", "/b"]
    report.fill("#pages input", "onerror")
    with report.expect_download() as download:
        report.click("text=Save as CSV")
    rows = csv.DictReader(opened[1].short(download.value.path().read_text("utf-8-sig")).splitlines())
    assert [(row["URL"], row["Title"]) for row in rows] == [("/b", "'" + ATTACK), ("/a", "'" + ATTACK)]


def test_redirects_and_changes(report):
    go(report, "Redirects", "Redirects")
    assert (cells(report, "redirects"), cells(report, "redirects", 4)) == (["/old"], ["/a"])
    go(report, "Changes", "Changes")
    assert cells(report, "changes", 2) == ["changed", "new warning", "new warning"]


def test_nothing_is_off_the_screen_of_a_phone(report):
    report.set_viewport_size({"width": 360, "height": 740})
    for link, heading in (("Pages", "Pages"), ("/a", "/a"), ("Structure", "Structure"), ("Overview", "Site report")):
        go(report, link, heading)
        assert report.evaluate("document.documentElement.scrollWidth") == 360
