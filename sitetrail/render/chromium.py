"""Starts and ends Chromium. It also ends by itself when its pipe closes, and so never outlives the crawl."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from io import BufferedReader, BufferedWriter
from typing import Any

from sitetrail.model.errors import CannotGoOn
from sitetrail.render.devtools import BrowserError, DevTools

_SECONDS_TO_END = 2
_UNWANTED_FEATURES = (
    # With these, each page gets a new frame or process.
    "RenderDocument",
    "BackForwardCache",
    "ProactivelySwapBrowsingInstance",
    "SpareRendererForSitePerProcess",
    # These load parts of the browser's own window.
    "InitialWebUI",
    "PreloadTopChromeWebUI",
    "WebUIOmniboxPopup",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxFullPopup",
    # These make requests of their own, or hold a page back.
    "Translate",
    "OptimizationHints",
    "MediaRouter",
    "PaintHolding",
    "AutofillServerCommunication",
    "HttpsUpgrades",
    "Prerender2",
)
FLAGS = (
    # No window, and no questions.
    "--headless",
    "--no-startup-window",
    "--no-first-run",
    "--mute-audio",
    "--password-store=basic",
    "--use-mock-keychain",
    # We talk to it over pipes. On Windows it would lose them by starting itself again: Chrome 138 and later does that
    # to give up an Administrator's rights, and Edge to leave a compatibility layer.
    "--remote-debugging-pipe",
    "--do-not-de-elevate",
    "--edge-skip-compat-layer-relaunch",
    # Nothing that runs beside the pages.
    "--disable-field-trial-config",
    "--disable-breakpad",
    "--disable-sync",
    "--disable-extensions",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-background-networking",
    "--disable-back-forward-cache",
    "--disable-hang-monitor",
    "--disable-features=" + ",".join(_UNWANTED_FEATURES),
    # A tab that nobody looks at runs at full speed.
    "--disable-renderer-backgrounding",
    "--disable-background-timer-throttling",
    "--disable-ipc-flooding-protection",
    "--disable-frame-rate-limit",  # else it gets no frames, and so no scroll events
    # Nothing is drawn, and there are fewer processes.
    "--disable-gpu",
    "--disable-software-rasterizer",
    "--in-process-gpu",
    "--enable-features=NetworkServiceInProcess2",
    "--blink-settings=imagesEnabled=false",
    "--disable-remote-fonts",
    # No network of its own, for the requests that we cannot intercept, such as a worker's WebSocket.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://nowhere.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
)
# Chromium wants its pipes as descriptors 3 and 4. The shell also removes the profile if the crawl is killed.
_SHELL_WRAPPER = '"$@" 3<&0 4>&1 </dev/null >/dev/null; rm -rf "$0"'


class Chromium:
    """One running browser, with a profile of its own."""

    def __init__(self, program: str, *, has_sandbox: bool) -> None:
        self.has_sandbox = has_sandbox
        self._closing, self._is_closed = threading.Lock(), False
        self._profile = tempfile.mkdtemp(prefix="sitetrail-")
        command = [program, *FLAGS, f"--user-data-dir={self._profile}"]
        if not has_sandbox:
            command.append("--no-sandbox")
        self._process, commands, messages = _spawn(command, self._profile)
        self.devtools = DevTools(commands, messages)

    @classmethod
    def start(cls, program: str) -> "Chromium":
        """With its sandbox if possible, since pages are strangers' code. That fails as root and in some containers."""
        is_root = sys.platform != "win32" and os.geteuid() == 0
        choices = [False] if is_root else [True, False]
        for has_sandbox in choices:
            chromium = cls(program, has_sandbox=has_sandbox)
            try:
                # It opens tabs without a window only while it has an ordinary one.
                chromium.devtools.call("Target.createTarget", url="about:blank")
            except (BrowserError, TimeoutError):
                chromium.close()
            except BaseException:  # such as Ctrl-C
                chromium.close()
                raise
            else:
                return chromium
        raise CannotGoOn(f"--render needs Chromium, and {program} does not start")

    def close(self) -> None:
        """Leaves no process, thread, pipe or file. Any thread may call it, and more than once."""
        with self._closing:
            if self._is_closed:
                return
            self._is_closed = True
            self.devtools.send("Browser.close")
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_END)
            self._kill_what_is_left()
            self._process.wait()
            self.devtools.close()
            shutil.rmtree(self._profile, ignore_errors=True)

    def _kill_what_is_left(self) -> None:
        if sys.platform == "win32":
            self._process.kill()
        else:
            with suppress(ProcessLookupError, PermissionError):  # nothing is; macOS says so with the second
                os.killpg(self._process.pid, signal.SIGKILL)


def _spawn(command: list[str], profile: str) -> tuple[subprocess.Popen[bytes], BufferedWriter, BufferedReader]:
    """The process and our ends of its pipes. It is in a group of its own, which a Ctrl-C does not reach."""
    its_in, commands = os.pipe()
    messages, its_out = os.pipe()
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
        command = ["/bin/sh", "-c", _SHELL_WRAPPER, profile, *command]
        options = {"stdin": its_in, "stdout": its_out, "start_new_session": True}
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **options)
    os.close(its_in)
    os.close(its_out)
    return process, os.fdopen(commands, "wb"), os.fdopen(messages, "rb")
