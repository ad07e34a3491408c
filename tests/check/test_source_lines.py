"""Each broken link of a build has the line on which it is written."""

from html import escape
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.build import ORIGIN, Build
from support.site import links, urlset

import sitetrail
from sitetrail.domain import Scope
from sitetrail.model.settings import Settings
from sitetrail.reports.ci.lines import find_lines

PAGE = """<!doctype html><title>a <a href=/title></title>
<!-- <a href="/gone?a=1&amp;b=2"> --><script>write('<a href="/gone?a=1&b=2">')</script>
<link rel=stylesheet href=site.css><a title="/gone?a=1&b=2" href="#here" id=here>
<A class="x > y"
   HREF = '/gone?a=1&amp;b=2#part'>first</A> <a href="/gone?a=1&b=2">again</a>
<img src=logo.svg srcset="logo.svg 1x,
   big.png 2x">
<style>/* url(tile.png) */
p { background: url( "tile.png" ) }</style>
<div style="background: url(&quot;hero.png&quot;)"></div>
<a href="#nowhere">x</a>
<a href="café menu.html?utm_source=x&copy=1">x</a>
<a href="http://[bad">x</a>
<meta property=og:image content=/card.png>
<noscript><img src=pixel.gif></noscript>
<a href=/title>x</a>
"""
LINES = {
    "/gone?a=1&b=2": "5",
    "/big.png": "7",
    "/tile.png": "9",
    "/hero.png": "10",
    "/#nowhere": "11",
    "/caf%C3%A9%20menu.html?copy=1": "12",
    "http://[bad": "13",
    "/card.png": "14",
    "/pixel.gif": "15",
    "/title": "16",
    "/font.woff2": "3",
    "/listed": "2",
}


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_every_kind_of_reference(folder, tmp_path, encoding, line_end):
    files = {
        "index.html": PAGE.replace("\n", line_end).encode(encoding),
        "logo.svg": "",
        "site.css": "/* font.woff2 */\n@font-face {\n src: url(font.woff2) }",
        "sitemap.xml": urlset(ORIGIN + "/listed").replace("<url>", "\n<url>"),
    }
    Build(tmp_path / "public", files).check(folder, code=1)
    assert {row[0]: row[4] for row in folder.rows("broken.csv")} == LINES


def test_every_output_has_the_line(folder, tmp_path):
    page = '<base href="/docs/">\n\n<a href="gone">Lost</a>'
    said = Build(tmp_path / "public", {"index.html": page}).check(folder, code=1).said
    file = str(Path("public/index.html"))
    assert f'on {file}:3  "Lost"' in said
    case = ElementTree.fromstring(folder.export("junit")).find(".//failure/..")
    assert (case.get("file"), case.get("line")) == (file, "3")
    assert case[0].text == f"{file}:3  404  /docs/gone  Lost"
    [link] = sitetrail.open(folder.path).broken()
    assert link[:5] == (ORIGIN + "/docs/gone", "404", ORIGIN + "/", "Lost", 3)


def test_a_build_that_has_gone_leaves_the_links_without_lines(folder, tmp_path):
    Build(tmp_path / "public", {"index.html": links("/gone")}).check(folder, code=1)
    (tmp_path / "public/index.html").unlink()
    assert [(link.status, link.line) for link in sitetrail.open(folder.path).broken()] == [("404", None)]


def test_a_link_that_a_template_breaks_on_hundreds_of_pages_has_each_line_in_crawl_order(folder, tmp_path):
    """So many pages are shared among several processes."""
    pages = {f"p{number:03}.html": "\n" * number + "<img src=logo.png>" for number in range(250)}
    Build(tmp_path / "public", {"index.html": links(*pages), **pages}).check(folder, code=1)
    assert [(row[2], row[4]) for row in folder.rows("broken.csv")] == [
        (f"/{name}", str(number + 1)) for number, name in enumerate(pages)
    ]


DECOYS = st.sampled_from(
    [
        "\n",
        "text <",
        "<p class='a'>",
        "<!-- <a href=/x>\n-->",
        "<script>'<a href=/x>'\n</script>",
        "<a href=/y>",
        "<!-->",
        "<a href=/xy title=x>x</a>",
        "<script src=/y></script>",
        "<TEXTAREA><a href=/x></textarea>",
        "<a data-proofer-ignore href=/x>",
    ]
)


@given(
    st.lists(DECOYS),
    st.sampled_from(['"{}"', "'{}'", "{}"]),
    st.sampled_from(["/x", "x", "./x#a", "&#47;x"]),
    st.text(),
)
def test_whatever_stands_around_a_link(tmp_path, before, quoted, href, after):
    start = "".join(before) + " "
    path = tmp_path / "page.html"
    path.write_bytes(f"{start}<a title='{escape('>')}' href={quoted.format(href)}>{after}".encode())
    found = find_lines(path, ORIGIN + "/", {ORIGIN + "/x"}, Scope(Settings(seed=ORIGIN + "/")))
    assert found == {ORIGIN + "/x": start.count("\n") + 1}


def test_a_link_is_found_wherever_the_first_read_of_its_file_ends(tmp_path):
    path, scope = tmp_path / "page.html", Scope(Settings(seed=ORIGIN + "/"))
    for padding in range(4000, 4100):
        path.write_text(" " * padding + '<a href=/xy>\n<!-- <a href="/x"> <b> -->\n<a href="/x">')
        assert find_lines(path, ORIGIN + "/", {ORIGIN + "/x"}, scope) == {ORIGIN + "/x": 3}


def test_a_markdown_document(folder, tmp_path):
    files = {"index.html": links("a.md"), "a.md": "# A\n\nSee [this](gone.html) and\n[that][r].\n\n[r]: /lost\n"}
    Build(tmp_path / "public", files).check(folder, "--documents", code=1)
    assert {row[0]: row[4] for row in folder.rows("broken.csv")} == {"/gone.html": "3", "/lost": "6"}
