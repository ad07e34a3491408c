"""What a site repeats, and where on a page its frame ends."""

import pytest

from sitetrail.detect.repeats import content_span, repeated


@pytest.mark.parametrize(
    ("pages", "holders", "is_repeated"),
    [(2, 2, False), (3, 3, True), (10, 4, False), (10, 5, True), (500, 7, False), (500, 8, True)],
)
def test_how_many_pages_it_takes(pages, holders, is_repeated):
    site = [[f"own {n}", "Menu"] if n < holders else [f"own {n}"] for n in range(pages)]
    assert repeated(site) == ({"Menu"} if is_repeated else set())


def test_a_page_counts_once():
    assert repeated([["Parameters"] * 20, ["a"], ["b"]]) == set()


@pytest.mark.parametrize(
    ("page", "content"), [("RR.RRaaRaaaR.RR", "aaRaaa"), ("aRa", "aRa"), ("RRR", ""), ("", ""), ("RaaaR", "aaa")]
)
def test_the_frame_is_at_the_ends(page, content):
    assert "".join(page[at] for at in content_span(page, {"R"})) == content
