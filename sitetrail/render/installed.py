"""Finds a browser to render with: Chromium, Chrome or Edge, wherever each system installs it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from sitetrail.model.errors import UsageError

_NAMES_ON_PATH = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "microsoft-edge",
    "microsoft-edge-stable",
)
_WINDOWS_PROGRAMS = (
    "Google/Chrome/Application/chrome.exe",
    "Chromium/Application/chrome.exe",
    "Microsoft/Edge/Application/msedge.exe",
)
_WINDOWS_FOLDERS = ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA")  # environment variables
_MACOS_APPLICATIONS = ("Google Chrome", "Chromium", "Microsoft Edge")
_ASK_PLAYWRIGHT = """
import os, sys
from playwright.sync_api import sync_playwright
with sync_playwright() as playwright:
    sys.stdout.buffer.write(os.fsencode(playwright.chromium.executable_path))
"""
_HOW_TO_GET_ONE = (
    "--render needs Chromium, Chrome or Edge: install one, or `pip install playwright && playwright install chromium`"
)


def find_browser(system: str = sys.platform) -> str:
    """The path of its program. `system` is a value of `sys.platform`."""
    for name in _NAMES_ON_PATH:
        if path := shutil.which(name):
            return path
    for place in _usual_places(system):
        if place.is_file():
            return str(place)
    if path := _playwrights_chromium():
        return path
    raise UsageError(_HOW_TO_GET_ONE)


def _usual_places(system: str) -> Iterator[Path]:
    """On Windows and macOS, a browser's installer does not put it on PATH."""
    if system == "win32":
        for program in _WINDOWS_PROGRAMS:
            for variable in _WINDOWS_FOLDERS:
                if folder := os.environ.get(variable):
                    yield Path(folder, program)
    elif system == "darwin":
        for name in _MACOS_APPLICATIONS:
            for folder in ("/Applications", os.path.expanduser("~/Applications")):
                yield Path(folder, f"{name}.app", "Contents", "MacOS", name)


def _playwrights_chromium() -> str | None:
    """Playwright is asked in a process of its own, because it refuses to run inside an event loop, as in a notebook."""
    if find_spec("playwright") is None:
        return None
    command = [sys.executable, "-P", "-c", _ASK_PLAYWRIGHT]  # -P: import nothing from the current folder
    path = os.fsdecode(subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False).stdout)
    return path if os.path.isfile(path) else None
