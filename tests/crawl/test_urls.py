"""Resolution, identity and scope."""

from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitetrail.content.references.elements import refresh_target, srcset_urls
from sitetrail.detect.hosts import looks_like_host
from sitetrail.domain import Scope, identity, is_trap, resolve, web_url
from sitetrail.link_finder import LinkFinder
from sitetrail.model.settings import Settings
from sitetrail.network.pacing import delay_of
from sitetrail.storage import lists
from sitetrail.storage.names import folder_name

BASE = "https://example.com/docs/page?x=1"
pieces = st.sampled_from([*"/\\?#&=.%:@ \tab-é", "..", "%2e", "%7E", "%2F", "//", "http:", "https://", "utm_id="])
hrefs = st.lists(pieces, max_size=10).map("".join)
words = st.text("abcXYZ012-_~", min_size=1, max_size=5)


def scope(seed="https://example.com/", **settings):
    return Scope(Settings(seed=seed, **settings))


@pytest.mark.parametrize(
    ("href", "url"),
    [
        ("", BASE),
        ("?y=2#top", "https://example.com/docs/page?y=2"),
        (" ../a b\n", "https://example.com/a%20b"),
        ("\\a\\b", "https://example.com/a/b"),
        ("/a/%2e%2e/b", "https://example.com/b"),
        ("//BÜCHER.example:443", "https://xn--bcher-kva.example/"),
        ("http://user:secret@example.com/a@b", "http://example.com/a@b"),
        ("mailto:me@example.com", None),
        (" JavaScript:void(0)", None),
    ],
)
def test_resolution_is_a_browsers(href, url):
    assert resolve(href, BASE) == url


@given(hrefs)
def test_resolving_and_identity_are_idempotent(href):
    if url := web_url(href, BASE):
        assert resolve(url) == url
        assert identity(identity(url)) == identity(url)
        assert scope().clean(scope().clean(url)) == scope().clean(url)


@given(hrefs)
def test_a_url_survives_a_line_of_a_list(href):
    if url := web_url(href, BASE):
        assert lists.parse(url, scope()) == url


@given(hrefs, st.sampled_from([BASE, "https://example.com/docs/other", "http://example.com/?a=/b/"]))
def test_the_cache_of_links_changes_no_result(href, base):
    assert LinkFinder(base, None, "utf-8", scope()).absolute(href) == web_url(href, base)


@given(st.lists(st.tuples(words, words).map("=".join), min_size=1, max_size=5), st.randoms())
def test_the_order_of_parameters_makes_no_new_page(pairs, dice):
    shuffled = dice.sample(pairs, len(pairs))
    assert identity(f"https://a.test/?{'&'.join(pairs)}") == identity(f"https://a.test/?{'&'.join(shuffled)}")


@given(words)
def test_needless_escapes_make_no_new_page(word):
    assert identity("https://a.test/" + "".join(f"%{ord(letter):02x}" for letter in word)) == "https://a.test/" + word


@pytest.mark.parametrize("mark", "/?&=+")
def test_an_escaped_delimiter_is_another_page(mark):
    assert identity(f"https://a.test/a?b{mark}c") != identity(f"https://a.test/a?b{quote(mark, '')}c")


@pytest.mark.parametrize(
    ("url", "plain", "with_subdomains"),
    [
        ("http://www.example.com/a", True, True),
        ("https://docs.example.com/", False, True),
        ("https://example.com:8443/", False, False),
        ("https://notexample.com/", False, False),
        ("https://example.com.evil.test/", False, False),
    ],
)
def test_the_site(url, plain, with_subdomains):
    assert (url in scope(), url in scope(subdomains=True)) == (plain, with_subdomains)


def test_subdomains_stop_at_a_public_suffix():
    assert "https://other.gov.uk/" not in scope("https://www.gov.uk/", subdomains=True)


def test_prefixes_match_as_typed():
    assert scope(exclude=["/café"]).excludes("https://example.com/caf%c3%a9/menu")
    assert scope(exclude=["*.pdf"]).excludes("https://example.com/a/b.pdf")
    assert not scope(exclude=["/a"]).excludes("https://example.com/b/a")


@pytest.mark.parametrize("pattern", ["", " ", "#top", "/a#top", "https://other.example", "http://localhost*"])
def test_a_pattern_matches_no_more_than_it_spells_out(pattern):
    assert not scope(exclude=[pattern]).excludes("https://example.com/a")


def test_an_empty_include_keeps_nothing_out():
    assert scope(include=[""]).admits_path("https://example.com/a")


@pytest.mark.parametrize("pattern", ["https://example.com/a", "http://www.example.com/a", "http://localhost:8000/a"])
def test_a_pattern_may_be_a_full_url_of_the_site(pattern):
    site = scope(exclude=[pattern], from_="http://localhost:8000/")
    assert (site.excludes("https://example.com/a/1"), site.excludes("https://example.com/b")) == (True, False)


def test_a_full_url_as_a_pattern_applies_to_its_own_host():
    site = scope(exclude=["https://blog.example.com"], subdomains=True)
    assert (site.excludes("https://blog.example.com/a"), site.excludes("https://example.com/a")) == (True, False)


@pytest.mark.parametrize(
    ("path", "parent", "trapped"),
    [
        ("/a/b/a/b/a/b/a/b/a/", "/a/b/a/b/a/b/a/b/", True),
        ("/?p=1&p=1&p=1&p=1&p=1", "/?p=1&p=1&p=1&p=1", True),
        ("/1/1/1/1/1/", "/", False),
        ("/?q=" + "x" * 3000, "/", False),
        ("/?q=" + "x" * 3000, "/?q=" + "x" * 1500, True),
    ],
)
def test_traps_grow_from_their_page(path, parent, trapped):
    assert is_trap("https://a.test" + path, "https://a.test" + parent) == trapped


def test_hosts_and_folders():
    assert all(map(looks_like_host, ["example.com/docs", "localhost:8000", "10.0.0.1"]))
    assert not any(map(looks_like_host, ["results", "2024", "./example.com", "sites.txt"]))
    assert folder_name("http://[::1]:8000/") == "--1_8000"
    assert (delay_of(Settings("http://localhost/")), delay_of(Settings("https://example.com/"))) == (0, 0.3)


def test_a_query_is_sent_in_the_encoding_of_its_page():
    assert LinkFinder(BASE, None, "cp1252", scope()).absolute("/é?é") == "https://example.com/%C3%A9?%E9"


@pytest.mark.parametrize(
    ("srcset", "urls"),
    [
        ("a.png 1x, b.png 2x", ["a.png", "b.png"]),
        ("a.png, b.png 2x,c.png 3x", ["a.png", "b.png", "c.png"]),
        ("/w_100,h_50/a.png 100w", ["/w_100,h_50/a.png"]),
        (" , ", []),
    ],
)
def test_srcset(srcset, urls):
    assert list(srcset_urls(srcset)) == urls


@pytest.mark.parametrize("content", ["0; url=/a", "0;URL='/a'", '1.5, url = "/a"', "0 /a"])
def test_meta_refresh(content):
    assert refresh_target(content)[1] == "/a"
