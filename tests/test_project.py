"""The project itself: the direction of its imports, and docs that match the program."""

import ast
import re
import shlex
from graphlib import TopologicalSorter

import pytest
from support.command import ROOT

from sitetrail.cli.options import COMMANDS, parse, parser_for

# A module imports only from its own part and from those after it. The order is that of docs/architecture.md.
LAYERS = (
    "__main__ __init__ library cli main jobs spider crawling general reports move audit render network content storage "
    "link_finder content.references detect domain detect.links model"
).split()
SOURCES = [*ROOT.glob("*.py"), *ROOT.glob("sitetrail/**/*.py")]
DOCS = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]+")


def module_name(path):
    """Within the package, whether the file lies in its folder or at the top level."""
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removeprefix("sitetrail.")


def imports(path):
    """The project's own modules that a file imports, anywhere in it."""
    names = []
    source = path.read_text("utf-8").partition('if __name__ == "__main__":')[0]  # an importer never runs that
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return {name.removeprefix("sitetrail.") for name in names if name.startswith("sitetrail.")}


def level(module):
    return LAYERS.index(max((layer for layer in LAYERS if f"{module}.".startswith(f"{layer}.")), key=len))


def test_imports_run_one_way():
    graph = {module_name(path): imports(path) for path in SOURCES}
    assert "audit.rules.links" in graph
    TopologicalSorter(graph).prepare()  # raises on a cycle
    assert [(module, used) for module in graph for used in graph[module] if level(used) < level(module)] == []


@pytest.mark.parametrize("part", ["network", "render", "detect"])
def test_what_fetches_or_guesses_knows_no_folder(part):
    paths = ROOT.glob(f"sitetrail/{part}/**/*.py")
    assert [path.name for path in paths if any(used.startswith("storage") for used in imports(path))] == []


def test_the_documented_flags_are_those_of_help():
    helped = {flag for name in ("crawl", *COMMANDS) for flag in FLAG.findall(parser_for(name, "").format_help())}
    assert set(FLAG.findall((ROOT / "docs/options.md").read_text("utf-8"))) == helped


def test_every_command_in_the_docs_parses():
    scripts = [block for path in DOCS for block in re.findall(r"```sh\n(.*?)```", path.read_text("utf-8"), re.S)]
    commands = re.findall(r"(?:python main\.py|^sitetrail) (.*)", "".join(scripts), re.M)
    shown = {parse(shlex.split(command, comments=True), "").command for command in commands}
    assert shown == {"crawl", *COMMANDS}


@pytest.mark.parametrize("path", DOCS, ids=lambda path: path.name)
def test_links_between_the_docs_lead_somewhere(path):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", path.read_text("utf-8"), flags=re.S)
    links = [link.partition("#") for link in re.findall(r"\]\((?!https?:)([^)]+)", prose)]
    assert [name for name, _, _ in links if not (path.parent / name).exists()] == []
    assert [
        name + anchor
        for name, _, anchor in links
        if anchor and anchor not in anchors_of(path.parent / (name or path.name))
    ] == []


def anchors_of(path):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
