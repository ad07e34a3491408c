"""No stop loses anything: kills, signals, failed writes and outages."""

import os
import shutil
import signal
import subprocess
import sys
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import cut
from support.command import (
    IMPATIENT,
    ROOT,
    Folder,
    command_line,
    descendants,
    finish,
    linux_only,
    posix_only,
    wait_until,
)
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


shares = st.sampled_from([0, 0.3, 0.9, 0.99])


@settings(max_examples=25)
@given(cuts=st.lists(st.tuples(st.integers(1, 180), shares), min_size=1, max_size=2))
def test_a_crawl_cut_at_any_write_recovers(varied, tmp_path_factory, cuts):
    site, reference = varied
    folder = Folder(tmp_path_factory.mktemp("cut") / "project")
    for number, (change, share) in enumerate(cuts):
        cut.off(folder, site, 1 + change // 3 if number else change, share)  # a resume has less left to do
    folder.crawl(site)
    assert folder.outcome() == reference.outcome()


@settings(max_examples=15)
@given(change=st.integers(1, 230), share=shares)
def test_a_refresh_cut_at_any_write_recovers(varied, tmp_path_factory, change, share):
    site, reference = varied
    folder = Folder(shutil.copytree(reference.path, tmp_path_factory.mktemp("cut") / "project"))
    cut.off(folder, site, change, share, "--refresh")
    folder.crawl(site)
    assert folder.outcome() == reference.outcome()


@posix_only
@pytest.mark.parametrize(("name", "code"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGHUP", 130)])
def test_a_signal_stops_cleanly_even_while_a_request_hangs(serve, folder, undisturbed, name, code):
    site = serve(tree(30))
    expected, page = undisturbed(site), site.pages["/5"]
    site.pages["/5"] = [Answer(wait=100), page]
    process = folder.start(site, "--timeout", 200)
    wait_until(lambda: "/5" in site.asked)
    process.send_signal(signal.Signals[name])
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
    report = folder.export("html", "-o", "-")
    assert "the crawl is running" in report and "was killed" not in report
    go_on.set()
    finish(first)
    assert folder.lines("crawled.txt") == ["/", "/a"]


def test_a_short_outage_is_waited_out(serve, folder, undisturbed):
    site = serve(tree(40))
    expected, come_back = undisturbed(site), site.go_down_at("/9")
    process = folder.start(site, "--retries", 0)
    assert any("has stopped answering" in line for line in process.stderr)
    come_back()
    finish(process)
    assert folder.outcome() == expected


def test_a_site_that_stays_down_leaves_its_urls_queued(serve, folder, undisturbed):
    site = serve(tree(40))
    expected, come_back = undisturbed(site), site.go_down_at("/9")
    assert "the site is down" in folder.crawl(site, patch=IMPATIENT, code=3).said
    assert "/9" in folder.lines("queue.txt")
    assert folder.lines("failed.txt") == []
    come_back()
    folder.resume()
    assert folder.outcome() == expected


def heavy(size):
    return {path: page.body + "<p>Some <b>words</b></p>" * 2000 for path, page in tree(size).items()}


@linux_only
@pytest.mark.parametrize("victim", ["crawl", "helpers"])
def test_helpers_die_with_the_crawl_and_the_crawl_outlives_them(serve, folder, undisturbed, victim):
    site = serve(heavy(300))
    expected, killed, last = undisturbed(site, "-w", 1), threading.Event(), site.pages["/299"]
    site.pages["/299"] = lambda _: killed.wait(60) and last
    process = folder.start(site)
    wait_until(lambda: descendants(process.pid) and len(site.asked) > 150)
    helpers = descendants(process.pid)
    for pid in helpers if victim == "helpers" else [process.pid]:
        os.kill(pid, signal.SIGKILL)
    killed.set()
    finish(process, 0 if victim == "helpers" else None)
    wait_until(lambda: not any(map(command_line, helpers)))
    folder.resume()
    assert folder.outcome() == expected


@linux_only
def test_a_helper_in_a_slow_parse_does_not_outlive_a_kill(serve, folder, tmp_path):
    (tmp_path / "slow.py").write_text(f"""import sys; sys.path[0] = {str(ROOT)!r}
from sitetrail.cli.program import main
from sitetrail.content.reader import Reader

def read(*_):
    open("parsing", "w").close()
    while True:
        pass

Reader.read = read
main()""")
    process = folder.start(serve({"/": "Slow"}), script=tmp_path / "slow.py")
    wait_until((tmp_path / "parsing").exists)
    helpers = descendants(process.pid)
    process.kill()
    wait_until(lambda: not any(map(command_line, helpers)), 20)
    assert helpers and finish(process, -signal.SIGKILL)


@posix_only
def test_closing_the_terminal_stops_the_crawl_like_ctrl_c(serve, folder):
    site, (window, terminal) = serve(tree(2000, wait=0.05)), os.openpty()
    command = [sys.executable, ROOT / "main.py", site.url, "-p", folder.path, "-w", "1"]
    process = subprocess.Popen(command, preexec_fn=lambda: os.login_tty(terminal), env=os.environ | {"no_proxy": "*"})
    os.close(terminal)
    while b"crawled" not in os.read(window, 1000):
        pass
    wait_until(lambda: len(site.asked) > 3)
    os.close(window)
    assert process.wait(60) == 130
    assert folder.statuses[site.url] == "200"


def test_what_a_scraper_has_written_is_saved_at_exit(serve, folder, tmp_path):
    (tmp_path / "notes.py").write_text("""import atexit
notes = open("notes.txt", "w")
atexit.register(lambda: notes.write("the end"))

def scrape(url, soup):
    notes.write(soup.title.text + ", ")
""")
    folder.crawl(serve(tree(1)), "--scraper", "notes.py")
    assert (tmp_path / "notes.txt").read_text() == "Page 0, the end"
