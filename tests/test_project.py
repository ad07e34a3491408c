"""The project itself: the direction of its imports, and docs that match the program."""

import ast
import re
import shlex
from graphlib import TopologicalSorter

import pytest
from support.command import ROOT

from cli.options import COMMANDS, parse, parser_for

# A module imports only from its own folder and from those after it.
LAYERS = "main cli jobs spider general reports audit network content storage link_finder domain model".split()
LEVEL = {name: level for level, name in enumerate(LAYERS)}
SOURCES = [path for name in LEVEL for path in (*ROOT.glob(f"{name}.py"), *ROOT.glob(f"{name}/*.py"))]
DOCS = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]+")


def module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts)


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def test_imports_run_one_way():
    graph = {module_name(path): set(imports(path)) for path in SOURCES}
    TopologicalSorter(graph).prepare()  # raises on a cycle
    edges = {(module.partition(".")[0], used.partition(".")[0]) for module in graph for used in graph[module]}
    assert [(top, used) for top, used in edges if used in LEVEL and used != top and LEVEL[used] <= LEVEL[top]] == []


def test_the_network_knows_no_folder():
    assert [
        path.name for path in ROOT.glob("network/*.py") if any(m.startswith("storage") for m in imports(path))
    ] == []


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
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", path.read_text("utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []
