"""The transport that answers from a site's build folder, as static hosts do."""

import io
import os
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from unicodedata import normalize
from urllib.parse import quote, unquote

from sitetrail.domain import origin, target, web_url
from sitetrail.model.encoding import decoded
from sitetrail.model.errors import CannotGoOn
from sitetrail.model.outcomes import Fault, Status
from sitetrail.network.sources.netlify import NetlifyMatch, NetlifyRedirects
from sitetrail.network.sources.transport import Reply, Request

_PAGE_TYPES = {".html": "text/html", ".htm": "text/html", ".xhtml": "application/xhtml+xml"}
_TYPES = _PAGE_TYPES | {".css": "text/css", ".js": "text/javascript", ".mjs": "text/javascript"}
_TYPES |= {".json": "application/json", ".xml": "application/xml", ".wasm": "application/wasm"}
_TYPES |= {f".{name}": f"image/{name}" for name in ("png", "jpeg", "gif", "webp", "avif")}
_TYPES |= {".jpg": "image/jpeg", ".svg": "image/svg+xml"}


def _as_named(path: str) -> str:
    """A path of a URL, as the listing spells it."""
    return normalize("NFC", unquote(path, errors="surrogateescape"))


class _File:
    """With half the system calls of `open`. Each of them is a change of threads."""

    def __init__(self, path: str, state: os.stat_result) -> None:
        self._descriptor, self.left = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0)), state.st_size

    def read(self, size: int) -> bytes:
        data = os.read(self._descriptor, min(size, self.left)) if self.left else b""
        self.left -= len(data)
        return data

    def close(self) -> None:
        os.close(self._descriptor)


class BuildFolder:
    """Names are looked up in a listing, so that letter case counts on every system and no path leads out."""

    is_local, has_robots = True, False

    def __init__(self, folder: Path, root: str, project: Path) -> None:
        """The folder stands for the URL `root`."""
        self._root, self._base = root, _as_named(target(root))
        self._files = dict(_listing(os.path.realpath(folder), os.path.realpath(project)))
        self.pages = sorted(name for name in self._files if os.path.splitext(name)[1].lower() in _PAGE_TYPES)
        if not self.pages:
            raise CannotGoOn(f"{folder} holds no HTML page: build the site first")
        rules = Path(self._files["_redirects"][0]).read_bytes() if "_redirects" in self._files else b""
        self._redirects = NetlifyRedirects(decoded(rules))

    def url_of(self, name: str) -> str:
        return self._root + _escaped(name)

    def with_base_path(self, url: str) -> str | None:
        """For a URL of the host that lies outside the build: the same below the base path, if the build has that file.

        The host's home page is not meant to be the build's.
        """
        path = target(url).partition("?")[0].removeprefix("/")
        in_build = self._base + _as_named(path)
        if path and (self._file_at(in_build) or self._file_at(in_build + "/")):
            return self._root + path
        return None

    def fingerprint(self) -> str:
        """Changes when any file does."""
        telling = sorted((name, s.st_size, s.st_ctime_ns, s.st_mtime_ns) for name, (_, s) in self._files.items())
        return f"{zlib.crc32(ascii(telling).encode()):08x}"

    @contextmanager
    def open(self, request: Request) -> Iterator[Reply]:
        path, _, query = target(request.url).partition("?")
        status, name, location = self._route(path, query)
        if not name:
            yield Reply(request.url, status, [("Location", location)] if location else [], io.BytesIO().read)
            return
        fields = [("Content-Type", _TYPES.get(os.path.splitext(name)[1].lower(), "application/octet-stream"))]
        try:
            with closing(_File(*self._files[name])) as file:
                reply = Reply(request.url, status, fields, file.read, file.left)
                reply.file = name if name.isascii() else name.encode(errors="replace").decode()
                yield reply
        except OSError as error:
            raise Fault(Status.CONNECTION_ERROR, f"{name}: {error.strerror}") from None

    def _route(self, sent_path: str, query: str) -> tuple[int, str, str]:
        """A status with the name of a file, or with a location."""
        path = _as_named(sent_path)
        name = self._file_at(path)
        is_folder = not name and not path.endswith("/") and self._file_at(path + "/")
        # Under a base path, rules are written with it or without it.
        for prefix in dict.fromkeys(("", target(self._root)[:-1])):
            asked = origin(self._root), sent_path.removeprefix(prefix), query
            if match := self._redirects.match(*asked, forced_only=bool(name or is_folder)):
                return self._follow(match, prefix, "" if match.rule.query else query)
        if is_folder:
            return 301, "", _with_query(_escaped(path + "/"), query)
        return 200 if name else 404, name, ""

    def _follow(self, match: NetlifyMatch, prefix: str, query: str) -> tuple[int, str, str]:
        rule, destination = match
        if destination.startswith("/") and not destination.startswith(prefix + "/"):
            destination = prefix + destination
        if rule.status >= 400:
            return rule.status, "", ""
        url = web_url(destination, self._root) or ""
        if rule.status >= 300 or not url.startswith(self._root):  # what another host serves for us is its to answer
            return max(rule.status, 301), "", _with_query(destination.encode().decode("latin-1"), query)
        path = _as_named(target(url).partition("?")[0])
        name = self._file_at(path) or self._file_at(path + "/")
        return 200 if name else 404, name, ""

    def _file_at(self, path: str) -> str:
        if not path.startswith(self._base):
            return ""
        name = path.removeprefix(self._base)
        candidates = (name + "index.html", name + "index.htm") if path.endswith("/") else (name, name + ".html")
        return next((candidate for candidate in candidates if candidate in self._files), "")


def _with_query(location: str, query: str) -> str:
    address, mark, fragment = location.partition("#")
    return f"{address}?{query}{mark}{fragment}" if query and "?" not in address else location


def _escaped(path: str) -> str:
    return quote(path, "/!$&'()*+,;=:@[]^|", errors="surrogateescape")


def _listing(root: str, project: str) -> Iterator[tuple[str, tuple[str, os.stat_result]]]:
    """The name, path and state of each file. A link is followed only within the folder, and not in a circle."""
    inside = os.path.join(root, "")
    folders: list[tuple[str, str, tuple[str, ...]]] = [(root, "", (root,))]
    for folder, prefix, above in folders:
        with os.scandir(folder) as entries:
            for entry in entries:
                name = prefix + normalize("NFC", entry.name)
                path = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
                if not path.startswith(inside) or path == project or entry.name == ".git":
                    continue
                if entry.is_file():
                    yield name, (path, entry.stat())
                elif entry.is_dir() and path not in above:
                    folders.append((path, name + "/", (*above, path)))
