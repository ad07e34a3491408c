"""The HTML report on small screens, for screen readers, and on paper."""

import pytest
from support.report import TITLE

VIEWS = "", "changes", "pages", "files", "folder/", "redirects", "rule/broken-link", "finding/broken-link/1", "url//b"
OVERFLOWING = """() => Array.from(document.querySelectorAll("html, td, th, .card, .chart"))
    .filter((box) => box.scrollWidth > box.clientWidth + 1)
    .map((box) => box.innerText.slice(0, 40))"""
WIDTH_OF_A_TITLE = "document.querySelector('[data-name=Title]').getBoundingClientRect().width"


@pytest.mark.parametrize("width", [360, 660, 770, 990, 1110])
def test_nothing_overflows_and_titles_have_room(shop, width):
    shop.tab.set_viewport_size({"width": width, "height": 740})
    for view in reversed(VIEWS):
        assert shop.go(view).tab.evaluate(OVERFLOWING) == [], view
    assert shop.go("pages").tab.evaluate(WIDTH_OF_A_TITLE) > 150


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 390)])
def test_the_main_views_pass_axe_core(shop, scheme, width):
    axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe()
    shop.tab.emulate_media(color_scheme=scheme)
    shop.tab.set_viewport_size({"width": width, "height": 740})
    few_rows = {"pages": "pages?search=boot-1&sort=url", "folder/": "folder/?search=loop"}  # each row takes axe a while
    for view in reversed(VIEWS):
        violations = axe.run(shop.go(few_rows.get(view, view)).tab).response["violations"]
        assert [(each["id"], each["nodes"][0]["html"]) for each in violations] == [], view


def printed_pages(report, paper):
    pdfium = pytest.importorskip("pypdfium2")
    document = pdfium.PdfDocument(report.tab.pdf(format=paper))
    return document, [page.get_textpage().get_text_range().splitlines() for page in document]


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_the_printed_overview_is_a_whole_document(shop, paper):
    headings = {*shop.texts("h2"), "What got worse", "What was mended", "The trend", "The findings in detail"}
    _, pages = printed_pages(shop, paper)
    lines = [line.strip() for page in pages for line in page]
    assert TITLE in lines and headings <= set(lines)
    assert "The first 10 of 66 URLs. The report's file has them all." in lines
    for page in pages:
        body = [line.strip() for line in page if not line.startswith("Page ")]
        assert body[-1] not in headings
    for heading, below in (("Where the trouble is", "/shop/"), ("The site in figures", "Works (200)")):
        assert below in next("\n".join(page) for page in pages if heading in page)


def test_bars_are_printed_without_asking_for_backgrounds(manual):
    document, _ = printed_pages(manual, "A4")
    pixels = document[0].render(rev_byteorder=True).to_numpy()[:, :, :3]
    is_red = (pixels == (0xC8, 0x20, 0x2F)).all(axis=2)
    assert is_red[:, is_red.shape[1] // 2 :].sum(axis=1).max() > 50  # the bar of broken links, on the right


def test_a_printed_table_says_that_it_is_cut_and_searched(shop):
    _, pages = printed_pages(shop.click("Pages").search("boot"), "A4")
    text = "\n".join(line for page in pages for line in page)
    assert "64 of 79 URLs match “boot”. These are the first 50." in text
    assert "Show more" not in text
