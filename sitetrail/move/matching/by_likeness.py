"""Guesses the successors of pages from what they say, and those of files from their names."""

from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from tempfile import TemporaryFile

from msgspec.structs import replace

from sitetrail.audit.site import SiteUrl
from sitetrail.domain import target, without_query
from sitetrail.move.matching.choice import CandidateScores, Pages
from sitetrail.move.matching.likeness import candidates
from sitetrail.move.matching.profiles import Profile, bare_path, profiles
from sitetrail.move.matching.proposal import Proposal
from sitetrail.move.matching.sites import NewSide, Side, grouped
from sitetrail.move.matching.vectors import TermNumbers
from sitetrail.move.rows import Match

Described = Iterable[tuple[SiteUrl, Profile]]
Proposals = dict[int, Proposal]  # by the number of an old URL


class ByLikeness:
    def __init__(self, old: Side, new: NewSide, settled: Proposals) -> None:
        """What is `settled` gets no guess, but is compared too: it shows which words are common."""
        self._old, self._new, self._settled = old, new, settled

    def proposals(self, originals: list[SiteUrl]) -> Proposals:
        """A document that was read is compared both ways, since the other site's may not have been read."""
        found = self._of_pages([address for address in originals if address.page])
        new_files = grouped(filter(_is_file, self._new.targets), _file_kind)
        for kind, old_files in grouped(filter(_is_file, originals), _file_kind).items():
            for number, by_name in self._of_files(old_files, new_files.get(kind, [])).items():
                by_text = found.get(number)
                if by_text is None or _trust(by_name) > _trust(by_text):
                    found[number] = by_name
        return found

    def _of_pages(self, pages: list[SiteUrl]) -> Proposals:
        if all(page.number in self._settled for page in pages):
            return {}
        distinct: dict[tuple[str, str], SiteUrl] = {}  # /a and /a.html with one text are one candidate
        for address in self._new.targets:
            if address.page:
                distinct.setdefault((bare_path(address.url), address.page.digest), address)
        old, new = profiles(self._old.site.crawl, pages), profiles(self._new.site.crawl, list(distinct.values()))
        return self._compare(old, new, max(len(pages), len(distinct)))

    def _of_files(self, old: list[SiteUrl], new: list[SiteUrl]) -> Proposals:
        """Only a name that is unique on both sites is sure."""
        if all(file.number in self._settled for file in old):
            return {}
        old_names, new_names = grouped(old, _file_name), grouped(new, _file_name)
        found = self._compare(_by_name(old), _by_name(new), max(len(old), len(new)))
        for number, proposal in found.items():
            name = _file_name(self._old.site.addresses[number])
            if len(old_names[name]) == 1 and len(new_names.get(name, ())) == 1:
                found[number] = Proposal(Match.SURE, "same file name", new_names[name][0])
            elif proposal.target:
                found[number] = replace(proposal, match=Match.REVIEW)
            else:
                found[number] = Proposal(Match.NONE, "no file has a name like it")
        return found

    def _compare(self, old: Described, new: Described, size: int) -> Proposals:
        old_pages, new_pages = _Compared(self._old), _Compared(self._new)
        sources, targets = old_pages.addresses, new_pages.addresses
        with TemporaryFile() as old_file, TemporaryFile() as new_file:
            vocabulary = TermNumbers(size)
            old_vectors = vocabulary.vectors(old_pages.noting(old), old_file)
            new_vectors = vocabulary.vectors(new_pages.noting(new), new_file)
            del vocabulary  # its memory serves the index
            wanted = {place for place, address in enumerate(sources) if address.number not in self._settled}
            found = candidates(old_vectors, new_vectors, wanted)
        choice = CandidateScores(found, old_pages.pages(), new_pages.pages(), self._known(sources, targets))
        proposals = {}
        for place in sorted(wanted):
            guess = choice.guess(place)
            best = targets[guess.pages[0]] if guess.pages else None
            alternatives = [self._new.live_url(targets[page]) for page in guess.pages[1:]]
            proposals[sources[place].number] = Proposal(guess.match, guess.why, best, alternatives)
        return proposals

    def _known(self, sources: list[SiteUrl], targets: list[SiteUrl]) -> dict[int, int]:
        """The successors that are settled, by their places in these lists."""
        places = {address.number: place for place, address in enumerate(targets)}
        known = {}
        for place, address in enumerate(sources):
            proposal = self._settled.get(address.number)
            if proposal and proposal.target and proposal.target.number in places:
                known[place] = places[proposal.target.number]
        return known


class _Compared:
    """The pages of one site that are compared. It notes what is needed of their profiles as those stream by."""

    def __init__(self, side: Side) -> None:
        self._side = side
        self.addresses: list[SiteUrl] = []
        self._lengths: list[int] = []

    def noting(self, described: Described) -> Iterator[Profile]:
        for address, profile in described:
            self.addresses.append(address)
            self._lengths.append(len(profile.text))
            yield profile

    def pages(self) -> Pages:
        return Pages(
            paths=[bare_path(address.url) for address in self.addresses],
            lengths=self._lengths,
            is_document=[bool(address.page and address.page.is_document) for address in self.addresses],
            home=next((place for place, address in enumerate(self.addresses) if address is self._side.home), None),
        )


def _trust(proposal: Proposal) -> int:
    return (Match.NONE, Match.REVIEW, Match.SURE).index(proposal.match)


def _is_file(address: SiteUrl) -> bool:
    return address.page is None or address.page.is_document


def _by_name(files: list[SiteUrl]) -> Described:
    for file in files:
        yield file, Profile(_file_path(file).removesuffix(PurePosixPath(_file_name(file)).suffix))


def _file_kind(file: SiteUrl) -> str:
    """An image may have been saved in another format."""
    suffix = PurePosixPath(without_query(target(file.url))).suffix.lower()
    return "image" if file.entry.media_type.startswith("image/") else suffix


def _file_path(file: SiteUrl) -> str:
    """After a file's name, a query is a version. After a script's, it says which file."""
    whole = bare_path(file.url)
    path = without_query(whole)
    return path if PurePosixPath(path).suffix else whole


def _file_name(file: SiteUrl) -> str:
    return _file_path(file).rpartition("/")[2]
