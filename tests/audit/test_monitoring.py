"""A healthy site meets an accident: `diff` raises the alarm, and calls nothing mended that was not."""

import json
import re

import pytest
from support.audited import NOINDEX, audit, canonical, page
from support.command import Folder
from support.site import Answer, redirect, text, urlset

from sitetrail.audit.diff import records
from sitetrail.audit.diff.same_answers import have_same_answers
from sitetrail.jobs.folders import readable_folder
from sitetrail.reports.sheets.history import read_history
from sitetrail.storage import passes
from sitetrail.storage.crawl import Crawl

SHOP = ["/shop/boots", "/shop/maps", "/shop/tents"]
PATHS = ["/", "/a", "/b", "/c", "/d", "/e", "/f", *SHOP]
DATA = '<script type="application/ld+json">{"@type": "WebPage"}</script>'


def healthy(site, head=DATA):
    """Its one fault is that the shop's pages have no description."""
    site.pages = {path: page(path, *PATHS, head=head) for path in PATHS}
    site.pages |= {path: page(path, *PATHS, head=head, description=None) for path in SHOP}
    site.pages["/sitemap.xml"] = urlset(*(site.origin + path for path in PATHS))
    return site


@pytest.fixture
def site(serve):
    return healthy(serve({}))


def diff(folder, *arguments, alarm):
    return json.loads(folder.short(folder.ask("diff", *arguments, "--json", "--fail-on", "warning", code=alarm).out))


def after(folder, site, pages, *arguments, alarm, code=0):
    folder.crawl(site, "--retries", 0, *arguments)
    site.pages |= pages
    folder.resume("--refresh", code=code)
    return diff(folder, alarm=alarm)


def worse(changes):
    return {setback["kind"]: setback["urls"] for setback in changes.get("worse", ())}


def findings(changes, kind):
    return [(finding["rule"], finding["url"], finding["found_on"]) for finding in changes.get(f"{kind}_findings", ())]


def test_a_fault_that_is_mended_is_no_alarm(site, folder):
    changes = after(folder, site, {SHOP[0]: page(SHOP[0], *PATHS, head=DATA)}, alarm=0)
    assert findings(changes, "mended") == [("description-missing", SHOP[0], [SHOP[0]])]
    assert folder.ask("diff").out.startswith("Nothing is worse since 20")


def test_a_site_that_has_not_changed_needs_no_audit(serve, folder):
    site = healthy(serve({}, etags=True))
    assert after(folder, site, {}, alarm=0) == {"added": [], "removed": [], "changed": []}
    path, settings = readable_folder(str(folder.path))
    assert have_same_answers(Crawl(passes.previous(path), settings), Crawl(path, settings))


def test_robots_txt_shuts_a_section(site, folder):
    changes = after(folder, site, {"/robots.txt": text("User-agent: *\nDisallow: /shop/")}, alarm=1)
    assert worse(changes) == {"robots": SHOP} and findings(changes, "mended") == []
    assert changes["robots_txt"] == ["+ User-agent: *", "+ Disallow: /shop/"]
    assert {line["why"] for line in changes["removed"]} == {"robots.txt forbids it"}
    assert "3 pages, now forbidden by robots.txt" in folder.ask("diff").out.splitlines()[1]


def test_a_page_that_fails_or_hides_is_not_mended(site, folder):
    pages = {SHOP[0]: Answer(status=404), SHOP[1]: Answer(status=503), SHOP[2]: page("tents", head=NOINDEX)}
    pages |= {"/a": redirect("/b"), "/c": page("/c", *PATHS, head=DATA + canonical("/b"))}
    changes = after(folder, site, pages, alarm=1, code=4)
    assert worse(changes) == {"error": SHOP[:2], "noindex": SHOP[2:], "canonical": ["/c"], "redirect": ["/a"]}
    assert findings(changes, "mended") == []


def test_the_sitemap_the_structured_data_and_the_translations_go(site, folder):
    both = f'<link rel=alternate hreflang=en href="{site.url}a"><link rel=alternate hreflang=de href="{site.url}b">'
    site.pages |= {path: page(path, *PATHS, head=DATA + both) for path in ("/a", "/b")}
    pages = {"/sitemap.xml": Answer(status=404), "/a": page("/a", *PATHS), "/b": page("/b", *PATHS, head=DATA)}
    changes = after(folder, site, pages, alarm=1)
    assert worse(changes) == {"sitemap": ["/sitemap.xml"], "structured-data": ["/a"], "hreflang": ["/a", "/b"]}
    assert [list(item["changes"]) for item in changes["changed"]] == [["structured_data", "hreflang"], ["hreflang"]]


def test_a_dead_address_is_new_and_mended_page_by_page(site, folder):
    site.pages |= {path: page(path, *PATHS, "/dead", head=DATA) for path in ("/a", "/b")}
    pages = {"/a": page("/a", *PATHS, head=DATA), "/c": page("/c", *PATHS, "/dead", head=DATA)}
    changes = after(folder, site, pages, alarm=1)
    assert findings(changes, "new") == [("broken-link", "/dead", ["/c"])]
    assert findings(changes, "mended") == [("broken-link", "/dead", ["/a"])]


def test_a_fault_that_can_no_longer_be_seen_is_not_mended(site, folder):
    """A dead link is now forbidden, an anchor's page is dead, and a title is no longer shared with a page that is."""
    site.pages["/a"] = page("/a", *PATHS, "/dead", "/b#nowhere", head=DATA, title="All about /b")
    pages = {"/robots.txt": text("User-agent: *\nDisallow: /dead"), "/b": Answer(status=404)}
    assert findings(after(folder, site, pages, alarm=1), "mended") == []


def test_a_new_page_with_the_templates_old_fault_is_no_alarm(serve, folder):
    def with_logo(path, *hrefs):
        return page(path, *hrefs) + "<img src=/logo.png>"

    site = serve({path: with_logo(path, *PATHS) for path in PATHS})
    changes = after(folder, site, {"/a": with_logo("/a", "/new"), "/new": with_logo("/new")}, alarm=0)
    assert [line["url"] for line in changes["added"]] == ["/new"]


def test_a_header_that_comes_and_goes_is_seen_although_the_pages_have_not_changed(serve, folder):
    home = Answer(page("home"))
    site = serve({"/": home}, etags=True)
    hidden = Answer(home.body, headers={"X-Robots-Tag": "noindex"})
    assert worse(after(folder, site, {"/": hidden}, alarm=1)) == {"noindex": ["/"]}
    site.pages["/"] = home
    folder.resume("--refresh")
    assert findings(diff(folder, alarm=0), "mended") == [("site-noindex", "/", ["/"])]


def test_a_change_of_the_markdown_alone_counts(serve, folder):
    site = serve({"/": page("home", body='<p>See <a href="https://example.org/old">this</a>.')})
    changes = after(folder, site, {"/": site.pages["/"].replace("/old", "/new")}, "--markdown", alarm=0)
    assert "example.org/new" in changes["changed"][0]["changes"]["markdown"]["after"]


def test_an_empty_name_for_the_second_folder_is_refused(site, folder):
    folder.crawl(site)
    folder.resume("--refresh")
    assert "is not a project folder" in folder.ask("diff", "", "--fail-on", "error", code=2).said


def test_two_folders_compare_by_path(serve, site, folder, tmp_path):
    live, staging = Folder(tmp_path / "live"), healthy(serve({}), DATA + NOINDEX)
    live.crawl(site, "--markdown")
    staging.pages["/c"] = Answer(status=404)
    folder.crawl(staging, "--markdown")
    live.origin = staging.origin
    assert worse(diff(live, folder.path, alarm=1))["noindex"] == [path for path in PATHS if path != "/c"]
    changes = diff(live, folder.path, "--ignore-rule", "site-noindex", alarm=1)
    assert worse(changes) == {"error": ["/c"]} and [item["url"] for item in changes["changed"]] == ["/c"]
    assert changes["added"] == changes["removed"] == findings(changes, "mended") == []


def test_an_unfinished_refresh_cannot_pass(site, folder):
    after(folder, site, {}, alarm=0)
    folder.resume("--refresh", "--max-pages", 1)
    assert "cannot pass" in folder.ask("diff", "--fail-on", "error", code=1).said


def test_a_refresh_that_robots_txt_shuts_out_is_the_first_thing_said(site, folder):
    changes = after(folder, site, {"/robots.txt": text("User-agent: *\nDisallow: /")}, alarm=1, code=3)
    assert worse(changes) == {"refresh": ["/"]} and changes["robots_txt"] == ["+ User-agent: *", "+ Disallow: /"]
    assert "robots.txt forbids" in folder.ask("diff").out.splitlines()[1]


def test_a_refresh_that_did_not_stand_is_no_all_clear_until_one_does(site, folder):
    after(folder, site, {}, alarm=0)
    site.pages |= {path: Answer(status=404) for path in PATHS[1:]}
    folder.resume("--refresh", code=3)
    assert "would lose" in diff(folder, alarm=1)["worse"][0]["summary"]
    assert "did not stand" in folder.ask("audit", "--fail-on", "error", code=1).said
    healthy(site)
    folder.resume("--refresh")
    assert worse(diff(folder, alarm=0)) == {}


def test_a_language_that_gives_way_to_another_is_lost_and_a_corrected_code_is_not(site, folder):
    def naming(path, code):
        return page(path, *PATHS, head=f'{DATA}<link rel=alternate hreflang={code} href="{site.origin}{path}">')

    site.pages |= {"/a": naming("/a", "de"), "/b": naming("/b", "jp"), "/c": naming("/c", "en")}
    pages = {"/a": naming("/a", "fr"), "/b": naming("/b", "ja"), "/c": naming("/c", "en-GB")}
    assert worse(after(folder, site, pages, alarm=1)) == {"hreflang": ["/a"]}


def forget_what_the_last_release_did_not_note(folder):
    outlines = [json.loads(line) for line in (folder / "state/outlines.jsonl").read_text().splitlines()]
    for outline in outlines:
        signals = outline.pop("signals")
        outline |= {"release": "0.2", "canonical": signals.get("stray_canonical")}
        outline["noindex"] = signals.get("is_noindex_for_others", False)
        outline["h1"] = outline["h1"].replace("Logo", "")
    (folder / "state/outlines.jsonl").write_text("".join(json.dumps(outline) + "\n" for outline in outlines))
    commit = json.loads((folder / "state/commit.json").read_text())
    del commit["notes"]["started_at"], commit["notes"]["site"]["robots_txt"]
    commit["sizes"]["state/outlines.jsonl"] = (folder / "state/outlines.jsonl").stat().st_size
    (folder / "state/commit.json").write_text(json.dumps(commit))


def test_facts_that_an_older_folder_lacks_are_not_judged_and_are_no_changes(site, folder):
    site.pages |= {
        "/a": page("a", head="<meta name=googlebot content=noindex>"),
        "/b": page("b", head="<title>Again</title>") + canonical("/c"),
        "/c": page("c", h1="<img src=/logo.png alt=Logo>"),
        "/f": Answer(page("f"), headers={"X-Robots-Tag": "otherbot: nofollow, noindex"}),
        "/robots.txt": text("User-agent: Googlebot\nDisallow: /d"),
    }
    folder.crawl(site)
    forget_what_the_last_release_did_not_note(folder)
    assert {"title-multiple", "canonical-conflict"} <= {gap["rule"] for gap in audit(folder)["unjudged"]}
    site.pages["/e"] = page("/e", *PATHS, head=DATA + NOINDEX)
    folder.resume("--refresh")
    changes = diff(folder, alarm=1)
    assert worse(changes) == {"noindex": ["/e"]} and [item["url"] for item in changes["changed"]] == ["/e"]
    assert {url for _, url, _ in findings(changes, "new") + findings(changes, "mended")} == {"/e"}


def test_each_finished_pass_has_one_line_of_history(site, folder):
    folder.crawl(site, "--max-pages", 2)
    assert read_history(folder.path) == []
    folder.resume()
    folder.resume()
    saved = re.sub(r"\n", ";launch\r\n", folder.text("history.csv").replace(",", ";"))  # by Excel, with a column more
    (folder / "history.csv").write_text("\ufeff" + saved, "utf-8", newline="")
    site.pages |= {"/a": Answer(status=404), "/b": page("b", head=NOINDEX), "/c": redirect("/d")}
    folder.resume("--check", code=1)
    first, second = read_history(folder.path)
    assert first[1:] == (10, 10, 0, 0, 0, 0, 10, None) and second[1:] == (8, 7, 1, 0, 1, 1, 10, 1)
    assert first.date < second.date and folder.lines("history.csv")[1].endswith(",launch")


@pytest.mark.parametrize("is_in_order", [True, False])
def test_records_are_found_by_a_search_or_else_by_the_index(site, folder, monkeypatch, is_in_order):
    monkeypatch.setattr(records, "_PAGES_FOR_THE_COST_OF_A_SEARCH", 1)
    folder.crawl(site)
    crawl = Crawl(*readable_folder(str(folder.path)))
    written = list(crawl.records())
    if is_in_order:
        monkeypatch.delattr(Crawl, "record_index")
    else:
        path = folder / "pages.jsonl"
        path.write_bytes(b"".join(reversed(path.read_bytes().splitlines(keepends=True))))
    with records.Records(crawl) as found:
        assert [found.get(record.record_id) for record in written] == written
