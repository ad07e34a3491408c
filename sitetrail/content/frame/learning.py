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
_MOST_VERDICTS = 8  # of one slot
_MOST_SLOTS = 1000
_USUAL = 0.75  # the share of its samples that must look like frame, for a slot to be that

CONTENT = Verdict(is_content=True)


def verdict_on(frame: Frame, sample: Sample) -> Verdict | None:
    """The first verdict that a sample fits. None if that is yet to be learned."""
    verdicts = frame.slots.get(sample.slot)
    if verdicts is None:
        has_room = len(frame.slots) < _MOST_SLOTS
        return None if has_room and not frame.is_final else CONTENT
    for verdict in verdicts:
        if _fits(sample, verdict):
            return verdict
    return CONTENT if frame.is_final or len(verdicts) >= _MOST_VERDICTS else None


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
        return 2 * repeated_size(sample, repeats) >= size_of(sample) > 0
    if verdict.is_content or not repeats:
        return True
    return repeated_size(sample, repeats) > 0 and says_little_of_its_own(sample, repeats)


def _judge(samples: Collection[Sample], needed: int) -> Verdict:
    repeats = repeated([*sample.plain, *sample.links] for sample in samples)
    verdict = Verdict(sorted(repeats), is_rare=len(samples) < needed)
    if all(sample.slot == TEMPLATE for sample in samples):
        return verdict
    like_frame = sum(says_little_of_its_own(sample, repeats) for sample in samples)
    return verdict if like_frame >= _USUAL * len(samples) else CONTENT


class Learner:
    def __init__(self, known: Frame) -> None:
        # A slot that has used up its verdicts, over many redesigns, starts afresh.
        usable = {slot: list(verdicts) for slot, verdicts in known.slots.items() if 0 < len(verdicts) < _MOST_VERDICTS}
        self.frame = Frame(usable)
        self._waiting: defaultdict[str, dict[int, Sample]] = defaultdict(dict)  # by slot, and by the page's digest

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
                has_changed |= len(self.frame.slots) == _MOST_SLOTS
            waiting = self._waiting[sample.slot]
            waiting.setdefault(page.digest, sample)  # copies of a page would make all of it look repeated
            if len(waiting) >= SAMPLES:
                self._waiting[sample.slot] = _add_verdict(self.frame.slots[sample.slot], waiting, ENOUGH_PAGES)
                has_changed = True
        return has_changed

    def conclusion(self) -> Frame:
        """The frame as it is if no more pages come. Learning can go on after this."""
        slots = {slot: list(verdicts) for slot, verdicts in self.frame.slots.items()}
        is_small_site = not slots.get(TEMPLATE)
        needed = pages_needed(len(self._waiting[TEMPLATE])) if is_small_site else ENOUGH_PAGES
        for slot, samples in self._waiting.items():
            waiting = samples
            while len(waiting) >= FEWEST_PAGES and len(slots[slot]) < _MOST_VERDICTS:
                waiting = _add_verdict(slots[slot], waiting, needed)
        return Frame({slot: verdicts for slot, verdicts in slots.items() if verdicts}, is_final=True)


def _add_verdict(verdicts: list[Verdict], samples: dict[int, Sample], needed: int) -> dict[int, Sample]:
    """Returns the samples that do not fit the new verdict, and so count toward the next."""
    verdict = _judge(samples.values(), needed)
    verdicts.append(verdict)
    misfits = {digest: sample for digest, sample in samples.items() if not _fits(sample, verdict)}
    return misfits if len(misfits) < len(samples) else {}
