"""--render: the browser, and its place in a crawl."""

import os
import signal
from contextlib import suppress

from support.command import command_line, descendants, finish, linux_only, needs_chromium, wait_until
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
