"""Redirects, and the cookies that they set."""

from support.site import Answer, links, redirect, text


def test_a_chain_is_one_page_whose_target_comes_next(serve, folder):
    pages = {"/": links("/old", "/b", "/new"), "/old": redirect("/mid", 301), "/mid": redirect("/new", 308)}
    site = serve(pages | {"/new": "New", "/b": "B"})
    folder.crawl(site)
    assert list(folder.statuses.items()) == [
        ("/", "200"),
        ("/old", "301"),
        ("/mid", "308"),
        ("/new", "200"),
        ("/b", "200"),
    ]
    assert folder.records["/new"]["redirects"] == ["/old", "/mid"]
    assert site.repeats == 0


def test_links_resolve_against_the_final_url(serve, folder):
    site = serve({"/": redirect("/docs/"), "/docs/": links("intro"), "/docs/intro": "Intro"})
    folder.crawl(site)
    assert list(folder.content) == ["/docs/", "/docs/intro"]


def test_loops_and_endless_chains_end(serve, folder):
    site = serve({"/": links("/ping", "/n"), "/ping": redirect("/pong"), "/pong": redirect("/ping")})
    site.fallback = lambda request: redirect(request.target + "n") if "." not in request.target else Answer(status=404)
    folder.crawl(site)
    assert folder.statuses["/ping"] == folder.statuses["/n"] == "TOO_MANY_REDIRECTS"
    assert sum(target.startswith("/n") for target in site.asked) == 21


def test_a_hop_is_under_scope_and_robots(serve, folder):
    other = serve({})
    pages = {"/": links("/a", "/b", "/c"), "/a": redirect(other.url), "/b": redirect("/private"), "/c": redirect("/no")}
    site = serve(pages | {"/robots.txt": text("User-agent: *\nDisallow: /private")})
    folder.crawl(site, "--exclude", "/no")
    assert not other.requests and sorted(site.asked) == ["/", "/a", "/b", "/c"]
    assert (other.url, "", "External", "/a") in folder.rows()
    assert folder.skipped == {"/private": "robots", "/no": "excluded"}


def test_odd_locations(serve, folder):
    utf8, latin1 = "/é".encode().decode("latin-1"), "/é"
    pages = {"/a": redirect(utf8), "/b": redirect(latin1), "/c": redirect("http://[bad"), "/d": Answer(status=302)}
    site = serve({"/": links(*pages), **pages})
    folder.crawl(site)
    assert {"/%C3%A9", "/%E9"} <= set(site.asked)
    assert (folder.statuses["http://[bad"], folder.statuses["/d"]) == ("INVALID_URL", "302")


def test_a_consent_cookie_reaches_every_worker(serve, folder):
    def page(request):
        return links(*"abcdefgh") if request.headers["Cookie"] == "ok=1" else redirect("/consent")

    site = serve(
        {"/consent": redirect("/", **{"Set-Cookie": "ok=1"})} | {f"/{name}": page for name in ["", *"abcdefgh"]}
    )
    folder.crawl(site)
    assert len(folder.content) == 9
    assert folder.statuses["/"] == "200" and site.asked.count("/consent") == 1
