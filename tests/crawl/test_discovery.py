"""robots.txt and sitemaps."""

import gzip
import html

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.site import Answer, links, redirect, text, urlset

from sitetrail.network.sitemap_formats import MAX_URLS, parse

URLS = ["https://a.test/1", "https://a.test/2"]


def test_robots_rules_are_obeyed_until_the_user_says_not_to(serve, folder):
    rules = "\ufeffUser-agent: *\r\nDisallow: /\r\n\r\nUser-agent: SiteTrail\r\nDisallow: /a\r\nAllow: /a/open$\r\n"
    site = serve({"/": links("/a/open", "/a/open2", "/b"), "/robots.txt": redirect("/rules"), "/rules": text(rules)})
    folder.crawl(site)
    assert folder.skipped == {"/a/open2": "robots"} and "/a/open2" not in site.asked
    folder.resume("--ignore-robots")
    assert folder.skipped == {} and "/a/open2" in site.asked


def test_a_changed_robots_txt_brings_pages_back(serve, folder):
    site = serve({"/": links("/a"), "/a": "A", "/robots.txt": [text("User-agent: *\nDisallow: /a"), text("")]})
    folder.crawl(site)
    folder.resume()
    assert folder.statuses["/a"] == "200"


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_robots_txt_that_is_unavailable_allows_all(serve, folder, status):
    folder.crawl(serve({"/": "home", "/robots.txt": Answer("User-agent: *\nDisallow: /", status)}))
    assert folder.statuses == {"/": "200"}


def test_sitemap_urls_come_after_the_seeds_links(serve, folder):
    site = serve({"/": links("/a"), "/a": links("/deep"), "/deep": "", "/x": "", "/y": ""})
    site.pages |= {
        "/robots.txt": text(f"Sitemap: {site.origin}/index\nSitemap: {site.origin}/missing"),
        "/index": urlset(
            site.origin + "/one", site.origin + "/two", site.origin + "/index", root="sitemapindex", item="sitemap"
        ),
        "/one": Answer(gzip.compress(urlset(site.origin + "/y", "https://elsewhere.example/").encode()), wait=0.2),
        "/two": text(f"{site.origin}/x\n{site.origin}/a\n"),
    }
    assert "/missing: 404" in folder.crawl(site).said
    found = [(url, record["depth"], record["source"]) for url, record in folder.records.items()]
    assert found[1:] == [("/a", 1, "link"), ("/y", 1, "sitemap"), ("/x", 1, "sitemap"), ("/deep", 2, "link")]


@pytest.mark.parametrize(
    ("arguments", "crawled"),
    [
        ([], ["/", "/linked", "/listed"]),
        (["--discover", "links"], ["/", "/linked"]),
        (["--discover", "sitemaps"], ["/", "/listed"]),
        (["--sitemap", "/own"], ["/", "/linked", "/chosen"]),
    ],
)
def test_where_urls_come_from(serve, folder, arguments, crawled):
    site = serve({"/": links("/linked")})
    site.pages |= {"/sitemap.xml": urlset(site.origin + "/listed"), "/own": urlset(site.origin + "/chosen")}
    folder.crawl(site, *arguments)
    assert folder.lines("crawled.txt") == crawled


@pytest.mark.parametrize(
    "body",
    [
        b"\xef\xbb\xbf\n  " + urlset(*URLS).encode(),
        urlset(*URLS).encode("utf-16"),
        urlset(*(f"\n <![CDATA[{url}]]> " for url in URLS)).encode(),
        urlset(*URLS).replace("</url>", "<i:image><i:loc>https://a.test/i.png</i:loc></i:image></url>").encode(),
        gzip.compress("\r\n\r\n ".join(URLS).encode("utf-8-sig")),
        "<rss><channel><link>/</link><item><link>{}</link></item><item><link>{}</link></item></channel></rss>".format(
            *URLS
        ).encode(),
        '<feed><link href="/"/><entry><link href="{}"/></entry><entry><link href="{}"/></entry></feed>'.format(
            *URLS
        ).encode(),
    ],
    ids=["padded", "utf-16", "cdata", "images", "gzipped list", "rss", "atom"],
)
def test_sitemaps_as_they_come(body):
    sitemap = parse([body[:30], body[30:]])
    assert (sitemap.pages, sitemap.error) == (URLS, "")


@pytest.mark.parametrize(
    ("body", "pages", "error"),
    [
        (urlset(*URLS).encode()[:-30], 1, "bad XML"),
        (b'<!DOCTYPE a [<!ENTITY b "c">]><urlset><url><loc>&b;</loc></url></urlset>', 0, "entities"),
        (b"<!doctype html><p>Not found", 0, "not a sitemap"),
        (b"Not found <meta", 0, "not a sitemap"),
        (urlset(*range(MAX_URLS + 1)).encode(), MAX_URLS, "more than 50,000"),
        (gzip.compress(b"<urlset>" + b" " * 60_000_000, 1), 0, "larger than 50 MB"),
    ],
    ids=["cut", "entities", "html", "text", "too many", "too large"],
)
def test_a_bad_sitemap_gives_what_it_can(body, pages, error):
    sitemap = parse([body])
    assert len(sitemap.pages) == pages and error in sitemap.error


pieces_of_a_url = st.sampled_from(["a", "é", "/", "?", "=", "&b", "&copy=", "&#", "%20", "'"])
locations = st.lists(st.lists(pieces_of_a_url, max_size=6).map(lambda p: "https://a.test/" + "".join(p)), min_size=1)
WRITERS = [
    lambda urls: urlset(*urls),  # with each & bare
    lambda urls: urlset(*map(html.escape, urls)),
    lambda urls: urlset(*(f"\n  <![CDATA[{url}]]>" for url in urls)),
    "\r\n".join,
]


@given(locations, st.sampled_from(WRITERS), st.sampled_from([bytes, gzip.compress]), st.integers(2, 200))
def test_every_url_is_read_however_the_sitemap_is_written_and_cut_into_chunks(urls, write, pack, size):
    body = pack(write(urls).encode())
    sitemap = parse(body[start : start + size] for start in range(0, len(body), size))
    assert (sitemap.pages, sitemap.error) == (urls, "")


@given(locations, st.sampled_from([bytes, gzip.compress]), st.floats(0, 0.99))
def test_a_sitemap_that_is_cut_short_says_so_and_invents_no_url(urls, pack, share):
    body = pack(urlset(*map(html.escape, urls)).encode())
    sitemap = parse([body[: int(len(body) * share)]])
    assert sitemap.error and sitemap.pages == urls[: len(sitemap.pages)]


@pytest.mark.parametrize("options", [[], ["--discover", "links"]])
def test_a_sitemap_as_the_seed_gives_its_pages(serve, folder, options):
    site = serve({"/a": links("/b"), "/b": "B"})
    site.pages["/maps/pages.xml"] = Answer(urlset(site.url + "a"), type="application/xml")
    folder.crawl(site, "--max-pages", 1, *options, seed="/maps/pages.xml")
    folder.resume()
    assert list(folder.content) == ["/a", "/b"]


@pytest.mark.parametrize("coding", ["none", "utf-8"])
def test_a_packed_sitemap_is_read_though_its_content_encoding_names_no_coding(serve, folder, coding):
    site = serve({"/": "Home", "/unlinked": "Only the sitemap names this."})
    packed = gzip.compress(urlset(site.origin + "/unlinked").encode())
    site.pages["/map.xml.gz"] = Answer(packed, type="application/gzip", headers={"Content-Encoding": coding})
    folder.crawl(site, "--sitemap", "/map.xml.gz")
    assert folder.lines("crawled.txt") == ["/", "/unlinked"]
