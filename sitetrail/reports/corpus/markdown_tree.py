"""A tree of Markdown files that mirrors the site."""

import hashlib
import json
import os
import posixpath
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote, unquote

from sitetrail.domain import Scope, origin
from sitetrail.model.errors import UsageError
from sitetrail.model.pages import Record
from sitetrail.reports.corpus.pages import Corpus, place_of
from sitetrail.reports.plain_text import printable
from sitetrail.storage import files
from sitetrail.storage.crawl import Crawl
from sitetrail.storage.names import folder_name

_UNSAFE = re.compile(r"[^\w .,+=@()~-]|^[. -]|[. ]$")
_WINDOWS_DEVICE = re.compile(r"(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))", re.IGNORECASE)
_PAGE_SUFFIX = re.compile(r"\.(x?html?|php|aspx?|jsp|md)$", re.IGNORECASE)
_CODE_OR_LINK = re.compile(r"\\.|(?P<ticks>`++).*?(?<!`)(?P=ticks)(?!`)|\]\((?P<url>https?://[^)\s]*+)", re.DOTALL)
_MANIFEST = ".sitetrail-files"  # lists what the last export wrote
_OPENING = b"---\nurl: "  # of every file that we write
_NAME_BYTES, _PATH_BYTES = 100, 900
_WINDOWS_PATH = 247  # characters; that of a folder, which is the stricter limit
_HASH_AND_SUFFIX = len("-0123abcd.md")


def _safe(segment: str) -> str:
    """A part of a URL's path, as a name that every system takes."""
    name = unicodedata.normalize("NFC", unquote(segment)).encode()[:_NAME_BYTES].decode(errors="ignore")
    name = _UNSAFE.sub("_", name) or "_"
    return "_" + name if _WINDOWS_DEVICE.match(name) else name


def _folded(path: str) -> str:
    """Equal for names that a disk may take for the same."""
    return unicodedata.normalize("NFKC", path).casefold()


class _Names:
    """Gives each URL a relative path of its own, also on a disk that ignores letter case."""

    def __init__(self, home: str, root: Path) -> None:
        longest = _PATH_BYTES
        if sys.platform == "win32":
            longest = _WINDOWS_PATH - len(os.path.abspath(root)) - 1
        self._room = longest - _HASH_AND_SUFFIX
        self._home = origin(home)
        self._taken: set[str] = set()

    def of(self, url: str) -> str:
        path, _, query = place_of(url).partition("?")
        *folders, name = path[1:].split("/")
        if origin(url) != self._home:
            folders.insert(0, "_" + folder_name(url))
        # Only files end in .md, so none can stand where a folder is needed.
        folders = [re.sub(r"(?i)\.(?=md$)", "_", _safe(folder)) for folder in folders]
        stem = _safe((_PAGE_SUFFIX.sub("", name) or "index") + (f"_{query}" if query else ""))
        while folders and len("/".join([*folders, stem]).encode()) > self._room:
            folders.pop()
        relative = "/".join([*folders, stem[: max(self._room, 1)].rstrip(". ")])
        while _folded(relative) in self._taken:
            relative += "-" + hashlib.sha256(url.encode()).hexdigest()[:8]
        self._taken.add(_folded(relative))
        return relative + ".md"


def _front_matter(record: Record) -> str:
    fields = {name: getattr(record, name) for name in ("url", "title", "description", "canonical")}
    fields["language"] = (record.metadata or {}).get("language")
    # A JSON string is a YAML string too.
    lines = [f"{name}: {json.dumps(printable(text), ensure_ascii=False)}" for name, text in fields.items() if text]
    if record.truncated:
        lines.append("truncated: true")
    return "\n".join(["---", *lines, "---", "", ""])


def write_markdown_tree(crawl: Crawl, root: Path) -> str:
    corpus = Corpus(crawl)
    names = _Names(corpus.home, root)
    paths = {record_id: names.of(page.url) for record_id, page in corpus.pages.items()}
    earlier = _earlier_export(root)
    root.mkdir(exist_ok=True)
    # Noted before anything is written, so that a stop leaves no file unaccounted for.
    _note_export(root, sorted(earlier.union(paths.values())))

    @lru_cache(1 << 16)
    def file_at(url: str) -> str | None:
        return paths.get(corpus.page_at(url)) if url in crawl.scope else None

    made: set[Path] = set()
    for record, markdown in corpus.records():
        path = root / paths[record.record_id]
        if path.parent not in made:
            _refuse_way_out(path.parent, root)
            path.parent.mkdir(parents=True, exist_ok=True)
            made.add(path.parent)
        with files.create(path) as file:
            text = _with_local_links(markdown, paths[record.record_id], crawl.scope, file_at)
            file.write((_front_matter(record) + text).encode())
    _remove_outdated(root, earlier, set(paths.values()))
    _note_export(root, paths.values())
    return corpus.summary()


def _remove_outdated(root: Path, earlier: set[str], written: set[str]) -> None:
    by_folded_name = {_folded(name): name for name in written}
    for name in earlier - written:
        # On a disk that ignores letter case, the old name may be a file that was just written.
        twin = by_folded_name.get(_folded(name))
        if not (twin and _is_same(root / name, root / twin)):
            _remove(root / name, root)


def _is_same(one: Path, other: Path) -> bool:
    return one.exists() and one.samefile(other)


def _with_local_links(markdown: str, own: str, scope: Scope, file_at: Callable[[str], str | None]) -> str:
    """Links to exported pages lead to their files. `own` is the path of the file that holds this Markdown."""

    def local(found: re.Match[str]) -> str:
        url, anchor = scope.split(found["url"] or "")
        name = url and (file_at(url) or file_at(url.replace("%28", "(").replace("%29", ")")))
        if not name:
            return found[0]
        path = _relative(name, own.rpartition("/")[0])
        return f"]({path}#{anchor}" if anchor else f"]({path}"

    return _CODE_OR_LINK.sub(local, markdown)


@lru_cache(1 << 14)
def _relative(name: str, folder: str) -> str:
    return quote(posixpath.relpath("/" + name, "/" + folder))


def _earlier_export(root: Path) -> set[str]:
    path = root / _MANIFEST
    return set(path.read_text("utf-8", "replace").splitlines()) if path.is_file() else set()


def _note_export(root: Path, names: Iterable[str]) -> None:
    with files.replacing(root / _MANIFEST) as file:
        file.writelines(f"{name}\n".encode() for name in names)


def _refuse_way_out(folder: Path, root: Path) -> None:
    if not folder.resolve().is_relative_to(root.resolve()):
        raise UsageError(f"{folder} is a link that leads out of {root}")


def _remove(path: Path, root: Path) -> None:
    """Only a file of ours, and then the folders that it leaves empty."""
    if path.suffix == ".md" and path.is_file() and path.parent.resolve().is_relative_to(root.resolve()):
        with path.open("rb") as file:
            is_ours = file.read(len(_OPENING)) == _OPENING
        if is_ours:
            path.unlink()
            with suppress(OSError):
                for folder in path.relative_to(root).parents[:-1]:
                    (root / folder).rmdir()
