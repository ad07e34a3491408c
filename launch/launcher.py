"""The wheel's `sitetrail` command. The sources lie beside it, and import each other by plain names."""

import sys
from pathlib import Path


def launch() -> None:
    sys.path.insert(0, str(Path(__file__).parent))
    from main import main

    main()


if __name__ == "__main__":
    launch()
