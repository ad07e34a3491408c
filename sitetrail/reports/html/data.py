"""What the report's scripts work on."""

from msgspec import Struct, json

from sitetrail.audit.findings import RuleResult
from sitetrail.audit.health import healths
from sitetrail.audit.site import Site
from sitetrail.domain import authority
from sitetrail.reports.html.addresses import AddressRow, AddressRows, answer_in_words
from sitetrail.reports.html.changes import ChangesShown
from sitetrail.reports.html.findings import RuleRows
from sitetrail.reports.html.packing import NumberLists, UrlNumbers, packed


class RedirectRow(Struct, gc=False):
    address: int
    hops: list[int]  # where it leads, in turn. A loop goes round once
    ending: str


def script_data(
    site: Site, results: list[RuleResult], changes: ChangesShown | None, number_of: UrlNumbers
) -> dict[str, str]:
    """Packed, by the id of the element that holds it."""
    lists = NumberLists()
    rule_rows = RuleRows(site, number_of, lists)
    rules = [rule_rows.of(result) for result in results]
    redirects = [
        RedirectRow(number_of(first.url), [number_of(hop.location) for hop in chain.hops], answer_in_words(chain.end))
        for first, chain in site.chains.redirects()
    ]
    addresses = list(AddressRows(site, healths(site, results), number_of, lists))
    facts = {
        "origin": site.origin,
        "host": authority(site.origin),
        "rules": rules,
        "redirects": redirects,
        "changes": changes,
        "addressFields": AddressRow.__struct_encode_fields__,
        "addresses": addresses,
        "listSizes": lists.sizes(),
    }
    return {"facts": packed([json.encode(facts)]), "lists": lists.packed()}
