"""Names the shapes of the links that were skipped as actions, so that a wrong guess is seen."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from sitetrail.detect.links.addresses import command_of, command_shape
from sitetrail.model.words import count
from sitetrail.storage import files

_SHAPES_SHOWN = 8


def skipped_shapes(urls: Iterable[str], bounced: dict[str, str]) -> list[dict[str, Any]]:
    """For the status. Shapes of which one link was requested come first, and then the largest."""
    sizes: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for url in urls:
        shape = command_shape(url)
        if shape not in bounced and (command := command_of(url)):  # such a link often copies its page's whole query
            shape = f"?{command}"
        sizes[shape] += 1
        examples.setdefault(shape, url)
    shapes = [*bounced, *(shape for shape, _ in sizes.most_common() if shape not in bounced)]
    return [
        {"shape": shape, "urls": sizes[shape], "example": examples.get(shape), "may_have_acted": bounced.get(shape)}
        for shape in shapes
    ]


def action_rows(shapes: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    """The label and text of each line of the summary."""
    lines = []
    for number, shape in enumerate(shapes):
        skipped = f"{shape['shape']}: {count(shape['urls'], 'URL')} skipped"
        if tried := shape["may_have_acted"]:
            lines.append(f"{skipped}; {tried} was requested once, only bounced back, and may have acted")
        elif number < _SHAPES_SHOWN:
            lines.append(f"{skipped}, such as {shape['example']}")
    if len(shapes) > len(lines):
        lines.append(f"and {count(len(shapes) - len(lines), 'other shape')}")
    if any(shape["urls"] for shape in shapes):
        lines.append(f"these may change something; to fetch one, copy its line from {files.SKIPPED} to {files.QUEUE}")
    for number, line in enumerate(lines):
        yield ("" if number else "Actions"), line
