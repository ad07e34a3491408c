"""The model chooses the main content, and rules keep its structure whole."""

import json
import subprocess
import sys
import zlib

import pytest
from selectolax.lexbor import LexborHTMLParser
from support.command import ROOT
from support.reading import PROSE, read
from support.site import links

from sitetrail.content.main.blocks import Blocks
from sitetrail.content.main.features import Vocabulary, as_matrix, first_features, second_features
from sitetrail.content.main.layout import Layout
from sitetrail.content.main.model import WEIGHTS, trained_model
from sitetrail.model.errors import UsageError

FRAME = """<header><a href="/">Site name</a></header><nav><a href="/a">Menu entry</a></nav>{}
    <div class="cookie-banner">We use cookies to give you the very best experience on our website.</div>
    <footer>Copyright notice</footer>"""
MANUAL = """<main><article><h1>Kilns</h1><p>Short.</p><h2 id=a>Firing<a href=#a>#</a></h2><p>Heat it slowly.</p>
    {}</article></main>"""
POST = "<div class=post><div class=author>{0}</div><div class=message><p>{1}Reply {0}.</p></div></div>"
JAPANESE = "川は夜のうちに増水し、朝には低い畑が茶色い水に沈んでいた。"


def main_text(html, **settings):
    return read(FRAME.format(html), read="main", **settings)["text"]


@pytest.mark.parametrize(
    ("content", "kept"),
    [
        (f"<div><h1>Flood</h1><p>{PROSE * 3}</p><p>{PROSE}The end.</p></div>", ["river", "The end."]),
        (f'<div><h1>API</h1><p>{PROSE}</p><section id="cookies"><pre>set(1)</pre></section></div>', ["set(1)"]),
        (f'<main><p>{PROSE}</p><div class="table" id="comment-functions">describe()</div></main>', ["describe()"]),
        (f"<main><h1>Index</h1><ul><li>{links('alpha', 'beta', 'gamma')}</ul></main>", ["Index", "to gamma"]),
        (f"<div><div><h1>Book</h1><p>{PROSE}</p></div><dl><dt>{links(*range(200))}</dl></div>", ["to 199"]),
        (f"<div><h1>Boots</h1><p>$89</p><div><p>{PROSE}</p></div></div>", ["Boots", "$89", "river"]),
        (f"<div><h1>Help</h1>{''.join(POST.format(n, PROSE * n) for n in (2, 1, 3))}</div>", ["Reply 1", "Reply 3"]),
        (
            f"<div><h1>洪水</h1><p>{JAPANESE * 5}</p><p>水は三日後にようやく引いた。</p></div>",
            ["川は", "三日後"],
        ),
    ],
    ids=["article", "manual", "table", "index", "contents", "product", "forum", "without spaces"],
)
def test_types_of_page(content, kept):
    text = main_text(content)
    assert [words for words in kept if words not in text] == []
    assert [words for words in ("Site name", "Menu entry", "We use cookies", "Copyright") if words in text] == []


@pytest.mark.parametrize(
    ("head", "kind"),
    [('<meta property="og:type" content="article">', ""), ("", 'itemtype="https://schema.org/NewsArticle"')],
)
def test_an_article_loses_its_byline_and_teasers(head, kind):
    teaser = "<div><h3><a href=/next>Drought</a></h3><p>A dry summer has left the same fields cracked.</p></div>"
    article = f'<article {kind}><p class="byline">By the desk</p><p>{PROSE * 3}</p>{teaser}<p>{PROSE * 3}</p></article>'
    assert read(head + FRAME.format(article), read="main")["text"].splitlines() == [(PROSE * 3).strip()] * 2


def test_a_section_keeps_its_heading_and_a_table_or_list_stays_whole():
    table = f"<table><tr><td>{PROSE}<td>7<tr><td><a href=/x>Share</a><td>8</table>"
    body = f"<p>{PROSE * 3}</p><h2>Related</h2><p>{PROSE * 2}</p>{table}<ul><li>{PROSE}<li><a href=/y>Login</a></ul>"
    lines = main_text(f"<article itemtype=https://schema.org/Article>{body}</article>").splitlines()
    assert [line for line in lines if "river" not in line] == ["Related", "7", "Share", "8", "Login"]


@pytest.mark.parametrize(
    "html",
    [
        "<h2 id=comments>Kept</h2><p>Lines that start with a hash.</p>",
        "<ul><li><a href=/x>Kept</a><li><a href=/y>Other</a></ul>",
        "<aside class='note'><p>Kept</p></aside>",
        "<div class=sidebarblock><div class=title>Kept</div><p>An aside by the author.</p></div>",
        "<section class=footnotes><ol><li>Kept</ol></section>",
        "<h3><button aria-expanded=false aria-controls=q>Kept</button></h3><div id=q hidden><p>Yes.</p></div>",
        "<p>Edit this page of the template. Kept</p>",
        "<p>Last modified files come first. Kept</p>",
        "<table><tr><th>Field<th>Use<tr><td>a<td>Last updated 2 days ago. Kept</table>",
    ],
)
def test_a_manual_keeps_what_its_author_wrote(html):
    assert "Kept" in main_text(MANUAL.format(html))


@pytest.mark.parametrize(
    "html",
    [
        "<a class=edit-link href=/git>Improve</a>",
        "<div class='mt-4 flex'><a href=/git>Edit this page on GitLab →</a></div>",
        "<div class=text-xs>Last updated on <time>3 March 2031</time></div><a role=button>Back to top</a>",
        "<div class='flex print:hidden'><a href=/x>Glazes</a><a href=/y>Clays</a></div>",
        "<div class=page-meta><p>Modified</p></div>",
        "<aside><p><a href=/x>Glazes</a></p><p><a href=/y>Clays</a></p></aside>",
        "<aside class=feedback><p>Tell us what you think</p></aside>",
        "<button>Copy</button>",
    ],
)
def test_a_manual_loses_what_its_theme_added(html):
    assert main_text(MANUAL.format(html)) == "Kilns\nShort.\nFiring\nHeat it slowly."


def test_an_application_that_shows_an_api_keeps_every_endpoint():
    endpoint = (
        "<div><button aria-expanded=false><span>GET</span> <div>/{0} List {0}</div></button><button>Copy</button></div>"
    )
    names = ["boats", "crews", "tides", "berths"]
    page = f"<h1>Harbour API</h1><div><p>{PROSE * 2}</p></div>{''.join(map(endpoint.format, names))}"
    lines = read(page, read="main")["text"].splitlines()
    assert lines[2:] == [line for name in names for line in ("GET", f"/{name} List {name}")]


def test_a_page_with_only_a_menu_keeps_it():
    assert read("<nav><a href=a>Only</a> <a href=b>a menu</a></nav>", read="main")["text"] == "Only a menu"


def test_the_users_selectors_overrule_the_model():
    page = f"<main><p>{PROSE * 3}</p><p class=ad>{PROSE}Buy.</p></main>"
    assert main_text(page, content=["footer", "header, header a"]) == "Site name\nCopyright notice"
    assert main_text(page, drop=[".ad"]) == (PROSE * 3).strip()
    assert main_text(page, content=["main"], drop=[".ad"]) == (PROSE * 3).strip()
    assert main_text(page, content=[".absent"]) == main_text(page)


def test_a_bad_selector_is_refused():
    with pytest.raises(UsageError, match="--drop: bad selector"):
        main_text("", drop=["p["])


def test_the_weights_are_small():
    assert WEIGHTS.stat().st_size < 2_000_000


def test_a_plain_crawl_loads_neither_the_model_nor_the_archive(serve, folder):
    command = [sys.executable, "-X", "importtime", ROOT / "main.py", serve({"/": PROSE}).url, "-p", folder.path]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "sitetrail.content.reader" in imports
    assert [
        name
        for name in ("numpy", "sitetrail.content.main.model", "sitetrail.content.markdown.writer", "warcio", "tinycss2")
        if name in imports
    ] == []


def test_the_weights_belong_to_these_features():
    """If this fails, the features have changed. Train the model again, and then note the new checksum here."""
    html = FRAME.format(
        f"<main><h1>Flood</h1><p>{PROSE * 2}</p>{POST.format(1, PROSE)}<p>$89, <a href=x>buy</a></main>"
    )
    layout = Layout(Blocks(LexborHTMLParser(html).body), "Flood | Site name", PROSE, "article")
    weights = json.loads(WEIGHTS.read_bytes())
    first = first_features(layout, Vocabulary(weights["names"], weights["texts"], weights["headings"]))
    chances = trained_model().chances(layout)
    features = first | second_features(layout, chances)
    assert list(features) == weights["features"]
    assert zlib.crc32(as_matrix(features, layout).astype("<f4").tobytes()) == 1440596418
