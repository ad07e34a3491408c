# For type checkers: in a checkout, `sitetrail.spider` is spider.py at the top level. See __init__.py.
from spider import *  # noqa: F403
