"""Asks whether one link works, and downloads no more than that takes."""

from functools import partial
from typing import NamedTuple

from sitetrail.detect.notices import CHALLENGE
from sitetrail.link_finder import LinkFinder
from sitetrail.model.answers import Answer, Kind
from sitetrail.model.encoding import decoded
from sitetrail.model.outcomes import PASSING_FAULTS, Source, Trouble, is_error
from sitetrail.network.client import Client, Fetch, conditions
from sitetrail.network.sources.transport import Reply

_BYTES_OF_AN_ERROR = 32 * 1024  # that are searched for the signs of a bot challenge
_NEVER_A_CHALLENGE = (404, 410)


class SheetContents(NamedTuple):
    """What a style sheet refers to."""

    urls: dict[str, Kind]
    invalid: list[str]  # as they are written


def ask(client: Client, url: str, found_on: str, method: str) -> Fetch[bool]:
    """One try. Its result says whether the answer was a bot challenge."""
    headers = partial(_referer, client, found_on)
    fetch = client.follow(url, Fetch(Source.CHECK, _is_challenge, headers=headers, method=method, retries=0))
    if fetch.result and fetch.last.url not in client.scope:
        fetch.last.trouble, fetch.last.cause = Trouble.CHALLENGE, "a bot challenge"
    return fetch


def is_settled(answer: Answer, method: str) -> bool:
    """Whether there is no use in asking again."""
    if answer.reason or answer.trouble:
        return True
    if method == "HEAD":  # many servers answer it wrongly, so a failure counts only if GET has it too
        return not is_error(answer.status)
    return answer.status not in PASSING_FAULTS


def read_sheet(client: Client, url: str, found_on: str, earlier: Answer | None) -> Fetch[SheetContents]:
    """With the `earlier` answer, an unchanged sheet gives 304."""

    def headers(hop: str) -> dict[str, str]:
        unchanged = conditions(earlier) if earlier and hop == earlier.url else {}
        return _referer(client, found_on, hop) | {"Accept": "text/css,*/*;q=0.1"} | unchanged

    def read(reply: Reply) -> SheetContents:
        finder = LinkFinder(reply.url, None, "utf-8", client.scope)
        if reply.is_good and reply.url in client.scope and "html" not in reply.media_type:
            body = reply.body(client.settings.max_page_bytes)
            finder.add_css(decoded(body, reply.headers.get("content-type")))
        kinds = {url: kind for kind, urls in finder.found.assets.items() for url in urls}
        return SheetContents(kinds, list(finder.found.invalid))

    return client.follow(url, Fetch(Source.CHECK, read, headers=headers))


def _referer(client: Client, found_on: str, url: str) -> dict[str, str]:
    """Some sites serve their images to their own pages alone. Other sites learn nothing of ours."""
    is_downgrade = found_on.startswith("https:") and url.startswith("http:")
    if found_on and url in client.scope and not is_downgrade:
        return {"Referer": found_on}
    return {}


def _is_challenge(reply: Reply) -> bool:
    if reply.status < 400 or reply.status in _NEVER_A_CHALLENGE:
        return False
    return bool(CHALLENGE.search(reply.read(_BYTES_OF_AN_ERROR).decode("latin-1").lower()))
