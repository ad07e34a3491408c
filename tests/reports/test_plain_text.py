"""No control character of a page reaches the terminal or an export, and no page writes a command for a CI runner."""

import csv
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitetrail.reports.plain_text import for_terminal, write_csv

NOISE = "a\x1b[2J&#27;\x07\x7f\x9b&#13;\n::error::x ##[error]y"
PAGE = f"""<html lang="{NOISE}"><title>{NOISE}</title><meta name=description content="{NOISE}"><h1>{NOISE}</h1>
    <p>{"Words of its own. " * 20}{NOISE}</p><img src=/gone.png alt="{NOISE}"><a href="http://[{NOISE}">{NOISE}</a>
    <a href="/#{NOISE.replace("[", "")}">{NOISE}</a><a href=/gone>{NOISE}</a>"""
CONTROL = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]|\\u00[01]|^\s*::", re.MULTILINE)


def test_nothing_that_is_printed_or_exported_holds_a_control(serve, folder):
    printed = [folder.crawl(serve({"/": PAGE}), "--check", "--markdown", "-v", code=1).said]
    printed += [folder.ask("audit").out, folder.ask("why", "/gone").out, folder.ask("status").out]
    exported = [folder.export(name) for name in ("csv", "json", "jsonl", "links", "pages", "findings", "chunks")]
    exported += [folder.text("broken.csv")]
    assert [found[0] for text in printed + exported if (found := CONTROL.search(text))] == []
    assert "##[" not in "".join(printed) and "Words of its own" in exported[2]


@pytest.mark.parametrize("text", ["::error::x", "a\n  ::stop-commands::x", ":::error::x", "a ###[error]x", "##vso[x]"])
def test_a_runner_finds_no_command(text):
    assert not re.search(r"^\s*::|##(vso)?\[", for_terminal(text), re.MULTILINE)


def test_ordinary_text_is_printed_as_it_is():
    assert for_terminal("std::vector\n  http://[::1]/ ## Heading") == "std::vector\n  http://[::1]/ ## Heading"


@given(st.lists(st.text(), min_size=2, max_size=2))
def test_a_row_is_one_line_with_no_formula(row):
    write_csv(file := io.BytesIO(), ["a", "b"], [row])
    _, line = file.getvalue().decode().splitlines()
    [cells] = csv.reader([line])
    assert len(cells) == 2 and not any(cell.lstrip(" ").startswith(tuple("=+-@")) for cell in cells)
