"""The rules of the audit, by subject. Importing this registers them."""

from sitetrail.audit.rule import RULES
from sitetrail.audit.rules import canonicals, content, hreflang, indexing, links, markup, structure, weight

__all__ = ["RULES", "canonicals", "content", "hreflang", "indexing", "links", "markup", "structure", "weight"]
