"""A crawl changes nothing on the site, and no page changes what the others say."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.site import Answer, article, links, redirect

from sitetrail.detect.links.actions import is_acting_address, is_acting_label
from sitetrail.network.cookies import SiteCookies

LOGIN = "-H", "Cookie: member=ada"
TOKEN = "9f8c1b7e42d6a0c3"


@pytest.mark.parametrize(
    "target",
    [
        f"/course/view.php?id=4&hide=2&sesskey={TOKEN}",
        f"/issues/7/close?authenticity_token={TOKEN}",
        f"/admin/views/enable/front?token={TOKEN}",
        f"/index.php?task=item.publish&{TOKEN * 2}=1",
        f"/wishlist/index/add/product/3/form_key/{TOKEN}/",
        f"/ucp.php?mode=delete&hash={TOKEN}",
        "/teapots/?add-to-cart=31",
    ],
)
def test_an_address_that_acts_for_anyone(target):
    assert is_acting_address(target, logged_in=False) and is_acting_address(target, logged_in=True)


@pytest.mark.parametrize(
    "target",
    [
        "/accounts/logout/",
        "/users/sign_out",
        "/konto/abmelden",
        "/compte/d%C3%A9connexion",
        "/Account/LogOff",
        "/ucp.php?mode=logout",
        "/tickets/31/delete",
        "/deleteInvoice.do?id=9",
        "/panel.php?do=rebuild",
        "/inbox?delete=12",
        "/index.php?r=post/remove&id=3",
    ],
)
def test_an_address_that_acts_for_one_who_is_logged_in(target):
    assert is_acting_address(target, logged_in=True) and not is_acting_address(target, logged_in=False)


@pytest.mark.parametrize(
    "target",
    [
        "/docs/api/logout",
        "/reference/sql/delete.html",
        "/blog/how-to-delete-your-account",
        "/news/2019/why-we-had-to-cancel-the-fair",
        "/models/delta",
        "/search?query=delete",
        "/index.php?action=history&title=Tea",
        "/glossary?nonce=definition",
        f"/files/report.pdf?token={TOKEN}",
        "/icons/delete.png",
        "/tickets/31",
    ],
)
def test_an_address_that_only_looks_like_one(target):
    assert not is_acting_address(target, logged_in=True) and not is_acting_address(target, logged_in=False)


def test_a_label_acts_only_as_the_links_whole_text():
    assert all(map(is_acting_label, ["Log out", " Sign Out » ", "Se déconnecter", "Löschen", "削除", "Mark all read"]))
    assert not any(map(is_acting_label, ["How to log out", "delete()", "Deleted scenes", "Outlook", ""]))


@given(st.text("/?&=%:._-delt0ÄЖ"), st.booleans())
def test_a_login_never_makes_an_address_safer(text, logged_in):
    assert is_acting_address("/" + text, logged_in=logged_in) <= is_acting_address("/" + text, logged_in=True)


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
    site = serve({"/": article("Home", "/polls/4/vote"), "/polls/4/vote": article("Thank you")})
    site.pages |= {"/polls/4/results": Answer(status=403), "/polls/4/chart": Answer(status=502)}
    folder.crawl(site, *LOGIN)
    folder.write("queue.txt", "/polls/4/vote", "/polls/4/results", "/polls/4/chart")
    folder.resume(*LOGIN, "-w", 1, "--retries", 0, code=4)
    assert site.asked.count("/polls/4/vote") == 1 and site.asked.count("/") > 1


def echo(request):
    return request.headers.get("Cookie", "none")


def setting(cookie, body=""):
    return Answer(body, headers={"Set-Cookie": cookie})


def test_a_pages_cookie_lasts_for_its_own_redirects_alone(serve, folder):
    switch = redirect("/prices", **{"Set-Cookie": "currency=CHF"})
    site = serve({"/": setting("visit=1", links("/chf", "/print", "/terms")), "/chf": switch, "/prices": echo})
    site.pages |= {"/print": setting("view=print"), "/terms": echo}
    folder.crawl(site, "-w", 1)
    assert sorted(folder.records["/prices"]["text"].split("; ")) == ["currency=CHF", "visit=1"]
    assert folder.records["/terms"]["text"] == "visit=1"


@pytest.mark.parametrize("login", [LOGIN, ("--cookies", "jar.txt")])
def test_a_renewal_of_the_users_cookie_is_shared(serve, folder, tmp_path, login):
    (tmp_path / "jar.txt").write_text("127.0.0.1\tFALSE\t/\tTRUE\t0\tmember\tada\n")  # Secure, and yet for loopback
    site = serve({"/": links("/a", "/b", "/c"), "/a": echo, "/b": setting("member=renewed"), "/c": echo})
    folder.crawl(site, *login, "-w", 1)
    assert [folder.records[path]["text"] for path in ("/a", "/c")] == ["member=ada", "member=renewed"]


def test_a_hosts_own_cookie_does_not_go_to_its_subdomains():
    lines = ["shop.test\tFALSE\t/\tFALSE\t0\town\t1", ".shop.test\tTRUE\t/\tFALSE\t0\twide\t1"]
    cookies = SiteCookies("", "jar.txt", lines)
    cookies.take("https://shop.test/", ["set=1"], None, shared=True)
    assert sorted(cookies.header("https://shop.test/", None).split("; ")) == ["own=1", "set=1", "wide=1"]
    assert cookies.header("https://blog.shop.test/", None) == "wide=1"


def test_a_secure_cookie_goes_over_http_to_this_machine_alone():
    hosts = ["localhost", "app.localhost", "shop.test"]
    cookies = SiteCookies("", "jar.txt", [f"{host}\tFALSE\t/\tTRUE\t0\tid\t1" for host in hosts])
    assert [cookies.header(f"http://{host}:8000/", None) for host in hosts] == ["id=1", "id=1", ""]
