"""From the characters of a PDF to paragraphs and headings."""

import re
import textwrap
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.pdf import ENCRYPTION, PICTURE, Bookmark, column, pdf
from support.reading import COMMONMARK

from sitetrail.content.documents.pdf.reader import convert
from sitetrail.content.download import Download
from sitetrail.model.outcomes import Fault, Reason, UnreadableDocument

TIDES = (
    "The tide comes in twice a day, and the ferry leaves the harbour only while there is water enough over the bar. "
    "On the days after a full moon it can sail an hour earlier, and then it calls at the island too."
)
WINDS = (
    "A wind from the west holds the water back in the bay, so that the ebb may come much later than the tables say. "
    "The master decides on the morning of each crossing whether it is safe to go."
)
FIRST_WORDS = ["Gulls", "Seals", "Terns", "Crabs", "Eels", "Skuas"]


def wrapped(text, width=70):
    return textwrap.wrap(text, width)


def read(*pages, **details):
    return convert(Download("https://site.test/a.pdf", pdf(*pages, **details)))


def blocks(*pages, **details):
    return read(*pages, **details).markdown.strip().split("\n\n")


def body(number):
    return f"{FIRST_WORDS[number]} wait here. {TIDES}"


def test_lines_are_joined_and_paragraphs_are_not():
    assert blocks(column(*wrapped(TIDES), "", *wrapped(WINDS))) == [TIDES, WINDS]
    assert blocks(column(*wrapped(TIDES, 80), *wrapped(WINDS, 80))) == [TIDES, WINDS]  # the first ends in a short line


def test_double_spacing_is_told_from_paragraphs_of_one_line():
    assert blocks(column(*(part for line in wrapped(TIDES) for part in (line, "")))) == [TIDES]
    sentences = ["Every ferry has life jackets on board.", "Dogs go free on all of our crossings."]
    assert blocks(column(sentences[0], "", sentences[1])) == sentences


def test_short_lines_stay_apart():
    assert blocks(column("Harbour Office", "Quay Street 4", "Seaton")) == ["Harbour Office", "Quay Street 4", "Seaton"]


def test_a_paragraph_goes_on_in_the_next_column_and_on_the_next_page():
    lines = wrapped(TIDES, 40)
    first = column(*lines[:2], y=300) + column(*lines[2:4], x=320, y=500)
    found = read(first, column(*lines[4:], "", *wrapped(WINDS, 40)))
    assert found.markdown == f"{TIDES}\n\n{WINDS}\n"
    assert found.markdown[found.page_starts[1] :].startswith(lines[4])


def test_a_hyphen_goes_unless_it_belongs_to_the_word():
    lines = ["A well-known ferry leaves from the old stone har-", "bour each morning, and it is run by a very well-"]
    lines += ["known master, who learned his trade in the Anglo-", "Saxon way."]
    assert re.findall(r"har\S+|well\S+|Anglo\S+", blocks(column(*lines))[0]) == [
        "well-known",
        "harbour",
        "well-known",
        "Anglo-Saxon",
    ]


def test_spaces_are_where_they_are_drawn():
    """As Ghostscript writes them: by the distance between characters, and with a space of no width for kerning."""
    drawing = "BT /text 10 Tf 72 700 Td (the ferry sails on an) Tj 2.8 Tc (yd) Tj 0 Tc [280 (ay of the week)] TJ ET"
    assert blocks(drawing) == ["the ferry sails on any day of the week"]


def test_rows_items_and_code_keep_their_lines():
    rows = [("Seaton to the island and back", "09:00"), ("The island to the lighthouse", "11:30")]
    table = "".join(
        column(route, y=600 - 12 * row) + column(time, x=300, y=600 - 12 * row)
        for row, (route, time) in enumerate(rows)
    )
    code = column("if tide:", font="code", y=500) + column("sail()", font="code", x=94, y=488)
    drawing = column(*wrapped(TIDES)) + table + code + column("• Tickets are sold on board", "• Dogs go free", y=400)
    assert blocks(drawing)[1:] == [
        *map(" ".join, rows),
        "```\nif tide:\n    sail()\n```",
        "- Tickets are sold on board",
        "- Dogs go free",
    ]


@pytest.mark.parametrize(
    ("head", "foot"),
    [
        (lambda n: "Harbour Guide", lambda n: f"Page {n + 1} of 6"),
        (lambda n: f"CHAPTER {n // 2}. {FIRST_WORDS[n // 2].upper()} {n + 41}", lambda n: ""),
        (lambda n: "Harbour Guide" if n % 2 else "A. Pilot", lambda n: ["i", "ii", "1", "2", "3", "4"][n]),
    ],
)
def test_running_heads_and_page_numbers_go(head, foot):
    pages = [column(head(n), y=750) + column(*wrapped(body(n))) + column(foot(n), y=40) for n in range(6)]
    assert blocks(*pages) == [body(n) for n in range(6)]


@pytest.mark.parametrize(
    "outer",
    [
        lambda n: column(f"Step {n + 1}", y=750, size=18),  # a slide's title
        lambda n: column(f"{FIRST_WORDS[n]} are protected by law", y=40, size=8),  # a footnote
        lambda n: column(str(n * 70 + 300), y=40),  # a total
    ],
)
def test_what_only_stands_where_they_do_stays(outer):
    assert len(blocks(*(column(*wrapped(body(n))) + outer(n) for n in range(6)), title="Guide")) == 1 + 2 * 6


def test_a_head_goes_though_it_is_longer_than_the_text():
    head = "The Harbour Guide, second edition, page {}"
    assert blocks(*(column(head.format(n + 1), y=750) + column(FIRST_WORDS[n]) for n in range(3))) == FIRST_WORDS[:3]


def test_pages_of_one_line_keep_it():
    lines = [f"This is the text of page {number}." for number in range(1, 6)]
    assert blocks(*(column(line, y=720) for line in lines)) == lines


def test_headings_come_from_the_outline():
    first = column("1 Tides", "", *wrapped(TIDES), "", "1.1 When the", "wind blows", "", *wrapped(WINDS))
    outline = [Bookmark("Tides", 0, (Bookmark("1.1 When the wind blows", 0),)), Bookmark("Not printed", 1)]
    assert blocks(first, column("Fares are low."), title="Guide", outline=outline) == [
        "# Guide",
        "## 1 Tides",
        TIDES,
        "### 1.1 When the wind blows",
        WINDS,
        "## Not printed",
        "Fares are low.",
    ]


def test_without_an_outline_or_a_title_the_fonts_decide():
    page = column("Harbour Guide", size=24, y=740) + column("Tides", size=14) + column(*wrapped(TIDES), y=680)
    page += column("Winds", font="bold", y=600) + column(*wrapped(WINDS), y=588)
    page += column("Never sail alone.", font="bold", y=500)
    assert read(page, title="Microsoft Word - guide.doc").title == "Harbour Guide"
    assert blocks(page) == ["# Harbour Guide", "## Tides", TIDES, "### Winds", WINDS, "Never sail alone."]


def test_text_that_looks_like_markup_stays_text():
    lines = ["# <b>[a](b)</b> *c*", "", "1. &amp;"]
    assert not re.search("<(h1|b|a|em|ol)", COMMONMARK.render(read(column(*lines)).markdown))


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (pdf(column(TIDES), trailer=ENCRYPTION), Reason.ENCRYPTED),
        (pdf(column(TIDES), column(WINDS))[:900], Reason.DAMAGED),
        (b"<html>Not found", Reason.DAMAGED),
        (b"", Reason.DAMAGED),
        (pdf(PICTURE), Reason.NO_TEXT),
        (pdf(*(f"{PICTURE} {column(f'Scanned copy {n}')}" for n in range(3))), Reason.NO_TEXT),
    ],
    ids=["encrypted", "cut short", "HTML", "empty", "scanned", "scanned and stamped"],
)
def test_what_cannot_be_read_has_its_reason(content, reason):
    with pytest.raises(UnreadableDocument) as refusal:
        convert(Download("https://site.test/a.pdf", content))
    assert refusal.value.reason is reason


def test_a_scan_with_a_layer_of_text_is_read_and_its_other_pages_are_named():
    found = read(f"{PICTURE} {column(*wrapped(TIDES))}", PICTURE)
    assert (found.markdown, found.metadata) == (TIDES + "\n", {"pages": 2, "pages_without_text": [2]})


def test_too_many_pages_are_refused():
    with pytest.raises(Fault, match="5,001 pages"):
        read(*[""] * 5001)


PLACED = st.builds(
    lambda lines, x, y, size, font: column(*lines, x=x, y=y, size=size, font=font),
    st.lists(st.text("ab Z.-•", max_size=40).map("q{}".format), min_size=1, max_size=4),
    st.integers(0, 300),
    st.sampled_from([200, 300, 400, 500, 600]),
    st.sampled_from([6, 10, 20]),
    st.sampled_from(["text", "bold", "code"]),
)


@given(st.lists(PLACED, min_size=1, max_size=4))
def test_no_line_of_the_body_is_lost_and_pages_begin_in_order(pages):
    found = read(*pages, title="T")
    assert found.markdown.count("q") == sum(page.count("Tj") for page in pages)
    assert len(found.page_starts) == len(pages) and found.page_starts == sorted(found.page_starts)


@given(st.floats(0, 1, exclude_max=True), st.binary(min_size=1, max_size=8))
def test_damage_anywhere_gives_text_or_a_reason(share, noise):
    whole = pdf(column("Tides", *wrapped(TIDES)), column(WINDS), outline=[Bookmark("Tides", 0)], links=["/a"])
    at = int(share * len(whole))
    with suppress(UnreadableDocument):  # and nothing else is raised
        assert convert(Download("https://site.test/a.pdf", whole[:at] + noise + whole[at + len(noise) :])).markdown
