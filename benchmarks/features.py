"""Times every feature through the command line, on made-up manuals, and prints a Markdown table."""

import argparse
import importlib.util
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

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
    "`--render`, a hundredth of the pages": "{seed} -p rendered --render --max-pages {hundredth}",
    "a sitemap of 50,000 URLs": "{seed} -p listed --sitemap /sitemap-big.xml --max-pages 2",
    "`--refresh`, unchanged": "plain --refresh",
    "`diff`": "diff plain",
    "`status`": "status plain",
    "`why`": "why plain /part-7/page-7.html",
    **{
        f"`export` {kind}": f"export plain --format {kind}" for kind in ("csv", "json", "jsonl", "redirects", "sitemap")
    },
    **{f"`export` {kind}": f"export checked --format {kind}" for kind in ("junit", "html")},
    "`export` markdown": "export markdown --format markdown",
    f"`batch`, the pages over {BATCH_SITES} sites": "batch sites.txt --into many",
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


def one_round(pages: int, names: list[str]) -> Iterator[tuple[str, Measure]]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        seed, *sites = (stack.enter_context(manual(n)) for n in [pages] + [pages // BATCH_SITES] * BATCH_SITES)
        (folder / "sites.txt").write_text("\n".join(sites))
        for name in names:
            arguments = FEATURES[name].format(seed=seed, hundredth=max(pages // 100, 1))
            yield name, measure([*SITETRAIL, *shlex.split(arguments)], folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=int, default=[100, 5000], help="site sizes (default: 100 5000)")
    parser.add_argument("--rounds", type=int, default=3, help="of which the median is shown (default: 3)")
    parser.add_argument("--no-render", action="store_true", help="where there is no Chromium")
    options = parser.parse_args()
    renders = not options.no_render and importlib.util.find_spec("playwright")
    names = [name for name in FEATURES if renders or "--render" not in name]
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
