"""Judges a link by its text, and by the other links of its page.

A command looks like a button: a short text, repeated for each thing in a list. Content has a title of its own. So
/todos/7/archive and /todos/8/archive are one command for two things, while /shop/12/lock beside /shop/13/kettle is a
product. A link that looks like a button and has no known verb is requested, but `bounces.py` watches what it answers.
"""

from collections import Counter, defaultdict
from enum import Enum, auto
from functools import cached_property

from sitetrail.detect.links.actions import Effect, ambiguous_verbs, effect_of, is_unexplained_token
from sitetrail.detect.links.addresses import (
    DATE,
    ParsedUrl,
    command_shape,
    is_command_key,
    is_plain_file_path,
    is_year,
    parse,
)
from sitetrail.detect.links.words import COMMANDS, FORMS, READING, has_word, is_plural, joined, word_set, words_of

_MOST_WORDS_ON_A_BUTTON = 3
_INVITATIONS_TO_READ = word_set("view show see browse details next previous prev older newer more page")
_USUALLY_PAGES = word_set("archive start install upgrade update release run deploy")
_EMPTY_LABELS = word_set("link here clickhere go")


class LinkVerdict(Enum):
    ORDINARY = auto()
    CONTENT = auto()  # its address is in doubt, and its page shows that it only reads
    BUTTON = auto()  # nothing says that it acts, but it has the form of a command
    MAY_ACT = auto()  # this link is not followed, but another to the same address may be
    ACTS = auto()


def needs_its_page(url: str, *, logged_in: bool) -> bool:
    """False for most addresses: with no id, query or command in them, no text could make them act."""
    if is_plain_file_path(url):
        return False
    address = parse(url)
    if address.parameters:
        return True
    if address.is_file or address.extension == "html":
        return effect_of(url, logged_in=logged_in) is Effect.IN_DOUBT
    if address.has_id or address.word_after_name:
        return True
    return any(has_word(COMMANDS, segment) for segment in address.segments[-2:])


class PageLinks:
    def __init__(self, page_url: str, labels: dict[str, str], *, logged_in: bool) -> None:
        """`labels` has the text of each link of the page, by URL."""
        self._page_url, self._labels, self._logged_in = page_url, labels, logged_in
        self._ambiguous_verbs = ambiguous_verbs(logged_in=logged_in)

    def verdict(self, url: str) -> LinkVerdict:
        address, label = parse(url), self._label(url)
        effect = effect_of(url, logged_in=self._logged_in)
        if effect is Effect.ACTS:  # the policy refuses it by its address
            return LinkVerdict.ORDINARY
        if effect is Effect.IN_DOUBT:
            return LinkVerdict.CONTENT if self._shows_content(url, address, label) else LinkVerdict.MAY_ACT
        if address.is_file or address.is_about(joined(label)):
            return LinkVerdict.ORDINARY
        if self._is_command_for_many(url, address, label):
            return LinkVerdict.ACTS
        if self._label_names_its_verb(address, label):
            return LinkVerdict.MAY_ACT
        return LinkVerdict.BUTTON if self._looks_like_button(url, address, label) else LinkVerdict.ORDINARY

    def _label(self, url: str) -> str:
        """Empty where the text says nothing, or only repeats the address."""
        label = " ".join(self._labels.get(url, "").split())
        return "" if "/" in label or joined(label) in _EMPTY_LABELS else label

    # What speaks for a link

    def _shows_content(self, url: str, address: ParsedUrl, label: str) -> bool:
        words = words_of(label)
        if label.isdigit() or (words and words[0] in _INVITATIONS_TO_READ):  # "2", "Next", "View the archive"
            return True
        if self._logged_in and (token := _token_of(address)):
            return self._is_cursor(url, token) and not (words and self._is_verb(words[0]))
        if address.word_after_id and self._repeats(url):
            return False
        if address.word_after_id and self._stands_among_slugs(url):
            # A slug repeats its title, so /shop/7/lock is not called "Lock now".
            return not (len(words) == 2 and words[0] == address.word_after_id)
        if not words or self._is_verb(words[0]):
            return False
        if len(words) > _MOST_WORDS_ON_A_BUTTON:
            return True
        # ?action=artikel&id=7 is content if each link of that shape has a title of its own.
        has_command = any(is_command_key(key) for key, _ in address.parameters)
        return has_command and self._repeats(url) and not self._label_repeats(url)

    def _is_cursor(self, url: str, token: str) -> bool:
        """A list has one link to its next part and one back. A token against forgery is on a link for each thing."""
        if self._count_of_token[token] > 1 or self._count_of_shape[command_shape(url)] > 2:
            return False
        address = parse(url)
        if effect_of(url.partition("?")[0], logged_in=True) is not Effect.READS:
            return False
        names_nothing = len(address.parameters) == 1 and len(address.segments) <= 2
        return names_nothing or address.segments == parse(self._page_url).segments

    def _stands_among_slugs(self, url: str) -> bool:
        """Whether its id has no other address, and other ids in that place have mostly words of their own.

        A thing has one slug. So beside /orders/7 or /orders/7/items, the word of /orders/7/refund is none.
        """
        segments = parse(url).segments
        if len(self._words_after_ids[segments[:-1]]) > 1:
            return False
        slugs, verbs = self._slug_counts[segments[:-2]], self._verb_counts[segments[:-2]]
        return slugs > int(self._is_slug(url)) and slugs >= verbs

    def _is_slug(self, url: str) -> bool:
        word = joined(parse(url).word_after_id)
        return bool(word) and not (self._repeats(url) or self._is_verb(word) or _names_a_view(word))

    # What speaks against it

    def _is_command_for_many(self, url: str, address: ParsedUrl, label: str) -> bool:
        """As /todos/7/delete-item or "Delete" for /x.php?id=7 are, if the page has the same for other things."""
        if word := address.word_after_name:
            is_command = self._is_verb(word) and (self._logged_in or word not in _USUALLY_PAGES)
            return is_command and label == word.capitalize() and self._label_repeats(url)
        if address.is_in_manual and not address.has_id:
            return False
        if not (address.has_id or address.objects):
            return False
        words = words_of(address.word_after_id)
        if len(words) in (2, 3) and self._is_verb(words[0]) and not address.is_in_manual:
            return self._repeats(url) or (self._logged_in and self._stands_among_commands(url))
        names = [label, *address.segments[-2:]]  # "Delete this", or /delete-user/7
        return any(map(_starts_with_command, names)) and self._label_repeats(url)

    def _stands_among_commands(self, url: str) -> bool:
        """As /orders/7/send-invoice does beside /orders/7. But /forum/7 and /news/2024 have many slugs below them."""
        thing = parse(url).segments[:-1]
        if len(self._words_after_ids[thing]) < 2 or is_year(thing[-1]):
            return False
        return thing not in self._ids_with_titles

    def _label_names_its_verb(self, address: ParsedUrl, label: str) -> bool:
        """As "Archive" does for /archive/7, "Restart" for /services/web/restart, and "Clear cache" for /clear-cache."""
        words = words_of(label)
        if not words or len(words) > _MOST_WORDS_ON_A_BUTTON or "()" in label or DATE in address.segments:
            return False
        verb, parameters = words[0], [part for parameter in address.parameters for part in parameter]
        is_urged = self._logged_in and words[1:] == ["now"] and verb not in READING
        if is_urged and address.word_after_id in (verb, f"{verb}_now"):  # "Launch now", whatever the verb
            return True
        if not self._is_verb(verb):
            return False
        if len(words) == 1 and address.has_id and not {verb + "d", verb + "ed"}.isdisjoint(parameters):
            return True  # "Close" for ?id=7&status=closed. A filter would say "Closed"
        if not any(verb in words_of(name) for name in [*address.segments, *parameters]):
            return False
        if len(words_of(address.word_after_id)) > 1:  # a slug repeats its title
            return verb in COMMANDS and len(words) == 1
        if address.has_id:
            is_numbered = any(map(str.isdigit, label)) or any(map(is_year, [*address.segments, *parameters]))
            is_whole_name = verb in [*address.segments, *parameters]
            return not is_numbered and (len(words) == 1 or is_whole_name)
        if verb not in COMMANDS or address.is_in_manual:
            return False
        if self._logged_in:
            return len(words) <= 2
        # A manual writes the name of a function in lower case, and has its pages near the top.
        names_an_object = len(address.segments) > 2 or address.segments[-1:] != (verb,)  # /delete/bob, /delete-7
        return label == verb.capitalize() and names_an_object and verb in map(joined, address.segments[-2:])

    def _looks_like_button(self, url: str, address: ParsedUrl, label: str) -> bool:
        if word := address.word_after_name:
            return self._label_repeats(url) and not _names_a_view(word)
        if not (address.has_id or address.objects):
            return False
        words = words_of(label)
        if words and words[0] in READING:
            return False
        if word := address.word_after_id:
            if len(words_of(word)) > _MOST_WORDS_ON_A_BUTTON or _names_a_view(joined(word)):
                return False
            return self._repeats(url) or not self._stands_among_slugs(url)
        names = [*address.segments, *(key for key, _ in address.parameters if joined(key) != "start")]
        if any(self._is_verb(joined(name)) for name in names):
            return True
        if not label:  # an icon has no text at all
            is_icon = self._logged_in and bool(address.parameters) and not self._labels.get(url)
            return is_icon and self._label_repeats(url)
        if len(words) > _MOST_WORDS_ON_A_BUTTON or label.isdigit():
            return False
        is_named_in_address = not any(map(str.isdigit, label)) and joined(label) in map(joined, names)
        return is_named_in_address or self._label_repeats(url)

    def _is_verb(self, word: str) -> bool:
        return word in COMMANDS or word in self._ambiguous_verbs

    # The page's other links, counted on first use

    def _repeats(self, url: str) -> bool:
        return self._count_of_shape[command_shape(url)] > 1

    def _label_repeats(self, url: str) -> bool:
        """Whether another link has the same shape and the same text."""
        text = self._labels.get(url, "")
        return self._count_of_text[text] > 1 and self._count_of_button[command_shape(url), text] > 1

    @cached_property
    def _count_of_text(self) -> Counter[str]:
        return Counter(self._labels.values())

    @cached_property
    def _shapes(self) -> dict[str, str]:
        return {url: command_shape(url) for url in self._labels}

    @cached_property
    def _count_of_shape(self) -> Counter[str]:
        return Counter(self._shapes.values())

    @cached_property
    def _count_of_button(self) -> Counter[tuple[str, str]]:
        return Counter((shape, self._labels[url]) for url, shape in self._shapes.items())

    @cached_property
    def _count_of_token(self) -> Counter[str]:
        return Counter(_token_of(parse(url)) for url in self._labels)

    @cached_property
    def _words_after_ids(self) -> defaultdict[tuple[str, ...], set[str]]:
        """By the segments up to the id. An address that ends there has the empty word."""
        words: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
        for address in map(parse, [self._page_url, *self._labels]):
            if address.word_after_id:
                words[address.segments[:-1]].add(address.word_after_id)
            else:
                words[address.segments].add("")
        return words

    @cached_property
    def _slug_counts(self) -> Counter[tuple[str, ...]]:
        """By the segments before the id."""
        return Counter(parse(url).segments[:-2] for url in self._labels if self._is_slug(url))

    @cached_property
    def _verb_counts(self) -> Counter[tuple[str, ...]]:
        """By the segments before the id."""
        addresses = map(parse, self._labels)
        return Counter(address.segments[:-2] for address in addresses if self._is_verb(joined(address.word_after_id)))

    @cached_property
    def _ids_with_titles(self) -> set[tuple[str, ...]]:
        """Those that are followed by several words, the first of which is no verb."""
        titled = set()
        for address in map(parse, self._labels):
            words = words_of(address.word_after_id)
            if len(words) > 1 and not self._is_verb(words[0]):
                titled.add(address.segments[:-1])
        return titled


def _starts_with_command(name: str) -> bool:
    words = words_of(name)
    return bool(words) and (words[0] in COMMANDS or joined(name) in COMMANDS)


def _token_of(address: ParsedUrl) -> str:
    return next((value for key, value in address.parameters if is_unexplained_token(key, value)), "")


def _names_a_view(word: str) -> bool:
    return word in READING or word in FORMS or is_plural(word)
