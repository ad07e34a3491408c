"""A worker's part of the crawl: from a queued URL, through its redirects, to a page."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

from sitetrail.content.download import Download
from sitetrail.model.answers import Answer
from sitetrail.model.errors import Abandoned, Stop
from sitetrail.model.outcomes import Fault, Reason, Source, Status, Trouble, UnreadableDocument
from sitetrail.model.pages import Page, Visit
from sitetrail.network.claims import Claims
from sitetrail.network.client import Client, Fetch, conditions
from sitetrail.network.outage import Outages
from sitetrail.network.sources.transport import Reply, starts_like_markup

_HTML = ("text/html", "application/xhtml+xml")
_BYTES_SNIFFED = 512

Read = Callable[[Download], Page]


class Earlier(Protocol):
    def unchanged(self, url: str) -> Visit | None:
        """What a 304 would stand for. None if the URL has to be downloaded."""


class Readers(Protocol):
    count: int  # of the helper processes

    def read(self, download: Download) -> Page: ...

    def read_ahead(self, downloads: list[Download]) -> Read:
        """Returns a `read` for these downloads, which has their pages at hand."""


class Renderer(Protocol):
    def read(self, download: Download, fetch: Fetch[Download], read: Read) -> Page:
        """Run the scripts of a page, and have what they build read."""


class _Hops:
    """Takes one visit from hop to hop. It claims each URL, and looks up what a 304 from there would stand for."""

    def __init__(
        self,
        look_up: Callable[[str], Visit | None],
        claims: Claims | None,
        before_redirect: Callable[[str], None] | None = None,
    ) -> None:
        self._look_up, self._claims, self._before_redirect = look_up, claims, before_redirect
        self.is_trial = claims is None
        self.claimed: str | None = None  # the URL of the current hop, if this visit is the one to fetch it
        self.saved: Visit | None = None  # what a 304 from the current hop would stand for

    def begin(self, url: str) -> bool:
        """False if another visit has fetched this URL."""
        self.saved = self._look_up(url)
        if self._claims is None:
            return True
        self.release_claim(answered=False)
        if self._before_redirect:
            self._before_redirect(url)
        if self._claims.claim(url):
            self.claimed = url
        return self.claimed is not None

    def headers(self, _url: str) -> dict[str, str]:
        return conditions(self.saved.answers[0]) if self.saved else {}

    def release_claim(self, *, answered: bool) -> None:
        if self._claims and self.claimed:
            self._claims.release(self.claimed, answered=answered)
            self.claimed = None


class Visitor:
    def __init__(self, client: Client, readers: Readers, browser: Renderer | None = None) -> None:
        self.client, self.outages, self.readers, self._browser = client, Outages(client), readers, browser
        self._options_hash = client.settings.options_hash()

    def visit(
        self,
        url: str,
        source: Source,
        claims: Claims | None = None,
        earlier: Earlier | None = None,
        before_redirect: Callable[[str], None] | None = None,
        *,
        without_login: bool = False,
    ) -> Visit:
        """Without claims it is a trial, and goes all the way, whatever other visits have fetched."""
        hops = _Hops(partial(self._saved_visit, earlier=earlier), claims, before_redirect)
        is_answered = False
        try:
            fetch = self._fetch(url, source, hops, without_login=without_login)
            page = self._page(fetch, hops.saved, self.readers.read)
            is_answered = fetch.last.is_final and fetch.last.url == hops.claimed
            return Visit(url, fetch.answers, page, self._options_hash, fetch.sets_cookies)
        finally:
            hops.release_claim(answered=is_answered)

    def visit_files(self, urls: list[str], claims: Claims, earlier: Earlier) -> list[Visit]:
        """Visit a batch of a build folder's URLs. All files are fetched first, and then read together."""
        fetched = []
        for url in urls:
            hops = _Hops(partial(self._saved_visit, earlier=earlier), claims)
            try:
                fetched.append((url, self._fetch(url, Source.REDIRECT, hops), hops.saved))
            finally:
                # Now, or the next URL might redirect to this one and wait for ever. At worst, a file is read twice.
                hops.release_claim(answered=False)
        read = self.readers.read_ahead([fetch.result for _, fetch, _ in fetched if fetch.result])
        return [
            Visit(url, fetch.answers, self._page(fetch, saved, read), self._options_hash)
            for url, fetch, saved in fetched
        ]

    def _fetch(self, url: str, source: Source, hops: _Hops, *, without_login: bool = False) -> Fetch[Download]:
        def follow() -> Fetch[Download]:
            fetch = Fetch(source, self._download, is_admitted=True, before_hop=hops.begin, headers=hops.headers)
            fetch.is_trial, fetch.without_login = hops.is_trial, without_login
            return self.client.follow(url, fetch)

        return self.outages.outlast(follow)

    def _saved_visit(self, url: str, earlier: Earlier | None) -> Visit | None:
        """A document that an earlier pass left unread has to be downloaded now, though it has not changed."""
        saved = earlier.unchanged(url) if earlier else None
        if saved and not saved.page and self.client.settings.documents:
            from sitetrail.content.documents.kinds import may_be_document

            if may_be_document(saved.answers[0].media_type, url):
                return None
        return saved

    def _download(self, reply: Reply) -> Download | None:
        """What is neither HTML nor a wanted document is judged by its headers, and not downloaded."""
        settings = self.client.settings
        if not reply.is_good or reply.status in (204, 304):
            return None
        if reply.media_type in _HTML:
            return _download_of(reply, reply.body(settings.max_page_bytes))
        if settings.documents:
            return _document_or_markup(reply, settings.max_page_bytes)
        if not reply.media_type and starts_like_markup(start := reply.read(_BYTES_SNIFFED)):
            return _download_of(reply, start + reply.body(settings.max_page_bytes))
        return None

    def _page(self, fetch: Fetch[Download], saved: Visit | None, read: Read) -> Page | None:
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
            # A browser's own requests would carry the login.
            if self._browser and not download.document_type and not fetch.without_login:
                page = self._browser.read(download, fetch, read)
            else:
                page = read(download)
        except UnreadableDocument as refusal:  # its status stands, since a link to it is not broken
            answer.reason, answer.cause = refusal.reason, refusal.cause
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


def _document_or_markup(reply: Reply, limit: int) -> Download | None:
    """Where the server names no type, the first bytes decide."""
    from sitetrail.content.documents import kinds

    if not kinds.may_be_document(reply.media_type, reply.url):
        return None
    start = reply.read(_BYTES_SNIFFED)
    document_type = kinds.type_by_signature(start) or kinds.document_type(reply.media_type, reply.url)
    if document_type or (not reply.media_type and starts_like_markup(start)):
        return _download_of(reply, start + reply.body(limit), document_type)
    return None


def _download_of(reply: Reply, body: bytes, document_type: str = "") -> Download:
    return Download(
        reply.url,
        body,
        content_type=", ".join(reply.every("content-type")),
        robots="\n".join(reply.every("x-robots-tag")),
        refresh=", ".join(reply.every("refresh")),
        link=", ".join(reply.every("link")),
        security_policy=", ".join(reply.every("content-security-policy")),
        etag=reply.headers.get("etag", ""),
        last_modified=reply.headers.get("last-modified", ""),
        document_type=document_type,
    )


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
