"""Serves a made-up manual on loopback, and prints its port. usage: generated_site.py PAGES

Pages are about 20 KB, with prose, code, a table and 100 links. /sitemap-big.xml lists 50,000 URLs, and
/old/page-N.html redirects. For the user agent "later", one page in a hundred has changed.
"""

import asyncio
import random
import sys

_SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
_WORDS = [first + second for first in _SYLLABLES for second in ("", *_SYLLABLES)]
_SITEMAP_URLS = 50_000


def path_of(number: int) -> str:
    return f"/part-{number % 40}/page-{number}.html" if number else "/"


def _example(dice: random.Random) -> str:
    code = "".join(f'<span class="n">{word}</span> <span class="o">=</span> 1\n' for word in dice.sample(_WORDS, 6))
    rows = "".join(f"<tr><td>{word}</td><td>{len(word)}</td></tr>" for word in dice.sample(_WORDS, 4))
    return f"<pre>{code}</pre><table>{rows}</table>"


class Manual:
    """Every page has text of its own. Its sentences are cut from one long text, which costs the server little."""

    def __init__(self, pages: int) -> None:
        self._pages, dice = pages, random.Random(1)
        self._text = " ".join(dice.choices(_WORDS, [1 / rank for rank in range(1, len(_WORDS) + 1)], k=1_000_000))
        self._examples = [_example(dice) for _ in range(97)]
        self._menu = "".join(f'<li><a href="{path_of(n % pages)}#s{n % 6}">Chapter {n}</a></li>' for n in range(80))

    def _words(self, dice: random.Random, length: int) -> str:
        start = int(dice.random() * (len(self._text) - length))
        return self._text[start : start + length].strip()

    def _section(self, dice: random.Random, name: int) -> str:
        prose = "".join(
            f"<p>{self._words(dice, 160)} <code>value</code> {self._words(dice, 140)}. {self._words(dice, 160)}.</p>"
            for _ in range(3)
        )
        return f'<section id="s{name}"><h2>{self._words(dice, 20)}</h2>{prose}{dice.choice(self._examples)}</section>'

    def page(self, number: int) -> str:
        dice = random.Random(number)
        targets = [*range(5 * number + 1, 5 * number + 6), *(number * 7919 + step * 31 for step in range(15))]
        links = " ".join(f'<a href="{path_of(n % self._pages)}#s{n % 6}">see {n}</a>' for n in targets)
        title, body = self._words(dice, 30), "".join(self._section(dice, name) for name in range(6))
        return (
            f'<!doctype html><html lang="en"><title>{title}</title><link rel="stylesheet" href="/style.css">'
            f"<nav><ul>{self._menu}</ul></nav><main><h1>{title}</h1>{body}"
            f'<p class="see-also">{links}</p></main><footer>A made-up manual</footer></html>'
        )

    def answer(self, path: str, host: str) -> tuple[str, str] | None:
        number = path.partition("/page-")[2].removesuffix(".html") or "0"
        if number.isdigit() and path == path_of(int(number)):
            return "text/html; charset=utf-8", self.page(int(number))
        if path == "/sitemap-big.xml":
            urls = "".join(f"<url><loc>http://{host}{path_of(n)}</loc></url>" for n in range(_SITEMAP_URLS))
            return "application/xml", f"<urlset>{urls}</urlset>"
        return ("text/css", "") if path == "/style.css" else None


class Connection(asyncio.Protocol):
    """Just enough HTTP, so that the server takes little of the processor from what is measured."""

    def __init__(self, manual: Manual) -> None:
        self._manual, self._received = manual, b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        *requests, self._received = (self._received + data).split(b"\r\n\r\n")
        for request in map(bytes.decode, requests):
            method, path, _ = request.split(" ", 2)
            has_changed = "User-Agent: later" in request and path.endswith("01.html")
            if "If-None-Match" in request and not has_changed:
                self._transport.write(b"HTTP/1.1 304 Not Modified\r\n\r\n")
                continue
            if number := path.partition("/old/page-")[2].removesuffix(".html"):
                moved = f"HTTP/1.1 301 -\r\nLocation: {path_of(int(number))}\r\nContent-Length: 0\r\n\r\n"
                self._transport.write(moved.encode())
                continue
            found = self._manual.answer(path, request.partition("Host: ")[2].partition("\r")[0])
            kind, body = found or ("text/plain", "")
            if has_changed:
                body = body.replace("</h1>", "</h1><p>This page has changed.</p>")
            head = f'HTTP/1.1 {200 if found else 404} -\r\nContent-Type: {kind}\r\nETag: "1"\r\n'
            sent = body if method == "GET" else ""
            self._transport.write(f"{head}Content-Length: {len(body)}\r\n\r\n{sent}".encode())


async def serve(pages: int) -> None:
    manual = Manual(pages)
    server = await asyncio.get_running_loop().create_server(lambda: Connection(manual), "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1])))
