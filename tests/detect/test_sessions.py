"""A session id makes no new page, and a parameter that only has the name of one loses none."""

import itertools
import uuid
from urllib.parse import parse_qs, urlsplit

import pytest
from support.site import Answer, article, redirect

from sitetrail.domain import Scope
from sitetrail.model.settings import Settings

SITE = "https://shop.test"
PATHS = [f"/{name}" for name in ("tea", "cups", "pots", "jugs", "trays", "spoons")]
TALKS = [f"/talk?sessionId={uuid.uuid5(uuid.NAMESPACE_URL, str(number))}" for number in range(4)]


@pytest.mark.parametrize(
    ("target", "cleaned"),
    [
        ("/cart;jsessionid=1A530637289A03B07199A44E8D531427?step=2", "/cart?step=2"),
        ("/?PHPSESSID=abc123", "/"),
        ("/(S(lit3py55t21z5v55vlm25s55))/orders.aspx", "/orders.aspx"),
        ("/story.php?sid=20310412", "/story.php?sid=20310412"),
        (TALKS[0], TALKS[0]),
    ],
)
def test_only_names_that_always_mean_a_session_are_dropped_unseen(target, cleaned):
    assert Scope(Settings(seed=SITE + "/")).clean(SITE + target) == SITE + cleaned


def shop(serve, name, *, redirects):
    """Each visitor who comes without a session gets a new one, on every link."""
    site, numbers = serve({"/robots.txt": Answer(status=404), "/sitemap.xml": Answer(status=404)}), itertools.count()

    def answer(request):
        address = urlsplit(request.target)
        [session] = parse_qs(address.query).get(name, [f"a{next(numbers):031}"])
        if redirects and not address.query:
            return redirect(f"{address.path}?{name}={session}")
        return article(address.path, *(f"{path}?{name}={session}" for path in PATHS))

    site.fallback = answer
    return site


@pytest.mark.parametrize("redirects", [False, True])
@pytest.mark.parametrize("name", ["sid", "s", "session_id"])
def test_the_value_that_most_links_share_is_a_session(serve, folder, name, redirects):
    folder.crawl(shop(serve, name, redirects=redirects))
    assert folder.lines("crawled.txt") == list(folder.records) == ["/", *PATHS]


def test_query_keep_keeps_it(serve, folder):
    folder.crawl(shop(serve, "sid", redirects=False), "--query", "keep")
    assert all("?sid=" in url for url in folder.lines("crawled.txt")[1:]) and len(folder.records) == 7


def test_a_value_that_differs_from_link_to_link_is_content(serve, folder):
    site = serve({"/": article("Talks", *TALKS[:3])})
    for talk, following in zip(TALKS, [*TALKS[1:], "/"], strict=True):
        tabs = [f"{talk}&tab=slides", talk.replace("talk", "speakers")]
        site.pages |= {talk: article(talk, *tabs, following)} | {tab: article(tab) for tab in tabs}
    folder.crawl(site)
    assert set(folder.records) == set(site.pages)
