"""status, why and the exports, which read a folder and never fetch."""

import json
import shutil
from xml.etree import ElementTree

import pytest
from support.command import Folder
from support.site import Site, links, redirect, text, tree

from sitetrail.model.settings import Settings
from sitetrail.reports import sitemap
from sitetrail.storage.crawl import Crawl


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    site = Site(
        {
            "/": "<title>Home</title>" + links("/a?x=1&y=2", "/old", "/private", "/copy", "https://elsewhere.example/"),
            "/a?x=1&y=2": '<a href="/gone">]]&gt; &lt;b&gt; \x01</a>' + links("/deep"),
            "/deep": '<meta name="robots" content="noindex">',
            "/old": redirect("/older", 301),
            "/older": redirect("/new"),
            "/new": "New",
            "/copy": '<link rel="canonical" href="/new">',
            "/robots.txt": text("User-agent: *\nDisallow: /private"),
        }
    )
    folder = Folder(tmp_path_factory.mktemp("reports") / "project")
    folder.crawl(site)
    site.close()
    return folder


def test_status(crawled):
    status = json.loads(crawled.ask("status", "--json").out)
    counts = {"discovered": 9, "crawled": 8, "queued": 0, "failed": 0, "skipped_by_reason": {"robots": 1}}
    assert status.items() >= {**counts, "partial": False, "running": False}.items()
    assert status["last_errors"] == [crawled.origin + "/gone -- 404"]
    assert "8 crawled" in crawled.ask("status").out


def test_status_of_a_partial_crawl_needs_no_record(serve, folder):
    folder.crawl(serve(tree(9)), "--max-pages", 1)
    (folder / "pages.jsonl").write_text("not read\n")
    said = folder.short(folder.ask("status").out)
    assert "partial: reached --max-pages 1" in said and "Next      /1" in said


@pytest.mark.parametrize(
    ("url", "answer"),
    [
        (
            "/deep",
            '  /  (the seed)\n  /a?x=1&y=2  (link)\n  /deep  (link)\n\nLinked from 1 page:\n  /a?x=1&y=2  "to /deep"',
        ),
        ("/a?y=2&x=1#top", "was crawled, at depth 1"),
        ("old", "It redirects:\n  301  /old\n  302  /older\n  200  /new"),
        ("/private", "robots.txt forbids it"),
        ("/unknown", "was never seen"),
        ("https://elsewhere.example", "belongs to another site"),
    ],
)
def test_why(crawled, url, answer):
    assert answer in crawled.short(crawled.ask("why", url).out)


def test_csv_json_and_jsonl(crawled):
    assert crawled.export("csv") == crawled.text("results.csv")
    assert crawled.export("csv", "--errors-only", "--no-found-on").splitlines()[1:] == ["/gone,404,Internal"]
    assert crawled.export("jsonl") == crawled.text("pages.jsonl")
    assert json.loads(crawled.export("json"))["/"].items() >= {"status": 200, "title": "Home"}.items()
    assert list(json.loads(crawled.export("json", "--filter", "external"))) == ["https://elsewhere.example/"]


def test_json_does_not_pass_over_a_damaged_record(serve, folder):
    folder.crawl(serve({"/": "home"}))
    (folder / "pages.jsonl").write_bytes((folder / "pages.jsonl").read_bytes().replace(b'"h1":', b'"h1";'))
    assert "is damaged" in folder.ask("export", "--format", "json", code=3).said


def test_redirects(crawled):
    assert crawled.export("redirects").splitlines()[1:] == [
        "/old,301,2,/older,/new,200,/",
    ]


def test_redirects_have_loops_and_the_middle_hops_that_a_page_links_to(serve, folder):
    pages = {"/": links("/a", "/ping"), "/a": redirect("/b"), "/b": redirect("/c"), "/c": links("/b")}
    folder.crawl(serve(pages | {"/ping": redirect("/pong"), "/pong": redirect("/ping")}))
    rows = [row.split(",") for row in folder.export("redirects").splitlines()[1:]]
    assert [(row[0], *row[-2:]) for row in rows] == [
        ("/a", "200", "/"),
        ("/b", "200", "/c"),
        ("/ping", "TOO_MANY_REDIRECTS", "/"),
    ]


def test_junit(crawled):
    suite = ElementTree.fromstring(crawled.export("junit"))[0]
    failures = {case.get("name"): case[0].text for case in suite if len(case)}
    assert failures == {"/a?x=1&y=2": "404  /gone  ]]> <b> \ufffd"}
    assert (suite.get("tests"), suite.get("failures")) == (str(len(suite)), "1")


def locations(folder, path):
    return [folder.short(entry[0].text) for entry in ElementTree.parse(path).getroot()]


def test_the_sitemap_lists_indexable_pages(crawled, tmp_path):
    crawled.export("sitemap", "-o", tmp_path)
    assert locations(crawled, tmp_path / "sitemap.xml") == ["/", "/a?x=1&y=2", "/new"]


def test_the_sitemap_is_split_at_the_limit(crawled, tmp_path, monkeypatch):
    monkeypatch.setattr(sitemap, "MAX_URLS", 2)
    sitemap.write_sitemap(Crawl(crawled.path, Settings(seed=crawled.origin + "/")), tmp_path / "map.xml")
    assert locations(crawled, tmp_path / "map.xml") == ["/map-1.xml", "/map-2.xml"]
    assert locations(crawled, tmp_path / "map-2.xml") == ["/new"]


def test_an_export_cannot_replace_a_list(crawled):
    before = crawled.outcome()
    crawled.ask("export", "--format", "csv", "-o", crawled / "crawled.txt", code=2)
    assert crawled.outcome() == before


def test_a_folder_of_two_lists_answers(crawled, folder):
    folder.path.mkdir()
    shutil.copy(crawled / "crawled.txt", folder.path)
    assert json.loads(folder.ask("status", "--json").out)["crawled"] == 8
    assert "resume it first" in folder.ask("export", "--format", "csv", code=2).said
