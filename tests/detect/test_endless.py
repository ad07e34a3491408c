"""A crawl ends by itself, with every page that says something, and names what it left."""

import datetime
import itertools
import json
import random
import re
from collections import deque
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from support.site import Answer, article, links, prose

from sitetrail.content.download import Download
from sitetrail.content.reader import Reader
from sitetrail.detect.endless import PATIENCE, Families
from sitetrail.domain import Scope, identity
from sitetrail.model.answers import Answer as Stored
from sitetrail.model.settings import Settings

SITE = "https://site.test"
ROBOTS_META = '<meta name=robots content="noindex, nofollow">'


def walk(page_at, most=3000):
    """Crawls a function from target to HTML, with no server. Returns the targets that were read."""
    reader, families = Reader(Settings(seed=SITE + "/")), Families(())
    queue, known, read = deque([(SITE + "/", "")]), {SITE + "/"}, []
    while queue:
        url, found_on = queue.popleft()
        if families.is_spent(url, found_on):
            known.remove(identity(url))
            continue
        read.append(url.removeprefix(SITE))
        assert len(read) <= most, "the crawl does not end"
        page = reader.read(Download(url, page_at(read[-1]).encode(), "text/html; charset=utf-8"))[0]
        new = {identity(link): link for link in page.targets if identity(link) not in known}
        if harvest := families.harvest(Stored(url, "200", attempts=1), page.outline, new.values()):
            families.learn(harvest)
        known.update(new)
        queue.extend((link, url) for link in new.values())
    return read


def word(number):
    return prose(number)[3:9] + prose(number)[10:13]


def chain(address, page, length):
    """Pages that are reached only by their Next links."""

    def page_at(target):
        number = int(re.findall(r"\d+", "0" + target)[-1])
        return page(number) + f'<a href="{address.format(number + 1)}">Next</a>' * (number < length)

    return page_at


SAME = "<p>Use the arrows to leaf through the collection, or go back to the entrance hall."
COLLECTIONS = {
    "text": ("/letters/{}", prose),
    "short text": ("/word.php?id={}", word),
    "titles alone": ("/plate/{}", lambda n: f"<title>{word(n)}</title>{SAME}"),
    "photos alone": ("/photo/{}", lambda n: f"<title>Photo {n}</title><img src=/media/IMG_{n}.JPG>{SAME}"),
    "figures alone": ("/draw/{}", lambda n: f"<table><tr><td>{n * 7919 % 4001 + 900}<td>{n * 31 + 900}</table>"),
    "short text under two parameters": ("/show?lang=fi&entry={}", word),
    "short text under a name with commas": ("/people/Virtanen,+Aino,+{}", word),
    "headings under two parameters": ("/show?lang=fi&entry={}", lambda n: f"<h1>{word(n)}</h1>{SAME}"),
}
VOIDS = {
    "an empty list": ("/archive/page/{}", lambda n: f"<title>Archive, page {n}</title><p>Nothing on page {n}."),
    "a clock": ("/log?offset={}", lambda n: f"<p>No entries. Made at 12:{n % 60:02}:{n // 60:02} in 0.{n}7 s"),
    "a token": ("/list?p={}", lambda n: f"<p>No entries. Request f{n * 7919:x}0a"),
    "a captcha": ("/guests/{}", lambda n: f"<img src=/captcha/{word(n)}/><img src=/logo.png?v={n}>{SAME}"),
    "a few banners": ("/more/{}", lambda n: f"<img src=/ad{n % 3}.png><img src=/side{n % 5}.png>{SAME}"),
}


@pytest.mark.parametrize(("address", "page"), COLLECTIONS.values(), ids=COLLECTIONS)
def test_numbered_pages_that_each_give_something_are_read_to_their_end(address, page):
    assert address.format(400) in walk(chain(address, page, 400))


@pytest.mark.parametrize(("address", "page"), VOIDS.values(), ids=VOIDS)
def test_numbered_pages_that_give_nothing_are_cut(address, page):
    assert PATIENCE < len(walk(chain(address, page, 10**9))) < PATIENCE + 20


def test_a_counter_only_puts_the_end_off():
    assert len(walk(chain("/p/{}", lambda n: f"<p>Visitor {5000 + 3 * n}", 10**9))) < 11 * PATIENCE


def test_pages_that_are_all_alike_are_read_if_they_breed_no_more():
    seats = [f"/seat/{number}" for number in range(400)]
    assert walk(lambda target: links(*seats) if target == "/" else SAME) == ["/", *seats]


def test_a_long_row_of_bare_index_pages_is_followed_to_every_item():
    def page_at(target):
        if "item" in target:
            return prose(target)
        number = int(target.partition("=")[2] or 0)
        return f'<a href="/a.cgi?item={number}">Open</a>' + f'<a href="/a.cgi?from={number + 1}">On</a>' * (
            number < 300
        )

    assert "/a.cgi?item=300" in walk(page_at)


CONCERTS = {"2031-03-30": "/concert/brass", "2031-05-02": "/concert/choir"}


def agenda(target):
    if not target.startswith("/agenda/"):
        return article(target, "/agenda/2031/04/10")
    day = datetime.date(*map(int, target.split("/")[2:]))
    near = (f"/agenda/{day + datetime.timedelta(step):%Y/%m/%d}" for step in (-1, 1))
    return f"<title>{day:%A, %d %B %Y}</title>" + links(*near, *filter(None, [CONCERTS.get(str(day))]))


def test_a_calendar_ends_with_its_events():
    assert set(CONCERTS.values()) <= set(walk(agenda, most=900))


FILTERS = {name: [word(f"{name}{n}") for n in range(4)] for name in ("grape", "land", "cork", "shelf", "taste")}
WINES = {
    f"/wine/{word(n)}": {name: values[n * (k + 3) // (k + 2) % 4] for k, (name, values) in enumerate(FILTERS.items())}
    for n in range(60)
}


def cellar(target):
    """Each mix of filters has a title of its own, and shows five wines at most."""
    if target in WINES:
        return article(target)
    chosen = dict(parse_qsl(urlsplit(target).query))
    found = [wine for wine, facts in WINES.items() if chosen.items() <= facts.items()][:5]
    mixes = ("/cellar?" + urlencode(chosen | {name: value}) for name, values in FILTERS.items() for value in values)
    shown = "".join(f"<a href={wine}><img src={wine}.jpg></a>" for wine in found)
    return f"<title>Wines: {' '.join(chosen.values())}</title>{shown}" + "".join(f'<a href="{m}">+</a>' for m in mixes)


def test_filters_end_with_every_product_behind_them():
    assert set(WINES) <= set(walk(cellar, most=900))  # of 3,125 mixes


TAGS = [word(f"tag {number}") for number in range(13)]
BOOKS = {f"/book/{word(number)}": set(random.Random(number).sample(TAGS, 3)) for number in range(50)}


@pytest.mark.parametrize(
    ("start", "joint", "lead"),
    [
        ("/shelf/all/", "+", "Tags"),
        ("/shelf?tags=", "%2C", "Tags"),
        ("/shelf?tag=", "&tag=", "You are looking at all the books on our shelves that are about"),
        ("/shelf/", "/", "Tags"),
    ],
)
def test_lists_of_tags_end_with_every_book_behind_them(start, joint, referral):
    def page_at(target):
        if target in BOOKS:
            return article(target)
        chosen = {tag for tag in TAGS if tag in target}
        found = [book for book, tags in BOOKS.items() if chosen <= tags][:10]
        mixes = (start + joint.join(sorted(chosen | {tag})) for tag in TAGS)
        echo = f"<h1>{referral} {', '.join(sorted(chosen))}</h1>"
        return echo + "".join(f'<li><a href="{to}">+</a>' for to in (*found, *mixes))

    assert set(BOOKS) <= set(walk(page_at, most=500))  # of 8,191 mixes


def test_a_session_id_of_any_name_is_found_out():
    paths, visits = [f"/{word(number)}" for number in range(40)], itertools.count(16**15, 7919)

    def page_at(target):
        token = f"{next(visits):x}"
        return article(target.partition("?")[0]) + "".join(f"<a href={path}?walk={token}>On</a>" for path in paths)

    assert {target.partition("?")[0] for target in walk(page_at, most=200)} == {"/", *paths}


def test_pages_that_are_named_by_a_token_are_read_to_their_end():
    assert "/doc?id=cafebabe00000400" in walk(chain("/doc?id=cafebabe{:08}", word, 400))


def serve_agenda(serve):
    site = serve({"/robots.txt": Answer(status=404), "/sitemap.xml": Answer(status=404)})
    site.fallback = lambda request: agenda(request.target)
    return site


def test_what_is_cut_depends_on_neither_workers_nor_stops(serve, folder, undisturbed):
    site = serve_agenda(serve)
    expected = undisturbed(site, "-w", 1)
    folder.crawl(site, "--max-pages", 70)
    folder.resume("--max-pages", 150)
    folder.resume()
    assert folder.outcome() == expected and set(folder.skipped.values()) == {"endless"}


def test_a_family_that_was_cut_is_named_and_can_be_followed(serve, folder):
    said = folder.crawl(serve_agenda(serve)).said
    left = list(folder.skipped)
    for output in (said, folder.ask("status").out):
        assert f"/agenda/*/*/*: 2 URLs left, such as {left[0]}" in folder.short(output) and "--follow all" in output
    assert json.loads(folder.ask("status", "--json").out)["endless"][0]["urls"] == 2
    folder.resume("--follow", "all", "--max-pages", 2)
    assert folder.lines("crawled.txt")[-2:] == left


def test_progress_names_a_family_that_fills_the_queue(serve, folder):
    site = serve({"/": links(*(f"/find?colour={number}" for number in range(700)))})
    site.fallback = Answer("Nothing", wait=0.05)
    said = folder.crawl(
        site, "--max-pages", 8, "-w", 1, patch={"sitetrail.cli.terminal._SECONDS_BETWEEN_LINES": 0}
    ).said
    assert "mostly /find?colour=*" in said


@pytest.mark.parametrize(
    "closed", [ROBOTS_META + links("/x", "/y"), Answer(links("/x", "/y"), headers={"X-Robots-Tag": "nofollow"})]
)
def test_the_links_of_a_nofollow_page_wait_for_another_to_lead_there(serve, folder, closed):
    site = serve({"/": links("/closed") + "<a rel=nofollow href=/open>o</a>", "/closed": closed, "/open": links("/y")})
    folder.crawl(site)
    assert folder.skipped == {"/x": "nofollow"} and "/y" in site.asked
    folder.resume("--follow", "all")
    assert folder.skipped == {} and site.asked[-1] == "/x"


def test_nofollow_is_not_heeded_if_the_seed_says_it_too(serve, folder):
    site = serve({"/": ROBOTS_META + links("/a"), "/a": ROBOTS_META + links("/b")})
    folder.crawl(site)
    assert site.asked == ["/", "/a", "/b"]


@pytest.mark.parametrize(
    ("target", "cleaned"),
    [
        ("/cart;jsessionid=1A530637289A03B07199A44E8D531427?step=2", "/cart?step=2"),
        ("/t.php?t=5&sid=4f1c9a0b7d2e4c6a8b0d1f3e5a7c9b2d", "/t.php?t=5"),
        ("/?PHPSESSID=abc123", "/"),
        ("/(S(lit3py55t21z5v55vlm25s55))/orders.aspx", "/orders.aspx"),
        ("/story.php?sid=20310412", "/story.php?sid=20310412"),
        ("/programme?session_id=opening-keynote-on-gardens", "/programme?session_id=opening-keynote-on-gardens"),
        ("/?s=tea", "/?s=tea"),
    ],
)
def test_a_session_id_makes_no_new_page(target, cleaned):
    assert Scope(Settings(seed=SITE + "/")).clean(SITE + target) == SITE + cleaned
