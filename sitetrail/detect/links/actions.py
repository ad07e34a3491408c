"""Judges from an address alone whether requesting it changes something.

An action is a verb in the place of a command, with something to act on. That place is a whole segment of the path, the
name of a parameter, or the value of a parameter such as `action`. A word within a slug is never a verb.

    /jobs/7/restart           acts       a command, and an id
    /mail/7/archive           in doubt   the verb is a noun too
    /?action=frobnicate&id=7  in doubt   an unknown word where a command belongs
    /shop/12/smart-watch      reads      a slug

`page_links.py` settles a doubt by the page that holds the link.
"""

import re
from enum import IntEnum

from sitetrail.detect.links.addresses import DATE, ParsedUrl, is_command_key, is_id, is_plain_file_path, is_year, parse
from sitetrail.detect.links.words import (
    ACCOUNT_VERBS,
    AMBIGUOUS_VERBS,
    CART_COMMAND,
    COMMANDS,
    DISPLAY_KEYS,
    FORMS,
    LOG_OUT,
    READING,
    ROUTE_KEYS,
    has_word,
    is_plural,
    joined,
    word_set,
    words_of,
)

_ANTI_FORGERY_KEY = re.compile(
    r"[cx]srf|nonce|sesskey|sectok|form_?(hash|key)|my_post_key|logouthash|^sesc$|^p_auth$"
    r"|^(_|_xf|atl_|form_|security_?|authenticity_|__requestverification)token$"
)
_TOKEN_KEYS = word_set("token auth hash tok")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=\\.,:-]{8,}|[\da-f]{10,}", re.ASCII)
_JOOMLA_TOKEN = re.compile(r"[\da-f]{32}")  # the name of a parameter whose value is 1
_FREE_TEXT_KEYS = ("q", "title")
_LONGEST_LABEL = 40
_VERBS_WITH_LOGIN = AMBIGUOUS_VERBS | ACCOUNT_VERBS
_ALL_VERBS = tuple(verb for verb in COMMANDS | _VERBS_WITH_LOGIN if len(verb) > 3)
_READING_PREFIXES = ("view", "show", "list", "get", "display", "search", "print")


class Effect(IntEnum):
    """Of a request. Where the parts of an address disagree, the highest counts."""

    READS = 0
    IN_DOUBT = 1
    ACTS = 2


def ambiguous_verbs(*, logged_in: bool) -> frozenset[str]:
    return _VERBS_WITH_LOGIN if logged_in else AMBIGUOUS_VERBS


def effect_of(url: str, *, logged_in: bool) -> Effect:
    """`url` is a whole URL, or a path with its query."""
    url, _, route = url.partition("#")
    if route:
        return max(effect_of(url, logged_in=logged_in), effect_of(route.lstrip("!"), logged_in=logged_in))
    if not logged_in and is_plain_file_path(url):
        return Effect.READS
    address = parse(url)
    if "form_key" in address.segments:  # Magento writes its token into the path
        return Effect.ACTS
    effects = [_effect_of_parameter(key, value, address, logged_in=logged_in) for key, value in address.parameters]
    if not address.is_file:
        effects.append(effect_of_path(address, logged_in=logged_in))
    return max(effects, default=Effect.READS)


def is_acting_address(url: str, *, logged_in: bool) -> bool:
    """For a caller that has no page to settle a doubt, and would rather do without the request."""
    return effect_of(url, logged_in=logged_in) is not Effect.READS


def redirect_vouches_for(url: str, redirected_from: str) -> bool:
    """For an address in doubt. /p/12 may lead to /shop/12/lock, but /latest is no reason to request /mail/7/archive."""
    address = parse(url)
    if not address.word_after_id:
        return True
    before = parse(redirected_from)
    return not {*before.segments, *(value for _, value in before.parameters)}.isdisjoint(address.segments[-2:])


def is_anti_forgery_token(key: str, value: str) -> bool:
    """Only a request that changes something needs one."""
    if _ANTI_FORGERY_KEY.search(key.lower()):
        return _RANDOM.fullmatch(value) is not None
    return value == "1" and _JOOMLA_TOKEN.fullmatch(key) is not None


def is_unexplained_token(key: str, value: str) -> bool:
    """It may be against forgery, but as well the cursor of a list or the signature of a download."""
    return key.lower() in _TOKEN_KEYS and _RANDOM.fullmatch(value) is not None


def is_acting_label(text: str, href: str) -> bool:
    """Whether a link's whole text is a command, for a visitor who is logged in."""
    text = text.strip()
    if len(text) > _LONGEST_LABEL or "()" in text:  # with brackets, it is a function that a manual describes
        return False
    word = joined(text)
    if word not in LOG_OUT and word not in COMMANDS:
        return False
    address = parse(href)
    is_title = address.is_in_manual or DATE in address.segments or address.is_about(word)
    return address.has_id or not is_title


# The path


def effect_of_path(address: ParsedUrl, *, logged_in: bool) -> Effect:
    if not (logged_in or address.parameters or address.has_id):  # there is nothing to act on
        return Effect.READS
    positions = range(len(address.segments))
    return max((_effect_of_segment(address, at, logged_in=logged_in) for at in positions), default=Effect.READS)


def _effect_of_segment(address: ParsedUrl, at: int, *, logged_in: bool) -> Effect:
    segment = address.segments[at]
    word = joined(segment)
    if not word:
        return Effect.READS
    if logged_in and _logs_out(segment):
        return Effect.READS if address.is_in_manual and not address.parameters else Effect.ACTS
    is_command = word in COMMANDS
    is_function = not is_command and _is_name_of_command(segment, address)
    if not (is_command or is_function or word in ambiguous_verbs(logged_in=logged_in)):
        return Effect.READS

    before = address.segments[at - 1] if at else ""
    after = address.segments[at + 1 :]
    if not (is_command or is_function):
        return Effect.IN_DOUBT if is_id(before) and not is_year(before) else Effect.READS
    if before == DATE:  # the title of a post
        return Effect.READS
    if is_id(before):  # in a manual, the number may be a version; and a slug may be written with underscores
        return Effect.IN_DOUBT if address.is_in_manual or is_function else Effect.ACTS
    if after and is_id(after[0]):
        return Effect.IN_DOUBT if address.is_in_manual else Effect.ACTS
    if not after and address.objects:
        return Effect.ACTS if address.has_id or not address.is_in_manual else Effect.READS
    # With a login there is always something to act on: the account, or all that it may change.
    is_near_end = len(after) <= 1
    return Effect.ACTS if logged_in and is_near_end and not address.is_in_manual else Effect.READS


def _logs_out(segment: str) -> bool:
    """As logout, wp-logout and Special:UserLogout do. A longer name is the title of an article."""
    name = segment.rpartition(":")[2]
    return len(words_of(name)) <= 2 and has_word(LOG_OUT, name)


def _is_name_of_command(segment: str, address: ParsedUrl) -> bool:
    """As deleteInvoice and post_delete are. Hyphens make a slug, except in a script's name or an admin's pages."""
    is_program = address.extension not in ("", "html", "htm") and bool(address.objects)
    if " " in segment or ("-" in segment and not is_program and "admin" not in address.segments):
        return False
    words = words_of(segment)
    is_wiki_title = "_" in segment and segment[0].isupper()
    return len(words) in (2, 3) and not is_wiki_title and (words[0] in COMMANDS or words[-1] in COMMANDS)


# The query


def _effect_of_parameter(key: str, value: str, address: ParsedUrl, *, logged_in: bool) -> Effect:
    name = joined(key)
    if is_anti_forgery_token(key, value) or CART_COMMAND.fullmatch(key.lower()):
        return Effect.ACTS
    if is_command_key(key):
        return _effect_of_command(value, address, logged_in=logged_in)
    if name.removesuffix("id") in COMMANDS and name not in DISPLAY_KEYS:  # ?delete=12
        return Effect.ACTS
    if logged_in and name in LOG_OUT:
        return Effect.ACTS
    if address.is_file:
        return Effect.READS
    if is_unexplained_token(key, value):
        return _effect_with_token(address._replace(parameters=_without(key, address)), logged_in=logged_in)
    if name in ROUTE_KEYS:
        is_free_text = name in _FREE_TEXT_KEYS and "/" not in value and ":" not in value
        if not is_free_text:
            route = parse("/" + value)._replace(parameters=_without(key, address))
            return effect_of_path(route, logged_in=logged_in)
    if value in COMMANDS and address.has_id and name not in DISPLAY_KEYS and not address.is_about(value):
        return Effect.IN_DOUBT  # ?aktion=loeschen&id=3: the parameter for commands may have any name
    return Effect.READS


def _without(key: str, address: ParsedUrl) -> tuple[tuple[str, str], ...]:
    return tuple(parameter for parameter in address.parameters if parameter[0] != key)


def _effect_of_command(command: str, address: ParsedUrl, *, logged_in: bool) -> Effect:
    """`command` is the value of a parameter such as `action`."""
    words = words_of(command)
    if not words or is_id(command):  # ?task=12
        return Effect.READS
    if has_word(COMMANDS, command) or (logged_in and has_word(LOG_OUT, command)):
        return Effect.ACTS
    if address.is_file:  # picture.jpg?op=resize
        return Effect.READS
    has_object = address.has_id or bool(address.objects)
    if words[0] in ambiguous_verbs(logged_in=logged_in):
        return Effect.ACTS if has_object and words != ["archive"] else Effect.IN_DOUBT
    if words[0].startswith(_ALL_VERBS):  # stopall, clearlog
        return Effect.IN_DOUBT
    if not READING.isdisjoint(words) or words[0].startswith(_READING_PREFIXES):
        return Effect.READS
    if len(words) == 1 and (is_plural(words[0]) or (words[0] in FORMS and not logged_in)):
        return Effect.READS
    return Effect.IN_DOUBT if has_object or logged_in else Effect.READS


def _effect_with_token(address: ParsedUrl, *, logged_in: bool) -> Effect:
    """A token that may be against forgery makes a command of any verb. `address` comes without the token."""
    names = [segment for segment in address.segments if len(words_of(segment)) <= 2]
    for key, value in address.parameters:
        if key.lower() in ROUTE_KEYS and key.lower() not in _FREE_TEXT_KEYS:
            names.append(value)
    if any(has_word(COMMANDS, name) for name in names):
        return Effect.ACTS
    has_verb = any(has_word(_VERBS_WITH_LOGIN, name) for name in names)
    if has_verb and address.has_id:
        return Effect.ACTS
    return Effect.IN_DOUBT if logged_in else Effect.READS
