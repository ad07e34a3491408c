"""Where Markdown is cut into chunks."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.reading import COMMONMARK, PROSE, markdown

from sitetrail.reports.corpus.chunking import cut
from sitetrail.reports.corpus.sections import sections_of, without_addresses


def chunks(source, size):
    return [passage.text for passage in cut(sections_of(source), size)]


def test_code_is_closed_and_opened_again_and_its_comments_are_no_headings():
    lines = [f"# step {number}" for number in range(40)]
    pieces = chunks("\n".join(["```sh", *lines, "```"]), 200)
    assert {(piece[:6], piece[-4:]) for piece in pieces} == {("```sh\n", "\n```")}
    assert [line for piece in pieces for line in piece.split("\n")[1:-1]] == lines


def test_a_table_gets_its_header_again():
    header, rows = ["| Cone | Heat |", "| --- | --- |"], [f"| {number} | hot |" for number in range(40)]
    pieces = [piece.split("\n") for piece in chunks("\n".join(header + rows), 200)]
    assert len(pieces) > 1 and all(piece[:2] == header for piece in pieces)
    assert [row for piece in pieces for row in piece[2:]] == rows


@pytest.mark.parametrize("sentence", [PROSE, "川は夜のうちに増水し、朝には低い畑が沈んでいた。"])
def test_a_long_paragraph_is_cut_between_sentences(sentence):
    assert {piece[-1] for piece in chunks((sentence * 30).strip(), 400)} == {sentence.strip()[-1]}


WORDS = st.lists(st.sampled_from(["@", "@@.", "@" * 70, "#", "```", "|", "-"]), min_size=1, max_size=25).map(" ".join)
LINES = st.lists(WORDS, min_size=1, max_size=5)
LEAVES = st.one_of(
    WORDS.map("<p>{}</p>".format),
    WORDS.map("<h2>{}</h2>".format),
    LINES.map("\n".join).map("<pre class=language-sh>{}</pre>".format),
    LINES.map("<tr><td>a<td>".join).map("<table><tr><th>b<th>c<tr><td>a<td>{}</table>".format),
)
BLOCKS = st.tuples(st.sampled_from(["{}", "<ol><li>{}</ol>", "<blockquote>{}</blockquote>"]), LEAVES)


@given(st.lists(BLOCKS, min_size=1, max_size=5), st.integers(100, 600))
def test_chunks_fit_lose_nothing_and_leave_no_code_open(blocks, size):
    source = markdown("".join(around.format(leaf) for around, leaf in blocks))
    pieces = chunks(source, size)
    assert all(0 < len(piece) <= size for piece in pieces)
    assert "".join(pieces).count("@") == source.count("@")

    def in_code(text):
        return sum(token.content.count("@") for token in COMMONMARK.parse(text) if token.type == "fence")

    assert sum(in_code(piece + "\n\n@") for piece in pieces) == in_code(source)


@given(
    st.lists(st.tuples(st.integers(1, 12), st.sampled_from([" ", ", ", ". ", "", "、"])), max_size=30),
    st.integers(130, 400),
)
def test_no_link_is_cut_that_fits_a_chunk(links, size):
    source = "## Routes\n\n" + "".join(f"[{'a. ' * words}`b[0]`](https://x.test/c){gap}" for words, gap in links)
    whole = re.compile(r"\[(?:a\. )+`b\[0\]`\]\(https://x.test/c\)")
    assert sum(len(whole.findall(piece)) for piece in chunks(source, size)) == len(links)


@given(st.integers(1, 120), st.lists(st.integers(1, 220), min_size=1, max_size=12), st.integers(0, 150))
def test_a_row_has_its_header_whenever_both_fit(header_length, row_lengths, heading_length):
    header = f"| {'h' * header_length} |\n| --- |\n"
    rows = [f"| {number}: {'r' * length} |" for number, length in enumerate(row_lengths)]
    pieces = chunks(f"# T{'t' * heading_length}\n\n{header}" + "\n".join(rows), 200)
    assert max(map(len, pieces)) <= 200
    for row in rows:
        if len(header + row) <= 200:
            assert [header in piece for piece in pieces if row in piece] == [True]


@pytest.mark.parametrize(
    "source",
    [
        "# A\n\n## B\n\nText.",
        "# A\n\nText.\n\n## The end",
        f"# A\n\n{'Word. ' * 32}x\n\n## The end",
        f"# {'Long ' * 25}heading\n\n{'word ' * 38}x",
        "# A\n\n```\n" + "code line\n" * 19 + "```",
    ],
)
def test_no_chunk_is_only_a_heading(source):
    pieces = chunks(source, 200)
    assert all(re.search(r"(?m)^[^#`\n]", piece) and len(piece) <= 200 for piece in pieces)
    assert re.findall(r"\w+", " ".join(pieces)) == re.findall(r"\w+", source)


def test_a_chunk_from_deep_in_a_list_is_no_code():
    items = "".join(f"    - item {number}\n" for number in range(40))
    assert all("<pre>" not in COMMONMARK.render(piece) for piece in chunks(f"- a\n  - b\n{items}", 200))


def test_only_addresses_go_from_plain_text():
    source = r"[![A kiln](/k.png) here](/k), [`a[0]`](/a), `[b](/b)` and \[c\](d)"
    assert without_addresses(source) == r"A kiln here, `a[0]`, `[b](/b)` and \[c\](d)"
