"""Tells a page that fails from a site that is down or limits us, and waits for the site."""

import logging
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from sitetrail.detect.links.actions import is_acting_address
from sitetrail.domain import target
from sitetrail.model.answers import Answer
from sitetrail.model.errors import CannotGoOn
from sitetrail.model.outcomes import UNREACHABLE, Source, State, Trouble
from sitetrail.network import pacing
from sitetrail.network.client import Client, Fetch

log = logging.getLogger("sitetrail")

T = TypeVar("T")
PATIENCE = 30  # seconds
PATIENCE_WITH_A_LIMIT = 600
_OUTAGES_A_URL = 3  # in case this very page brings the site down
_LONGEST_PAUSE = 5
SIGNS_OF_OUTAGE = {*UNREACHABLE, "502", "503", "504"}


class Outages:
    def __init__(self, client: Client) -> None:
        self._client, self._lock = client, threading.Lock()
        self._logged_in = client.settings.carries_login
        self._control: str | None = None  # the latest page that has worked
        self._up_at = self._back_at = 0.0  # by perf_counter: on Windows, monotonic is too coarse to order requests
        self._verdict: str | None = None

    def has_worked(self, url: str) -> None:
        """An action that the user has queued is not asked for again."""
        if not is_acting_address(target(url), logged_in=self._logged_in):
            self._control = url

    def outlast(self, fetch: Callable[[], Fetch[T]]) -> Fetch[T]:
        """Fetch, and do so again if that failed because of the site as a whole."""
        for _ in range(_OUTAGES_A_URL):
            started, result = time.perf_counter(), fetch()
            if result.last.outcome is not State.FAILED or not self._explain(result.last, started):
                break
        return result

    def _explain(self, answer: Answer, started: float) -> bool:
        """Whether a URL failed because the site was closed, and it is open again. Raises if it stays closed."""
        failed_at = time.perf_counter()
        failures = self._client.pace(answer.url).failures_in_a_row
        is_limited = answer.status == "429" and answer.trouble is None
        in_a_row = failures >= min(2, answer.attempts) and (
            answer.status in SIGNS_OF_OUTAGE or failures > answer.attempts
        )
        with self._lock:
            if self._verdict:
                raise CannotGoOn(self._verdict)
            if self._control and answer.attempts and (in_a_row or is_limited) and self._up_at < failed_at:
                self._wait_for(self._control)
            return self._back_at > started or (is_limited and self._up_at > failed_at)

    def _wait_for(self, control: str) -> None:
        began, attempt = time.perf_counter(), 0
        while (answer := self._ask(control)).outcome is State.FAILED:
            is_limited = answer.status == "429"
            patience = PATIENCE_WITH_A_LIMIT if is_limited else PATIENCE
            if time.perf_counter() > began + patience or answer.trouble in (Trouble.LONG_WAIT, Trouble.CHALLENGE):
                state = "limits our requests" if is_limited else "turns us away" if answer.trouble else "is down"
                self._verdict = f"the site {state}: {control} worked before, and now gives {answer}"
                raise CannotGoOn(self._verdict)
            attempt += 1
            if attempt == 1:
                state = "limits our requests" if is_limited else "has stopped answering"
                log.warning(f"the site {state}; waiting up to {patience} s for it")
            pacing.sleep(0 if is_limited else min(pacing.back_off(attempt), _LONGEST_PAUSE), self._client.stopping)
        self._up_at = time.perf_counter()
        if attempt:
            self._back_at = self._up_at

    def _ask(self, control: str) -> Answer:
        return self._client.follow(control, Fetch(Source.REDIRECT, is_admitted=True, retries=0, is_trial=True)).last
