"""The audit: what each rule must find, and what only looks like it."""

import json
import re

import pytest
from support.audited import NOINDEX, audit, canonical, found, page, prose, sheet, touched
from support.command import ROOT, Folder, run
from support.site import Answer, Site, links, redirect, text, urlset

from sitetrail.audit.rules import RULES


def alternate(language, href):
    return f'<link rel=alternate hreflang="{language}" href="{href}">'


def json_ld(data):
    return f'<script type="application/ld+json">{data}</script>'


LISTED = {
    "/twin-a": page("a", title="The same title", description=prose("same", 20)),
    "/twin-b": page("b", title="The same title", description=prose("same", 20)),
    "/bare": page("bare", title=None, description=None, h1=None),
    "/terse": page("terse", title="Hi", description="Short."),
    "/pictures": page("pictures", body=f'<p>{prose(1)}<img src="/big.png"><img src="/small.png" alt="">'),
    "/decorated": page("decorated", body=f'<p>{prose(2)}<img src="/small.png" alt="">'),
    "/bad-data": page("bad data", head=json_ld('{"name": "x",}')),
    "/good-data": page("good data", head=json_ld('{"name": "x"}') + canonical("/good-data?utm_source=x")),
    "/en": page("en", head=alternate("de", "/de") + alternate("fr", "/fr")),
    "/de": page("de", head=alternate("en", "/en")),
    "/fr": page("fr", head=alternate("en-UK", "/fr")),
    "/thin": page("thin", body="<p>Soon.</p>"),
    "/index": page("index", "/deep/1", "/target#here", "/target#nowhere", "/gone", body=""),
    "/target": page("target", "/gone", body=f'<p id="here">{prose(3)}'),
    "/hidden": page("hidden", head=NOINDEX, title="The same title", h1=None),
    "/moved": redirect("/target", 301),
}
UNLISTED = {
    "/unlisted": page("unlisted"),
    "/page/2": page("page two"),
    "/copy": page("a", head=canonical("/twin-a"), title="The same title"),
    "/to-gone": page("to gone", head=canonical("/gone")),
    "/to-moved": page("to moved", head=canonical("/moved")),
    "/to-hidden": page("to hidden", head=canonical("/hidden")),
    "/chain": redirect("/middle"),
    "/ping": redirect("/pong"),
    "/private": page("private"),
}
UNLINKED = {
    **{f"/deep/{number}": page(f"deep {number}", f"/deep/{min(number + 1, 4)}") for number in range(1, 5)},
    "/orphan": page("orphan", "/orphans-child", "/orphan"),
    "/orphans-child": page("child"),
    "/search": page("search", body="<form></form>"),
}
EXPECTED = {
    "broken-link": {"/gone", "/target#nowhere"},
    "redirect-loop": {"/ping"},
    "canonical-bad": {"/to-gone", "/to-moved", "/to-hidden"},
    "json-ld-invalid": {"/bad-data"},
    "redirect-chain": {"/chain"},
    "sitemap-bad": {"/hidden", "/moved"},
    "sitemap-missing": {"/unlisted"},
    "orphan": {"/orphan", "/orphans-child"},
    "hreflang-unreturned": {"/en"},
    "hreflang-invalid": {"/fr"},
    "hreflang-no-self": {"/en", "/de"},
    "link-tracking": {"/good-data?utm_source=x"},
    "hreflang-relative": {"/en", "/de", "/fr"},
    "title-missing": {"/bare"},
    "title-duplicate": {"/twin-a"},
    "description-missing": {"/bare"},
    "description-duplicate": {"/twin-a"},
    "h1-missing": {"/bare"},
    "alt-missing": {"/big.png"},
    "content-thin": {"/thin"},
    "link-redirects": {"/moved"},
    "title-length": {"/terse"},
    "description-length": {"/terse"},
    "page-deep": {"/deep/4"},
    "image-heavy": {"/big.png"},
    "page-noindex": {"/hidden"},
    "page-disallowed": {"/private"},
}


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    site = Site(LISTED | UNLISTED | UNLINKED)
    site.pages |= {
        "/": page("home", *LISTED, *UNLISTED),
        "/middle": redirect("/target"),
        "/pong": redirect("/ping"),
        "/big.png": Answer(bytes(400_000), type="image/png"),
        "/small.png": Answer(bytes(4000), type="image/png"),
        "/robots.txt": text("User-agent: *\nDisallow: /private"),
        "/sitemap.xml": urlset(*(site.origin + path for path in ("/", *LISTED, *UNLINKED))),
    }
    folder = Folder(tmp_path_factory.mktemp("audit") / "project")
    folder.crawl(site, "--check", code=1)
    site.close()
    return folder


def test_each_planted_fault_is_found_and_nothing_else(planted):
    assert found(planted, "--ignore-rule", "page-slow") == EXPECTED


def test_findings_come_worst_first_with_every_page_that_holds_them(planted):
    result = audit(planted)
    severities = [finding["severity"] for finding in result["findings"]]
    assert severities == sorted(severities, key=["error", "warning", "note"].index)
    gone = next(finding for finding in result["findings"] if finding["url"] == "/gone")
    assert (gone["detail"], gone["found_on"]) == ('404, linked as "to /gone"', ["/index", "/target", "/to-gone"])
    assert result["unjudged"] == []


def test_in_words(planted):
    said = planted.short(planted.ask("audit").out)
    assert said.startswith("ERROR  ")
    assert "[redirect-loop]\n    /ping  a redirect to /pong, 302 to /ping, and so on\n      on /\n  Why  A br" in said


def test_fail_on_and_ignore_rule(planted):
    errors = "broken-link,redirect-loop,canonical-bad,json-ld-invalid"
    planted.ask("audit", "--fail-on", "error", code=1)
    planted.ask("audit", "--fail-on", "error", "--ignore-rule", errors)
    planted.ask("audit", "--fail-on", "warning", "--ignore-rule", errors, code=1)
    assert "did you mean orphan" in planted.ask("audit", "--ignore-rule", "orphans", code=2).said


def test_the_sheet_of_findings(planted):
    rows = sheet(planted, "findings")
    cells = {"template": "no", "traffic": ""}
    assert rows == [found | cells | {"found_on": " ".join(found["found_on"])} for found in audit(planted)["findings"]]


@pytest.mark.parametrize(
    ("url", "facts"),
    [
        ("/", {"Status": "200", "Indexable": "yes", "Click_Depth": "0", "Title": "All about home", "Inlinks": "0"}),
        ("/target", {"Inlinks": "2", "Outlinks": "1", "Words": "152", "In_Sitemap": "yes", "Click_Depth": "1"}),
        ("/deep/4", {"Click_Depth": "5", "Findings": "page-deep"}),
        ("/orphan", {"Click_Depth": "", "Inlinks": "0"}),
        ("/copy", {"Indexable": "no", "Why_Not": "canonical", "Canonical": "/twin-a", "In_Sitemap": "no"}),
        ("/hidden", {"Indexable": "no", "Why_Not": "noindex"}),
        ("/moved", {"Status": "301", "Indexable": "no", "Why_Not": "redirect"}),
        ("/private", {"Status": "robots", "Indexable": "no", "Milliseconds": ""}),
    ],
)
def test_the_sheet_of_pages(pages_sheet, url, facts):
    assert pages_sheet[url].items() >= facts.items()


@pytest.fixture(scope="module")
def pages_sheet(planted):
    return {row["URL"]: row for row in sheet(planted, "pages")}


def test_the_sheet_of_links(planted):
    rows = [tuple(row.values())[:5] for row in sheet(planted, "links")]
    assert [row[1:] for row in rows if row[0] == "/index"] == [
        ("/deep/1", "to /deep/1", "link", "200"),
        ("/target#here", "to /target#here", "link", "200"),
        ("/target#nowhere", "to /target#nowhere", "link", "MISSING_ANCHOR"),
        ("/gone", "to /gone", "link", "404"),
    ]
    assert ("/pictures", "/big.png", "", "image", "200") in rows


def test_a_pages_text_is_no_formula_in_a_sheet(serve, folder):
    folder.crawl(serve({"/": page("home", title="=1+1", body='<a href="/">@SUM(1,"2")</a>')}))
    assert sheet(folder, "pages")[0]["Title"] == "'=1+1"
    assert sheet(folder, "links")[0]["Text"] == '\'@SUM(1,"2")'


def test_a_rule_without_its_facts_says_so_and_an_unfinished_crawl_cannot_pass(serve, folder):
    site = serve({"/": page("home", "/a"), "/a": page("a")})
    folder.crawl(site, "--max-pages", 1, "--no-text")
    unjudged = {gap["rule"]: gap["why"] for gap in audit(folder)["unjudged"]}
    assert "unfinished" in unjudged["all"] and "not read" in unjudged["orphan"]
    assert "--check" in unjudged["broken-link"] and "--no-text" in unjudged["content-thin"]
    assert "unfinished" in folder.ask("audit", "--fail-on", "error", code=1).said
    folder.resume()
    folder.ask("audit", "--fail-on", "warning")


def test_a_staging_site_is_judged_as_if_it_were_live(serve, folder):
    def staged(path, *hrefs, **own):
        return page(path, *hrefs, head=NOINDEX + canonical("https://www.example.com" + path), **own)

    folder.crawl(serve({"/": staged("/", "/a"), "/a": staged("/a", h1=None)}))
    expected = {"site-noindex": {"/"}, "site-canonical": {"/"}, "h1-missing": {"/a"}}
    assert found(folder, "--ignore-rule", "page-slow") == expected


def test_a_site_whose_tools_outnumber_its_pages_is_no_staging_site(serve, folder):
    tools = {f"/tool-{name}": page(name, head=NOINDEX, title="A tool of the wiki") for name in "abcdefghijklmnop"}
    folder.crawl(serve({"/": page("home", *tools)} | tools))
    assert touched(folder) == {"page-noindex": set(tools)}


def test_a_slow_page_and_a_page_of_no_language(serve, folder):
    folder.crawl(serve({"/": Answer(page("home").replace(" lang=en", ""), wait=1.1)}))
    assert found(folder) == {"page-slow": {"/"}, "language-missing": {"/"}}


def check_build(folder, files):
    (build := folder.path.with_name("build")).mkdir()
    for name, content in files.items():
        (build / name).write_text(content)
    run("https://example.com/", "--from", build, "--check", "--no-external", "-p", folder.path, cwd=build.parent)
    folder.origin = "https://example.com"


def test_a_builds_404_page_is_not_judged_but_a_page_about_that_error_is(folder):
    lost = '<base href="/"><title>Page not found</title><h1 id="lost"><a href="#lost">404 Not Found</a></h1>'
    about = page("error", title="404 Not Found", h1="404 Not Found", description=None)
    check_build(folder, {"index.html": page("home", "http-404.html"), "404.html": lost, "http-404.html": about})
    assert found(folder) == {"description-missing": {"/http-404.html"}}


def test_mixed_content_is_what_loads_and_not_what_is_linked(folder):
    pages = {
        "index.html": page("home", "script", "frame", "styled", "http://example.org/", head=canonical("/")),
        "script.html": page("script", head='<script src="http://cdn.example/a.js"></script>'),
        "frame.html": page("frame", body='<iframe src="http://example.org/"></iframe>'),
        "styled.html": page("styled", head='<link rel=stylesheet href="a.css">'),
        "a.css": "p { background: url(http://cdn.example/a.png) }",
    }
    check_build(folder, pages)
    assert touched(folder)["mixed-content"] == {"/script", "/frame", "/styled"}


@pytest.mark.parametrize("space", [" ", ""], ids=["words", "no spaces"])
def test_near_copies_are_judged_without_the_template(serve, folder, space):
    def writing(seed, words):
        written = prose(seed, words)
        return written if space else "".join(chr(0x4E00 + sum(word.encode())) for word in written.split())

    template, story = f"<footer>{writing('footer', 900)}</footer>", writing("story", 400)
    bodies = {f"/own-{name}": writing(name, 200) for name in "abcde"}
    bodies |= {"/story": story, "/retold": story[:-20] + writing("end", 5), "/quoted": story[:150] + writing("q", 300)}
    pages = {path: page(path, body=f"<p>{body}</p>{template}") for path, body in bodies.items()}
    folder.crawl(serve(pages | {"/": page("home", *pages, "/empty"), "/empty": page("empty", body=template)}))
    expected = {"content-duplicate": {"/story", "/retold"}, "content-thin": {"/empty"}}
    assert touched(folder) == expected


def test_diff_puts_a_page_that_turned_noindex_first_and_compares_findings(serve, folder):
    site = serve({"/": page("home", "/a", "/b", "/c"), "/a": page("a", h1=None), "/b": page("b"), "/c": page("c")})
    folder.crawl(site)
    site.pages |= {
        "/a": page("a", description=None),
        "/b": page("b", head=canonical("/a")),
        "/c": page("c", head=NOINDEX) + links("/gone"),
    }
    folder.resume("--refresh")
    changes = json.loads(folder.short(folder.ask("diff", "--json").out))
    assert [(item["url"], list(item["changes"])) for item in changes["changed"]] == [
        ("/c", ["indexable", "text"]),
        ("/b", ["indexable", "canonical"]),
        ("/a", ["description", "h1", "text"]),
    ]
    new, mended = ([(f["rule"], f["url"]) for f in changes[kind]] for kind in ("new_findings", "mended_findings"))
    assert new == [("broken-link", "/gone"), ("description-missing", "/a"), ("page-noindex", "/c")]
    assert mended == [("h1-missing", "/a")]
    assert "~ /c\n    indexable: yes -> no (noindex)" in folder.short(folder.ask("diff").out)


def test_the_docs_list_every_rule_with_its_severity():
    rows = re.findall(r"^\| (error|warning|note) \| (.*?) \|", (ROOT / "docs/audit.md").read_text("utf-8"), re.M)
    listed = {name: severity for severity, names in rows for name in re.findall("`(.*?)`", names)}
    assert listed == {name: rule.severity for name, rule in RULES.items()}
