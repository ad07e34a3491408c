"""The transport that answers from a site's build folder, as static hosts do."""

import io
import os
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from unicodedata import normalize
from urllib.parse import quote, unquote

from msgspec import Struct

from sitetrail.domain import origin, target, web_url, without_query
from sitetrail.model.encoding import decoded
from sitetrail.model.errors import CannotGoOn
from sitetrail.model.outcomes import Fault, Status
from sitetrail.network.sources.transport import Reply, Request

if TYPE_CHECKING:
    from sitetrail.network.sources.netlify import NetlifyMatch, NetlifyRedirects

_PAGE_TYPES = {".html": "text/html", ".htm": "text/html", ".xhtml": "application/xhtml+xml"}
# `mimetypes` would read the system's own tables, and so answer differently on each machine.
_TYPES = {
    **_PAGE_TYPES,
    ".css": "text/css",
    ".js": "text/javascript",
    ".mjs": "text/javascript",
    ".json": "application/json",
    ".xml": "application/xml",
    ".wasm": "application/wasm",
    ".avif": "image/avif",
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}


class _ListedFile(Struct, frozen=True):
    path: str  # on the disk
    stat: os.stat_result


class _Route(Struct, frozen=True):
    """How a path is answered: with a file, with a redirect, or with a status alone."""

    status: int
    name: str = ""
    location: str = ""


class BuildFolder:
    """The folder is listed once, and names are looked up in that listing and never on the disk.

    So letter case counts on every system, and no path leads out of the folder. A name is a path within the folder, such
    as "guide/index.html".
    """

    is_local, has_robots = True, False

    def __init__(self, folder: Path, root: str, project: Path) -> None:
        """The folder stands for the URL `root`. The `project` folder may lie inside it, and is left out."""
        self._root = root
        self._base_path = _unescaped(target(root))
        self._files = dict(_listing(os.path.realpath(folder), os.path.realpath(project)))
        self.pages = sorted(name for name in self._files if _extension(name) in _PAGE_TYPES)
        if not self.pages:
            raise CannotGoOn(f"{folder} holds no HTML page: build the site first")
        self._redirects: NetlifyRedirects | None = None
        if rules := self._files.get("_redirects"):
            from sitetrail.network.sources import netlify

            self._redirects = netlify.NetlifyRedirects(decoded(Path(rules.path).read_bytes()))

    def url_of(self, name: str) -> str:
        return self._root + _escaped(name)

    def size_at(self, url: str) -> int:
        """Of the file that a URL names. 0 if there is none."""
        name = self._file_or_index_at(_unescaped(without_query(target(url))))
        return self._files[name].stat.st_size if name else 0

    def with_base_path(self, url: str) -> str | None:
        """For a URL of the host that lies outside the build: the same below the base path, if the build has that file.

        The host's home page is not meant to be the build's.
        """
        path = without_query(target(url)).removeprefix("/")
        if path and self._file_or_index_at(self._base_path + _unescaped(path)):
            return self._root + path
        return None

    @cached_property
    def fingerprint(self) -> str:
        """Changes when any file does."""
        states = sorted(
            (name, file.stat.st_size, file.stat.st_ctime_ns, file.stat.st_mtime_ns)
            for name, file in self._files.items()
        )
        return f"{zlib.crc32(ascii(states).encode()):08x}"

    @contextmanager
    def open(self, request: Request) -> Iterator[Reply]:
        path, _, query = target(request.url).partition("?")
        route = self._route(path, query)
        status, name = route.status, route.name
        if not name:
            fields = [("Location", route.location)] if route.location else []
            yield Reply(request.url, status, fields, io.BytesIO().read)
            return
        file = self._files[name]
        fields = [("Content-Type", _TYPES.get(_extension(name), "application/octet-stream"))]
        try:
            with open(file.path, "rb", buffering=0) as opened:
                reply = Reply(request.url, status, fields, opened.read, file.stat.st_size)
                reply.file = name.encode(errors="replace").decode()  # a name on the disk need not be UTF-8
                yield reply
        except OSError as error:
            raise Fault(Status.CONNECTION_ERROR, f"{name}: {error.strerror}") from None

    def _route(self, sent_path: str, query: str) -> _Route:
        path = _unescaped(sent_path)
        name = self._file_at(path)
        is_folder = not name and not path.endswith("/") and bool(self._file_at(path + "/"))
        if route := self._route_by_rule(sent_path, query, exists=bool(name) or is_folder):
            return route
        if is_folder:
            return _Route(301, location=_with_query(_escaped(path + "/"), query))
        return _Route(200, name) if name else _Route(404)

    def _route_by_rule(self, sent_path: str, query: str, *, exists: bool) -> _Route | None:
        """The rules of _redirects are tried as if written with the base path, and then as if written without it."""
        if self._redirects is None:
            return None
        base_path = target(self._root).removesuffix("/")
        prefixes = ["", base_path] if base_path else [""]
        for prefix in prefixes:
            path = sent_path.removeprefix(prefix)
            if match := self._redirects.match(origin(self._root), path, query, forced_only=exists):
                kept_query = "" if match.rule.query else query
                return self._follow(match, prefix, kept_query)
        return None

    def _follow(self, match: "NetlifyMatch", prefix: str, query: str) -> _Route:
        rule, destination = match
        if rule.status >= 400:
            return _Route(rule.status)
        if destination.startswith("/") and not destination.startswith(prefix + "/"):
            destination = prefix + destination
        url = web_url(destination, self._root) or ""
        if rule.status < 300 and url.startswith(self._root):  # a rewrite: another file is served at this address
            name = self._file_or_index_at(_unescaped(without_query(target(url))))
            return _Route(200, name) if name else _Route(404)
        # A rewrite to another host becomes a redirect too, since only that host can say what it would serve.
        as_header = destination.encode().decode("latin-1")
        return _Route(max(rule.status, 301), location=_with_query(as_header, query))

    def _file_or_index_at(self, path: str) -> str:
        return self._file_at(path) or self._file_at(path + "/")

    def _file_at(self, path: str) -> str:
        """The name of the file that is served at a path. Empty if there is none."""
        if not path.startswith(self._base_path):
            return ""
        name = path.removeprefix(self._base_path)
        endings = ("index.html", "index.htm") if path.endswith("/") else ("", ".html")
        for ending in endings:
            if name + ending in self._files:
                return name + ending
        return ""


def _extension(name: str) -> str:
    return os.path.splitext(name)[1].lower()


def _unescaped(path: str) -> str:
    """The path of a URL, spelled as the listing spells names."""
    return normalize("NFC", unquote(path, errors="surrogateescape"))


def _with_query(location: str, query: str) -> str:
    address, mark, fragment = location.partition("#")
    if query and "?" not in address:
        return f"{address}?{query}{mark}{fragment}"
    return location


def _escaped(path: str) -> str:
    return quote(path, "/!$&'()*+,;=:@[]^|", errors="surrogateescape")


def _listing(root: str, project: str) -> Iterator[tuple[str, _ListedFile]]:
    """Each file with its name. A symbolic link is followed only within the folder, and never in a circle."""
    inside = os.path.join(root, "")
    # Each folder still to be listed, with the start of its files' names, and the folders on the way to it.
    waiting: deque[tuple[str, str, tuple[str, ...]]] = deque([(root, "", (root,))])
    while waiting:
        folder, prefix, ancestors = waiting.popleft()
        with os.scandir(folder) as entries:
            for entry in entries:
                name = prefix + normalize("NFC", entry.name)  # macOS may keep an accent apart from its letter
                path = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
                if not path.startswith(inside) or path == project or entry.name == ".git":
                    continue
                if entry.is_file():
                    yield name, _ListedFile(path, entry.stat())
                elif entry.is_dir() and path not in ancestors:
                    waiting.append((path, name + "/", (*ancestors, path)))
