"""What folders tell about a move: pages that were together mostly stay together.

Paths are as `bare_path` gives them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from sitetrail.audit.text_samples import Array
from sitetrail.domain import without_query

_FEWEST_NEIGHBOURS = 4
_MOST = 2 / 3


def parent_of(path: str) -> str:
    return path.rpartition("/")[0]


def folders_around(path: str) -> list[str]:
    """/a and /a/b, for /a/b/c."""
    segments = without_query(path).split("/")
    return ["/".join(segments[:depth]) for depth in range(2, len(segments))]


def folder_of_most(paths: list[str]) -> str:
    """The deepest folder that holds most of these paths. Empty if that is the whole site."""
    counts = Counter(folder for path in paths for folder in folders_around(path))
    return max((folder for folder, count in counts.items() if count >= _MOST * len(paths)), key=len, default="")


def expected_folders(moves: Iterable[tuple[str, str]]) -> dict[str, str]:
    """For each old folder of which enough pages have a successor, where most of them went."""
    destinations = defaultdict(list)
    for old, new in moves:
        destinations[parent_of(old)].append(new)
    return {old: folder_of_most(new) for old, new in destinations.items() if len(new) >= _FEWEST_NEIGHBOURS}


def company(old_paths: list[str], new_paths: list[str], candidates: Array, chosen: Array, votes: Array) -> Array:
    """For each old page and candidate, how much of the rest of its folder goes to the candidate's: from 0 to 1.

    Each old page votes for the pair of its own folder and that of its `chosen` candidate. Its own vote is left out of
    its own result. If 8 of the 9 other pages of /a/ vote for /b/, a candidate in /b/ gets the root of 8 / (9 + 1).
    """
    old_folders = _numbered_folders(old_paths)
    new_folders = _numbered_folders([*new_paths, ""])[candidates]  # the last is for the places that have no candidate
    pairs, pair_of = np.unique((old_folders[:, None] << 32) + new_folders, return_inverse=True)
    pair_of = pair_of.reshape(candidates.shape)
    voted_for = pair_of[np.arange(len(candidates)), chosen]
    own_vote = votes[:, None] * (pair_of == voted_for[:, None])
    votes_of_others = np.bincount(voted_for, votes, len(pairs))[pair_of] - own_vote
    other_voters = np.bincount(old_folders, votes)[old_folders] - votes
    return np.sqrt(np.maximum(votes_of_others, 0) / (other_voters[:, None] + 1))  # type: ignore[no-any-return]


def _numbered_folders(paths: list[str]) -> Array:
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(parent_of(path), len(numbers)) for path in paths], np.int64)
