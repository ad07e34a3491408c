"""A worker's part of the crawl: from a queued URL, through its redirects, to a page."""

from collections.abc import Callable
from typing import Protocol

from sitetrail.content.download import Download
from sitetrail.model.answers import Answer
from sitetrail.model.errors import Abandoned, Stop
from sitetrail.model.outcomes import Fault, Reason, Source, Status, Trouble
from sitetrail.model.pages import Page, Visit
from sitetrail.network.claims import Claims
from sitetrail.network.client import Client, Fetch, conditions
from sitetrail.network.outage import Outages
from sitetrail.network.sources.transport import Reply

_HTML = ("text/html", "application/xhtml+xml")


class Earlier(Protocol):
    def unchanged(self, url: str) -> Visit | None:
        """What a 304 would stand for. None if the URL has to be downloaded."""


class Renderer(Protocol):
    def read(self, download: Download, fetch: Fetch[Download], read: Callable[[Download], Page]) -> Page:
        """Run the scripts of a page, and have what they build read."""


class Visitor:
    def __init__(self, client: Client, read: Callable[[Download], Page], browser: Renderer | None = None) -> None:
        self.client, self.outages, self._read, self._browser = client, Outages(client), read, browser
        self._options_hash = client.settings.options_hash()

    def visit(
        self,
        url: str,
        source: Source,
        claims: Claims | None = None,
        earlier: Earlier | None = None,
        before_redirect: Callable[[str], None] | None = None,
    ) -> Visit:
        """Without claims it is a trial, and goes all the way, whatever other visits have fetched."""
        claimed: str | None = None
        saved: Visit | None = None
        visit = None

        def before_hop(hop: str) -> bool:
            nonlocal claimed, saved
            if claims:
                claims.release(claimed, answered=False)
                claimed = None
                if before_redirect:
                    before_redirect(hop)
                claimed = hop if claims.claim(hop) else None
            saved = earlier.unchanged(hop) if earlier else None
            return bool(claimed) or not claims

        def headers(_hop: str) -> dict[str, str]:
            return conditions(saved.answers[0]) if saved else {}

        try:
            fetch = self.outages.outlast(
                lambda: self.client.follow(
                    url, Fetch(source, self._download, True, before_hop, headers, is_trial=not claims)
                )
            )
            visit = Visit(url, fetch.answers, self._page(fetch, saved), self._options_hash, fetch.sets_cookies)
            return visit
        finally:
            if claims:
                is_answered = visit and visit.answers[-1].is_final and visit.answers[-1].url == claimed
                claims.release(claimed, answered=bool(is_answered))

    def _download(self, reply: Reply) -> Download | None:
        """Other types than HTML are judged by their headers, and not downloaded."""
        media_type = reply.media_type
        if not reply.is_good or reply.status in (204, 304) or (media_type and media_type not in _HTML):
            return None
        body = (reply.body if media_type else reply.markup)(self.client.settings.max_page_bytes)
        if body is None:
            return None
        return Download(
            reply.url,
            body,
            content_type=", ".join(reply.every("content-type")),
            robots="\n".join(reply.every("x-robots-tag")),
            refresh=", ".join(reply.every("refresh")),
            link=", ".join(reply.every("link")),
            security_policy=", ".join(reply.every("content-security-policy")),
        )

    def _page(self, fetch: Fetch[Download], saved: Visit | None) -> Page | None:
        answer, download = fetch.last, fetch.result
        if answer.status == "304" and saved:
            before = saved.answers[0]
            answer.status, answer.size, answer.media_type = before.status, before.size, before.media_type
            answer.etag, answer.last_modified = before.etag, before.last_modified
            answer.robots = answer.robots or before.robots
            return saved.page
        if download is None:
            return None
        try:
            page = self._browser.read(download, fetch, self._read) if self._browser else self._read(download)
        except Fault as fault:
            answer.fail(fault)
        except (Stop, Abandoned):
            raise
        except Exception as error:  # one page must not end the crawl
            answer.trouble, answer.cause = Trouble.UNREADABLE, f"could not be read: {type(error).__name__}: {error}"
        else:
            page.outline.options_hash = self._options_hash
            if page.record:
                page.record.status = int(answer.status)
            return page
        return None


def explain_start(seed: str, answer: Answer) -> str:
    """Why a crawl cannot start, given what its seed or its robots.txt answered."""
    if answer.reason is Reason.EXTERNAL:
        return f"{seed} redirects to another site: to crawl that, start at {answer.url}"
    if answer.reason is Reason.ROBOTS:
        return f"robots.txt forbids {answer.url}; if the site is yours, --ignore-robots overrides it"
    if answer.reason and not answer.status:
        return f"{answer.url} is not requested, because {answer.reason.meaning}"
    if answer.status == Status.SSL_ERROR:
        advice = "REQUESTS_CA_BUNDLE or --insecure" if answer.trouble else "http:// if it has no TLS"
        return f"cannot reach {answer.url}: {answer}; use {advice}"
    if answer.status in ("401", "403"):
        return f"{answer.url} answers {answer}: give a login with -H, --cookies or user:password@"
    return f"{answer.url} answers {answer}" if answer.status.isdigit() else f"cannot reach {answer.url}: {answer}"
