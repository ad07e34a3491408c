"""Regular expressions for what a visitor asked for, in the syntax that PCRE and RE2 share.

They are for the request as it was sent, and not for the path that a server has made of it. A server that turns /about
into /about.html by itself would else meet the rule from /about.html to /about, for ever.

Clients differ in what they escape, and so a sign matches in either form: `/a;b` gives `/a(?:\\x3b|%3[Bb])b`. No
expression holds a sign that a configuration file could read as its own.
"""

import re
from functools import cache
from urllib.parse import unquote_to_bytes

from sitetrail.move.addresses import ONE_BYTE, parameters_of, path_and_query
from sitetrail.move.rows import Redirect
from sitetrail.move.servers.rules import could_name_a_host

_PLAIN = re.compile(r"[\w./-]*", re.ASCII)
_ANY_QUERY = r"(?:\?\S*)?"


def for_path(row: Redirect, group: str = "") -> str:
    """Of a pattern, one group holds what the star matched. `group` can give it a name, as in `?<rest>`."""
    path = path_and_query(row.old)[0]
    if _PLAIN.fullmatch(path):
        expression = path.replace(".", r"\.")
    else:
        expression = "".join(map(_in_path, ONE_BYTE.findall(path)))
    if could_name_a_host(row):
        return rf"{expression}[/\x5c]*({group}[^?\s]*)"
    return rf"{expression}({group}[^?\s]*)" if row.is_pattern else expression


def for_parameters(row: Redirect) -> list[str]:
    """One expression for each, such as `id=7`. What stands around it is the caller's to match."""
    expressions = []
    for name, value in parameters_of(path_and_query(row.old)[1]):
        equals = "=" if value else "=?"  # ?print is ?print=
        name = "".join(_in_query(byte, "&=+#") for byte in ONE_BYTE.findall(name))
        value = "".join(_in_query(byte, "&+#") for byte in ONE_BYTE.findall(value))
        expressions.append(name + equals + value)
    return expressions


def for_request(row: Redirect, group: str = "") -> str:
    """For the path and the query. It looks ahead for each parameter, which only PCRE can."""
    if row.only_adds_query:
        return for_path(row, group) + r"\??"
    ahead = "".join(rf"(?=(?:\S*&)?{parameter}(?:[&\s]|$))" for parameter in for_parameters(row))
    return for_path(row, group) + (rf"\?{ahead}\S*" if ahead else _ANY_QUERY)


def for_host(host: str) -> str:
    return r"(?:www\.)?" + "".join(_literal(character) for character in host)


def why_no_server_sees(row: Redirect) -> str:
    return "servers refuse a path with %00 before they try any rule" if "%00" in row.key.path else ""


@cache
def _in_path(byte: str) -> str:
    return _either_form(byte, "/?#")


@cache
def _in_query(byte: str, separators: str) -> str:
    return r"(?:\+|%20)" if byte in ("+", "%20") else _either_form(byte, separators)


def _either_form(byte: str, separators: str) -> str:
    """`byte` is a character or an escape. A separator means something else when escaped, and so keeps its form."""
    code = unquote_to_bytes(byte)[0]
    character = chr(code)
    if len(byte) == 1 and (character in separators or character.isalnum() or character in "-_."):
        return _literal(character)
    escape = "%" + "".join(f"[{digit}{digit.lower()}]" if digit.isalpha() else digit for digit in f"{code:02X}")
    if character in separators or code <= 0x20 or code >= 0x7F:
        return escape
    return f"(?:{_literal(character)}|{escape})"


def _literal(character: str) -> str:
    if character.isalnum() or character in "/-_&=":
        return character
    return r"\." if character == "." else rf"\x{ord(character):02x}"
