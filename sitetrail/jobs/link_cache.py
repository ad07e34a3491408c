"""--cache-hours: the good answers that other sites gave to the check before this one.

There is no file of its own. Each answer in state/checked.jsonl has the time at which it was given, and an answer that
is trusted again is copied into the new pass with that time. So it expires on time, however often the check runs.
"""

import time

from sitetrail.domain import identity
from sitetrail.model.answers import Entry
from sitetrail.model.outcomes import MAX_HOPS
from sitetrail.storage.crawl import Crawl


class LinkCache:
    def __init__(self, earlier: Crawl, hours: float) -> None:
        now = time.time()
        self._fresh: dict[str, Entry] = {}
        for check in earlier.checks():
            if check.checked_at is None or check.url in earlier.scope:
                continue
            age = now - check.checked_at
            if age >= 0 and age < hours * 3600:  # a time in the future comes from a wrong clock
                self._fresh[identity(check.url)] = check

    def good_answers(self, url: str) -> list[Entry] | None:
        """The answer of `url` and of each URL that it redirected to, if all are fresh and the last was a success."""
        answers: list[Entry] = []
        while len(answers) <= MAX_HOPS and (answer := self._fresh.get(identity(url))):
            answers.append(answer)
            if not answer.redirects:
                is_good = answer.status.startswith("2") and answer.trouble is None
                return answers if is_good else None
            url = answer.location
        return None
