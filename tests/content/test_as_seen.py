"""Our words and their order, held against Chromium's innerText and against our Markdown rendered back."""

from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser
from support.command import CHROMIUM, needs_chromium
from support.reading import markdown, read
from support.seen import rendered, shown_by, words_of_markdown

WORDS = [
    "tide",
    "é",
    "7",
    "1.",
    "2)",
    "-",
    "#",
    "*",
    "_",
    "`",
    "~",
    "~~~",
    "|",
    "!",
    "[",
    "]",
    "<",
    "&",
    '"',
    "出",
    ">",
]
TEXT = st.lists(st.sampled_from([*WORDS, " ", " ", "\n", "\xa0"]), min_size=1, max_size=3).map("".join).map(escape)
SPANS = ["<b>{}</b>", "<i>{}</i>", "<s>{}</s>", "<code>{}</code>", "<span>{}</span>", "<a href=/x>{}</a>", "{}<br>"]
SPANS += ["{}<span hidden>no</span>", "{}<!-- no -->", "{}<wbr>"]
BLOCKS = [
    "<div>{}</div>{}",
    "<blockquote>{}</blockquote><div>{}</div>",
    "<h2>{}</h2>{}",
    "<ul><li>{}</li><li>{}</li></ul>",
    "<ol><li value=7>a {}</li><ul><li>{}</li></ul></ol>",
    "<ul>{}<li>{}</li></ul>",
    "<dl><dt>{}</dt><dd>{}</dd></dl>",
    "<table><tr><td>{}<td>{}</table>",
    "<table><tr><th>a<th>{}<tr><td colspan=2>{}</table>",
    "<table><tr><td colspan=2><h3>a</h3><tr><td>{}<td>{}</table>",
    "<a href=/card><div>{}</div>{}</a>",
    "<details open><summary>{}</summary>{}</details>",
    "{}<hr>{}",
    "{}<pre>a\n  b</pre>{}",
]


@st.composite
def nested(draw, templates, innermost, depth):
    if depth == 0 or draw(st.integers(0, 3)) == 0:
        return draw(innermost)
    inner = nested(templates, innermost, depth - 1)
    return draw(st.sampled_from(templates)).format(draw(inner), draw(inner))


INLINE = nested([span + "{}" for span in SPANS] + ["{}" + span for span in SPANS], TEXT, 3)
PAGES = nested(BLOCKS, INLINE, 2)


@settings(max_examples=300)
@given(PAGES)
def test_markdown_rendered_back_has_the_words_of_the_text(html):
    assert words_of_markdown(markdown(html)) == read(html)["text"].split()


@pytest.fixture(scope="module")
def tab():
    playwright = pytest.importorskip("playwright.sync_api")
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM)
        yield browser.new_context(offline=True).new_page()
        browser.close()


@needs_chromium
@settings(max_examples=100)
@given(html=PAGES)
def test_the_text_has_the_words_that_chromium_shows(tab, html):
    assert read(html)["text"].split() == shown_by(tab, html).split()


@given(st.lists(st.lists(st.none() | st.integers(0, 12), min_size=1, max_size=4), min_size=1, max_size=3))
def test_each_item_is_rendered_with_the_number_that_it_had(lists):
    html, expected = "", []
    for values in lists:
        html += "<ol>" + "".join("<li>a" if value is None else f"<li value={value}>a" for value in values) + "</ol>"
        number = 0
        for value in values:
            number = number + 1 if value is None else value
            expected.append(number)
    shown = []
    for ordered in LexborHTMLParser(rendered(markdown(html))).css("ol"):
        start = int(ordered.attributes.get("start", 1))
        shown += range(start, start + len(ordered.css("li")))
    assert shown == expected
