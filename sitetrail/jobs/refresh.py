"""A new pass over a site that has been crawled. It takes the old one's place only once it has finished, and stands."""

from collections.abc import Container, Iterator
from itertools import chain
from pathlib import Path

from sitetrail.domain import identity
from sitetrail.general import OutgoingPass, Project, give_up_refresh
from sitetrail.jobs.losses import losses_between
from sitetrail.jobs.pipeline import Pipeline
from sitetrail.model.errors import ExitCode
from sitetrail.model.job import Ending
from sitetrail.model.outcomes import FROM_THE_USER, TYPED, Reason, Referral, Source, State
from sitetrail.model.pages import Page, Visit
from sitetrail.storage import passes
from sitetrail.storage.crawl import Crawl
from sitetrail.storage.previous import PreviousPass


class Refresh:
    """Opens the new pass, answers the spider's questions as its `EarlierPass`, and puts the new in the old's place."""

    def __init__(self, folder: Path, pipeline: Pipeline) -> None:
        self._folder, self._settings, self._scope = folder, pipeline.settings, pipeline.policy.scope
        settings = pipeline.settings
        self._outgoing = OutgoingPass(folder, settings)
        self._previous = PreviousPass(folder, settings)
        self._added, removed = self._previous.edited_by_hand()
        for entry in removed:
            pipeline.policy.bar(entry.url, Reason.REMOVED)
        self._typed: list[str] = []
        self.project = Project(passes.upcoming(folder), settings, pipeline.policy)
        if not (settings.accept_losses or self.project.site_notes.controls):
            self.project.site_notes.controls = self._outgoing.controls
        self.project.site_notes.bounced.update(self._outgoing.bounced)  # an action is not tried a second time
        self._archived: Container[str] | None = None
        if pipeline.recorder:
            from sitetrail.jobs.archive import archived

            self._archived = archived(folder)

    def unchanged(self, url: str) -> Visit | None:
        if self._settings.render:  # an unchanged page may load changed data
            return None
        if self._archived is not None and identity(url) not in self._archived:
            return None
        return self._previous.unchanged(url)

    def good_copy(self, url: str) -> Page | None:
        return self._previous.page(url)

    def queue_unlinked(self) -> None:
        for url, referral in chain(self._given_by_hand(), self._cut_off_by_failures()):
            self.project.frontier.add_new(url, referral)

    def _given_by_hand(self) -> Iterator[tuple[str, Referral]]:
        for entry in self._added:
            if entry.source is not Source.LIST:
                yield entry.url, TYPED
            elif not self._settings.urls:  # else a new list takes the place of the old
                yield entry.url, Referral(0, Source.LIST)
        self._typed = [url for url in self._outgoing.typed_meanwhile() if url in self._scope]
        for url in self._typed:
            yield url, TYPED

    def _cut_off_by_failures(self) -> Iterator[tuple[str, Referral]]:
        """URLs whose page or sitemap has given no answer in this pass, and so could not lead to them."""
        frontier, lost_a_sitemap = self.project.frontier, bool(self.project.sitemap_notes.failed)
        if not (lost_a_sitemap or frontier.count(State.FAILED)):
            return
        for entry in self._previous.entries():
            if entry.source is Source.SITEMAP:
                is_cut_off = lost_a_sitemap
            else:
                is_cut_off = frontier.state(entry.found_on) is State.FAILED
            if is_cut_off and entry.source not in FROM_THE_USER:
                yield entry.url, entry.referral._replace(record_id=0)

    def finish(self, ending: Ending | None) -> Ending | None:
        """After the spider has closed, with what stopped it."""
        self.close()
        if ending:
            return ending
        if refusal := self._losses():
            give_up_refresh(self._folder, refusal.reason)
            return refusal
        self._outgoing.make_way(self._typed)
        return None

    def close(self) -> None:
        self._previous.close()

    def _losses(self) -> Ending | None:
        """A build folder has no walls, and is its own good copy."""
        if self._settings.accept_losses or self._settings.source.lists_its_pages:
            return None
        losses = losses_between(
            Crawl(self._folder, self._settings, just_closed=True),
            Crawl(self.project.folder, self._settings, just_closed=True),
        )
        if not losses.are_too_many:
            return None
        reason = (
            f"this pass would lose {losses.total:,} of {losses.pages:,} pages or most of their text, as at "
            f"{losses.example}, so the folder keeps the one before; if they are gone indeed, give --accept-losses"
        )
        return Ending(reason, ExitCode.CANNOT_GO_ON, "--refresh")
