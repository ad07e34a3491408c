"""What the attributes of a link say about whether it acts. Web frameworks mark their buttons so."""

from collections.abc import Mapping

from sitetrail.model.outcomes import Objection

_METHODS = ("data-method", "data-turbo-method", "data-ajax-method", "data-request-method", "up-method")
_SENDS = {"hx-post", "hx-put", "hx-patch", "hx-delete", "data-hx-post", "data-hx-delete"}
_CONFIRMATIONS = {"data-confirm", "data-turbo-confirm", "data-ajax-confirm", "hx-confirm", "up-confirm", "wire:confirm"}
SIGNS_OF_ACTION = frozenset({"onclick", *_METHODS, *_SENDS, *_CONFIRMATIONS})


def objection_by_attributes(attributes: Mapping[str, str | None], *, logged_in: bool) -> Objection | None:
    names_other_method = any((attributes.get(name) or "get").lower() != "get" for name in _METHODS)
    if names_other_method or not _SENDS.isdisjoint(attributes):
        return Objection.MAY_ACT
    asks_to_confirm = (
        not _CONFIRMATIONS.isdisjoint(attributes) or "confirm" in (attributes.get("onclick") or "").lower()
    )
    if asks_to_confirm:
        return Objection.ACTS if logged_in else Objection.MAY_ACT
    return None
