"""Rules about what visitors have to wait for."""

from sitetrail.audit.gaps import Gap
from sitetrail.audit.rule import Faults, Judges, PageFault, UrlFault, rule
from sitetrail.audit.site import Site
from sitetrail.model.notes import CheckState
from sitetrail.model.outcomes import Severity

_SLOW_MS = 1000
_HEAVY_IMAGE = 300_000  # bytes


@rule(
    Severity.NOTE,
    "Slow pages",
    why="The server took over a second to send them, before a browser could begin.",
    advice="Cache them, or find the query that takes the time.",
    judges=Judges.ALL_PAGES,
    blames_template=False,
)
def page_slow(site: Site) -> Faults:
    if site.crawl.settings.source.is_on_disk:
        yield Gap("no server was timed")
        return
    slow = [address for address in site.pages if address.page and address.entry.duration_ms > _SLOW_MS]
    for address in sorted(slow, key=lambda address: -address.entry.duration_ms):
        yield PageFault(
            address.url, f"{address.entry.duration_ms / 1000:.1f} s", symptom="its pages take over a second"
        )


@rule(
    Severity.NOTE,
    "Heavy images",
    why=f"An image of over {_HEAVY_IMAGE // 1000} KB holds up a page on a phone.",
    advice="Scale them to the size at which they are shown, and save them as WebP or AVIF.",
    judges=Judges.ALL_PAGES,
    needs_answers=True,
)
def image_heavy(site: Site) -> Faults:
    sizes = {image.url: image.entry.image_size for image in site.addresses if image.entry.image_size > _HEAVY_IMAGE}
    for url, pages in site.holders_of(sizes, site.held_assets.values()).items():
        yield UrlFault(url, f"{sizes[url] // 1000:,} KB", pages)
    if site.crawl.notes.check is not CheckState.DONE:
        yield Gap("images were not requested", "crawl with --check")
