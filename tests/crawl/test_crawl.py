"""An ordinary crawl: its order, its scope and its files."""

import json
import random
import threading

import pytest
from support.command import Folder, run
from support.site import Answer, Raw, links, redirect, tree


def test_a_small_site_leaves_every_file(serve, tmp_path):
    home = '<title>Home</title><meta name="description" content="About us"><h1>Hi</h1><h2>More</h2>'
    site = serve({"/": home + links("/a", "/gone", "https://elsewhere.example/", "mailto:a@b.example"), "/a": "A"})
    result = run(site.url, cwd=tmp_path)
    folder = Folder(tmp_path / f"127.0.0.1_{site.server_port}")
    folder.origin = site.origin
    assert folder.lines("results.csv") == [
        "Original_URL,HTTP_Status_Code,Link_Type,Found_On",
        "/,200,Internal,",
        "/a,200,Internal,/",
        "/gone,404,Internal,/",
        "https://elsewhere.example/,,External,/",
    ]
    assert folder.lines("crawled.txt") == ["/", "/a", "/gone"]
    assert folder.lines("queue.txt") == folder.lines("failed.txt") == folder.lines("skipped.txt") == []
    assert folder.lines("errors.log") == ["/gone -- 404"]
    assert list(folder.content) == ["/", "/a"]
    page = folder.content["/"]
    assert (page["title"], page["meta_description"], page["h1"]) == ("Home", "About us", "Hi")
    assert page["headings"] == ["Hi", "More"]
    assert result.out == ""
    assert "Finished" in result.said and "results.csv" in result.said


def test_order_is_breadth_first_with_the_first_referrer(serve, folder):
    pages = {"/": links("/a", "/b"), "/a": Answer(links("/c", "/d"), wait=0.3), "/b": links("/d", "/e")}
    folder.crawl(serve(pages | dict.fromkeys(("/c", "/d", "/e"), "leaf")))
    found = [(url, record["depth"], record["found_on"]) for url, record in folder.records.items()]
    assert found == [("/", 0, None), ("/a", 1, "/"), ("/b", 1, "/"), ("/c", 2, "/a"), ("/d", 2, "/a"), ("/e", 2, "/b")]


def test_the_outcome_does_not_depend_on_workers_or_timing(serve, folder, undisturbed):
    dice = random.Random(7)
    paths = [f"/{number}" for number in range(80)]
    pages = {path: Answer(links(*dice.sample(paths, 4)), wait=dice.random() / 50) for path in ["/", *paths]}
    site = serve(pages | {path: redirect(dice.choice(paths[1::2])) for path in paths[::6]})
    expected = undisturbed(site, "-w", 1)
    folder.crawl(site, "-w", 16)
    assert folder.outcome() == expected
    assert site.repeats == 0


def test_a_slow_page_holds_up_no_other(serve, folder):
    last_was_asked = threading.Event()
    paths = [f"/{number}" for number in range(40)]
    site = serve({"/": links("/slow", *paths, "/last")} | dict.fromkeys(paths, "page"))
    site.pages["/slow"] = lambda _: "in time" if last_was_asked.wait(20) else "held the others up"
    site.pages["/last"] = lambda _: last_was_asked.set() or "last"
    folder.crawl(site, "-w", 2)
    assert folder.content["/slow"]["body_text"] == "in time"


def test_connections_are_kept_alive(serve, folder):
    site = serve(tree(40))
    folder.crawl(site, "-w", 2)
    assert site.connections <= 2


def test_other_types_are_not_downloaded(serve, folder):
    endless = Raw([b"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\n\r\n", *[b"x" * 1000] * 10_000], pause=0.05)
    untyped = Answer("<!doctype html>" + links("/found"), type=None)
    site = serve({"/": links("/film", "/untyped"), "/film": endless, "/untyped": untyped, "/found": "here"})
    folder.crawl(site)
    assert folder.statuses["/film"] == "200"
    assert list(folder.content) == ["/", "/untyped", "/found"]


def test_frames_maps_and_meta_refresh_lead_to_pages_but_a_canonical_does_not(serve, folder):
    home = """<base href="/in/"><meta http-equiv="refresh" content="5; URL='next'"><link rel="canonical" href="/c">
        <iframe src="frame"></iframe><map><area href="area"></map><img src="picture.png">"""
    site = serve({"/": home})
    folder.crawl(site)
    assert sorted(site.asked) == ["/", "/in/area", "/in/frame", "/in/next"]
    assert folder.records["/"]["canonical"] == "/c"


def test_spellings_of_one_page_are_fetched_once_as_first_written(serve, folder):
    site = serve({"/": links("/%7Ea?y=2&x=1", "/~a?x=1&y=2#top", "/~a?x=1&utm_source=z&y=2", "/b[1]|%zz")})
    folder.crawl(site, "-w", 1)
    assert site.asked == ["/", "/%7Ea?y=2&x=1", "/b[1]|%zz"]


@pytest.mark.parametrize(
    ("mode", "asked"), [("tracking", ["/a?p=1"]), ("remove", ["/a"]), ("keep", ["/a?p=1&gclid=2", "/a?p=1"])]
)
def test_query(serve, folder, mode, asked):
    site = serve({"/": links("/a?p=1&gclid=2", "/a?p=1")})
    folder.crawl(site, "--query", mode, "-w", 1)
    assert site.asked[1:] == asked


def test_exclusion_wins_and_a_changed_rule_brings_pages_back(serve, folder):
    site = serve({"/": links("/docs/a", "/docs/old/b", "/blog")})
    folder.crawl(site, "--include", "/docs", "--exclude", "/*/old")
    assert site.asked == ["/", "/docs/a"]
    assert folder.skipped == {"/docs/old/b": "excluded", "/blog": "excluded"}
    folder.resume("--include", "/")
    assert folder.skipped == {"/docs/old/b": "excluded"}
    assert site.asked == ["/", "/docs/a", "/blog"]


def test_max_depth_is_saved_and_can_be_raised(serve, folder, undisturbed):
    site = serve(tree(13))
    expected = undisturbed(site)
    folder.crawl(site, "--max-depth", 1)
    folder.resume()
    assert folder.lines("crawled.txt") == ["/", "/1", "/2", "/3"]
    assert set(folder.skipped.values()) == {"depth"}
    folder.resume("--max-depth", 2)
    assert folder.outcome() == expected


def test_max_pages_counts_for_one_run(serve, folder, undisturbed):
    site = serve(tree(20))
    expected = undisturbed(site)
    result = folder.crawl(site, "--max-pages", 5)
    assert len(site.asked) == len(folder.lines("crawled.txt")) == 5
    assert "--max-pages 5" in result.said and "Resume" in result.said
    folder.resume()
    assert folder.outcome() == expected
    assert site.repeats == 0


def test_max_minutes(serve, folder):
    result = folder.crawl(serve(tree(500, wait=0.1)), "--max-minutes", 0.01, "-w", 1)
    assert "--max-minutes" in result.said
    assert folder.lines("queue.txt")


def test_a_trap_is_cut_off(serve, folder):
    site = serve({})
    site.fallback = lambda request: Answer(status=404) if "." in request.target else links("more/")
    folder.crawl(site)
    assert folder.skipped == {"/more" * 5 + "/": "trap"}


def test_the_csv_can_be_shaped_and_moved(serve, folder, tmp_path):
    site = serve({"/": links("/gone", "https://elsewhere.example/")})
    folder.crawl(site, "-o", "out/table.csv", "--errors-only", "--no-found-on", "--filter", "internal")
    assert folder.lines("../out/table.csv") == [
        "Original_URL,HTTP_Status_Code,Link_Type",
        "/gone,404,Internal",
    ]
    assert list(json.loads((tmp_path / "out/127.0.0.1.json").read_text())) == [site.url]


def test_no_text_keeps_no_content(serve, folder):
    folder.crawl(serve({"/": "Some prose" + links("/a"), "/a": ""}), "--no-text")
    assert folder.statuses == {"/": "200", "/a": "200"}
    assert not folder.holds("Some prose")


def test_the_record_of_a_page(serve, folder):
    page = """<html lang="de"><title>T</title><meta property="og:type" content="website">
        <script type="application/ld+json">{"@type": "Thing"}</script><p>Text <a href="/">home</a>"""
    site = serve({"/": links("/old"), "/old": redirect("/new"), "/new": [Answer(status=500), Answer(page, wait=0.3)]})
    folder.crawl(site, "--html")
    record = folder.records["/new"]
    assert 250 < record.pop("duration_ms") < 30_000
    assert record.pop("html").startswith('<html lang="de">')
    assert record.pop("metadata") == {
        "description": "",
        "language": "de",
        "robots": "",
        "open_graph": {"type": "website"},
        "json_ld": [{"@type": "Thing"}],
    }
    reached = {"requested_url": "/old", "redirects": ["/old"], "depth": 1, "order": 2, "source": "redirect"}
    assert record.items() >= {**reached, "attempts": 2, "text": "Text home", "links": ["/"], "truncated": False}.items()


def test_a_record_that_was_cut_says_so_and_its_links_are_followed(serve, folder):
    site = serve({"/": "Long enough text " + links("/a", "/b"), "/a": "A", "/b": "B"})
    folder.crawl(site, "--max-text", 4, "--max-links", 1, "--html", "--max-html", 6, "--no-metadata")
    home, short = folder.records["/"], folder.records["/b"]
    assert (home["text"], home["html"], home["links"]) == ("Long", "Long e", ["/a"])
    assert (home["truncated"], home["truncated_fields"]) == (True, ["text", "html", "links"])
    assert not short["truncated"] and "metadata" not in short


def test_the_output_cap_stops_a_crawl_that_then_resumes(serve, folder, undisturbed):
    site = serve(tree(40))
    expected = undisturbed(site)
    result = folder.crawl(site, "--max-output-mb", 0.005)
    assert "--max-output-mb" in result.said
    assert 0 < (folder / "pages.jsonl").stat().st_size <= 0.005 * 2**20
    folder.resume("--max-output-mb", 1)
    assert folder.outcome() == expected


def test_quiet_and_verbose(serve, folder):
    site = serve({"/": "home"})
    assert f"200  {site.url}" in folder.crawl(site, "-v").said
    assert folder.resume("-q").said == ""


def test_a_raised_depth_and_another_query_mode_judge_every_url_again(serve, folder):
    site = serve({"/": links("/a?x=1", "/a?x=2"), "/a": links("/b"), "/a?x=2": links("/c?y=1"), "/c?y=1": links("/d")})
    folder.crawl(site, "--query", "remove", "--max-depth", 1)
    assert folder.skipped == {"/b": "depth"}
    folder.resume("--query", "keep")
    assert folder.skipped == {"/b": "depth", "/c?y=1": "depth"}
    folder.resume("--max-depth", 3)
    assert sorted(folder.lines("crawled.txt")) == ["/", "/a", "/a?x=1", "/a?x=2", "/b", "/c?y=1", "/d"]


def test_a_stricter_query_mode_respells_the_queue(serve, folder):
    site = serve({"/": links("/a?x=1", "/a?x=2")})
    folder.crawl(site, "--max-pages", 1)
    folder.resume("--query", "remove")
    assert site.asked == ["/", "/a"] and folder.skipped == {"/a?x=1": "excluded", "/a?x=2": "excluded"}
