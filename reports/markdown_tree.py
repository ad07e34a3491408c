"""A tree of Markdown files that mirrors the site."""

import hashlib
import json
import re
import unicodedata
from pathlib import Path
from urllib.parse import unquote

from domain import folder_name, origin, target
from model.errors import UsageError
from model.schema import Record
from reports.plain_text import count, printable
from storage import files
from storage.crawl import Crawl

_UNSAFE = re.compile(r"[^\w .,+=@()~-]|^[. -]|[. ]$")
_WINDOWS_DEVICE = re.compile(r"(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))", re.IGNORECASE)
_PAGE_SUFFIX = re.compile(r"\.(x?html?|php|aspx?|jsp|md)$", re.IGNORECASE)
_NAME_BYTES, _PATH_BYTES = 100, 800


def _safe(segment: str) -> str:
    name = unicodedata.normalize("NFC", unquote(segment)).encode()[:_NAME_BYTES].decode(errors="ignore")
    name = _UNSAFE.sub("_", name) or "_"
    return "_" + name if _WINDOWS_DEVICE.match(name) else name


def _folded(path: str) -> str:
    return unicodedata.normalize("NFKC", path).casefold()


class _Names:
    """Gives each URL a relative path of its own, also on a disk that ignores letter case."""

    def __init__(self, home: str) -> None:
        self._home = origin(home)
        self._taken: set[str] = set()

    def of(self, url: str) -> str:
        path, _, query = target(url).partition("?")
        *folders, name = path[1:].split("/")
        if origin(url) != self._home:
            folders.insert(0, "_" + folder_name(url))
        # Only files end in .md, so none can stand where a folder is needed.
        folders = [re.sub(r"(?i)\.(?=md$)", "_", _safe(folder)) for folder in folders]
        stem = _safe((_PAGE_SUFFIX.sub("", name) or "index") + (f"_{query}" if query else ""))
        while len("/".join(folders).encode()) > _PATH_BYTES:
            folders.pop()
        relative = "/".join([*folders, stem])
        while _folded(relative) in self._taken:
            relative += "-" + hashlib.sha256(url.encode()).hexdigest()[:8]
        self._taken.add(_folded(relative))
        return relative + ".md"


def _front_matter(record: Record) -> str:
    fields = {name: getattr(record, name) for name in ("url", "title", "description", "canonical")}
    fields["language"] = (record.metadata or {}).get("language")
    # A JSON string is a YAML string too.
    lines = [f"{name}: {json.dumps(printable(text), ensure_ascii=False)}" for name, text in fields.items() if text]
    return "\n".join(["---", *lines, *["truncated: true"] * record.truncated, "---", "", ""])


def write_markdown_tree(crawl: Crawl, root: Path) -> str:
    names, written, without = _Names(crawl.notes.site.home or crawl.settings.seed), 0, 0
    made: set[Path] = set()
    for record in crawl.records():
        if not isinstance(record.markdown, str):
            without += 1
            continue
        path = root / names.of(record.url)
        if path.parent not in made:
            if not path.parent.resolve().is_relative_to(root.resolve()):
                raise UsageError(f"{path.parent} is a link that leads out of {root}")
            path.parent.mkdir(parents=True, exist_ok=True)
            made.add(path.parent)
        with files.create(path) as file:
            file.write((_front_matter(record) + record.markdown).encode())
        written += 1
    advice = f"crawl {crawl.folder} with --refresh --markdown"
    if not written:
        raise UsageError(f"no page has Markdown yet: {advice}")
    return count(written, "page") + (f"; for the other {without:,}, {advice}" if without else "")
