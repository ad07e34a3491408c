"""--refresh and diff."""

import json

import pytest
from support import impatient
from support.site import Answer, links, redirect, text, tree


def change(site):
    site.pages |= {
        "/1": "<title>Renamed</title><p>Text 1</p>" + links("/4", "/5", "/new", "/"),
        "/2": site.pages["/2"].body.replace("Text 2", "Other words"),
        "/7": redirect("/8"),
        "/9": Answer(status=404),
        "/new": "New",
    }


@pytest.mark.parametrize("etags", [True, False])
def test_a_refresh_ends_like_a_new_crawl_and_diff_tells_the_changes(serve, folder, undisturbed, etags):
    site = serve(tree(13), etags=etags)
    folder.crawl(site)
    change(site)
    folder.resume("--refresh")
    assert folder.outcome() == undisturbed(site)
    diff = json.loads(folder.short(folder.ask("diff", "--json").out))
    assert [[page["url"] for page in diff[kind]] for kind in ("added", "removed", "newly_broken")] == [
        ["/new"],
        ["/6"],
        ["/9"],
    ]
    changed = {page["url"]: list(page["changes"]) for page in diff["changed"]}
    assert changed == {"/1": ["title", "text"], "/2": ["text"], "/7": ["status", "redirect"], "/9": ["status"]}
    assert "- Text 2\n      + Other words" in folder.ask("diff").out


def test_an_unchanged_site_costs_no_page(serve, folder):
    site = serve(tree(13) | {"/12": text("Not HTML")}, etags=True)
    folder.crawl(site)
    before = folder.outcome()
    for _ in range(2):
        site.requests.clear()
        folder.resume("--refresh")
        assert [request.status for request in site.requests if request.target in site.asked] == [304] * 13
    assert folder.outcome() == before
    assert json.loads(folder.ask("diff", "--json").out) == {"added": [], "removed": [], "changed": []}
    assert len(list(folder.path.rglob("crawled.txt"))) == 2


def test_other_content_options_read_every_page_again(serve, folder):
    folder.crawl(serve(tree(4), etags=True))
    folder.resume("--refresh", "--markdown")
    assert all("markdown" in record for record in folder.records.values())


def test_hand_edits_outlast_a_refresh(serve, folder):
    site = serve(tree(4) | {"/extra": "Extra"})
    folder.crawl(site, "--max-pages", 1)
    folder.write("queue.txt", "/1", "/extra", "/3")
    folder.resume()
    folder.resume("--refresh")
    assert folder.lines("crawled.txt") == ["/", "/1", "/3", "/extra"]
    assert folder.skipped == {"/2": "removed"}


def test_an_outage_destroys_nothing(serve, folder):
    site = serve(tree(13))
    folder.crawl(site)
    before, come_back = folder.outcome(), site.go_down_at("/2")
    folder.resume("--refresh", "--retries", 0, script=impatient.__file__, code=3)
    assert folder.outcome() == before
    come_back()
    site.pages["/12"] = "Changed"
    folder.resume()
    assert folder.content["/12"]["body_text"] == "Changed"


def test_diff_without_a_previous_pass_says_so(serve, folder):
    folder.crawl(serve(tree(1)))
    assert "no previous pass" in folder.ask("diff", code=2).said
