"""Rules about the HTML of a page."""

from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter
from unicodedata import east_asian_width

from sitetrail.audit.indexing import WhyNot
from sitetrail.audit.rule import OLD_FOLDER, Finding, Gap, Yield, rule
from sitetrail.audit.site import Site
from sitetrail.model.answers import Kind
from sitetrail.model.outcomes import Severity
from sitetrail.model.words import count

_TITLE_WIDTH, _DESCRIPTION_WIDTH = range(10, 66), range(50, 161)
_LOADED = (Kind.IMAGE, Kind.SCRIPT, Kind.STYLESHEET, Kind.ASSET)


def _missing(site: Site, field: str) -> Iterator[Finding]:
    value_of = attrgetter(field)
    return (Finding(address.url) for address, page in site.indexable if not value_of(page))


def _repeated(site: Site, field: str) -> Iterator[Finding]:
    """A translation may keep a name as it is."""
    groups, key_of = defaultdict(list), attrgetter(field, "language")
    for address, page in site.indexable:
        value, language = key_of(page)
        groups[value, language if page.assets else None].append(address.url)
    for (value, _), urls in sorted(groups.items(), key=lambda group: -len(group[1])):
        if value and len(urls) > 1:
            detail = f'"{value[:200]}" is on {len(urls):,} pages'
            yield from (Finding(url, detail) for url in urls)


def _misfits(site: Site, field: str, fitting: range) -> Iterator[Finding]:
    for address, page in site.indexable:
        text = getattr(page, field)
        width = len(text) if text.isascii() else sum(1 + (east_asian_width(letter) == "W") for letter in text[:999])
        if text and width not in fitting:
            yield Finding(address.url, f"{'short' if width < fitting.start else 'long'}, at {len(text):,} characters")


@rule(
    Severity.WARNING,
    "Pages without a title",
    why="The title is the headline in search results, tabs and bookmarks.",
    advice="Give each a <title> that says what it is about.",
)
def title_missing(site: Site) -> Yield:
    return _missing(site, "title")


@rule(
    Severity.WARNING,
    "Pages that share a title",
    why="People cannot tell them apart in search results, and search engines may show only one.",
    advice="Give each a title of its own, or name one of them as the canonical URL.",
)
def title_duplicate(site: Site) -> Yield:
    return _repeated(site, "title")


@rule(
    Severity.NOTE,
    "Titles that are very short or long",
    why="Search results show about 60 characters.",
    advice=f"Aim for {_TITLE_WIDTH[0]} to {_TITLE_WIDTH[-1]} characters, with what matters first.",
)
def title_length(site: Site) -> Yield:
    return _misfits(site, "title", _TITLE_WIDTH)


@rule(
    Severity.WARNING,
    "Pages without a description",
    why="Search results and shared links then show whatever text comes first.",
    advice="Add a meta description of one or two sentences.",
)
def description_missing(site: Site) -> Yield:
    return _missing(site, "description")


@rule(
    Severity.WARNING,
    "Pages that share a description",
    why="It cannot say what each of them is about, and search engines then make up their own.",
    advice="Write one for each page.",
)
def description_duplicate(site: Site) -> Yield:
    return _repeated(site, "description")


@rule(
    Severity.NOTE,
    "Descriptions that are very short or long",
    why="Search results show about 155 characters.",
    advice=f"Aim for {_DESCRIPTION_WIDTH[0]} to {_DESCRIPTION_WIDTH[-1]} characters.",
)
def description_length(site: Site) -> Yield:
    return _misfits(site, "description", _DESCRIPTION_WIDTH)


@rule(
    Severity.WARNING,
    "Pages without a main heading",
    why="Screen readers and search engines take the h1 for the subject of a page.",
    advice="Put the page's heading in an <h1>.",
)
def h1_missing(site: Site) -> Yield:
    return _missing(site, "h1")


def _old_pages(site: Site) -> list[Gap]:
    return [OLD_FOLDER] * any(address.page and address.page.language is None for address in site.pages)


@rule(
    Severity.WARNING,
    "Images without alt text",
    why="A screen reader spells out the file's name, and image search learns nothing.",
    advice='Describe the image in alt, or write alt="" if it is only decoration.',
)
def alt_missing(site: Site) -> Yield:
    for address, page in site.indexable:
        if page.images_without_alt:
            yield Finding(address.url, " ".join(page.images_without_alt))
    yield from _old_pages(site)


@rule(
    Severity.NOTE,
    "Pages that name no language",
    why="Screen readers and translators have to guess it.",
    advice='Add it to the first tag, as in <html lang="en">.',
)
def language_missing(site: Site) -> Yield:
    yield from (Finding(address.url) for address, page in site.indexable if page.language == "")
    yield from _old_pages(site)


@rule(
    Severity.ERROR,
    "Structured data that is not JSON",
    why="Search engines drop the whole block, and with it the page's rich result.",
    advice="Mend the syntax: most often it is a comma too many, or a quote or line end that is not escaped.",
)
def json_ld_invalid(site: Site) -> Yield:
    for address in site.pages:
        if address.page and address.page.json_ld_error and address.hindrance is not WhyNot.ERROR:
            yield Finding(address.url, address.page.json_ld_error)
    yield from _old_pages(site)


@rule(
    Severity.ERROR,
    "Secure pages that load over http",
    why="Browsers block such scripts, styles and frames, and may not show such images.",
    advice="Load them from an https address.",
)
def mixed_content(site: Site) -> Yield:
    if not any(address.page and address.url.startswith("https:") for address in site.pages):
        return
    insecure = {url: url for kind in _LOADED for url in site.held_assets[kind].numbers if url.startswith("http:")}
    for sheet, holds in site.links.read_sheets.items():
        if url := next((url for url in holds if url.startswith("http:")), None):
            insecure[sheet] = f"{url} (through {sheet})"
    loaded: defaultdict[int, dict[str, None]] = defaultdict(dict)
    for kind in _LOADED:
        for url, pages in site.held_assets[kind].holders(insecure.get).items():
            for number in pages.tolist():
                loaded[number][url] = None
    for address in site.pages:
        if address.page and address.url.startswith("https:"):
            urls = [*loaded.get(address.number, ()), *(url for url in address.page.frames if url.startswith("http:"))]
            if urls:
                yield Finding(address.url, urls[0] + f" and {count(len(urls) - 1, 'other')}" * (len(urls) > 1))
