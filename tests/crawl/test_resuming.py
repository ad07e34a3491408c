"""The same command goes on with what was stopped, and a stop changes no verdict."""

import json
import signal
import threading

from support.command import Folder, finish, posix_only, run, start, wait_until
from support.site import Answer, article


def hold(site, target):
    """Makes a target wait for the event that is returned."""
    go_on, answer = threading.Event(), site.pages[target]
    site.pages[target] = lambda _: go_on.wait(60) and answer
    site.requests.clear()
    return go_on


def changed(folder):
    return folder.short(json.dumps([page["url"] for page in json.loads(folder.ask("diff", "--json").out)["changed"]]))


@posix_only
def test_a_refresh_that_was_stopped_in_its_check_keeps_its_diff(serve, folder):
    site = serve({"/": article("Home") + "<img src=/a.png>", "/a.png": Answer("png", type="image/png")})
    folder.crawl(site, "--check")
    site.pages["/"] += "<p>News</p>"
    go_on = hold(site, "/a.png")
    process = folder.start(site, "--refresh", "--check")
    wait_until(lambda: "/a.png" in site.asked)
    process.send_signal(signal.SIGINT)
    finish(process, 130)
    go_on.set()
    site.requests.clear()
    folder.crawl(site, "--refresh", "--check")
    assert site.asked == ["/a.png"]
    assert changed(folder) == '["/"]'


@posix_only
def test_a_stopped_batch_refreshes_only_the_sites_that_it_had_not_finished(serve, tmp_path):
    quick, slow = serve({"/": article("Quick")}), serve({"/": article("Slow")})
    (tmp_path / "sites.txt").write_text(f"{quick.url}\n{slow.url}\n")
    command = "batch", "sites.txt", "--jobs", 1, "--refresh"
    run(*command, cwd=tmp_path)
    quick.pages["/"] += "<p>News</p>"
    go_on = hold(slow, "/")
    process = start(*command, cwd=tmp_path)
    wait_until(lambda: slow.asked)
    process.send_signal(signal.SIGINT)
    finish(process, 130)
    go_on.set()
    quick.requests.clear()
    assert run(*command, cwd=tmp_path).out.count("finished") == 2
    folder = Folder(tmp_path / f"127.0.0.1_{quick.server_port}")
    folder.origin = quick.origin
    assert quick.asked == [] and changed(folder) == '["/"]'
    run(*command, cwd=tmp_path)
    assert quick.asked == ["/"]


def test_a_skipped_url_that_is_typed_into_the_queue_during_a_run_is_fetched(serve, folder):
    site = serve({"/": article("Home", "/a", "/private", "/slow"), "/a": "A", "/private": "Private", "/slow": "Slow"})
    go_on = hold(site, "/slow")
    process = folder.start(site, "--exclude", "/private")
    wait_until(lambda: folder.skipped == {"/private": "excluded"})
    with (folder / "queue.txt").open("a") as queue:
        queue.write(site.origin + "/private\n")
    wait_until(lambda: "/private" in site.asked)
    go_on.set()
    finish(process)
    assert folder.lines("crawled.txt") == ["/", "/a", "/slow", "/private"] and folder.skipped == {}


def test_a_queued_url_that_proved_to_act_is_not_taken_for_typed_after_a_kill(serve, folder):
    warning = '<a href="/jobs/7/x" data-confirm="Sure?">Delete</a>'
    pages = {"/": article("Home", "/a", "/b", "/c", "/slow"), "/a": article("A", "/jobs/7/x"), "/jobs/7/x": "Deleted"}
    site = serve(pages | {"/c": article("C"), "/slow": "Slow"})
    site.pages["/b"] = Answer(article("B") + warning, wait=1.2)  # so that a commit writes the queue first
    go_on = hold(site, "/slow")
    login = "-H", "Authorization: Bearer x", "-w", 1
    process = folder.start(site, *login)
    wait_until(lambda: folder.skipped == {"/jobs/7/x": "action"})
    process.kill()
    finish(process, None)
    go_on.set()
    folder.crawl(site, *login)
    assert "/jobs/7/x" not in site.asked and folder.skipped == {"/jobs/7/x": "action"}
