"""Crawl one website into a folder of plain files, and read that folder.

import sitetrail

folder = sitetrail.crawl("https://example.com", project="site", markdown=True)
for page in folder.pages():
    print(page.url, page.title)
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

# Five modules of this package (main, spider, general, link_finder and domain) lie one folder up in a checkout, and in
# here once installed. This makes them `sitetrail.spider` and so on in both places.
if not os.path.exists(os.path.join(__path__[0], "spider.py")):
    __path__.append(os.path.dirname(__path__[0]))

__all__ = ["Error", "Folder", "Page", "crawl", "extract", "open"]

if TYPE_CHECKING:
    from sitetrail.library import Error, Folder, Page, crawl, extract, open
else:

    def __getattr__(name):
        """The interface is imported on first use, because the command line starts in this package too."""
        if name not in __all__:
            raise AttributeError(f"module 'sitetrail' has no attribute {name!r}")
        return getattr(import_module("sitetrail.library"), name)

    def __dir__():
        return [*globals(), *__all__]
