"""How much a run may do: how many requests at once, and when --max-pages, --max-output-mb or --fail-fast ends it."""

from msgspec import json

from sitetrail.general import Project
from sitetrail.model.answers import Answer
from sitetrail.model.errors import ExitCode
from sitetrail.model.job import Ending
from sitetrail.model.outcomes import State
from sitetrail.model.pages import Visit
from sitetrail.model.settings import MEGABYTE
from sitetrail.storage import files

# A record is measured before it says how it was reached. That adds at most so much, beside the URLs.
_BYTES_OF_A_REFERRAL = 200
_STALLED = "the crawl has stalled with URLs in its queue, which is a fault of sitetrail; run it again to go on"


class Limits:
    def __init__(self, project: Project) -> None:
        self._project, self._frontier, self._settings = project, project.frontier, project.settings
        self._pages = 0  # that this run has requested and admitted
        self.ending: Ending | None = None  # once it is set, no more pages are requested

    @property
    def window(self) -> int:
        """How many tasks may be out at once. A kill repeats them all."""
        if self._settings.fail_fast:
            return self._settings.workers
        return 2 * self._settings.workers  # with one spare task each, no worker waits for the main thread

    def has_room(self) -> bool:
        """Whether --max-pages allows one more URL to be taken."""
        most = self._settings.max_pages
        return most is None or self._pages + self._frontier.taken < most

    def note_error(self, answer: Answer) -> None:
        if self._settings.fail_fast and not self.ending:
            self.ending = Ending(f"--fail-fast, because {answer.url} gave {answer}", ExitCode.BROKEN)

    def count_if_allowed(self, visit: Visit) -> bool:
        """Count a visit as one page, however many redirects it had. False if its record would pass --max-output-mb."""
        cap = self._settings.max_output_mb
        if cap and self._project.pages_size + _record_size(visit) > cap * MEGABYTE:
            reason = f"{files.PAGES} has reached --max-output-mb {cap:g}"
            self.ending = self.ending or Ending(reason, option=f"--max-output-mb {2 * cap:g}")
            return False
        if visit.answers[0].attempts:
            self._pages += 1
        return True

    def why_unfinished(self) -> Ending | None:
        """For a crawl that has no more work to hand out. None if that is because it has finished."""
        if self.ending or not self._frontier.count(State.QUEUED):
            return self.ending
        most = self._settings.max_pages
        if most is not None and self._pages >= most:
            return Ending(f"reached --max-pages {most}")
        return Ending(_STALLED, ExitCode.CANNOT_GO_ON)


def _record_size(visit: Visit) -> int:
    if not (visit.page and visit.page.record):
        return 0
    urls = sum(len(answer.url) for answer in visit.answers)
    return len(json.encode(visit.page.record)) + _BYTES_OF_A_REFERRAL + 2 * urls
