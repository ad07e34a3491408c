"""Puts together what the workers of one run share. That tries the options, before anything is written or sent."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from domain import Policy
from jobs import cores
from jobs.helpers import Readers
from model.settings import Settings, StandIn
from network.client import Client
from network.transport import Transport
from network.visitor import Visitor

if TYPE_CHECKING:
    from network.browser import Browser
    from network.build_folder import BuildFolder
    from network.warc import Recorder


class Crew:
    """A run imports only the transport that it uses: requests alone takes longer than checking a small build."""

    def __init__(self, settings: Settings, folder: Path) -> None:
        self.settings, self.policy = settings, Policy(settings)
        if not settings.render:  # a browser would inherit it
            cores.take_long_turns()
        self._readers = Readers(settings)
        self.build: BuildFolder | None = None
        self.browser: Browser | None = None
        self._site = self._stand_in(folder) or self._http
        self.recorder: Recorder | None = None
        if settings.warc and settings.stand_in is not StandIn.ARCHIVE:
            from network import warc

            self.recorder = warc.Recorder(settings, self.policy.scope)
        self.client = Client(settings, self.policy, self._transport_for)
        if settings.render:
            from network import browser

            self.browser = browser.Browser(self.client, cores.COUNT)
        self.visitor = Visitor(self.client, self._readers.read, self.browser)

    def wait_until_ready(self) -> None:
        self._readers.wait_until_ready()

    def _stand_in(self, folder: Path) -> Transport | None:
        if self.settings.stand_in is StandIn.FOLDER:
            from network.build_folder import BuildFolder

            self.build = BuildFolder(Path(self.settings.from_), self.policy.scope.root, folder)
            return self.build
        if self.settings.stand_in is StandIn.ARCHIVE:
            from network.warc import Archive

            return Archive(Path(self.settings.from_), self.policy.scope)
        if self.settings.stand_in is StandIn.SERVER:
            from network.preview import PreviewServer

            return PreviewServer(self._http, self.policy.scope)
        return None

    @cached_property
    def _http(self) -> Transport:
        from network.guard import Guard
        from network.http import Http

        guard = Guard(self.settings)
        guard.check_seed()
        return Http(self.settings, guard)

    def _transport_for(self, url: str) -> Transport:
        is_all_there = self.settings.stand_in is StandIn.ARCHIVE
        transport = self._site if is_all_there or url in self.policy.scope else self._http
        return self.recorder.around(transport) if self.recorder else transport

    def close(self) -> None:
        self._readers.close()
        if self.browser:
            self.browser.close()
