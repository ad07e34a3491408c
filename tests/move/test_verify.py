"""`verify`: each old URL of a map is requested and judged."""

import csv
import signal

import pytest
from support.command import finish, posix_only, run, start, wait_until
from support.site import Answer, Raw, links, redirect, text

from sitetrail.move.rows import MADE_UP

PAGE = "<title>A page</title><p>It has something to say."
REAL = "https://example.com"


def moved(to):
    return redirect(to, 301)


@pytest.fixture
def verify(tmp_path):
    """Runs the command on these pairs, and leaves each old URL's problem in `.problems`."""

    def verify(origin, pairs, *arguments, code=0):
        lines = (f"{origin}{old},{origin * new.startswith('/')}{new}\n" for old, new in pairs.items())
        (tmp_path / "map.csv").write_text("Old_URL,New_URL\n" + "".join(lines))
        done = run("verify", "map.csv", *arguments, cwd=tmp_path, code=code)
        with (tmp_path / "map-problems.csv").open(encoding="utf-8") as file:
            done.problems = {row["Old_URL"].removeprefix(origin): row["Problem"] for row in csv.DictReader(file)}
        return done

    return verify


def test_each_problem_is_named(serve, verify):
    cases = {  # old path: its answer, the map's target, and the problem
        "/right": (moved("/new"), "/new", None),
        "/right?id=1": (redirect("/new#part", 308), "/new#part", None),
        "/escaped": (moved("/a%24b"), "/a$b", None),
        "/file": (moved("/new.pdf"), "/new.pdf", None),
        "/about-errors": (moved("/docs/404"), "/docs/404", None),
        "/stays": (PAGE, "/stays", None),
        "/blank": (Answer(status=404), "", None),
        "/wrong": (moved("/stays"), "/new", "wrong target"),
        "/should-stay": (moved("/new"), "/should-stay", "wrong target"),
        "/to-stub": (moved("/stub"), "/stub", "forwarding target"),
        "/to-copy": (moved("/copy"), "/copy", "canonicalised target"),
        "/to-private": (moved("/private"), "/private", "blocked target"),
        "/dead": (moved("/gone"), "/gone", "dead target"),
        "/soft": (moved("/soft/gone"), "/soft/gone", "dead target"),
        "/vanished": (Answer(status=404), "/vanished", "dead target"),
        "/hidden": (moved("/noindex"), "/noindex", "noindex target"),
        "/hidden-by-header": (moved("/header"), "/header", "noindex target"),
        "/temporary": (redirect("/new"), "/new", "temporary redirect"),
        "/chain": (moved("/right"), "/new", "chain"),
        "/both": (moved("/temporary"), "/new", "temporary redirect, chain"),
        "/loop": (moved("/loop"), "/new", "loop"),
        "/missing": (Answer(status=404), "/new", "no redirect"),
        "/still-there": (PAGE, "/new", "no redirect"),
        "/silent": (Raw(), "/new", "no answer"),
    }
    notice = "<title>Page not found</title>"
    site = serve(
        {old: answer for old, (answer, _, _) in cases.items()}
        | {"/new": PAGE, "/a%24b": PAGE, "/new.pdf": Answer("%PDF", type="application/pdf")}
        | {"/noindex": '<meta name="robots" content="noindex">', "/stub": '<meta http-equiv=refresh content="0;/new">'}
        | {"/header": Answer(PAGE, headers={"X-Robots-Tag": "noindex"}), "/docs/404": "<title>The 404 error</title>"}
        | {"/copy": '<link rel="canonical" href="/new">' + PAGE, "/private": PAGE}
        | {"/robots.txt": text("User-agent: Googlebot\nDisallow: /private")}
        | {"/soft/gone": notice, "/soft/no-such-page-for-sitetrail": notice}
    )
    done = verify(site.origin, {old: new for old, (_, new, _) in cases.items()}, "--retries", 0, code=1)
    assert done.problems == {old: problem for old, (_, _, problem) in cases.items() if problem}
    assert f"wrong target: {site.origin}/wrong (line 9)" in done.said and f"301 to {site.origin}/stays" in done.said
    assert "6 of 23 URLs as the map says" in done.said and "/blank" not in site.asked


def test_statuses_and_patterns_are_held_to_the_map(serve, tmp_path):
    rows = {  # the row, the site's answers, and the problem
        "/a,/new,302": ({"/a": redirect("/new", 307)}, None),
        "/b,/new,302": ({"/b": moved("/new")}, "permanent redirect"),
        "/c,,410": ({"/c": Answer(status=410)}, None),
        "/d,,410": ({}, "not gone"),
        "/e,,410": ({"/e": moved("/c")}, "not gone"),
        "/f/*,/posts/*,": ({f"/f/{MADE_UP}": moved(f"/posts/{MADE_UP}")}, None),
        "/g/*,/posts/*,": ({"/g/*": moved("/posts/*"), "/posts/*": PAGE}, "no redirect"),
        "/h/*,/posts/*,": ({f"/h/{MADE_UP}": moved("/new")}, "wrong target"),
        "/i/*,/lost,": ({f"/i/{MADE_UP}": moved("/lost")}, "dead target"),
        "/j,/step,": ({"/j": moved("/step"), "/step": moved("/new")}, "forwarding target, chain"),
    }
    site = serve({"/new": PAGE} | {path: answer for answers, _ in rows.values() for path, answer in answers.items()})
    (tmp_path / "map.csv").write_text("\n".join(["Old_URL,New_URL,Status", *rows]))
    said = run("verify", "map.csv", "--from", site.url, cwd=tmp_path, code=1).said
    with (tmp_path / "map-problems.csv").open(encoding="utf-8") as file:
        found = {list(rows)[int(row["Line"]) - 2]: row["Problem"] for row in csv.DictReader(file)}
    assert found == {row: problem for row, (_, problem) in rows.items() if problem}
    assert "only with a made-up address: 3 patterns" in said


def test_a_pattern_is_tried_with_the_urls_of_the_old_crawl(serve, verify, tmp_path):
    old = ["/blog/a", "/blog/b?page=2", "/blog/lost", "/blog/about"]
    site = serve({"/": links(*old)} | {path: f"<title>{path}</title>" for path in old})
    run(site.url, "-p", "old", cwd=tmp_path)
    site.pages |= {path: moved(path.replace("blog", "posts")) for path in old}
    site.pages |= {"/blog/about": moved("/"), "/posts/a": PAGE, "/posts/b?page=2": PAGE}
    done = verify(site.origin, {"/blog/*": "/posts/*", "/blog/about": "/"}, "--old", "old", code=1)
    assert done.problems == {"/blog/lost": "dead target"} and "3 of 4 URLs" in done.said


def test_a_canonical_link_to_the_real_host_is_no_problem_of_a_map_of_paths(serve, verify):
    preview = serve({"/a": moved("/new"), "/new": f'<link rel="canonical" href="{REAL}/new">{PAGE}'})
    assert verify("", {"/a": "/new"}, "--from", preview.url).problems == {}


def test_a_clean_run_replaces_the_last_report(serve, verify):
    site = serve({"/old": [Answer(status=404), moved("/new")], "/new": PAGE})
    assert verify(site.origin, {"/old": "/new"}, code=1).problems == {"/old": "no redirect"}
    assert verify(site.origin, {"/old": "/new"}).problems == {}


def test_what_may_not_be_requested_is_no_all_clear(serve, verify):
    site = serve({"/robots.txt": text("User-agent: *\nDisallow: /private"), "/old": moved("/?add-to-cart=2")})
    pairs = {"/private": "/new", "/?add-to-cart=1": "/new", "/old": "/?add-to-cart=2"}
    done = verify(site.origin, pairs, code=4)
    assert done.problems == dict.fromkeys(pairs, "not checked") and "--ignore-robots" in done.said
    assert site.asked == ["/old"]
    verify(site.origin, pairs, "--ignore-robots", code=1)
    assert set(site.asked) == {"/old", "/private"}


def test_a_login_goes_to_the_old_site_alone(serve, verify):
    new, other = serve({"/a": PAGE, "/back": PAGE}), serve({"/c": PAGE})
    old = serve({"/a": moved(new.url + "a"), "/b": moved(new.url + "b"), "/c": moved(other.url + "c"), "/back": PAGE})
    pairs = {"/a": new.url + "a", "/b": new.url + "b", "/c": other.url + "c", "/back": new.url + "back"}
    done = verify(old.origin, pairs, "-H", "Authorization: Bearer secret", code=1)
    assert done.problems == {"/b": "dead target", "/back": "no redirect"}
    sent = [{request.headers["Authorization"] for request in site.requests} for site in (old, new, other)]
    assert sent == [{"Bearer secret"}, {None}, {None}]


def test_two_hosts_that_send_each_other_round_are_a_loop(serve, verify):
    old, new = serve({}), serve({})
    old.pages["/a"], new.pages["/a"] = moved(new.url + "a"), moved(old.url + "a")
    assert verify(old.origin, {"/a": new.url + "a"}, code=1).problems == {"/a": "loop"}


@pytest.mark.parametrize("origin", [REAL, ""], ids=["urls", "paths"])
def test_a_preview_server_is_asked_in_the_sites_place(serve, verify, origin):
    preview = serve({"/a": moved("/new"), "/new": PAGE})
    preview.pages["/b"] = moved(f"{origin or preview.origin}/new")
    done = verify(origin, {"/a": "/new", "/b": "/new", "/c": "/new"}, "--from", preview.url, code=1)
    assert done.problems == {"/c": "no redirect"}


def test_a_build_folder_answers_by_the_rules_that_were_written_for_it(tmp_path, verify):
    (tmp_path / "public/new").mkdir(parents=True)
    (tmp_path / "public/new/index.html").write_text(PAGE)
    pairs = {
        "/old.html": "/new/",
        "/caf%C3%A9": "/new/",
        "/Help:All": "/new/",
        "/p?q=%C3%A9": "/new/",
        "/page.php?id=7": "/new/",
    }
    verify(REAL, pairs, "--from", "public", code=1)
    run("rules", "map.csv", "--format", "netlify", "-o", "public/_redirects", cwd=tmp_path)
    assert verify(REAL, pairs, "--from", "public").problems == {}


def test_a_map_of_paths_needs_a_server(tmp_path):
    (tmp_path / "map.csv").write_text("Old_URL,New_URL\n/a,/b\n")
    assert "--from" in run("verify", "map.csv", cwd=tmp_path, code=2).said


def test_the_address_guard_holds(serve, tmp_path):
    site = serve({"/a": PAGE})
    (tmp_path / "map.csv").write_text(f"Old_URL,New_URL\n{site.url}a,/a\n")
    assert "--public-only refuses it" in run("verify", "map.csv", "--public-only", cwd=tmp_path, code=3).said
    assert site.requests == []


def test_the_pace_holds(serve, verify):
    site = serve({"/a": moved("/new"), "/b": moved("/new"), "/new": PAGE})
    verify(site.origin, {"/a": "/new", "/b": "/new"}, "-w", 1, "--delay", 0.1)
    # A gap between two arrivals shrinks if the first is late. But one worker sends its second request only after the
    # first has arrived, and from then on each waits its turn. No late arrival can make that whole time shorter.
    first, *others = site.requests
    assert len(others) >= 4 and others[-1].at - first.at >= 0.1 * (len(others) - 1)


@posix_only
def test_a_stopped_run_names_what_it_did_not_check(serve, tmp_path):
    site = serve({"/b": Answer(PAGE, wait=0.5)})
    (tmp_path / "map.csv").write_text("Old_URL,New_URL\n" + "".join(f"{site.url}{name},/new\n" for name in "abcd"))
    process = start("verify", "map.csv", "-w", 1, "-o", "out.csv", cwd=tmp_path)
    wait_until(lambda: "/b" in site.asked)
    process.send_signal(signal.SIGINT)
    finish(process, 130)
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert "no redirect" in lines[1] and "/d," in lines[-1] and "not checked" in lines[-1]
