"""The patterns that users give to --include, --exclude and --ignore-url: plain text, in which * stands for anything."""

import re
from collections.abc import Callable


def wildcard(pattern: str) -> Callable[[str], bool]:
    """A test for text that starts with `pattern`. Takes linear time."""
    first, *others = map(re.escape, pattern.split("*"))
    expression = re.compile(first + "".join(f"(?>.*?{piece})" for piece in others))
    return lambda text: expression.match(text) is not None


def without_blanks(patterns: list[str]) -> list[str]:
    """Drop the empty patterns, which would match every URL. An unset variable in a script leaves such a one."""
    return [pattern for pattern in patterns if pattern.strip()]
