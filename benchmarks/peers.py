"""Times a crawl of folders that nginx serves beside Scrapy and wget2, and a check of them beside lychee.

A peer that is not on PATH is left out. No other host is asked.
"""

import argparse
import shutil
import socket
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import SITETRAIL, Measure, measure, median

WORKERS = 16
ROUNDS = 5
_TIME_LIMIT = ["timeout", "--signal=KILL", "--foreground", "60"]  # wget2 hangs now and then
_EXIT_CODES = (0, 1, 2, 8, 137)  # a broken link, as each program says it, and the time limit


@contextmanager
def nginx(root: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    with tempfile.TemporaryDirectory() as home:
        spools = "".join(f"{kind}_temp_path {home};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        Path(home, "nginx.conf").write_text(
            f"daemon off; master_process off; pid {home}/pid; events {{}} http {{ {spools} access_log off; sendfile on;"
            f' keepalive_requests 1000000; server {{ listen {address}; root "{root.resolve()}"; }} }}'
        )
        with subprocess.Popen(["nginx", "-e", f"{home}/errors", "-c", f"{home}/nginx.conf"]) as server:
            try:
                while server.poll() is None and not Path(home, "pid").exists():
                    time.sleep(0.05)
                yield f"http://{address}/"
            finally:
                server.terminate()


def commands(site: str, root: Path) -> dict[str, list[str]]:
    seed, spider = site + "index.html", str(Path(__file__).resolve().with_name("scrapy_spider.py"))
    tuning = [f"CONCURRENT_REQUESTS={WORKERS}", f"CONCURRENT_REQUESTS_PER_DOMAIN={WORKERS}", "TELNETCONSOLE_ENABLED=0"]
    scrapy = f"-a seed={seed} -o pages.jsonl -L ERROR -s {' -s '.join(tuning)}"
    check = "-p check --check --no-external --no-text"
    return {
        "sitetrail": [*SITETRAIL, *f"{seed} -p crawl -w {WORKERS}".split()],
        "Scrapy": ["scrapy", "runspider", spider, *scrapy.split()],
        "wget2": f"wget2 -q -r -l 0 --tries=1 --max-threads={WORKERS} {seed}".split(),
        "sitetrail --check": [*SITETRAIL, "https://example.com/", "--from", str(root), *check.split()],
        "lychee": ["lychee", "--offline", "--no-progress", "--include-fragments", "--root-dir", str(root), str(root)],
    }


def race(root: Path) -> dict[str, Measure]:
    results = defaultdict(list)
    with nginx(root) as site:
        for _ in range(ROUNDS):
            with tempfile.TemporaryDirectory() as name:
                for program, command in commands(site, root.resolve()).items():
                    if shutil.which(command[0]):
                        results[program].append(measure([*_TIME_LIMIT, *command], Path(name), _EXIT_CODES))
    return {program: median(measures) for program, measures in results.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER", help="with an index.html")
    for folder in parser.parse_args().folders:
        print(folder, *(f"  {program}: {result}" for program, result in race(folder).items()), sep="\n")
