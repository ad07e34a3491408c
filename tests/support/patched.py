"""Runs sitetrail with some of its constants changed, so that a test need not wait.

usage: PATCH='{"module.NAME": 1}' python patched.py ARGUMENTS
"""

import json
import os
import sys
from importlib import import_module
from pathlib import Path


def launch():
    sys.path[0] = str(Path(__file__).resolve().parents[2])
    for name, value in json.loads(os.environ.get("PATCH", "{}")).items():
        module, _, constant = name.rpartition(".")
        getattr(import_module(module), constant)  # a name that has gone must not pass unnoticed
        setattr(import_module(module), constant, value)
    import_module("sitetrail.cli.program").main()


if __name__ == "__main__":
    launch()
