"""Trains the model of main content, or judges it by cross-validation.

usage: train.py DATA [--validate]

DATA holds truth.json.gz and html/KEY.html.gz, as the development split of WCXB (Murrough Foley, CC BY 4.0) does:
https://github.com/Murrough-Foley/web-content-extraction-benchmark. Each entry of the truth has a `type`, a `url` and
the `text`. Needs `pip install lightgbm`.
"""

import argparse
import gzip
import json
import re
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import lightgbm
import msgspec
import numpy as np
from publicsuffixlist import PublicSuffixList

from sitetrail.content.download import Download
from sitetrail.content.frame.names import words_of
from sitetrail.content.main import model, selection
from sitetrail.content.main.features import Vocabulary, as_matrix, first_features, leading_words, second_features
from sitetrail.content.main.layout import Array, Layout
from sitetrail.content.main.main_content import Chooser
from sitetrail.content.reader import Reader
from sitetrail.model.settings import Settings

FOLDS = 5
TREES, RATES = (200, 200), (0.15, 0.07)  # of the first and the second forest
LEAST_SITES = (4, 10, 4)  # on which a word of a name, a text or a heading must occur
BOOSTING = {
    "objective": "cross_entropy",
    "num_leaves": model.LEAVES,
    "extra_trees": True,
    "feature_fraction": 0.3,
    "min_sum_hessian_in_leaf": 30,
    "lambda_l2": 50,
    "max_bin": 63,
    "deterministic": True,
    "force_row_wise": True,
    "verbose": -1,
}
_words = re.compile(r"\w+").findall
_sites = PublicSuffixList()


class Example:
    """A page, cut into blocks just as a crawl cuts it."""

    def __init__(self, path: Path, truth: dict[str, Any]) -> None:
        self.kind, self.truth = truth["type"], truth["text"]
        host = re.sub(r"^\w+://|/.*", "", truth["url"] or "") or path.name
        self.site = _sites.privatesuffix(host) or host
        self.fold = zlib.crc32(self.site.encode()) % FOLDS
        self.download = Download("https://site.test/", gzip.decompress(path.read_bytes()), "text/html; charset=utf-8")
        self.is_usable = False

    def label(self) -> None:
        self.read(self.note_layout)

    def note_layout(self, layout: Layout) -> Array:
        """Stands in for a model, to see what one would be given."""
        self.layout = layout
        self._label_blocks()
        return np.zeros(layout.count, int)

    def read(self, chances: Callable[[Layout], Array]) -> str:
        settings = Settings(seed=self.download.url, read="main")
        record = Reader(settings, selection.Selection(settings, Chooser(chances))).read(self.download)[0].record
        return str(record.text) if record else ""

    def _label_blocks(self) -> None:
        """A block's label is the share of its words that stand in a run of three which the truth has too."""
        blocks, truth = [_words(text.lower()) for text in self.layout.texts], _words(self.truth.lower())
        words = [word for block in blocks for word in block]
        wanted, offered = Counter(_triples(truth)), Counter(_triples(words))
        hits = np.array([0, 0, *(min(1, wanted[run] / offered[run]) for run in _triples(words)), 0, 0])
        covered = np.maximum(np.maximum(hits[2:], hits[1:-1]), hits[:-2])
        lines, alike = (
            Counter(tuple(_words(line.lower())) for line in self.truth.splitlines()),
            Counter(map(tuple, blocks)),
        )
        sizes = np.array(list(map(len, blocks)))
        shares = (
            covered[end - size : end].sum() / max(size, 1) for size, end in zip(sizes, sizes.cumsum(), strict=True)
        )
        as_lines = (min(1, lines[tuple(block)] / alike[tuple(block)]) * bool(block) for block in blocks)
        self.labels = np.array(list(map(max, shares, as_lines)))
        weights = np.minimum((sizes + 1) / max(len(truth), 100), 0.25)  # what a mistake would cost the page's score
        self.weights = 100 * weights / max(1, weights.sum() / 3)
        self.is_usable = (self.labels * sizes).sum() > 0.3 * len(truth) > 0  # else its truth is not in its HTML
        self.word_labels = list(map(_means, self._word_labels()))

    def _word_labels(self) -> Iterator[list[tuple[str, float, float]]]:
        """For each kind of word, where it stands: with the label and the weight of that place."""
        layout = self.layout
        shares = layout.within((self.labels * layout.sizes).astype(int)) / np.maximum(layout.held, 1)
        elements = zip(layout.names, shares, layout.held, strict=True)
        yield [
            (w, share, held)
            for name, share, held in elements
            if 0 < held < 0.9 * layout.held[0]
            for w in words_of(name)
        ]
        yield [
            (word, label, 1)
            for text, label in zip(layout.texts, self.labels, strict=True)
            for word in leading_words(text)
        ]
        sections = layout.section_sum(self.labels * layout.sizes) / layout.section_sum(layout.sizes)
        yield [(word, sections[place], 1) for place in layout.headings for word in leading_words(layout.texts[place])]


def _triples(words: list[str]) -> Iterator[tuple[str, str, str]]:
    return zip(words, words[1:], words[2:], strict=False)


def _means(observations: list[tuple[str, float, float]]) -> dict[str, float]:
    sums: defaultdict[str, list[float]] = defaultdict(lambda: [0, 0])
    for word, value, weight in observations:
        sums[word][0] += value * weight
        sums[word][1] += weight
    return {word: total / weight for word, (total, weight) in sums.items()}


def vocabularies(examples: list[Example]) -> Iterator[dict[str, int]]:
    """A word's score is how far its label lies from the usual one. Each site has one vote."""
    for kind, least in enumerate(LEAST_SITES):
        votes: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for example in examples:
            for word, label in example.word_labels[kind].items():
                votes[word][example.site].append(label)
        labels = {
            word: [sum(v) / len(v) for v in sites.values()] for word, sites in votes.items() if len(sites) >= least
        }
        usual = np.mean([label for of_word in labels.values() for label in of_word])
        yield {word: round(100 * (sum(v) - usual * len(v)) / (len(v) + 4)) for word, v in sorted(labels.items())}


def boost(examples: list[Example], rows: dict[Example, Array], stage: int) -> model.Trees:
    data = lightgbm.Dataset(
        np.hstack([rows[example] for example in examples]).T,
        np.concatenate([example.labels for example in examples]),
        weight=np.concatenate([example.weights for example in examples]),
    )
    booster = lightgbm.train(BOOSTING | {"learning_rate": RATES[stage]}, data, TREES[stage])
    trees = model.Trees([], [], [], [])
    for tree in booster.dump_model()["tree_info"]:
        splits: list[tuple[int, float, int]] = []
        leaves: list[int] = []
        _flatten(tree["tree_structure"], splits, leaves)
        splits += [(0, 0, 0)] * (model.LEAVES - 1 - len(splits))
        for column, values in zip(
            (trees.features, trees.thresholds, trees.ruled_out), zip(*splits, strict=True), strict=True
        ):
            column.append(list(values))
        trees.leaves.append(leaves + [0] * (model.LEAVES - len(leaves)))
    return trees


def _flatten(node: dict[str, Any], splits: list[tuple[int, float, int]], leaves: list[int]) -> None:
    if "leaf_value" in node:
        leaves.append(round(model.ONE * node["leaf_value"]))
        return
    first = len(leaves)
    _flatten(node["left_child"], splits, leaves)
    splits.append((node["split_feature"], float(f"{node['threshold']:.6g}"), (1 << len(leaves)) - (1 << first)))
    _flatten(node["right_child"], splits, leaves)


def train(examples: list[Example]) -> model.Weights:
    """What a later step learns from comes from steps that have not seen that site, as it will in use."""
    examples = [example for example in examples if example.is_usable]
    folds = sorted({example.fold for example in examples})
    parts = [([e for e in examples if e.fold != fold], [e for e in examples if e.fold == fold]) for fold in folds]
    rows, more_rows = {}, {}
    for others, held_out in parts:
        vocabulary = Vocabulary(*vocabularies(others))
        for example in held_out:
            first = first_features(example.layout, vocabulary)
            rows[example] = as_matrix(first, example.layout)
    for others, held_out in parts:
        forest = model.Forest(boost(others, rows, 0))
        for example in held_out:
            second = second_features(example.layout, forest.chances(rows[example]))
            more_rows[example] = np.vstack([rows[example], as_matrix(second, example.layout)])
    names, texts, headings = vocabularies(examples)
    forests = boost(examples, rows, 0), boost(examples, more_rows, 1)
    return model.Weights([*first, *second], names, texts, headings, *forests)


def f1(text: str, truth: str) -> float:
    """The benchmark's own score, over bags of words."""
    got, wanted = Counter(_words(text.lower())), Counter(_words(truth.lower()))
    return 2 * (got & wanted).total() / (got.total() + wanted.total()) if got or wanted else 1


def validate(examples: list[Example], weights_for: Callable[[int], model.Weights]) -> None:
    scores: defaultdict[str, list[float]] = defaultdict(list)
    for fold in range(FOLDS):
        chances = model.Model(weights_for(fold)).chances
        for example in (example for example in examples if example.fold == fold):
            score = f1(example.read(chances), example.truth)
            for kind in ("all", example.kind):
                scores[kind].append(score)
    print(
        "\n".join(f"{kind:14}{len(values):5} pages  F1 {mean(values):.3f}" for kind, values in sorted(scores.items()))
    )


def load(folder: Path) -> list[Example]:
    truth = json.loads(gzip.decompress((folder / "truth.json.gz").read_bytes()))
    return [Example(folder / f"html/{key}.html.gz", page) for key, page in truth.items()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--validate", action="store_true", help="score each site by a model that has not seen it")
    options = parser.parse_args()
    examples = load(options.data)
    for example in examples:
        example.label()
    if options.validate:
        validate(examples, lambda fold: train([example for example in examples if example.fold != fold]))
    else:
        model.WEIGHTS.write_bytes(msgspec.json.encode(train(examples)) + b"\n")


if __name__ == "__main__":
    main()
