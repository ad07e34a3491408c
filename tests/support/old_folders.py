"""Project folders as earlier releases wrote them, and the site that they are of.

Each is kept in tests/old_folders as a JSON object from file name to text, which no checkout changes the line ends of.
To record them again, in tests/: python -m support.old_folders FORMAT CHECKOUT_OF_ITS_RELEASE
"""

import json
import sys
import tempfile
from pathlib import Path

from support.command import ROOT, Folder, finish, wait_until
from support.site import Answer, Site, links, redirect, text, urlset

KINDS = "finished", "stopped", "killed", "checked", "refreshed", "killed-in-refresh"
_ORIGIN = "http://127.0.0.1:50000"  # as long as that of any test, since a journal holds the sizes of files


def fill(site):
    site.etags = True
    site.pages = {
        "/": "<title>Home</title>" + links("/a", "/b#top", "/moved", "/gone", "/private"),
        "/a": "<title>Café</title><img src=/lost.png>" + links("/c"),
        "/b": "<title>B</title>",
        "/c": "<title>C</title>",
        "/listed": "<title>Listed</title>",
        "/moved": redirect("/b", 301),
        "/robots.txt": text("User-agent: *\nDisallow: /private"),
        "/sitemap.xml": urlset(site.origin + "/listed"),
    }
    return site


def _saved(version, kind):
    return ROOT / f"tests/old_folders/format_{version}/{kind}.json"


def unpack(version, kind, folder, site):
    assert len(site.origin) == len(_ORIGIN)
    folder.origin = site.origin
    for name, content in json.loads(_saved(version, kind).read_bytes()).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.replace(_ORIGIN, site.origin).encode())


def _record(version, kind, folder, site, script):
    if "refresh" in kind:
        site.pages["/c"] = "<title>C, at first</title>"
        folder.crawl(site, script=script)
        fill(site).requests.clear()
    arguments = {"stopped": ["--max-pages", 2], "checked": ["--check"]}.get(kind, [])
    if "refresh" in kind:
        arguments = ["--refresh"]
    if "killed" in kind:
        site.pages["/b"] = Answer(wait=100)
    process = folder.start(site, *arguments, script=script)
    if "killed" in kind:  # with some pages committed, and those behind /b in the spool
        one_pass = "state/refresh/" if "refresh" in kind else ""
        wait_until(lambda: "/a" in folder.lines(one_pass + "crawled.txt") and "/c" in site.asked)
        process.kill()
    finish(process, None)
    files = {name: data.decode().replace(site.origin, _ORIGIN) for name, data in sorted(folder.files().items())}
    _saved(version, kind).write_text(json.dumps(files, indent=1, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    for name in KINDS:
        with tempfile.TemporaryDirectory() as scratch:
            _record(
                sys.argv[1],
                name,
                Folder(Path(scratch, "project")),
                fill(Site({})),
                Path(sys.argv[2], "main.py").resolve(),
            )
