"""--warc: what the jobs of a run are answered goes into the folder's archive."""

from pathlib import Path
from typing import Any

from sitetrail.general import AnswerLog
from sitetrail.model.job import Ending, Job, Progress, Task
from sitetrail.network.sources.warc.files import WarcFile
from sitetrail.network.sources.warc.index import index
from sitetrail.network.sources.warc.recording import Recorder, opening_record
from sitetrail.network.sources.warc.records import is_good
from sitetrail.storage import files, passes
from sitetrail.storage.archive import RecordSpan


class Archiving:
    """Wraps a job, and saves the answers behind its results before it saves those."""

    def __init__(self, job: Job, folder: Path, recorder: Recorder) -> None:
        self._job, self._log, self._recorder = job, AnswerLog(passes.current(folder)), recorder
        self.threads, self.window = job.threads, job.window

    def next_task(self) -> Task | None:
        return self._job.next_task()

    def collect(self, results: list[Any]) -> None:
        self._log.add(self._recorder.take())
        self._job.collect(results)

    def advance(self) -> bool:
        return self._job.advance()

    def checkpoint(self) -> None:
        self._log.add(self._recorder.take(), durable=True)
        self._job.checkpoint()

    def progress(self) -> Progress:
        return self._job.progress()

    def close(self, ending: Ending | None) -> Ending | None:
        self._log.add(self._recorder.take(), durable=True)
        return self._job.close(ending)


def archived(folder: Path) -> dict[str, RecordSpan]:
    """Where in the folder's archive the answer to each request lies."""
    path = folder / files.ARCHIVE
    answers = index([WarcFile.at(path)]) if path.exists() else {}
    return {key: RecordSpan(answer.offset, answer.size, is_good(answer.status)) for key, answer in answers.items()}


def complete(folder: Path) -> None:
    """Take in the waiting answers. Those of an unfinished refresh are in its own folder, and wait until it stands."""
    if files.size(folder / files.ANSWERS) or not (folder / files.ARCHIVE).exists():
        AnswerLog(folder).move_to_archive(opening_record(files.ARCHIVE), archived(folder))
