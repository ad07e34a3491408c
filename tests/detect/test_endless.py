"""A crawl ends by itself, with every page that says something, and names what it left."""

import itertools
import json
import shutil
import uuid

import pytest
from support.endless import CONCERTS, SAME, agenda, chain
from support.site import Answer, article, links, redirect

from sitetrail.detect.endless import PATIENCE


def serve_agenda(serve):
    site = serve({"/robots.txt": Answer(status=404), "/sitemap.xml": Answer(status=404)})
    site.fallback = lambda request: agenda(request.target)
    return site


@pytest.mark.parametrize("login", [(), ("-H", "Cookie: member=ada")])
def test_a_redirect_to_what_is_no_web_address_belongs_to_no_family(serve, folder, login):
    nowhere = ["http://[", "mailto:ada@site.test", "app://open", "ftp://site.test", "http://", "tel:1"]
    pages = {f"/go/{number}/out": redirect(location) for number, location in enumerate(nowhere)}
    folder.crawl(serve({"/": article("Home", *pages), **pages}), *login)
    assert set(pages) <= set(folder.statuses)


def test_what_is_cut_depends_on_neither_workers_nor_stops(serve, folder, undisturbed):
    site = serve_agenda(serve)
    expected = undisturbed(site, "-w", 1)
    folder.crawl(site, "--max-pages", 70)
    folder.resume("--max-pages", 150)
    folder.resume()
    assert folder.outcome() == expected and set(folder.skipped.values()) == {"endless"}


def test_the_test_for_noise_depends_on_neither_workers_nor_stops(serve, folder):
    site = serve_agenda(serve)
    site.fallback = lambda request: agenda(request.target) + f"<p>Request {uuid.uuid4()}"
    folder.crawl(site, "-w", 1)
    expected = folder.text("crawled.txt"), folder.skipped
    assert site.repeats >= PATIENCE and len(folder.skipped) == 2
    shutil.rmtree(folder.path)
    folder.crawl(site, "--max-pages", 130)
    folder.resume()
    assert (folder.text("crawled.txt"), folder.skipped) == expected


@pytest.mark.parametrize("options", [(), ("--exclude", "/share")], ids=["by robots.txt", "by --exclude"])
def test_a_link_that_is_not_fetched_keeps_no_calendar_going(serve, folder, options):
    site = serve_agenda(serve)
    site.pages["/robots.txt"] = Answer("User-agent: *\nDisallow: /share", type="text/plain")
    site.fallback = lambda request: agenda(request.target) + f"<a href=/share?page={request.target}>Share</a>"
    folder.crawl(site, "--max-pages", 900, *options)
    assert folder.lines("queue.txt") == []


def test_a_crawl_that_an_earlier_release_stopped_goes_on_to_its_end(serve, folder):
    folder.crawl(serve_agenda(serve), "--max-pages", 70)
    gains = itertools.cycle(["text", "pages", "lists", "figures", "nothing"])
    old = ({"url": folder.origin + path, "gain": next(gains), "breeds": True} for path in folder.lines("crawled.txt"))
    (folder / "state/gains.jsonl").write_text("".join(json.dumps(line) + "\n" for line in old))
    folder.resume("--max-pages", 900)
    assert folder.lines("queue.txt") == [] and set(CONCERTS.values()) <= set(folder.records)


@pytest.mark.parametrize(("headers", "is_whole"), [({"ETag": '"5f3a-1c"'}, True), ({}, False)])
def test_files_on_a_disk_are_never_cut(serve, folder, headers, is_whole):
    page_at, headers = (
        chain("/blank/{}", lambda _: SAME, 130),
        headers | {"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"},
    )
    site = serve_agenda(serve)
    site.fallback = lambda request: Answer(page_at(request.target), headers=headers)
    folder.crawl(site)
    assert ("/blank/130" in folder.records) == is_whole


def test_a_family_that_was_cut_is_named_and_can_be_followed(serve, folder):
    said = folder.crawl(serve_agenda(serve)).said
    left = list(folder.skipped)
    for output in (said, folder.ask("status").out):
        assert f"/agenda/*/*/*: 2 URLs left, such as {left[0]}" in folder.short(output) and "--follow all" in output
    assert json.loads(folder.ask("status", "--json").out)["endless"][0]["urls"] == 2
    folder.resume("--follow", "all", "--max-pages", 2)
    assert folder.lines("crawled.txt")[-2:] == left


def test_progress_names_a_family_that_fills_the_queue(serve, folder):
    site = serve({"/": links(*(f"/find?colour={number}" for number in range(700)))})
    site.fallback = Answer("Nothing", wait=0.05)
    said = folder.crawl(
        site, "--max-pages", 8, "-w", 1, patch={"sitetrail.cli.terminal._SECONDS_BETWEEN_LINES": 0}
    ).said
    assert "mostly /find?colour=*" in said
