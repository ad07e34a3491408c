"""Gathers the text of a paragraph, with the links and emphasis that are open around it."""

from collections.abc import Callable

from sitetrail.content.markdown import lines

Spelling = Callable[[str, str], str]  # `lines.link` or `lines.emphasis`


# How a span is spelled; the address of its link, or the sign of its emphasis; and the first piece that it holds.
_Span = tuple[Spelling, str, int]


class Paragraph:
    """A span outlasts the end of a paragraph: a link around several blocks, as on a card, goes on in the next."""

    __slots__ = ("_line_break", "pieces", "spans")

    def __init__(self, line_break: str, around: "Paragraph | None" = None) -> None:
        self.pieces: list[str] = []  # escaped text, and the marks of `lines`
        self._line_break = line_break
        self.spans: list[_Span] = _from_the_start(around.spans) if around and around.spans else []

    def open(self, spell: Spelling, argument: str) -> bool:
        """False if such a span is open already. Markdown can nest neither links nor the same emphasis."""
        for open_spell, open_argument, _ in self.spans:
            if open_spell is spell and (spell is lines.link or open_argument == argument):
                return False
        self.spans.append((spell, argument, len(self.pieces)))
        return True

    def close(self) -> None:
        """Replace the pieces of the innermost span with its Markdown."""
        spell, argument, start = self.spans.pop()
        pieces = self.pieces
        inner = pieces.pop() if len(pieces) == start + 1 else _cut_off(pieces, start)
        if inner:
            pieces.append(spell(inner, argument))

    def take(self) -> str:
        """The Markdown of what has been gathered. The next paragraph begins."""
        if self.spans:
            going_on = _from_the_start(self.spans)
            while self.spans:
                self.close()
            self.spans = going_on
        marked = "".join(self.pieces)
        self.pieces.clear()
        return lines.paragraph(marked, self._line_break)


def _from_the_start(spans: list[_Span]) -> list[_Span]:
    return [(spell, argument, 0) for spell, argument, _ in spans]


def _cut_off(pieces: list[str], start: int) -> str:
    text = "".join(pieces[start:])
    del pieces[start:]
    return text
