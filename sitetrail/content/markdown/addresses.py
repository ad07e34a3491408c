"""Where the links of a page lead, spelled for Markdown."""

from selectolax.lexbor import LexborNode

from sitetrail.content.markdown import lines
from sitetrail.link_finder import LinkFinder

_OTHER_SCHEMES = ("mailto:", "tel:", "ftp:")


class Addresses:
    def __init__(self, finder: LinkFinder) -> None:
        self.finder = finder
        self._of_page: dict[str, str] = {}  # many links differ only in their fragment, and are resolved once

    def of_link(self, link: LexborNode) -> str:
        """Empty if it leads nowhere that a reader could follow, as a `javascript:` link does."""
        href = (link.attrs.get("href") or "").strip()
        if not href:
            return ""
        page, hash_sign, fragment = href.partition("#")
        address = self._of_page.get(page)
        if address is None:
            address = self._of_page[page] = lines.address(self.finder.absolute(page or "#") or "")
        if not address:
            return lines.address(href) if href.lower().startswith(_OTHER_SCHEMES) else ""
        return f"{address}#{lines.address(fragment)}" if hash_sign else address
