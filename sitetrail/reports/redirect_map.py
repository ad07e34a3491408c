"""A proposed redirect map and the verdicts on one, as CSV and in words."""

from collections import Counter
from collections.abc import Iterator
from typing import IO

from sitetrail.move.addresses import NO_HOST
from sitetrail.move.rows import GONE, Match, Proposal
from sitetrail.move.verdicts import Verdict
from sitetrail.reports.plain_text import write_csv
from sitetrail.reports.terminal.status import aligned

COLUMNS = ("Old_URL", "New_URL", "Match", "Why", "Alternatives")
_SHOWN = 30
_MEANINGS = {
    Match.REVIEW: "with a guess for you to read",
    Match.NONE: "that nothing fits",
    Match.SURE: "with a clear successor",
    Match.SAME: "that the new site still answers",
}


def write_map(rows: list[tuple[str, Proposal]], file: IO[bytes]) -> None:
    write_csv(file, COLUMNS, ((old, to.new, to.match.value, to.why, " ".join(to.alternatives)) for old, to in rows))


def map_in_words(rows: list[tuple[str, Proposal]]) -> str:
    counts = Counter(proposal.match for _, proposal in rows)
    return aligned((match, f"{counts[match]:,} {meaning}") for match, meaning in _MEANINGS.items())


def _cells(verdict: Verdict) -> list[str]:
    trial, problems, route = verdict
    cells = [trial.old, trial.new, ", ".join(problems), route, str(trial.row.line)]
    return [text.replace(NO_HOST, "") for text in cells]


def write_verdicts(verdicts: list[Verdict], file: IO[bytes]) -> None:
    write_csv(file, ("Old_URL", "New_URL", "Problem", "Answers", "Line"), map(_cells, verdicts))


def verdicts_in_words(verdicts: list[Verdict]) -> Iterator[str]:
    for old, new, problems, route, line in map(_cells, verdicts[:_SHOWN]):
        yield f"{problems}: {old} (line {line})\n    wanted {new or GONE}\n    got    {route}"
    if len(verdicts) > _SHOWN:
        yield f"and {len(verdicts) - _SHOWN:,} more"


def tally(verdicts: list[Verdict]) -> str:
    counts = Counter(problem for verdict in verdicts for problem in verdict.problems)
    return ", ".join(f"{number:,} {problem}" for problem, number in counts.most_common())
