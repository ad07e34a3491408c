"""Learns what each slot of a site's pages holds: the site's frame, or each page's own content.

A slot is a place that pages have in common, such as "the div.footer below the body". The first twelve pages that have
a slot are its samples, in queue order. Then it gets its verdict, for good: the lines that those pages share, and
whether most of them have text of their own there.

A later page may not fit that verdict, because it has another template, or because the footer has been rewritten. It
then is a sample for the slot's next verdict. If div.footer says "© 2031 Kiln Ltd" on the first twelve pages:

    page 13   "© 2031 Kiln Ltd"            fits the first verdict, and is frame
    page 14   "The shop is run by Clay"    does not fit, and waits for eleven more of its kind, or for the crawl's end
"""

from collections import defaultdict
from collections.abc import Collection

from sitetrail.detect.repeats import ENOUGH_PAGES, FEWEST_PAGES, pages_needed, repeated
from sitetrail.model.frame import TEMPLATE, Frame, PendingPage, Sample, Verdict

SAMPLES = 12
FEW_WORDS = 100  # characters. The frame may say so much about a page: its date, or the title of the next
_MOST_VERDICTS = 32  # of one slot
_MOST_FAILURES = 3  # of those, verdicts that no page fits
_MOST_SLOTS = 1000
_USUAL = 0.75  # the share of its samples that must look like frame, for a slot to be that

CONTENT = Verdict(is_content=True)  # for what has too few others like it
_Samples = dict[int, Sample]  # of one slot, by the digest of their page


def verdict_on(frame: Frame, sample: Sample) -> Verdict | None:
    """The first verdict that a sample fits. None if that is yet to be learned."""
    verdicts = frame.slots.get(sample.slot)
    if verdicts is None:
        has_room = len(frame.slots) < _MOST_SLOTS
        return None if has_room and not frame.is_final else CONTENT
    for verdict in verdicts:
        if verdict.pages and _fits(sample, verdict):
            return verdict
    # If no three of the first twelve pages look alike, this is a collection of pages from many sites.
    has_no_template = sample.slot == TEMPLATE and bool(verdicts) and not verdicts[0].pages
    return CONTENT if frame.is_final or has_no_template or _is_used_up(verdicts) else None


def holds_content(frame: Frame, slot: str) -> bool:
    """Whether the verdict is known to be "content" whatever the sample, which then need not be taken."""
    verdicts = frame.slots.get(slot)
    return bool(verdicts and verdicts[0].is_content)


def own_size(sample: Sample, repeats: Collection[int]) -> int:
    """The characters that are neither in a link nor repeated."""
    return sum(size for line, size in sample.plain.items() if line not in repeats)


def repeated_size(sample: Sample, repeats: Collection[int]) -> int:
    return sum(size for line, size in (sample.plain | sample.links).items() if line in repeats)


def size_of(sample: Sample) -> int:
    return sum((sample.plain | sample.links).values())


def says_little_of_its_own(sample: Sample, repeats: Collection[int]) -> bool:
    own, size = own_size(sample, repeats), size_of(sample)
    return 2 * own <= size and own <= max(FEW_WORDS, size // 5)


def _fits(sample: Sample, verdict: Verdict) -> bool:
    repeats = set(verdict.repeats)
    if sample.slot == TEMPLATE:
        return 2 * repeated_size(sample, repeats) >= size_of(sample)
    if verdict.is_content or not repeats:  # with no repeats, the slot holds links that differ from page to page
        return True
    return repeated_size(sample, repeats) > 0 and says_little_of_its_own(sample, repeats)


def _is_used_up(verdicts: list[Verdict]) -> bool:
    """Pages that have nothing in common must not be kept pending without end."""
    failures = sum(not verdict.pages for verdict in verdicts)
    return failures >= _MOST_FAILURES or len(verdicts) >= _MOST_VERDICTS


class Learner:
    def __init__(self, known: Frame) -> None:
        self.frame = Frame()
        for slot, verdicts in known.slots.items():
            useful = [verdict for verdict in verdicts if verdict.pages]
            if useful and not _is_used_up(useful):  # else it has seen many redesigns, and starts afresh
                self.frame.slots[slot] = useful
        self._waiting: defaultdict[str, _Samples] = defaultdict(dict)

    def learn(self, page: PendingPage) -> bool:
        """Take the samples of the next page in queue order. Returns whether the frame has changed."""
        has_changed = False
        for sample in page.samples:
            verdict = verdict_on(self.frame, sample)
            if sample.slot == TEMPLATE and verdict is CONTENT:  # the page has no others like it
                break
            if verdict is not None:
                continue
            if sample.slot not in self.frame.slots:
                self.frame.slots[sample.slot] = []
                if len(self.frame.slots) == _MOST_SLOTS:  # from now on, a new slot is content
                    has_changed = True
            waiting = self._waiting[sample.slot]
            waiting.setdefault(page.digest, sample)  # copies of a page would make all of it look repeated
            if len(waiting) >= SAMPLES:
                self._waiting[sample.slot] = _add_verdict(self.frame.slots[sample.slot], waiting, is_rare=False)
                has_changed = True
        return has_changed

    def most_samples_waiting(self) -> int:
        """Of the slot that is nearest to its next verdict."""
        return max(map(len, self._waiting.values()), default=0)

    def conclusion(self) -> Frame:
        """The frame as it is if no more pages come. Learning can go on after this."""
        slots = {slot: list(verdicts) for slot, verdicts in self.frame.slots.items()}
        pages = sum(verdict.pages for verdict in slots.get(TEMPLATE, ())) + len(self._waiting[TEMPLATE])
        many = ENOUGH_PAGES if pages >= SAMPLES else pages_needed(pages)
        for slot, samples in self._waiting.items():
            waiting = samples
            while len(waiting) >= FEWEST_PAGES and not _is_used_up(slots[slot]):
                waiting = _add_verdict(slots[slot], waiting, is_rare=len(waiting) < many)
        return Frame({slot: verdicts for slot, verdicts in slots.items() if verdicts}, is_final=True)


def _add_verdict(verdicts: list[Verdict], samples: _Samples, *, is_rare: bool) -> _Samples:
    """Returns the samples that do not fit the new verdict, and so count toward the next."""
    repeats = repeated([*sample.plain, *sample.links] for sample in samples.values())
    like_frame = sum(sample.slot == TEMPLATE or says_little_of_its_own(sample, repeats) for sample in samples.values())
    if like_frame >= _USUAL * len(samples):
        verdict = Verdict(sorted(repeats), is_rare=is_rare)
    else:
        verdict = Verdict(is_content=True)
    misfits = {digest: sample for digest, sample in samples.items() if not _fits(sample, verdict)}
    verdict.pages = len(samples) - len(misfits)
    verdicts.append(verdict)
    return misfits if verdict.pages else {}
