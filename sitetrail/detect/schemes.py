"""Tells a link that can work for no visitor from a link to an application, by its scheme.

Any program may register a scheme, such as vscode: or zoommtg:, so an unknown one is left alone. Only these count as
mistakes: a path on the author's disk, a host whose http:// is missing or doubled, and a slip of one key in a common
scheme.
"""

import re

# What a browser makes of http://https://example.com, as when an address is pasted behind an editor's own http://.
DOUBLED_SCHEMES = ("http://http//", "http://https//", "https://http//", "https://https//")
_DOUBLED_SCHEME = re.compile(r"[\0- ]*https?://https?:?//", re.IGNORECASE)
_SCHEME = re.compile(r"[\0- ]*([a-zA-Z][a-zA-Z0-9+.-]*):(.*)", re.DOTALL)
_PORT = re.compile(r"\d{2,5}(?:[/?#]|$)")
_COMMON_SCHEMES = ("https", "http", "mailto")
_REAL_SCHEMES = {*_COMMON_SCHEMES, "shttp"}  # the last is registered, and one letter away from http


def why_it_cannot_work(href: str) -> str | None:
    """What is wrong with the scheme of a link as it is written. None if nothing is, or if it has none."""
    if _DOUBLED_SCHEME.match(href):
        return "it has its scheme twice"
    match = _SCHEME.match(href)
    if not match:
        return None
    scheme, rest = match[1].lower(), match[2]
    if scheme in _REAL_SCHEMES:
        return None
    is_windows_drive = len(scheme) == 1 and rest.startswith(("\\", "/", "%5C"))
    if scheme == "file" or is_windows_drive:
        return "it names a file on the author's own computer"
    if (scheme == "localhost" or "." in scheme) and _PORT.match(rest):
        return "it lacks http:// or https://"
    for meant in _COMMON_SCHEMES:
        if _is_one_slip_from(scheme, meant):
            return f"{scheme}: looks like a mistyped {meant}:"
    return None


def may_hold_login(href: str) -> bool:
    """The @ in a file's path or in a mistyped mailto: ends no login."""
    scheme, _, rest = href.strip().lower().partition(":")
    is_local_file = len(scheme) == 1 or (scheme == "file" and rest.startswith("///"))
    return not is_local_file and not _is_one_slip_from(scheme, "mailto")


def _is_one_slip_from(typed: str, meant: str) -> bool:
    """Whether one letter was added, left out, replaced, or swapped with the next."""
    while typed and meant and typed[0] == meant[0]:
        typed, meant = typed[1:], meant[1:]
    was_added = typed[1:] == meant
    was_left_out = typed == meant[1:]
    was_replaced = typed[1:] == meant[1:]
    was_swapped = typed == meant[1:2] + meant[:1] + meant[2:]
    return was_added or was_left_out or was_replaced or was_swapped
