"""A wall that is there from the start, such as an expired login, and the healthy sites that only look like one."""

import uuid

import pytest
from support.site import Answer, article, links, prose, redirect

EXPIRED, VALID = ("-H", "Cookie: member=old"), ("-H", "Cookie: member=ada")
ROOMS = [f"/rooms/{name}" for name in ("attic", "cellar", "hall", "loft", "porch", "study")]
MENU = f"<nav>{links(*ROOMS)}</nav>"
PASSWORD = "<form><input name=name><input type=password name=salasana></form>"
EMAIL_FIRST = "<title>Tervetuloa</title><form><input type=email name=osoite><button>Jatka</button></form>"
DOORS = {"/ovi": "<title>Ovi</title>" + PASSWORD, "/alku": EMAIL_FIRST}
REFUSALS = {
    "a form in place": lambda request: "<title>Ovi</title>" + PASSWORD,
    "a form in place, under the menu": lambda request: f"<title>Talo</title>{MENU}{prose(1) * 6}{PASSWORD}",
    "a redirect to a form": lambda request: redirect("/ovi"),
    "a redirect to a form that asks for the address first": lambda request: redirect(f"/alku?to={request.target}"),
    "a redirect to another host": lambda request: redirect("http://127.0.0.1:9/x?redirect_uri=y"),  # never requested
    "a request to log in": lambda request: "<title>Talo</title><p>Please sign in to see this.",
    "a button to log in elsewhere": lambda request: "<title>Sign in</title><button>Use your work account</button>",
    "a 401": lambda request: Answer(status=401),
    "a 403": lambda request: Answer(status=403),
}


def house(serve, refusal, open_paths=(), rooms=ROOMS, extra=str):
    """Only Ada gets past `open_paths`."""

    def answer(request):
        path = request.target.partition("?")[0]
        if path in DOORS:
            return DOORS[path]
        if path not in open_paths and "ada" not in request.headers.get("Cookie", ""):
            return refusal(request)
        return article(path, *rooms) + extra()

    site = serve({"/robots.txt": Answer(status=404), "/sitemap.xml": Answer(status=404)})
    site.fallback = answer
    return site


@pytest.mark.parametrize("open_paths", [(), ("/",)], ids=["at the seed", "behind the seed"])
@pytest.mark.parametrize("refusal", REFUSALS.values(), ids=REFUSALS)
def test_an_expired_login_stops_the_crawl_and_a_valid_one_completes_it(serve, folder, refusal, open_paths):
    site = house(serve, refusal, open_paths)
    folder.crawl(site, *EXPIRED, code=3)
    assert "/" in folder.lines("queue.txt") and not set(folder.lines("crawled.txt")) & {"/", *ROOMS}
    folder.resume(*VALID)
    assert {path: folder.records[path]["h1"] for path in ("/", *ROOMS)} == {path: path for path in ("/", *ROOMS)}
    assert {folder.statuses[path] for path in ROOMS} == {"200"}


def test_the_same_expired_login_is_refused_again(serve, folder):
    site = house(serve, REFUSALS["a redirect to a form"], ["/"], rooms=ROOMS[:1])
    for _ in range(2):
        assert "has expired" in folder.crawl(site, *EXPIRED, code=3).said


def test_noise_on_the_open_pages_does_not_pass_for_the_work_of_the_login(serve, folder):
    site = house(serve, REFUSALS["a 401"], ["/"], extra=lambda: f"<p>Request {uuid.uuid4()}")
    assert "has expired" in folder.crawl(site, *EXPIRED, code=3).said


@pytest.mark.parametrize("refusal", ["a redirect to a form", "a 403"])
def test_a_valid_login_may_be_refused_in_one_part(serve, folder, refusal):
    vaults = [f"/vault/{number}" for number in range(5)]
    site = house(serve, REFUSALS[refusal], ["/"], rooms=[*vaults, *ROOMS])
    site.pages |= dict.fromkeys(vaults, REFUSALS[refusal])
    folder.crawl(site, *VALID)
    assert set(ROOMS) <= set(folder.records)


def test_a_part_that_is_forbidden_beside_open_pages_shows_an_expired_login_at_the_end(serve, folder):
    site = house(serve, REFUSALS["a 403"], ["/", *ROOMS[:3]])
    assert "has expired" in folder.crawl(site, *EXPIRED, code=3).said
    assert folder.lines("queue.txt") == ["/", *ROOMS[3:]]


def test_one_closed_page_on_a_large_open_site_is_only_mentioned(serve, folder):
    rooms = [f"/rooms/{number}" for number in range(20)]
    site = house(serve, REFUSALS["a redirect to a form"], ["/", *rooms], rooms=["/account", *rooms])
    assert "only its open pages were read" in folder.crawl(site, *EXPIRED).said


def test_a_login_that_no_page_asks_for_is_never_left_out(serve, folder):
    site = house(serve, None, ["/", *ROOMS], rooms=[*ROOMS, "/login"])
    site.pages["/login"] = "<title>Log in</title>" + PASSWORD
    folder.crawl(site, *EXPIRED)
    assert all(request.headers["Cookie"] for request in site.requests)


@pytest.mark.parametrize("login", [(), EXPIRED], ids=["with no login", "with a cookie that is none"])
def test_small_pages_with_a_login_box_are_the_site(serve, folder, login):
    folder.crawl(house(serve, None, ["/", *ROOMS], extra=lambda: PASSWORD), *login)
    assert len(folder.records) == 1 + len(ROOMS)


def test_a_seed_that_is_only_a_login_page_is_not_the_site(serve, folder):
    assert "shows a login page" in folder.crawl(serve({"/": DOORS["/ovi"]}), code=3).said


def test_a_request_to_log_in_is_known_in_any_words(serve, folder):
    site = house(serve, lambda request: f"<title>Talo</title><p>Vain jäsenille.{links('/login')}", ["/", "/login"])
    assert "has expired" in folder.crawl(site, *EXPIRED, code=3).said
    folder.resume(*VALID)
    assert {folder.records[path]["h1"] for path in ROOMS} == set(ROOMS)


def test_every_address_may_redirect_to_one_long_page_in_unknown_words(serve, folder):
    site = house(serve, lambda request: redirect("/portti"))
    site.pages["/portti"] = f"<title>Portti</title>{MENU}{prose(1) * 6}{PASSWORD}"
    folder.crawl(site, *EXPIRED, code=3)
    folder.resume(*VALID)
    assert {"/", *ROOMS} <= set(folder.records)


@pytest.mark.parametrize("login", [(), EXPIRED], ids=["with no login", "with a cookie that is none"])
@pytest.mark.parametrize(("home", "box"), [("/fi/", PASSWORD), ("/fi/?from=/", PASSWORD), ("/docs/auth/intro", "")])
def test_the_seed_may_redirect_to_a_page_that_only_looks_like_a_login(serve, folder, home, box, login):
    pages = {path: article(f"Room {number}", *ROOMS) + box for number, path in enumerate([home, *ROOMS])}
    folder.crawl(serve({"/": redirect(home), **pages}), *login)
    assert set(folder.records) == set(pages)


def test_a_home_page_about_maintenance_may_stand_in_for_missing_pages(serve, folder):
    site = serve({"/robots.txt": Answer(status=404), **{path: article(path) for path in ROOMS}})
    site.fallback = article("Scheduled maintenance for fleets", *ROOMS) + prose(2)
    folder.crawl(site)
    assert set(folder.records) == {"/", *ROOMS}


def test_a_maintenance_page_may_leave_its_status_page_open(serve, folder):
    site = serve({"/robots.txt": Answer(status=404), "/status": article("Status")})
    site.fallback = "<title>Talo | Maintenance</title>" + links("/status")
    folder.crawl(site, code=3)


WALLS = {
    "in its title": f"<title>Down for maintenance</title>{MENU}",
    "under the usual title": f"<title>Talo</title>{MENU}<p>We will be back in an hour.{prose(1) * 9}",
    "in unknown words": f"<title>Talo</title>{MENU}<p>Palaamme pian.",
    "with no title": f"{MENU}<p>Palaamme pian.",
    "as a picture": f"{MENU}<img src=/suljettu.png>",
}


@pytest.mark.parametrize("wall", WALLS.values(), ids=WALLS)
def test_a_maintenance_page_that_keeps_the_menu_is_not_the_site(serve, folder, wall):
    site = serve({"/robots.txt": Answer(status=404), "/sitemap.xml": Answer(status=404)})
    site.fallback = wall
    folder.crawl(site, code=3)
    assert folder.lines("crawled.txt") == []
    site.fallback = lambda request: article(request.target, *ROOMS)
    folder.resume()
    assert {record["h1"] for record in folder.records.values()} == {"/", *ROOMS}


def test_a_bare_menu_at_every_address_is_no_wall(serve, folder):
    site = serve({"/robots.txt": Answer(status=404), "/sitemap.xml": Answer(status=404)})
    site.fallback = MENU
    folder.crawl(site)
    assert set(folder.lines("crawled.txt")) == {"/", *ROOMS}


@pytest.mark.parametrize("wall", [*WALLS.values(), DOORS["/ovi"]], ids=[*WALLS, "a login"])
def test_accept_losses_lifts_every_wall(serve, folder, wall):
    site = serve({"/robots.txt": Answer(status=404)})
    site.fallback = wall
    folder.crawl(site, "--accept-losses", *EXPIRED)
    assert "/" in folder.records


@pytest.mark.parametrize(
    "pages",
    [
        {"/": article("Just a Moment Photography")},
        {"/": article("Software for maintenance teams")},
        {"/": article("Be Right Back Travel")},
        {"/": article("Home") + EMAIL_FIRST},
        {
            "/": redirect("/blog/social-login-guide"),
            "/blog/social-login-guide": article("A guide to social login", *ROOMS) + prose(2),
            **{path: article(path) for path in ROOMS},
        },
        {"/": article("Smith Heating") + prose(2) + "<p>We offer scheduled maintenance and repairs."},
        {"/": article("Scheduled maintenance on Sunday", *ROOMS), **{path: article(path) for path in ROOMS}},
        {"/": redirect("/authors/"), "/authors/": article("Authors") * 9 + PASSWORD},
    ],
)
def test_a_seed_with_the_words_of_a_wall_may_be_the_site(serve, folder, pages):
    folder.crawl(serve(pages))
    assert set(pages) == set(folder.lines("crawled.txt"))


def test_the_test_of_a_seed_requests_no_action(serve, folder):
    site = serve({"/": article("Under maintenance", "/jobs/7/delete", "/logout")})
    folder.crawl(site, *VALID, code=3)
    assert site.asked == ["/"]
