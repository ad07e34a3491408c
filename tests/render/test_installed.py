"""--render finds a browser where each system installs it."""

import sys

import pytest

from sitetrail.render.installed import find_browser


@pytest.fixture
def install(tmp_path, monkeypatch):
    """A machine with no browser on PATH, whose folders for programs are empty."""
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    for variable in ("PROGRAMFILES", "PROGRAMFILES(X86)", "LOCALAPPDATA", "HOME"):
        monkeypatch.setenv(variable, str(tmp_path / variable))

    def put(name):
        path = tmp_path / name
        path.parent.mkdir(parents=True)
        path.touch()
        return str(path)

    return put


@pytest.mark.parametrize(
    "name",
    [
        "PROGRAMFILES/Google/Chrome/Application/chrome.exe",
        "LOCALAPPDATA/Google/Chrome/Application/chrome.exe",
        "PROGRAMFILES(X86)/Microsoft/Edge/Application/msedge.exe",
    ],
)
def test_on_windows(install, name):
    program = install(name)
    assert find_browser("win32") == program


def test_chrome_is_preferred_to_the_edge_that_every_windows_has(install):
    install("PROGRAMFILES(X86)/Microsoft/Edge/Application/msedge.exe")
    chrome = install("LOCALAPPDATA/Google/Chrome/Application/chrome.exe")
    assert find_browser("win32") == chrome


@pytest.mark.skipif(sys.platform != "linux", reason="needs a HOME, and no real /Applications")
@pytest.mark.parametrize("name", ["Google Chrome", "Microsoft Edge"])
def test_on_macos(install, name):
    program = install(f"HOME/Applications/{name}.app/Contents/MacOS/{name}")
    assert find_browser("darwin") == program
