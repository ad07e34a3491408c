"""Cuts our Markdown into chunks: at headings, then at blocks, then at lines, sentences and words."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_HEADING = re.compile(r"(#{1,6}) (.*)")
_FENCE = re.compile(r"((?:[ >]|- |\d+\. )*+)(`{3,})([^`]*)")
_RULER = re.compile(r"[ >]*\|( --- \|)+")
_LIST_MARK = re.compile(r"[^ >]")
_PLACES_TO_CUT = (
    re.compile(r".*[.!?。！？][ )\"”]*(?= |(?<=[。！？]))", re.DOTALL),
    re.compile(r".*\S(?= )", re.DOTALL),
)


class Section(NamedTuple):
    headings: list[str]  # its own and those above it, as Markdown
    place: int  # of its own among the page's headings; -1 before the first
    blocks: list[list[str]]  # of lines


def sections(markdown: str) -> Iterator[Section]:
    """A heading with nothing under it goes with the section that follows."""
    path: dict[int, str] = {}
    section, fence, block = Section([], -1, []), "", list[str]()
    for line in [*markdown.split("\n"), ""]:
        heading = None if fence else _HEADING.fullmatch(line)
        if heading:
            path = {level: title for level, title in path.items() if level < len(heading[1])} | {
                len(heading[1]): heading[2]
            }
            is_bare = all(_HEADING.fullmatch(lines[0]) for lines in section.blocks)
            if not is_bare:
                yield section
            section = Section(list(path.values()), section.place + 1, section.blocks if is_bare else [])
        if line or fence:
            block.append(line)
            fence = _fence_after(line, fence)
        elif block:
            section.blocks.append(block)
            block = []
    section.blocks.extend([block] * bool(block))  # --max-text may have cut a fence open
    if section.blocks:
        yield section


def _fence_after(line: str, fence: str) -> str:
    """The line that has opened the code which goes on after this line, or nothing."""
    found = _FENCE.fullmatch(line) if "```" in line else None
    if not found:
        return fence
    return line if not fence else "" if found[2] in fence and found[2] + "`" not in fence and not found[3] else fence


def cut(blocks: list[list[str]], size: int) -> Iterator[str]:
    chunk = ""
    for lines in blocks:
        text = "\n".join(lines)
        # A heading is no chunk of its own, so a long block after it begins in what room is left.
        room = size - len(chunk) - 2 if _HEADING.fullmatch(chunk.rpartition("\n")[2]) else size
        pieces = [text] if len(text) <= size and (len(text) <= room or 2 * room < size) else _pieces(lines, size, room)
        for piece in pieces:
            if chunk and len(chunk) + 2 + len(piece) > size:
                yield chunk
                chunk = ""
            chunk += "\n\n" * bool(chunk) + piece
    if chunk:
        yield chunk


def _pieces(lines: list[str], size: int, room: int) -> Iterator[str]:
    """Code is closed and opened again, and a table gets its header again."""
    room = room if 2 * room >= size else size
    piece, fence, header, is_fresh = "", "", "", True
    for number, line in enumerate(lines):
        after = _fence_after(line, fence)
        header = f"{lines[number - 1]}\n{line}" if _RULER.fullmatch(line) else header if line.endswith("|") else ""
        reopening, closing = (
            _edges(fence, size) if fence else (header * (2 * len(header) < size and not _RULER.fullmatch(line)), "")
        )
        reserve = len(_edges(after, size)[1]) + 1 if after else 0
        parts = [line]
        if len(line) + len(reopening) + reserve >= room:
            indent = closing.rstrip("`")  # of code in a list or a quotation, which ends where that is missing
            first, *others = _parts(line, max(size // 2 - len(reopening) - reserve - 1, size // 10))
            parts = [first, *(indent + part for part in others)]
        for part in parts:
            if not is_fresh and len(piece) + 1 + len(part) + reserve > room:
                yield piece + "\n" * bool(closing) + closing
                piece, room = reopening, size
            piece, is_fresh = piece + "\n" * bool(piece) + part, False
        fence = after
    yield piece


def _edges(fence: str, size: int) -> tuple[str, str]:
    """The lines that open this code again, and that close it."""
    found = _FENCE.fullmatch(fence)
    assert found
    indent = _LIST_MARK.sub(" ", found[1])[: size // 10]
    return (indent + found[2] + found[3])[: size // 5], (indent + found[2])[: size // 5]


def _parts(line: str, size: int) -> Iterator[str]:
    start = 0
    while len(line) - start > size:
        ends = (found.end() for pattern in _PLACES_TO_CUT if (found := pattern.match(line, start, start + size)))
        end = next((end for end in ends if end > start + size // 3), start + size)
        yield line[start:end]
        start = end + (line[end] == " ")
    yield line[start:]
