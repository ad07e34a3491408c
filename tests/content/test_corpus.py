"""The exports of text: the Markdown tree, llms.txt and chunks."""

import json
import os
import re
from types import SimpleNamespace

import pytest
from support.build import ORIGIN, Build
from support.command import Folder, needs_chromium, posix_only
from support.reading import COMMONMARK, PROSE
from support.site import links

from sitetrail.jobs.target import for_reading
from sitetrail.reports.corpus import markdown_tree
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
        "The pages of /, by section.",
        "## Pages",
        f"- [Home](/): All about kilns.\n- [Draft](/draft.html): {PROSE.strip()}\n- [Stray](/stray.html)",
        "## Fuel",
        f"- [Gas](/fuel/gas): {PROSE.strip()}\n- [Wood &#91;old&#93;](/fuel/wood): Slow \\<b> work.",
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


def test_llms_txt_parses_as_the_convention_says_and_has_no_slogan(tmp_path):
    slogan, tagline = "The hottest kilns in town.", "<p>We have been building kilns by the river since the flood.</p>"
    own = "Raku ware leaves the kiln while it still glows red."
    folder, _ = crawled(
        tmp_path,
        {
            "index.html": page("Home", tagline),
            "a.html": page("a[0] and $b_[1]$ \\", tagline, described(f"Arrays of burners. {slogan}")),
            "b.html": page("Raku", f"{tagline}<p>{own}</p>", described(f"Raku - {slogan}")),
            "c.html": page("Salt", tagline, described(slogan)),
        },
    )
    folder.export("llms")
    head, items = folder.text("llms/llms.txt").split("## Pages")
    assert head.strip().count("\n\n") == 1  # the name, and a paragraph
    parsed = [re.fullmatch(r"- \[([^\]]+)\]\([^)]+\)(?:: (.*))?", item) for item in items.strip().split("\n")]
    assert [item[2] for item in parsed] == [None, "Arrays of burners.", own, None]
    assert COMMONMARK.renderInline(parsed[1][1]) == "a[0] and $b_[1]$ \\"


def test_a_repeat_is_written_once_and_each_chunk_has_its_position_and_language(tmp_path):
    shared = "<h2>Safety</h2><p>Wear gloves.</p>"
    pages = {
        name: "<html lang=de>" + page(name, f"<p>On {name}.</p>{shared}<h2>End</h2><p>{name}!</p>") for name in "ab"
    }
    folder, _ = crawled(tmp_path, {"index.html": pages["a"], "b.html": pages["b"]})
    found = [(chunk["url"], chunk["position"], chunk["language"]) for chunk in chunks_of(folder)]
    assert found == [("/", 0, "de"), ("/", 1, "de"), ("/", 2, "de"), ("/b.html", 0, "de"), ("/b.html", 2, "de")]


def test_plain_chunks_have_no_addresses_but_in_code(manual):
    texts = [chunk["text"] for chunk in chunks_of(manual, "--plain")]
    assert "# Wood \\[old\\]\n\nUnlike gas, to /copy to /lost\n\n```\n[a](/fuel/gas)\n```" in texts


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    """A folder, and its export from before a page went, a link changed, a title changed and a section came."""
    home = tmp_path_factory.mktemp("changed")
    kept = "<h2>Kept</h2><p>As it was.</p>"
    files = {
        "index.html": page("Home", f"<p><a href=/v1>Get it</a></p>{kept}"),
        "b.html": page("B"),
        "c.html": page("C"),
    }
    folder, build = crawled(home, files)
    chunks_of(folder)
    earlier = (folder / "out.jsonl").read_text("utf-8")
    (build.path / "b.html").unlink()
    build.write({"index.html": page("Home", f"<p><a href=/v2>Get it</a></p><h2>New</h2><p>Words.</p>{kept}")})
    build.write({"c.html": page("C").replace("Kilns", "Ovens")})
    folder.resume()
    return folder, earlier


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_since_writes_what_is_new_and_the_ids_that_are_gone(changed, tmp_path, encoding):
    folder, earlier = changed
    (tmp_path / "old.jsonl").write_text(earlier + "\n", encoding, newline="\r\n")
    texts = {chunk["id"]: folder.short(chunk["text"]) for chunk in map(json.loads, earlier.splitlines())}
    lines = chunks_of(folder, "--since", tmp_path / "old.jsonl")
    new = [line["text"] for line in lines if "text" in line]
    assert new == ["# Home\n\n[Get it](/v2)", "## New\n\nWords.", "# C"]
    assert [texts[line["id"]] for line in lines if line.get("removed")] == ["# Home\n\n[Get it](/v1)", "# B"]


def test_since_takes_an_export_with_its_changes_but_not_the_changes_alone(changed, tmp_path):
    folder, earlier = changed
    (old := tmp_path / "old.jsonl").write_text(earlier, "utf-8")
    changes = folder.ask("export", "--format", "chunks", "--since", old).out
    old.write_text(earlier + changes, "utf-8")
    assert chunks_of(folder, "--since", old) == []
    for content, message in ((changes, "Give a full export"), ("id,text\n", "line 1 is not a chunk")):
        old.write_text(content, "utf-8")
        assert message in folder.ask("export", "--format", "chunks", "--since", old, code=2).said
    assert "another name" in folder.ask("export", "--format", "chunks", "--since", old, "-o", old, code=2).said
