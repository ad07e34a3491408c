"""What the sheets have in common."""

from collections.abc import Sequence

LONGEST_CELL = 32_000  # characters. A spreadsheet holds little more

Row = Sequence[str | int | None]  # None for what is not known


def yes_or_no(value: bool) -> str:
    return "yes" if value else "no"
