"""Tells a page that fails from a site that is down, and waits for the site."""

import logging
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from model.errors import CannotGoOn
from model.outcomes import UNREACHABLE, Answer, State
from network import pacing
from network.client import Client, Fetch

log = logging.getLogger("sitetrail")

T = TypeVar("T")
PATIENCE = 30  # seconds
_OUTAGES_A_URL = 3  # in case this very page brings the site down
_LONGEST_PAUSE = 5
SIGNS_OF_OUTAGE = {*UNREACHABLE, "502", "503", "504"}


class Outages:
    def __init__(self, client: Client) -> None:
        self._client, self._lock = client, threading.Lock()
        self.witness: str | None = None  # a page that worked
        self._up_at = self._back_at = 0.0
        self._verdict: str | None = None

    def outlast(self, fetch: Callable[[], Fetch[T]]) -> Fetch[T]:
        """Fetch, and do so again if that failed because the site was down."""
        for _ in range(_OUTAGES_A_URL):
            started, result = time.monotonic(), fetch()
            if result.last.state is not State.FAILED or not self._explain(result.last, started):
                break
        return result

    def _explain(self, answer: Answer, started: float) -> bool:
        """Whether a URL failed because the site was down, and it is up again. Raises if it stays down."""
        failed_at = time.monotonic()
        failures = self._client.pace(answer.url).failures_in_a_row
        in_a_row = failures >= min(2, answer.attempts) and (
            answer.status in SIGNS_OF_OUTAGE or failures > answer.attempts
        )
        with self._lock:
            if self._verdict:
                raise CannotGoOn(self._verdict)
            if self.witness and answer.attempts and in_a_row and self._up_at < failed_at:
                self._wait_for(self.witness)
            return self._back_at > started

    def _wait_for(self, witness: str) -> None:
        give_up, attempt = time.monotonic() + PATIENCE, 0
        while (answer := self._client.follow(witness, Fetch(retries=0)).last).state is State.FAILED:
            if time.monotonic() > give_up:
                self._verdict = f"the site is down: {witness} worked before, and now gives {answer}"
                raise CannotGoOn(self._verdict)
            attempt += 1
            if attempt == 1:
                log.warning(f"the site has stopped answering; waiting up to {PATIENCE} s for it")
            pacing.sleep(min(pacing.back_off(attempt), _LONGEST_PAUSE), self._client.stopping)
        self._up_at = time.monotonic()
        if attempt:
            self._back_at = self._up_at
