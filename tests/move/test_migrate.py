"""`migrate`: two crawled sites become a redirect map."""

import csv
import random
import shutil

import pytest
from support.command import run
from support.site import Answer, Site, links, redirect

from sitetrail.move.matching import likeness
from sitetrail.move.matching.profiles import Profile, bare_path
from sitetrail.move.matching.vectors import TermNumbers
from sitetrail.move.redirect_map import read_map

WORDS = [a + b + c for a in "bdfgklmnprst" for b in "aeiou" for c in ("lo", "mi", "ra", "tu", "ve", "zo", "xa", "qe")]
PDF = Answer("%PDF", type="application/pdf")
NOINDEX = '<meta name="robots" content="noindex">'


def prose(topic, length=80):
    return " ".join(random.Random(topic).choices([word + topic[:2] for word in WORDS], k=length))


def page(title, topic=None, head="", more=""):
    return f"<title>{title} | Brand</title>{head}<h1>{title}</h1><p>{prose(topic or title)}</p>{more}"


def crawl(home, name, pages, *arguments):
    """The home page links to all the others. Returns the site's origin."""
    site = Site(pages)
    site.pages.setdefault("/", page(f"Welcome to {name}", more=links(*pages)))
    try:
        run(site.url, "-p", name, *arguments, cwd=home)
    finally:
        site.close()
    return site.origin


def build(home, name, pages, *arguments, seed="https://example.com/"):
    """The same through a build folder, so that two sites can have one address."""
    for path, html in ({"/": page(f"Welcome to {name}")} | pages).items():
        html += links(*(other for other in pages if "unlinked" not in other)) * (path == "/")
        file = home / f"{name}-files" / (path[1:] + "index.html" * path.endswith("/"))
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(html, "utf-8")
    run(seed, "--from", f"{name}-files", "-p", name, *arguments, cwd=home)


def migrate(home, old="https://example.com", new="https://example.com", code=0, options=()):
    """The run, with `.rows`: for each old path, the other cells of its row."""
    done = run("migrate", "old", "new", *options, cwd=home, code=code)
    with (home / "MAP.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == "Old_URL New_URL Match Why Alternatives Status Kind Old_Title New_Title Inlinks Traffic".split()
    assert len({row[0] for row in rows}) == len(rows)
    done.rows = {row[0].removeprefix(old): [cell.replace(new + "/", "/") for cell in row[1:]] for row in rows}
    done.targets = {path: tuple(row[:2]) for path, row in done.rows.items()}
    return done


def stub(to):
    return f'<meta http-equiv="refresh" content="0; url={to}">{links("/", to)}'


@pytest.fixture(scope="module")
def relaunch(tmp_path_factory):
    home = tmp_path_factory.mktemp("relaunch")
    old = {
        "/stays": page("Apples"),
        "/node/1": page("Bananas"),
        "/node/2": page("Cherries"),
        "/node/2?print": page("Cherries", head='<link rel="canonical" href="/node/2">'),
        "/node/3": page("Dates"),
        "/node/4": page("Dried elderberries", "elder"),
        "/node/5": page("Fresh elderberries", "elder"),
        "/node/6": page("Figs", more=links("/node/7")),
        "/node/7": page("Grapes"),
        "/Contact.php": page("Write to us"),
        "/older": redirect("/old", 301),
        "/old": redirect("/node/1"),
        "/alias": stub("/node/1"),
        "/to-stays": redirect("/stays"),
        "/to-nothing": redirect("/missing"),
        "/circle": redirect("/circle"),
        "/chat": redirect("https://chat.example/us"),
        "/redirected": page("Kiwis"),
        "/stubbed": page("Lemons"),
        "/sent-home": page("Mangoes"),
        "/login": page("Log in"),
        "/files/Prices.pdf": PDF,
        "/files/annual-report-2020.pdf": PDF,
        "/files/menu.pdf": PDF,
        "/files/terms.pdf?v=1": PDF,
    }
    new = {
        "/stays": page("Quinces"),
        "/fruit/yellow": page("Yellow fruit", "Bananas"),
        "/fruit/cherries": page("Cherries"),
        "/drafts/cherries": page("Cherries", head=NOINDEX),
        "/print/cherries": page("Cherries", head='<link rel="canonical" href="/fruit/cherries">'),
        "/fruit/dates": Answer(page("Dates"), 410),
        "/fruit/elderberries": page("Elderberries", "elder"),
        **{f"/{shop}/{name.lower()}": page(name) for shop in ("north", "south") for name in ("Figs", "Grapes")},
        "/contact/": page("Get in touch"),
        "/redirected": redirect("/stays", 301),
        "/stubbed": stub("/stays"),
        "/sent-home": redirect("/", 301),
        "/fruit/mangoes": page("Mangoes"),
        "/login": page("Log in", head=NOINDEX),
        "/media/prices.pdf": PDF,
        "/media/terms.pdf?v=2": PDF,
        "/media/annual-report-2021.pdf": PDF,
        "/menu": page("Menu"),
    }
    return migrate(home, crawl(home, "old", old), crawl(home, "new", new))


@pytest.mark.parametrize(
    ("old", "new", "match"),
    [
        ("/", "/", "same"),
        ("/stays", "/stays", "same"),
        ("/redirected", "/stays", "same"),
        ("/stubbed", "/stays", "same"),
        ("/login", "", "same"),
        ("/node/1", "/fruit/yellow", "sure"),
        ("/node/2", "/fruit/cherries", "sure"),
        ("/node/2?print", "/fruit/cherries", "sure"),
        ("/node/3", "", "none"),
        ("/node/4", "/fruit/elderberries", "sure"),
        ("/node/5", "/fruit/elderberries", "sure"),
        ("/Contact.php", "/contact/", "sure"),
        ("/older", "/fruit/yellow", "sure"),
        ("/old", "/fruit/yellow", "sure"),
        ("/alias", "/fruit/yellow", "sure"),
        ("/to-stays", "/stays", "sure"),
        ("/chat", "", "none"),
        ("/sent-home", "/fruit/mangoes", "review"),
        ("/files/Prices.pdf", "/media/prices.pdf", "sure"),
        ("/files/annual-report-2020.pdf", "/media/annual-report-2021.pdf", "review"),
        ("/files/terms.pdf?v=1", "/media/terms.pdf?v=2", "sure"),
        ("/files/menu.pdf", "", "none"),
    ],
)
def test_where_each_old_url_goes(relaunch, old, new, match):
    assert relaunch.targets[old] == (new, match)


def test_what_did_not_work_has_no_row(relaunch):
    assert relaunch.rows.keys().isdisjoint({"/to-nothing", "/missing", "/circle"})


def test_rows_to_review_come_first_and_the_most_linked_at_the_top(relaunch):
    matches = [match for _, match in relaunch.targets.values()]
    assert matches == sorted(matches, key=["review", "none", "sure", "same"].index)
    path, (target, _, why, alternatives, *_) = next(iter(relaunch.rows.items()))
    assert path == "/node/7" and {target, alternatives} == {"/north/grapes", "/south/grapes"} and "same text" in why


def test_a_row_has_its_kind_both_titles_and_its_links(relaunch):
    assert relaunch.rows["/node/1"][4:8] == ["", "page", "Bananas | Brand", "Yellow fruit | Brand"]
    assert relaunch.rows["/node/7"][8:] == ["2", ""]
    assert [relaunch.rows[path][5] for path in ("/old", "/alias", "/files/menu.pdf")] == ["redirect"] * 2 + ["file"]


def test_the_most_visited_come_first_among_the_rows_that_need_a_person(tmp_path):
    build(tmp_path, "old", {f"/{name}/": page(name) for name in ("Apples", "Bananas", "Cherries", "Dates")})
    build(tmp_path, "new", {"/1/": page("Apples"), "/2/": page("Bananas")})
    (tmp_path / "visits.csv").write_text("Page;Views\n/;900\n/Bananas/;50\n/Dates/;7\n/Cherries/;1\n/lost;3\n")
    done = migrate(tmp_path, options=["--traffic", "visits.csv"])
    visits = [(path, row[-1]) for path, row in done.rows.items()]
    assert visits == [("/Dates/", "7"), ("/Cherries/", "1"), ("/Bananas/", "50"), ("/Apples/", "0"), ("/", "900")]
    assert "1 URL with visits that the old crawl never met, such as /lost" in done.said


def test_a_path_has_one_row_and_a_star_in_it_is_no_pattern(tmp_path):
    twin = links("http://example.com/a/", "https://www.example.com/a/", "/a/?all=*")
    build(tmp_path, "old", {"/a/": page("Apples", more=twin)})
    build(tmp_path, "new", {"/b/": page("Apples")})
    assert migrate(tmp_path).targets.keys() - {"/a/?all=%2A"} == {"/", "/a/"}
    redirect_map = read_map(tmp_path / "MAP.csv")
    assert redirect_map.bad_rows == [] and not any(row.is_pattern for row in redirect_map.redirects)


def test_verify_finds_the_old_crawl_by_itself(tmp_path):
    build(tmp_path, "old", {"/blog/a/": page("Apples"), "/blog/b/": page("Bananas")})
    build(tmp_path, "new", {"/posts/a/": page("Apples")})
    migrate(tmp_path)
    (tmp_path / "MAP.csv").write_text("Old_URL,New_URL\n/blog/*,/posts/*\n")
    run("rules", "MAP.csv", "--format", "netlify", "-o", "new-files/_redirects", cwd=tmp_path)
    said = run("verify", "MAP.csv", "--from", "new-files", cwd=tmp_path, code=1).said
    assert "dead target: /blog/b/" in said and "1 of 2 URLs" in said


POSTS = ("Apples", "Bananas", "Cherries", "Dates", "Figs", "Grapes")


def blog(folder, lists, title="News"):
    """Each page of the list shows two of the posts in full."""
    pages = {f"{folder}{name}": page(name) for name in POSTS}
    for number, path in enumerate(lists):
        shown = POSTS[2 * number : 2 * number + 2]
        items = "".join(f"<p>{prose(name)}</p>{links(folder + name)}" for name in shown)
        pages[path] = f"<title>{title.format(number + 1)}</title>{items}{links(*lists)}"
    return pages


@pytest.mark.parametrize(
    ("later", "title"),
    [("/blog/page/{}/", "News"), ("/blog/?page={}", "News"), ("/blog/index{}.html", "News"), ("/blog/{}", "Sivu {}")],
)
def test_every_page_of_a_list_goes_to_the_new_list(tmp_path, later, title):
    lists = ["/blog/", later.format(2), later.format(3)]
    old = crawl(tmp_path, "old", blog("/blog/", lists, title))
    new = crawl(tmp_path, "new", blog("/posts/", []) | {"/posts/": page("All that we wrote")})
    targets = migrate(tmp_path, old, new).targets
    assert [targets[path][0] for path in lists] == ["/posts/"] * 3
    assert targets["/blog/Figs"] == ("/posts/Figs", "sure")


@pytest.mark.parametrize("title", ["{}", "Brand"], ids=["own titles", "one title"])
def test_pages_that_are_only_numbered_are_no_list(tmp_path, title):
    def untitled(name):
        return f"<title>{title.format(name)}</title><p>{prose(name)}</p>{links('/')}"

    old = {f"/?page={number}": untitled(name) for number, name in enumerate(POSTS)}
    old = crawl(tmp_path, "old", old | {"/": untitled("Home") + links(*old)})
    new = crawl(tmp_path, "new", {f"/{name}": page(name) for name in POSTS})
    targets = migrate(tmp_path, old, new).targets
    assert [targets[f"/?page={number}"][0] for number in range(6)] == [f"/{name}" for name in POSTS]


def test_a_page_that_was_split_goes_to_the_front_of_its_section(tmp_path):
    def whole(*topics):
        return f"<title>{topics[0]} and more</title>" + "".join(f"<p>{prose(topic)}" for topic in topics)

    build(tmp_path, "old", {"/1/": whole("Apples", "Bananas", "Cherries"), "/2/": whole("Kiwis", "Lemons")})
    fruit = {f"/fruit/{name}/": page(name) for name in ("Apples", "Bananas", "Cherries")}
    shop = {f"/shop/{name}/": page(name) for name in ("Kiwis", "Lemons", "Nuts", "Oats", "Rice", "Tea")}
    build(tmp_path, "new", fruit | shop | {"/fruit/": page("Overview"), "/shop/": page("Store")})
    targets = migrate(tmp_path).targets
    assert targets["/1/"] == ("/fruit/", "review")
    assert targets["/2/"][0] == "/shop/Kiwis/"  # its parts are only two of that section's pages


def test_the_look_alike_of_a_removed_page_is_not_sure(tmp_path):
    def printer(name):
        return page(name, more=f"<p>{prose('shared', 150)}")

    others = ("Apples", "Bananas", "Cherries", "Dates", "Eggs")
    old = {f"/f/{name}/": page(name) for name in (*others, "Integer")}
    build(tmp_path, "old", old | {"/f/print/": printer("print"), "/f/println/": printer("ln print")})
    new = {f"/api/{name}/": page(name) for name in others} | {"/api/print/": printer("print")}
    build(tmp_path, "new", new | {"/glossary/Integer/": page("Integer", "whole numbers")})
    done = migrate(tmp_path)
    assert done.targets["/f/print/"] == ("/api/print/", "sure")
    assert done.targets["/f/println/"] == ("/api/print/", "review") and "another page" in done.rows["/f/println/"][2]
    assert done.targets["/f/Integer/"] == ("/glossary/Integer/", "review") and "/api/" in done.rows["/f/Integer/"][2]


def test_documents_are_compared_by_their_text_or_else_by_their_names(tmp_path):
    def document(topic):
        return Answer(prose(topic), type="text/plain")

    old = {"/1.txt": document("Apples"), "/2.txt": document("Bananas"), "/files/terms.txt": document("Cherries")}
    new = {"/a.txt": document("Bananas"), "/b.txt": document("Apples"), "/terms.txt": document("Dates")}
    origins = [crawl(tmp_path, name, pages, "--documents") for name, pages in (("old", old), ("new", new))]
    targets = migrate(tmp_path, *origins).targets
    assert [targets[path] for path in old] == [("/b.txt", "sure"), ("/a.txt", "sure"), ("/terms.txt", "sure")]


def test_a_staging_site_that_robots_txt_closes_is_matched_as_it_will_be(tmp_path):
    closed = {"/robots.txt": Answer("User-agent: Googlebot\nDisallow: /", type="text/plain")}
    old = crawl(tmp_path, "old", closed | {"/a": page("Apples"), "/lost": Answer(status=404)})
    new = crawl(tmp_path, "new", closed | {"/b": page("Apples")})
    targets = migrate(tmp_path, old, new).targets
    assert targets["/a"] == ("/b", "sure") and "/lost" not in targets


def test_a_template_makes_no_two_pages_alike(tmp_path):
    frame = f"<footer>{prose('footer', 600)}</footer>"
    build(tmp_path, "old", {f"/{name}/": page(name, more=frame) for name in ("Apples", "Bananas", "Cherries", "Dates")})
    legal = f"<title>Legal</title><p>All {prose('footer', 600)}"
    build(tmp_path, "new", {"/1/": page("Red", "Apples"), "/legal/": legal})
    targets = migrate(tmp_path).targets
    assert targets["/Apples/"] == ("/1/", "sure") and targets["/Dates/"] == ("", "none")


def test_one_word_of_a_title_is_no_match_but_the_whole_title_is(tmp_path):
    build(tmp_path, "old", {"/1/": page("Storing apples in winter", "cellar"), "/2/": page("Opening hours", "door")})
    build(tmp_path, "new", {"/a/": page("Selling apples online", "shop"), "/b/": page("Opening hours", "visit")})
    targets = migrate(tmp_path).targets
    assert (targets["/1/"], targets["/2/"]) == (("", "none"), ("/b/", "sure"))


def test_neighbours_move_together_and_text_needs_no_spaces(tmp_path):
    shops = {"north": ("Apples", "Bananas", "Cherries", "Figs"), "south": ("Kiwis", "Lemons", "Mangoes", "Figs")}
    tea = "<p>绿茶是中国的主要茶类之一，未经发酵，保留了鲜叶的天然物质"
    build(tmp_path, "old", {f"/{shop}/{n}/": page(n) for shop in shops for n in shops[shop]} | {"/1/": tea})
    new = {f"/{len(shops[shop][0])}/{name}/": page(name) for shop in shops for name in shops[shop]}
    build(tmp_path, "new", new | {"/tea/": tea.replace("主要", "重要").replace("，", ""), "/rice/": "<p>米饭是主食"})
    targets = {path: target for path, (target, _) in migrate(tmp_path).targets.items()}
    assert [targets[path] for path in ("/north/Figs/", "/south/Figs/", "/1/")] == ["/6/Figs/", "/5/Figs/", "/tea/"]


def test_a_staging_site_is_matched_as_it_will_be(tmp_path):
    build(tmp_path, "old", {"/a/": page("Apples"), "/b/": page("Bananas")})
    titles = {"/": "Home", "/a/": "Apples", "/fruit/b/": "Bananas"}
    head = NOINDEX + '<link rel="canonical" href="https://example.com{}">'
    pages = {path: page(title, head=head.format(path)) for path, title in titles.items()}
    build(tmp_path, "new", pages, seed="https://staging.example/")
    done = migrate(tmp_path)
    assert done.targets == {"/": ("/", "same"), "/a/": ("/a/", "same"), "/b/": ("/fruit/b/", "sure")}
    assert "lift that at the launch" in done.said


def test_a_built_page_that_nothing_links_to_still_has_its_path(tmp_path):
    old = crawl(tmp_path, "old", {"/unlinked/": page("Apples")})
    build(tmp_path, "new", {"/unlinked/": page("Apples")})
    assert migrate(tmp_path, old).targets["/unlinked/"] == ("/unlinked/", "same")


def test_an_edited_map_is_never_overwritten(tmp_path):
    build(tmp_path, "old", {"/a/": page("Apples")})
    build(tmp_path, "new", {})
    assert migrate(tmp_path).targets["/a/"] == ("", "none")
    build(tmp_path, "new", {"/b/": page("Apples")})
    assert migrate(tmp_path).targets["/a/"] == ("/b/", "sure")
    edited = (tmp_path / "MAP.csv").read_text().replace("/b/", "/mine/")
    (tmp_path / "MAP.csv").write_text(edited)
    assert "may hold your edits" in migrate(tmp_path, code=2).said
    assert (tmp_path / "MAP.csv").read_text() == edited


@pytest.mark.parametrize(
    ("side", "option", "code", "says", "match"),
    [
        ("old", "--max-pages=2", 4, "The map lacks rows: in old, the crawl is unfinished", "sure"),
        ("new", "--max-pages=2", 4, "The map may miss targets: in new, the crawl is unfinished", "review"),
        ("new", "--no-text", 0, "new was crawled with --no-text", "review"),
    ],
)
def test_a_partial_folder_gives_no_all_clear(tmp_path, side, option, code, says, match):
    origins = [
        crawl(tmp_path, name, {f"/{name}/a": page("Apples"), f"/{name}/b": page("Bananas")}, *[option] * (name == side))
        for name in ("old", "new")
    ]
    done = migrate(tmp_path, *origins, code=code)
    assert says in done.said and done.targets["/old/a"] == ("/new/a", match)


def test_a_path_that_was_not_fetched_is_not_surely_gone(tmp_path):
    old = crawl(tmp_path, "old", {"/a": page("Apples")})
    new = crawl(tmp_path, "new", {"/a": page("Apples"), "/b": page("Apples")}, "--exclude", "/a")
    assert migrate(tmp_path, old, new).targets["/a"] == ("/b", "review")


def test_wrong_folders_are_named(tmp_path):
    build(tmp_path, "old", {})
    assert "new is not a project folder" in run("migrate", "old", "new", cwd=tmp_path, code=2).said
    assert "a folder of their own" in run("migrate", "old", "./old", cwd=tmp_path, code=2).said
    shutil.copytree(tmp_path / "old", tmp_path / "new")
    assert "own files" in run("migrate", "old", "new", "-o", "old/crawled.txt", cwd=tmp_path, code=2).said


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [("/A/index.html", "/a", True), ("/a.aspx?b", "/a/?b", True), ("/a.pdf", "/a", False), ("/a?b", "/a", False)],
)
def test_spellings_of_one_path(first, second, is_same):
    assert (bare_path("https://a.example" + first) == bare_path("https://b.example" + second)) == is_same


def test_few_lookups_still_find_each_page_among_many(monkeypatch, tmp_path):
    monkeypatch.setattr(likeness, "_LOOKUPS_OF_A_PAGE", (100, 100))
    texts = [" ".join(random.Random(number).choices(WORDS, k=60)) for number in range(1200)]
    vocabulary = TermNumbers(len(texts))
    with (tmp_path / "old").open("w+b") as old_file, (tmp_path / "new").open("w+b") as new_file:
        old = vocabulary.vectors((Profile("", text=text[:200]) for text in texts), old_file)
        new = vocabulary.vectors((Profile("", text=text) for text in reversed(texts)), new_file)
        found = likeness.candidates(old, new, range(len(texts)))
    best = (found.cosines @ likeness.WEIGHTS).argmax(1)
    assert found.pages[range(len(texts)), best].tolist() == list(reversed(range(len(texts))))
