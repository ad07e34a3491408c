"""--refresh and diff."""

import json
import threading

import pytest
from support.command import IMPATIENT, finish, wait_until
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
    folder.resume("--refresh", "--retries", 0, patch=IMPATIENT, code=3)
    assert folder.outcome() == before
    come_back()
    site.pages["/12"] = "Changed"
    folder.resume()
    assert folder.content["/12"]["body_text"] == "Changed"


def test_diff_without_a_previous_pass_says_so(serve, folder):
    folder.crawl(serve(tree(1)))
    assert "no previous pass" in folder.ask("diff", code=2).said


def test_records_that_another_tool_has_rewritten_are_still_used(serve, folder):
    site = serve(tree(4), etags=True)
    folder.crawl(site)
    before, path = folder.outcome(), folder / "pages.jsonl"
    path.write_text(
        "".join(json.dumps(json.loads(line), sort_keys=True) + "\n" for line in path.read_bytes().splitlines())
    )
    folder.resume("--refresh")
    assert folder.outcome() == before and site.request("/3").status == 304


def test_a_line_queued_during_a_refresh_is_fetched(serve, folder):
    site, go_on = serve(tree(2) | {"/late": "Late"}), threading.Event()
    folder.crawl(site)
    site.pages["/1"] = lambda _: go_on.wait(60) and "One"
    process = folder.start(site, "--refresh")
    wait_until(lambda: site.asked.count("/1") == 2)
    folder.write("queue.txt", "/late")
    go_on.set()
    finish(process)
    assert folder.lines("crawled.txt") == ["/", "/1", "/late"]


def test_a_line_queued_while_a_refresh_is_stopped_is_fetched(serve, folder):
    folder.crawl(serve(tree(2) | {"/late": "Late"}))
    folder.resume("--refresh", "--max-pages", 1)
    folder.write("queue.txt", "/late")
    folder.resume()
    assert folder.lines("crawled.txt") == ["/", "/1", "/late"]
