"""Answers that fail, stall, stop short or never end; and pages too heavy to read."""

import gzip
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from types import SimpleNamespace

import brotli
import pytest
from support.site import Answer, Raw, links

from sitetrail.content.download import Download
from sitetrail.jobs import helpers
from sitetrail.model.outcomes import Fault
from sitetrail.model.settings import Settings

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
PAGE = links(*range(500)).encode()


def test_a_passing_fault_is_retried_and_a_final_answer_is_not(serve, folder):
    site = serve({"/": links("/flaky", "/gone"), "/flaky": [Answer(status=500), Raw([HEAD]), "Back"]})
    folder.crawl(site)
    assert folder.records["/flaky"]["attempts"] == 3
    assert site.asked.count("/gone") == 1


def test_a_failed_page_is_tried_again_by_the_next_run(serve, folder):
    site = serve({"/": links("/a"), "/a": [Answer(status=500), "Back"]})
    folder.crawl(site, "--retries", 0, code=4)
    assert folder.lines("failed.txt") == ["/a\t500"] and folder.lines("crawled.txt") == ["/"]
    folder.resume()
    assert folder.lines("failed.txt") == [] and folder.statuses["/a"] == "200"


@pytest.mark.parametrize(
    ("answer", "status"),
    [
        (Raw([HEAD + b"Content-Length: 100\r\n\r\n<p>Half"]), "CONNECTION_ERROR"),
        (Raw([HEAD + b"Transfer-Encoding: chunked\r\n\r\n4\r\nHalf\r\n"]), "CONNECTION_ERROR"),
        (Raw([HEAD + b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(PAGE)[:-20]]), "CONNECTION_ERROR"),
        (Raw([HEAD + b"Content-Encoding: br\r\n\r\n" + brotli.compress(PAGE)[:-20]]), "CONNECTION_ERROR"),
        (Raw([b"not HTTP\r\n"]), "CONNECTION_ERROR"),
        (Answer(wait=100), "TIMEOUT"),
        (Raw([HEAD, *[b"X-Drip: 1\r\n"] * 900], pause=0.2), "TIMEOUT"),
        (Raw([HEAD + b"\r\n", *[b"drip "] * 900], pause=0.2), "TIMEOUT"),
    ],
    ids=["length", "chunks", "gzip", "brotli", "garbage", "silence", "dripping head", "dripping body"],
)
def test_half_an_answer_is_never_a_page(serve, folder, answer, status):
    folder.crawl(serve({"/": links("/a"), "/a": answer}), "--retries", 0, "--timeout", 2, code=4)
    assert folder.statuses["/a"] == status
    assert list(folder.content) == ["/"]


def test_gzip_and_early_hints(serve, folder):
    hinted = Raw([b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + HEAD + b"\r\nHinted"])
    packed = Answer(gzip.compress(links("/a").encode()), headers={"Content-Encoding": "gzip"})
    site = serve({"/": packed, "/a": hinted})
    folder.crawl(site)
    assert "gzip" in site.request("/").headers["Accept-Encoding"]
    assert folder.content["/a"]["body_text"] == "Hinted"


def test_brotli_and_the_refresh_header(serve, folder):
    packed = Answer(brotli.compress(b"Packed"), headers={"Content-Encoding": "br"})
    folder.crawl(serve({"/": Answer(headers={"Refresh": "0; url=/a"}), "/a": packed}))
    assert folder.content["/a"]["body_text"] == "Packed"


def test_the_size_cap_counts_after_decompression_and_can_be_raised(serve, folder):
    bomb = Answer(gzip.compress(b"x " * 1_000_000), headers={"Content-Encoding": "gzip"})
    folder.crawl(serve({"/": links("/big"), "/big": bomb}), "--max-page-mb", 1)
    assert (folder.statuses["/big"], folder.skipped) == ("TOO_LARGE", {"/big": "too large"})
    folder.resume("--max-page-mb", 3)
    assert folder.statuses["/big"] == "200"


def test_nesting_is_refused_past_its_limit_only(serve, folder):
    site = serve({"/": links("/deep", "/deeper"), "/deep": "<div>" * 9000 + "Down", "/deeper": "<div>" * 500_000})
    folder.crawl(site, "--markdown", "--read", "main")
    assert folder.content["/deep"]["body_text"] == "Down"
    assert folder.skipped == {"/deeper": "too large"}


def test_unclosed_tags_are_refused_only_if_they_would_be_copied_without_end(serve, folder):
    pages = {
        "/copied": "".join(f"<li><b class=c{number}>Item" for number in range(5000)),
        "/repeated": "<li><b class=c>Item" * 5000,
        "/in-cells": "<table>" + "".join(f"<tr><td><b class=c{number}>Item" for number in range(5000)),
    }
    folder.crawl(serve({"/": links(*pages), **pages}))
    assert folder.skipped == {"/copied": "too large"}
    assert [folder.records[path]["text"].count("Item") for path in ("/repeated", "/in-cells")] == [5000, 5000]


@pytest.fixture
def readers(monkeypatch):
    """Helpers that are no processes: each answers with what `reply` makes of the message."""

    def make(reply):
        process = SimpleNamespace(wait=lambda: -9)
        helper = partial(SimpleNamespace, ask=reply, load=0, process=process, wait_until_ready=lambda: None)
        monkeypatch.setattr(helpers, "_Helper", lambda *_, **__: helper())
        return helpers.Readers(Settings())

    return make


def test_a_page_that_kills_its_helper_twice_is_too_large(readers):
    tries = []

    def die(_details, bodies):
        tries.append(bodies)
        raise helpers._Died(at_this_page=True)

    with pytest.raises(Fault, match="TOO_LARGE"):
        readers(die).read(Download("http://site.test/", b"<p>", "text/html"))
    assert len(tries) == 2


def test_of_pages_that_are_read_together_only_the_deadly_one_is_blamed(readers):
    def reply(_details, bodies):
        if b"deadly" in bodies:
            raise helpers._Died(at_this_page=True)
        return [b'{"page": {"outline": {"url": "http://site.test/", "title": "%b"}}}' % body for body in bodies]

    before, deadly, after = (Download("http://site.test/", body) for body in (b"before", b"deadly", b"after"))
    read = readers(reply).read_ahead([before, deadly, after])
    assert [read(before).outline.title, read(after).outline.title] == ["before", "after"]
    with pytest.raises(Fault, match="TOO_LARGE"):
        read(deadly)


@pytest.mark.parametrize(("size", "at_once"), [(1000, 3), (2_000_000, 1)])
def test_large_pages_are_parsed_one_at_a_time(readers, size, at_once):
    parsing, counts = [], []

    def parse(_details, bodies):
        parsing.append(bodies)
        time.sleep(0.2)
        counts.append(len(parsing))
        parsing.pop()
        return [b'{"page": {"outline": {"url": "http://site.test/"}}}']

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(readers(parse).read, [Download("http://site.test/", b" " * size, "text/html")] * 3))
    assert max(counts) == at_once


def test_no_page_ends_the_crawl(serve, folder):
    garbled = {"/cut": Answer("Read<meta", type="text/html"), "/binary": "\x01\x02\x03" * 100}
    folder.crawl(serve({"/": links(*garbled, "/a"), "/a": "A", **garbled}), "--markdown")
    assert list(folder.content) == ["/", "/cut", "/binary", "/a"]
    assert folder.content["/cut"]["body_text"] == "Read"


def test_every_one_of_very_many_links_is_queued(serve, folder):
    folder.crawl(serve({"/": links(*range(50_000))}), "--max-pages", 1)
    assert len(folder.lines("queue.txt")) == 50_000


def test_fail_fast(serve, folder):
    site = serve({"/": links("/gone", "/a", "/b")})
    assert "/gone gave 404" in folder.crawl(site, "--fail-fast", "-w", 1, code=1).said
    assert folder.lines("queue.txt") == ["/a", "/b"]
