"""The headers, login and cookies that the user gave, which go to the site alone."""

import base64
import re
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.parse import unquote_to_bytes

from requests import PreparedRequest
from requests.cookies import create_cookie, extract_cookies_to_jar, get_cookie_header

from model.errors import UsageError
from model.settings import Settings
from network.transport import Reply
from storage import files

_HEADER = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+)\s*:[ \t]*([^\r\n\0]*?)\s*", re.ASCII)
_COOKIE = re.compile(r"(\S+)\t(TRUE|FALSE)\t(.+?)\t(TRUE|FALSE)\t(-?\d{0,20})(?:\.\d+)?\t([^\t]*)\t?([^\t]*)", re.I)


def _as_sent(text: str) -> str:
    """http.client sends a header as Latin-1; this makes it send the UTF-8 that was typed."""
    return text.encode(errors="surrogateescape").decode("latin-1")


def secret_headers(settings: Settings) -> dict[str, str]:
    headers = {}
    if settings.login:
        login = unquote_to_bytes(settings.login if ":" in settings.login else settings.login + ":")
        headers["Authorization"] = "Basic " + base64.b64encode(login).decode()
    for number, text in enumerate(settings.header, 1):
        header = _HEADER.fullmatch(text)
        if not header:  # and the message must not show it
            raise UsageError(f"header {number} is not of the form -H 'Name: value'")
        headers[header[1].title()] = _as_sent(header[2])
    return headers


class Cookies:
    """A jar that threads may share. CookieJar has its own lock."""

    def __init__(self) -> None:
        self._jar = CookieJar()
        self._used = False

    def load(self, path: Path) -> None:
        """Read a cookies.txt. MozillaCookieJar would refuse one without its heading, or with a BOM."""
        with files.open_text(path) as file:
            lines = [line.strip().removeprefix("#HttpOnly_") for line in file]
        for number, line in enumerate(lines, 1):
            if not line or line.startswith("#"):
                continue
            cells = line.split("\t") if "\t" in line else line.split(None, 6)  # pasting turns tabs into spaces
            fields = _COOKIE.fullmatch("\t".join(map(str.strip, cells)))
            if not fields:
                raise UsageError(f"{path} line {number} lacks the seven fields of a Netscape cookies.txt")
            host, _, path_, secure, expires, name, value = fields.groups()
            lasts = int(expires) if expires.isdigit() and int(expires) else None  # 0 and -1 mark a session cookie
            host = host if "." in host.lstrip(".") else host.lstrip(".") + ".local"  # as CookieJar names localhost
            details = {"domain": host, "path": path_, "secure": secure.upper() == "TRUE", "expires": lasts}
            self._jar.set_cookie(create_cookie(_as_sent(name), _as_sent(value), **details))
            self._used = True
        if not self._used:
            raise UsageError(f"{path} holds no cookies")

    def add_to(self, request: PreparedRequest) -> None:
        if self._used:
            given = str(request.headers.pop("Cookie", ""))
            if cookies := "; ".join(filter(None, (given, get_cookie_header(self._jar, request)))):
                request.headers["Cookie"] = cookies

    def take_from(self, reply: Reply) -> None:
        if "set-cookie" in reply.headers:
            self._used = True
            extract_cookies_to_jar(self._jar, reply.request, reply.raw)
