"""Finds and starts Chromium. It ends when its pipe closes, and so never outlives the crawl."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from typing import Any

from sitetrail.model.errors import CannotGoOn, UsageError
from sitetrail.render.devtools import BrowserError, DevTools

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_HOW_TO_GET_IT = "--render needs Chromium: put one on PATH, or `pip install playwright && playwright install chromium`"
_SECONDS_TO_END = 2
# For what interception does not see, such as a worker's WebSocket.
_NO_WAY_OUT = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
]
_UNWANTED_FEATURES = (
    # With these, each page gets a new frame or process.
    "RenderDocument BackForwardCache ProactivelySwapBrowsingInstance SpareRendererForSitePerProcess "
    "InitialWebUI PreloadTopChromeWebUI WebUIOmniboxPopup WebUIOmniboxAimPopup WebUIOmniboxFullPopup "
    "Translate OptimizationHints MediaRouter PaintHolding AutofillServerCommunication HttpsUpgrades Prerender2"
).split()
_FLAGS = [
    *(
        "--headless --remote-debugging-pipe --no-startup-window --no-first-run --mute-audio "
        "--password-store=basic --use-mock-keychain --disable-field-trial-config --disable-breakpad --disable-sync "
        "--disable-extensions --disable-component-extensions-with-background-pages --disable-component-update "
        "--disable-background-networking --disable-back-forward-cache --disable-hang-monitor "
        "--disable-renderer-backgrounding --disable-background-timer-throttling --disable-ipc-flooding-protection "
        "--disable-gpu --disable-software-rasterizer --in-process-gpu --enable-features=NetworkServiceInProcess2 "
        "--blink-settings=imagesEnabled=false --disable-remote-fonts"
    ).split(),
    "--disable-frame-rate-limit",  # else a tab without a window gets no frames, and so no scroll events
    "--disable-features=" + ",".join(_UNWANTED_FEATURES),
    *_NO_WAY_OUT,
]
# Chromium wants its pipes as descriptors 3 and 4. The shell also removes the profile after a kill of the crawl.
_WRAPPER = '"$@" 3<&0 4>&1 </dev/null >/dev/null; rm -rf "$0"'


@cache
def program() -> str:
    if found := next(filter(None, map(shutil.which, _PROGRAMS)), None):
        return found
    with suppress(ImportError):
        from playwright.sync_api import sync_playwright

        with sync_playwright() as playwright:
            if os.path.exists(path := playwright.chromium.executable_path):
                return path
    raise UsageError(_HOW_TO_GET_IT)


class Chromium:
    def __init__(self, *, sandbox: bool) -> None:
        command, self._profile = [program(), *_FLAGS], tempfile.mkdtemp(prefix="sitetrail-")
        command += [f"--user-data-dir={self._profile}"] + ["--no-sandbox"] * (not sandbox)
        self._process, commands, messages = _spawn(command, self._profile)
        self.devtools = DevTools(commands, messages)

    @classmethod
    def start(cls) -> "Chromium":
        """Pages are strangers' code. But Chromium's sandbox cannot run as root, nor in some containers."""
        for sandbox in (True, False) if getattr(os, "geteuid", lambda: 1)() else (False,):
            chromium = cls(sandbox=sandbox)
            with suppress(BrowserError, TimeoutError):
                # It opens tabs without a window only while it has an ordinary one.
                chromium.devtools.call("Target.createTarget", url="about:blank")
                return chromium
            chromium.close()
        raise CannotGoOn(f"--render needs Chromium, and {program()} does not start")

    def close(self) -> None:
        self.devtools.send("Browser.close")
        try:
            self._process.wait(_SECONDS_TO_END)
        except subprocess.TimeoutExpired:
            if sys.platform == "win32":
                self._process.kill()
            else:
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
        shutil.rmtree(self._profile, ignore_errors=True)


def _spawn(command: list[str], profile: str) -> tuple[subprocess.Popen[bytes], Any, Any]:
    """The process and our ends of its pipes. It is in a group of its own, which a Ctrl-C does not reach."""
    (its_in, commands), (messages, its_out) = os.pipe(), os.pipe()
    options: dict[str, Any]
    if sys.platform == "win32":
        import msvcrt

        handles = [msvcrt.get_osfhandle(end) for end in (its_in, its_out)]
        for handle in handles:
            os.set_handle_inheritable(handle, True)
        command = [*command, "--remote-debugging-io-pipes={},{}".format(*handles)]
        options = {"startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles})}
        options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
    else:
        command = ["/bin/sh", "-c", _WRAPPER, profile, *command]
        options = {"stdin": its_in, "stdout": its_out, "start_new_session": True}
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **options)
    os.close(its_in)
    os.close(its_out)
    return process, os.fdopen(commands, "wb"), os.fdopen(messages, "rb")
