"""--check finds every broken link, and no false one."""

import threading

import pytest
from support.command import finish, wait_until
from support.site import Answer, Raw, links, redirect, text


def test_each_page_that_holds_a_broken_link_is_named(serve, folder):
    site = serve({"/": links("/a", "/gone", "/moved", "http://[bad"), "/a": links("/gone"), "/moved": redirect("/no")})
    said = folder.short(folder.crawl(site, "--check", code=1).said)
    assert folder.lines("broken.csv") == [
        "URL,Status,Found_On,Link_Text,Line",
        "/gone,404,/,to /gone,",
        "/moved,404,/,to /moved,",
        "http://[bad,INVALID_URL,/,to http://[bad,",
        "/gone,404,/a,to /gone,",
    ]
    assert '404  /gone\n    on /  "to /gone"\n    on /a' in said


def test_assets(serve, folder):
    page = """<link rel=stylesheet href=/css><link rel="shortcut icon" href=/icon><link rel=preconnect href=/hint>
        <script src=/js></script><img src=/fine srcset="/1x 1x, /a,b 2x"><img src="data:image/gif;base64,AA">
        <video poster=/poster><source src=/film></video>"""
    folder.crawl(serve({"/": page, "/fine": text("")}), "--check", code=1)
    assert {row[0] for row in folder.broken} == {"/css", "/icon", "/js", "/1x", "/a,b", "/poster", "/film"}


def test_anchors_as_a_browser_judges_them(serve, folder):
    fine = [
        "/a#id",
        "/a#name",
        "/a#caf%C3%A9",
        "/a#top",
        "/a#",
        "/a#:~:text=x",
        "/a#/route",
        "/old#id",
        "/own#no",
        "/f#p=2",
    ]
    pages = {"/a": '<p id=id><a name=name></a><p id="café">', "/old": redirect("/a"), "/own": redirect("/a#id")}
    site = serve({"/": links(*fine, "/a#ID", "/old#no", "#here"), "/f": text(""), **pages})
    folder.crawl(site, "--check", code=1)
    assert folder.broken == [(url, "MISSING_ANCHOR", "/") for url in ("/a#ID", "/old#no", "/#here")]


def test_external_links_are_asked_once_and_not_crawled(serve, folder):
    other = serve({"/page": links("/further"), "/shy": lambda r: Answer(status=405 if r.method == "HEAD" else 200)})
    other.pages |= {f"/{status}": Answer(status=status) for status in (403, 999)} | {"/drop": Raw()}
    outward = links(*(other.origin + path for path in ("/page", "/page#x", "/shy", "/403", "/999", "/gone", "/drop")))
    site = serve({"/": outward + links("/a"), "/a": links(other.origin + "/page")})
    result = folder.crawl(site, "--check", "--retries", 0, code=1)
    assert folder.broken == [(other.origin + "/gone", "404", "/"), (other.origin + "/drop", "CONNECTION_ERROR", "/")]
    assert "2 links unverified" in result.said
    assert other.asked.count("/page") == 1 and "/further" not in other.asked


def test_a_slow_host_holds_up_no_other(serve, folder):
    quick_is_done = threading.Event()
    slow, quick = serve({}), serve({"/last": lambda _: quick_is_done.set() or ""})
    slow.fallback = lambda _: Answer(status=200 if quick_is_done.wait(20) else 404)
    site = serve({"/": links(*(f"{slow.origin}/{number}" for number in range(30)), quick.origin + "/last")})
    folder.crawl(site, "--check")
    assert len(slow.asked) == 30


def test_no_external_and_ignore_url(serve, folder):
    other = serve({})
    site = serve({"/": links(other.url, "/out", "/drafts/1/x") + "<img src=/drafts/x>", "/out": redirect(other.url)})
    site.pages["/robots.txt"] = text(f"Sitemap: {other.origin}/sitemap.xml")
    folder.crawl(site, "--check", "--no-external", "--ignore-url", "/drafts*/x")
    assert not other.requests and folder.broken == []


def test_a_folder_crawled_without_it_can_be_checked(serve, folder):
    site = serve({"/": "<img src=/gone>" + links("/a#no"), "/a": "A"}, etags=True)
    folder.crawl(site, "--no-text")
    folder.resume("--check", code=1)
    assert [row[0] for row in folder.broken] == ["/a#no", "/gone"]
    assert site.request("/").status == 304


def test_the_next_run_sees_what_was_mended(serve, folder):
    other = serve({})
    site = serve({"/": links("/a", "/b", "/fine", "/fine#new", other.url), "/b": links("/typo"), "/fine": ""})
    folder.crawl(site, "--check", code=1)
    assert len(folder.broken) == 4
    site.pages |= {"/a": "Written", "/b": links("/a"), "/fine": "<p id=new>"}
    other.pages["/"] = "Back"
    folder.resume()
    assert folder.broken == []


def test_a_killed_check_resumes(serve, folder):
    site = serve({"/": "".join(f"<img src=/{number}>" for number in range(100))})
    site.pages |= {f"/{number}": Answer(wait=0.02) for number in range(99)}
    process = folder.start(site, "--check", "-w", 2)
    wait_until(lambda: len(site.asked) > 40)
    process.kill()
    finish(process, None)
    folder.resume(code=1)
    assert folder.broken == [("/99", "404", "/")]
    assert site.repeats <= 1 + 2 * 2


@pytest.mark.parametrize(("encoding", "delimiter"), [("utf-8", ","), ("utf-8-sig", ";"), ("utf-16", "\t")])
def test_a_baseline_fails_only_on_new_breakage(serve, folder, tmp_path, encoding, delimiter):
    site = serve({"/": links("/known")})
    rows = [
        ["URL", "Status", "Found_On"],
        *([f"https://live.test/{n}", "404", "https://live.test/"] for n in ("known", "mended")),
    ]
    (tmp_path / "old.csv").write_bytes("".join(delimiter.join(row) + "\r\n" for row in rows).encode(encoding))
    assert "1 link of the baseline mended" in folder.crawl(site, "--check", "--baseline", "old.csv").said
    site.pages["/"] += links("/new")
    assert "1 newly broken link" in folder.resume("--baseline", "old.csv", code=1).said
    assert len(folder.broken) == 2


@pytest.mark.parametrize(
    ("changes", "options", "code", "is_mended"),
    [
        ({"/b": "<p id=x>Now it has the anchor"}, (), 0, True),
        ({"/a": "Now it has no link"}, (), 0, True),
        ({"/b": Answer(status=404)}, (), 1, False),
        ({}, ("--ignore-url", "/b#x"), 0, False),
        ({}, ("--exclude", "/a"), 0, False),
    ],
    ids=["anchor added", "link removed", "target gone", "link ignored", "its page excluded"],
)
def test_only_a_link_that_is_sound_now_is_mended(serve, folder, tmp_path, changes, options, code, is_mended):
    site = serve({"/": links("/a"), "/a": links("/b#x"), "/b": "No anchor"} | changes)
    (tmp_path / "old.csv").write_text("URL,Found_On\nhttps://live.test/b#x,https://live.test/a\n")
    said = folder.crawl(site, "--check", "--baseline", "old.csv", *options, code=code).said
    assert ("1 link of the baseline mended" in said) == is_mended


def test_a_pages_text_stays_text(serve, folder):
    said = folder.crawl(serve({"/": '<a href="/gone">=cmd()\x1b[2J\n[red]</a>'}), "--check", code=1).said
    assert "\x1b" not in said and "[red]" in said
    assert folder.rows("broken.csv")[0][3] == "'=cmd()\ufffd[2J [red]"
