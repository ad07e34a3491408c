"""No stop loses anything: kills, signals, failed writes and outages."""

import os
import shutil
import signal
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import cut, impatient
from support.command import Folder, command_line, descendants, finish, linux_only, posix_only, wait_until
from support.site import Answer, Site, links, redirect, text, tree, urlset


def test_kills_lose_nothing_and_repeat_little(serve, folder, undisturbed):
    site = serve(tree(400, wait=0.02))
    expected = undisturbed(site)
    for asked in (1, 60, 290):
        process = folder.start(site, "-w", 4)
        wait_until(lambda: len(site.asked) >= asked)  # noqa: B023
        process.kill()
        finish(process, None)
    folder.resume()
    assert folder.outcome() == expected
    assert site.repeats <= 3 * 2 * 4


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    """A site that has something for every list, and its outcome."""
    site = Site(tree(10), etags=True)
    site.pages |= {
        "/2": links("/moved", "/gone", "/private", "/é", "http://[bad", "https://elsewhere.example/"),
        "/moved": redirect("/5"),
        "/robots.txt": text("User-agent: *\nDisallow: /private"),
        "/sitemap.xml": urlset(site.origin + "/9", site.origin + "/8"),
    }
    reference = Folder(tmp_path_factory.mktemp("varied") / "project")
    reference.crawl(site)
    yield site, reference
    site.close()


def cut_off(folder, site, change, share, *arguments):
    env = {"CUT_AT": str(change), "CUT_SHARE": str(share)}
    result = folder.crawl(site, "-w", 2, *arguments, script=cut.__file__, env=env, code=None)
    assert result.returncode in (0, cut.KILLED), result.said


shares = st.sampled_from([0, 0.3, 0.9, 0.99])


@settings(max_examples=25)
@given(cuts=st.lists(st.tuples(st.integers(1, 190), shares), min_size=1, max_size=2))
def test_a_crawl_cut_at_any_write_recovers(varied, tmp_path_factory, cuts):
    site, reference = varied
    folder = Folder(tmp_path_factory.mktemp("cut") / "project")
    for change, share in cuts:
        cut_off(folder, site, change, share)
    folder.crawl(site)
    assert folder.outcome() == reference.outcome()


@settings(max_examples=15)
@given(change=st.integers(1, 250), share=shares)
def test_a_refresh_cut_at_any_write_recovers(varied, tmp_path_factory, change, share):
    site, reference = varied
    folder = Folder(shutil.copytree(reference.path, tmp_path_factory.mktemp("cut") / "project"))
    cut_off(folder, site, change, share, "--refresh")
    folder.crawl(site)
    assert folder.outcome() == reference.outcome()


@posix_only
@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_stops_cleanly_even_while_a_request_hangs(serve, folder, undisturbed, number, code):
    site = serve(tree(30))
    expected, page = undisturbed(site), site.pages["/5"]
    site.pages["/5"] = [Answer(wait=100), page]
    process = folder.start(site, "--timeout", 200)
    wait_until(lambda: "/5" in site.asked)
    process.send_signal(number)
    assert "Resume" in finish(process, code).said
    assert "/5" in folder.lines("queue.txt")
    assert folder.statuses["/"] == "200"
    folder.resume()
    assert folder.outcome() == expected


@posix_only
def test_a_second_signal_stops_at_once(serve, folder):
    site = serve({"/": links("/a"), "/a": [Answer(wait=100), "A"]})
    process = folder.start(site)
    wait_until(lambda: "/a" in site.asked)
    process.send_signal(signal.SIGINT)
    while "Stopping" not in process.stderr.readline():
        pass
    process.send_signal(signal.SIGINT)
    assert "Resume" not in finish(process, 130).said
    folder.resume()
    assert list(folder.content) == ["/", "/a"]


@posix_only
def test_a_failed_write_loses_nothing(serve, folder, undisturbed):
    import resource

    site = serve(tree(200))
    expected = undisturbed(site)
    result = folder.crawl(site, code=3, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)))
    assert "write failed" in result.said
    folder.resume()
    assert folder.outcome() == expected


def test_a_folder_in_use_is_refused_but_answers_status(serve, folder):
    go_on = threading.Event()
    site = serve({"/": links("/a"), "/a": lambda _: go_on.wait(60) and "A"})
    first = folder.start(site)
    wait_until(lambda: folder.lines("crawled.txt"))
    assert "in use" in folder.resume(code=3).said
    assert "the crawl is running" in folder.ask("status").out
    go_on.set()
    finish(first)
    assert folder.lines("crawled.txt") == ["/", "/a"]


def test_a_short_outage_is_waited_out(serve, folder, undisturbed):
    site = serve(tree(40))
    expected, come_back = undisturbed(site), site.go_down_at("/9")
    process = folder.start(site, "--retries", 0)
    wait_until(lambda: site.asked.count("/9") and site.repeats > 1)
    come_back()
    finish(process)
    assert folder.outcome() == expected


def test_a_site_that_stays_down_leaves_its_urls_queued(serve, folder, undisturbed):
    site = serve(tree(40))
    expected, come_back = undisturbed(site), site.go_down_at("/9")
    assert "the site is down" in folder.crawl(site, script=impatient.__file__, code=3).said
    assert "/9" in folder.lines("queue.txt")
    assert folder.lines("failed.txt") == []
    come_back()
    folder.resume()
    assert folder.outcome() == expected


def heavy(size):
    return {path: page.body + "<p>Some <b>words</b></p>" * 2000 for path, page in tree(size).items()}


def helpers_of(process):
    return descendants(process.pid)


@linux_only
@pytest.mark.parametrize("victim", ["crawl", "helpers"])
def test_helpers_die_with_the_crawl_and_the_crawl_outlives_them(serve, folder, undisturbed, victim):
    site = serve(heavy(300))
    expected, killed, last = undisturbed(site, "-w", 1), threading.Event(), site.pages["/299"]
    site.pages["/299"] = lambda _: killed.wait(60) and last
    process = folder.start(site)
    wait_until(lambda: helpers_of(process) and len(site.asked) > 150)
    helpers = helpers_of(process)
    for pid in helpers if victim == "helpers" else [process.pid]:
        os.kill(pid, signal.SIGKILL)
    killed.set()
    finish(process, 0 if victim == "helpers" else None)
    wait_until(lambda: not any(map(command_line, helpers)))
    folder.resume()
    assert folder.outcome() == expected
