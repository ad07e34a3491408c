"""Many sites, on this machine and on a real Dask cluster."""

import json
import os
import shlex
import signal
import subprocess
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.command import Folder, command_line, descendants, finish, linux_only, posix_only, run, start, wait_until
from support.site import Answer, tree

from sitetrail.cli.batch.site_list import read_sites
from sitetrail.cli.batch.turns import Turns
from sitetrail.model.errors import UsageError


def list_sites(tmp_path, *sites):
    (tmp_path / "sites.txt").write_text("".join(f"{site.url}\n" for site in sites))


def crawled(tmp_path, site):
    return len(Folder(tmp_path / f"out/127.0.0.1_{site.server_port}").lines("crawled.txt"))


BATCH = "batch", "sites.txt", "--into", "out"


def test_one_sites_failure_stops_no_other_and_a_second_run_resumes(serve, tmp_path):
    closed, first, second = serve({"/": [Answer(status=403), "Open"]}), serve(tree(5)), serve(tree(7))
    list_sites(tmp_path, closed, first, second)
    table = run(*BATCH, "--max-pages", 2, cwd=tmp_path, code=3).out.splitlines()
    assert [row.split()[1:3] for row in table] == [["Exit", "Crawled"], ["3", "0"], ["0", "2"], ["0", "2"]]
    assert "403" in table[1]
    run(*BATCH, cwd=tmp_path)
    assert [crawled(tmp_path, site) for site in (closed, first, second)] == [1, 5, 7]
    assert first.repeats == second.repeats == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_as_people_save_it(serve, tmp_path, encoding):
    site = serve(tree(2))
    lines = [f" {site.url} ", "", "# clients", "not a site", f"{site.origin}  # again"]
    (tmp_path / "sites.txt").write_bytes("\r\n".join(lines).encode(encoding))
    assert "line 4" in run(*BATCH, cwd=tmp_path, code=2).said
    assert site.asked == ["/", "/1"]


def test_a_secret_goes_only_to_the_site_on_whose_line_it_stands(serve, tmp_path):
    ours, theirs = serve(tree(1)), serve(tree(1))
    (tmp_path / "sites.txt").write_text(f"{ours.url} -H 'X-Key: ${{KEY}}'  # ours\n{theirs.url}\n")
    assert "s3cret" not in run(*BATCH, "-H", "X-Key: s3cret", cwd=tmp_path, env={"KEY": "x"}, code=2).said
    assert not ours.requests and not theirs.requests
    run(*BATCH, "-H", "Accept-Language: fi", cwd=tmp_path, env={"KEY": "s3cret"})
    sent = [site.request("/").headers for site in (ours, theirs)]
    assert [(headers["X-Key"], headers["Accept-Language"]) for headers in sent] == [("s3cret", "fi"), (None, "fi")]
    assert not Folder(tmp_path / "out").holds("s3cret")


def read(folder, *lines):
    (folder / "sites.txt").write_text("\n".join(lines), "utf-8")
    return read_sites(folder / "sites.txt", folder, {})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("https://b.test/,Bakery", "columns"),
        ("https://b.test/menu\tBakery", "columns"),
        ('"https://b.test/menu";"Bakery"', "columns"),
        ("b.test, c.test", "columns"),
        ("b.test -H 'X-Key: $EMPTY'", "no value for EMPTY"),
        ("b.test -H 'X-Key: s3cret", "quotation mark"),
        ("b.test -H X-Key: s3cret", "needs quotes"),
        ("b.test -h 'X-Key: s3cret'", "-H"),
        ("b.test -p elsewhere", "its folder"),
    ],
)
def test_a_bad_line_is_named_with_its_cause(tmp_path, monkeypatch, caplog, line, cause):
    monkeypatch.setenv("EMPTY", "")
    sites, bad_lines = read(tmp_path, "Website", "a.test", line)
    assert (len(sites), bad_lines) == (1, 1)
    assert "line 3" in caplog.text and cause in caplog.text and "s3cret" not in caplog.text


@pytest.mark.parametrize("url", ["https://a.test/maps/1,2;v=3", "https://me:p,w@a.test/", "https://a.test/?ids=1,2"])
def test_a_comma_may_be_part_of_a_url(tmp_path, url):
    assert read(tmp_path, f'"{url}",,')[0][0].arguments[0] == url


@given(value=st.text(" \"'#-=\\,;aé"), remark=st.sampled_from(["", " # it's ours"]))
def test_a_quoted_value_arrives_as_it_is(tmp_path_factory, value, remark):
    line = f"a.test -H {shlex.quote('X-Key: ' + value)}{remark}"
    assert read(tmp_path_factory.getbasetemp(), line)[0][0].arguments[-1] == f"--header=X-Key: {value}"


@given(st.lists(st.sampled_from([*" \t\"'#,:/@[\\$\0é-", "b.test", "http://", " -H ", " -w ", " --cookies=", "1"])))
def test_no_line_spoils_the_list_or_leads_out_of_its_folder(tmp_path_factory, pieces):
    into = tmp_path_factory.getbasetemp()
    sites, bad_lines = read(into, "a.test", "".join(pieces))
    assert sites[0].arguments[0] == "https://a.test" and len(sites) + bad_lines <= 2
    assert all(site.folder.resolve().parent == into for site in sites)


def test_a_list_of_no_site_is_refused(tmp_path):
    with pytest.raises(UsageError, match="lists no site"):
        read(tmp_path, "URL", "# none yet")


@linux_only
@pytest.mark.parametrize(("verdicts", "left"), [([False, False], 1), ([True, False, False], 0)], ids=["idle", "busy"])
def test_sites_start_in_pairs_until_the_processor_has_been_busy(monkeypatch, verdicts, left):
    turns, is_busy = Turns(), iter(verdicts)
    monkeypatch.setattr(turns, "_is_busy", lambda: next(is_busy))
    for _ in range(3):
        turns.begin()
    assert len(list(is_busy)) == left


@linux_only
def test_a_site_whose_process_was_killed_shows_that(serve, tmp_path):
    site = serve(tree(2000, wait=0.2))
    list_sites(tmp_path, site)
    process = start(*BATCH, "-w", 1, cwd=tmp_path)
    wait_until(lambda: site.asked)
    os.kill(descendants(process.pid)[0], signal.SIGKILL)
    assert "its process was killed" in finish(process, 3).out


@posix_only
def test_ctrl_c_stops_every_site(serve, tmp_path):
    sites = [serve(tree(200, wait=0.2)) for _ in range(3)]
    list_sites(tmp_path, *sites)
    process = start(*BATCH, "--jobs", 2, "-w", 1, cwd=tmp_path)
    wait_until(lambda: all(len(site.asked) > 1 for site in sites[:2]))
    process.send_signal(signal.SIGINT)
    assert [row.split()[1] for row in finish(process, 130).out.splitlines()[1:3]] == ["130", "130"]
    assert not sites[2].requests


@linux_only
def test_no_crawl_outlives_a_killed_batch(serve, tmp_path):
    site = serve(tree(2000, wait=0.2))
    list_sites(tmp_path, site)
    process = start(*BATCH, "-w", 1, cwd=tmp_path)
    wait_until(lambda: site.asked)
    crawls = descendants(process.pid)
    process.kill()
    finish(process, None)
    assert crawls
    wait_until(lambda: not any(map(command_line, crawls)))


@pytest.fixture
def cluster(tmp_path):
    """The address of a scheduler, and its two workers."""
    pytest.importorskip("distributed")
    contact, processes = tmp_path / "scheduler.json", []

    def dask(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--scheduler-file", contact]
        quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        processes.append(subprocess.Popen(command + quiet, cwd=tmp_path, stderr=subprocess.DEVNULL))

    try:
        dask("scheduler", "--port", "0")
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        for _ in range(2):
            dask("worker", "--no-nanny", "--nthreads", "1")
        yield json.loads(contact.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@linux_only
def test_a_lost_workers_site_resumes_on_another(serve, tmp_path, cluster):
    address, workers = cluster
    sites = [serve(tree(60, wait=0.05)) for _ in range(2)]
    list_sites(tmp_path, *sites)
    process = start(*BATCH, "--scheduler", address, "-w", 1, cwd=tmp_path)
    wait_until(lambda: any(len(site.asked) > 20 for site in sites))
    next(worker for worker in workers if descendants(worker.pid)).kill()
    finish(process)
    assert [crawled(tmp_path, site) for site in sites] == [60, 60]
    assert sum(site.repeats for site in sites) <= 2


@posix_only
def test_ctrl_c_stops_the_sites_on_a_cluster(serve, tmp_path, cluster):
    site = serve(tree(2000, wait=0.2))
    list_sites(tmp_path, site)
    process = start(*BATCH, "--scheduler", cluster[0], "-w", 1, cwd=tmp_path)
    wait_until(lambda: len(site.asked) > 1)
    process.send_signal(signal.SIGINT)
    assert finish(process, 130).out.splitlines()[1].split()[1] == "130"


def test_sites_that_only_wait_are_crawled_side_by_side(serve, tmp_path):
    all_asked = threading.Barrier(3)

    def answer(_request):
        all_asked.wait(60)
        return "Home"

    sites = [serve({"/": answer}) for _ in range(3)]
    list_sites(tmp_path, *sites)
    run(*BATCH, "--timeout", 100, cwd=tmp_path)
    assert [site.asked for site in sites] == [["/"]] * 3
