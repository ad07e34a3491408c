"""Gathers the text of a paragraph, with the links and emphasis that are open around it."""

from collections.abc import Callable
from dataclasses import dataclass

from sitetrail.content.markdown import lines

Spelling = Callable[[str, str], str]  # `lines.link` or `lines.emphasis`


@dataclass(slots=True)
class _Span:
    spell: Spelling
    argument: str  # the address of a link, or the sign of emphasis
    start: int  # the first piece that it holds


class Paragraph:
    """A span outlasts the end of a paragraph: a link around several blocks, as on a card, goes on in the next."""

    def __init__(self, line_break: str, around: "Paragraph | None" = None) -> None:
        self.pieces: list[str] = []  # escaped text, and the marks of `lines`
        self._line_break = line_break
        self._spans: list[_Span] = []
        if around and around._spans:
            self._spans = [_Span(span.spell, span.argument, 0) for span in around._spans]

    def open(self, spell: Spelling, argument: str) -> bool:
        """False if such a span is open already. Markdown can nest neither links nor the same emphasis."""
        for span in self._spans:
            if span.spell is spell and (spell is lines.link or span.argument == argument):
                return False
        self._spans.append(_Span(spell, argument, len(self.pieces)))
        return True

    def close(self) -> None:
        self._spell(self._spans.pop())

    def _spell(self, span: _Span) -> None:
        if inner := "".join(self.pieces[span.start :]):
            self.pieces[span.start :] = [span.spell(inner, span.argument)]

    def take(self) -> str:
        """The Markdown of what has been gathered. The next paragraph begins."""
        for span in reversed(self._spans):
            self._spell(span)
            span.start = 0
        marked = "".join(self.pieces)
        self.pieces.clear()
        return lines.paragraph(marked, self._line_break)
