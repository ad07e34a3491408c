"""The parts of a page's title."""

import re

_SEPARATOR = re.compile(r"\s(?:[-|–—·•»«/]|::)\s|｜")


def title_parts(title: str) -> list[str]:
    """Split where sites join the names of the page, its section and the site: "Boots | Shop" has two parts."""
    return [part.strip() for part in _SEPARATOR.split(title)]
