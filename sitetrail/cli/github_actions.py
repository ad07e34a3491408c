"""Hands the result of a check to GitHub Actions, when the command runs there."""

import os
from pathlib import Path

from sitetrail.reports.ci import github
from sitetrail.reports.ci.broken import BrokenReport
from sitetrail.storage import files


def tell_github(seed: str, headline: str, report: BrokenReport) -> None:
    """The environment variables are those that GitHub's runner sets."""
    if os.environ.get("GITHUB_ACTIONS") == "true":
        repository = Path(os.environ.get("GITHUB_WORKSPACE") or Path.cwd())
        for annotation in github.annotations(report, repository):
            print(annotation)
    if summary_file := os.environ.get("GITHUB_STEP_SUMMARY"):
        path = Path(summary_file)
        room = github.SUMMARY_LIMIT - files.size(path)  # an earlier command of the same step may have written there
        if lines := github.job_summary(seed, headline, report, room):
            files.append_lines(path, lines)
