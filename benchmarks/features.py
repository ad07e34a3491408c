"""Times every feature through the command line and the library, on made-up manuals, and prints a Markdown table."""

import argparse
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from generated_site import Manual, path_of
from measure import SITETRAIL, Measure, measure, median

BATCH_SITES = 4
# In this order, since the later ones read the folders that the earlier ones leave.
FEATURES = {
    "start-up, with one page": "{seed} -p one --max-pages 1",
    "crawl": "{seed} -p plain",
    "resume with nothing to do": "plain",
    "`--check`": "{seed} -p checked --check",
    "`--read main`": "{seed} -p main --read main",
    "`--markdown`": "{seed} -p markdown --markdown",
    "`--extract`": "{seed} -p fields --extract 'name=main h1' --extract 'next=.see-also a@href'",
    "`--warc`": "{seed} -p archived --warc",
    "`--from` that archive": "{seed} -p replayed --from archived/archive.warc.gz",
    "`--from` a folder, `--check`": "{seed} -p built --from public --check --no-external",
    "`--render`, a hundredth of the pages": "{seed} -p rendered --render --max-pages {hundredth}",
    "a sitemap of 50,000 URLs": "{seed} -p listed --sitemap /sitemap-big.xml --max-pages 2",
    "`--refresh`, unchanged": "plain --refresh",
    "`diff`, unchanged": "diff plain",
    "`--refresh`, 1% changed": "plain --refresh --user-agent later",
    "`diff`, 1% changed": "diff plain",
    "`diff` of two folders": "diff checked plain",
    "`audit`": "audit checked",
    "`audit --traffic`": "audit checked --traffic traffic.csv",
    "`status`": "status plain",
    "`why`": "why plain /part-7/page-7.html",
    **{
        f"`export` {kind}": f"export plain --format {kind}" for kind in ("csv", "json", "jsonl", "redirects", "sitemap")
    },
    **{
        f"`export` {kind}": f"export checked --format {kind}"
        for kind in ("junit", "html", "pages", "links", "findings", "xlsx")
    },
    **{f"`export` {kind}": f"export markdown --format {kind}" for kind in ("markdown", "llms")},
    "`export` chunks": "export markdown --format chunks -o chunks.jsonl",
    "`export` chunks `--since`, unchanged": "export markdown --format chunks --since chunks.jsonl",
    "`migrate`, every page moved": "migrate moved plain -o map.csv",
    "`rules`": "rules map.csv --format nginx --accept-review",
    "`verify`": "verify redirects.csv",
    f"`batch`, the pages over {BATCH_SITES} sites": "batch sites.txt --into many",
    "the same with `--jobs 1`": "batch sites.txt --into one-by-one --jobs 1",
}
LIBRARY = {
    "`sitetrail.crawl`": "sitetrail.crawl('{seed}', 'library')",
    "`folder.pages()`": "all(sitetrail.open('markdown').pages())",
    "`folder.chunks()`": "all(sitetrail.open('markdown').chunks())",
    "`folder.findings()`": "all(sitetrail.open('checked').findings())",
    "`folder.broken()`": "all(sitetrail.open('checked').broken())",
}


@contextmanager
def manual(pages: int) -> Iterator[str]:
    script = Path(__file__).with_name("generated_site.py")
    with subprocess.Popen([sys.executable, script, str(pages)], stdout=subprocess.PIPE) as server:
        assert server.stdout
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}/"
        finally:
            server.kill()


def _prepare_inputs(folder: Path, seed: str, pages: int) -> None:
    """The manual as a build folder, a crawl of it under other addresses, its server's redirects, and its traffic."""
    site = Manual(pages)
    for number in range(pages):
        path = folder / "public" / (path_of(number)[1:] or "index.html")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(site.page(number))
        (folder / "old").mkdir(exist_ok=True)
        moved = re.sub(r"/part-\d+/page-(\d+)", r"/\1", site.page(number))
        (folder / "old" / f"{number or 'index'}.html").write_text(moved)
    (folder / "public/style.css").touch()
    measure([*SITETRAIL, "https://old.example/", "--from", "old", "-p", "moved"], folder)
    rows = (f"{seed}old/page-{number}.html,{seed}{path_of(number)[1:]}\n" for number in range(1, pages))
    (folder / "redirects.csv").write_text("Old_URL,New_URL\n" + "".join(rows))
    visits = (f"{path_of(number)},{pages - number}\n" for number in range(pages))
    (folder / "traffic.csv").write_text("Page,Clicks\n" + "".join(visits))


def _command(name: str, seed: str, pages: int) -> list[str]:
    if name in LIBRARY:
        return [sys.executable, "-c", f"import sitetrail; {LIBRARY[name].format(seed=seed)}"]
    arguments = FEATURES[name].format(seed=seed, hundredth=max(pages // 100, 1))
    return [*SITETRAIL, *shlex.split(arguments)]


def one_round(pages: int, names: list[str]) -> Iterator[tuple[str, Measure]]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        seed, *sites = (stack.enter_context(manual(n)) for n in [pages] + [pages // BATCH_SITES] * BATCH_SITES)
        (folder / "sites.txt").write_text("\n".join(sites))
        _prepare_inputs(folder, seed, pages)
        for name in names:
            yield name, measure(_command(name, seed, pages), folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=int, default=[100, 5000], help="site sizes (default: 100 5000)")
    parser.add_argument("--rounds", type=int, default=3, help="of which the median is shown (default: 3)")
    parser.add_argument(
        "--skip", action="append", default=[], help="leave out the features that have this in their name"
    )
    options = parser.parse_args()
    names = [name for name in FEATURES | LIBRARY if not any(text in name for text in options.skip)]
    results: defaultdict[tuple[str, int], list[Measure]] = defaultdict(list)
    for pages in options.pages * options.rounds:
        for name, result in one_round(pages, names):
            print(f"{pages:,} pages, {name}: {result}", file=sys.stderr)
            results[name, pages].append(result)
    print("| Feature |", " | ".join(f"{pages:,} pages" for pages in options.pages), "|")
    print("|---" * (len(options.pages) + 1) + "|")
    for name in names:
        print(f"| {name} |", " | ".join(str(median(results[name, pages])) for pages in options.pages), "|")


if __name__ == "__main__":
    main()
