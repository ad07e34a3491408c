"""Exit 0 is true: a login, a maintenance page or a bot challenge is not taken for the site."""

import json

import pytest
from support.site import Answer, article, links, redirect

LOGIN = "-H", "Cookie: member=ada"
RECIPES = [f"/recipes/{letter}{other}" for letter in "abcdef" for other in "uvwxyz"]
FORM = "<title>Kochbuch</title><form><input name=name><input type=password name=wort></form>"
WALLS = {
    "a login form in place": FORM,
    "a redirect to a login": redirect("/zugang"),
    "a redirect to another host": redirect("http://127.0.0.1:9/sso"),  # off the site, and so never requested
    "a 401": Answer(status=401),
    "a notice in other words": "<title>Huolto</title><p>Palaamme pian.",
    "a notice with no title": "<p>Error establishing a database connection",
    "a challenge": Answer("<script></script>", 202, headers={"x-amzn-waf-action": "challenge"}),
    "a 404 for everything": Answer(status=404),
    "a notice under each page's title": lambda request: f"<title>{request.target}</title><p>Istunto on päättynyt.",
    "a notice with a token": lambda request: "<title>Odota ({0})</title><p>Viite {0}".format(int(request.at * 1e9)),
    "a waiting room for each": lambda request: (
        "Jono" if "/jono/" in request.target else redirect("/jono" + request.target)
    ),
    "a redirect to itself": lambda request: redirect(request.target),
    "a message in JSON": Answer('{"error": "unauthenticated"}', type="application/json"),
}


def cookbook():
    return {"/": article("Cookbook", *RECIPES), **{path: article(path) for path in RECIPES}}


def close(site, wall):
    site.pages, site.fallback = {"/zugang": FORM, "/robots.txt": Answer(status=404)}, wall


def close_at(site, path, wall):
    site.pages[path] = lambda request: close(site, wall) or site.answer(request)


def open_again(site):
    site.pages, site.fallback = cookbook(), Answer(status=404)


@pytest.mark.parametrize("wall", WALLS.values(), ids=WALLS)
def test_a_wall_stops_the_crawl_and_its_urls_stay_queued(serve, folder, wall):
    site = serve(cookbook())
    close_at(site, RECIPES[12], wall)
    assert "in place of its pages" in folder.crawl(site, *LOGIN, "-w", 2, code=3).said
    assert set(RECIPES[14:]) <= set(folder.lines("queue.txt"))
    open_again(site)
    folder.resume(*LOGIN)
    assert folder.statuses == dict.fromkeys(cookbook(), "200")
    assert [record["h1"] for record in folder.records.values()] == ["Cookbook", *RECIPES]


def test_a_session_that_ends_at_the_last_page_is_noticed(serve, folder):
    site = serve(cookbook())
    close_at(site, RECIPES[-1], redirect("/zugang"))
    assert "give a valid login" in folder.crawl(site, *LOGIN, "-w", 1, code=3).said
    assert folder.lines("queue.txt") == RECIPES[-1:]


def test_a_login_page_that_was_crawled_before_is_known_as_a_wall(serve, folder):
    site = serve(cookbook() | {"/": article("Cookbook", "/zugang", *RECIPES), "/zugang": FORM})
    close_at(site, RECIPES[12], redirect("/zugang"))
    folder.crawl(site, *LOGIN, "-w", 1, code=3)
    assert folder.lines("queue.txt") == RECIPES[12:]


def test_a_wall_with_no_title_is_known_at_any_kind_of_address(serve, folder):
    queued = [f"/menus/{number}" for number in range(20)] + ["/last"]
    site = serve({"/": article("Cookbook", *queued)})
    site.fallback = WALLS["a notice with no title"]
    close_at(site, queued[0], site.fallback)
    folder.crawl(site, "-w", 1, "--discover", "links", code=3)
    site.pages, site.fallback = {"/": article("Cookbook")}, lambda request: article(request.target)
    assert folder.lines("queue.txt") == queued
    folder.resume()
    assert [record["title"] for record in folder.records.values()] == ["Cookbook", *queued]


def test_a_wall_that_stands_between_two_runs_is_noticed(serve, folder):
    site = serve(cookbook())
    folder.crawl(site, "--max-pages", 10)
    close(site, WALLS["a notice in other words"])
    assert "Huolto" in folder.resume(code=3).said
    assert folder.lines("queue.txt") == RECIPES[9:]
    assert "is partial" in folder.ask("status").out


def test_pages_that_met_a_wall_which_has_passed_are_fetched_again(serve, folder, undisturbed):
    site = serve(cookbook())
    expected = undisturbed(site)
    site.pages |= {path: ["<title>Under maintenance</title>", site.pages[path]] for path in RECIPES[5:9]}
    folder.crawl(site)
    assert folder.outcome() == expected


@pytest.mark.parametrize("wall", WALLS.values(), ids=WALLS)
def test_a_closed_part_beside_open_pages_is_no_wall(serve, folder, wall):
    site = serve({path: page for path, page in cookbook().items() if path not in RECIPES[5:30]})
    site.pages, site.fallback = site.pages | {"/zugang": FORM, "/robots.txt": "", "/sitemap.xml": ""}, wall
    folder.crawl(site)
    assert folder.lines("queue.txt") == [] and set(RECIPES) <= set(folder.lines("crawled.txt"))
    assert sum(site.asked.count(path) > 1 for path in ("/", *RECIPES[:5], *RECIPES[30:])) <= 4


def test_an_application_whose_pages_differ_only_in_their_titles_is_no_wall(serve, folder):
    folder.crawl(serve(cookbook() | {path: f"<title>{path}</title><p>Loading" for path in RECIPES}))
    assert [folder.records[path]["title"] for path in RECIPES] == RECIPES


def test_pages_that_differ_in_a_numbered_name_are_no_wall_when_their_frame_changes(serve, folder):
    rooms = [f"/room{number}" for number in range(20)]
    site = serve({"/": article("Hotel", *rooms)})
    site.fallback = lambda request: f"<p>This is {request.target[1:]}<p>Trail: {'here ' * min(len(site.asked), 9)}"
    folder.crawl(site, "-w", 1, "--discover", "links")
    assert set(rooms) <= set(folder.records)


def test_an_article_about_maintenance_is_no_wall(serve, folder):
    folder.crawl(serve(cookbook() | {RECIPES[3]: article("Scheduled maintenance of a sourdough")}))
    assert len(folder.records) == 1 + len(RECIPES)


@pytest.mark.parametrize(
    ("pages", "advice"),
    [
        ({"/": "<title>Site under maintenance</title>"}, "try again later"),
        ({"/": redirect("/users/sign_in"), "/users/sign_in": FORM}, "give a valid login"),
    ],
)
def test_a_seed_behind_a_wall_is_not_the_site(serve, folder, pages, advice):
    assert advice in folder.crawl(serve(pages), code=3).said
    assert folder.lines("queue.txt") == ["/"]


def test_a_home_page_with_a_login_box_is_the_site(serve, folder):
    folder.crawl(serve(cookbook() | {"/": FORM + links(*RECIPES)}))
    assert len(folder.records) == 1 + len(RECIPES)


@pytest.mark.parametrize("wall", ["a redirect to a login", "a notice in other words"])
def test_a_refresh_that_meets_a_wall_keeps_the_good_copy(serve, folder, wall):
    site = serve(cookbook())
    folder.crawl(site)
    before = folder.outcome()
    close(site, WALLS[wall])
    for _ in range(2):
        folder.resume("--refresh", code=3)
        assert folder.outcome() == before
    open_again(site)
    site.pages[RECIPES[0]] = article("Better")
    folder.resume("--refresh")
    assert folder.records[RECIPES[0]]["title"] == "Better" and len(folder.records) == len(before["records"])


@pytest.mark.parametrize(("kept", "stands"), [(18, True), (17, False)])
def test_a_pass_that_would_lose_over_half_stands_only_on_the_users_word(serve, folder, kept, stands):
    site = serve(cookbook())
    folder.crawl(site)
    site.pages["/"] = article("Cookbook", *RECIPES[:kept])
    if not stands:
        assert "--accept-losses" in folder.resume("--refresh", code=3).said
        assert len(folder.records) == 37
    folder.resume("--refresh", *["--accept-losses"] * (not stands))
    assert len(folder.records) == 1 + kept


def with_a_blog():
    posts = [f"/blog/{number}" for number in range(12)]
    return cookbook() | {"/": article("Cookbook", *RECIPES, *posts)} | {path: article(path) for path in posts}, posts


@pytest.mark.parametrize(("answer", "code"), [(Answer(status=404), 1), (redirect("/recipes/au", 301), 0)])
def test_a_section_that_has_gone_since_the_last_check_is_no_wall(serve, folder, answer, code):
    pages, posts = with_a_blog()
    site = serve(pages)
    folder.crawl(site, "--check")
    site.pages |= dict.fromkeys(posts, answer)
    folder.resume(code=code)
    assert {folder.statuses[path] for path in posts} == {str(answer.status)}


def test_a_section_that_has_closed_stops_a_refresh_until_the_user_accepts_it(serve, folder):
    pages, posts = with_a_blog()
    site = serve(pages)
    folder.crawl(site)
    site.pages |= dict.fromkeys(posts, Answer(status=401))
    assert "--accept-losses" in folder.resume("--refresh", code=3).said
    assert folder.statuses[posts[0]] == "200"
    folder.resume("--accept-losses")
    assert folder.statuses[posts[0]] == "401"


def test_pages_behind_a_page_that_failed_are_kept(serve, folder):
    site = serve(cookbook() | {RECIPES[0]: article("Soups", "/leek"), "/leek": article("Leek")})
    folder.crawl(site)
    site.pages |= {RECIPES[0]: Answer(status=500), "/leek": article("Leek soup")}
    folder.resume("--refresh", "--retries", 0, code=4)
    assert [folder.records[path]["title"] for path in (RECIPES[0], "/leek")] == ["Soups", "Leek soup"]


def test_the_summary_counts_4xx_answers_and_this_runs_work(serve, folder):
    site = serve({"/": links("/a", "/gone", "/lost", "/shut"), "/a": "A", "/shut": Answer(status=403)})
    folder.crawl(site, "--max-pages", 2)
    site.requests.clear()
    said = folder.resume().said
    assert "3 URLs answered 4xx: 2 of 404, 1 of 403" in said
    assert f" {len(site.requests)} requests," in said
    assert json.loads(folder.ask("status", "--json").out)["requests"] == len(site.requests) + 4
