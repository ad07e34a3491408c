"""Keeps apart what has changed on the site, and what only an earlier release did not note or read otherwise."""

from sitetrail.audit.diff.snapshot import PageState, Snapshot
from sitetrail.audit.gaps import OLD_FOLDER
from sitetrail.audit.indexing import WhyNot
from sitetrail.model.robots_tags import for_all_crawlers, says_noindex
from sitetrail.storage.crawl import Crawl

# These rules judge old pages too, but with fewer facts. There they raise alarms that a page read today does not,
_STRICTER_ON_OLD_PAGES = ("alt-missing", "h1-missing", "json-ld-invalid", "mixed-content", "hreflang-")
# or miss faults that it shows.
_LOOSER_ON_OLD_PAGES = ("alt-missing", "hreflang-")
_NEED_ROBOTS_TXT = ("site-disallowed", "asset-disallowed")


def is_old(state: PageState | None) -> bool:
    """Whether an earlier release has read the page."""
    return bool(state and state.page and state.page.signals is None)


def was_begun_by_earlier_release(crawl: Crawl) -> bool:
    first_page = next(crawl.outlines_holding(b""), None)
    return first_page is not None and not first_page.is_document and first_page.signals is None


def has_other_canonical(old: PageState, new: PageState) -> bool:
    """The earlier release took the first canonical link, wherever it stood."""
    signals = new.page.signals if new.page else None
    return is_old(old) and bool(signals and (signals.stray_canonical or signals.rival_canonicals))


def is_read_otherwise(earlier: Snapshot, old: PageState, new: PageState) -> bool:
    """Whether the page may differ in being indexable only for facts that the earlier pass lacks."""
    if old.why_not is new.why_not:
        return False
    if WhyNot.ROBOTS in (old.why_not, new.why_not):
        return earlier.robots_txt is None and old.was_fetched == new.was_fetched
    if old.why_not is WhyNot.NOINDEX and is_old(old) and new.page and new.page.signals:
        return new.page.signals.is_noindex_for_others
    if new.why_not is WhyNot.NOINDEX:
        if old.page is None:
            return old.was_fetched and old.status == new.status and not earlier.knows_headers
        return is_old(old) and not says_noindex(for_all_crawlers(new.robots))
    return new.status == "200" and has_other_canonical(old, new)


def could_have_found(earlier: Snapshot, rule_name: str, old: PageState | None) -> bool:
    """Whether the earlier pass would show a fault of this rule, had this page had it then."""
    if rule_name in _NEED_ROBOTS_TXT and earlier.robots_txt is None:
        return False
    if not is_old(old):
        return True
    return OLD_FOLDER not in earlier.rules[rule_name].gaps and not rule_name.startswith(_LOOSER_ON_OLD_PAGES)


def may_be_false_alarm(rule_name: str, old: PageState | None) -> bool:
    return is_old(old) and rule_name.startswith(_STRICTER_ON_OLD_PAGES)
