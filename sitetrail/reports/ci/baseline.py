"""A baseline: the links that an earlier broken.csv lists, and that no longer fail the check."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from sitetrail.domain import origin, page_url, web_url
from sitetrail.model.errors import UsageError
from sitetrail.storage import files


class LinkKey(NamedTuple):
    """A link on a page. Both lack the site's origin, so that a baseline also holds for another host or port."""

    link: str
    page: str | None  # None for a URL that the user gave


Baseline = dict[LinkKey, str]  # with each link as the file spells it


def key_of(url: str, found_on: str) -> LinkKey:
    scheme_and_host = (found_on or url).split("/")[:3]
    site = "/".join(scheme_and_host) + "/"
    url = url.removeprefix("'")  # in a CSV, an apostrophe keeps a spreadsheet from running a cell
    return LinkKey(url.removeprefix(site), found_on.removeprefix(site) if found_on else None)


def url_of(link_or_page: str, seed: str) -> str:
    """The reverse of `key_of`: put the site's origin back before either half of a key."""
    return link_or_page if "://" in link_or_page else f"{origin(seed)}/{link_or_page}"


def anchors_by_target(baseline: Baseline) -> dict[LinkKey, list[LinkKey]]:
    """The links with a fragment, each under the key that it has without: "a#b" stands under "a"."""
    found = defaultdict(list)
    for key in baseline:
        if "#" in key.link:
            found[LinkKey(key.link.rpartition("#")[0], key.page)].append(key)
    return found


def read_baseline(path: Path) -> Baseline:
    """Only URL and Found_On are read, so a link that has moved to another line of its page is still known."""
    from sitetrail.storage import sheets

    rows = sheets.read_columns(path, ("url", "found_on"))
    if rows is None:
        raise UsageError(f"{path} has no URL and Found_On columns: --baseline takes an earlier {files.BROKEN}")
    baseline = {}
    for number, cells in rows:
        url, found_on = cells.get("url", ""), cells.get("found_on", "")
        has_page = web_url(found_on) is not None
        if "://" in url and found_on and not has_page:
            raise UsageError(f"{path} line {number} has no page in the Found_On column beside {url}")
        if url and (has_page or "://" in url):  # any other row is somebody's remark or total
            baseline[key_of(url, page_url(found_on) or "")] = url
    return baseline
