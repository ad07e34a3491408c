"""Proposes, for every URL that worked on an old site, where it should lead on the new one.

1. The address settles it where the new site still has that path, or redirects it.
2. A redirect, a copy of a page and a later page of a list go where their original goes.
3. The originals that are left are compared with the new site's pages and files.
"""

from typing import NamedTuple

from msgspec.structs import replace

from sitetrail.audit.indexing import WhyNot
from sitetrail.audit.site import Site, SiteUrl
from sitetrail.audit.traffic import Traffic
from sitetrail.domain import origin, target, without_query
from sitetrail.move.addresses import key_of
from sitetrail.move.matching.by_address import ByAddress
from sitetrail.move.matching.by_likeness import ByLikeness, Proposals
from sitetrail.move.matching.lists import Lists, to_a_list
from sitetrail.move.matching.profiles import bare_path
from sitetrail.move.matching.proposal import Proposal
from sitetrail.move.matching.sites import NewSide, Side, grouped
from sitetrail.move.rows import Match, ProposedRow, RowKind

_URGENCY = {Match.REVIEW: 0, Match.NONE: 0, Match.SURE: 1, Match.SAME: 2}  # the first two need a person


class _Original(NamedTuple):
    """The URL whose row another one follows."""

    address: SiteUrl
    relation: str = ""  # as in "a copy of"


class Move:
    def __init__(self, old: Site, new: Site) -> None:
        self._old, self._new = Side(old), NewSide(new)
        self._by_address = ByAddress(self._old, self._new)
        self.origin = self._new.origin  # of the new site, once it is live

    def rows(self, doubt: str = "", traffic: Traffic | None = None) -> list[ProposedRow]:
        """One for each path, those that matter most first. With a `doubt`, no guess is sure."""
        worked = [address for address in self._old.site.addresses if self._has_worked(address)]
        proposals = self._proposals(worked, doubt)
        rows = []
        for twins in grouped(worked, lambda address: key_of(address.url)).values():
            address = min(twins, key=self._rank_among_twins)
            rows.append(self._row(address, twins, proposals[address.number], traffic))
        return sorted(rows, key=_importance)

    def _has_worked(self, address: SiteUrl) -> bool:
        old = self._old
        end = old.end_of(address) if address.url in old.scope else None
        if end is None:
            return False
        return old.works(end) or (end.url not in old.scope and old.answer_of(end) is not WhyNot.ERROR)

    def _proposals(self, worked: list[SiteUrl], doubt: str) -> Proposals:
        settled: Proposals = {}
        for address in worked:
            if proposal := self._by_address.proposal(address):
                settled[address.number] = proposal
        originals = {address.number: self._original(address) for address in worked}
        lists = Lists(self._old, [address for address in worked if not originals[address.number].relation])
        for number, (address, _) in originals.items():
            if first := lists.first_page_of.get(address.number):
                originals[number] = _Original(first, "a later page of")
        own = {address.number: address for address, _ in originals.values() if address.url in self._old.scope}
        guessed = self._guesses(list(own.values()), settled, lists)
        proposals = dict(settled)
        for address in worked:
            if address.number in settled:
                continue
            original, relation = originals[address.number]
            proposal = settled.get(original.number) or guessed.get(original.number)
            proposal = proposal or self._by_address.elsewhere(original)
            if relation:
                proposal = self._following(proposal, original, relation)
            own_doubt = doubt if original.number in guessed else ""
            proposals[address.number] = self._by_address.with_doubts(address, proposal, own_doubt)
        return proposals

    def _guesses(self, originals: list[SiteUrl], settled: Proposals, lists: Lists) -> Proposals:
        guessed = ByLikeness(self._old, self._new, settled).proposals(originals)
        items = {first: numbers for first, numbers in lists.items().items() if first in guessed}
        new_lists = Lists(self._new, self._new.targets) if items else None
        for first, numbers in items.items():
            known = (settled.get(number) or guessed.get(number) for number in numbers)
            successors = [item.target for item in known if item and item.target and item.match is not Match.REVIEW]
            guess = guessed[first]
            if new_lists and guess.target:  # its items may have slipped to a later page since
                guess = replace(guess, target=new_lists.first_page_of.get(guess.target.number, guess.target))
            guessed[first] = to_a_list(guess, successors, self._new)
        return guessed

    def _original(self, address: SiteUrl) -> _Original:
        """The page that it redirects to or says that it is a copy of, or else itself."""
        old = self._old
        original = old.end_of(address) or address
        if original.hindrance is WhyNot.CANONICAL and original.page and original.page.canonical:
            named = old.end_of(old.site.named(original.page.canonical))
            # Some templates name the home page on every page.
            is_slip = named is old.home and without_query(bare_path(original.url))
            if named and named.is_page and not named.hindrance and not is_slip:
                original = named
        if original is address:
            return _Original(address)
        return _Original(original, "redirected to" if old.redirects(address) else "a copy of")

    def _following(self, proposal: Proposal, original: SiteUrl, relation: str) -> Proposal:
        """What the row of the original says, as it holds for a URL that follows it."""
        name = target(original.url) if original.url in self._old.scope else original.url
        match = proposal.match
        if match is Match.SAME:
            match = Match.SURE if proposal.target else Match.NONE
        return replace(proposal, match=match, why=f"{relation} {name}: {proposal.why}")

    def _rank_among_twins(self, address: SiteUrl) -> tuple[bool, bool, str]:
        """URLs that differ only in http, www or escapes share a row. It names the page on the main origin."""
        return self._old.redirects(address), origin(address.url) != self._old.site.origin, address.url

    def _row(self, address: SiteUrl, twins: list[SiteUrl], proposal: Proposal, traffic: Traffic | None) -> ProposedRow:
        # A link to a redirect is counted for its end already.
        counted = [twin for twin in twins if twin is address or not self._old.redirects(twin)]
        return ProposedRow(
            old=address.url,
            new=self._new.live_url(proposal.target) if proposal.target else "",
            match=proposal.match,
            why=proposal.why,
            alternatives=proposal.alternatives,
            kind=self._kind(address),
            old_title=_title(self._old.end_of(address)),
            new_title=_title(proposal.target),
            inlinks=sum(int(self._old.site.graph.inlinks[twin.number]) for twin in counted),
            traffic=traffic.of(address.url) if traffic else None,
        )

    def _kind(self, address: SiteUrl) -> RowKind:
        if self._old.redirects(address):
            return RowKind.REDIRECT
        if address.page and not address.page.is_document:
            return RowKind.PAGE
        if address.entry.media_type.startswith("image/"):
            return RowKind.IMAGE
        return RowKind.FILE if address.is_page else RowKind.ASSET


def _title(address: SiteUrl | None) -> str:
    return address.page.title if address and address.page else ""


def _importance(row: ProposedRow) -> tuple[int, int, bool, bool, int, str]:
    is_part_of_a_page = row.kind in (RowKind.IMAGE, RowKind.ASSET)
    return _URGENCY[row.match], -(row.traffic or 0), is_part_of_a_page, row.match is Match.NONE, -row.inlinks, row.old
