"""Crawl one website into a folder of plain files."""

import os

# Five modules of this package (main, spider, general, link_finder and domain) lie one folder up in a checkout, and in
# here once installed. This makes them `sitetrail.spider` and so on in both places.
if not os.path.exists(os.path.join(__path__[0], "spider.py")):
    __path__.append(os.path.dirname(__path__[0]))
