"""Which parts of a page are the site's frame: what must go, and what only looks like it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.reading import PROSE, read_site
from support.site import links, prose

MENU = f"<div class=top>Kilns of the world {links('/a', '/b', '/c')}</div>"
FOOT = "<div class=end>Fired with care in Stoke.</div>"


def page(n, *, before=MENU, text="", beside="", after=FOOT, head=""):
    return (
        f"<title>Topic {n} | Kilns</title>{head}{before}"
        f"<div class=page><h1>Topic {n}</h1>{prose(n)}{prose(-n - 1)}{text}</div>{beside}{after}"
    )


def own_lines(n):
    return [f"Topic {n}", prose(n)[3:-4], prose(-n - 1)[3:-4]]


def texts(pages):
    return [record["text"].splitlines() for record in read_site(pages)]


@pytest.mark.parametrize("count", [3, 11, 12, 30])
def test_the_first_page_is_treated_like_the_last(count):
    records = read_site([page(n) for n in range(count)])
    assert [record["text"].splitlines() for record in records] == [own_lines(n) for n in range(count)]
    assert {record["share_kept"] for record in records} == {1}


@pytest.mark.parametrize(
    "parts",
    [
        {"before": "<div class=way><a href=/>Home</a> > <a href=/{n}/up>Shelf {n}</a> > Topic {n}</div>"},
        {"before": "<table><tr><td><a href=/{n}/a>Glaze {n}</a><td><a href=/{n}/b>Clay {n}</a></table>"},
        {"before": "<h1>Kilns</h1><a href=/><img src=/logo.png alt=Logo></a>", "head": ""},
        {"beside": "<div class=col><b>Auf dieser Seite</b> <a href=#x>Part {n}</a></div>"},
        {"text": "<div class=x>Next: <a href=/{n}/a>Glaze {n}</a>, Previous: <a href=/{n}/b>Clay {n}</a></div>"},
        {"text": "<p>Last updated on {n} March 2031</p>"},
        {"text": "<button>Copy</button>"},
        {"after": "<p>Made by hand, and <a href=/terms>free to copy</a>.</p>"},
    ],
    ids=["breadcrumb", "nameless pager", "site's name", "sidebar", "pager in text", "date", "button", "last line"],
)
def test_what_is_frame(parts):
    pages = [page(n, **{name: html.format(n=n) for name, html in parts.items()}) for n in range(14)]
    found = texts(pages)
    if "<h1>" in parts.get("before", ""):  # the <title> does not begin with that
        assert all("Logo" not in record["markdown"] for record in read_site(pages, markdown=True))
    assert found == [own_lines(n) for n in range(14)]


@pytest.mark.parametrize(
    "text",
    [
        "<h2>Parameters</h2><dl><dt>Kept<dd>None.</dl>",
        "<p class=since>Kept since 2.0</p>",
        "<div class='admonition note'><p>Kept: this is <a href=/old>deprecated</a>.</p></div>",
        "<p>Generated from this file:</p><ul><li><a href=/src>Kept.cpp</a></ul>",
        "<p class=children>Kept: <a href=/{n}/a>Glaze number {n}</a>, <a href=/{n}/b>Clay number {n}</a></p>",
        "<div class=sidebar><p>Kept, an aside by the author of page {n}.</p></div>",
        "<div class=toc><a href=/{n}/a>Kept {n}</a></div>",
        "<div class=price>Kept $89</div>",
        "<p>Next, heat it. Previous firings are <a href=/log>Kept</a> in log {n}.</p>",
    ],
)
def test_what_only_looks_like_frame(text):
    assert all("Kept" in " ".join(lines) for lines in texts([page(n, text=text.format(n=n)) for n in range(14)]))


def test_an_index_keeps_its_links_and_variants_keep_their_description():
    def site(html):
        return [f"<title>T{n}</title>{MENU}<h1>T{n}</h1><div class=x>{html.format(n=n)}</div>{FOOT}" for n in range(14)]

    assert texts(site("All our glazes <a href=/{n}>Glaze {n}</a>"))[5] == ["T5", "All our glazes Glaze 5"]
    assert texts(site(PROSE * 3))[5] == ["T5", (PROSE * 3).strip()]


def test_each_template_has_its_own_frame():
    shop = {"before": "<div class=top>Your basket is empty</div>", "after": "<div class=end>Ships in two days.</div>"}
    pages = [page(n) if n < 14 or n % 2 else page(n, **shop) for n in range(40)]
    assert texts(pages) == [own_lines(n) for n in range(40)]


def test_a_page_that_has_its_own_text_in_the_frames_place_keeps_it():
    pages = [page(n) for n in range(14)] + [page(14, after=f"<div class=end>{PROSE * 2}</div>")]
    assert texts(pages)[-1] == [*own_lines(14), (PROSE * 2).strip()]


def test_what_is_outside_the_main_element_is_frame_if_that_has_the_title():
    basket = "<div class=drawer>{}</div>"
    inside = [
        f"<title>T{n}</title>{basket.format(prose(-n - 1))}<main><h1>T{n}</h1>{prose(n)}</main>" for n in range(4)
    ]
    assert texts(inside)[2] == ["T2", prose(2)[3:-4]]
    outside = [f"<title>T{n}</title><h1>T{n}</h1>{prose(-n - 1)}<main>{prose(n)}</main>" for n in range(4)]
    assert texts(outside)[2] == ["T2", prose(-3)[3:-4], prose(2)[3:-4]]


def test_own_text_outside_the_main_element_counts_as_lost_and_links_do_not():
    def site(outside):
        return [f"<title>T{n}</title><main><h1>T{n}</h1>{prose(n)}</main>{outside(n)}{FOOT}" for n in range(4)]

    def specifications(n):
        return f"<div class=more>{''.join(prose((n, k)) for k in range(5))}</div>"

    def other_topics(n):
        return f"<div class=more>{''.join(f'<a href=/{n}/{k}>{prose((n, k))[3:-4]}</a>' for k in range(5))}</div>"

    assert all(0.1 < record["share_kept"] < 0.3 for record in read_site(site(specifications)))
    assert {record["share_kept"] for record in read_site(site(other_topics))} == {1}
    assert {record["share_kept"] for record in read_site(site(lambda n: f"<!-- {PROSE * 3} -->"))} == {1}


def test_copies_of_a_page_teach_nothing():
    note = {"beside": "<div class=erratum>The second table is wrong.</div>"}
    assert "The second table is wrong." in texts([page(0, **note)] * 12 + [page(n) for n in range(1, 14)])[0]


def test_the_model_takes_the_comments_from_an_article_and_the_record_says_so():
    def post(n):
        comments = "".join(f"<div class=comment><b>Reader {n}{k}</b>{prose((n, k))}</div>" for k in range(3))
        text = f"<p>{PROSE * 3}Day {n}.</p>" * 3
        head = '<meta property="og:type" content="article">'
        return page(n, head=head, text=text, beside=f"<div id=comments>{comments}</div>")

    for n, record in enumerate(read_site([post(n) for n in range(14)])):
        assert record["text"].splitlines() == own_lines(n) + [f"{PROSE * 3}Day {n}."] * 3
        assert 0.6 < record["share_kept"] < 0.9


PRODUCT = '<script type="application/ld+json">{"@type": "Product"}</script>'
THREAD = '<script type="application/ld+json">{"@type": "DiscussionForumPosting"}</script>'


def cards(n, card="<div class=tile><a href=/{n}/{k}><img src=/{k}.png>Pot {n}{k}</a><div>{k}9,00 €</div></div>"):
    return "".join(card.format(n=n, k=k) for k in range(1, 6))


def busy_page(n, *, head="", price="", more=""):
    """Its filters stand within its text, where repetition alone would keep them."""
    colours = "".join(f"<li class=facet><a href=?c={k}>Colour {k} ({n + k})</a>" for k in range(12))
    filters = f"<div class='filter dropdown'><ul>{colours}</ul></div>"
    description = f"<p>{PROSE * 3}Day {n}.</p>" * 3
    return (
        f"<title>Topic {n} | Kilns</title>{head}{MENU}<main><h1>Topic {n}</h1><div>{price}</div>"
        f"{filters}<div class=description>{description}</div>{more}</main>{FOOT}"
    )


@pytest.mark.parametrize(
    "parts",
    [{"head": PRODUCT, "price": "$89.00"}, {"head": THREAD, "more": "<pre>fire --cone 6</pre>"}, {"more": cards(0)}],
    ids=["product", "thread", "cards"],
)
def test_a_shop_or_a_thread_loses_its_filters_and_keeps_its_title_price_and_code(parts):
    for n, lines in enumerate(texts([busy_page(n, **parts) for n in range(14)])):
        assert lines[0] == f"Topic {n}"
        assert lines.count(f"{PROSE * 3}Day {n}.") == 3
        assert not any("Colour" in line or "Stoke" in line for line in lines)
        assert ("$89.00" in lines) == ("price" in parts)
        assert ("fire --cone 6" in lines) == (parts.get("head") == THREAD)


@pytest.mark.parametrize(
    "parts",
    [
        {"head": PRODUCT},
        {"head": PRODUCT, "price": "$89.00", "more": "<pre>kiln --on</pre>"},
        {"price": "$89.00"},
        {"more": f"<table>{cards(0, '<tr><td><img src=/{k}.png><td><a href=/{k}>Plan {k}</a><td>$19.00')}</table>"},
        {"more": cards(0, "<div><img src=/{k}.png><a href=/{k}>Argument</a> ${k}</div>")},
    ],
    ids=["no price", "a product's manual", "only a price", "price list", "shell arguments"],
)
def test_what_only_looks_like_a_shop_stays_whole(parts):
    for n, lines in enumerate(texts([busy_page(n, **parts) for n in range(14)])):
        assert f"Colour 3 ({n + 3})" in lines


def test_cards_in_the_frame_make_no_shop():
    pages = [busy_page(n).replace(MENU, f"{MENU}<div class=offers>{cards(0)}</div>") for n in range(14)]
    lines = texts(pages)[0]
    assert lines[:2] == ["Topic 0", "Colour 0 (0)"]


wrappers = st.lists(st.sampled_from(["div", "div class=a", "main", "section", "center", "font", "x-y"]), max_size=4)


@given(outer=wrappers, inner=wrappers, paragraphs=st.integers(1, 20))
def test_a_pages_own_paragraphs_stay_however_it_is_nested(outer, inner, paragraphs):
    def wrapped(tags, html):
        return "".join(f"<{tag}>" for tag in tags) + html + "".join(f"</{tag.split()[0]}>" for tag in tags[::-1])

    own = [[prose((n, k)) for k in range(paragraphs)] for n in range(4)]
    pages = [
        f"<title>T{n}</title>" + wrapped(outer, f"{MENU}<h1>T{n}</h1>{wrapped(inner, ''.join(own[n]))}") + FOOT
        for n in range(4)
    ]
    assert texts(pages) == [[f"T{n}", *(paragraph[3:-4] for paragraph in own[n])] for n in range(4)]
