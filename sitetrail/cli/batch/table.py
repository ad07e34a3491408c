"""The table at the end of a batch."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sitetrail.cli.batch.site_process import SiteResult
from sitetrail.jobs.target import for_reading
from sitetrail.model.errors import ExitCode, Stop
from sitetrail.reports.plain_text import printable, squeezed
from sitetrail.reports.terminal.status import status_of_folder

_RESULTS: dict[int | None, str] = {ExitCode.FINISHED: "finished", ExitCode.BROKEN: "broken links"}


def table(results: dict[Path, SiteResult]) -> Iterator[str]:
    width = max(len(folder.name) for folder in results)
    yield f"{'Site':<{width}}  Exit  Crawled   Queued   Failed  Result"
    for folder, (code, message) in results.items():
        figures = _figures(folder)
        numbers = "".join(f"{figures.get(state, 0):>9,}" for state in ("crawled", "queued", "failed"))
        if code in _RESULTS:
            remark = figures.get("why") or _RESULTS[code]
        else:
            remark = squeezed(message).removeprefix("sitetrail: ").removeprefix("Stopped: ")
        shown_code = "" if code is None else int(code)
        yield printable(f"{folder.name:<{width}}  {shown_code:>4}{numbers}  {remark}")


def _figures(folder: Path) -> dict[str, Any]:
    try:
        return status_of_folder(*for_reading(str(folder)))
    except (Stop, OSError):  # its crawl never started
        return {}
