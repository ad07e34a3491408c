"""Rules about the HTML of a page."""

from collections import defaultdict
from collections.abc import Iterator
from operator import attrgetter
from unicodedata import east_asian_width

from sitetrail.audit.gaps import OLD_FOLDER, Gap
from sitetrail.audit.pagination import is_later_page
from sitetrail.audit.rule import Faults, Judges, PageFault, UrlFault, another, gap_if_old, rule
from sitetrail.audit.site import Site
from sitetrail.domain import web_url
from sitetrail.model.answers import Kind
from sitetrail.model.outcomes import Severity

_TITLE_WIDTHS, _DESCRIPTION_WIDTHS = range(10, 66), range(50, 161)
_LONGEST_QUOTE = 200
_LONGEST_MEASURED = 1000
_LOADED = (Kind.IMAGE, Kind.SCRIPT, Kind.STYLESHEET, Kind.ASSET)


def _missing(site: Site, field: str) -> Iterator[PageFault]:
    value_of = attrgetter(field)
    for address, page in site.indexable:
        if not value_of(page):
            yield PageFault(address.url, symptom="its pages have none")


def _shared(site: Site, field: str) -> Iterator[PageFault]:
    """A translation may keep a name as it is, and Google lets the pages of a list have the same."""
    value_of, groups = attrgetter(field), defaultdict(list)
    for address, page in site.indexable:
        language = page.language if address.number in site.hreflang else None
        groups[value_of(page), language].append(address.url)
    for (value, _), group in groups.items():
        if value and len(group) > 1:
            urls = [url for url in group if not is_later_page(url)]
            if len(urls) > 1:
                detail = f'"{value[:_LONGEST_QUOTE]}"'
                yield from (PageFault(url, detail, cause=urls[0], other=another(url, urls)) for url in urls)


def _several(site: Site, field: str) -> Iterator[PageFault | Gap]:
    number_of = attrgetter(field)
    for address, page in site.indexable:
        if page.signals and number_of(page.signals) > 1:
            yield PageFault(address.url, f"it has {number_of(page.signals):,}", symptom="its pages have several")
    yield from gap_if_old(site)


def _misfits(site: Site, field: str, fitting: range) -> Iterator[PageFault]:
    value_of = attrgetter(field)
    for address, page in site.indexable:
        text = value_of(page)
        width = _width(text)
        if text and width not in fitting:
            word = "short" if width < fitting.start else "long"
            yield PageFault(address.url, f"{word}, at {len(text):,} characters", text, f"{word} on its pages")


def _width(text: str) -> int:
    """A Chinese or Japanese character takes the room of two letters."""
    if text.isascii():
        return len(text)
    return sum(2 if east_asian_width(letter) == "W" else 1 for letter in text[:_LONGEST_MEASURED])


@rule(
    Severity.WARNING,
    "Pages without a title",
    why="The title is the headline in search results, tabs and bookmarks.",
    advice="Give each a <title> that says what it is about.",
)
def title_missing(site: Site) -> Faults:
    return _missing(site, "title")


@rule(
    Severity.WARNING,
    "Titles that pages share",
    why="People cannot tell the pages apart in search results, and search engines may show only one.",
    advice="Give each page a title of its own, or name one of them as the canonical URL.",
)
def title_duplicate(site: Site) -> Faults:
    return _shared(site, "title")


@rule(
    Severity.WARNING,
    "Pages with several titles",
    why="A browser shows the first, and a search engine may take any of them.",
    advice="Keep one <title>. Often the theme and a plugin each write their own.",
)
def title_multiple(site: Site) -> Faults:
    return _several(site, "titles")


@rule(
    Severity.NOTE,
    "Titles that are very short or long",
    why="Search results cut a title off at about 60 characters, and a very short one says too little.",
    advice=f"Aim for {_TITLE_WIDTHS[0]} to {_TITLE_WIDTHS[-1]} characters, with what matters first.",
)
def title_length(site: Site) -> Faults:
    return _misfits(site, "title", _TITLE_WIDTHS)


@rule(
    Severity.WARNING,
    "Pages without a description",
    why="Search results and shared links then show whatever text comes first.",
    advice="Add a meta description of one or two sentences.",
)
def description_missing(site: Site) -> Faults:
    return _missing(site, "description")


@rule(
    Severity.WARNING,
    "Descriptions that pages share",
    why="It cannot say what each of the pages is about, and search engines then make up their own.",
    advice="Write one for each page.",
)
def description_duplicate(site: Site) -> Faults:
    return _shared(site, "description")


@rule(
    Severity.WARNING,
    "Pages with several descriptions",
    why="A search engine may take any of them, or join them.",
    advice="Keep one meta description. Often the theme and a plugin each write their own.",
)
def description_multiple(site: Site) -> Faults:
    return _several(site, "descriptions")


@rule(
    Severity.NOTE,
    "Descriptions that are very short or long",
    why="Search results cut it off at about 155 characters, and replace a very short one with other text.",
    advice=f"Aim for {_DESCRIPTION_WIDTHS[0]} to {_DESCRIPTION_WIDTHS[-1]} characters.",
)
def description_length(site: Site) -> Faults:
    return _misfits(site, "description", _DESCRIPTION_WIDTHS)


@rule(
    Severity.WARNING,
    "Pages without a main heading",
    why="Screen readers and search engines take the h1 for the subject of a page.",
    advice="Put the page's heading in an <h1>.",
)
def h1_missing(site: Site) -> Faults:
    return _missing(site, "h1")


@rule(
    Severity.NOTE,
    "Pages with several main headings",
    why="Google copes, but a screen reader's outline no longer says what the page is about.",
    advice="Keep the <h1> for the page's subject, and give its sections an <h2>.",
)
def h1_multiple(site: Site) -> Faults:
    return _several(site, "h1s")


def _gap_if_format_1(site: Site) -> list[Gap]:
    """Its pages lack their language, their images' alt texts and their JSON-LD."""
    return [OLD_FOLDER] if any(page.language is None for _, page in site.html_pages) else []


@rule(
    Severity.WARNING,
    "Images without alt text",
    why="A screen reader spells out the file's name, and image search learns nothing.",
    advice='Describe the image in alt, or write alt="" if it is only decoration.',
)
def alt_missing(site: Site) -> Faults:
    holders: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for address, page in site.indexable:
        for image in page.images_without_alt or ():
            url = image if page.signals else web_url(image, address.url)  # an earlier release noted it as written
            if url and url.startswith(("https://", "http://")):
                holders[url][address.url] = None
            else:  # its data is in the page, or a script sets its source
                holders[address.url][address.url] = None
    for url, pages in holders.items():
        yield UrlFault(url, "an image with no address of its own" if url in pages else "", list(pages))
    yield from _gap_if_format_1(site)


@rule(
    Severity.NOTE,
    "Pages that name no language",
    why="Screen readers and translators have to guess it.",
    advice='Add it to the first tag, as in <html lang="en">.',
)
def language_missing(site: Site) -> Faults:
    for address, page in site.indexable:
        if page.language == "":
            yield PageFault(address.url, symptom="its pages name none")
    yield from _gap_if_format_1(site)


@rule(
    Severity.ERROR,
    "Structured data that is not JSON",
    why="Search engines drop the whole block, and with it the page's rich result.",
    advice="Mend the syntax: most often it is a comma too many, or a quote or line end that is not escaped.",
    judges=Judges.ALL_PAGES,
)
def json_ld_invalid(site: Site) -> Faults:
    for address, page in site.html_pages:
        if page.json_ld_error:
            yield PageFault(address.url, page.json_ld_error, symptom=page.json_ld_error)
    yield from _gap_if_format_1(site)


@rule(
    Severity.ERROR,
    "Secure pages that load over http",
    why="Browsers block such scripts, styles and frames, and may not show such images.",
    advice="Load them from an https address.",
    judges=Judges.ALL_PAGES,
)
def mixed_content(site: Site) -> Faults:
    secure = {
        address.url: page
        for address, page in site.html_pages
        if address.url.startswith("https:") and not (page.signals and page.signals.upgrades_requests)
    }
    if not secure:
        return
    loaded = [site.held_assets[kind] for kind in _LOADED]
    insecure = {url: url for held in loaded for url in held.numbers if url.startswith("http:")}
    holders = defaultdict(list, site.holders(insecure, loaded))
    for url, page in secure.items():
        for frame in dict.fromkeys(page.frames):
            if frame.startswith("http:"):
                holders[frame].append(url)
    faults = [UrlFault(url, "", pages) for url, pages in holders.items()]
    for sheet, holds in site.links.read_sheets.items():
        first = next((url for url in holds if url.startswith("http:")), None)
        if first and sheet not in holders:
            faults.append(UrlFault(sheet, f"it loads {first}", site.holders({sheet: sheet}, loaded).get(sheet, [])))
    for fault in faults:
        if pages := [url for url in dict.fromkeys(fault.found_on) if url in secure]:
            yield fault._replace(found_on=pages)
