# For type checkers: in a checkout, `sitetrail.main` is main.py at the top level. See __init__.py.
from main import *  # noqa: F403
