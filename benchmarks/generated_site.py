"""Serves a made-up manual on loopback, and prints its port. usage: generated_site.py PAGES

Pages are about 20 KB, with prose, code, a table and 100 links. /sitemap-big.xml lists 50,000 URLs.
"""

import asyncio
import random
import sys

_WORDS = "the a of to and in crawl page folder request answer queue link record value server setting table".split()
_SITEMAP_URLS = 50_000


def _path(number: int) -> str:
    return f"/part-{number % 40}/page-{number}.html" if number else "/"


def _section(dice: random.Random, name: int) -> str:
    def prose() -> str:
        return " ".join(dice.choices(_WORDS, k=30))

    paragraphs = "".join(f"<p>{prose()} <code>value</code> {prose()} <em>and</em> {prose()}.</p>" for _ in range(3))
    code = "".join(f'<span class="n">{word}</span> <span class="o">=</span> 1\n' for word in dice.sample(_WORDS, 6))
    rows = "".join(f"<tr><td>{word}</td><td>{len(word)}</td></tr>" for word in dice.sample(_WORDS, 4))
    return f'<section id="s{name}"><h2>Part {name}</h2>{paragraphs}<pre>{code}</pre><table>{rows}</table></section>'


class Manual:
    def __init__(self, pages: int) -> None:
        self._pages, dice = pages, random.Random(1)
        self._bodies = ["".join(_section(dice, name) for name in range(6)) for _ in range(50)]
        self._menu = "".join(f'<li><a href="{_path(n % pages)}#s{n % 6}">Chapter {n}</a></li>' for n in range(80))

    def page(self, number: int) -> str:
        targets = [*range(5 * number + 1, 5 * number + 6), *(number * 7919 + step * 31 for step in range(15))]
        links = " ".join(f'<a href="{_path(n % self._pages)}#s{n % 6}">see {n}</a>' for n in targets)
        return (
            f'<!doctype html><html lang="en"><title>Page {number}</title><link rel="stylesheet" href="/style.css">'
            f"<nav><ul>{self._menu}</ul></nav><main><h1>Page {number}</h1>{self._bodies[number % 50]}"
            f'<p class="see-also">{links}</p></main><footer>A made-up manual</footer></html>'
        )

    def answer(self, path: str, host: str) -> tuple[str, str] | None:
        number = path.partition("/page-")[2].removesuffix(".html") or "0"
        if number.isdigit() and path == _path(int(number)):
            return "text/html; charset=utf-8", self.page(int(number))
        if path == "/sitemap-big.xml":
            urls = "".join(f"<url><loc>http://{host}{_path(n)}</loc></url>" for n in range(_SITEMAP_URLS))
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
            if "If-None-Match" in request:
                self._transport.write(b"HTTP/1.1 304 Not Modified\r\n\r\n")
                continue
            found = self._manual.answer(path, request.partition("Host: ")[2].partition("\r")[0])
            kind, body = found or ("text/plain", "")
            head = f'HTTP/1.1 {200 if found else 404} -\r\nContent-Type: {kind}\r\nETag: "1"\r\n'
            self._transport.write(f"{head}Content-Length: {len(body)}\r\n\r\n{body * (method == 'GET')}".encode())


async def serve(pages: int) -> None:
    manual = Manual(pages)
    server = await asyncio.get_running_loop().create_server(lambda: Connection(manual), "127.0.0.1", 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1])))
