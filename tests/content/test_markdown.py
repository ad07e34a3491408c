"""Markdown says what the markup means, and a page's text stays text."""

from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.reading import COMMONMARK, URL, markdown, read

TEX = '<math {}><semantics><mi>E</mi><annotation encoding="application/x-tex">E_k</annotation></semantics></math>'


def cases(*pairs):
    return pytest.mark.parametrize(("html", "expected"), pairs)


@cases(
    ("<h2>Part</h2><ol start=3><li>a<ul><li>b</ul><li>c</ol>", "## Part\n\n3. a\n   - b\n4. c"),
    ("<ul><li><input type=checkbox disabled checked> a<li><input type=checkbox disabled> b</ul>", "- [x] a\n- [ ] b"),
    ("<ul><li><input type=checkbox> a filter</ul>", "- a filter"),
    (
        "<table><tr><th colspan=2>a<tr><td rowspan=2>1<td>x|y<tr><td>3</table>",
        "| a |  |\n| --- | --- |\n| 1 | x\\|y |\n|  | 3 |",
    ),
    ("<table><tr><td>a<td><pre>b</pre><tr><td>c<td>d</table>", "a\n\n```\nb\n```\n\nc\n\nd"),
    ("<details><summary>Why?</summary>So.</details>", "**Why?**\n\nSo."),
    ("a<b> b </b>c<br>d<hr>e<hr>", "a **b** c\\\nd\n\n---\n\ne"),
    ("<code>[](int x)</code> <code>`</code>", "`[](int x)` `` ` ``"),
)
def test_structure(html, expected):
    assert markdown(html) == expected


@cases(
    ('<a href="../x#y">link</a> <img src="i.png" alt="i">', "[link](/x#y) ![i](/docs/i.png)"),
    ('<a href="javascript:evil()">plain</a>', "plain"),
    ("a<a href=/x> b </a>c<a href=/y><i class=icon></i></a>", "a [b](/x) c"),
    ("Go!<a href='/a (1)'>now</a>", "Go\\![now](/a%20%281%29)"),
    ("<a href=/x><h3>Card</h3><p>Text</p></a>", "### [Card](/x)\n\n[Text](/x)"),
    ("<img alt=a src=data:, data-src=/a><img src=/pixel width=1>", "![a](/a)"),
    ("<img alt=a src=/blank><noscript><img src=/a></noscript>", "![a](/a)"),
    ("<label><input type=checkbox><img alt=a src=/a><span><img alt=a src=/a></span></label>", "![a](/a)"),
    ("<img class=only-light alt=a src=/a> <img class=only-dark alt=a src=/b>", "![a](/a)"),
    ("<img class=light alt=day src=/a><img class=dark alt=night src=/b>", "![day](/a)![night](/b)"),
    ("<img alt=star src=/a><img alt=star src=/a>", "![star](/a)![star](/a)"),
)
def test_links_and_pictures(html, expected):
    assert markdown(html).replace("https://site.test/", "/") == expected


@cases(
    ("<ol><li>a</li><ul><li>b</ul><li>c</ol>", "1. a\n   - b\n2. c"),
    ("<ul><ul><li>a</ul><li>b</ul>", "- a\n\n- b"),
    ("<ol><div><li>a</div><p>note</p><div><li>b</div></ol>", "1. a\n\n   note\n2. b"),
    ("<ol><li>a<li value=7>b<li>c</ol>", "1. a\n7) b\n8) c"),
    ("<ol reversed><li>a<li>b</ol>", "2. a\n1) b"),
    ("<ol><li><h3>Moor</h3>a<li><h3>Land</h3>b</ol>", "### 1. Moor\n\na\n\n### 2. Land\n\nb"),
    ("<ul><li>a<li>b<h3>Moor</h3>c</ul>", "- a\n- b\n\n### Moor\n\nc"),
)
def test_lists(html, expected):
    assert markdown(html) == expected


@cases(
    ("<ul><li><section id=a><h3>A</h3>x</section><li><ul><li><h4 id=b>B</h4></ul></ul>", ["a", "b"]),
    ("<div id=all><a name=a></a><h3>A</h3><p>x<a id=b></a></p><h3>B</h3></div>", ["a", "b"]),
    ("<section id=a><span id=index-1></span><h3>A</h3></section>", ["a"]),
    ("<a name=a><h3>A</h3></a><h3><a name=b></a>B</h3>", ["a", "b"]),
    ("<p><a name=x></a>Words.</p><h3>A</h3><section id=y>Words.<h3>B</h3></section>", ["", ""]),
    ("<blockquote><h3 id=x>Quoted</h3></blockquote><h3 id=a>A</h3>", ["a"]),
)
def test_the_anchor_of_each_heading(html, expected):
    assert read(f"<main>{html}</main>", markdown=True, content=["main"])["anchors"] == expected


CELLS = "<div class='head a'>Type</div><div class='head b'>Name</div><div class=a>int</div><div class=b>size</div>"
ROLES = "<p role=row><span role=columnheader>Type</span><span role=columnheader>Name</span>"
ROLES += "<p role=row><span role=cell>int</span><span role=cell>size</span>"
MEMBERS = "| Type | Name |\n| --- | --- |\n| int | size |"


@cases(
    ("<table><tfoot><tr><td>int<td>size</tfoot><thead><tr><td>Type<td>Name</table>", MEMBERS),
    (f"<div class=summary-table>{CELLS}</div>", MEMBERS),
    (f"<div class=grid>{CELLS}<div class=b>free</div></div>", MEMBERS + "\n|  | free |"),
    (f"<div role=table>{ROLES}</div>", MEMBERS),
    (f"<div role=table>Loose{ROLES}</div>", "Loose\n\nTypeName\n\nintsize"),
    ("<div class=grid><p class=head>a<p class=head>b<p>c<p>d</div>", "a\n\nb\n\nc\n\nd"),
    (
        "<table><tr><td colspan=2><h2>Members</h2><tr><td>int<td>size<tr><td colspan=2>&nbsp;</table>",
        "## Members\n\n|  |  |\n| --- | --- |\n| int | size |",
    ),
    ("<table><tr><td>int size<td>(<td>void<td>)</table>", "int size ( void )"),
)
def test_tables(html, expected):
    assert markdown(html) == expected


@cases(
    ("<svg aria-label=Yes><path/></svg>", "Yes"),
    ("<svg><title>Yes</title></svg>", "Yes"),
    ("<i class='fa fa-check' title=Yes></i>", "Yes"),
    ("<span role=img aria-label=Yes>✔</span>", "Yes"),
    ("<i class=material-icons aria-hidden=true>check</i><span class=sr-only>Yes</span>", "Yes"),
    ("<span class=material-icons>check</span>", "check"),
    ("Two <i class=material-icons>bed</i>", "Two"),
    ("Two <svg aria-label=Info></svg>", "Two"),
    ("<abbr title='Not known'>NK</abbr>", "NK"),
)
def test_an_icon_has_words_only_where_it_is_all_of_a_cell(html, expected):
    assert markdown(f"<table><tr><th>a<th>b<tr><td>Cabin<td>{html}</table>").endswith(f"| Cabin | {expected} |")


@cases(
    ("<code><a href=/f>fare</a>(<a href=/a>Age</a> age)</code>", "[`fare`](/f)`(`[`Age`](/a) `age)`"),
    ("Run <code>a<br>b</code> now", "Run `a`\\\n`b` now"),
    ("<code>a</code><code>b</code>c<code> d</code>", "`ab`c `d`"),
    ("<a href=/x>Tides<span class=icon aria-hidden=true>open_in_new</span></a>", "[Tides](/x)"),
    ("<picture><source srcset='/a 1x, /b 2x'><img alt=a></picture>", "![a](/a)"),
    ("<img alt=a src=data:, data-srcset='/a 640w'>", "![a](/a)"),
    ("See:<iframe src=/film title=Knots></iframe>", "See:\n\n[Knots](/film)"),
    ("<video><source src=/a.mp4>No video.</video>", "[/a.mp4](/a.mp4)"),
    ("<iframe src=/count width=0></iframe><iframe src=/count hidden></iframe>a", "a"),
)
def test_addresses_in_code_and_media(html, expected):
    assert markdown(html).replace("https://site.test/", "/") == expected


def drawn(row):
    return "".join(row.format(number, line) for number, line in enumerate(["a", "", "&nbsp; b"], 1))


@pytest.mark.parametrize(
    "html",
    [
        f"<table>{drawn('<tr><td data-line-number={}><td class=blob-code>{}')}</table>",
        f"<table class=highlight>{drawn('<tr><th>{}<td>{}')}</table>",
        f"<table>{drawn('<tr><td>{}<td><pre>{}</pre>')}</table>",
        f"<div class=fragment>{drawn('<div class=line><span class=lineno> {}</span>&nbsp;{}</div>')}</div>",
        "<p><code>\n a<br>\n <br>\n &nbsp;&nbsp;b\n</code></p>",
        "<div style='white-space: pre; font-family: monospace'>a\n\n  b</div>",
    ],
)
def test_code_that_is_drawn_without_a_pre(html):
    assert markdown(html) == "```\na\n\n  b\n```"


@pytest.mark.parametrize(
    "html",
    [
        "<table><tr><td>1<td><code>EPERM</code><tr><td>2<td><code>ENOENT</code></table>",
        "<table><tr><td>404<td class=code>Not found<tr><td>410<td class=code>Gone</table>",
        "<table class=highlight><tr><td>1<td>Ada<tr><td>2<td>Grace<tr><td>Total<td>2</table>",
        "<div class=poem><div class=line>The tide</div><div class=line>comes in</div></div>",
        "<p><code>one\nline</code></p>",
    ],
)
def test_what_only_looks_like_drawn_code(html):
    assert "```" not in markdown(html)


NUMBERED = "<table><tr><td><pre>1\n2\n3</pre><td><pre>a\n\n  b</pre></table>"


@pytest.mark.parametrize(
    "html",
    [
        "<div class=highlight-c><pre><span>a</span>\n\n  b\n</pre></div>",
        "<pre data-language=c><code><div><div>a</div></div><div><div>\n</div></div><div>  b</div></pre>",
        "<pre class=language-c><span>a<br></span><span><br></span><span>  b<br></span></pre>",
        "<pre><code data-lang=c><span><span>a</span></span>\n<span> </span>\n<span>  b</span></code></pre>",
        "<pre class='sourceCode c'><span class=ln>1</span>a\n<span class=ln>2</span>\n<span class=ln>3</span>  b</pre>",
        "<div class=language-c><span>C</span><pre>a\n\n  b<button>Copy</button></pre><div>1<br>2<br>3</div></div>",
        "<pre><code class=language-c><span class=boring>main() {\n</span>a\n\n  b\n<span class=boring>}</pre>",
        f"<div class=language-c>{NUMBERED}</div>",
        f"<pre><code class=language-c>{NUMBERED}</code></pre>",
    ],
)
def test_code_is_as_it_was_written(html):
    assert markdown(html) == "```c\na\n\n  b\n```"


@cases(
    ("<pre>1\n2\n3</pre>", "```\n1\n2\n3\n```"),
    ("<pre>x = <span class=number>1</span></pre>", "```\nx = 1\n```"),
    ("<pre><code>a\n<span class=w> </span>\nb</code></pre>", "```\na\n \nb\n```"),
    ("<pre>```\na\n```</pre>", "````\n```\na\n```\n````"),
    ("<div><div>main.c</div><pre class=language-c>a</pre></div>", "main.c\n\n```c\na\n```"),
    ("<div><div>7</div><pre>a\nb</pre></div>", "7\n\n```\na\nb\n```"),
    ("<pre class=mermaid>a</pre>", "```mermaid\na\n```"),
    ("<pre data-language=diff><code><div>a</div><div class=ins>b</div></code></pre>", "```diff\n  a\n+ b\n```"),
    ("<pre data-language=diff><code><div>a</div><div class=ins>+b</div></code></pre>", "```diff\na\n+b\n```"),
    ("<pre data-language=c><code><div>a</div><div class=ins>b</div></code></pre>", "```c\na\nb\n```"),
)
def test_only_what_a_theme_added_to_code_goes(html, expected):
    assert markdown(html) == expected


@pytest.mark.parametrize(
    "html",
    [
        "<aside class='box box--warning'>Hot.</aside>",
        "<p class=warning>Hot.</p>",
        "<div class='alert alert-warning'>Hot.</div>",
        "<div class='admonitionblock warning'><table><tr><td><i title=Warning></i><td>Hot.</table></div>",
        "<div class='callout callout-warning callout-titled'><div class=callout-body>Hot.</div></div>",
        "<div class='admonition warning'><p class=admonition-title><b>Warning</b></p>Hot.</div>",
        "<div class=my-callout><div>⚠️</div><div>Hot.</div></div>",
        "<div class='my-callout x:bg-yellow-50'><svg></svg><div>Hot.</div></div>",
    ],
)
def test_a_warning_says_once_that_it_is_one(html):
    assert markdown(html) == "> **Warning**\n>\n> Hot."


@pytest.mark.parametrize("name", ["footnote", "keynote", "product-info", "warnings-list", "bg-yellow-50"])
def test_what_only_sounds_like_a_warning(name):
    assert markdown(f"<div class={name}>Hot.</div>") == "Hot."


@pytest.mark.parametrize(
    "html",
    [
        "<ul><li><a role=tab id=a>Gas</a><li><a role=tab id=b>Wood</a></ul>"
        "<div role=tabpanel aria-labelledby=a>1 h</div><div role=tabpanel aria-labelledby=b hidden>9 h</div>",
        "<div><button role=tab>Gas</button><button role=tab>Wood</button></div>"
        "<div><div role=tabpanel>1 h</div><div role=tabpanel style=display:none>9 h</div></div>",
        "<div><label for=a>Gas</label><label for=b>Wood</label></div><div><div>1 h</div><div>9 h</div></div>",
        "<div class=tablist><ul><li id=a><p>Gas<li id=b><p>Wood</ul></div>"
        "<div class=tabpanel aria-labelledby=a>1 h</div><div class=tabpanel aria-labelledby=b>9 h</div>",
    ],
)
def test_each_tab_stands_under_its_label(html):
    assert markdown(html) == "**Gas**\n\n1 h\n\n**Wood**\n\n9 h"


@cases(
    ("<h2 id=a>Glaze<a href=#a>¶</a></h2>", "## Glaze"),
    ("<h2 id=a><a href=#a>Glaze</a></h2>", "## Glaze"),
    ("<div><h2 id=a>Glaze</h2><a href=#a><span>Section titled Glaze</span></a></div>", "## Glaze"),
    ("<dl><dt id=a><a href=#a>Glaze</a><dd>Glass.</dl>", "Glaze\n\nGlass."),
    ("<ol><li id=n>A note. <a href=#ref>↩︎</a></ol>", "1. A note."),
    ("<h2 id=a><a href=/glaze>Glaze</a></h2>", "## [Glaze](https://site.test/glaze)"),
    ("<h2 id=a>C#</h2><p><a href=#a>Above</a>", f"## C#\n\n[Above]({URL}#a)"),
)
def test_permalinks_go_and_other_links_stay(html, expected):
    assert markdown(html) == expected


@cases(
    ("<h2>Contents</h2><ol><li><a href=#a>Gas</a></ol>", ""),
    ("<ul><li><a href=#a>Gas</a><ul><li><a href=#b>Wood</a></ul></ul>", ""),
    ("<ul><li><a href=#a>Gas</a> is quick<li><a href=#b>Wood</a></ul>", "- [Gas](#a) is quick\n- [Wood](#b)\n\n"),
    ("<ul><li><a href=#a>Gas</a></ul>", "- [Gas](#a)\n\n"),
)
def test_a_list_that_only_repeats_the_headings_goes(html, expected):
    headings = "<h2 id=a>Gas<a href=#a>#</a></h2><h3 id=b>Wood<a href=#b>#</a></h3>"
    assert markdown(html + headings).replace(URL, "") == expected + "## Gas\n\n### Wood"


@cases(
    (f"<span class=katex><span>{TEX.format('')}</span><span aria-hidden=true>Ek</span></span>", "$E_k$"),
    (TEX.format("display=block"), "$$E_k$$"),
    ("<math alttext='a_1'><mi>a</mi><mn>1</mn></math>", "$a_1$"),
    ("<span class=MathJax_Preview>a_1</span><script type='math/tex; mode=display'>a_1</script>", "$$a_1$$"),
    (r"\(a_1 * b\), \[c\] and \$d_2\$", "$a_1 * b$, $$c$$ and $d_2$"),
    ("$5 *or* $6", r"$5 \*or\* $6"),
)
def test_a_formula_appears_once_as_its_source(html, expected):
    assert markdown(html) == expected


@cases(
    ("10<sup>-3</sup> m<sup>2</sup>", "10⁻³ m²"),
    ("2<sup>n</sup> 2<sup>n+1</sup>", "2^n 2^(n+1)"),
    ("101<sub>2</sub> H<sub>2</sub>O", "101₂ H2O"),
    ("1066<sup><a href=#n>4</a></sup>", "1066[4]"),
    ("the 4<sup>th</sup> Kiln<sup>®</sup>", "the 4th Kiln®"),
)
def test_raised_digits_keep_their_meaning_in_plain_text(html, expected):
    assert read(html)["text"] == expected


PIECES = [*"\\`*_[]()<>!#+-=|~&:;. a1", "1.", "&amp;", "<b>", "```", "---", "](x)", "http://a.test", "é"]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)
PLACES = {
    "<p>{}</p>": {"p"},
    "<p>{}<br>{}</p>": {"p", "br"},
    "<p>{}<span>{}</span>{}</p>": {"p"},
    "<p>{}<b>{}</b>{}</p>": {"p", "strong"},
    "<p><i>{}</i><b>{}</b><s>{}</s></p>": {"p", "em", "strong", "s"},
    "<p>{}<a href=/x>{}</a>{}</p>": {"p", "a"},
    "<p>{}<code>{}</code>{}</p>": {"p", "code"},
    "<h2>{}</h2>": {"h2"},
    "<ul><li>{}<li>{}</ul>": {"ul", "li", "p"},
    "<blockquote>{}</blockquote>": {"blockquote", "p"},
    "<table><tr><th>{}<th>{}<tr><td><code>{}</code><td></table>": {"table", "thead", "tbody", "tr", "th", "td", "code"},
    "<pre>{}\n{}</pre>": {"code"},
}


@pytest.mark.parametrize("place", PLACES)
@settings(max_examples=60)
@given(texts=st.tuples(TEXTS, TEXTS, TEXTS))
def test_text_stays_text(place, texts):
    # Brackets after a backslash are how TeX is written, and become dollars.
    texts = [text.replace("\\(", "(").replace("\\[", "[") for text in texts[: place.count("{}")]]
    tokens = COMMONMARK.parse(markdown(place.format(*map(escape, texts))))
    leaves = [leaf for token in tokens for leaf in (token.children if token.type == "inline" else [token])]
    assert {leaf.tag or leaf.type for leaf in leaves} <= PLACES[place] | {"text"}
    assert "".join("".join(leaf.content for leaf in leaves).split()) == "".join("".join(texts).split())


@given(st.sampled_from([r"\({}\)", "$${}$$", "$x_{}$", "<math alttext='{}'></math>"]), TEXTS)
def test_a_formula_holds_no_tag_or_link(form, source):
    rendered = COMMONMARK.render(markdown(form.format(escape(source))))
    assert [tag for tag in ("<b>", "<a", "<img") if tag in rendered] == []
