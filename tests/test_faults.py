"""Answers that fail, stall, stop short or never end; and the pace."""

import gzip
import itertools
import threading
import time
from email.utils import formatdate

import brotli
import pytest
from support.site import Answer, Raw, links, text, tree

from network.pacing import Pace, back_off, retry_after

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
PAGE = links(*range(500)).encode()


def gaps(site):
    return [later.at - earlier.at for earlier, later in itertools.pairwise(site.requests)]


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


def test_no_page_ends_the_crawl(serve, folder):
    garbled = {"/cut": Answer("<meta", type="text/html"), "/binary": "\x01\x02\x03" * 100}
    result = folder.crawl(serve({"/": links(*garbled, "/a"), "/a": "A", **garbled}), "--markdown", code=None)
    assert result.returncode in (0, 4)
    assert {"/binary", "/a"} <= folder.content.keys()


def test_every_one_of_very_many_links_is_queued(serve, folder):
    folder.crawl(serve({"/": links(*range(50_000))}), "--max-pages", 1)
    assert len(folder.lines("queue.txt")) == 50_000


def test_fail_fast(serve, folder):
    site = serve({"/": links("/gone", "/a", "/b")})
    assert "/gone gave 404" in folder.crawl(site, "--fail-fast", "-w", 1, code=1).said
    assert folder.lines("queue.txt") == ["/a", "/b"]


# The pace is checked from below only, so that a slow machine cannot fail these.


def test_rate_holds_over_all_workers(serve, folder):
    site = serve(tree(12))
    assert "at most 10" in folder.crawl(site, "--rate", 10).said
    assert sum(gaps(site)) > 1


def test_delay(serve, folder):
    site = serve(tree(3))
    folder.crawl(site, "-w", 1, "--delay", 0.2)
    assert min(gaps(site)) >= 0.2


def test_crawl_delay(serve, folder):
    site = serve(tree(4) | {"/robots.txt": text("User-agent: *\nCrawl-delay: 0.3")})
    assert "Crawl-delay 0.3" in folder.crawl(site).said
    assert sum(gaps(site)) > 1.2


def test_retry_after_is_waited_for_up_to_its_cap(serve, folder):
    soon, never = (Answer(status=429, headers={"Retry-After": seconds}) for seconds in (2, 86400))
    site = serve({"/": links("/a", "/b"), "/a": [soon, "A"], "/b": never})
    folder.crawl(site, "-w", 1, code=4)
    first, second = (request.at for request in site.requests if request.target == "/a")
    assert second - first >= 2
    assert site.asked.count("/b") == 1


def test_retry_after_forms():
    assert 20 < retry_after(formatdate(time.time() + 60, usegmt=True)) <= 60
    assert retry_after("soon") == retry_after("-3") == retry_after(None) == 0


def test_back_off_grows_with_jitter():
    assert back_off(1) < back_off(3) < back_off(1000) < 40
    assert len({back_off(1) for _ in range(5)}) > 1


@pytest.mark.parametrize(
    ("answers", "slowed"),
    [([("503", 0.01)], True), ([("200", 2)] * 8, True), ([("200", 9)], False)],
)
def test_a_strained_host_is_spared_until_it_recovers(answers, slowed):
    pace = Pace(0, threading.Event())
    for status, seconds in [("200", 0.01)] * 10 + answers:
        pace.observe("", status, 0, seconds, 1)
    assert bool(pace._slowdown) == slowed
    for _ in range(50):
        pace.observe("", "200", 0, 0.01, 1)
    assert not pace._slowdown
