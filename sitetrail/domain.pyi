# For type checkers: in a checkout, `sitetrail.domain` is domain.py at the top level. See __init__.py.
from domain import *  # noqa: F403
