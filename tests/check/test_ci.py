"""What a check in CI needs: the classic mistakes, marked links, the cache, and what GitHub is told."""

import json

import pytest
from support.build import ORIGIN, Build
from support.site import Answer, links, redirect

from sitetrail.detect.schemes import why_it_cannot_work


def test_a_forgotten_base_path_is_broken_and_other_links_to_the_host_are_named(folder, tmp_path):
    page = links("/guide.html#a", "/api", "/", "/blog/", "guide.html") + "<link rel=stylesheet href=site.css>"
    files = {"index.html": page, "guide.html": "", "api/index.html": "", "site.css": "p{x:url(/a.png)}", "a.png": ""}
    said = Build(tmp_path / "public", files).check(folder, seed="/manual/", code=1).said
    assert folder.broken == [
        ("/guide.html", "MISSING_BASE_PATH", "/manual/"),
        ("/api", "MISSING_BASE_PATH", "/manual/"),
        ("/a.png", "MISSING_BASE_PATH", "/manual/site.css"),
    ]
    assert "serves it at /manual/guide.html" in said
    assert "2 links to this host unchecked, being outside /manual/:\n    /\n    /blog/\n" in folder.short(said)


def test_the_live_host_does_not_excuse_a_forgotten_base_path(serve, folder, tmp_path):
    live = serve({"/guide.html": "The host has one too", "/blog/": "Blog"})
    files = {"index.html": links("/guide.html", "/blog/"), "guide.html": ""}
    Build(tmp_path / "public", files, live.origin).crawl(folder, "--check", "--allow-private", seed="/manual/", code=1)
    assert (folder.broken, live.asked) == ([("/guide.html", "MISSING_BASE_PATH", "/manual/")], ["/blog/"])


def test_the_search_for_soft_404s_in_a_build_does_not_ask_the_live_host(serve, folder, tmp_path):
    live = serve({})
    build = Build(tmp_path / "public", {"index.html": "<title>Page not found</title>"}, live.origin)
    build.check(folder, "--allow-private", seed="/manual/")
    assert live.asked == []


def test_a_translation_may_link_to_the_same_page_outside_its_base_path(folder, tmp_path):
    page = "<link rel=alternate hreflang=en href=/guide.html>" + links("/guide.html")
    Build(tmp_path / "public", {"index.html": "", "guide.html": page}).check(folder, seed="/fr/")
    assert folder.broken == []


@pytest.mark.parametrize(
    "href",
    "file:///home/a FILE://server/a C:\\docs\\a.html d:/a htps://a.b htp://a.b ttps://a.b httpss://a.b hhtp://a.b "
    "htpps://a.b httsp://a.b maito:a@b.c mail-to:a@b.c localhost:8000/a example.com:8080".split(),
)
def test_a_scheme_that_cannot_work(href):
    assert why_it_cannot_work(href)


@pytest.mark.parametrize(
    "href",
    "https://a.b HTTP://a.b mailto:a@b.c tel:12345 sms:12345 ftp://a.b ftps://a.b sftp://a.b rtsp://a.b shttp://a.b "
    "vscode://file/a javascript:go() data:,a com.example.app:/done git+https://a.b irc://a.b man:ls(1) "
    "/a:b file.html".split(),
)
def test_a_scheme_that_can(href):
    assert why_it_cannot_work(href) is None


def test_such_links_fail_the_check_with_their_reason(serve, folder):
    site = serve({"/": links("htps://a.test/", "vscode://file/x") + '<img src="file:///home/me/a.png">'})
    said = folder.crawl(site, "--check", code=1).said
    assert folder.broken == [("htps://a.test/", "INVALID_URL", "/"), ("file:///home/me/a.png", "INVALID_URL", "/")]
    assert "mistyped https:" in said and "author's own computer" in said


def test_a_style_sheet_may_hold_such_links_too(folder, tmp_path):
    harmless = "a{behavior:url(#default#VML);b:url(about:blank);c:url(data:,x);d:url()}"
    sheet = f'@import "htps://a.test/b.css";\n{harmless}\np{{background:url(file:///home/me/a.png)}}'
    build = Build(tmp_path / "public", {"index.html": "<link rel=stylesheet href=a.css>", "a.css": sheet})
    build.check(folder, code=1)
    rows = [(url, status, line) for url, status, _, _, line in folder.rows("broken.csv")]
    assert rows == [("htps://a.test/b.css", "INVALID_URL", "1"), ("file:///home/me/a.png", "INVALID_URL", "3")]


def test_an_invalid_link_of_a_style_sheet_is_broken_until_it_is_mended(serve, folder):
    sheet = Answer("p{b:url(file:///a)}", type="text/css")
    site = serve({"/": "<link rel=stylesheet href=/a.css>", "/a.css": sheet}, etags=True)
    folder.crawl(site, "--check", code=1)
    folder.resume(code=1)
    assert site.requests[-1].status == 304 and folder.broken == [("file:///a", "INVALID_URL", "/a.css")]
    assert "file:///a" in folder.ask("audit", "--rule", "broken-link").out
    assert "file:///a" in folder.ask("export", "--format", "links", "-o", "-").out

    site.pages["/a.css"] = Answer("p{}", type="text/css")
    folder.resume()
    assert [found["url"] for found in json.loads(folder.ask("diff", "--json").out)["mended_findings"]] == ["file:///a"]


def test_an_invalid_link_is_shown_as_written_less_its_password(serve, folder):
    as_written = ["maito:pier@a.test", "file:///C:/Users/me@work/a.html"]
    folder.crawl(serve({"/": links(*as_written, "htps://me:hush@a.test/")}), "--check", code=1)
    assert [url for url, _, _ in folder.broken] == [*as_written, "htps://a.test/"]


def test_a_scheme_that_is_written_twice_is_broken(serve, folder):
    doubled = ["http://https://a.test/", "https://https//a.test/"]
    site = serve({"/": links(*doubled, "https://a.test/2020/https://b.test/", "https://http.test/")})
    assert "scheme twice" in folder.crawl(site, "--check", "--no-external", code=1).said
    assert folder.broken == [(href, "INVALID_URL", "/") for href in doubled]


def test_marked_elements_are_passed_over(serve, folder):
    other = serve({})
    marked = f"""<a href=/gone data-proofer-ignore>a</a> <a href=/twice data-proofer-ignore>a</a> <a href=/twice>b</a>
        <div data-proofer-ignore="true"><p>{links(other.url, "#no", "htps://x", "/page", "/elsewhere")}
        <img src=/a.png></div>
        <link rel=canonical href=/not-yet data-proofer-ignore><code>data-proofer-ignore</code>"""
    site = serve({"/": marked, "/page": links("/elsewhere")})
    folder.crawl(site, "--check", code=1)
    assert folder.broken == [("/twice", "404", "/"), ("/elsewhere", "404", "/page")]
    assert not other.requests and "/a.png" not in site.asked


def make_answers_older(folder, hours):
    path = folder / "state/checked.jsonl"
    checks = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    path.write_text("".join(json.dumps(c | {"checked_at": c["checked_at"] - hours * 3600}) + "\n" for c in checks))


def test_good_answers_of_other_sites_are_trusted_until_they_expire(serve, folder):
    other = serve({"/good": "", "/moved": redirect("/new"), "/new": "", "/wall": Answer(status=403)})
    site = serve({"/": links(*(other.origin + path for path in ("/good", "/moved", "/bad", "/wall")))})

    def check_again(*options):
        other.requests.clear()
        return folder.resume(*options, code=1).said, set(other.asked)

    assert "(0 from the cache" in folder.crawl(site, "--check", "--cache-hours", 24, code=1).said
    make_answers_older(folder, 20)
    said, asked = check_again()
    assert "(2 from the cache of the last 24 h)" in said and asked == {"/bad", "/wall"}
    make_answers_older(folder, 5)  # being trusted has not made them younger
    assert check_again()[1] == {"/good", "/moved", "/new", "/bad", "/wall"}
    assert "/good" not in check_again()[1]
    assert "/good" in check_again("--cache-hours", 0)[1]


def test_the_sites_own_assets_are_never_cached(serve, folder):
    site = serve({"/": "<img src=/a.png>", "/a.png": Answer(type="image/png")})
    folder.crawl(site, "--check", "--cache-hours", 24)
    del site.pages["/a.png"]
    folder.resume(code=1)
    assert folder.broken == [("/a.png", "404", "/")]


def test_annotations_name_the_file_from_the_top_of_the_repository(folder, tmp_path):
    build = Build(tmp_path / "public", {"index.html": links("/known"), "a,b.html": "\n" + links("/100%25")})
    (tmp_path / "old.csv").write_text(f"URL,Status,Found_On,Link_Text\n{ORIGIN}/known,404,{ORIGIN}/,to /known\n")
    github = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(tmp_path.parent), "GITHUB_STEP_SUMMARY": ""}
    out = build.check(folder, "--baseline", "old.csv", code=1, env=github).out
    assert out == f"::error file={tmp_path.name}/public/a%2Cb.html,line=2,title=Broken link::404 {ORIGIN}/100%2525\n"
    assert build.check(folder, code=1, env=github | {"GITHUB_ACTIONS": ""}).out == ""


def test_the_job_summary_stays_under_githubs_limit(folder, tmp_path):
    page = "".join(f'<a href="/{number}{"_" * 300}">{"✓" * 200}</a>' for number in range(450))
    summary = tmp_path / "summary.md"
    summary.write_text("An earlier command\n" * 5000)
    Build(tmp_path / "public", {"index.html": page}).check(folder, code=1, env={"GITHUB_STEP_SUMMARY": str(summary)})
    assert 1_000_000 < summary.stat().st_size <= 1024 * 1024
    assert summary.read_text("utf-8").endswith("more are in broken.csv.\n")


def test_a_pattern_that_matched_nothing_is_named(serve, folder):
    site = serve({"/": links("/docs/a", "/drafts/b"), "/docs/a": "A"})
    options = "--include", "/docs", "--include", "/api", "--exclude", "/drafts/*", "--exclude", r".*\.pdf$"
    notes = [line for line in folder.crawl(site, *options).said.splitlines() if "matched no URL" in line]
    assert len(notes) == 2
    assert "--include '/api'" in notes[0]
    assert r"--exclude '.*\.pdf$'" in notes[1] and "no regular expression" in notes[1]


@pytest.mark.parametrize(
    ("pattern", "note"), [("https://other.example", "--ignore-url passes over"), ("", "it is empty")]
)
def test_an_exclude_that_names_no_page_hides_no_broken_link(folder, tmp_path, pattern, note):
    build = Build(tmp_path / "public", {"index.html": links("a.html"), "a.html": links("gone.html")})
    assert note in build.check(folder, "--exclude", pattern, code=1).said
    assert folder.broken == [("/gone.html", "404", "/a.html")]


def test_an_empty_ignore_url_hides_no_broken_link(folder, tmp_path):
    Build(tmp_path / "public", {"index.html": links("gone.html")}).check(folder, "--ignore-url", "", code=1)
    assert folder.broken == [("/gone.html", "404", "/")]


def test_a_broken_link_counts_as_checked_and_an_ignored_one_does_not(folder, tmp_path):
    broken = links("htps://a.b", "file:///a", "#one", "#two", "gone.html")
    passed_over = links("htp://draft.b", "draft.b.html") + "<a data-proofer-ignore href=ttps://a.b>later</a>"
    build = Build(tmp_path / "public", {"index.html": broken + passed_over})
    said = build.check(folder, "--ignore-url", "draft.b", code=1).said
    assert "6 checked, 5 broken, 2 unchecked (2 ignored)" in said  # the sixth is the page itself
