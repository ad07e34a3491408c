"""Which families of addresses are read to their end, and which are cut. No server is needed."""

import calendar
import datetime
import itertools
import random
import uuid
from collections import deque
from functools import partial
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.endless import CONCERTS, SAME, TEAMS, agenda, chain, word
from support.site import article, links, prose

from sitetrail.content.download import Download
from sitetrail.content.reader import Reader
from sitetrail.detect.endless import PATIENCE, Families
from sitetrail.detect.fingerprint import fingerprint_of
from sitetrail.detect.url_shapes import may_have_family
from sitetrail.domain import identity
from sitetrail.model.novelty import Novelty
from sitetrail.model.pages import Fingerprint, Outline
from sitetrail.model.settings import Settings

SITE = "https://site.test"


def walk(page_at, most=3000):
    """Crawls a function from target to HTML, with no server. Returns the targets that were read."""
    reader, families = Reader(Settings(seed=SITE + "/")), Families()
    queue, known, read = deque([(SITE + "/", "")]), {SITE + "/"}, []

    def fetch(url):
        return reader.read(Download(url, page_at(url.removeprefix(SITE)).encode(), "text/html; charset=utf-8"))[0]

    while queue:
        url, found_on = queue.popleft()
        if families.is_endless(url, found_on):
            known.remove(identity(url))
            continue
        read.append(url.removeprefix(SITE))
        assert len(read) <= most, "the crawl does not end"
        page = fetch(url)
        new = {identity(link): link for link in page.targets if identity(link) not in known}
        if may_have_family(url):
            assess = partial(families.assess_page, url, found_on, page.outline.fingerprint, new.values())
            contribution = assess()
            if contribution.may_be_noise and families.is_due_for_a_test(url):
                contribution = assess(fetch(url).outline.fingerprint)
            families.learn(contribution)
        known.update(new)
        queue.extend((link, url) for link in new.values())
    return read


DAY, COUNTER = datetime.date(2031, 1, 1), itertools.count(5000)


def team_link(team):
    return f"<a href=/{team}0>{team}</a>"


def match(number, start, joint, linked=False):
    """Each name and each score is soon known."""
    dice = random.Random(number)
    home, away = (team_link(team) if linked else team for team in dice.sample(TEAMS, 2))
    return start + joint.join([home, str(dice.randrange(5)), str(dice.randrange(5)), away])


def score_in_boxes(number):
    """Each team is soon known with each score."""
    home, away = random.Random(number).sample(TEAMS, 2)
    return f"<p>{home}<p>{number // 7 % 2} – {number // 3 % 2}<p>{away}"


COLLECTIONS = {
    "text": ("/letters/{}", prose),
    "short text": ("/word.php?id={}", word),
    "titles alone": ("/plate/{}", lambda n: f"<title>{word(n)}</title>{SAME}"),
    "photos alone": ("/photo/{}", lambda n: f"<title>Photo {n}</title><img src=/media/IMG_{n}.JPG>{SAME}"),
    "figures alone": ("/draw/{}", lambda n: f"<table><tr><td>{n * 7919 % 4001 + 900}<td>{n * 31 + 900}</table>"),
    "short text under two parameters": ("/show?lang=fi&entry={}", word),
    "short text under a name with commas": ("/people/Virtanen,+Aino,+{}", word),
    "headings under two parameters": ("/show?lang=fi&entry={}", lambda n: f"<h1>{word(n)}</h1>{SAME}"),
    "verse": ("/read?book=2&page={}", lambda n: "<br>".join(word((n, line)) for line in range(8))),
    "results in a table": ("/league?season=3&round={}", lambda n: "<table>" + match(n, "<tr>", "<td>")),
    "results with links to the teams": ("/round/{}", lambda n: match(n, "<li>", " ", linked=True)),
    "a rota": ("/rota/{}", lambda n: "<table><tr><td>" + "<td>".join(random.Random(n).sample(TEAMS, 4))),
    "lottery balls": ("/lotto/{}", lambda n: "".join(f"<li>{b}" for b in random.Random(n).sample(range(1, 50), 6))),
    "times of day": ("/tides/{}", lambda n: f"<p>High water at {n * 7 % 24}:{n * 13 % 59:02}"),
    "pictures from a script": ("/strip/{}", lambda n: f'<img src="/_next/image?url=%2Fs%2F{n}.png&w=640">'),
    "pictures named like their page": ("/strip/{}", lambda n: f'<img src="/image?url=%2Fstrip%2F{n}.png">'),
    "pictures that v picks": ("/still?lang=fi&n={}", lambda n: f'<img src="/thumb?v={word(n)}">'),
    "results in boxes": ("/round?season=3&n={}", score_in_boxes),
    "signed pictures": ("/scan/{}", lambda n: f'<img src="/s/{n}.jpg?signature={uuid.uuid4()}">'),
    "sound": ("/episode/{}", lambda n: f"<audio src=/audio/{n}.mp3></audio>"),
    "text beside noise": ("/note/{}", lambda n: f"<p>{word(n)}<p>Request {uuid.uuid4()}"),
    "text on every third page, beside noise": ("/diary/{}", lambda n: f"<p>{word(n // 3)}<p>Request {uuid.uuid4()}"),
    "links to other sites": ("/links/{}", lambda n: f"<a href=https://other.test/{n}>{word(n)}</a>"),
    "Cyrillic": ("/стих/{}", lambda n: "<p>" + "".join(random.Random(n).choices("абвгдежзик", k=12))),
}
VOIDS = {
    "an empty list": ("/archive/page/{}", lambda n: f"<title>Archive, page {n}</title><p>Nothing on page {n}."),
    "a range of results": ("/find?page={}", lambda n: f"<p>Showing {n * 20 + 1}-{n * 20 + 20} of 0"),
    "a clock": ("/log?offset={}", lambda n: f"<p>No entries. Made at 12:{n % 60:02}:{n // 60:02}"),
    "a version of the logo": ("/guests/{}", lambda n: f"<img src=/logo.png?v={n}>{SAME}"),
    "a QR code": ("/wall/{}", lambda n: f"<img src=/qr?for=%2Fwall%2F{n}>{SAME}"),
    "a few banners": ("/more/{}", lambda n: f"<img src=/ad{n % 3}.png><img src=/side{n % 5}.png>{SAME}"),
    "a list of random posts": (
        "/week/{}",
        lambda n: "".join(f"<li>{team}" for team in random.Random(n).sample(TEAMS, 5)),
    ),
    "a line of random links": (
        "/day/{}",
        lambda n: "See " + ", ".join(map(team_link, random.Random(n).sample(TEAMS, 5))),
    ),
    "a date by its offset": ("/day?n={}", lambda n: f"<h1>{DAY + datetime.timedelta(n):%A, %B %d, %Y}</h1>"),
    "a date in figures": ("/tag?n={}", lambda n: f"<h1>Termine am {DAY + datetime.timedelta(n):%d.%m.%Y}</h1>"),
}
NOISES = {
    "a token": lambda: f"<p>Request {uuid.uuid4()}",
    "a counter": lambda: f"<p>Visitor {next(COUNTER)}",
    "a captcha": lambda: f"<img src=/captcha/{word(next(COUNTER))}.png>",
    "a random quotation": lambda: prose(next(COUNTER)),
}


@pytest.mark.parametrize(("address", "page"), COLLECTIONS.values(), ids=COLLECTIONS)
def test_numbered_pages_that_each_give_something_are_read_to_their_end(address, page):
    assert address.format(500) in map(unquote, walk(chain(address, page, 500)))


@pytest.mark.parametrize(("address", "page"), VOIDS.values(), ids=VOIDS)
def test_numbered_pages_that_give_nothing_are_cut(address, page):
    assert PATIENCE < len(walk(chain(address, page, 10**9))) < PATIENCE + 60


@pytest.mark.parametrize("noise", NOISES.values(), ids=NOISES)
def test_what_differs_between_two_answers_is_noise(noise):
    assert len(walk(chain("/p/{}", lambda _: SAME + noise(), 10**9))) < 2 * PATIENCE + 20


def test_numbered_pages_of_stock_paragraphs_are_read_however_many():
    def page_at(target):
        number = int(target[2:] or 0)
        stock = "".join(map(prose, random.Random(number).sample(range(20), 6)))
        return stock + "".join(f"<a href=/p{n}>More</a>" for n in range(3 * number + 1, min(3 * number + 4, 1200)))

    assert len(walk(page_at)) == 1200


def test_memory_follows_the_number_of_pages_and_not_their_lines(monkeypatch):
    monkeypatch.setattr("sitetrail.detect.endless._CHECKSUMS_AT_FIRST", 100)
    families, kept = Families(), 0
    for number in range(50):
        page = Fingerprint(random.Random(number).randbytes(4000))
        contribution = families.assess_page(f"{SITE}/{number}", "", page, [])
        families.learn(contribution)
        kept += len(contribution.checksums)
        assert contribution.novelty is Novelty.CONTENT
    assert kept <= 100 + 8 * 50


@given(st.text(), st.text(), st.text("az09/?&=%-,+.é"))
def test_any_text_at_any_address_has_a_fingerprint_that_is_known_the_second_time(title, text, address):
    url = f"{SITE}/1{address}"
    page, families = fingerprint_of(Outline(url, title=title), text, [text]), Families()
    families.learn(families.assess_page(url, "", page, []))
    assert families.assess_page(url, "", page, []).novelty is not Novelty.CONTENT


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


def test_a_calendar_ends_with_its_events():
    assert set(CONCERTS.values()) <= set(walk(agenda, most=900))


def month_view(target):
    """A real grid, with the numbers of the weeks, a link to each day, and a way to each year."""
    path, _, query = target.partition("?")
    if path != "/kalender":
        return article(path, "/kalender?y=2031&m=4")
    asked = {name: int(value) for name, value in parse_qsl(query)}
    year, month = asked["y"], asked["m"]
    if "d" in asked:
        day = datetime.date(year, month, asked["d"])
        concert = f"<a href={CONCERTS[str(day)]}>Konzert</a>" if str(day) in CONCERTS else "Keine Termine"
        return f"<h1>{day.day}. {MONATE[month - 1]} {year}</h1>{concert}<a href='?y={year}&m={month}'>Monat</a>"
    grid = ""
    for week in calendar.Calendar().monthdatescalendar(year, month):
        days = (f"<td><a href='?y={day.year}&m={day.month}&d={day.day}'>{day.day}</a>" for day in week)
        grid += f"<tr><td>{week[0].isocalendar().week}{''.join(days)}"
    near = (divmod(year * 12 + month - 1 + step, 12) for step in (-12, -1, 1, 12))
    arrows = "".join(f"<a href='?y={y}&m={m + 1}'>{MONATE[m]} {y}</a> " for y, m in near)
    return f"<title>{MONATE[month - 1]} {year}</title>{arrows}<table>{grid}</table>"


MONATE = "Jänner Feber März April Mai Juni Juli August September Oktober November Dezember".split()


def test_a_grid_of_days_in_another_language_ends_with_its_events():
    assert set(CONCERTS.values()) <= set(walk(month_view, most=1500))


@pytest.mark.parametrize("other", ["/login?next=", "/print?url="])
@pytest.mark.parametrize("noise", [str, NOISES["a token"]])
def test_a_link_from_each_page_to_one_that_says_nothing_keeps_no_calendar_going(other, noise):
    def page_at(target):
        if target.startswith(other):
            return SAME + noise()
        return agenda(target) + f"<a href={other}{quote(target, safe='')}>More</a>"

    assert set(CONCERTS.values()) <= set(walk(page_at, most=1200))


SHIRTS = {
    f"/shirt/{word(n)}": {name: random.Random(f"{name}{n}").randrange(4) for name in "abcdef"} for n in range(200)
}


def shop(target):
    """Filters by id, with their labels in the heading, counts beside them, and a card for each shirt."""
    if target in SHIRTS:
        return article(target)
    chosen = {name: int(value) for name, value in parse_qsl(urlsplit(target).query)}
    number = chosen.pop("page", 1)
    found = [shirt for shirt, facts in SHIRTS.items() if chosen.items() <= facts.items()]
    html = f"<h1>{' '.join(map(word, sorted(chosen.items())))} shirts</h1><p>{len(found)} results"
    for name, value in itertools.product("abcdef", range(4)):
        count = sum(SHIRTS[shirt][name] == value for shirt in found)
        html += f"<li><a href='/shop?{urlencode(chosen | {name: value})}'>{word((name, value))}</a> ({count})"
    for shirt in found[number * 10 - 10 : number * 10]:
        html += f"<div><img src={shirt}.jpg><a href={shirt}>{word(shirt)}</a><p>${sum(shirt.encode())}</div>"
    if len(found) > number * 10:
        html += f"<a href='/shop?{urlencode(chosen | {'page': number + 1})}'>Next</a>"
    return html


def test_a_shop_with_counts_and_labels_ends_with_every_product():
    assert set(SHIRTS) <= set(walk(shop, most=1500))  # of 15,625 mixes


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


def admin(target):
    """A table of eight rows that sorts by several columns at once. Each row's link carries the order along."""
    path, _, order = target.partition("?o=")
    if "/row/" in path:
        return prose(path) + (f"<a href={path}/history?o={order}>History</a>" if "history" not in path else "")
    columns = order.replace("-", "").split(".") if order else []
    orders = (".".join([sign + c, *(other for other in columns if other != c)]) for c in "123456" for sign in ("", "-"))
    rows = "".join(f"<li><a href=/row/{number}?o={order}>Row {number}</a>" for number in range(8))
    return rows + "".join(f"<li><a href=/table?o={new}>Sort</a>" for new in orders)


def test_a_table_that_sorts_in_every_order_ends_with_its_rows():
    assert {f"/row/{number}?o=" for number in range(8)} <= set(walk(admin, most=1200))


TAGS = [word(f"tag {number}") for number in range(13)]
BOOKS = {f"/book/{word(number)}": set(random.Random(number).sample(TAGS, 3)) for number in range(50)}


@pytest.mark.parametrize(
    ("start", "joint", "lead"),
    [
        ("/shelf/all/", "+", "Tags"),
        ("/shelf?tags=", "%2C", "Tags"),
        ("/shelf?tag=", "&tag=", "You are looking at all the books on our shelves that are about"),
        ("/shelf/", "/", "You are looking at all the books on our shelves that are about"),
        ("/shelf/", "-", "Tags"),
        ("/", "_", "Tags"),
    ],
)
def test_lists_of_tags_end_with_every_book_behind_them(start, joint, lead):
    def page_at(target):
        if target in BOOKS:
            return article(target)
        chosen = {tag for tag in TAGS if tag in target}
        found = [book for book, tags in BOOKS.items() if chosen <= tags][:10]
        mixes = (start + joint.join(sorted(chosen | {tag})) for tag in TAGS)
        echo = f"<h1>{lead} {', '.join(sorted(chosen))}</h1>"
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
