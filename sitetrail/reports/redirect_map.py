"""A proposed redirect map and the verdicts on one, as CSV and in words."""

from collections import Counter
from collections.abc import Iterator
from typing import IO

from sitetrail.move.addresses import NO_HOST
from sitetrail.move.map_file import literal
from sitetrail.move.rows import GONE, Match, ProposedRow
from sitetrail.move.verdicts import RedirectVerdict
from sitetrail.reports.plain_text import write_csv
from sitetrail.reports.terminal.status import aligned

_COLUMNS = (
    *("Old_URL", "New_URL", "Match", "Why", "Alternatives", "Status"),
    *("Kind", "Old_Title", "New_Title", "Inlinks", "Traffic"),
)
_SHOWN = 30
_MEANINGS = {
    Match.REVIEW: "with a guess for you to read",
    Match.NONE: "that nothing fits",
    Match.SURE: "with a clear successor",
    Match.SAME: "that the new site still answers",
}


def write_map(rows: list[ProposedRow], file: IO[bytes]) -> None:
    write_csv(file, _COLUMNS, map(_map_cells, rows))


def _map_cells(row: ProposedRow) -> list[object]:
    """Status is left for a person to fill in."""
    guess = [row.match.value, row.why, " ".join(map(literal, row.alternatives))]
    facts = [row.kind.value, row.old_title, row.new_title, row.inlinks, row.traffic]
    return [literal(row.old), literal(row.new), *guess, "", *facts]


def map_in_words(rows: list[ProposedRow]) -> str:
    counts = Counter(row.match for row in rows)
    return aligned((match, f"{counts[match]:,} {meaning}") for match, meaning in _MEANINGS.items())


def _cells(verdict: RedirectVerdict) -> list[str]:
    trial, problems, route = verdict
    cells = [trial.old, trial.new, ", ".join(problems), route, str(trial.row.line)]
    return [text.replace(NO_HOST, "") for text in cells]


def write_verdicts(verdicts: list[RedirectVerdict], file: IO[bytes]) -> None:
    write_csv(file, ("Old_URL", "New_URL", "Problem", "Answers", "Line"), map(_cells, verdicts))


def verdicts_in_words(verdicts: list[RedirectVerdict]) -> Iterator[str]:
    for old, new, problems, route, line in map(_cells, verdicts[:_SHOWN]):
        yield f"{problems}: {old} (line {line})\n    wanted {new or GONE}\n    got    {route}"
    if len(verdicts) > _SHOWN:
        yield f"and {len(verdicts) - _SHOWN:,} more"


def tally(verdicts: list[RedirectVerdict]) -> str:
    counts = Counter(problem for verdict in verdicts for problem in verdict.problems)
    return ", ".join(f"{number:,} {problem}" for problem, number in counts.most_common())
