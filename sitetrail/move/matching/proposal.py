"""What is proposed for one old URL."""

from msgspec import Struct

from sitetrail.audit.site import SiteUrl
from sitetrail.move.rows import Match


class Proposal(Struct, gc=False):
    match: Match
    why: str
    target: SiteUrl | None = None  # on the new site
    alternatives: list[str] = []  # URLs
