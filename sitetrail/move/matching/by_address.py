"""What the address of an old URL settles, whatever its page says: the new site has it, or redirects it."""

from msgspec.structs import replace

from sitetrail.audit.indexing import WhyNot
from sitetrail.audit.site import SiteUrl
from sitetrail.domain import site_of, target
from sitetrail.move.matching.profiles import bare_path
from sitetrail.move.matching.proposal import Proposal
from sitetrail.move.matching.sites import INDEX_FILE, NewSide, Side, is_unlinked_index
from sitetrail.move.rows import Match

_STATES = {WhyNot.NOINDEX: "is noindex", WhyNot.ROBOTS: "robots.txt forbids it"}


class ByAddress:
    def __init__(self, old: Side, new: NewSide) -> None:
        self._old, self._new = old, new

    def proposal(self, address: SiteUrl) -> Proposal | None:
        old, new = self._old, self._new
        namesake = self._namesake(address.url)
        end = new.end_of(namesake)
        if namesake and end and new.works(end) and end.url in new.scope:
            if not new.redirects(namesake):
                return self._staying(address, namesake)
            if not end.hindrance and (end is not new.home or old.end_of(address) is old.home):
                return Proposal(Match.SAME, "the new site redirects it", end)
        if old.redirects(address):
            return None
        alike = new.targets_at(bare_path(address.url))
        if len(alike) == 1 and not (namesake and new.answer_of(namesake) is WhyNot.UNREAD):
            return Proposal(Match.SURE, "same path but for its spelling", alike[0])
        home = new.end_of(new.home)
        if address is old.home and home and not home.hindrance:
            return Proposal(Match.SURE, "the home page", home)
        return None

    def elsewhere(self, end: SiteUrl) -> Proposal:
        """For an old redirect that leaves the old site, and ends here."""
        new = self._new
        there = new.end_of(new.site.at(new.site.as_here(end.url)))
        if there and there.url in new.scope and not there.hindrance:
            return Proposal(Match.SURE, "on the new site", there)
        return Proposal(Match.NONE, "on another site", None, [end.url])

    def with_doubts(self, address: SiteUrl, guess: Proposal, doubt: str) -> Proposal:
        """A guess is to review if the new site does something else with that address, or if there is a `doubt`."""
        new = self._new
        if namesake := self._namesake(address.url):
            end = new.end_of(namesake)
            if end and end is new.home and not end.hindrance:
                if not guess.target:
                    return Proposal(Match.SAME, "the new site redirects it, to the home page", end)
                doubt = "the new site redirects it to the home page"
            elif new.redirects(namesake):
                if end and new.answer_of(end) is not WhyNot.ERROR:
                    doubt = f"the new site redirects it to {end.url}"
            elif not namesake.entry.is_final:
                doubt = "the path may still exist, since the new site's answer is unknown"
        if doubt and guess.target:
            return replace(guess, match=Match.REVIEW, why=f"{guess.why}; {doubt}")
        return guess

    def _namesake(self, url: str) -> SiteUrl | None:
        """What the new site has at the same path."""
        site = self._new.site
        is_on_main_host = site_of(url) == site_of(self._old.site.origin + "/")
        spellings = [self._new.origin + target(url), url] if is_on_main_host else [url]
        for spelling in spellings:
            here = site.as_here(spelling)
            if here not in self._new.scope or not spelling.startswith(site.published_at):
                continue
            if address := site.at(here):
                return address
            if (address := site.at(here + INDEX_FILE)) and is_unlinked_index(address):
                return address
        return None

    def _staying(self, address: SiteUrl, namesake: SiteUrl) -> Proposal:
        """A path that is in use is never sent to another page."""
        new = self._new
        if not namesake.hindrance:
            return Proposal(Match.SAME, "the path still exists", namesake)
        canonical = namesake.entry.same_as or (namesake.page and namesake.page.canonical)
        original = new.end_of(new.site.named(canonical)) if canonical else None
        changes_host = site_of(address.url) != site_of(new.live_url(namesake))
        if changes_host and original and not original.hindrance and original.is_page:
            return Proposal(Match.SAME, "the path still exists, as a copy of this", original)
        state = _STATES.get(namesake.hindrance, "is no canonical page")
        return Proposal(Match.SAME, f"the path still exists, but {state}", None, [new.live_url(namesake)])
