"""Text and encodings."""

import re

import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st
from support.reading import PROSE, URL, read

from sitetrail.content.document import Document, Purpose
from sitetrail.content.notation import keep_notation
from sitetrail.content.plain_text import heading_text, take_rough_text, take_text
from sitetrail.content.text import mark_blocks, one_line, remove_unseen, text_of
from sitetrail.content.wrappers import parse_without_wrappers
from sitetrail.domain import web_url
from sitetrail.model.outcomes import Fault


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<p>One</p><p>Two</p>three<br>four", "One\nTwo\nthree\nfour"),
        ("un<b>believ</b><span>able</span>", "unbelievable"),
        ("<p> many \n\t spaces&nbsp;here </p>", "many spaces here"),
        ("<table><tr><td>a<td>b</table><ul><li>c<li>d</ul>", "a\nb\nc\nd"),
        ("<p>a</p><pre>if x:\n    <b>y</b></pre>", "a\nif x:\n    y"),
        ("<body><script>a</script><style>b</style><template>c</template><noscript>d</noscript><!--e-->seen", "seen"),
        ('<p hidden>a</p><p style="color:red; display: none">b</p>seen', "seen"),
        ('<P HIDDEN>a</P><p style="DISPLAY:  NONE">b</p>seen', "seen"),
        ("<ruby>出<rp>(<rt>しゅっ<rp>)</ruby><ruby>発<rt>ぱつ</ruby>", "出発"),
        ("<i class=material-icons>home</i>Start <span class=icon>here</span>", "Start here"),
        ("<video src=a.mp4>No video.</video><iframe src=/a>No frames.</iframe>seen", "seen"),
        ("", ""),
    ],
)
def test_text_is_what_a_reader_sees(html, text):
    assert read(html)["text"] == text


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        ("café".encode(), "text/html", "café"),
        ("“café”".encode("cp1252"), "text/html; charset=iso-8859-1", "“café”"),
        ("<meta charset=shift_jis>日本".encode("shift_jis"), "text/html", "日本"),
        ("<meta charset=latin1>привет".encode("koi8-r"), "text/html; charset=koi8-r", "привет"),
        ("café".encode("utf-16"), "text/html; charset=utf-8", "café"),
        (b"caf\xff", "text/html; charset=utf-8", "caf\ufffd"),
    ],
)
def test_encodings(body, content_type, text):
    assert read(body, content_type)["text"] == text


def test_an_empty_xhtml_element_does_not_swallow_the_page():
    assert read('<html><head><script src="a.js"/></head><body>Seen', "application/xhtml+xml")["text"] == "Seen"


def test_a_drawings_title_is_not_the_pages():
    assert read("<svg><g><title>Icon</title></g></svg><title>Page</title>")["title"] == "Page"


def test_markdown_of_an_enormous_paragraph_keeps_its_words():
    assert read("<p>" + "<b>a</b> " * 30_000, markdown=True)["markdown"].split() == ["**a**"] * 30_000


def test_markdown_of_an_enormous_listing_keeps_its_code():
    listing = "<pre>" + '<span class="n">x</span> ' * 30_000
    assert read(listing, markdown=True)["markdown"].split() == ["```", *["x"] * 30_000, "```"]


@given(st.integers(0, 20_000))
def test_a_tag_with_too_many_attributes_is_refused_wherever_it_begins(before):
    start, crowd = b"<p>" + b"x" * before, b" a" * 10_001
    with pytest.raises(Fault, match="attributes on one tag"):
        Document(start + b"<b" + crowd + b">")
    assert len(Document(start + b"<script>if (a<b) {}" + b"x" * 50_000 + b"</script><b>" + crowd).loading) == 1


def test_links_agree_with_beautifulsoup():
    html = """<A HREF=a>1<a href=' b '>2</a><p><a href="?x=1&amp;y=2">3</p><!-- <a href=no> --><a>4</a>
        <script>"<a href=no>"</script><table><tr><td><a href=../c#d>5</table><a href=tel:1>6</a>"""
    reference = (web_url(a["href"], URL) for a in BeautifulSoup(html, "html.parser").select("a[href]"))
    assert read(html)["links"] == list(filter(None, reference))


HIGHLIGHTED = b'<span class="k">x</span><code class="k">x</code>' * 100
MARKUP = ['<span class="a b">', '<span class="">', "<span id=i>", "<span hidden>", "</span>", "<a href=x>", "</a>"]
MARKUP += ["<pre>", "</pre>", "<p>", "<b>", "</b>", "<!--", "-->", "<", "&", "amp;", "&lt;", "word", " ", "\n"]
MARKUP += ['<code class="a">', "<code id=c>", "</code>", "&am", "p;", "--", ">", "<textarea>", "</textarea>", "<xmp>"]
MARKUP += ["<title>", "</title>", "<a href='", "'>"]
WRAPPED = [f'<span class="n">{inner}</span>' for inner in MARKUP]
WRAPPED += [f'<code class="n">{inner}</code>' for inner in MARKUP + WRAPPED]


def seen_in(document):
    hrefs = [node.attributes["href"] for node in document.linking]
    titles = [node.text() for node in document.describing]
    remove_unseen(document)
    return take_text(document), document.ids, hrefs, titles


@given(st.lists(st.sampled_from(MARKUP * 3 + WRAPPED)).map("".join))
def test_taking_out_plain_wrappers_changes_no_text_id_or_link(html):
    page = HIGHLIGHTED + html.encode() + HIGHLIGHTED
    assert seen_in(parse_without_wrappers(page, Purpose.PLAIN_TEXT)) == seen_in(Document(page, Purpose.PLAIN_TEXT))


def test_plain_wrappers_go_from_highlighted_code_and_stay_in_a_textarea():
    document = parse_without_wrappers(HIGHLIGHTED * 2 + b"<textarea>a</textarea>", Purpose.PLAIN_TEXT)
    assert not document.tree.css("span, code")
    sample = '<span class="k">if</span>'
    assert read(HIGHLIGHTED * 2 + f"<textarea>{sample}</textarea>".encode())["text"].endswith(sample)


TAGS = "p div li ul dd h1 h2 pre table tr td caption button nav b a label sup x-y video".split()
PIECES = [*(f"<{tag}>" for tag in TAGS), *(f"</{tag}>" for tag in TAGS), "<br>", "<hr>", "<img>", "<!-- c -->"]
PIECES += ["<b hidden>h</b>", "<textarea>t</textarea>", "<meta>", "<iframe>f</iframe>", "<script>s</script>"]
PIECES += ["<svg><text>s</text></svg>", "<select><option>a<option>b</select>"]
PIECES += ["<span class=katex><math alttext=x><mi>x</mi></math><i>x</i></span>"]


@given(st.lists(st.sampled_from(PIECES + ["word", "é", " ", "  ", "\n", "&nbsp;"] * 8), max_size=40).map("".join))
def test_plain_text_has_the_lines_and_headings_of_a_marked_tree(html):
    marked, plain = Document(html.encode()), Document(html.encode(), Purpose.PLAIN_TEXT)
    keep_notation(marked)
    mark_blocks(marked)
    remove_unseen(marked)
    keep_notation(plain)
    remove_unseen(plain)
    assert list(map(heading_text, plain.headings)) == list(map(one_line, marked.headings))
    assert re.findall(r".*\S", take_text(plain)) == re.findall(r".*\S", text_of(marked.body))


def test_rough_text_is_the_true_text_of_a_short_page_and_leaves_the_true_h1_of_a_long_one():
    short = Document(b"<p>Page</p>" + b" " * 3000 + b"<p>n<b>o</b>t</p><p>found</p>", Purpose.ROUGH_TEXT)
    assert take_rough_text(short) == "Page\nnot\nfound"
    long = Document(f"<h1>Tide<br>tables</h1>{PROSE * 30}".encode(), Purpose.ROUGH_TEXT)
    assert take_rough_text(long).endswith(PROSE.strip())
    assert heading_text(long.headings[0]) == "Tide tables"
