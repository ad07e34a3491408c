"""A crawl changes nothing on the site, and no page changes what the others say."""

import pytest
from support.site import Answer, article, links, redirect

LOGIN = "-H", "Cookie: member=ada"
TOKEN = "9f8c1b7e42d6a0c3"


def test_no_way_leads_to_an_action(serve, folder):
    home = f"""<a href=/bye>Log out</a> <a href=/n/1/x data-method=delete>x</a> <img src="/ping?csrf={TOKEN}">
        <a href=/n/2/x onclick="return confirm('Sure?')">x</a> <a href=/n/3/x hx-post=/n/3/x>x</a>"""
    site = serve({"/": home + links("/hop", "/about"), "/hop": redirect("/session/destroy"), "/about": links("/bye")})
    folder.crawl(site, *LOGIN, "--check", "--follow", "all", "--ignore-robots")
    assert sorted(site.asked) == ["/", "/about", "/hop"]
    assert folder.skipped == dict.fromkeys(["/bye", "/n/1/x", "/n/2/x", "/n/3/x", "/session/destroy"], "action")


def test_an_address_that_one_link_deletes_and_another_shows_is_read(serve, folder):
    site = serve({"/": "<a href=/notes/1 data-turbo-method=delete>x</a>" + links("/all"), "/all": links("/notes/1")})
    folder.crawl(site, *LOGIN)
    assert site.asked == ["/", "/all", "/notes/1"] and folder.skipped == {}


def test_without_a_login_a_manuals_pages_on_commands_are_read(serve, folder):
    site = serve({"/": "<a href=/cli/logout>logout</a> <a href=/cli/delete>Delete</a>"})
    folder.crawl(site, "-H", "Accept-Language: de")
    assert sorted(site.asked) == ["/", "/cli/delete", "/cli/logout"]


def test_a_queued_action_is_fetched_once_even_when_a_page_that_worked_is_needed(serve, folder):
    def home(request):
        return article("Home", "/polls/4/vote") if request.headers["Cookie"] else Answer(status=403)

    site = serve({"/": home, "/polls/4/vote": article("Thank you")})
    site.pages |= {"/polls/4/results": Answer(status=403), "/polls/4/chart": Answer(status=502)}
    folder.crawl(site, *LOGIN)
    folder.write("queue.txt", "/polls/4/vote", "/polls/4/results", "/polls/4/chart")
    folder.resume(*LOGIN, "-w", 1, "--retries", 0, code=4)
    assert site.asked.count("/polls/4/vote") == 1 and site.asked.count("/") > 1


def test_the_summary_names_the_shapes_that_were_skipped(serve, folder):
    site = serve({"/": links("/jobs/1/restart", "/jobs/2/restart", "/?action=stopall")})
    said = folder.short(folder.crawl(site).said)
    assert "/jobs/*/restart: 2 URLs skipped, such as /jobs/1/restart" in said and " ?action=stopall: 1 URL" in said
    assert site.asked == ["/"]


def test_a_sitemap_settles_a_doubt(serve, folder):
    site = serve({"/": links("/shop/12/lock", "/shop/12/delete"), "/shop/12/lock": article("Lock")})
    site.pages["/sitemap.xml"] = f"{site.origin}/shop/12/lock\n{site.origin}/shop/12/delete"
    folder.crawl(site)
    assert site.asked == ["/", "/shop/12/lock"] and folder.skipped == {"/shop/12/delete": "action"}


def test_a_doubt_that_was_settled_stays_settled_after_a_stop(serve, folder):
    site = serve({"/": links("/shop/12/lock", "/shop/13/kettle", "/mail/7/archive")})
    folder.crawl(site, "--max-pages", 1)
    folder.resume()
    assert sorted(site.asked) == ["/", "/shop/12/lock", "/shop/13/kettle"]


@pytest.mark.parametrize("workers", [1, 10])
def test_a_slow_page_bars_an_action_for_any_number_of_workers(serve, folder, workers):
    sure = "".join(f"<a href={path} data-confirm=Sure>Wipe</a>" for path in ("/hopped", "/deeper", "/beside"))
    site = serve({"/": article("Home", "/fast", "/slow", "/moved", "/beside"), "/fast": article("Fast", "/deeper")})
    site.pages |= {"/slow": Answer(sure, wait=0.5), "/moved": redirect("/hopped"), "/beside": article("Beside")}
    folder.crawl(site, *LOGIN, "-w", workers)
    assert folder.skipped == {"/hopped": "action", "/deeper": "action"}
    assert set(site.asked) == set(folder.lines("crawled.txt"))


def test_a_redirect_settles_a_doubt_only_about_its_own_thing(serve, folder):
    pages = {"/": links("/p/12", "/latest"), "/p/12": redirect("/shop/12/lock"), "/latest": redirect("/mail/7/archive")}
    folder.crawl(serve(pages | {"/shop/12/lock": article("Lock")}))
    assert folder.skipped == {"/mail/7/archive": "action"} and "/shop/12/lock" in folder.records
