# For type checkers: in a checkout, `sitetrail.general` is general.py at the top level. See __init__.py.
from general import *  # noqa: F403
