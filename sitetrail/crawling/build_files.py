"""Sees to it that each page of a build folder is read once: also if no link leads to it, or several URLs do."""

from typing import TYPE_CHECKING

from sitetrail.general import Project
from sitetrail.model.answers import Entry
from sitetrail.model.outcomes import Referral, Source

if TYPE_CHECKING:
    from sitetrail.network.sources.build_folder import BuildFolder


class BuildFiles:
    def __init__(self, project: Project, build: "BuildFolder | None") -> None:
        """Without a build folder it does nothing."""
        self._frontier, self._build = project.frontier, build
        self._url_of_file: dict[str, str] = {}  # under which it was read
        project.site_notes.build = ""
        if build:
            project.site_notes.build = build.fingerprint
            self._url_of_file = {entry.file: entry.url for entry in project.entries() if entry.file and entry.record_id}

    def read_before_as(self, entry: Entry) -> str | None:
        """The URL under which this entry's file was read already, as /guide/ for /guide/index.html.

        If there is none, the file counts as read from now on.
        """
        first_url = self._url_of_file.get(entry.file)
        if entry.file and first_url is None:
            self._url_of_file[entry.file] = entry.url
        return first_url

    def queue_unlinked(self) -> None:
        if self._build is None:
            return
        for name in self._build.pages:
            if name not in self._url_of_file:
                self._frontier.add_new(self._build.url_of(name), Referral(1, Source.FILE))
