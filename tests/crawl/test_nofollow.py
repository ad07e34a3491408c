"""The links of a page that says nofollow."""

import pytest
from support.site import Answer, links

ROBOTS_META = '<meta name=robots content="noindex, nofollow">'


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
