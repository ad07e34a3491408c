"""_redirects files: those that `rules` writes for Netlify and Cloudflare Pages, and how a build folder's is read."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.random_maps import answer_of, decoded, random_map, requests_for, spelled
from support.servers import ask_netlify, configuration_for, needs_netlify

from sitetrail.network.sources import netlify
from sitetrail.network.sources.netlify import NetlifyRedirects

SITE = "https://example.com"
# A file, and the destination of each target. One test holds us to these, and another Netlify's engine.
ENGINE_CASES = {
    "/a /b": {"/a": "/b", "/a/": "/b", "/a?x=1": "/b", "/A": None, "/%61": None, "/a.html": None},
    "/Help:All /b": {"/Help:All": "/b", "/Help%3AAll": None, "/Helpful": None},
    "/Help%3AAll /b": {"/Help:All": None, "/Help%3AAll": "/b", "/Help%3aAll": None},
    "/café /b": {"/caf%C3%A9": None},
    "/a//b /b": {"/a//b": None, "/a/b": None},
    "/:year/:slug /:slug/:year": {"/2020/fire": "/fire/2020", "/2020": None},
    "/a*b /b": {"/a*b": "/b", "/axb": None},
    "/a/* /b/:splat": {"/a": "/b/", "/a/x/": "/b/x/", "/a/x%20y": "/b/x%20y", "/ax": None},
    "/a* /b:splat": {"/ax": "/bx", "/a/x": "/bx"},
    "/a/*/c /b/:splat": {"/a/x/y/c": "/b/x/y", "/a/x": None},
    "/a/* /a/b/:splat\n/* /z": {"/a/x": "/a/b/x", "/a/b/x": None, "/a/bx": None, "/c": "/z"},
    "/a/* /a/": {"/a/x": None},
    f"/a/* {SITE}/a/": {"/a/x": f"{SITE}/a/"},
    "/p id=7 l=de /b": {"/p?l=de&x=1&id=%37": "/b", "/p?id=7": None, "/p?l=de&id=7&id=8": None},
    "/p q=é /b": {"/p?q=%C3%A9": "/b"},
    "/p q=%C3%A9 /b": {"/p?q=%C3%A9": None},
    "/p q= /b": {"/p?q=": "/b", "/p?q": None},
    "/p id=:id /b/:id": {"/p?id=a%20b": "/b/a+b", "/p": None},
    "/p /1\n/p id=1 /2": {"/p?id=1": "/1"},
    f"http://example.com/a /1\nhttps://www.example.com/a /2\n{SITE}/a /3": {"/a": "/3"},
}


def ask_us(text, targets):
    redirects = NetlifyRedirects(text)
    matches = [redirects.match(SITE, *target.partition("?")[::2]) for target in targets]
    return [match and (match.rule.status, match.destination) for match in matches]


def destinations(answers):
    return [answer and answer[1] for answer in answers]


@pytest.mark.parametrize("text", ENGINE_CASES)
def test_a_file_is_read_as_netlify_reads_it(text):
    assert destinations(ask_us(text, ENGINE_CASES[text])) == list(ENGINE_CASES[text].values())


@needs_netlify
def test_those_are_the_answers_of_netlifys_engine(tmp_path):
    answers = ask_netlify(tmp_path, [(text, list(case)) for text, case in ENGINE_CASES.items()])
    assert list(map(destinations, answers)) == [list(case.values()) for case in ENGINE_CASES.values()]


@given(st.lists(st.sampled_from([*"/*:=!#%( \n\\", ":a", ":splat", "/a", " /b", " 301", "http://", "é"])).map("".join))
def test_any_text_gives_rules_that_can_be_tried(text):
    assert all(rule.destination in text and 200 <= rule.status < 500 for rule in netlify.parse(text))
    assert all(answer is None or answer[1].startswith(("/", "http")) for answer in ask_us(text, ["/a", "/a/b?a=1"]))


def test_of_many_rules_for_one_path_only_a_few_are_tried(monkeypatch):
    redirects = NetlifyRedirects("".join(f"/p view=post id={number} /{number}\n" for number in range(4000)))
    tried, values_for = [], netlify.NetlifyRule.values_for
    monkeypatch.setattr(netlify.NetlifyRule, "values_for", lambda *given: tried.append(1) or values_for(*given))
    assert redirects.match(SITE, "/p", "view=post&id=3999").destination == "/3999" and len(tried) <= 2


def netlify_case(folder, seed):
    """A random map less the rows that Netlify cannot express, its file, and requests."""
    dice = random.Random(seed)
    rows = random_map(dice, 60)
    while (written := configuration_for(folder, [row.cells(SITE) for row in rows], "netlify")).bad_rows:
        refused = {bad.line for bad in written.bad_rows}
        rows = [row for line, row in enumerate(rows, 2) if line not in refused]
    assert len(rows) > 30
    return rows, "\n".join(written.lines), [request for row in rows for request in requests_for(dice, row)]


@pytest.mark.parametrize("seed", range(5))
def test_rules_for_netlify_answer_as_a_random_map_says(tmp_path, seed):
    rows, text, requests = netlify_case(tmp_path, seed)
    for request, answer in zip(requests, ask_us(text, [spelled(*request) for request in requests]), strict=True):
        path, parameters = request
        other_slash = path.removesuffix("/") if path.endswith("/") else path + "/"
        if any(row.path == other_slash for row in rows):
            continue  # to Netlify they are one
        wanted = answer_of(rows, path, parameters)
        if wanted is None:
            assert answer is None or answer[0] == 200, request
        else:
            assert answer[0] == wanted[0], request
            assert answer[0] == 410 or decoded(answer[1])[0] == wanted[1][0], request


@needs_netlify
def test_we_agree_with_netlifys_engine_on_random_maps(tmp_path):
    cases = [netlify_case(tmp_path, seed)[1:] for seed in range(5)]
    cases = [(text, [spelled(*request) for request in requests]) for text, requests in cases]
    assert [ask_us(*case) for case in cases] == ask_netlify(tmp_path, cases)


@pytest.mark.parametrize(
    ("rows", "lines"),
    [
        ([("/a", "/b/", 302), ("/c", "", 410)], ["/a /b/ 302!", "/c /404.html 410!"]),
        ([("/Help:All", "/help/:x")], ["/Help:All /help/:x 301!"]),
        ([("/a%2Cb", "/c")], ["/a%2Cb /c 301!", "/a,b /c 301!"]),
        ([("/p?q=%C3%A9", "/1"), ("/p?q=a&l=de", "/2#top")], ["/p q=a l=de /2#top 301!", "/p q=é /1 301!"]),
        ([("/a", "/b"), ("/c", "https://wiki.example/c1")], ["/a /b 301!", "/c https://wiki.example/c1 301!"]),
        ([("/a", "/a/")], []),
        ([("/a/*", "/b/*"), ("/a/kept", "/a/kept")], ["/a/kept /a/kept 200!", "/a/* /b/:splat 301!"]),
        ([("/a/*", "/b/*"), ("/c", "/a")], ["/c /a 301!", "/a /a 200!", "/a/* /b/:splat 301!"]),
        ([(f"{SITE}/a/*", "/a/b/*")], ["/a/b/* /a/b/:splat 200!", f"/a/* {SITE}/a/b/:splat 301!"]),
        ([(f"{SITE}/*", "https://new.example/*")], [f"{SITE}/* https://new.example/:splat 301!"]),
    ],
)
def test_rules_for_netlify(tmp_path, rows, lines):
    configuration = configuration_for(tmp_path, rows, "netlify")
    assert (configuration.lines[1:], configuration.bad_rows) == (lines, [])


def test_rules_for_cloudflare(tmp_path):
    rows = [("/a/*", "/b/*", 308), ("/a/kept", "/a/kept"), ("/about.html", "/about"), ("/c", "https://c.example/", 302)]
    configuration = configuration_for(tmp_path, [*rows, ("/d", "/e.html")], "cloudflare")
    assert configuration.lines[1:] == [
        "/a/kept /a/kept 200",
        "/about.html /about 301",
        "/c https://c.example/ 302",
        "/d /e.html 301",
        "/a/* /b/:splat 308",
    ]
    assert configuration.bad_rows == [] and "line 6" in configuration.cautions[0]


@pytest.mark.parametrize(
    ("server", "rows", "says"),
    [
        ("netlify", [("/:a", "/b")], "starts with a colon"),
        ("netlify", [("/p?q=red+boots", "/b")], "holds a space"),
        ("netlify", [("/p?print", "/b")], "has no ="),
        ("netlify", [("/p?a[]=1", "/b")], "holds a sign"),
        ("netlify", [("/a", "/b"), ("/a/", "/c")], "applies line 2"),
        ("netlify", [("/a", "/b"), ("/c", "/a/")], "line 2 redirects New_URL"),
        ("netlify", [("/a/*", "/a/b/*")], "leads below itself"),
        ("netlify", [("/a/*", "/a/")], "leads below itself"),
        ("cloudflare", [("/a", "", 410)], "no rule for 410"),
        ("cloudflare", [("/p?id=7", "/b")], "by their query"),
        ("cloudflare", [("/Help:All", "/b")], "a colon before a letter"),
        ("cloudflare", [("/a", "http://other.example/")], "only by https"),
        ("cloudflare", [("/a", "/a.html")], "drops .html"),
        ("cloudflare", [("/a/", "/b/index.html")], "passes over a rule"),
        ("cloudflare", [("/a", "/" + "b" * 1000)], "1,000 characters"),
        ("cloudflare", [(f"/{number}", "/b") for number in range(2001)], "only 2,000 exact rules"),
        ("cloudflare", [(f"/{number + 100}/*", "/b") for number in range(101)], "only 100 patterns"),
    ],
)
def test_a_row_that_the_host_cannot_express_is_named(tmp_path, server, rows, says):
    ((line, why),) = configuration_for(tmp_path, rows, server).bad_rows
    assert line == len(rows) + 1 and says in why
