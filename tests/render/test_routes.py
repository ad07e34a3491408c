"""Hash routes, which are pages of their own under --render."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.command import needs_chromium
from support.scripted import app
from support.site import links, redirect

from sitetrail.content.download import Download
from sitetrail.content.reader import Reader
from sitetrail.domain import Scope, identity, page_url
from sitetrail.model.settings import Settings

SITE = "https://shop.test"
RENDERING = Settings(SITE + "/", render=True)


def read(html, at="/", settings=RENDERING):
    return Reader(settings).read(Download(SITE + at, html.encode(), "text/html; charset=utf-8"))[0]


def targets(*arguments):
    return [url.removeprefix(SITE) for url in read(*arguments).targets]


@pytest.mark.parametrize(
    ("href", "page"),
    [
        ("#/guide", "/#/guide"),
        ("#!/guide", "/#!/guide"),
        ("#!guide", "/#!guide"),
        ("/app?a=1#/чай", "/app?a=1#/%D1%87%D0%B0%D0%B9"),
        ("#/guide#setup", "/#/guide"),
        ("#/item?id=5&utm_source=x", "/#/item?id=5"),
        *((href, "/") for href in ("#", "#/", "#!", "#!/", "#top", "#a/b", "#/#setup", "#/?utm_source=x")),
        ("https://other.test/#/guide", "https://other.test/"),
    ],
)
def test_the_page_of_a_link(href, page):
    assert targets(links(href)) == [page]


def test_an_id_that_looks_like_a_route_is_an_anchor():
    assert targets(links("#/definitions/Pet") + "<h2 id=/definitions/Pet>") == ["/"]


def test_an_id_in_a_route_is_an_anchor_only_where_headings_are_linked_so():
    others = links("#/api?id=limits")
    assert targets("<h2 id=setup><a href='#/guide?id=setup'></a></h2>" + others, "/#/guide") == ["/#/guide", "/#/api"]
    assert targets("<script>window.$docsify = {}</script>" + others) == ["/#/api"]
    assert targets("<h2 id=5><a href='#/item?id=5'></a></h2>", "/#/list") == ["/#/item?id=5"]


@given(st.text("/!#?&=ida %é", max_size=10), st.sampled_from(["", "<script>window.$docsify</script>"]))
def test_a_stored_link_splits_into_the_page_that_was_queued(fragment, more):
    page, scope = read(links("#" + fragment) + more), Scope(RENDERING)
    assert list(map(scope.page_of, page.outline.links())) == page.targets
    assert [scope.clean(page_url(url)) for url in page.targets] == page.targets


def test_a_plain_crawl_has_no_routes_but_notices_them():
    plain, article = Settings(SITE + "/"), "<script></script>" + "Words. " * 20
    assert targets(links("#/guide"), "/", plain) == ["/"]
    assert [read(article + links(href), "/", plain).is_shell for href in ("#/guide", "#!", "#top")] == [
        True,
        False,
        False,
    ]
    assert Scope(plain).clean(SITE + "/#/guide") == SITE + "/"


def test_a_route_can_be_excluded_and_has_its_own_identity():
    scope = Scope(Settings(SITE + "/", render=True, exclude=["/#/admin"]))
    assert [scope.excludes(SITE + path) for path in ("/#/admin/users", "/#/guide", "/")] == [True, False, False]
    assert identity(SITE + "/?b&a#/x?d&c") == SITE + "/?a&b#/x?c&d"


@needs_chromium
def test_routes_are_crawled_resumed_and_checked(serve, folder):
    views = "app.innerHTML = location.hash == '#/b' ? '<h1 id=there>B</h1>' : location.hash"
    page = app(views, links("#/a", "#/b#there", "#/b#gone", "/old#/c"))
    site = serve({"/": page, "/old": redirect("/")})
    folder.crawl(site, "--render", "--max-pages", 2)
    folder.resume("--check", code=1)
    assert folder.lines("crawled.txt") == ["/", "/#/a", "/#/b", "/old#/c", "/#/c"]
    assert [record["text"].split()[0] for record in folder.records.values()] == ["to", "#/a", "B", "#/c"]
    assert {row[:2] for row in folder.broken} == {("/#/b#gone", "MISSING_ANCHOR")}
    assert sorted(site.asked) == ["/", "/", "/", "/", "/old"]
