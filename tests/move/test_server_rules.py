"""`rules`: what it writes is loaded into real nginx, Apache and Caddy."""

import random

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from support.command import run
from support.random_maps import SENT_AS_THEY_ARE, answer_of, decoded, random_map, requests_for, spelled
from support.servers import CATCH_ALL, configuration_for, on_every_server, serving, write_map

SITE = "https://example.com"
NOT_FOUND, PAGE = (404, ""), (200, "")


def answers(server, rows, expected, **options):
    with serving(server, rows, **options) as ask:
        return {path: ask(path) for path in expected}


@on_every_server
@settings(max_examples=2, phases=[Phase.generate])
@given(seed=st.integers(0, 2**32))
def test_a_server_answers_as_a_random_map_says(server, seed):
    dice = random.Random(seed)
    rows = random_map(dice, 80)
    origin = dice.choice(["", "http://example.com"])
    with serving(server, [row.cells(origin) for row in rows]) as ask:
        for path, parameters in (request for row in rows for request in requests_for(dice, row)):
            target = spelled(path, parameters, safe=dice.choice([SENT_AS_THEY_ARE, "/"]))
            status, location = ask(target)
            got = None if status == 404 else (status, decoded(location))
            assert got == answer_of(rows, path, parameters), target


@on_every_server
def test_a_server_redirects_what_the_map_names_and_nothing_else(server):
    long = "/files/" + "timetable-" * 40 + ".pdf"
    rows = {
        "/a.html": "/b",
        "/b": "/docs/",
        "/part": "/docs/#part",
        "/page.php": "/pages/",
        "/page.php?id=7": "/seven/",
        "/page.php?id=7&print": "/seven/?as=pdf",
        "/search?q=red+boots": "/boots/",
        "/?p=1": "/",
        "/list": "/list?sort=name",
        "/café $uri;x": "/thé/",
        "/latin%E9": "/latin/",
        "/a%2Fb": "/slash/",
        "/50%-off": "/sale/",
        "/%7Euser/a%2Db": "/user/",
        "/stays": "/stays",
        "/favicon.ico": "/icon.png",
        long: "/times",
    }
    moved = {
        "/a.html": "/docs/",
        "/a.html?utm_source=a%20b%3F": "/docs/?utm_source=a%20b%3F",
        "/part?x=1": "/docs/#part",
        "/page.php": "/pages/",
        "/page.php?id=7": "/seven/",
        "/page.php?gclid=x&id=7": "/seven/",
        "/page.php?id=77": "/pages/?id=77",
        "/page.php?xid=7": "/pages/?xid=7",
        "/page.php?print=&id=7": "/seven/?as=pdf",
        "/search?q=red%20boots": "/boots/",
        "/?p=1": "/",
        "/list": "/list?sort=name",
        "/caf%c3%a9%20%24uri;x": "/th%C3%A9/",
        "/latin%e9": "/latin/",
        "/a%2Fb": "/slash/",
        "/50%25-off": "/sale/",
        "/%7Euser/a%2Db": "/user/",
        "/~user/a-b": "/user/",
        "/favicon.ico": "/icon.png",
        long: "/times",
    }
    expected = {path: (301, target) for path, target in moved.items()}
    expected |= dict.fromkeys(["/aXhtml", "/A.html", "/a.html/more", "/a/b", "/stays"], NOT_FOUND)
    expected |= dict.fromkeys(["/", "/list?sort=name", "/list?sort=date"], PAGE)
    assert answers(server, rows.items(), expected) == expected


@on_every_server
def test_what_the_server_rewrites_by_itself_is_not_redirected_again(server):
    rows = [("/about.html", "/about"), ("/app.php", "/"), ("/docs/index.html", "/docs/")]
    expected = {old: (301, new) for old, new in rows} | dict.fromkeys(["/about", "/app/7", "/docs/"], PAGE)
    assert answers(server, rows, expected) == expected


@on_every_server
def test_our_rules_come_before_a_catch_all_and_leave_it_the_rest(server):
    rows = [("/a", "/b"), ("/closed", "", 410), ("/blog/*", "/posts/*"), ("/blog/kept", "/blog/kept")]
    expected = {"/a": (301, "/b"), "/blog/x": (301, "/posts/x"), "/closed": (410, "")}
    expected |= dict.fromkeys(["/c", "/blog/kept"], (308, "https://elsewhere.example/"))
    assert answers(server, rows, expected, own_rules=CATCH_ALL) == expected


@on_every_server
def test_a_pattern_leaves_its_own_targets_alone_and_cannot_be_led_to_another_site(server):
    rows = [("/manual/*", "/manual/v2/*"), ("/docs/*", "/docs/"), ("/en/*", "/*"), ("/tags/*", "/search?tag=*")]
    expected = {
        "/manual/a?x=1": (301, "/manual/v2/a?x=1"),
        "/manual/v20": (301, "/manual/v2/v20"),
        "/manual/v2/a": NOT_FOUND,
        "/docs/a": (301, "/docs/"),
        "/docs/": PAGE,
        "/en/a%3Fb%0d%0a": (301, "/a%3Fb%0d%0a"),
        "/en//other.example": (301, "/other.example"),
        "/en/\\other.example": (301, "/other.example"),
        "/tags/boats": (301, "/search?tag=boats"),
    }
    assert answers(server, rows, expected) == expected


@on_every_server
def test_the_sites_own_page_for_410_is_shown(server):
    with serving(server, [("/closed/*", "", 410)]) as ask:
        assert ask("/closed/a") == (410, "")
        assert ask.body == ("" if server == "caddy" else "gone.html")


@on_every_server
def test_old_urls_of_several_hosts_are_told_apart(server):
    rows = [(f"{SITE}/a", "https://new.example/a"), ("https://blog.example.com/a", "https://new.example/blog/a")]
    with serving(server, rows) as ask:
        got = [ask("/a", host) for host in ("www.example.com", "blog.example.com:80", "new.example")]
    assert got == [(301, "https://new.example/a"), (301, "https://new.example/blog/a"), NOT_FOUND]


@on_every_server
@pytest.mark.parametrize("origin", [SITE, ""], ids=["urls", "paths"])
def test_a_server_that_has_the_new_host_too_does_not_loop_there(server, origin):
    with serving(server, [(f"{origin}/about", "https://new.example/about")]) as ask:
        assert [ask("/about"), ask("/about", "new.example")] == [(301, "https://new.example/about"), PAGE]


@on_every_server
def test_a_map_of_paths_still_holds_on_a_host_that_one_row_spares(server):
    with serving(server, [("/about", "https://new.example/about"), ("/a", "/b")]) as ask:
        assert ask("/a", "new.example") == (301, "/b")


@on_every_server
def test_one_target_on_another_site_does_not_take_the_others_there(server):
    rows = [("/fares", "/prices"), ("/history", "https://wiki.example/Ferry")]
    expected = {old: (301, new) for old, new in rows}
    assert answers(server, rows, expected) == expected


@pytest.mark.parametrize("server", ["nginx", "nginx-map", "apache"])
def test_what_a_server_cannot_read_is_refused(tmp_path, server):
    rows = [("/a", "/b"), ("/" + "c" * 9000, "/d"), ("/a%00", "/b")]
    assert [row.line for row in configuration_for(tmp_path, rows, server).bad_rows] == [3, 4]


def test_rows_that_still_say_review_are_refused_unless_accepted(tmp_path):
    (tmp_path / "map.csv").write_text(
        "Old_URL,New_URL,Match\n/a,/b,review\n/c,/d,Review\n/e,,review\n/f,/f,same\n/g,/h,sure\n"
    )
    done = run("rules", "map.csv", "--format", "netlify", cwd=tmp_path, code=2)
    assert "line 2: /a still says review" in done.said and "line 3: /c" in done.said and "2 rows" in done.said
    assert "--accept-review" in done.said and not done.out
    done = run("rules", "map.csv", "--format", "netlify", "--accept-review", "-o", "-", cwd=tmp_path)
    assert done.out.splitlines()[1:] == ["/a /b 301!", "/c /d 301!", "/g /h 301!"]
    assert "Wrote 3 rules. " in done.said and "review, and made into rules all the same: 2 rows" in done.said


def test_a_change_of_scheme_alone_makes_no_rule_that_would_loop(tmp_path):
    write_map(tmp_path, [("http://example.com/a", "https://www.example.com/a")])
    done = run("rules", "map.csv", "--format", "nginx", cwd=tmp_path)
    assert "return 301" not in done.out and "Only http or www changes in 1 row" in done.said


def test_all_bad_rows_are_named_in_one_run_and_the_earlier_file_stays(tmp_path):
    rows = [("/a", "/b"), ("/b", "/a"), ("/c", "TODO"), ("/fine", "/d"), ("/e", "/d", 200), ("/f?id=1", "/d")]
    write_map(tmp_path, rows)
    (tmp_path / "rules").write_text("earlier")
    said = run("rules", "map.csv", "--format", "cloudflare", "-o", "rules", cwd=tmp_path, code=2).said
    assert [line for line in range(2, 8) if f"map.csv, line {line}:" in said] == [2, 4, 6, 7]
    assert (tmp_path / "rules").read_text() == "earlier"


def test_the_map_is_not_overwritten(tmp_path):
    before = write_map(tmp_path, [("/a", "/b")]).read_bytes()
    assert "would overwrite" in run("rules", "map.csv", "--format", "nginx", "-o", "map.csv", cwd=tmp_path, code=2).said
    assert (tmp_path / "map.csv").read_bytes() == before
