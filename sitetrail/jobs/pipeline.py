"""Puts together what a URL passes through on a worker: a transport, the client, perhaps a browser, and a reader."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from sitetrail.domain import Policy
from sitetrail.jobs.helpers import Readers
from sitetrail.jobs.processes import available_cores
from sitetrail.model.settings import Settings
from sitetrail.network.client import Client
from sitetrail.network.sources.choice import Transports
from sitetrail.network.visitor import Visitor

if TYPE_CHECKING:
    from sitetrail.render.browser import Browser


class Pipeline:
    """Making one tries the options, before anything is written or sent."""

    def __init__(self, settings: Settings, folder: Path, *, may_fork: bool = False) -> None:
        self.settings, self.policy = settings, Policy(settings)
        self.browser: Browser | None = None
        with ExitStack() as on_error:
            self.readers = Readers(settings, may_fork=may_fork)
            on_error.callback(self.readers.close)
            self._transports = Transports(settings, self.policy.scope, folder)
            self.client = Client(settings, self.policy, self._transports.for_url)
            if settings.render:
                from sitetrail.render import browser

                self.browser = browser.Browser(self.client, len(available_cores()))
            on_error.pop_all()
        self.build, self.recorder = self._transports.build, self._transports.recorder
        self.visitor = Visitor(self.client, self.readers, self.browser)

    def wait_until_ready(self) -> None:
        self.readers.wait_until_ready()

    def stop(self) -> None:
        """Cut off whatever a worker may still be waiting for: a pause, a server, the browser or a helper."""
        self.client.stopping.set()
        self.readers.stop()
        self._transports.close()
        if self.browser:
            self.browser.close()

    def close(self) -> None:
        self.stop()
        self.readers.close()
