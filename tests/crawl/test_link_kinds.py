"""Every kind of link is checked, and what only looks broken is not reported."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.reading import PROSE, page_of, read
from support.site import Answer, links, text
from tinycss2.serializer import serialize_string_value, serialize_url

from sitetrail.content.references.css import css_references


def css(body):
    return Answer(body, type="text/css")


def referred_to(html):
    outline = page_of(html).outline
    urls = [*outline.links(), *(url for urls in outline.assets.values() for url in urls)]
    return sorted(url.removeprefix("https://site.test/") for url in urls)


@pytest.mark.parametrize(
    "html",
    [
        "<link rel=canonical href=/x.y>",
        "<link rel=alternate hreflang=mi href=/x.y>",
        "<link rel=alternate type=application/atom+xml href=/x.y>",
        "<meta property=og:image content=/x.y>",
        "<meta name=twitter:image content=https://site.test/x.y>",
        "<img data-src=/x.y>",
        '<img src="data:," data-lazy-srcset="/x.y 2x">',
        "<video data-poster=/x.y></video>",
        "<div data-bg=/x.y></div>",
        "<noscript><img src=/x.y></noscript>",
        "<svg><a xlink:href=/x.y><text>a</text></a></svg>",
        "<svg><use href=/x.y#icon /></svg>",
        "<svg><image xlink:href=/x.y /></svg>",
        "<style>@import '/x.y' print;</style>",
        "<p style='background: URL(&quot;/x.y&quot;)'>",
    ],
)
def test_a_reference(html):
    assert referred_to(html) == ["x.y"]


@pytest.mark.parametrize(
    "html",
    [
        "<link rel=dns-prefetch href=//cdn.test>",
        "<meta property=og:image:width content=1200>",
        '<img data-src="/photo_{width}.jpg" data-lazy=true>',
        "<div data-bg=dark></div>",
        "<svg><use href=#icon /><rect style='fill: url(#shade)' /></svg>",
        "<pre>a { background: url(/x.y) }</pre>",
        "<template><img src=/x.y></template>",
    ],
)
def test_what_only_looks_like_one(html):
    assert referred_to(html) == []


@pytest.mark.parametrize(
    ("sheet", "found"),
    [
        (r"a{b:url( 'x (1).png' ), url(y\).png)}", ["x (1).png", "y).png"]),
        ('a{b:-webkit-image-set("x.avif" type("image/avif") 1x, url(y.png) 2x)}', ["x.avif", "y.png"]),
        ('@font-face{src:local("Serif"),url(x.woff2) format("woff2")}', ["x.woff2"]),
        ("@import url(x.css) layer(base);@media print{a{b:url(y;1.png)}}", ["x.css", "y;1.png"]),
        ("""/* url(x) */ a::after{content:"url(y)"} a[b='url(z)']{c:curl(w)}""", []),
        ("@namespace svg url(http://www.w3.org/2000/svg);@supports (mask:url(x)){}", []),
        ("""a{b:url("data:image/svg+xml,<a fill='url(%23g)'/>")}""", []),
    ],
)
def test_css(sheet, found):
    assert [href for href, _ in css_references(sheet)] == found


NAMES = st.text("ab/.;{}()'\"\\ *@é", min_size=1, max_size=8)
DECOYS = st.sampled_from(["", "/* url(no) ' */", 'content:"url(no);}";', r"content:'\'';", "width:calc((1px)/2);"])


@given(st.lists(st.tuples(DECOYS, NAMES, st.booleans()), max_size=5))
def test_css_gives_back_the_addresses_that_were_written(rules):
    def spelled(name, is_quoted):
        return f'"{serialize_string_value(name)}"' if is_quoted else serialize_url(name)

    sheet = "".join(f"a{{{decoy}b:url({spelled(name, is_quoted)})}}" for decoy, name, is_quoted in rules)
    assert [href for href, _ in css_references(sheet)] == [name for _, name, _ in rules]


@given(st.lists(st.sampled_from([*"(){};'\"\n ", "url(", "image-set(", "@import", "/*", "*/", "x"])).map("".join))
def test_broken_css_gives_no_address_that_it_does_not_hold(sheet):
    assert [href for href, _ in css_references(sheet) if href not in sheet] == []


def test_what_a_sheet_names_is_found_on_that_sheet(serve, folder):
    sheets = {"/css/a": css("@import 'more/b'; p{x:url(one)}"), "/css/more/b": css("@import '../a'; p{x:url(two)}")}
    folder.crawl(serve({"/": "<link rel=stylesheet href=/css/a>", **sheets}), "--check", code=1)
    assert folder.broken == [("/css/one", "404", "/css/a"), ("/css/more/two", "404", "/css/more/b")]


def test_other_languages_are_crawled(serve, folder):
    site = serve({"/": "<link rel=alternate hreflang=mi href=/mi/>", "/mi/": links("ngaro")})
    folder.crawl(site, "--check", code=1)
    assert folder.broken == [("/mi/ngaro", "404", "/mi/")]


@pytest.mark.parametrize("words", ["Nothing found", "Seite nicht gefunden", "ページが見つかりません"])
def test_a_soft_404_is_broken(serve, folder, words):
    article = f"<title>What error 404 means</title><p>{PROSE * 4}</p>"
    site = serve({"/": links("/shop/retired", "/shop/errors"), "/shop/errors": article})
    site.fallback = lambda request: f"<title>{words}</title><h1>{words}: {request.target}</h1>{links('/')}"
    folder.crawl(site, "--check", code=1)
    assert folder.broken == [("/shop/retired", "SOFT_404", "/")]
    assert len(site.asked) == 4


def test_a_page_that_says_not_found_is_fine_where_made_up_addresses_get_404(serve, folder):
    folder.crawl(serve({"/": links("/song"), "/song": "<h1>Not found</h1>"}), "--check")
    assert folder.broken == []


def test_without_suspicion_no_address_is_made_up(serve, folder):
    site = serve({"/": links("/any")})
    site.fallback = "<h1>Lost and found</h1>"
    folder.crawl(site, "--check")
    assert site.asked == ["/", "/any"]


def hidden(address, key=0x5C):
    return bytes([key, *(byte ^ key for byte in address.encode())]).hex()


def test_hidden_emails_are_shown_and_not_checked(serve, folder):
    path, code = "/cdn-cgi/l/email-protection", hidden("zoë@kiln.test")
    page = f"""<p>Ask <a href="{path}" class=__cf_email__ data-cfemail={code}>[email&#160;protected]</a>
        or <a href="{path}#{code}">the desk</a></p>"""
    site = serve({"/": page})
    folder.crawl(site, "--check", "--markdown")
    assert folder.records["/"]["text"] == "Ask zoë@kiln.test or the desk"
    assert "[the desk](mailto:zoë@kiln.test)" in folder.records["/"]["markdown"]
    assert site.asked == ["/"]


def test_a_damaged_email_code_keeps_its_text():
    assert read("<a href=/cdn-cgi/l/email-protection data-cfemail=zz>[email]</a>")["text"] == "[email]"


def test_a_scripts_state_is_no_missing_anchor(serve, folder):
    states, anchors = ["#tab=2&sort=up", "#!inbox", "#12/51.5/-0.1", "#L3-L9"], ["#step-2", "#a.b", "#operator=="]
    folder.crawl(serve({"/": PROSE + links(*states, *anchors)}), "--check", code=1)
    assert [row[0] for row in folder.broken] == ["/" + anchor for anchor in anchors]


def test_another_hosts_challenge_is_unverified(serve, folder):
    challenges = {f"/{status}": Answer("<title>Just a moment...</title>", status) for status in (400, 503)}
    challenges["/marked"] = Answer("", 404, headers={"cf-mitigated": "challenge"})
    other = serve(challenges | {"/down": Answer("<title>Database error</title>", 503)})
    site = serve({"/": links(*(other.origin + path for path in other.pages))})
    said = folder.crawl(site, "--check", "--retries", 0, code=1).said
    assert folder.broken == [(other.origin + "/down", "503", "/")]
    assert "3 links unverified" in said


def test_only_the_sites_own_assets_get_a_referer(serve, folder):
    other = serve({"/far": text("")})
    site = serve({"/": f"<img src=/near><img src={other.url}far><link rel=stylesheet href=/css>"})
    site.pages |= {"/near": text(""), "/css": css("a{b:url(font)}"), "/font": text("")}
    folder.crawl(site, "--check")
    referers = [site.request(path).headers["Referer"] for path in ("/near", "/css", "/font")]
    assert referers == [site.url, site.url, site.url + "css"]
    assert other.request("/far").headers["Referer"] is None
