# For type checkers: in a checkout, `sitetrail.link_finder` is link_finder.py at the top level. See __init__.py.
from link_finder import *  # noqa: F403
