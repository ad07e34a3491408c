"""A page as the library gives it, and `sitetrail.extract`."""

from dataclasses import dataclass, field
from typing import Any

from msgspec import json

from sitetrail.content.controls import json_without_controls
from sitetrail.content.download import Download
from sitetrail.domain import web_url
from sitetrail.library.options import settings_from
from sitetrail.model.errors import CannotGoOn, UsageError
from sitetrail.model.outcomes import Fault
from sitetrail.model.settings import Settings, with_selectors_in_effect

_OPTIONS_OF_EXTRACT = "read markdown content drop html extract no_links no_metadata max_text max_html max_links".split()


@dataclass(frozen=True, slots=True)
class Page:
    """A line of pages.jsonl, whose fields docs/content.md describes. What the options did not ask for is None."""

    url: str
    requested_url: str = ""
    redirects: list[str] = field(default_factory=list)
    status: int = 200
    depth: int = 0
    order: int = 0
    found_on: str | None = None
    source: str = "link"
    attempts: int = 0
    duration_ms: int = 0
    title: str = ""
    description: str = ""
    h1: str = ""
    canonical: str | None = None
    headings: list[str] = field(default_factory=list, repr=False)
    text: str = field(default="", repr=False)
    markdown: str | None = field(default=None, repr=False)
    anchors: list[str] | None = field(default=None, repr=False)
    share_kept: float | None = None
    links: list[str] | None = field(default=None, repr=False)
    metadata: dict[str, Any] | None = field(default=None, repr=False)
    html: str | None = field(default=None, repr=False)
    media_type: str | None = None
    page_starts: list[int] | None = field(default=None, repr=False)
    truncated: bool = False
    truncated_fields: list[str] | None = None
    not_loaded: dict[str, str] | None = None
    extracted: dict[str, Any] | None = None
    extract_error: str | None = None


decode_page = json.Decoder(Page).decode


def extract(html: str | bytes, url: str, **options: object) -> Page:
    """The record of one page that you already have, with its main content as Markdown. Nothing is requested.

    Links are resolved against `url`. Bytes are decoded as a browser would. `options` are those of `crawl` that
    choose content, such as `content="article"` or `read="main"`.
    """
    from sitetrail.content.reader import Reader

    address = web_url(url)
    if address is None:
        raise UsageError(f"{url!r} is not an http or https URL")
    typed = settings_from({"markdown": True} | options)
    for name in typed:
        if name not in _OPTIONS_OF_EXTRACT:
            raise UsageError(f"{name} is an option of a crawl; extract takes {', '.join(_OPTIONS_OF_EXTRACT)}")
    if isinstance(html, str):
        download = Download(address, html.encode(errors="replace"), "text/html; charset=utf-8")
    else:
        download = Download(address, html, "text/html")
    try:
        settings = with_selectors_in_effect(Settings(seed=address, **typed), typed)
        page, _repaired_html = Reader(settings).read(download)
    except Fault as fault:
        raise CannotGoOn(f"{address} cannot be read: {fault.cause}") from None
    assert page.record
    page.record.requested_url = address
    return decode_page(json_without_controls(page.record))
