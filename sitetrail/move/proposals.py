"""Proposes, for every URL that worked on an old site, where it should lead on the new one."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePosixPath

from msgspec.structs import replace

from sitetrail.audit.indexing import WhyNot
from sitetrail.audit.site import Site, SiteUrl
from sitetrail.domain import folder_of, origin, target
from sitetrail.model.outcomes import MAX_HOPS, Source, Status
from sitetrail.move.addresses import site_of
from sitetrail.move.likeness import Vectors, Vocabulary, candidates
from sitetrail.move.matching import guesses
from sitetrail.move.profiles import Profile, bare_path, profiles
from sitetrail.move.rows import Match, Proposal

Described = Iterable[tuple[SiteUrl, Profile]]
_INDEX = "index.html"
_NOT_A_PAGE = (WhyNot.ERROR, WhyNot.UNREAD, WhyNot.REDIRECT)


class Landings:
    """Where a visitor ends up, by redirects and by pages that only forward."""

    def __init__(self, site: Site) -> None:
        self._site = site
        has_stubs = any(address.page and address.page.forwards for address in site.pages)
        stubs = site.crawl.outlines_holding(b'"forwards":') if has_stubs else ()
        # A page's first link is the one that it forwards to.
        self._forwards = {s.record_id: s.links()[0].partition("#")[0] for s in stubs if s.forwards and s.links()}

    def of(self, address: SiteUrl | None) -> SiteUrl | None:
        """None for a loop."""
        site = self._site
        for _ in range(MAX_HOPS):
            if address and (address.entry.location or address.entry.same_as):
                address = None if site.chains.follow(address.url).loops else site.end_of(address.url)
            if address is None or address.entry.record_id not in self._forwards:
                return address
            address = site.named(self._forwards[address.entry.record_id])
        return None


class Move:
    def __init__(self, old: Site, new: Site) -> None:
        self._old, self._new = old, new
        self._old_end, self._new_end = Landings(old).of, Landings(new).of
        self.origin = origin(new.published_at or new.origin + "/")  # of the new site, once it is live
        self._targets = [a for a in new.addresses if a.url in new.crawl.scope and not a.hindrance]
        self._by_path = _grouped(self._targets, lambda address: bare_path(self._live_url(address)))
        self._taken: set[int] = set()

    def proposals(self, doubt: str = "") -> list[tuple[str, Proposal]]:
        """Those to review come first, the most linked at the top. With a `doubt`, no guess is sure."""
        old = self._old
        ends = {a.number: self._old_end(a) for a in old.addresses if a.url in old.crawl.scope}
        worked = [old.addresses[number] for number, end in ends.items() if _works(end) or self._is_elsewhere(end)]
        known = {address.number: proposal for address in worked if (proposal := self._by_address(address))}
        originals = {address.number: self._original(ends[address.number] or address) for address in worked}
        own = [address for address in worked if originals[address.number] is address]
        guessed = dict(self._by_likeness(own, known))
        rows = []
        for address in worked:
            original = originals[address.number]
            proposal = known.get(address.number) or known.get(original.number) or guessed.get(original.number)
            proposal = proposal or self._elsewhere(original)
            if address.number not in known:
                proposal = self._qualified(address, original, proposal, doubt * (original.number in guessed))
            rows.append((address, proposal))
        rank, inlinks = {match: place for place, match in enumerate(Match)}, old.graph.inlinks.tolist()
        rows.sort(key=lambda row: (rank[row[1].match], -inlinks[row[0].number], row[0].url))
        return [(address.url, proposal) for address, proposal in rows]

    def _is_elsewhere(self, end: SiteUrl | None) -> bool:
        return bool(end and end.url not in self._old.crawl.scope and end.why_not is not WhyNot.ERROR)

    def _original(self, address: SiteUrl) -> SiteUrl:
        """The page that this one says it is a copy of, or itself."""
        if address.hindrance is WhyNot.CANONICAL and address.page and address.page.canonical:
            named = self._old_end(self._old.named(address.page.canonical))
            # Some templates name the home page on every page.
            is_slip = named is self._old.home and bare_path(address.url).partition("?")[0]
            if named and named.is_page and not named.hindrance and not is_slip:
                return named
        return address

    def _live_url(self, address: SiteUrl) -> str:
        """A staging site's canonical links tell where it is going to be."""
        new, url = self._new, address.url
        if _is_unlinked_index(address):
            url = url.removesuffix(_INDEX)
        if new.home and new.published_at and url.startswith(here := folder_of(new.home.url)):
            return new.published_at + url.removeprefix(here)
        return url

    def _leading_to(self, address: SiteUrl, match: Match, why: str) -> Proposal:
        self._taken.add(address.number)
        return Proposal(match, why, self._live_url(address))

    # By address

    def _namesake(self, url: str) -> SiteUrl | None:
        """What the new site has at the same path."""
        is_on_main_host = site_of(url) == site_of(self._old.origin + "/")
        for spelling in [self.origin + target(url)] * is_on_main_host + [url]:
            here = self._new.as_here(spelling)
            if here not in self._new.crawl.scope or not spelling.startswith(self._new.published_at):
                continue
            if address := self._new.at(here):
                return address
            if (address := self._new.at(here + _INDEX)) and _is_unlinked_index(address):
                return address
        return None

    def _by_address(self, address: SiteUrl) -> Proposal | None:
        new, is_home = self._new, address is self._old.home
        namesake = self._namesake(address.url)
        end = self._new_end(namesake)
        if namesake and end and _works(end) and end.url in new.crawl.scope:
            if namesake.why_not is not WhyNot.REDIRECT:
                return self._staying(address, namesake)
            if not end.hindrance and (end is not new.home or self._old_end(address) is self._old.home):
                return self._leading_to(end, Match.SAME, "the new site redirects it")
        if address.why_not is WhyNot.REDIRECT:
            return None
        alike = self._by_path.get(bare_path(address.url), [])
        if len(alike) == 1 and not (namesake and namesake.why_not is WhyNot.UNREAD):
            return self._leading_to(alike[0], Match.SURE, "same path but for its spelling")
        if is_home and (home := self._new_end(new.home)) and not home.hindrance:
            return self._leading_to(home, Match.SURE, "the home page")
        return None

    def _staying(self, address: SiteUrl, namesake: SiteUrl) -> Proposal:
        """A path that is in use is never sent to another page."""
        if not namesake.hindrance:
            return self._leading_to(namesake, Match.SAME, "the path still exists")
        canonical = namesake.entry.same_as or (namesake.page and namesake.page.canonical)
        original = self._new_end(self._new.named(canonical)) if canonical else None
        changes_host = site_of(address.url) != site_of(self._live_url(namesake))
        if changes_host and original and not original.hindrance and original.is_page:
            return self._leading_to(original, Match.SAME, "the path still exists, as a copy of this")
        state = "is noindex" if namesake.hindrance is WhyNot.NOINDEX else "is no canonical page"
        return Proposal(Match.SAME, f"the path still exists, but {state}", "", [self._live_url(namesake)])

    def _elsewhere(self, end: SiteUrl) -> Proposal:
        """For an old redirect that leaves the old site."""
        there = self._new_end(self._new.at(self._new.as_here(end.url)))
        if there and there.url in self._new.crawl.scope and not there.hindrance:
            return self._leading_to(there, Match.SURE, "on the new site")
        return Proposal(Match.NONE, "on another site", "", [end.url])

    def _qualified(self, address: SiteUrl, original: SiteUrl, proposal: Proposal, doubt: str) -> Proposal:
        """A guess, or what another URL's row says, as it holds for this one."""
        if original is not address:
            way = "redirected to" if address.why_not is WhyNot.REDIRECT else "a copy of"
            name = target(original.url) if original.url in self._old.crawl.scope else original.url
            match = proposal.match if proposal.match is not Match.SAME else Match.SURE if proposal.new else Match.NONE
            proposal = replace(proposal, match=match, why=f"{way} {name}: {proposal.why}")
        if namesake := self._namesake(address.url):
            end = self._new_end(namesake)
            if end and end is self._new.home and not end.hindrance:
                if not proposal.new:
                    return self._leading_to(end, Match.SAME, "the new site redirects it, to the home page")
                doubt = "the new site redirects it to the home page"
            elif namesake.why_not is WhyNot.REDIRECT and end and end.why_not is not WhyNot.ERROR:
                doubt = f"the new site redirects it to {end.url}"
            elif not namesake.entry.is_final and namesake.why_not is not WhyNot.REDIRECT:
                doubt = "the path may still exist, since the new site's answer is unknown"
        if doubt and proposal.new:
            return replace(proposal, match=Match.REVIEW, why=f"{proposal.why}; {doubt}")
        return proposal

    # By likeness

    def _by_likeness(self, own: list[SiteUrl], known: dict[int, Proposal]) -> Iterator[tuple[int, Proposal]]:
        """Pages are compared with pages, and files with files of their kind."""
        spellings = {(bare_path(a.url), a.page.digest): a for a in reversed(self._targets) if a.page}
        pages = [address for address in own if address.page]
        if any(page.number not in known for page in pages):
            described = profiles(self._old.crawl, pages), profiles(self._new.crawl, [*spellings.values()][::-1])
            yield from self._compare(*described, known, max(len(pages), len(spellings)))
        new_files = _grouped((address for address in self._targets if not address.page), _kind)
        for kind, old_files in _grouped((address for address in own if not address.page), _kind).items():
            if any(file.number not in known for file in old_files):
                yield from self._compare_files(old_files, new_files.get(kind, []), known)

    def _compare(
        self, old: Described, new: Described, known: dict[int, Proposal], size: int
    ) -> Iterator[tuple[int, Proposal]]:
        vocabulary = Vocabulary(size)
        sources, old_paths, old_vectors = _read(old, vocabulary)
        targets, new_paths, new_vectors = _read(new, vocabulary)
        del vocabulary  # its memory serves the index
        wanted = {place for place, address in enumerate(sources) if address.number not in known}
        taken = [place for place, address in enumerate(targets) if address.number in self._taken]
        found = candidates(old_vectors, new_vectors, wanted)
        home = next((place for place, address in enumerate(targets) if address is self._new.home), None)
        for place, guess in enumerate(guesses(found, old_paths, new_paths, taken, home)):
            if place in wanted:
                urls = [self._live_url(targets[page]) for page in guess.pages]
                match = Match.SURE if guess.is_sure else Match.REVIEW if urls else Match.NONE
                yield sources[place].number, Proposal(match, guess.why, "".join(urls[:1]), urls[1:])

    def _compare_files(
        self, old: list[SiteUrl], new: list[SiteUrl], known: dict[int, Proposal]
    ) -> Iterator[tuple[int, Proposal]]:
        """Files are not downloaded, and so only a name that is unique on both sites is sure."""
        old_names, new_names = _grouped(old, _file_name), _grouped(new, _file_name)
        described = ([(file, Profile(_without_kind(file))) for file in side] for side in (old, new))
        for number, proposal in self._compare(next(described), next(described), known, max(len(old), len(new))):
            name = _file_name(self._old.addresses[number])
            if len(old_names[name]) == len(new_names.get(name, ())) == 1:
                yield number, Proposal(Match.SURE, "same file name", self._live_url(new_names[name][0]))
            elif proposal.new:
                yield number, replace(proposal, match=Match.REVIEW)
            else:
                yield number, Proposal(Match.NONE, "no file has a name like it")


def _is_unlinked_index(address: SiteUrl) -> bool:
    """A build folder's page that nothing links to goes by the name of its file, but is served as its folder."""
    return address.entry.source is Source.FILE and address.url.endswith("/" + _INDEX)


def _works(address: SiteUrl | None) -> bool:
    return bool(address and (address.why_not not in _NOT_A_PAGE or address.entry.status == Status.TOO_LARGE))


def _grouped(addresses: Iterable[SiteUrl], key: Callable[[SiteUrl], str]) -> dict[str, list[SiteUrl]]:
    groups = defaultdict(list)
    for address in addresses:
        groups[key(address)].append(address)
    return groups


def _read(described: Described, vocabulary: Vocabulary) -> tuple[list[SiteUrl], list[str], Vectors]:
    addresses, paths = [], []

    def noted() -> Iterator[Profile]:
        for address, profile in described:
            addresses.append(address)
            paths.append(profile.path)
            yield profile

    return addresses, paths, vocabulary.vectors(noted())


def _kind(file: SiteUrl) -> str:
    """An image may have been saved in another format."""
    suffix = PurePosixPath(target(file.url).partition("?")[0]).suffix.lower()
    return "image" if file.entry.media_type.startswith("image/") else suffix


def _file_path(file: SiteUrl) -> str:
    """After a file's name, a query is a version. After a script's, it says which file."""
    whole = bare_path(file.url)
    path = whole.partition("?")[0]
    return path if PurePosixPath(path).suffix else whole


def _file_name(file: SiteUrl) -> str:
    return _file_path(file).rpartition("/")[2]


def _without_kind(file: SiteUrl) -> str:
    return _file_path(file).removesuffix(PurePosixPath(_file_name(file)).suffix)
