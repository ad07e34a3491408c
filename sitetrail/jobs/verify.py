"""Requests each old URL of a redirect map, and follows it to its end."""

import logging
from functools import cache, lru_cache, partial

from sitetrail.audit.indexing import Indexing, WhyNot
from sitetrail.detect.soft_404 import Soft404s
from sitetrail.jobs.pipeline import Pipeline
from sitetrail.model.answers import Answer
from sitetrail.model.job import Ending, Progress, Task
from sitetrail.model.outcomes import MAX_HOPS, Reason, Referral, Source, Status
from sitetrail.model.pages import Notice, Outline, Visit
from sitetrail.move.trials import Trial
from sitetrail.move.verdicts import Journey, Problem, RedirectVerdict, problems

log = logging.getLogger("sitetrail")


class Verify:
    def __init__(self, trials: list[Trial], pipelines: list[Pipeline]) -> None:
        """The first pipeline is for the old site. Where the host changes, the second is for the new one."""
        self._trials, self._pipelines, self._settings = trials, pipelines, pipelines[0].settings
        for pipeline in pipelines:
            pipeline.client.stopping = pipelines[0].client.stopping
        self.threads = self.window = self._settings.workers
        self._waiting = iter(trials)
        self._verdicts: dict[tuple[int, str], RedirectVerdict] = {}  # by the line and the old URL
        self._failed = 0
        self._page_at = cache(lambda url: self._follow(url).page)  # for the made-up addresses that suspects share
        self._indexing = lru_cache(4)(lambda scope, robots_txt: Indexing(scope, dict(robots_txt)))

    @property
    def verdicts(self) -> list[RedirectVerdict]:
        """One for each trial, in the order of the map."""
        unasked = [Problem.UNCHECKED], "the run stopped before it"
        return [
            self._verdicts.get((trial.row.line, trial.old)) or RedirectVerdict(trial, *unasked)
            for trial in self._trials
        ]

    def next_task(self) -> Task | None:
        trial = next(self._waiting, None)
        return partial(self._judge, trial) if trial else None

    def _judge(self, trial: Trial) -> RedirectVerdict:
        """Runs on a worker."""
        is_live = self._settings.source.is_live
        if not is_live and trial.old not in self._pipelines[0].policy.scope:
            return RedirectVerdict(trial, [Problem.UNCHECKED], "--from stands for another site")
        answers, page, _ = self._follow(trial.old)
        is_suspect = page and page.notice is Notice.MISSING and not trial.is_made_up
        if page and is_suspect and Soft404s().confirms(page, self._page_at):
            answers[-1].status = Status.SOFT_404
        journey = Journey(answers, page, self._why_not_indexable(answers[-1], page))
        return RedirectVerdict(trial, problems(trial, journey, is_live=is_live), _route(journey))

    def _follow(self, url: str) -> Journey:
        """A pipeline follows redirects only as far as its own site goes."""
        hops: list[Answer] = []
        while len(hops) <= MAX_HOPS:
            visit = self._visit(url)
            if visit.answers[-1].reason is not Reason.EXTERNAL:
                return Journey(hops + visit.answers, visit.page.outline if visit.page else None)
            hops += visit.answers[:-1]
            url = visit.answers[-1].url
        return Journey([*hops[:2], Answer(url, Status.TOO_MANY_REDIRECTS)])

    def _pipeline_of(self, url: str) -> Pipeline | None:
        return next((pipeline for pipeline in self._pipelines if url in pipeline.policy.scope), None)

    def _visit(self, url: str) -> Visit:
        own = self._pipeline_of(url)
        pipeline, source = (own, Source.LIST) if own else (self._pipelines[0], Source.CHECK)
        if reason := pipeline.policy.refusal(url, Referral(0, source)):
            return Visit(url, [Answer(url, reason=reason)])
        visit = pipeline.visitor.visit(url, source)
        if own and visit.answers[-1].status == "200":
            pipeline.visitor.outages.has_worked(visit.answers[-1].url)
        return visit

    def _why_not_indexable(self, answer: Answer, page: Outline | None) -> WhyNot | None:
        pipeline = self._pipeline_of(answer.url) or self._pipelines[0]
        indexing: Indexing = self._indexing(pipeline.policy.scope, tuple(pipeline.client.robots.texts().items()))
        return indexing.why_not(answer, page, despite=[WhyNot.ROBOTS] if self._settings.ignore_robots else [])

    def collect(self, results: list[RedirectVerdict]) -> None:
        for verdict in results:
            log.debug("%s  %s", verdict.trial.old, verdict.route)
            self._verdicts[verdict.trial.row.line, verdict.trial.old] = verdict
            self._failed += bool(verdict.problems)

    def advance(self) -> bool:
        return False

    def checkpoint(self) -> None:
        """A run keeps nothing for the next, which is about the site as it is then."""

    def progress(self) -> Progress:
        return Progress("verified", len(self._verdicts), len(self._trials) - len(self._verdicts), self._failed)

    def close(self, ending: Ending | None) -> Ending | None:
        return ending


def _route(journey: Journey) -> str:
    """As in "301 to https://example.com/b, then 200, noindex"."""
    *hops, last = journey.answers
    steps = [f"{hop.status} to {hop.location}" for hop in hops]
    if last.status == Status.TOO_MANY_REDIRECTS:
        return ", then ".join([*steps[:2], "on and on"])
    if last.reason is Reason.ACTION:
        end = "not requested: it may change something"
    elif last.reason and not last.status:
        end = f"not requested: {last.reason.meaning}"
    else:
        end = str(last) + _remark(journey)
    return ", then ".join([*steps, end])


def _remark(journey: Journey) -> str:
    if journey.why_not is WhyNot.REDIRECT and journey.page:
        return ", a page that forwards by a meta refresh"
    if journey.why_not is WhyNot.CANONICAL and journey.page:
        return f", with the canonical link {journey.page.canonical}"
    if journey.why_not is WhyNot.ROBOTS:
        return ", which robots.txt forbids to Googlebot"
    return ", noindex" if journey.why_not is WhyNot.NOINDEX else ""
