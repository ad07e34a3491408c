"""Reading a redirect map, as people save it."""

import csv
import io
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitetrail.model.errors import UsageError
from sitetrail.move.addresses import as_written
from sitetrail.move.redirect_map import read_map

A, B = "https://a.example", "https://b.example"


def read(folder, content):
    """Old and new, of a map that has no bad row."""
    (folder / "map.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    redirect_map = read_map(folder / "map.csv")
    if redirect_map.bad_rows:
        raise UsageError("\n".join(f"line {line}: {why}" for line, why in redirect_map.bad_rows))
    return {_old(row): _new(row) for row in redirect_map.redirects}


def _old(row):
    return as_written(row.old) + ("…" if row.is_pattern else "")


def _new(row):
    return as_written(row.new) if row.status == 301 else f"{row.status} {as_written(row.new)}".strip()


def rows(folder, *lines, header="Old_URL,New_URL"):
    return read(folder, "\n".join([header, *lines]))


names = st.text("ab,;|'é=+", min_size=1, max_size=5)


@given(
    st.dictionaries(names, names, min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from([[], [["Redirects, for the launch"], []]]),
    st.sampled_from([1, -1]),
)
def test_any_way_of_saving_gives_the_same_map(tmp_path, pairs, separator, encoding, line_end, title, direction):
    table = [["old url", "Note", "NEW_URL"], *([f"{A}/old/{a}", "a; b, c", f" {A}/new/{b}"] for a, b in pairs.items())]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=line_end).writerows(title + [r[::direction] for r in table])
    expected = {f"{A}/old/{a}".replace("é", "%C3%A9"): f"{A}/new/{b}".replace("é", "%C3%A9") for a, b in pairs.items()}
    assert read(tmp_path, text.getvalue().encode(encoding)) == expected


@given(
    st.lists(st.sampled_from([*'/,;"*\n#?%\\ :@[\0é', "a", "..", "http://", "https://a.example", "//"])).map("".join)
)
def test_any_text_is_read_as_urls_or_refused(tmp_path, text):
    with suppress(UsageError):
        for url in (url for pair in rows(tmp_path, text).items() for url in pair):
            assert url.startswith(("/", "http://", "https://")) and url.rstrip("…").isascii() and " " not in url


@given(st.dictionaries(st.integers(0, 7), st.integers(0, 9), min_size=1))
def test_a_chain_is_flattened_to_where_a_visitor_would_end(tmp_path, steps):
    def end(page):
        for _ in range(10):
            page = steps.get(page, page)
        return page

    lines = [f"/{old},/{new}" for old, new in steps.items()]
    if any(steps.get(end(page), end(page)) != end(page) for page in steps):
        with pytest.raises(UsageError, match="make a loop"):
            rows(tmp_path, *lines)
    else:
        assert rows(tmp_path, *lines) == {f"/{page}": f"/{end(page)}" for page in steps}


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([f"{A}/1,{B}/1", "/2,/3"], {f"{A}/1": f"{B}/1", f"{A}/2": f"{A}/3"}),
        ([f"{A}/1,{B}/2", f"{A}/2,{B}/1"], {f"{A}/1": f"{B}/2", f"{A}/2": f"{B}/1"}),
        ([f"{A}/1,a.example/2"], {f"{A}/1": f"{A}/2"}),
        (["/1,/2#part", "/2,/3", "/0,/1"], {"/0": "/3#part", "/1": "/3#part", "/2": "/3"}),
        (["/1,/2#part", "/2,/3#end"], {"/1": "/3#end", "/2": "/3#end"}),
        (["/1,/2", "/1,/2", "/1,/3", "/2,/3"], {"/1": "/3", "/2": "/3"}),
        (["/1,/2", "Blog posts,", "# /3,/4", "/5,", "Total,2"], {"/1": "/2"}),
    ],
    ids=["paths", "no loop across hosts", "no scheme", "fragment", "later fragment", "one end", "notes"],
)
def test_what_people_type(tmp_path, lines, expected):
    assert rows(tmp_path, *lines) == expected


@pytest.mark.parametrize(
    ("lines", "says"),
    [
        (["/a,/b", "/c,/d", "/a,/e"], "line 4: /a has another target on line 2"),
        (["/a;b,/1", "/a%3bb,/2"], "line 3: .* another target on line 2"),
        (["http://a.example/a,/1", "https://www.a.example/a,/2"], "line 3: .* another target on line 2"),
        (["/a,/a", "/a,/b"], "line 3: /a has another target on line 2"),
        (["/0,/a", "/a,/b", "/b,/a"], "line 3: the redirects of lines 3, 4 make a loop"),
        (["/a,TODO"], "line 2: New_URL must be one URL"),
        (["/a,#N/A"], "line 2: New_URL must be one URL"),
        (["/a,about.html"], "line 2: New_URL must be one URL"),
        ([f"/a,{B}/1 {B}/2"], "line 2: New_URL must be one URL"),
        (['/a,"/b\nreturn 200;"'], "New_URL must be one URL"),
        ([",/b"], "line 2: Old_URL must be one URL"),
        (["/a,/b", "about,team"], "line 3: Old_URL must be one URL"),
        (["/a#part,/b"], "line 2: Old_URL has a #fragment"),
        (["/a,b,/c"], "line 2"),
        (["/a,/b,c"], "line 2"),
        (["/p?a=1&b=2,/1", "/p?b=2&a=1,/2"], "line 3: .* another target on line 2"),
        (["/blog/*/comments,/b"], "line 2: the only wildcard"),
        (["/blog/(.*),/b/$1"], "line 2: the only wildcard"),
        (["/page.php?id=*,/b/*"], "line 2: the only wildcard"),
        (["/blog/*,/b/:splat"], r"line 2: in New_URL, write \*"),
        ([r"/item/(\d+),/shop"], "line 2: Old_URL is a regular expression"),
        (["/tag/([^/]+)/feed,/feed"], "line 2: Old_URL is a regular expression"),
        (["/about/?$,/team"], "line 2: Old_URL is a regular expression"),
        (["/blog/:slug,/posts/:slug"], "line 2: :slug is a placeholder"),
        (["/blog/{id}/print,/posts/{id}"], "line 2: {id} is a placeholder"),
        (["/blog/,/b/*"], "line 2: New_URL ends in a"),
        (["/a/*,/b/*", "/b/*,/a/*"], "lines 2, 3 make a loop"),
        (["/a/*,/b/*", "/b/x,/a/x"], "lines 2, 3 make a loop"),
        (["/a/*,/a/*.html"], "line 2: it redirects to itself"),
        (["/a,/docs/a", "/docs/*,/"], "line 2: it leads to /docs/a, which the pattern of line 3 redirects again"),
        ([], "no rows"),
    ],
)
def test_what_is_wrong_is_named_with_its_line(tmp_path, lines, says):
    with pytest.raises(UsageError, match=says):
        rows(tmp_path, *lines)


def test_a_table_without_the_header_is_refused(tmp_path):
    with pytest.raises(UsageError, match="needs a header with the columns Old_URL and New_URL"):
        read(tmp_path, "Page,Visits\n/a,/b\n")


@pytest.mark.parametrize("header", ["source,target", "From,To", "Old URL,Destination", "redirect_from,redirect_to"])
def test_the_headers_of_other_tools_are_read(tmp_path, header):
    assert rows(tmp_path, "/a,/b,302", header=header + ",Code") == {"/a": "302 /b"}


@pytest.mark.parametrize(
    ("columns", "cells", "expected"),
    [
        ("Redirect Code", "302", "302 /b"),
        ("response_code", "307", "307 /b"),
        ("Type", "302", "302 /b"),
        ("Type", "Temporary", "302 /b"),
        ("Type", "page", "/b"),
        ("code,type", "308,url", "308 /b"),
        ("permanent", "FALSE", "302 /b"),
        ("permanent", "true", "/b"),
        ("statusCode,permanent", ",false", "302 /b"),
        ("Visits", "302", "/b"),
    ],
)
def test_the_status_is_read_as_other_tools_write_it(tmp_path, columns, cells, expected):
    assert rows(tmp_path, f"/a,/b,{cells}", header=f"source,target,{columns}") == {"/a": expected}


def test_a_number_under_type_that_is_no_status_is_refused(tmp_path):
    with pytest.raises(UsageError, match="line 2: Status must be"):
        rows(tmp_path, "/a,/b,3.02E+02", header="source,target,Type")


@pytest.mark.parametrize("path", ["/wiki/C_(language)", "/wiki/Help:All", "/p/:w:/x", "/5$", "/a?b[]=1"])
def test_an_address_that_only_looks_like_a_pattern_is_read(tmp_path, path):
    assert rows(tmp_path, f"{path},/b") == {path: "/b"}


def test_our_own_columns_count_before_others(tmp_path):
    assert rows(tmp_path, "/x,/a,/b,/y", header="Source,Old_URL,New_URL,Target") == {"/a": "/b"}


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["/a,/x,", "/b,/x,308.0", "/c,/x,302 Found"], {"/a": "/x", "/b": "308 /x", "/c": "302 /x"}),
        (["/a,,410", "/b,/guess,Gone", "/c,,301"], {"/a": "410", "/b": "410"}),
        (["/a,/b,301", "/b,/c,302"], {"/a": "302 /c", "/b": "302 /c"}),
        (["/a,/b,307", "/b,/c,301"], {"/a": "307 /c", "/b": "/c"}),
        (["/a,/b/x?q=1", "/b/*,/c/*"], {"/a": "/c/x?q=1", "/b/…": "/c/*"}),
        (["/a/*,/b/*", "/b/*,/c/*"], {"/a/…": "/c/*", "/b/…": "/c/*"}),
        (["/a/*,/b/*", "/b/*,/c/*", "/b/x,/d"], {"/a/…": "/b/*", "/b/…": "/c/*", "/b/x": "/d"}),
        (["/a/*,/b/*", "/b/x,/d", "/e,/a/x"], {"/a/…": "/b/*", "/b/x": "/d", "/e": "/d"}),
        (["/a/*,/a/", "/b,/a/"], {"/a/…": "/a/", "/b": "/a/"}),
        (["/a,/list?page=2", "/list,/all"], {"/a": "/list?page=2", "/list": "/all"}),
        (["/A*_search,/b", "/C%2A,/d"], {"/A*_search": "/b", "/C%2A": "/d"}),
    ],
)
def test_statuses_and_patterns(tmp_path, lines, expected):
    assert rows(tmp_path, *lines, header="Old_URL,New_URL,Status") == expected


@pytest.mark.parametrize(
    ("lines", "says"),
    [
        (["/a,/b,200", "/c,/d,done"], "line 2: Status must be .*'200'\nline 3: Status must be .*'done'"),
        (["/a,/b,301", "/a,/b,302"], "line 3: /a has another status on line 2"),
        (["/a,/b,", "/b,,410"], "line 2: it leads to /b, which line 3 says is gone"),
    ],
)
def test_a_wrong_status_is_named(tmp_path, lines, says):
    with pytest.raises(UsageError, match=says):
        rows(tmp_path, *lines, header="Old_URL,New_URL,Status")


def test_a_map_from_before_there_were_patterns_is_read_as_it_was_meant(tmp_path):
    lines = [
        f"{A}/wiki/C*,{B}/c*,sure,same text,",
        f"http://a.example/wiki/C*,{B}/c*,sure,same text,",
        f"{A}/typed,/by-hand,none,no page is like it,",
        f"{A}/blog/*,{B}/posts/*,,,",
    ]
    assert rows(tmp_path, *lines, header="Old_URL,New_URL,Match,Why,Alternatives") == {
        f"{A}/wiki/C*": f"{B}/c*",
        "http://a.example/wiki/C*": f"{B}/c*",
        f"{A}/typed": f"{B}/by-hand",
        f"{A}/blog/…": f"{B}/posts/*",
    }
