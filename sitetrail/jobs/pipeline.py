"""Puts together what a URL passes through on a worker: a transport, the client, perhaps a browser, and a reader."""

from pathlib import Path
from typing import TYPE_CHECKING

from sitetrail.domain import Policy
from sitetrail.jobs import cores
from sitetrail.jobs.helpers import Readers
from sitetrail.model.settings import Settings
from sitetrail.network.client import Client
from sitetrail.network.sources.choice import Transports
from sitetrail.network.visitor import Visitor

if TYPE_CHECKING:
    from sitetrail.render.browser import Browser


class Pipeline:
    """Making one tries the options, before anything is written or sent."""

    def __init__(self, settings: Settings, folder: Path) -> None:
        self.settings, self.policy = settings, Policy(settings)
        if not settings.render:  # a browser would inherit it
            cores.take_long_turns()
        self._readers = Readers(settings)
        self._transports = Transports(settings, self.policy.scope, folder)
        self.build, self.recorder = self._transports.build, self._transports.recorder
        self.client = Client(settings, self.policy, self._transports.for_url)
        self.browser: Browser | None = None
        if settings.render:
            from sitetrail.render import browser

            self.browser = browser.Browser(self.client, cores.COUNT)
        self.visitor = Visitor(self.client, self._readers.read, self.browser)

    def wait_until_ready(self) -> None:
        self._readers.wait_until_ready()

    def close(self) -> None:
        self._readers.close()
        if self.browser:
            self.browser.close()
