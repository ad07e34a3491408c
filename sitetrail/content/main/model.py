"""The learned model that gives each block its chance of being main content. `training/` makes its weights.

Two sets of boosted trees: the second also sees what the first has made of a block's surroundings. Leaves are whole
numbers, so their sum is the same on every machine.

All trees are run at once, as in the QuickScorer algorithm. Each split that a block exceeds rules out the leaves to its
left, and the block lands in the first leaf that is left over. In a tree with the leaves a, b, c and d:

    size > 50         exceeded: rules out a and b
    link share > 0.5  not exceeded, or it would rule out c       so the block gets the value of c
"""

from pathlib import Path

import numpy as np
from msgspec import Struct, json

from sitetrail.content.main.features import Vocabulary, as_matrix, first_features, second_features
from sitetrail.content.main.layout import Array, Layout

WEIGHTS = Path(__file__).with_name("weights.json")
LEAVES = 16
ONE = 1024  # of a leaf's value, which is in log odds
_AT_ONCE = 512  # blocks, so that the tables stay in the processor's cache
# The log odds of each chance in thousandths. Rounding hides the last bit, in which logarithms may differ.
_ODDS = np.round(ONE * np.log(np.arange(1, 1000) / np.arange(999, 0, -1))).astype(np.int64)
_LOWEST_BIT = np.frexp(np.arange(1 << LEAVES) & -np.arange(1 << LEAVES))[1].astype(np.int32) - 1


class Trees(Struct):
    """Each list has a row for each tree."""

    features: list[list[int]]
    thresholds: list[list[float]]
    ruled_out: list[list[int]]  # a bit for each leaf
    leaves: list[list[int]]


class Weights(Struct):
    features: list[str]  # a split names one by its place in this list
    names: dict[str, int]
    texts: dict[str, int]
    headings: dict[str, int]
    first: Trees
    second: Trees


class Forest:
    def __init__(self, trees: Trees) -> None:
        # Most splits recur, and each distinct one is tested once.
        numbers: dict[tuple[int, float], int] = {}
        splits = []
        for tree_features, tree_thresholds in zip(trees.features, trees.thresholds, strict=True):
            tests = zip(tree_features, tree_thresholds, strict=True)
            splits.append([numbers.setdefault(test, len(numbers)) for test in tests])
        self._splits = np.array(splits).T
        features, thresholds = zip(*numbers, strict=True)
        self._features, self._thresholds = np.array(features), np.array(thresholds, np.float32)[:, None]
        self._ruled_out = np.array(trees.ruled_out, np.uint16).T[:, :, None]
        self._leaves = np.array(trees.leaves, np.int32).ravel()
        self._starts = np.arange(0, len(self._leaves), LEAVES, dtype=np.int32)[:, None]

    def chances(self, rows: Array) -> Array:
        """In thousandths."""
        sums = [self._sum(rows[:, start : start + _AT_ONCE]) for start in range(0, rows.shape[1], _AT_ONCE)]
        return np.searchsorted(_ODDS, np.concatenate(sums))

    def _sum(self, rows: Array) -> Array:
        exceeds = rows[self._features] > self._thresholds
        gone = np.bitwise_or.reduce(exceeds[self._splits] * self._ruled_out)
        return self._leaves.take(_LOWEST_BIT.take(~gone) + self._starts).sum(axis=0)


class Model:
    def __init__(self, weights: Weights) -> None:
        self._vocabulary = Vocabulary(weights.names, weights.texts, weights.headings)
        self._first, self._second = Forest(weights.first), Forest(weights.second)

    def chances(self, layout: Layout) -> Array:
        rows = as_matrix(first_features(layout, self._vocabulary), layout)
        more_rows = as_matrix(second_features(layout, self._first.chances(rows)), layout)
        return self._second.chances(np.vstack([rows, more_rows]))


def trained_model() -> Model:
    return Model(json.decode(WEIGHTS.read_bytes(), type=Weights))
