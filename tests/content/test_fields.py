"""--extract and --scraper, with the shipped examples."""

import pytest
from bs4 import BeautifulSoup
from selectolax.lexbor import LexborHTMLParser
from support.command import ROOT
from support.site import links

from sitetrail.content.fields import Fields
from sitetrail.model.pages import Record

SEED = "/index.html"


@pytest.fixture
def shop(serve):
    return serve({"/" + path.name: path.read_bytes() for path in (ROOT / "examples/shop").glob("*.html")})


def test_the_extract_example(shop, folder):
    folder.crawl(shop, "--extract", "price=.price", "--extract", "image=img.hero@src", seed=SEED)
    assert folder.records["/boots.html"]["extracted"] == {"price": "$89.50", "image": "boots.svg"}
    assert folder.lines("extracted.csv") == ["url,price,image", "/index.html,,", "/boots.html,$89.50,boots.svg"]


def test_the_scraper_example(shop, folder):
    folder.crawl(shop, "--scraper", ROOT / "examples/products.py", seed=SEED)
    assert folder.records["/boots.html"]["extracted"] == {"price": 89.5, "sizes": ["41", "42"]}
    assert folder.rows("extracted.csv")[1] == ("/boots.html", "89.5", '["41","42"]')
    assert "--scraper" in folder.resume(code=2).said


@pytest.mark.parametrize(
    "selector",
    ["p", "div > .b i", "[data-x='a:b]'] p", "TD", "tbody td", "h2, i", "p + p", "p:-soup-contains(Two)", "#no", "*"],
)
def test_a_selector_gives_what_beautifulsoup_gives_on_the_whole_page(selector):
    page = '<!doctype html><div data-x="a:b]" title=\'"\'><p>One<p class="a b">Two <i>2</i></div><table><td>3</table>'
    tree = LexborHTMLParser(page)
    element = BeautifulSoup(tree.html, "html.parser").select_one(selector)
    record = Record("")
    Fields([f"field={selector}"]).fill(record, tree)
    assert record.extracted == {"field": element and element.get_text()}


def test_a_scrapers_exception_stops_nothing(serve, folder, tmp_path):
    (tmp_path / "scraper.py").write_text("def scrape(url, soup):\n    return {'h1': soup.h1.text}\n")
    folder.crawl(serve({"/": links("/a"), "/a": "<h1>=A</h1>"}), "--scraper", "scraper.py")
    assert folder.records["/"]["extract_error"].startswith("AttributeError")
    assert folder.rows("extracted.csv")[1] == ("/a", "'=A", "")


@pytest.mark.parametrize("source", ["def scrape(:", "import nothing_of_the_kind", "x = 1", "def scrape(url): ..."])
def test_a_bad_scraper_is_refused_before_any_request(shop, folder, tmp_path, source):
    (tmp_path / "scraper.py").write_text(source)
    assert "scraper.py" in folder.crawl(shop, "--scraper", "scraper.py", code=2).said
    assert not shop.requests
