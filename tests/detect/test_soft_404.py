"""A page that says "not found" is broken only if an address that cannot lead to it gets the same page."""

import re

import pytest

from sitetrail.detect.soft_404 import Soft404s, is_404_template
from sitetrail.model.pages import Notice, Outline

SITE = "https://shop.test"


def page(target, title="Not found"):
    return Outline(SITE + target, title=title, length=400, notice=Notice.MISSING if "found" in title else None)


def is_confirmed(target, answering, seen=()):
    """The server gives one and the same page for the targets that match `answering`, and a real 404 for others."""
    finder = Soft404s()
    for outline in [*seen, page(target)]:
        finder.see(outline)

    def ask(url):
        asked = url.removeprefix(SITE)
        return page(asked) if re.fullmatch(answering, asked) else None

    return finder.confirms(*finder.suspects, ask)


@pytest.mark.parametrize(
    ("target", "answering"),
    [
        ("/retired", ".*"),
        ("/a/b/c/retired?colour=red", "/.+"),
        ("/shop/retired", "/shop/.*"),
        ("/en/shop/retired.html", r"/en/shop/.+\.html"),
        ("/item/77", r"/item/\d+"),
        ("/item/77/kettle", r"/item/\d+/.+"),
        ("/2024/05/retired/", "/2024/05/.+"),
        ("/item.php?id=7", r"/item\.php.*"),
        ("/view?name=kettle", r"/view\?.+"),
    ],
)
def test_a_notice_for_any_address_of_its_form(target, answering):
    assert is_confirmed(target, answering)


@pytest.mark.parametrize(
    ("target", "answering"),
    [
        ("/help/not-found-errors", "/help/not-found-errors"),
        ("/questions/12/module-not-found", "/questions/12/.*"),
        ("/questions/12-module-not-found", "/questions/12.*"),
        ("/r/python/abcxyz/module-not-found", "/r/python/abcxyz/.*"),
        ("/builds/404/?C=N;O=D", "/builds/404/.*"),
        ("/help/errors?from=menu", "/help/errors.*"),
        ("/", ".*"),
    ],
)
def test_a_real_page_whose_server_ignores_a_part_of_its_address(target, answering):
    assert not is_confirmed(target, answering)


def test_a_script_that_has_given_real_pages_reads_its_query():
    assert is_confirmed("/view?name=gone", "/view.*", [page("/view?name=kettle", "Kettle")])


def test_only_the_404_page_under_its_own_name_is_a_template():
    targets = ["/404.html", "/de/404/", "/fixing-404-errors", "/errors/module-not-found"]
    assert [target for target in targets if is_404_template(page(target))] == targets[:2]
