"""The rules of the audit, by subject. Importing this registers them."""

from sitetrail.audit.rule import RULES
from sitetrail.audit.rules import content, indexing, links, markup, weight

__all__ = ["RULES", "content", "indexing", "links", "markup", "weight"]
