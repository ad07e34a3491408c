"""--from FOLDER answers as a static host does."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.build import ORIGIN, Build
from support.command import Folder, posix_only
from support.reading import COMMONMARK, PROSE
from support.site import links, urlset

from sitetrail.crawling.batches import Batches
from sitetrail.domain import Policy
from sitetrail.general import Project
from sitetrail.model.outcomes import Referral, Source
from sitetrail.model.settings import Settings
from sitetrail.network.sources.build_folder import BuildFolder
from sitetrail.network.sources.transport import Request

FILES = ("index.html", "a.html", "b/index.html", "both.html", "both/index.html", "café au lait.html", "old/kept.html")


@pytest.fixture
def build(tmp_path):
    return lambda files, **options: Build(tmp_path / "public", files, **options)


@pytest.fixture
def ask(build, tmp_path):
    """The status of a target under /v2/, with the file that answers or the place that it redirects to."""

    def answer(target, rules=""):
        site = build(dict.fromkeys(FILES, "") | {"_redirects": rules})
        host = BuildFolder(site.path, ORIGIN + "/v2/", tmp_path / "project")
        with host.open(Request("GET", f"{ORIGIN}/v2/{target}", {})) as reply:
            return f"{reply.status} {reply.file or reply.location}".strip()

    return answer


@pytest.mark.parametrize(
    ("target", "answer"),
    [
        ("", "200 index.html"),
        ("a", "200 a.html"),
        ("a.html?v=3", "200 a.html"),
        ("b/", "200 b/index.html"),
        ("b?x=1", "301 /v2/b/?x=1"),
        ("both", "200 both.html"),
        ("both/", "200 both/index.html"),
        ("caf%C3%A9%20au%20lait", "200 café au lait.html"),
        ("cafe%CC%81%20au%20lait", "200 café au lait.html"),
        *((target, "404") for target in ("A.html", "B/", "a/", "old/", "b/index.html/", "%00", "%FF")),
    ],
)
def test_addresses(ask, target, answer):
    assert ask(target) == answer


@pytest.mark.parametrize(
    ("rules", "target", "answer"),
    [
        ("/v2/x /v2/a", "x", "301 /v2/a"),
        ("/x /a 302", "x/?p=1", "302 /v2/a?p=1"),
        ("/x /a#part", "x?p=1", "301 /v2/a?p=1#part"),
        (f"{ORIGIN}/v2/x https://other.test/ 308", "x", "308 https://other.test/"),
        ("/old/* /new/:splat", "old/one/two", "301 /v2/new/one/two"),
        ("/old/* /new/:splat", "old", "301 /v2/new/"),
        ("/old/* /new/:splat", "older", "404"),
        ("/old/* /a", "old/kept", "200 old/kept.html"),
        ("/old/* /a 301!", "old/kept", "301 /v2/a"),
        ("/news/:year/:slug /:slug/:year", "news/2020/fire", "301 /v2/fire/2020"),
        ("/news/:year/:slug /a", "news/2020", "404"),
        ("/x /a\n/x /b/", "x", "301 /v2/a"),
        ("/app/* /b/ 200", "app/route", "200 b/index.html"),
        ("/app/* /none.html 200", "app/route", "404"),
        ("/* /a.html 404", "x", "404"),
        ("/x /a 410", "x", "410"),
        ("/Help:Contents /a", "Help:Contents", "301 /v2/a"),
        ("/Help:Contents /a", "Helpful", "404"),
        ("/Help%3AContents /a", "Help:Contents", "404"),
        ("/x%2A /a", "xy", "404"),
        ("/p.php id=7 /a 301!", "p.php?lang=en&id=7", "301 /v2/a"),
        ("/p.php id=7 /a 301!", "p.php?id=8", "404"),
        ("/p.php id=:id /post/:id", "p.php?id=8", "301 /v2/post/8"),
        ("/x /a 302 Country=nz", "x", "404"),
        ("# /x /a", "x", "404"),
        ("\ufeff/x\t/a   302  # moved\r\n\r\n", "x", "302 /v2/a"),
        ("/x /a 302\r\n".encode("utf-16"), "x", "302 /v2/a"),
    ],
)
def test_redirect_rules(ask, rules, target, answer):
    assert ask(target, rules) == answer


@posix_only
def test_nothing_outside_the_folder_is_reached(build, folder, tmp_path):
    (tmp_path / "private.html").write_text("classified")
    ways = [
        "..%2Fprivate.html",
        "%2E%2E%5Cprivate.html",
        "file.html",
        "up/private.html",
        "ring/ring/index.html",
        "rule",
    ]
    site = build({"index.html": links(*ways, "inner.html"), "a.txt": "fine", "_redirects": "/rule /..%2Fprivate 200"})
    for name, target in {"file.html": "../private.html", "up": "..", "ring": ".", "inner.html": "a.txt"}.items():
        (site.path / name).symlink_to(target)
    site.check(folder, code=1)
    assert [row[0] for row in folder.broken] == ["/" + way for way in ways]
    assert not folder.holds("classified")


def test_each_page_is_read_once_under_its_first_spelling(build, folder):
    home = links("a", "a.html", "b/index.html", "b/", f"{ORIGIN}/v2/c", "index.html", "a.html#no")
    pages = {name: f"<h1>{name}</h1>" for name in ("a.html", "b/index.html", "c/index.html")}
    build({"index.html": home, "deep/alone.html": links("lost"), **pages}).check(folder, seed="/v2/", code=1)
    assert sorted(folder.records) == ["/v2/", "/v2/a", "/v2/b/index.html", "/v2/c/", "/v2/deep/alone.html"]
    assert folder.broken == [
        ("/v2/a.html#no", "MISSING_ANCHOR", "/v2/"),
        ("/v2/deep/lost", "404", "/v2/deep/alone.html"),
    ]


def test_the_404_page_is_not_broken_but_its_links_count(build, folder):
    page = f'<title>Page not found</title><link rel=canonical href="{ORIGIN}/404/">{links("/", "/search")}'
    build({"index.html": "Home", "404.html": page}).check(folder, code=1)
    assert folder.broken == [("/search", "404", "/404.html")]


def test_a_404_page_with_a_base_may_link_to_its_own_heading(build, folder):
    build({"index.html": PROSE, "404.html": "<base href=/><h1 id=lost><a href=#lost>Not found</a></h1>"}).check(folder)
    assert folder.broken == []


def test_a_build_without_a_home_page_fails_the_check(build, folder):
    build({"a.html": "A"}).check(folder, code=1)
    assert folder.broken == [("/", "404", "")]


@pytest.mark.parametrize("files", [{}, {"style.css": "", "index.md": "# Not built"}])
def test_no_page_is_no_all_clear(build, folder, files):
    assert "holds no HTML page" in build(files).check(folder, code=3).said


def test_robots_and_the_pace_do_not_apply(build, folder):
    files = {
        "index.html": links("a"),
        "a.html": links("lost"),
        "robots.txt": "User-agent: *\nDisallow: /\nCrawl-delay: 999",
    }
    build(files).check(folder, "--delay", 999, "--rate", 0.001, code=1)
    assert folder.broken == [("/lost", "404", "/a")]


def test_the_rest_of_the_host_is_another_site(build, serve, folder):
    live = serve({"/shop": links("/further"), "/v2/a": "Only the live site has it"})
    build({"index.html": links("/shop", "/v20", "a")}, origin=live.origin).crawl(folder, "--check", seed="/v2/", code=1)
    assert {row[0] for row in folder.broken} == {"/v20", "/v2/a"}
    assert {request.target for request in live.requests} == {"/shop", "/v20"}


def test_what_the_sitemap_lists_is_checked(build, folder):
    build({"index.html": "Home", "sitemap.xml": urlset(ORIGIN + "/v2/gone")}).check(folder, seed="/v2/", code=1)
    assert folder.broken == [("/v2/gone", "404", "/v2/sitemap.xml")]


def test_each_run_reads_the_folder_as_it_is_and_never_the_live_site(build, serve, folder):
    live = serve({"/": "Live"})
    site = build({"index.html": links("a", "b"), "b.html": "B"}, origin=live.origin)
    site.check(folder, code=1)
    site.write({"a.html": "A"})
    (site.path / "b.html").unlink()
    folder.crawl(site, code=1)
    assert folder.broken == [("/b", "404", "/")]
    site.path.rename(site.path.with_name("elsewhere"))
    assert "no such build folder" in folder.resume(code=3).said
    assert not live.requests


def test_a_broken_link_names_its_file(build, folder, tmp_path):
    words = "a|b <img src=x> [c](d) *e*"
    site = build({"index.html": links("guide/"), "guide/index.html": f"<a href=lost>{words.replace('<', '&lt;')}</a>"})
    summary, file = tmp_path / "summary.md", str(Path("public/guide/index.html"))
    summary.write_text("An earlier step\n")
    said = site.check(folder, code=1, env={"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary)}).said
    assert f"404  {ORIGIN}/guide/lost\n    on {file}" in said
    assert ElementTree.fromstring(folder.export("junit")).find(".//failure/..").get("file") == file
    blocks = [token.children for token in COMMONMARK.parse(summary.read_text("utf-8")) if token.children]
    texts = ["".join(token.content for token in block if token.type == "text") for block in blocks]
    assert (texts[0], texts[-4:]) == ("An earlier step", ["404", ORIGIN + "/guide/lost", file + ":1", words])


def test_markdown_the_audit_and_exports_have_real_urls(build, folder):
    build({"index.html": f"<h1>Home</h1><p>{links('a')}</p>", "a.html": "<h1>A</h1>"}).crawl(folder, "--markdown")
    assert "[to a](/a)" in folder.records["/"]["markdown"]
    folder.export("sitemap")
    assert "<loc>/a</loc>" in folder.text("sitemap.xml")
    findings = json.loads(folder.ask("audit", "--json").out)["findings"]
    assert {finding["url"] for finding in findings} == {ORIGIN + "/", ORIGIN + "/a"}


@pytest.mark.parametrize("options", [(), ("-H", "Authorization: Bearer secret")], ids=["in batches", "with a login"])
def test_many_files_give_the_same_folder_as_when_read_one_by_one(build, folder, tmp_path, options):
    """Each page is linked both as it is and through a redirect, next to it in the queue. One cannot be read."""
    pages = {f"p{number}/index.html": f"<h1>{number}</h1>" + links(f"../late{number % 7}") for number in range(150)}
    pages["p40/index.html"] = "<div>" * 100_000
    pages["p41/index.html"] = "long " * 500_000
    spellings = [f"p{number}{end}" for number in range(150) for end in (("", "/") if number % 2 else ("/", ""))]
    site = build({"index.html": links(*spellings), **pages, **{f"late{number}.html": "Late" for number in range(7)}})
    site.check(folder, *options)
    one_by_one = Folder(tmp_path / "one_by_one")
    site.check(one_by_one, *options, patch={"sitetrail.crawling.batches._MOST_FILES": 1})
    assert len(folder.records) == 1 + 149 + 7 and sorted(folder.skipped) == ["/p40/", "/p40/index.html"]
    assert folder.outcome() == one_by_one.outcome()


@pytest.mark.parametrize(("size", "files"), [(10, 32), (800_000, 3)])
def test_a_batch_ends_at_so_many_files_or_bytes(build, tmp_path, size, files):
    site = build({"page.html": "x" * size})
    settings = Settings(seed=ORIGIN + "/", from_=str(site.path))
    project = Project(tmp_path / "project", settings, Policy(settings))
    for number in range(200):
        project.frontier.add(f"{ORIGIN}/page?number={number}", Referral(1, Source.LINK))
    batches = Batches(project, BuildFolder(site.path, ORIGIN + "/", project.folder), helpers=2)
    assert len(batches.beginning_with(project.frontier.take(), project.frontier.take)) == files
    project.abandon()
