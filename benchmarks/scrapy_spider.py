"""The job for Scrapy, tuned: repeated links are dropped before they are resolved or become requests."""

from collections.abc import Iterator
from typing import Any

from scrapy import Request, Spider
from scrapy.http import HtmlResponse


class Manual(Spider):
    name = "manual"

    def __init__(self, seed: str) -> None:
        super().__init__(start_urls=[seed])
        self.site, self.known = seed.rpartition("/")[0] + "/", {seed}

    def parse(self, response: Any) -> Iterator[Any]:
        if isinstance(response, HtmlResponse):
            texts = {tag: response.xpath(f"string(//{tag})").get() for tag in ("title", "body")}
            yield {"url": response.url, "status": response.status, **texts}
            hrefs = {href.split("#")[0] for href in response.xpath("//a/@href").getall()}
            new = {url for url in map(response.urljoin, hrefs) if url.startswith(self.site)} - self.known
            self.known |= new
            yield from map(Request, new)
