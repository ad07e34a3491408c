"""Pages in which the audit finds no fault until a test plants one."""

import csv
import json
import random
from collections import defaultdict

from support.site import links

_WORDS = [first + second for first in ("ba", "de", "ki", "lo", "mu", "ner", "sto", "vra") for second in "lmnprstkdz"]


def prose(seed, words=150):
    return " ".join(random.Random(seed).choices(_WORDS, k=words))


def page(name, *hrefs, head="", body=None, **own):
    """`title`, `description` and `h1` replace the page's own, and None leaves one out."""
    facts = {"title": f"All about {name}", "description": f"{name} {prose(name, 20)}", "h1": name} | own
    title, description, h1 = (
        "" if facts[fact] is None else tag.format(facts[fact])
        for fact, tag in zip(
            facts, ("<title>{}</title>", '<meta name=description content="{}">', "<h1>{}</h1>"), strict=True
        )
    )
    body = f"<p>{prose(name)}</p>" if body is None else body
    return f"<html lang=en><head>{title}{description}{head}</head><body>{h1}{body}{links(*hrefs)}"


def canonical(href):
    return f'<link rel=canonical href="{href}">'


NOINDEX = "<meta name=robots content=noindex>"


def audit(folder, *arguments):
    return json.loads(folder.short(folder.ask("audit", "--json", *arguments).out))


def touched(folder, *arguments):
    """The pages that each rule's findings touch."""
    pages = defaultdict(set)
    for finding in audit(folder, "--ignore-rule", "page-slow", *arguments)["findings"]:
        pages[finding["rule"]].update(finding["found_on"])
    return dict(pages)


def found(folder, *arguments):
    """The URLs that each rule names."""
    urls = defaultdict(set)
    for finding in audit(folder, *arguments)["findings"]:
        urls[finding["rule"]].add(finding["url"])
    return dict(urls)


def sheet(folder, name):
    return list(csv.DictReader(folder.export(name).splitlines()))
