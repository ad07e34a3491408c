"""Opens the source that the settings name, and says which transport answers for a URL.

A run imports only the transports that it uses: importing requests takes longer than checking a small build.
"""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sitetrail.domain import Scope
from sitetrail.model.settings import Settings
from sitetrail.model.sources import ARCHIVE, BUILD_FOLDER, PREVIEW_SERVER
from sitetrail.network.sources.transport import Transport

if TYPE_CHECKING:
    from sitetrail.network.sources.build_folder import BuildFolder
    from sitetrail.network.sources.http import Http
    from sitetrail.network.sources.warc.recording import Recorder
    from sitetrail.network.sources.warc.replay import Archive


class Transports:
    def __init__(self, settings: Settings, scope: Scope, project: Path) -> None:
        self._settings, self._scope = settings, scope
        self.build: BuildFolder | None = None
        self._archive: Archive | None = None
        self._site = self._open_site(project)
        self.recorder: Recorder | None = None
        if settings.warc and not settings.source.is_recording:
            from sitetrail.network.sources.warc import recording

            self.recorder = recording.Recorder(settings, scope)

    def for_url(self, url: str) -> Transport:
        if url in self._scope or self._settings.source.is_recording:
            transport = self._site
        else:
            transport = self._http
        return self.recorder.around(transport) if self.recorder else transport

    def close(self) -> None:
        if "_http" in vars(self):  # a cached_property is stored there once it has been used
            self._http.close()
        if self._archive:
            self._archive.close()

    def _open_site(self, project: Path) -> Transport:
        source, path = self._settings.source, Path(self._settings.from_)
        if source is BUILD_FOLDER:
            from sitetrail.network.sources.build_folder import BuildFolder

            self.build = BuildFolder(path, self._scope.root, project)
            return self.build
        if source is ARCHIVE:
            from sitetrail.network.sources.warc import replay

            self._archive = replay.Archive(path, self._scope)
            return self._archive
        if source is PREVIEW_SERVER:
            from sitetrail.network.sources.preview import PreviewServer

            return PreviewServer(self._http, self._scope)
        return self._http

    @cached_property
    def _http(self) -> "Http":
        from sitetrail.network.sources.guard import Guard
        from sitetrail.network.sources.http import Http

        guard = Guard(self._settings)
        guard.check_seed()
        return Http(self._settings, guard)
