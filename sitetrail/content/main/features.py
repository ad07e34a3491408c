"""The numbers by which the model judges each block: about the block, its ancestors, its neighbours and its page.

Only sums of whole numbers and single IEEE operations are used, so that every machine gets the same values.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sitetrail.content.frame.names import words_of
from sitetrail.content.main.blocks import Blocks

Array = NDArray[Any]
_ANCESTORS = 6
_LEADING_WORDS = 8
_PROSE = 70  # bytes; a shorter block may be a label as well as content
_TAG_ORDER = "p pre blockquote h2 h3 h4 h5 h6 h1 td th dd dt li figcaption summary section article div".split()
_TAG_RANK = {tag: rank for rank, tag in enumerate(_TAG_ORDER)}
_AROUND = (
    "<nav> navigation, <header> banner, <footer> contentinfo footer, <aside> complementary sidebar, <main> main, "
    "<article>, <form>, <li>, <table>, <figure>, <blockquote>, <button> <label> <select>, ariahidden dialog modal, "
    "comment comments, review reviews, related, post message answer, product"
)
_BIT_OF = {word: 1 << bit for bit, group in enumerate(_AROUND.split(",")) for word in group.split()}
_FIRST_CLASS: Any = re.compile(r"\S* ?[a-zA-Z]*").match
_BITS = np.arange(_AROUND.count(",") + 1)[:, None]
_KINDS = (b" ", b".!?\x82", b",;\x8c", b"0123456789", bytes(range(65, 91)), b":|/()-", b"$%", bytes(range(0xE3, 0xEE)))
_KIND_OF = np.array([[byte in kind for byte in range(256)] for kind in _KINDS], np.uint8)


def leading_words(text: str) -> list[str]:
    return text[:80].lower().split()[:_LEADING_WORDS]


class Vocabulary:
    """How much each word of an element's name, a text's start or a heading speaks for main content."""

    def __init__(self, names: dict[str, int], texts: dict[str, int], headings: dict[str, int]) -> None:
        self.names, self.texts, self.headings = names, texts, headings
        self.of_name = lru_cache(8192)(self._of_name)

    def _of_name(self, name: str) -> tuple[int, int, int, int]:
        words = words_of(name)
        scores = list(map(self.names.__getitem__, filter(self.names.__contains__, words))) or [0]
        return min(scores), max(scores), sum(scores) // len(scores), sum({*map(_BIT_OF.get, words, repeat(0))})

    def of_text(self, text: str) -> tuple[int, int]:
        scores = list(map(self.texts.get, leading_words(text), repeat(0))) or [0]
        return min(scores), sum(scores)

    def of_heading(self, text: str) -> tuple[int, int]:
        scores = list(map(self.headings.get, leading_words(text), repeat(0))) or [0]
        return min(scores), sum(scores) // len(scores)


class Layout:
    """A page as arrays."""

    def __init__(self, blocks: Blocks, title: str, description: str, kind: str) -> None:
        self.names, self.texts, self.count = blocks.names, blocks.texts, len(blocks.texts)
        self.parents, self.elements = np.array(blocks.parents), np.array(blocks.elements)
        ends = list(range(1, len(blocks.parents) + 1))
        for element, parent in zip(range(len(ends) - 1, 0, -1), reversed(blocks.parents), strict=False):
            if ends[parent] < ends[element]:
                ends[parent] = ends[element]
        self.ends = np.array(ends)  # of each element, the first that is not within it
        self._leaps, above = [], self.parents  # to the parents, to theirs, four up, and so on
        while above.any():
            self._leaps.append(above)
            above = above[above]
        self._measure_texts(blocks)
        self._find_ancestors()
        self._find_groups(blocks)
        self._title, self._description, self._kind = title, description, kind

    def within(self, values: Array) -> Array:
        """For each element, the sum of the values of the blocks in it."""
        own = np.zeros(len(self.parents) + 1, np.int64)
        own[self.elements + 1] = values
        sums = own.cumsum()
        return sums[self.ends] - sums[:-1]

    def _measure_texts(self, blocks: Blocks) -> None:
        encoded = [text.encode() + b" " for text in blocks.texts]
        self.sizes = np.fromiter(map(len, encoded), np.int64, self.count)
        self.before = self.sizes.cumsum() - self.sizes
        data = np.frombuffer(b"".join(encoded), np.uint8)
        self._kinds = np.add.reduceat(_KIND_OF.take(data, axis=1), self.before, axis=1, dtype=np.int32)
        self._last = data[self.before + self.sizes - 2]
        block_of = np.zeros(len(self.parents), np.int64)
        block_of[self.elements] = np.arange(self.count)
        runs = np.array(blocks.run_elements)
        run_blocks, run_sizes = (
            block_of[np.array(blocks.holders)[runs]],
            np.fromiter(map(len, blocks.run_texts), np.int64),
        )
        linked = np.array(blocks.links)[runs] > 0
        self._runs = np.bincount(run_blocks)
        self.link_share = np.bincount(run_blocks, run_sizes * linked) / np.bincount(run_blocks, run_sizes)
        self.linked = (self.link_share * self.sizes).astype(np.int64)
        self.prose = np.where(self.sizes - self.linked >= _PROSE, self.sizes - self.linked, 0)
        self.ranks = np.array([_TAG_RANK.get(blocks.tags[element], len(_TAG_RANK)) for element in blocks.elements])
        is_heading = (self.ranks >= _TAG_RANK["h2"]) & (self.ranks <= _TAG_RANK["h1"])
        self.headings = np.flatnonzero(is_heading)
        self._sections = np.maximum.accumulate(is_heading * np.arange(self.count))  # of each block, the last heading
        longest = np.zeros(self.count, np.int64)  # a block goes by the names around its longest run
        np.maximum.at(longest, run_blocks, run_sizes * len(self.parents) + runs)
        self.leaves = longest % len(self.parents)

    def _find_ancestors(self) -> None:
        """Those that hold more than the one before, since wrappers say nothing new."""
        self.held = self.within(self.sizes)
        larger = self.parents.copy()
        while (same := (self.held[larger] == self.held) & (larger != 0)).any():
            larger = np.where(same, larger[larger], larger)
        self.ancestors = [larger[self.elements]]
        for _ in range(_ANCESTORS - 1):
            self.ancestors.append(larger[self.ancestors[-1]])

    def _find_groups(self, blocks: Blocks) -> None:
        """Blocks with the same way down from the body are of one kind, as the posts of a forum are."""
        numbers: dict[tuple[int, str], int] = {}
        paths = [0]
        for parent, name in zip(blocks.parents[1:], blocks.names[1:], strict=True):
            paths.append(numbers.setdefault((paths[parent], _FIRST_CLASS(name)[0]), len(numbers) + 1))
        self._paths = np.array(paths)
        self.groups = self._paths[self.elements]

    def group_sum(self, values: Array) -> Array:
        return np.bincount(self.groups, values)[self.groups]

    def section_sum(self, values: Array) -> Array:
        return np.bincount(self._sections, values)[self._sections]

    def down(self, values: Array, combine: Any) -> Array:
        """Combine each element's value with those of all its ancestors, in a logarithmic number of steps."""
        for above in self._leaps:
            values = combine(values, values[above])
        return values

    def first(self, vocabulary: Vocabulary) -> Array:
        """A row for each feature, and a column for each block."""
        rows = [
            *self._own(vocabulary),
            *self._named(vocabulary),
            *self._headed(vocabulary),
            *self._around(),
            *self._of_page(),
        ]
        return _stacked(rows, self.count)

    def _own(self, vocabulary: Vocabulary) -> list[Array]:
        sizes, repeats, title = self.sizes, Counter(self.texts), self._title.lower()
        firsts = {text: place for place, text in reversed(list(enumerate(self.texts)))}
        worst, worded = _columns(map(vocabulary.of_text, self.texts), 2)
        in_title = np.array([len(text) > 8 and text[:40].lower() in title for text in self.texts])
        in_description = np.array([len(text) > 30 and text[:30] in self._description for text in self.texts])
        is_h1 = self.ranks == _TAG_RANK["h1"]
        self._head = int(np.argmax(2 * is_h1 + 3 * (in_title & (self.link_share < 1) & (self.ranks < 9)) + in_title))
        rows = [sizes, self.link_share, self._runs, self.ranks, worst, worded, in_title, in_description, self._last]
        rows += [*(self._kinds / sizes), self._kinds[1], np.array([repeats[text] for text in self.texts])]
        rows += [np.array([firsts[text] for text in self.texts]) < np.arange(self.count)]
        for values in (sizes, self.link_share, self.ranks, worded):
            rows += [_shifted(values, 1), _shifted(values, -1)]
        for values in (self.prose, self.linked):
            rows += [_window(values, -5, 0), _window(values, 1, 6)]
        return rows

    def _named(self, vocabulary: Vocabulary) -> list[Array]:
        worst, best, mean, bits = _columns(map(vocabulary.of_name, self.names), 4)
        leaves, is_part = self.leaves, self.held * 10 < self.held[0] * 9  # what holds the whole page names no part
        worst, best, bits = worst * is_part, best * is_part, bits * is_part
        faded, above, weight = mean.astype(np.float64), self.parents, 0.75
        for _ in range(4):
            faded, above, weight = faded + weight * faded[above], above[above], weight * weight
        lowest = self.down(worst, np.minimum)
        rows = [mean[leaves], mean[self.elements], faded[leaves], lowest[leaves], self.down(best, np.maximum)[leaves]]
        rows += [values[ancestor] for ancestor in self.ancestors[:4] for values in (worst, faded)]
        around = self.down(bits, np.bitwise_or)[leaves] >> _BITS & 1
        return [*rows, *around, *((around[[4, 5, 13, 16, 17]] * self.sizes).sum(axis=1) / self.held[0])]

    def _headed(self, vocabulary: Vocabulary) -> list[Array]:
        scores, sections, places = np.zeros((self.count, 2)), self._sections, np.arange(self.count)
        for place in self.headings:
            scores[place] = vocabulary.of_heading(self.texts[place])
        holder = self.ancestors[0][sections]
        rows = [*scores[sections].T, np.minimum.accumulate(scores[:, 1] * (places > self._head)), places - sections]
        rows += [self.ranks[sections], self.link_share[sections], self.elements < self.ends[holder]]
        return [*rows, self.section_sum(self.prose), self.section_sum(self.linked) / self.section_sum(self.sizes)]

    def _around(self) -> list[Array]:
        total, all_prose = self.held[0], self.prose.sum() + 1
        linked, prose, count = self.within(self.linked), self.within(self.prose), self.within(np.ones(self.count))
        head = self.elements[self._head]
        rows = []
        for ancestor in self.ancestors:
            held = self.held[ancestor]
            rows += [held / total, linked[ancestor] / held, prose[ancestor] / all_prose, held / count[ancestor]]
        holds_head = (np.arange(len(self.parents)) <= head) & (self.ends > head)
        shared = self.down(holds_head * np.arange(len(self.parents)), np.maximum)[self.elements]
        rows += [self.held[shared] / total, prose[shared] / all_prose, linked[shared] / self.held[shared]]
        twins = self.parents * len(self.parents) + self._paths
        order = np.sort(twins)
        # Siblings of one kind that are more than a line: cards, or posts.
        alike = (order.searchsorted(twins, "right") - order.searchsorted(twins)) * (count > 1)
        item = self.down((alike > 2) * np.arange(len(self.parents)), np.maximum)[self.elements]
        rows += [
            alike[item],
            self.held[item] * (item > 0),
            linked[item] / self.held[item],
            self.sizes / self.held[item],
        ]
        size, members = self.group_sum(self.sizes), self.group_sum(np.ones(self.count))
        rows += [members, size / members, size / total, self.group_sum(self.linked) / size]
        return [
            *rows,
            self.group_sum(self.prose) / all_prose,
            self.down(np.minimum(np.arange(len(alike)), 1), np.add)[self.elements],
        ]

    def _of_page(self) -> list[Any]:
        total, prose, places = self.held[0], self.prose.cumsum(), np.arange(self.count)
        rows = [self.before / total, places / self.count, (prose - self.prose) / (prose[-1] + 1), prose[-1] - prose]
        rows += [places - self._head, self.before - self.before[self._head], self.sizes / total]
        kind = 1 if "article" in self._kind else 2 if "product" in self._kind else 0
        strongest = self.group_sum(self.prose).max() / (prose[-1] + 1)
        return [*rows, total, prose[-1] / total, self.linked.sum() / total, kind, strongest, self._kinds[6].sum()]

    def second(self, chances: Array) -> Array:
        """More rows, from what a first model has made of the other blocks. `chances` are in thousandths."""
        mass, sizes = chances * self.sizes, self.sizes
        total, within, so_far = mass.sum() + 1, self.within(mass), mass.cumsum()
        rows = [
            chances,
            *(_shifted(chances, step) for step in (1, -1, 2, -2)),
            total,
            total / self.held[0],
            chances.max(),
        ]
        for start, end in ((-4, 0), (1, 5), (-15, 0), (1, 16)):
            rows.append(_window(mass, start, end) / (_window(sizes, start, end) + 1))
        for ancestor in self.ancestors:
            rows += [(within[ancestor] - mass) / (self.held[ancestor] - sizes + 1), within[ancestor] / total]
        rows += [self.group_sum(mass) / self.group_sum(sizes), self.group_sum(mass) / total]
        rows += [(so_far - mass) / total, (total - so_far) / total, np.maximum.accumulate(chances)]
        rows += [np.maximum.accumulate(chances[::-1])[::-1]]
        best = int(np.argmax(within - 450 * self.held))  # the element that would do best as a whole
        return _stacked(
            [*rows, (self.elements >= best) & (self.elements < self.ends[best]), within[best] / total], self.count
        )


def _columns(rows: Iterable[tuple[int, ...]], width: int) -> Array:
    return np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, width).T


def _stacked(rows: Sequence[Any], count: int) -> Array:
    matrix = np.empty((len(rows), count), np.float32)
    for place, row in enumerate(rows):
        matrix[place] = row
    return matrix


def _shifted(values: Array, step: int) -> Array:
    moved = np.full(len(values), -1, values.dtype)
    if step > 0:
        moved[step:] = values[:-step]
    else:
        moved[:step] = values[-step:]
    return moved


def _window(values: Array, start: int, end: int) -> Array:
    """For each place, the sum of the values from `start` up to `end` places away."""
    sums, places = np.concatenate(([0], values.cumsum())), np.arange(len(values))
    return sums.take(places + end, mode="clip") - sums.take(places + start, mode="clip")
