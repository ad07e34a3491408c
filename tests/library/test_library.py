"""sitetrail as a Python library: what it gives, and that it leaves its host alone."""

import dataclasses
import signal
import threading

import pytest
from msgspec.structs import fields
from support.command import ROOT, finish, linux_only, posix_only, start, wait_until
from support.site import Answer, article, links, tree

import sitetrail
from sitetrail.model.pages import Record

SHOP = {"/": article("Home", "/boots", "/gone"), "/boots": article("Boots", "/")}


def run_program(tmp_path, source, *arguments):
    """A script with no __main__ guard, beside modules of its own that have the names of ours."""
    (tmp_path / "program.py").write_text(source)
    for name in ("model", "domain", "main"):
        (tmp_path / f"{name}.py").write_text("MINE = True")
    return start(*arguments, cwd=tmp_path, script=tmp_path / "program.py", env={"PYTHONPATH": str(ROOT)})


def test_a_crawl_gives_pages_chunks_findings_and_broken_links(serve, tmp_path):
    site = serve(SHOP)
    folder = sitetrail.crawl(site.url, tmp_path / "shop", markdown=True, check=True)
    assert folder.is_complete
    home, boots = folder.pages()
    assert (home.title, boots.url, boots.depth, boots.found_on) == ("Home", site.url + "boots", 1, site.url)
    assert boots.markdown.startswith("# Boots") and boots.html is None
    assert [chunk.title for chunk in folder.chunks()] == ["Home", "Boots"]
    assert [(link.url, link.status, link.found_on) for link in folder.broken()] == [
        (site.url + "gone", "404", site.url)
    ]
    assert [finding.url for finding in folder.findings() if finding.rule == "broken-link"] == [site.url + "gone"]


def test_every_record_has_named_fields_that_pandas_takes_for_columns(serve, tmp_path):
    folder = sitetrail.crawl(serve(SHOP).url, tmp_path / "shop", markdown=True, check=True)
    assert dataclasses.asdict(next(folder.pages()))["title"] == "Home"
    assert dataclasses.asdict(next(folder.chunks()))["title"] == "Home"
    assert dataclasses.asdict(next(folder.findings()))["rule"] == "broken-link"
    assert next(folder.broken())._asdict()["status"] == "404"


def test_the_library_and_the_command_write_the_same_files(serve, folder, undisturbed):
    site = serve(tree(12))
    expected, folder.origin = undisturbed(site, "--exclude", "/5"), site.origin
    assert not sitetrail.crawl(site.url, folder.path, max_pages=3, exclude="/5").is_complete
    assert sitetrail.crawl(folder.path).is_complete
    assert folder.outcome() == expected and site.repeats == 0


def test_a_page_has_every_field_of_a_record():
    assert {field.name for field in dataclasses.fields(sitetrail.Page)} == {
        field.encode_name for field in fields(Record)
    }


def test_a_folder_can_be_read_while_it_is_crawled(serve, folder):
    go_on = threading.Event()
    site = serve(
        {"/": article("Home", "/a", "/slow"), "/a": article("A"), "/slow": lambda _: go_on.wait(60) and "Slow"}
    )
    process = folder.start(site)
    wait_until(lambda: folder.lines("crawled.txt") == ["/", "/a"])
    opened = sitetrail.open(folder.path)
    assert not opened.is_complete
    assert [page.title for page in opened.pages()] == ["Home", "A"]
    go_on.set()
    finish(process)
    assert opened.is_complete and len(list(opened.pages())) == 3


@pytest.mark.parametrize(
    ("options", "arguments", "code"),
    [({"workers": 0}, ["-w", 0], 2), ({"extract": ["=["]}, ["--extract", "=["], 2), ({}, [], 3)],
)
def test_an_error_has_the_message_of_the_command(serve, folder, options, arguments, code):
    site = serve({"/": Answer(status=403)})
    with pytest.raises(sitetrail.Error) as raised:
        sitetrail.crawl(site.url, folder.path, **options)
    assert raised.value.code == code
    assert str(raised.value) in folder.crawl(site, *arguments, code=code).said


def test_what_is_no_option_or_no_folder_is_named(tmp_path):
    with pytest.raises(sitetrail.Error, match="did you mean max_pages"):
        sitetrail.crawl("http://127.0.0.1:1/", tmp_path / "site", max_pagez=1)
    with pytest.raises(sitetrail.Error, match="is not a project folder"):
        sitetrail.open(tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_extract_reads_one_page():
    page = sitetrail.extract("<title>Pier</title><h1>Café</h1><p>See <a href=x>this</a> now.", "https://example.com/a/")
    assert (page.title, page.links) == ("Pier", ["https://example.com/a/x"])
    assert page.markdown == "# Café\n\nSee [this](https://example.com/a/x) now.\n"
    assert sitetrail.extract(b"<meta charset=latin1><p>Caf\xe9", "https://example.com/").text == "Café"
    assert sitetrail.extract("<p>One<p id=b>Two", "https://example.com/", content="#b").markdown == "Two\n"
    assert sitetrail.extract("<p>One<p id=b>Two", "https://example.com/", content="#b", markdown=False).text == "Two"
    with pytest.raises(sitetrail.Error, match="not an http or https URL"):
        sitetrail.extract("<p>", "page.html")


@linux_only
def test_two_crawls_at_once_leave_their_host_as_it_was(serve, tmp_path):
    source = """
import gc, logging, os, signal, sys, threading, warnings
from concurrent.futures import ThreadPoolExecutor
import numpy, requests  # they add filters of warnings themselves

def state():
    children = open(f"/proc/self/task/{os.getpid()}/children").read()
    return (
        sys.path[:], sys.meta_path[:], signal.getsignal(signal.SIGINT), gc.get_threshold(), gc.get_freeze_count(),
        os.sched_getaffinity(0), os.sched_getscheduler(0), logging.root.handlers[:], warnings.filters[:],
        dict(os.environ),
        threading.active_count(), children, len(os.listdir("/proc/self/fd")),
    )

before = state()
import sitetrail
with ThreadPoolExecutor(2) as pool:
    folders = list(pool.map(lambda name: sitetrail.crawl(sys.argv[1], name, check=True, insecure=True), "ab"))
assert [len(list(folder.pages())) for folder in folders] == [2, 2]
assert sitetrail.extract("<p>One page, read by the model.", "https://example.com/").markdown
assert [(old, new) for old, new in zip(before, state()) if old != new] == [], state()[-3:] + before[-3:]
import domain, main, model
assert domain.MINE and main.MINE and model.MINE
"""
    site = serve(SHOP | {"/sitemap.xml": Answer(status=403)})
    process = finish(run_program(tmp_path, source, site.url))
    assert process.out + process.said == ""


@posix_only
def test_ctrl_c_saves_and_then_raises(serve, tmp_path, folder, undisturbed):
    source = """
import sys, threading, sitetrail
try:
    sitetrail.crawl(sys.argv[1], "project", workers=2)
except KeyboardInterrupt:
    print("raised with", threading.active_count(), "thread")
"""
    site, go_on = serve(tree(12)), threading.Event()
    expected, folder.origin, page = undisturbed(site), site.origin, site.pages["/7"]
    site.pages["/7"] = lambda _: go_on.wait(60) and page
    process = run_program(tmp_path, source, site.url)
    wait_until(lambda: "/7" in site.asked)
    process.send_signal(signal.SIGINT)
    assert finish(process).out == "raised with 1 thread\n"
    assert "/1" in folder.lines("crawled.txt") and "/7" in folder.lines("queue.txt")
    go_on.set()
    folder.resume()
    assert folder.outcome() == expected


def test_progress_is_printed_when_it_is_asked_for(serve, tmp_path, capsys):
    sitetrail.crawl(serve({"/": links("/a"), "/a": "A"}).url, tmp_path / "site", progress=True)
    assert "2 crawled, 0 queued, 0 failed" in capsys.readouterr().err


def test_a_scraper_imports_the_modules_beside_it(serve, folder, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/model.py").write_text("KIND = 'boot'")
    (tmp_path / "mine/scraper.py").write_text("import model\ndef scrape(url, soup): return {'kind': model.KIND}")
    folder.crawl(serve({"/": "Home"}), "--scraper", tmp_path / "mine/scraper.py")
    assert folder.records["/"]["extracted"] == {"kind": "boot"}
