"""The exports of text: the Markdown tree, llms.txt and chunks."""

import json
import os
import re
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.build import ORIGIN, Build
from support.command import Folder, needs_chromium, posix_only
from support.reading import COMMONMARK, PROSE, markdown
from support.site import links

from sitetrail.jobs.target import for_reading
from sitetrail.reports.corpus import markdown_tree
from sitetrail.reports.corpus.chunking import cut
from sitetrail.reports.corpus.sections import sections_of
from sitetrail.storage.crawl import Crawl


def page(title, body="", head=""):
    return f"<title>{title} | Kilns</title>{head}<main><h1>{title}</h1>{body}</main>"


def described(words):
    return f'<meta name=description content="{words}">'


NOINDEX = "<meta name=robots content=noindex>"
GAS = f"<p>{PROSE}</p><h2 id=burners>The <code>burners</code></h2><p>Two.</p><h3 id=jets>Jets</h3><p>Brass.</p>"
WOOD = f"<p>Unlike <a href='gas#jets'>gas</a>, {links('/copy', '/lost')}</p><pre>[a]({ORIGIN}/fuel/gas)</pre>"
MANUAL = {
    "index.html": page("Home", f"<p>{links('fuel/gas', 'fuel/wood')}</p>", described("All about kilns.")),
    "fuel/gas.html": page("Gas", GAS),
    "fuel/wood.html": page("Wood [old]", WOOD, described("Slow <b> work.")),
    "copy.html": page("Gas", GAS),
    "amp.html": page("Gas, briefly", head="<link rel=canonical href=/fuel/gas>"),
    "print.html": page("Gas", f"{GAS}<h1>Wood [old]</h1>{WOOD}", NOINDEX),
    "draft.html": page("Draft", f"<p>{PROSE}</p><p>New words.</p>", NOINDEX),
    "stray.html": page("Stray", head="<link rel=canonical href=/>"),
    "404.html": page("Page not found"),
}
EXPORTED = ["/", "/draft.html", "/fuel/gas", "/fuel/wood", "/stray.html"]


def crawled(home, files):
    folder, build = Folder(home / "project"), Build(home / "public", files)
    build.crawl(folder, "--markdown", "--content", "main")
    return folder, build


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    return crawled(tmp_path_factory.mktemp("manual"), MANUAL)[0]


def files_in(root):
    return sorted(path.relative_to(root).as_posix() for path in root.rglob("*.md") if path.is_file())


def chunks_of(folder, *arguments):
    folder.export("chunks", "-o", folder / "out.jsonl", *arguments)
    return [json.loads(line) for line in folder.lines("out.jsonl")]


@pytest.mark.parametrize("format_", ["markdown", "llms", "chunks"])
def test_without_markdown_the_command_that_makes_it_is_named(serve, folder, format_):
    folder.crawl(serve({"/": "home"}))
    assert "--refresh --markdown" in folder.ask("export", "--format", format_, code=2).said


def test_the_tree_has_each_text_once_and_links_lead_to_its_files(manual):
    manual.export("markdown")
    assert files_in(manual / "markdown") == ["draft.md", "fuel/gas.md", "fuel/wood.md", "index.md", "stray.md"]
    wood = manual.text("markdown/fuel/wood.md")
    assert "[gas](gas.md#jets), [to /copy](gas.md) [to /lost](/lost)\n\n```\n[a](/fuel/gas)\n```" in wood


def test_the_tree_loses_its_own_old_files_and_nobody_elses(tmp_path):
    folder, build = crawled(tmp_path, {f"{name}.html": page(name) for name in ("index", "old/a", "b", "c")})
    folder.export("markdown")
    for name in ("notes.md", "b.md"):
        (folder / "markdown" / name).write_text("My own")
    for name in ("old/a.html", "b.html"):
        (build.path / name).unlink()
    folder.resume()
    folder.export("markdown")
    assert files_in(folder / "markdown") == ["b.md", "c.md", "index.md", "notes.md"]
    assert not (folder / "markdown/old").exists()


@posix_only
def test_the_tree_follows_no_link_out_of_its_folder(manual, tmp_path):
    (tmp_path / "tree").mkdir()
    (tmp_path / "tree/fuel").symlink_to(tmp_path)
    assert "leads out" in manual.ask("export", "--format", "markdown", "-o", tmp_path / "tree", code=2).said
    assert not (tmp_path / "gas.md").exists()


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


@pytest.mark.parametrize("root_length", [150, 225])
def test_on_windows_no_path_of_the_tree_is_too_long(serve, folder, tmp_path, monkeypatch, root_length):
    paths = [f"/{'folder-' * 12}/{'inner-' * 14}/{'name-' * 25}{number}" for number in range(4)]
    pages = {path: page(f"Page {number}", f"<p>{links(paths[0])}</p>") for number, path in enumerate(paths)}
    folder.crawl(serve({"/": links(*paths)} | pages), "--markdown", "--content", "main")
    root = tmp_path / "x".ljust(root_length - len(str(tmp_path)) - 1, "x")
    monkeypatch.setattr(markdown_tree, "sys", SimpleNamespace(platform="win32"))
    markdown_tree.write_markdown_tree(Crawl(*for_reading(str(folder.path))), root)
    written = list(root.rglob("*.md"))
    assert len(written) == 5 and max(len(str(path)) for path in written) < 260
    targets = [path.parent / name for path in written for name in re.findall(r"\]\((.*?)\)", path.read_text())]
    assert len(targets) == 8 and all(map(os.path.isfile, targets))


@needs_chromium
def test_hash_routes_are_exported_as_pages(serve, folder):
    script = """const draw = () => main.innerHTML = `<h1 id=top>At ${location.hash}</h1><a href="#/fuel/gas">gas</a>`;
        draw(); onhashchange = draw"""
    folder.crawl(serve({"/": f"<main id=main></main><script>{script}</script>"}), "--render", "--markdown")
    folder.export("markdown")
    assert files_in(folder / "markdown") == ["fuel/gas.md", "index.md"]
    assert "[gas](fuel/gas.md)" in folder.text("markdown/index.md")
    assert [chunk["url"] for chunk in chunks_of(folder)] == ["/#top", "/#/fuel/gas"]


def test_llms_txt(manual):
    manual.export("llms")
    assert manual.text("llms/llms.txt").split("\n\n") == [
        "# Kilns",
        "> All about kilns.",
        "## Pages",
        f"- [Home](/): All about kilns.\n- [Draft](/draft.html): {PROSE.strip()}\n- [Stray](/stray.html)",
        "## Fuel",
        f"- [Gas](/fuel/gas): {PROSE.strip()}\n- [Wood \\[old\\]](/fuel/wood): Slow \\<b> work.",
        "",
    ]
    full = manual.text("llms/llms-full.txt")
    assert sorted(re.findall("(?m)^Source: (.*)", full)) == EXPORTED
    assert manual.records["/fuel/wood"]["markdown"] in full


def test_chunks_are_cut_at_headings_and_lead_to_them(manual):
    chunks = chunks_of(manual)
    assert sorted({chunk["url"].partition("#")[0] for chunk in chunks}) == EXPORTED
    assert [(c["url"], c["headings"], c["text"]) for c in chunks if c["title"] == "Gas | Kilns"] == [
        ("/fuel/gas", ["Gas"], f"# Gas\n\n{PROSE.strip()}"),
        ("/fuel/gas#burners", ["Gas", "The burners"], "## The `burners`\n\nTwo."),
        ("/fuel/gas#jets", ["Gas", "The burners", "Jets"], "### Jets\n\nBrass."),
    ]


def test_an_id_lasts_as_long_as_its_text(tmp_path):
    parts = [f"<h2>Part</h2><p>{words}</p>" for words in ("Same.", "Same.", PROSE * 5, "Old.")]
    folder, build = crawled(tmp_path, {"index.html": page("Home", "<p>Hello.</p>" + "".join(parts))})
    before = {chunk["id"]: chunk["text"] for chunk in chunks_of(folder, "--chunk-size", 300)}
    build.write({"index.html": page("Home", "<p>Hello.</p><h2>New</h2><p>First.</p>" + "".join(parts[:-1]))})
    folder.resume()
    after = {chunk["id"]: chunk["text"] for chunk in chunks_of(folder, "--chunk-size", 300)}
    assert len(before) == 5 and max(map(len, before.values())) <= 300
    assert [text for name, text in before.items() if name not in after] == ["## Part\n\nOld."]
    assert [text for name, text in after.items() if name not in before] == ["## New\n\nFirst."]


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
