"""Rules about what visitors have to wait for."""

from sitetrail.audit.rule import Finding, Gap, Yield, rule
from sitetrail.audit.site import Site
from sitetrail.model.notes import CheckState
from sitetrail.model.outcomes import Severity

_SLOW_MS = 1000
_HEAVY_IMAGE = 300_000


@rule(
    Severity.NOTE,
    "Slow pages",
    why="The server took over a second to send them, before a browser could begin.",
    advice="Cache them, or find the query that takes the time.",
)
def page_slow(site: Site) -> Yield:
    if site.crawl.settings.source.is_on_disk:
        return [Gap("no server was timed")]
    slow = [address for address in site.pages if address.page and address.entry.duration_ms > _SLOW_MS]
    slow.sort(key=lambda address: -address.entry.duration_ms)
    return (Finding(address.url, f"{address.entry.duration_ms / 1000:.1f} s") for address in slow)


@rule(
    Severity.NOTE,
    "Heavy images",
    why=f"An image of over {_HEAVY_IMAGE // 1000} KB holds up a page on a phone.",
    advice="Scale them to the size at which they are shown, and save them as WebP or AVIF.",
)
def image_heavy(site: Site) -> Yield:
    sizes = {address.url: address.entry.image_size for address in site.addresses}
    heavy = (url for url, size in sizes.items() if size > _HEAVY_IMAGE)
    for url, found_on in site.holders_of(heavy, links=False).items():
        yield Finding(url, f"{sizes[url] // 1000:,} KB", found_on)
    if site.crawl.notes.check is not CheckState.DONE:
        yield Gap("images were not requested: crawl with --check")
