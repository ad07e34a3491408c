"""Runs sitetrail with one second of patience for a site that is down."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[2])
    import main
    from network import outage

    outage.PATIENCE = 1
    main.main()
