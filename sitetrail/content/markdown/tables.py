"""Finds the rows and cells of a table, however it is marked up, and spells them as a pipe table."""

from collections.abc import Callable
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from sitetrail.content import text

_HEADINGS = "h1, h2, h3, h4, h5, h6"
_NO_ROOM_IN_A_CELL = f"pre, table, {_HEADINGS}"
_PLACE_OF_GROUP = {"thead": 0, "tbody": 1, "tfoot": 2}
_CELL_ROLES = ("cell", "gridcell", "columnheader", "rowheader")
_LONGEST_SPAN = 100


class Row(NamedTuple):
    cells: list[LexborNode | None]  # None where a cell is missing
    is_header: bool

    @property
    def filled(self) -> list[LexborNode]:
        return [cell for cell in self.cells if cell]


def rows_of(table: LexborNode) -> list[Row]:
    """In the order in which they are shown: the head first and the foot last, wherever they are written."""
    groups = [group for group in table.iter() if group.tag in _PLACE_OF_GROUP]
    groups.sort(key=lambda group: _PLACE_OF_GROUP[group.tag or ""])
    rows = []
    for group in groups:
        for row in group.iter():
            if cells := [cell for cell in row.iter() if cell.tag in ("td", "th")]:
                rows.append(Row([*cells], group.tag == "thead" or _names_columns(cells)))
    return rows


def _names_columns(cells: list[LexborNode]) -> bool:
    """The first cell does not tell: it may be an empty corner, or the name of its row."""
    return all(cell.tag == "th" for cell in cells[1:] or cells)


def rows_by_roles(table: LexborNode) -> list[Row]:
    """Of an element with `role=table`. There are none if it has text outside its cells."""
    rows = []
    for row in table.css('[role="row"]'):
        cells = [cell for cell in row.iter() if cell.is_element_node and cell.attributes.get("role") in _CELL_ROLES]
        rows.append(Row([*cells], any(cell.attributes["role"] == "columnheader" for cell in cells)))
    in_cells = "".join(text.one_line(cell) for row in rows for cell in row.filled)
    return rows if in_cells.replace(" ", "") == text.one_line(table).replace(" ", "") else []


def rows_by_classes(grid: LexborNode) -> list[Row]:
    """Of a flat run of cells that a style sheet lays out as a table. There are none if it is no such run.

    The first cells call themselves headers, and each has a class of its own that comes back in its column:

        <div class="header a">Type</div> <div class="header b">Name</div>
        <div class="a">int</div> <div class="b">size</div>
    """
    cells = [cell for cell in grid.iter() if cell.is_element_node]
    classes = [set((cell.attributes.get("class") or "").split()) for cell in cells]
    width = next((at for at, names in enumerate(classes) if not any("head" in name for name in names)), 0)
    if width < 2 or not text.is_blank(grid.text(deep=False)):
        return []
    shared = set.intersection(*classes[:width])
    column_of = {name: column for column in range(width) for name in classes[column] - shared}
    rows = [Row([*cells[:width]], is_header=True)]
    placed_by_class = 0
    for cell, names in zip(cells[width:], classes[width:], strict=True):
        following = len(rows[-1].cells) % width
        named = [column_of[name] for name in names if name in column_of]
        column = min(named, default=following)
        placed_by_class += bool(named)
        if column < len(rows[-1].cells):
            rows.append(Row([], is_header=False))
        rows[-1].cells.extend([None] * (column - len(rows[-1].cells)))
        rows[-1].cells.append(cell)
    return rows if 2 * placed_by_class >= len(cells) - width else []


def sections_of(table: LexborNode, rows: list[Row]) -> list[LexborNode | list[Row]] | None:
    """Runs of rows, and between them each cell that is a row of its own and holds a heading.

    None if a pipe table cannot hold it, as with a table that lays out a page.
    """
    if max((len(row.cells) for row in rows), default=0) < 2:
        return None
    if not any(child.css_first(_NO_ROOM_IN_A_CELL) for child in table.iter() if child.is_element_node):
        return [rows]
    sections: list[LexborNode | list[Row]] = []
    for row in rows:
        cells = row.filled
        if len(cells) == 1 and cells[0].css_first(_HEADINGS):
            sections.append(cells[0])
        elif any(cell.css_first(_NO_ROOM_IN_A_CELL) for cell in cells):
            return None
        elif sections and isinstance(sections[-1], list):
            sections[-1].append(row)
        else:
            sections.append([row])
    return sections


def pipe_table(rows: list[Row], line_of: Callable[[LexborNode], str]) -> str:
    """`line_of` gives the Markdown of a cell. Rows that say nothing go."""
    shown = [(row, lines) for row, lines in zip(rows, _grid(rows, line_of), strict=True) if any(lines)]
    if not shown:
        return ""
    grid = [lines for _, lines in shown]
    width = max(map(len, grid))
    is_bold = all(line.startswith("**") and line.endswith("**") for line in grid[0] if line)
    header = grid.pop(0) if shown[0][0].is_header or is_bold else []  # a pipe table must have one, if only empty
    header += [""] * (width - len(header))
    return "\n".join(f"| {' | '.join(lines)} |" for lines in (header, ["---"] * width, *grid))


def _grid(rows: list[Row], line_of: Callable[[LexborNode], str]) -> list[list[str]]:
    """A cell that spans others leaves them empty, so that the rest stay in their columns."""
    grid = []
    covered_until: dict[int, int] = {}  # by column, the last row that a cell above reaches
    for number, row in enumerate(rows):
        lines: list[str] = []
        for cell in row.cells:
            while covered_until.get(len(lines), -1) >= number:
                lines.append("")
            if cell is None:
                lines.append("")
                continue
            attributes = cell.attributes
            across, down = _span(attributes.get("colspan")), _span(attributes.get("rowspan"))
            if down > 1:
                for column in range(len(lines), len(lines) + across):
                    covered_until[column] = number + down - 1
            lines.append(line_of(cell).replace("|", "\\|"))
            lines += [""] * (across - 1)
        grid.append(lines)
    return grid


def _span(value: str | None) -> int:
    if value and value.isdecimal() and len(value) < 9:
        return min(max(int(value), 1), _LONGEST_SPAN)
    return 1
