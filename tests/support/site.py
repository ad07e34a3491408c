"""A real HTTP server on loopback, described by a dict from request target to answer."""

import random
import threading
import time
import zlib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socket import IPPROTO_TCP, TCP_NODELAY
from socketserver import TCPServer


@dataclass
class Answer:
    body: str | bytes = ""
    status: int = 200
    type: str | None = "text/html; charset=utf-8"
    headers: dict = field(default_factory=dict)
    wait: float = 0


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    at: float
    status: int = 0


class Raw:
    """Bytes to send as they are, with a pause after each piece. The connection then closes."""

    def __init__(self, pieces=(), pause=0):
        self.pieces, self.pause = pieces, pause


def links(*hrefs):
    return "".join(f'<a href="{href}">to {href}</a> ' for href in hrefs)


def prose(key):
    """A paragraph that no other key gives."""
    dice = random.Random(str(key))
    return f"<p>{' '.join(''.join(dice.choices('aeioulmnrst', k=6)) for _ in range(20))}</p>"


def article(title, *hrefs):
    return f"<title>{title}</title><h1>{title}</h1>{prose(title)}{links(*hrefs)}"


def redirect(to, status=302, **headers):
    return Answer(status=status, headers={"Location": to, **headers})


def text(body):
    return Answer(body, type="text/plain")


def urlset(*urls, root="urlset", item="url"):
    items = "".join(f"<{item}><loc>{url}</loc></{item}>" for url in urls)
    return f'<?xml version="1.0"?><{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{items}</{root}>'


def tree(size, wait=0):
    """A site in which each page leads to three more, and back to the start."""

    def page(number):
        children = (f"/{child}" for child in range(3 * number + 1, min(3 * number + 4, size)))
        return Answer(f"<title>Page {number}</title><p>Text {number}</p>{links(*children, '/')}", wait=wait)

    return {f"/{number or ''}": page(number) for number in range(size)}


class Site(ThreadingHTTPServer):
    """An answer is HTML, an `Answer`, `Raw`, a function of the request, or a list for successive requests."""

    request_queue_size = 128

    def __init__(self, pages, tls=None, etags=False):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.pages, self.etags, self.requests, self.connections = dict(pages), etags, [], 0
        self.fallback = Answer("Not found", 404)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.url = self.origin + "/"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def server_bind(self):
        """HTTPServer's own looks up the host's name, which can take half a minute on macOS."""
        TCPServer.server_bind(self)
        self.server_port = self.server_address[1]

    def close(self):
        self.fallback, self.pages = Raw(), {}
        self.shutdown()
        self.server_close()

    def go_down_at(self, target):
        """Returns what brings the site up again."""
        pages, fallback = dict(self.pages), self.fallback

        def fail(_):
            self.pages, self.fallback = {}, Raw()
            return Raw()

        def come_back():
            self.pages, self.fallback = pages, fallback

        self.pages[target] = fail
        return come_back

    def handle_error(self, request, client_address):
        """A crawler that is killed drops its connections."""

    @property
    def asked(self):
        """The targets that were requested, but for the two that every crawl asks for."""
        return [r.target for r in self.requests if r.target not in ("/robots.txt", "/sitemap.xml")]

    @property
    def repeats(self):
        return (Counter(self.asked) - Counter(set(self.asked))).total()

    def request(self, target):
        return next(request for request in reversed(self.requests) if request.target == target)

    def answer(self, request):
        answer = self.pages.get(request.target, self.fallback)
        if isinstance(answer, list):
            answer = answer.pop(0) if len(answer) > 1 else answer[0]
        answer = answer(request) if callable(answer) else answer
        return Answer(answer) if isinstance(answer, str | bytes) else answer


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def setup(self):
        super().setup()
        self.connection.setsockopt(IPPROTO_TCP, TCP_NODELAY, 1)
        self.server.connections += 1

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.requestline.split()[1], self.headers, time.perf_counter())
        self.server.requests.append(request)
        answer = self.server.answer(request)
        with suppress(OSError):
            self._send_raw(answer) if isinstance(answer, Raw) else self._send(answer, request)

    do_HEAD = do_POST = do_GET

    def _send_raw(self, raw):
        self.close_connection = True
        for piece in raw.pieces:
            self.wfile.write(piece)
            time.sleep(raw.pause)

    def _send(self, answer, request):
        time.sleep(answer.wait)
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        headers = {"Content-Type": answer.type, "Content-Length": len(body), **answer.headers}
        request.status = answer.status
        if self.server.etags and answer.status == 200:
            headers["ETag"] = f'"{zlib.crc32(body)}"'
            if self.headers["If-None-Match"] == headers["ETag"]:
                request.status, body = 304, b""
        self.send_response(request.status)
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass
