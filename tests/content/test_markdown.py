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
