"""`python -m sitetrail`."""

from sitetrail.cli.program import main

main()
