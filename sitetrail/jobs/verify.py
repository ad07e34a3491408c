"""Requests each old URL of a redirect map, and follows it to its end."""

import logging
from functools import partial

from msgspec.structs import replace

from sitetrail.detect.soft_404 import is_same_notice, made_up_beside
from sitetrail.jobs.pipeline import Pipeline
from sitetrail.model.answers import Answer
from sitetrail.model.job import Ending, Progress, Task
from sitetrail.model.outcomes import MAX_HOPS, Reason, Referral, Source, Status
from sitetrail.model.pages import Notice, Outline, Visit
from sitetrail.move.landing import problems
from sitetrail.move.rows import Problem, Redirect, Verdict

log = logging.getLogger("sitetrail")


class Verify:
    def __init__(self, redirects: list[Redirect], pipelines: list[Pipeline]) -> None:
        """The first crew is for the old site. Where the host changes, the second is for the new one."""
        self._redirects, self._pipelines, self._settings = redirects, pipelines, pipelines[0].settings
        for pipeline in pipelines:
            pipeline.client.stopping = pipelines[0].client.stopping
        self.threads = self.window = self._settings.workers
        self._waiting = iter(redirects)
        self._verdicts: dict[Redirect, Verdict] = {}
        self._failed = 0

    @property
    def verdicts(self) -> list[Verdict]:
        """One for each row, in the order of the map."""
        unasked = [Problem.UNCHECKED], "the run stopped before it"
        return [self._verdicts.get(row) or Verdict(row, *unasked) for row in self._redirects]

    def next_task(self) -> Task | None:
        redirect = next(self._waiting, None)
        return partial(self._judge, redirect) if redirect else None

    def _judge(self, redirect: Redirect) -> Verdict:
        """Runs on a worker."""
        is_live = self._settings.source.is_live
        if not is_live and redirect.old not in self._pipelines[0].policy.scope:
            return Verdict(redirect, [Problem.UNCHECKED], "--from stands for another site")
        answers, page = self._follow(redirect.old)
        if page and page.notice is Notice.MISSING and self._is_soft_404(page):
            answers[-1].status = Status.SOFT_404
        return Verdict(redirect, problems(answers, page, redirect.new, is_live=is_live), _route(answers, page))

    def _follow(self, url: str) -> tuple[list[Answer], Outline | None]:
        """A crew follows redirects as far as its site goes."""
        hops: list[Answer] = []
        while len(hops) <= MAX_HOPS:
            visit = self._visit(url)
            if visit.answers[-1].reason is not Reason.EXTERNAL:
                return hops + visit.answers, visit.page.outline if visit.page else None
            hops, url = hops + visit.answers[:-1], visit.answers[-1].url
        return [*hops[:2], Answer(url, Status.TOO_MANY_REDIRECTS)], None

    def _visit(self, url: str) -> Visit:
        own = next((pipeline for pipeline in self._pipelines if url in pipeline.policy.scope), None)
        pipeline, source = (own, Source.LIST) if own else (self._pipelines[0], Source.CHECK)
        if reason := pipeline.policy.refusal(url, Referral(0, source)):
            return Visit(url, [Answer(url, reason=reason)])
        visit = pipeline.visitor.visit(url, source)
        if own and visit.answers[-1].status == "200":
            pipeline.visitor.outages.has_worked(visit.answers[-1].url)
        return visit

    def _is_soft_404(self, page: Outline) -> bool:
        notice = self._follow(made_up := made_up_beside(page.url))[1]
        return bool(notice and is_same_notice(page, replace(notice, url=made_up)))

    def collect(self, results: list[Verdict]) -> None:
        for verdict in results:
            log.debug("%s  %s", verdict.redirect.old, verdict.route)
            self._verdicts[verdict.redirect] = verdict
            self._failed += bool(verdict.problems)

    def advance(self) -> bool:
        return False

    def checkpoint(self) -> None:
        """A run keeps nothing for the next, which is about the site as it is then."""

    def progress(self) -> Progress:
        return Progress("verified", len(self._verdicts), len(self._redirects) - len(self._verdicts), self._failed)

    def close(self, ending: Ending | None) -> Ending | None:
        return ending


def _route(answers: list[Answer], page: Outline | None) -> str:
    *hops, last = answers
    if last.status == Status.TOO_MANY_REDIRECTS:
        return ", then ".join([*(f"{hop.status} to {hop.location}" for hop in hops[:2]), "on and on"])
    end = f"not requested: {last.reason.meaning}" if last.reason and not last.status else str(last)
    if last.reason is Reason.ACTION:
        end = "not requested: it may change something"
    remark = "" if not page else ", a page that forwards by itself" if page.forwards else ", noindex" * page.noindex
    return ", then ".join([*(f"{hop.status} to {hop.location}" for hop in hops), end + remark])
