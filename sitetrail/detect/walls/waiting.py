"""Keeps each answer waiting until it is clear that it met no wall. Mostly that takes no request.

A wall gives every request the same answer. So an answer is cleared as soon as a request that was sent after it gets a
different one. If instead several answers turn out alike, or one looks like a wall, it becomes the suspect, and the
caller asks for a control page.
"""

import time
from collections import Counter
from typing import NamedTuple

from sitetrail.detect.walls.symptoms import Symptom

_SECONDS_FOR_LATE_ANSWERS = 1


class _Answered(NamedTuple):
    symptom: Symptom
    at: float


class _Requested(NamedTuple):
    symptom: Symptom
    at: float


class WaitingAnswers:
    def __init__(self) -> None:
        self._answers: dict[str, _Answered] = {}
        self._mark_counts: Counter[str] = Counter()
        # The latest request, and the latest whose answer was unlike it. Any answer differs from one of the two.
        self._latest: list[_Requested] = []

    def add(self, url: str, symptom: Symptom, requested_at: float | None) -> None:
        """`requested_at` is None for a visit that an earlier run has saved. A wall may have come and gone since."""
        if requested_at is None:
            symptom = symptom._replace(suspicious_at=min(symptom.suspicious_at, 2))
        self._answers[url] = _Answered(symptom, time.monotonic())
        for mark in symptom.marks:
            self._mark_counts[mark] += 1
        if requested_at is not None and symptom.suspicious_at > 1:
            self._note_request(_Requested(symptom, requested_at))

    def _note_request(self, newest: _Requested) -> None:
        unlike = []
        for request in self._latest:
            if not request.symptom.is_like(newest.symptom):
                unlike.append(request)
            elif request.at > newest.at:
                newest = request
        self._latest = sorted([*unlike, newest], key=lambda request: request.at)[-2:]

    def remove(self, url: str) -> None:
        if answer := self._answers.pop(url, None):
            for mark in answer.symptom.marks:
                self._mark_counts[mark] -= 1
                if not self._mark_counts[mark]:
                    del self._mark_counts[mark]

    def symptom(self, url: str) -> Symptom | None:
        answer = self._answers.get(url)
        return answer.symptom if answer else None

    def is_suspect(self, symptom: Symptom) -> bool:
        return any(self._mark_counts[mark] >= symptom.suspicious_at for mark in symptom.marks)

    def is_too_early_to_tell(self, url: str, *, more_will_start: bool, more_will_end: bool) -> bool:
        symptom, answered_at = self._answers[url]
        if any(request.at > answered_at and not request.symptom.is_like(symptom) for request in self._latest):
            return False
        return more_will_start or (more_will_end and time.monotonic() < answered_at + _SECONDS_FOR_LATE_ANSWERS)

    def alike(self, symptom: Symptom, answered_by: float = float("inf")) -> list[str]:
        return [url for url, (other, at) in self._answers.items() if at <= answered_by and other.is_like(symptom)]
