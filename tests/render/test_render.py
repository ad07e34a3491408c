"""--render: the browser, and its place in a crawl."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

from support.command import CHROMIUM, ROOT, command_line, descendants, finish, linux_only, needs_chromium, wait_until
from support.site import Answer, links, text

SHELL = '<div id="app"></div><script src="/app.js"></script>'
APP = Answer(
    "setTimeout(async () => { app.innerHTML = await (await fetch('/api' + location.pathname)).text() }, 500)",
    type="text/javascript",
)


def application(serve):
    api = {"/api/": Answer("<h1>Built</h1>" + links("/next"), wait=0.5), "/api/next": "Second"}
    return serve({"/": SHELL, "/next": SHELL, "/app.js": APP, **api})


def test_a_plain_crawl_suggests_it(serve, folder):
    assert "--render" in folder.crawl(application(serve)).said


@linux_only  # other systems are searched beyond PATH
def test_it_says_how_to_get_chromium(serve, folder, tmp_path):
    (tmp_path / "playwright.py").write_text("raise ImportError")
    assert (
        "pip install" in folder.crawl(serve({}), "--render", env={"PYTHONPATH": str(tmp_path), "PATH": ""}, code=2).said
    )


@needs_chromium
def test_content_and_links_that_scripts_load(serve, folder):
    site = application(serve)
    folder.crawl(site, "--render", "--max-pages", 1)
    folder.resume()
    assert (folder.content["/"]["h1"], folder.content["/next"]["body_text"]) == ("Built", "Second")
    assert site.asked.count("/") == 1


@needs_chromium
def test_the_browser_is_under_robots_and_keeps_secrets_home(serve, folder):
    other = serve({"/lib.js": Answer("document.write('From the CDN')", type="text/javascript")})
    page = f"<body><script src='{other.origin}/lib.js'></script><script>fetch('/private'); fetch('/open');"
    page += f"new WebSocket('ws://127.0.0.1:{other.server_port}/socket')</script>"
    site = serve({"/": page, "/robots.txt": text("User-agent: *\nDisallow: /private")})
    folder.crawl(site, "--render", "-H", "X-Token: s3cret")
    assert folder.content["/"]["body_text"] == "From the CDN"
    assert (site.asked, other.asked) == (["/", "/open"], ["/lib.js"])
    assert [server.requests[-1].headers["X-Token"] for server in (site, other)] == ["s3cret", None]


@needs_chromium
def test_a_script_that_never_ends_meets_the_deadline(serve, folder):
    site = serve({"/": links("/stuck", "/a"), "/stuck": "<script>for (;;) {}</script>", "/a": "A"})
    folder.crawl(site, "--render", "--timeout", 3, "--retries", 0, "-w", 1, code=4)
    assert folder.statuses == {"/": "200", "/stuck": "TIMEOUT", "/a": "200"}


def caught_rendering(serve, folder):
    """A crawl in the middle of its first page, and the processes of its browser."""
    site = application(serve)
    process = folder.start(site, "--render")
    wait_until(lambda: "/api/" in site.asked)
    return process, [pid for pid in descendants(process.pid) if "chrom" in command_line(pid).partition("\0")[0]]


@needs_chromium
@linux_only
def test_a_crawl_survives_its_browser(serve, folder):
    process, browser = caught_rendering(serve, folder)
    for pid in reversed(browser):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    finish(process)
    assert folder.content["/next"]["body_text"] == "Second"


@needs_chromium
@linux_only
def test_a_crawl_survives_the_processes_of_its_tabs(serve, folder):
    process, browser = caught_rendering(serve, folder)
    renderers = [pid for pid in browser if "--type=renderer" in command_line(pid)]
    for pid in renderers:
        os.kill(pid, signal.SIGKILL)
    finish(process)
    assert renderers
    assert folder.content["/"]["h1"] == "Built"


@needs_chromium
@linux_only
def test_no_browser_survives_its_crawl(serve, folder):
    process, browser = caught_rendering(serve, folder)
    process.kill()
    finish(process, None)
    assert browser
    wait_until(lambda: not any(map(command_line, browser)))


@needs_chromium
@linux_only
def test_the_summary_says_that_the_sandbox_was_off(serve, folder, tmp_path):
    """This Chromium is like one in a container: it does not start with its sandbox."""
    program = tmp_path / "bin/chromium"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\ncase "$*" in *--no-sandbox*) exec {CHROMIUM} "$@" ;; esac\nexit 1\n')
    program.chmod(0o755)
    path = {"PATH": f"{program.parent}:{os.environ['PATH']}"}
    site = application(serve)
    assert "without its sandbox" not in folder.crawl(site, env=path).said
    assert "without its sandbox" in folder.resume("--render", "--refresh", env=path).said


HOST_PROGRAM = """
import gc, os, signal, sys, threading
import sitetrail
from support.command import descendants

def state():
    gc.collect()  # which closes the idle connections
    handlers = [signal.getsignal(number) for number in signal.valid_signals()]
    return threading.enumerate(), descendants(os.getpid()), sorted(os.listdir("/proc/self/fd")), handlers

before = state()
folder = sitetrail.crawl(sys.argv[1], project="project", render=True)
assert state() == before, (before[:3], state()[:3])
print(next(folder.pages()).text)
"""


@needs_chromium
@linux_only
def test_a_closed_browser_leaves_nothing_in_the_calling_program(serve, tmp_path):
    """The page leaves while its request still hangs."""
    page = "Here<script>fetch('/hangs'); fetch('/quick').then(() => location.replace('notes.txt'))</script>"
    site = serve({"/": page, "/hangs": Answer(wait=50), "/quick": Answer(wait=0.3), "/notes.txt": text("")})
    environment = os.environ | {"PYTHONPATH": f"{ROOT}:{ROOT / 'tests'}"}
    command = [sys.executable, "-c", HOST_PROGRAM, site.url]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    assert (result.stdout, result.stderr) == ("Here\n", "")
    assert "/hangs" in site.asked
