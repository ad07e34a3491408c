"""The Python interface. docs/python.md describes it."""

import logging

from sitetrail.library.crawling import crawl
from sitetrail.library.folder import Folder, open
from sitetrail.library.page import Page, extract
from sitetrail.model.errors import Stop as Error

__all__ = ["Error", "Folder", "Page", "crawl", "extract", "open"]

# Without this, Python would print our warnings in a program that has not set up logging.
logging.getLogger("sitetrail").addHandler(logging.NullHandler())
