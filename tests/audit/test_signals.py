"""What is noted of one page for search engines."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.reading import page_of

from sitetrail.audit.pagination import is_first_page, is_later_page
from sitetrail.audit.rules.hreflang import Validity, validity
from sitetrail.model.robots_tags import for_all_crawlers, has_expired, rules_for_google, says_noindex
from sitetrail.network.sitemap_formats import parse

NOW = datetime(2026, 6, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("lines", "is_noindex"),
    [
        (["noindex"], True),
        (["NONE"], True),
        (["noindex nofollow"], True),
        (["Googlebot: nofollow, noindex"], True),
        (["otherbot: nofollow", "noindex"], True),
        (["otherbot: index, googlebot: noindex"], True),
        (["max-snippet: 20, noindex"], True),
        (["unavailable_after: Friday, 25-Jun-99 15:00:00 GMT, noindex"], True),
        (["noindex max-snippet:20"], True),
        (["otherbot: nofollow, noindex"], False),
        (["Some SEO Spider: noindex"], False),
        (["googlebot-news: noindex"], False),
        (["max-image-preview: none"], False),
        (["googlebot: max-image-preview:none"], False),
        (["noimageindex, indexifembedded"], False),
    ],
)
def test_noindex_counts_if_it_is_for_google(lines, is_noindex):
    assert says_noindex(rules_for_google(lines)) is is_noindex


@pytest.mark.parametrize(
    ("date", "is_past"),
    [
        ("2020-09-21", True),
        ("2026-05-31T23:00:00Z", True),
        ("25 Jun 2010 15:00:00 PST", True),
        ("Friday, 25-Jun-10 15:00:00 GMT", True),
        ("Wed, 03 Dec 2025 13:09:53 GMT", True),
        ("25 Jun 2010", True),
        ("2026-05-31T23:00:00-05:00", False),
        ("25 Jun 2099 15:00:00 PST", False),
        ("soon", False),
    ],
)
def test_unavailable_after(date, is_past):
    assert has_expired(rules_for_google([f"googlebot: unavailable_after: {date}, noarchive"]), NOW) is is_past


@given(
    st.lists(st.text() | st.sampled_from(["unavailable_after:", "googlebot:", "noindex", ",", "1 Jan 99999", "+9999"]))
)
def test_any_header_can_be_read_and_another_crawlers_line_changes_nothing(pieces):
    line = " ".join(pieces)
    rules = rules_for_google([line])
    assert rules_for_google(["otherbot: noindex, none", line]) == rules
    assert "googlebot: " not in ("," + for_all_crawlers(rules))[:12]
    assert not has_expired(rules, NOW) or "unavailable_after" in line.lower()


def test_googlebots_nofollow_does_not_stop_this_crawler():
    outline = page_of('<meta name=googlebot content="noindex, nofollow">').outline
    assert (outline.noindex, outline.nofollow) == (True, False)


def test_the_head_ends_at_the_first_tag_of_a_body():
    outline = page_of(
        "<head><img src=p.gif alt><link rel=canonical href=/a><link rel=alternate hreflang=de href=/de>"
    ).outline
    assert outline.canonical is None
    assert (outline.signals.stray_canonical, outline.signals.has_stray_hreflang) == ("https://site.test/a", True)


def test_canonical_links_that_agree_are_one():
    outline = page_of("<link rel=canonical href=/a><link rel=canonical href=https://site.test/a#top>").outline
    assert (outline.canonical, outline.signals.rival_canonicals) == ("https://site.test/a", [])


def test_what_is_not_shown_is_no_second_title_or_heading():
    outline = page_of("<title>A</title><h1>A</h1><svg><title>Icon</title></svg><div hidden><h1>B</h1></div>").outline
    assert (outline.signals.titles, outline.signals.h1s) == (1, 1)


def test_a_logos_alt_text_is_its_heading():
    assert page_of('<h1><a href="/"> <img src=a.png alt="North  Pier"> </a></h1>').outline.h1 == "North Pier"
    assert page_of('<h1><a href="/"><svg aria-label="North Pier"><path/></svg></a></h1>').outline.h1 == "North Pier"
    assert page_of("<h1><svg><title>North Pier</title><path/></svg></h1>").outline.h1 == "North Pier"
    assert page_of('<h1><img src=a.png alt=""></h1>').outline.h1 == ""


def test_a_logo_counts_among_several_headings():
    outline = page_of("<h1><img src=a.png alt=Pier></h1><h1><img src=b.png alt=Icon>Fares</h1>").outline
    assert (outline.h1, outline.signals.h1s) == ("Fares", 2)


@pytest.mark.parametrize(
    ("html", "needs_alt"),
    [
        ("<img src=a.png>", True),
        ('<body style="display:none"><img src=a.png>', True),
        ('<p style="color:red"><img src=a.png style="display:block">', True),
        ('<img src=a.png style="DISPLAY: none">', False),
        ('<div style="top:0;visibility:hidden"><p><img src=a.png>', False),
        ("<div aria-hidden=true><img src=a.png>", False),
        ("<img src=a.png aria-labelledby=caption>", False),
        ("<div aria-hidden=TRUE><img src=a.png>", False),
        ("<img src=a.png width=1px height=1px>", False),
        ('<img src=a.png style="width:0; height: 0px !important">', False),
        ('<img src=a.png width=1 height=1 style="width:100px">', True),
        ('<img src=a.png style="border-width:0;line-height:0">', True),
    ],
)
def test_an_image_that_nobody_meets_needs_no_alt(html, needs_alt):
    assert page_of(html).outline.images_without_alt == (["https://site.test/docs/a.png"] if needs_alt else [])


def test_half_a_surrogate_pair_is_json_and_a_comma_too_many_is_not():
    page = page_of('<script type=application/ld+json>{"@type": "Article", "name": "\\ud83d\\ude00 \\ud83d"}</script>')
    assert (page.outline.json_ld_error, page.record.metadata["json_ld"][0]["name"]) == ("", "😀 \ufffd")
    assert page_of('<script type=application/ld+json>{"name": "\\ud83d",}</script>').outline.json_ld_error


def test_the_types_of_structured_data():
    graph = '{"@graph": [{"@type": ["Product", "Thing"], "offers": {"@type": "Offer"}}, 7, {"@type": {}}]}'
    html = f"<script type=application/ld+json>{graph}</script><p itemscope itemtype=https://schema.org/Recipe>"
    assert page_of(html).outline.signals.structured_data == ["Product", "Recipe", "Thing"]
    html = '<script type=application/ld+json>{"type": "Event"}</script>'
    html += '<div vocab="https://schema.org/" typeof=Book><p property=author typeof=Person></div>'
    assert page_of(html).outline.signals.structured_data == ["Book", "Event"]


def test_link_text_is_as_it_is_shown():
    gap = "\n" + " " * 300
    html = f"<a href=a>{gap}Walking{gap}boots</a><a href=b>{gap}<span><img src=l.png alt=Logo></span></a>"
    assert page_of(html + "<a href=c title=Close><i></i></a>").outline.texts() == ["Walking boots", "Logo", "Close"]


@pytest.mark.parametrize(
    "inner",
    [
        "Walking<br>boots",
        "<div><h3>Walking</h3><p>boots</p></div>",
        "<h3>Walking</h3>boots",
        "<b>W</b>alking boot<i>s</i>",
        "<svg><style>.a{}</style></svg>Walking boots",
    ],
)
def test_the_lines_of_a_link_stay_apart_and_its_words_whole(inner):
    assert page_of(f"<a href=a>{inner}</a><p>Next").outline.texts() == ["Walking boots"]


@pytest.mark.parametrize(
    ("wanted", "codes"),
    [
        (Validity.VALID, "en ja en-GB EN-gb zh-Hant zh-Hans-US uk x-default X-Default nb no"),
        (Validity.UNSUPPORTED, "es-419 fil"),
        (Validity.INVALID, "jp cn en-UK en_US en-EU GB eng english de-Xyzw en- x"),
    ],
)
def test_hreflang_codes(wanted, codes):
    assert {code: validity(code) for code in codes.split()} == dict.fromkeys(codes.split(), wanted)


def test_a_sitemaps_translations_belong_to_their_own_url():
    link = '<x:link rel="alternate" hreflang="{0}" href="/{0}"/>'.format
    entries = f"<url>{link('de')}<loc>/a</loc></url><url>{link('fr')}</url><url><loc>/b</loc></url>"
    assert parse([f'<urlset xmlns:x="x">{entries}</urlset>'.encode()]).hreflang == {"/a": [("de", "/de")]}


@pytest.mark.parametrize(
    ("later", "first"),
    [
        ("/blog/page/2/", "/blog/"),
        ("/blog/page/12", "/blog/page/1"),
        ("/blog/page2.html", "/blog/index.html"),
        ("/shop?page=3&sort=new", "/shop?sort=new"),
        ("/shop?sort=new&page=3", "/shop?sort=new"),
        ("/forum?start=20", "/forum?start=0"),
    ],
)
def test_later_pages_of_a_list(later, first):
    assert is_later_page("https://a.test" + later)
    assert is_first_page("https://a.test" + first, of="https://a.test" + later)
    assert not is_first_page("https://a.test/all", of="https://a.test" + later)


@pytest.mark.parametrize("path", ["/?p=2", "/?page_id=2", "/?page=1", "/?page=about", "/page/2/comments", "/homepage2"])
def test_what_only_looks_like_a_later_page(path):
    assert not is_later_page("https://a.test" + path)


@pytest.mark.parametrize("later", ["/blog/2/", "/blog/p3", "/blog?p=2", "/blog/?query-1-page=4", "/blog/index2.html"])
def test_a_bare_number_is_a_page_number_beside_the_same_address_without_it(later):
    assert is_first_page("https://a.test/blog/", of="https://a.test" + later)
    assert not is_first_page("https://a.test/all/", of="https://a.test" + later)


@pytest.mark.parametrize("other", ["/blog/1/", "/blog/2024/", "/blog?variant=2", "/blog/2/comments"])
def test_other_numbers_are_no_page_numbers(other):
    assert not is_first_page("https://a.test/blog/", of="https://a.test" + other)
