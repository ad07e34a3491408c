"""Cookies are kept as browsers keep them, and no page's cookie changes what the others say."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.site import Answer, links, redirect

from sitetrail.network.cookie_jar import Jar, parse_cookie_date
from sitetrail.network.cookies import SiteCookies

LOGIN = "-H", "Cookie: member=ada"
PAGE = "https://www.shop.co.uk/a/page"


def sent(lines, to=PAGE, set_by=PAGE):
    jar = Jar()
    jar.take(set_by, lines)
    return jar.header(to)


@pytest.mark.parametrize(
    "attributes",
    [
        "Max-Age=3600.0",
        "Max-Age=",
        "Max-Age=" + "9" * 400,
        "Max-Age=60; Expires=Thu, 01 Jan 1970 00:00:00 GMT",
        "Expires=never",
        "Expires=30 Feb 2001 00:00:00",
        "Domain=",
        "Domain=.SHOP.co.uk",
        'Path="/"',
        "Path=a",
        "Path=/b; Path=/a",
        "Version=1; Port=1; SameSite=None",
    ],
)
def test_a_cookie_that_browsers_keep(attributes):
    assert sent([f"id=1; {attributes}"]) == "id=1"


@pytest.mark.parametrize(
    "attributes",
    ["Max-Age=0", "Max-Age=-1", "Expires=Thu, 01-Jan-70 00:00:01 GMT", "Domain=co.uk", "Domain=hop.co.uk", "Path=/a/p"],
)
def test_a_cookie_that_browsers_do_not_send(attributes):
    assert sent([f"id=1; {attributes}"]) == ""


@pytest.mark.parametrize("host", ["localhost", "intranet", "127.0.0.1"])
def test_a_host_may_name_itself_as_the_domain(host):
    assert sent([f"id=1; Domain={host}"], f"http://{host}:8000/", f"http://{host}:8000/") == "id=1"


def test_a_cookie_without_a_valid_path_is_for_its_folder():
    assert sent(["id=1; Path=a"], "https://www.shop.co.uk/") == ""


def test_values_stay_as_written_and_longer_paths_come_first():
    assert sent(['a="x y"; Path=/', "b=1", "c=2", "b=p=q", "c=; Max-Age=0"]) == 'b=p=q; a="x y"'


@pytest.mark.parametrize(
    "date", ["Sun, 06 Nov 1994 08:49:37 GMT", "Sunday, 06-Nov-94 08:49:37 GMT", "Sun Nov  6 8:49:37 1994"]
)
def test_the_forms_of_a_date(date):
    assert parse_cookie_date(date) == 784111777


@given(st.lists(st.sampled_from([*'a=; ."/-1\r\0²', ";domain=", ";path=", ";max-age=", ";expires=", "uk"])))
def test_no_line_sends_a_cookie_to_another_site(pieces):
    assert sent(["".join(pieces)], "https://other.co.uk/a/page") == ""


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
