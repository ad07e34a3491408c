"""The lines of the four lists, as we write them and as people type them."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from sitetrail.domain import Scope, origin, page_url
from sitetrail.model.answers import Entry
from sitetrail.model.outcomes import State
from sitetrail.storage import files

_REMARK = re.compile(r"\t|\s#|\s--\s")  # a reason copied from another list, or a comment
_UNPRINTABLE = re.compile(r"[\0-\x1f\x7f-\x9f\u2028\u2029\ufeff]+")
_PASSWORD = re.compile(r"[^/\s]*:\S*@")


def one_line(text: str) -> str:
    """Text that was meant for a URL, made fit for a list or a message."""
    text = _UNPRINTABLE.sub(" ", text).strip()[:2000]
    scheme, slashes, rest = text.partition("//")
    return scheme + slashes + _PASSWORD.sub("", rest, 1) if slashes else _PASSWORD.sub("", text, 1)


def line_of(entry: Entry) -> str:
    if entry.state == State.FAILED:
        return f"{entry.url}\t{one_line(str(entry))}"
    return f"{entry.url}\t{entry.reason}" if entry.state == State.SKIPPED else entry.url


def encode(lines: Iterable[str]) -> Iterator[bytes]:
    return (f"{line}\n".encode() for line in lines)


def parse(line: str, scope: Scope | None = None) -> str | None:
    """The URL on a line. With a scope, a path or an address without its scheme will do."""
    text = _REMARK.split(line.lstrip("\ufeff"), 1)[0].strip()
    if quoted := re.fullmatch(r"""["'<](.*)["'>][,;]*""", text):
        text = quoted[1]
    if _UNPRINTABLE.search(text) or "\ufffd" in text:
        return None
    if scope and text.startswith("/"):
        return page_url(text, scope.seed)
    if scope and "://" not in text:
        url = page_url(f"{scope.seed.partition(':')[0]}://{text}")
        return url if url and url in scope else None
    return page_url(text)


class UrlList:
    """The URLs of a list file. Iterate first; the attributes then say what else the file held."""

    def __init__(self, path: Path, scope: Scope) -> None:
        self.path, self._scope = path, scope
        self.invalid: list[tuple[int, str]] = []
        self.exists = self.is_as_we_write = path.exists()

    def __iter__(self) -> Iterator[str]:
        # Nearly every line is in its final form already, and matching is five times as fast as parsing.
        plain = re.compile(re.escape(origin(self._scope.seed)) + r"/[-\w./~%=&+?,:;@]*(?<!\?)", re.ASCII).fullmatch
        self.invalid, size = [], 0
        for number, line in files.read_lines(self.path):
            size += len(line) + 1
            if plain(line) and "/." not in line and "/%2" not in line:
                yield line
                continue
            url = parse(line, self._scope)
            if url != line:
                self.is_as_we_write = False
            if url:
                yield url
            else:
                self.invalid.append((number, one_line(line)))
        if size != files.size(self.path):  # it has blank lines, comments, or another editor's line ends
            self.is_as_we_write = False


def first_url(folder: Path) -> str | None:
    """Tells which site a folder without a project.toml belongs to."""
    urls = (parse(line) for name in (files.CRAWLED, files.QUEUE) for _, line in files.read_lines(folder / name))
    return next(filter(None, urls), None)
