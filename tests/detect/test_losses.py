"""A refresh is judged by how much of each page's own text is gone. An edit is no loss, and no wall."""

import random
import uuid

import pytest
from support.site import links, prose

PATHS = [f"/notes/{letter}" for letter in "abcdefghijklmnopqrst"]
MENU = f"<nav>{links('/', *PATHS)}</nav>"


def own_text(path):
    return "".join(prose((path, paragraph)) for paragraph in range(5))


def notebook(body, changed=PATHS, menu=MENU):
    """Every page has the same title."""
    pages = {path: body(path) if path in changed else own_text(path) for path in ("/", *PATHS)}
    return {path: f"<title>Notes</title>{menu}{html}" for path, html in pages.items()}


WALLS = {
    "an error with a reference": lambda path: f"<p>Something went wrong. Reference {uuid.uuid4()}",
    "a teaser": lambda path: prose((path, 0)) + "<p>Subscribe to read on.",
    "other text of the same length": lambda path: own_text(f"babble {path}"),
}
EDITS = {
    "a word in each paragraph": lambda path: own_text(path).replace("<p>", "<p>Today "),
    "new markup": lambda path: own_text(path).replace(" ", "<br>"),
    "a paragraph less": lambda path: own_text(path).partition("</p>")[2],
    "a banner": lambda path: "<p>There is scheduled maintenance on Sunday.</p>" + own_text(path),
}


@pytest.mark.parametrize("wall", WALLS.values(), ids=WALLS)
def test_pages_that_have_lost_their_text_do_not_replace_the_good_copy(serve, folder, wall):
    site = serve(notebook(own_text))
    folder.crawl(site)
    before = folder.outcome()
    site.pages = notebook(wall)
    assert "--accept-losses" in folder.resume("--refresh", code=3).said
    assert folder.outcome() == before
    folder.resume("--refresh", "--accept-losses")
    assert folder.outcome() != before


@pytest.mark.parametrize("options", [(), ("--no-text",)])
@pytest.mark.parametrize(("emptied", "code"), [(3, 0), (7, 3)])
def test_a_fifth_of_the_pages_emptied_is_too_many(serve, folder, emptied, code, options):
    site = serve(notebook(own_text) | {"/notes/a": f"<title>Notes</title>{MENU}"})
    folder.crawl(site, *options)
    site.pages = notebook(WALLS["a teaser"], changed=PATHS[-emptied:])
    folder.resume("--refresh", code=code)


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_an_edit_of_every_page_stands(serve, folder, edit):
    site = serve(notebook(own_text))
    folder.crawl(site)
    before = folder.records[PATHS[0]]["text"]
    site.pages = notebook(edit)
    folder.resume("--refresh")
    assert folder.records[PATHS[0]]["text"] != before


@pytest.mark.parametrize(
    "body",
    [own_text, lambda path: f"<h1>{path}</h1>", lambda path: f"<p>{random.random()} " * 30],
    ids=["text", "only a heading", "figures that change"],
)
def test_a_new_link_in_the_menu_is_no_wall(serve, folder, body):
    site = serve(notebook(body))
    folder.crawl(site)
    site.pages = notebook(body, menu=MENU + "<a href=/new>News</a>") | {"/new": own_text("/new")}
    folder.resume("--refresh")
    assert "/new" in folder.records


def test_an_edit_of_a_home_page_that_many_addresses_show_is_no_wall(serve, folder):
    site = serve(notebook(own_text))
    aliases = [f"/old/{number}" for number in range(8)]
    folder.crawl(site)
    site.pages |= dict.fromkeys(["/", *aliases], site.pages["/"] + "<p>Welcome</p>" + links(*aliases))
    folder.resume("--refresh")
    assert set(aliases) <= set(folder.records)


def test_pages_that_have_moved_are_not_lost(serve, folder):
    site = serve(notebook(own_text))
    folder.crawl(site)
    site.pages = {path.replace("notes", "n"): html.replace("/notes/", "/n/") for path, html in site.pages.items()}
    folder.resume("--refresh")
    assert "/n/a" in folder.records
