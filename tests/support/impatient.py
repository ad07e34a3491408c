"""Runs sitetrail with one second of patience for a site that is down, and helpers however busy the machine."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).resolve().parents[2])
    import main
    from content import cores
    from network import outage

    outage.PATIENCE, cores._BUSY = 1, 0
    main.main()
