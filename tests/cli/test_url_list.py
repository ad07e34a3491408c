"""--urls: a list from a sitemap, an analytics export or a spreadsheet."""

import csv
import gzip
import io
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.site import links, urlset

from sitetrail.domain import Scope
from sitetrail.jobs.url_list import read_urls
from sitetrail.model.errors import UsageError
from sitetrail.model.settings import Settings

SITE = "https://example.com"


def read(folder, content):
    (folder / "urls").write_bytes(content if isinstance(content, bytes) else content.encode())
    return [url.removeprefix(SITE) for url in read_urls(folder / "urls", Scope(Settings(seed=SITE + "/")))]


FILES = {
    "a list": f"{SITE}/a\r\n\r\n# a comment\r\n  {SITE}/b#top  \r\n",
    "paths and bare hosts": "/a\nexample.com/b\n",
    "a list in quotes": f'"{SITE}/a",\n"{SITE}/b"\n',
    "a list with reasons": f"{SITE}/a\t404\n{SITE}/b\trobots\n",
    "a list with bullets": f"Pages to check:\n- {SITE}/a\n- {SITE}/b\n",
    "tracking parameters": f"{SITE}/a?utm_source=x\n{SITE}/b\n",
    "analytics": '# ----\n# All users\n# ----\n\nPage path,Views\n/a,"1,200"\n/b,7\n(not set),3\n,1210\n',
    "words beside it": f"{SITE}/a,Apples\n{SITE}/b,Bananas\n",
    "a short row": f"URL,Title\n{SITE}/a,Apples\n{SITE}/b\n",
    "a later column": f"Rank;Referrer;Page\n1;https://other.example/;{SITE}/a\n2;;{SITE}/b\n",
    "the first of two columns": f"URL,Found_On\n{SITE}/a,{SITE}/\n{SITE}/b,{SITE}/\n",
    "Excel's hint": f"sep=;\nURL;Rate\n{SITE}/a;0,5\n{SITE}/b;0,25\n",
    "UTF-16": f"URL\tViews\n{SITE}/a\t1\n{SITE}/b\t2\n".encode("utf-16"),
    "a sitemap": urlset(f"{SITE}/a", f"{SITE}/b"),
    "a sitemap without a declaration": "<urlset>\n<url>\n<loc>/a</loc></url><url><loc>/b</loc></url></urlset>",
    "a packed sitemap": gzip.compress(urlset(f"{SITE}/a", f"{SITE}/b").encode(), mtime=0),
}


@pytest.mark.parametrize("name", FILES)
def test_files_as_people_have_them(tmp_path, name):
    assert read(tmp_path, FILES[name]) == ["/a", "/b"]


@pytest.mark.parametrize(
    "paths",
    [["/a,b", "/c"], ["/map/@52.5,13.4", "/c"], ["/a;b=1", "/c?d=e|f"], ["/wiki/A,_B"], ["/a,1.html", "/b,2.html"]],
)
def test_an_address_of_a_plain_list_may_hold_a_separator(tmp_path, paths):
    assert read(tmp_path, "".join(f"{SITE}{path}\n" for path in paths)) == paths


@pytest.mark.parametrize("line", ["/cafe\u0301\n", "1,/cafe\u0301\n"])
def test_accents_are_composed(tmp_path, line):
    assert read(tmp_path, line) == ["/caf%C3%A9"]


@given(
    st.lists(st.from_regex(r"/[a-z]{1,3}([,;][a-z])?", fullmatch=True), min_size=1, max_size=5),
    st.permutations(["Title", "Views", "Page"]),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_the_column_is_found_in_any_table(tmp_path, paths, header, separator, encoding):
    text = io.StringIO()
    writer = csv.DictWriter(text, header, delimiter=separator)
    writer.writeheader()
    writer.writerows({"Title": "Apples, red; and more", "Views": 12, "Page": SITE + path} for path in paths)
    assert read(tmp_path, text.getvalue().encode(encoding)) == paths


@given(st.lists(st.sampled_from([*'/,;"\n\t#?% \0é<', "a", "<loc>", "<?xml", SITE, "//", "http://"])).map("".join))
def test_any_text_gives_urls_of_the_site_or_is_refused(tmp_path, text):
    with suppress(UsageError):
        assert all(url.startswith(("/", "http://example.com/")) for url in read(tmp_path, text))


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("", "holds no URL of https://example.com/"),
        ("URL,Views\nhttps://other.example/a,1\n", r"only of other.example \(1\)"),
        ("Views,URL\n1,https://other.example/a\n", r"only of other.example \(1\)"),
        (urlset(f"{SITE}/a", f"{SITE}/b")[:-20], "cannot be read as a sitemap"),
        (b"PK\3\4", "is a workbook"),
        (urlset(f"{SITE}/posts.xml", root="sitemapindex", item="sitemap"), "lists other sitemaps"),
    ],
)
def test_a_file_of_no_use_is_refused_with_the_cause(tmp_path, content, says):
    with pytest.raises(UsageError, match=says):
        read(tmp_path, content)


def test_at_depth_0_only_the_list_is_fetched_and_the_rest_is_named(serve, folder, tmp_path):
    site = serve({"/": links("/linked"), "/a": links("/linked"), "/b": "B", "/linked": "Linked"})
    (tmp_path / "urls.txt").write_text(f"{site.url}a\n/b\n/b\n/gone\nhttps://other.example/c\nnot an address\n")
    done = folder.crawl(site, "--urls", "urls.txt", "--max-depth", 0)
    assert sorted(site.asked) == ["/", "/a", "/b", "/gone"] and folder.statuses["/gone"] == "404"
    assert "1 URL of other sites, which are left out: other.example (1)" in done.said
    assert "1 line with no URL, such as line 6" in done.said


def test_a_list_adds_to_a_finished_crawl_and_requests_no_action(serve, folder, tmp_path):
    site = serve({"/": "Home", "/unlinked": links("/deeper"), "/deeper": "Deeper"})
    folder.crawl(site)
    (tmp_path / "urls.txt").write_text("/unlinked\n/?add-to-cart=1\n")
    folder.resume("--urls", "urls.txt")
    assert [folder.records[path]["depth"] for path in ("/unlinked", "/deeper")] == [0, 1]
    assert folder.skipped == {"/?add-to-cart=1": "action"}


def test_a_missing_list_starts_nothing(serve, folder):
    site = serve({"/": "Home"})
    assert "--urls: there is no file typo.txt" in folder.crawl(site, "--urls", "typo.txt", code=2).said
    assert site.requests == []
