"""Text, encodings, main content and Markdown."""

import pytest
from bs4 import BeautifulSoup
from msgspec import to_builtins
from support.site import links

from content.download import Download
from content.reader import Reader
from domain import web_url
from model.settings import Settings

URL = "https://site.test/docs/page"
PROSE = "The river rose through the night, and by morning the lower fields lay under a foot of brown water. "
FRAME = """<header><a href="/">Site name</a></header><nav><a href="/a">Menu entry</a></nav>{}
    <div class="cookie-banner">We use cookies to give you the very best experience on our website.</div>
    <footer>Copyright notice</footer>"""


def read(html, content_type="text/html", **settings):
    body = html if isinstance(html, bytes) else html.encode()
    return to_builtins(Reader(Settings(seed=URL, **settings)).read(Download(URL, body, content_type))[0].record)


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


def test_links_agree_with_beautifulsoup():
    html = """<A HREF=a>1<a href=' b '>2</a><p><a href="?x=1&amp;y=2">3</p><!-- <a href=no> --><a>4</a>
        <script>"<a href=no>"</script><table><tr><td><a href=../c#d>5</table><a href=tel:1>6</a>"""
    reference = (web_url(a["href"], URL) for a in BeautifulSoup(html, "html.parser").select("a[href]"))
    assert read(html)["links"] == list(filter(None, reference))


@pytest.mark.parametrize(
    ("content", "kept"),
    [
        (f"<div><h1>Flood</h1><p>{PROSE * 3}</p><p>{PROSE}The end.</p></div>", ["river", "The end."]),
        (f'<div><h1>API</h1><p>{PROSE}</p><section id="cookies"><pre>set(1)</pre></section></div>', ["set(1)"]),
        (f'<main><p>{PROSE}</p><div class="table" id="comment-functions">describe()</div></main>', ["describe()"]),
        (f"<main><h1>Index</h1><ul><li>{links('alpha', 'beta', 'gamma')}</ul></main>", ["Index", "to gamma"]),
        (f"<div><div><h1>Book</h1><p>{PROSE}</p></div><dl><dt>{links(*range(200))}</dl></div>", ["to 199"]),
        (f"<div><h1>Boots</h1><p>$89</p><div><p>{PROSE}</p></div></div>", ["Boots", "$89", "river"]),
    ],
    ids=["article", "manual", "table", "index", "contents", "product"],
)
def test_main_content(content, kept):
    text = read(FRAME.format(content), read="main")["text"]
    assert [words for words in kept if words not in text] == []
    assert [words for words in ("Site name", "Menu entry", "We use cookies", "Copyright") if words in text] == []


@pytest.mark.parametrize(
    ("head", "kind"),
    [('<meta property="og:type" content="article">', ""), ("", 'itemtype="https://schema.org/NewsArticle"')],
)
def test_an_article_loses_its_byline_and_teasers(head, kind):
    teaser = "<div><h3><a href=/next>Drought</a></h3><p>A dry summer has left the same fields cracked.</p></div>"
    article = f'<article {kind}><p class="byline">By the desk</p><p>{PROSE * 3}</p>{teaser}<p>{PROSE * 3}</p></article>'
    assert read(head + FRAME.format(article), read="main")["text"].splitlines() == [(PROSE * 3).strip()] * 2


def test_main_content_falls_back_to_the_body():
    assert read("<nav><a href=a>Only</a> <a href=b>a menu</a></nav>", read="main")["text"] == "Only a menu"


@pytest.mark.parametrize(
    ("html", "markdown"),
    [
        ("<h2>Part</h2><ul><li>a<li>b</ul>", "## Part\n\n- a\n- b"),
        (
            '<a href="../x#y">link</a> <img src="i.png" alt="i">',
            "[link](https://site.test/x#y) ![i](https://site.test/docs/i.png)",
        ),
        ("<table><tr><th>a<th>b<tr><td>1<td>2</table>", "| a | b |\n| --- | --- |\n| 1 | 2 |"),
        ('<div class="highlight-c"><pre><span>a</span> &lt; *b;\n\n  c</pre></div>', "```c\na < *b;\n\n  c\n```"),
        ('<a href="javascript:evil()">plain</a>', "plain"),
        ("<p>[r]: &lt;script&gt; [a](b) `c` &amp;lt;</p>", r"\[r\]: \<script> \[a\](b) \`c\` \&lt;"),
    ],
)
def test_markdown(html, markdown):
    assert read(html, markdown=True)["markdown"].strip() == markdown


def test_the_markdown_tree_gives_each_page_a_file_of_its_own_inside(serve, folder):
    paths = [
        "/docs/",
        "/docs/a.html",
        "/docs/A.html",
        "/docs/a",
        "/docs/a.md/b",
        "/..%2F..%2Fout",
        "/con",
        "/" + "n" * 400,
    ]
    pages = {path: f'<title>A "title"</title><h1>Head {number}</h1>' for number, path in enumerate(paths)}
    site = serve({"/": links(*paths)} | pages)
    folder.crawl(site, "--markdown")
    folder.export("markdown")
    written = [path for path in folder.path.parent.rglob("*.md") if path.is_file()]
    assert len({str(path).lower() for path in written if path.is_relative_to(folder / "markdown")}) == 1 + len(paths)
    assert folder.text("markdown/docs/a.md") == '---\nurl: "/docs/a.html"\ntitle: "A \\"title\\""\n---\n\n# Head 1\n'


def test_the_markdown_tree_needs_markdown(serve, folder):
    folder.crawl(serve({"/": "home"}))
    assert "--refresh --markdown" in folder.ask("export", "--format", "markdown", code=2).said
