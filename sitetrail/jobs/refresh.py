"""A new pass over a site that has been crawled. It takes the old one's place only once it has finished, and stands."""

from collections.abc import Container, Iterator
from pathlib import Path

from sitetrail.domain import identity
from sitetrail.general import OutgoingPass, Project, give_up_refresh
from sitetrail.jobs.pipeline import Pipeline
from sitetrail.model.errors import ExitCode
from sitetrail.model.job import Ending
from sitetrail.model.outcomes import FROM_THE_USER, TYPED, Reason, Referral, Source, State
from sitetrail.model.pages import Page, Visit
from sitetrail.spider import Spider
from sitetrail.storage import passes
from sitetrail.storage.crawl import Crawl
from sitetrail.storage.previous import PreviousPass


class Refresh(Spider):
    def __init__(self, folder: Path, pipeline: Pipeline) -> None:
        settings = pipeline.settings
        self._folder, self._outgoing = folder, OutgoingPass(folder, settings)
        self._previous = PreviousPass(folder, settings.options_hash(), with_text=not settings.no_text)
        self._added, removed = self._previous.edited_by_hand()
        for entry in removed:
            pipeline.policy.bar(entry.url, Reason.REMOVED)
        self._typed: list[str] = []
        project = Project(passes.upcoming(folder), settings, pipeline.policy)
        if not (settings.accept_losses or project.site_notes.witnesses):
            project.site_notes.witnesses = self._outgoing.witnesses
        self._archived: Container[str] | None = None
        if pipeline.recorder:
            from sitetrail.jobs.archive import archived

            self._archived = archived(folder)
        # Under --render, an unchanged page may load changed data.
        super().__init__(project, pipeline.visitor, pipeline.build, None if settings.render else self)

    def unchanged(self, url: str) -> Visit | None:
        """Runs on a worker. What the archive lacks has to be downloaded."""
        return self._previous.unchanged(url) if self._archived is None or identity(url) in self._archived else None

    def page_for(self, visit: Visit) -> Page | None:
        """A page that fails now keeps its good copy, and its links still lead on."""
        last = visit.answers[-1]
        return self._previous.page(last.url) if last.outcome is State.FAILED else visit.page

    def unlinked(self) -> Iterator[tuple[str, Referral]]:
        for entry in self._added:
            if not (entry.source is Source.LIST and self.settings.urls):
                yield entry.url, Referral(0, Source.LIST) if entry.source is Source.LIST else TYPED
        self._typed = [url for url in self._outgoing.typed_meanwhile() if url in self.scope]
        for url in self._typed:
            yield url, TYPED
        lost_sitemap = bool(self.project.sitemap_notes.failed)
        for entry in self._previous.entries() if lost_sitemap or self.frontier.count(State.FAILED) else ():
            is_cut_off = lost_sitemap if entry.source is Source.SITEMAP else self._has_failed(entry.found_on)
            if is_cut_off and entry.source not in FROM_THE_USER:
                yield entry.url, entry.referral._replace(record_id=0)
        yield from super().unlinked()

    def _has_failed(self, url: str) -> bool:
        return self.frontier.state(url) is State.FAILED

    def close(self, ending: Ending | None) -> Ending | None:
        ending = super().close(ending)
        self._previous.close()
        if ending:
            return ending
        if refusal := self._losses():
            give_up_refresh(self._folder)
            return refusal
        self._outgoing.make_way(self._typed)
        return None

    def _losses(self) -> Ending | None:
        """A build folder has no walls, and is its own good copy."""
        if self.settings.accept_losses or self._build:
            return None
        after = self._different_pages(self.project.folder)
        if 2 * after >= self._previous.size or 2 * after >= (before := self._different_pages(self._folder)):
            return None
        lost = before - after
        reason = f"this pass would lose {lost:,} of {before:,} pages, so the folder keeps the one before"
        return Ending(f"{reason}; if they are gone indeed, give --accept-losses", ExitCode.CANNOT_GO_ON, "--refresh")

    def _different_pages(self, folder: Path) -> int:
        """A hundred copies of one notice are one page."""
        return len({(page.title, page.digest) for page in Crawl(folder, self.settings, just_closed=True).outlines()})
