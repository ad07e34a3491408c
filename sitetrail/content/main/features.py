"""The numbers by which the model judges each block: about the block, its ancestors, its neighbours and its page.

The weights list these names in their order, and hold only for these values: train again after any change here.
Only sums of whole numbers and single IEEE operations are used, so that every machine gets the same values.
"""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, repeat
from typing import Any

import numpy as np

from sitetrail.content.frame.names import words_of
from sitetrail.content.main.layout import TAG_RANK, Array, Layout

Features = dict[str, Any]  # by name, a value for each block, or one for the whole page

_LEADING_WORDS = 8
# What a block may stand in, and the words of an element's name that say so.
_SURROUNDINGS = {
    "nav": "<nav> navigation",
    "header": "<header> banner",
    "footer": "<footer> contentinfo footer",
    "aside": "<aside> complementary sidebar",
    "main": "<main> main",
    "article": "<article>",
    "form": "<form>",
    "list": "<li>",
    "table": "<table>",
    "figure": "<figure>",
    "quotation": "<blockquote>",
    "control": "<button> <label> <select>",
    "dialog": "ariahidden dialog modal",
    "comment": "comment comments",
    "review": "review reviews",
    "related": "related",
    "post": "post message answer",
    "product": "product",
}
_BIT_OF_WORD = {word: 1 << bit for bit, words in enumerate(_SURROUNDINGS.values()) for word in words.split()}
# The last bytes of the Chinese full stop and comma count too.
_KINDS_OF_BYTE = {
    "spaces": b" ",
    "stops": b".!?\x82",
    "commas": b",;\x8c",
    "digits": b"0123456789",
    "capitals": bytes(range(ord("A"), ord("Z") + 1)),
    "separators": b":|/()-",
    "price signs": b"$%",
    "east asian": bytes(range(0xE3, 0xEE)),
}
_IS_OF_KIND = np.array([[byte in kind for byte in range(256)] for kind in _KINDS_OF_BYTE.values()], np.uint8)
_BREAK_EVEN = 450  # the chance, in thousandths, from which a block adds to an element


def leading_words(text: str) -> list[str]:
    return text[:80].lower().split(maxsplit=_LEADING_WORDS)[:_LEADING_WORDS]


class Vocabulary:
    """How much each word of an element's name, a text's start or a heading speaks for main content."""

    def __init__(self, names: dict[str, int], texts: dict[str, int], headings: dict[str, int]) -> None:
        self.names, self.texts, self.headings = names, texts, headings
        self.of_name = lru_cache(8192)(self._of_name)

    def _of_name(self, name: str) -> tuple[int, int, int, int]:
        """The worst, best and mean score, and a bit for each of the surroundings that it names."""
        scores, bits = [], 0
        for word in words_of(name):
            if word in self.names:
                scores.append(self.names[word])
            if word in _BIT_OF_WORD:
                bits |= _BIT_OF_WORD[word]
        if not scores:
            return 0, 0, 0, bits
        return min(scores), max(scores), sum(scores) // len(scores), bits

    def of_text(self, text: str) -> tuple[int, int]:
        """The worst score, and the sum."""
        scores = [self.texts.get(word, 0) for word in leading_words(text)] or [0]
        return min(scores), sum(scores)

    def of_heading(self, text: str) -> tuple[int, int]:
        """The worst score, and the mean."""
        scores = list(map(self.headings.get, leading_words(text), repeat(0))) or [0]
        return min(scores), sum(scores) // len(scores)


def first_features(page: Layout, vocabulary: Vocabulary) -> Features:
    title = page.title.lower()
    is_in_title = np.array([len(text) > 8 and text[:40].lower() in title for text in page.texts])
    is_prominent = is_in_title & (page.link_share < 1) & (page.ranks <= TAG_RANK["h1"])
    head = int(np.argmax(2 * (page.ranks == TAG_RANK["h1"]) + 3 * is_prominent + is_in_title))  # the title's block
    counts = np.add.reduceat(_IS_OF_KIND.take(page.data, axis=1), page.before, axis=1, dtype=np.int32)
    bytes_by_kind = dict(zip(_KINDS_OF_BYTE, counts, strict=True))
    return {
        **_of_text(page, vocabulary, is_in_title, bytes_by_kind),
        **_of_names(page, vocabulary),
        **_of_section(page, vocabulary, head),
        **_of_ancestors(page, head),
        **_of_kin(page),
        **_of_page(page, head),
        "page: price signs": bytes_by_kind["price signs"].sum(),
    }


def _of_text(page: Layout, vocabulary: Vocabulary, is_in_title: Array, bytes_by_kind: dict[str, Array]) -> Features:
    copies = Counter(page.texts)
    first_copy = {text: place for place, text in reversed(list(enumerate(page.texts)))}
    worst_word, words = _columns(map(vocabulary.of_text, page.texts), 2)
    features = {
        "size": page.sizes,
        "link share": page.link_share,
        "runs": page.runs,
        "tag": page.ranks,
        "worst word": worst_word,
        "words": words,
        "in title": is_in_title,
        "in description": np.array([len(text) > 30 and text[:30] in page.description for text in page.texts]),
        "last byte": page.data[page.before + page.sizes - 2],
        **{f"share of {kind}": count / page.sizes for kind, count in bytes_by_kind.items()},
        "stops": bytes_by_kind["stops"],
        "copies": np.array([copies[text] for text in page.texts]),
        "is a copy": np.array([first_copy[text] for text in page.texts]) < np.arange(page.count),
    }
    for name in ("size", "link share", "tag", "words"):
        features[f"previous: {name}"] = _shifted(features[name], 1)
        features[f"next: {name}"] = _shifted(features[name], -1)
    for name, values in (("prose", page.prose), ("links", page.linked)):
        features[f"five before: {name}"] = _window(values, -5, 0)
        features[f"five after: {name}"] = _window(values, 1, 6)
    return features


def _of_names(page: Layout, vocabulary: Vocabulary) -> Features:
    worst, best, mean, bits = _columns(map(vocabulary.of_name, page.names), 4)
    is_part = page.held * 10 < page.held[0] * 9  # what holds the whole page names no part of it
    worst, best, bits = worst * is_part, best * is_part, bits * is_part
    # An element's score, plus those of its ancestors, each of which counts three quarters of the one below it.
    inherited, above, weight = mean.astype(np.float64), page.parents, 0.75
    for _ in range(4):
        inherited = inherited + weight * inherited[above]
        above, weight = above[above], weight * weight
    features = {
        "name of its longest run": mean[page.leaves],
        "name": mean[page.elements],
        "inherited name": inherited[page.leaves],
        "worst name above": page.down(worst, np.minimum)[page.leaves],
        "best name above": page.down(best, np.maximum)[page.leaves],
    }
    for level, ancestor in enumerate(page.ancestors[:4], 1):
        features[f"ancestor {level}: worst name"] = worst[ancestor]
        features[f"ancestor {level}: inherited name"] = inherited[ancestor]
    around = page.down(bits, np.bitwise_or)[page.leaves]
    for bit, name in enumerate(_SURROUNDINGS):
        features[f"in {name}"] = around >> bit & 1
    for name in ("main", "article", "comment", "post", "product"):
        features[f"page: share in {name}"] = (features[f"in {name}"] * page.sizes).sum() / page.held[0]
    return features


def _of_section(page: Layout, vocabulary: Vocabulary, head: int) -> Features:
    scores, places, heading = np.zeros((page.count, 2)), np.arange(page.count), page.sections
    for place in page.headings:
        scores[place] = vocabulary.of_heading(page.texts[place])
    worst, mean = scores.T
    return {
        "heading: worst word": worst[heading],
        "heading: words": mean[heading],
        "worst heading since the title": np.minimum.accumulate(mean * (places > head)),
        "heading: distance": places - heading,
        "heading: tag": page.ranks[heading],
        "heading: link share": page.link_share[heading],
        "heading: in its parent": page.elements < page.ends[page.ancestors[0][heading]],
        "section: prose": page.section_sum(page.prose),
        "section: link share": page.section_sum(page.linked) / page.section_sum(page.sizes),
    }


def _of_ancestors(page: Layout, head: int) -> Features:
    total, all_prose = page.held[0], page.prose.sum() + 1
    linked, prose, blocks = page.within(page.linked), page.within(page.prose), page.within(np.ones(page.count))
    features = {}
    for level, ancestor in enumerate(page.ancestors, 1):
        held = page.held[ancestor]
        features[f"ancestor {level}: share of text"] = held / total
        features[f"ancestor {level}: link share"] = linked[ancestor] / held
        features[f"ancestor {level}: share of prose"] = prose[ancestor] / all_prose
        features[f"ancestor {level}: mean size"] = held / blocks[ancestor]
    title = page.elements[head]
    shared = page.innermost((np.arange(len(page.parents)) <= title) & (page.ends > title))
    features["ancestor with the title: share of text"] = page.held[shared] / total
    features["ancestor with the title: share of prose"] = prose[shared] / all_prose
    features["ancestor with the title: link share"] = linked[shared] / page.held[shared]
    return features


def _of_kin(page: Layout) -> Features:
    """An item is one of several siblings of one kind that are more than a line, such as cards or posts."""
    kinds = page.parents * len(page.parents) + page.paths
    in_order = np.sort(kinds)
    has_blocks = page.within(np.ones(page.count)) > 1
    siblings = (in_order.searchsorted(kinds, "right") - in_order.searchsorted(kinds)) * has_blocks
    item = page.innermost(siblings > 2)
    size, members = page.group_sum(page.sizes), page.group_sum(np.ones(page.count))
    return {
        "item: siblings": siblings[item],
        "item: size": page.held[item] * (item > 0),
        "item: link share": page.within(page.linked)[item] / page.held[item],
        "share of its item": page.sizes / page.held[item],
        "same path: blocks": members,
        "same path: mean size": size / members,
        "same path: share of text": size / page.held[0],
        "same path: link share": page.group_sum(page.linked) / size,
        "same path: share of prose": page.group_sum(page.prose) / (page.prose.sum() + 1),
        "depth": page.down(np.minimum(np.arange(len(page.parents)), 1), np.add)[page.elements],
    }


def _of_page(page: Layout, head: int) -> Features:
    total, places, prose_so_far = page.held[0], np.arange(page.count), page.prose.cumsum()
    all_prose = prose_so_far[-1]
    kinds = (number for number, word in enumerate(("article", "product"), 1) if word in page.open_graph_type)
    return {
        "share of text before": page.before / total,
        "share of blocks before": places / page.count,
        "share of prose before": (prose_so_far - page.prose) / (all_prose + 1),
        "prose after": all_prose - prose_so_far,
        "blocks since the title": places - head,
        "text since the title": page.before - page.before[head],
        "share of text": page.sizes / total,
        "page: size": total,
        "page: share of prose": all_prose / total,
        "page: link share": page.linked.sum() / total,
        "page: declared kind": next(kinds, 0),
        "page: share of prose on one path": page.group_sum(page.prose).max() / (all_prose + 1),
    }


def second_features(page: Layout, chances: Array) -> Features:
    """From what a first model has made of the blocks. A block's mass is its size times its chance, in thousandths."""
    sizes, mass = page.sizes, chances * page.sizes
    total, within, so_far = mass.sum() + 1, page.within(mass), mass.cumsum()
    features = {"chance": chances}
    for step in (1, -1, 2, -2):
        features[f"chance at {-step:+}"] = _shifted(chances, step)
    features["page: mass"] = total
    features["page: mean chance"] = total / page.held[0]
    features["page: best chance"] = chances.max()
    for start, end in ((-4, 0), (1, 5), (-15, 0), (1, 16)):
        features[f"chance from {start:+} to {end - 1:+}"] = _window(mass, start, end) / (_window(sizes, start, end) + 1)
    for level, ancestor in enumerate(page.ancestors, 1):
        others = page.held[ancestor] - sizes + 1
        features[f"ancestor {level}: chance of the others"] = (within[ancestor] - mass) / others
        features[f"ancestor {level}: share of mass"] = within[ancestor] / total
    best = int(np.argmax(within - _BREAK_EVEN * page.held))  # the element that would do best as a whole
    return features | {
        "same path: chance": page.group_sum(mass) / page.group_sum(sizes),
        "same path: share of mass": page.group_sum(mass) / total,
        "share of mass before": (so_far - mass) / total,
        "share of mass after": (total - so_far) / total,
        "best chance before": np.maximum.accumulate(chances),
        "best chance after": np.maximum.accumulate(chances[::-1])[::-1],
        "in the best element": page.blocks_in(best),
        "best element: share of mass": within[best] / total,
    }


def as_matrix(features: Features, page: Layout) -> Array:
    """A row for each feature, and a column for each block."""
    matrix = np.empty((len(features), page.count), np.float32)
    for row, values in enumerate(features.values()):
        matrix[row] = values
    return matrix


def _columns(rows: Iterable[tuple[int, ...]], width: int) -> Array:
    return np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, width).T


def _shifted(values: Array, step: int) -> Array:
    """For each block, the value of the one so many steps before it, or -1."""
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
