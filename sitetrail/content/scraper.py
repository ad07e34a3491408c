"""--scraper: fields from the user's own function. It runs in the crawl's process, where it can keep state and print."""

import atexit
import gc
import inspect
import runpy
import sys
import threading
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from msgspec import json

from sitetrail.content.fields import soup_of
from sitetrail.model.errors import UsageError
from sitetrail.model.pages import Record


class _Neighbours:
    """Lets a scraper import the modules that lie beside it, as a script can. It is asked after all other finders."""

    def __init__(self, folder: Path) -> None:
        self._folder = str(folder)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [self._folder]) if path is None else None


class Scraper:
    def __init__(self, path: str) -> None:
        self._lock = threading.Lock()  # it need not be written for threads
        atexit.register(self._let_go)  # before the scraper's own handlers are, so that it runs after them
        self._scrape: Any = None
        self._neighbours = _Neighbours(Path(path).resolve().parent)
        sys.meta_path.append(self._neighbours)
        try:
            self._load(path)
        except UsageError:
            self.close()
            raise

    def _load(self, path: str) -> None:
        try:
            self._scrape = runpy.run_path(path, run_name="scraper").get("scrape")
        except (Exception, SystemExit) as error:
            raise UsageError(f"--scraper {path} cannot be loaded: {type(error).__name__}: {error}") from None
        try:
            inspect.signature(self._scrape).bind("url", "soup")
        except (TypeError, ValueError):
            raise UsageError(f"--scraper {path} must define scrape(url, soup)") from None

    def fill(self, record: Record, html: str) -> None:
        record.extracted = record.extracted or {}
        try:
            soup = soup_of(html)
            with self._lock:
                record.extracted |= _plain(self._scrape(record.url, soup))
        except (Exception, SystemExit) as error:  # the user's code may raise anything
            record.extract_error = f"{type(error).__name__}: {error}".encode(errors="replace").decode()

    def close(self) -> None:
        if self._neighbours in sys.meta_path:
            sys.meta_path.remove(self._neighbours)

    def _let_go(self) -> None:
        """Close the files that the scraper has left open. Python's own clean-up at exit may drop them unflushed."""
        gc.unfreeze()
        getattr(self._scrape, "__globals__", {}).clear()
        self._scrape = None
        gc.collect()


def _plain(result: object) -> dict[str, object]:
    if not isinstance(result, dict | None):
        raise TypeError(f"scrape() must return a dict, not {type(result).__name__}")
    return json.decode(json.encode(_sorted_sets(result or {}), enc_hook=str), type=dict[str, object])


def _sorted_sets(value: object) -> object:
    """A set's order would differ from run to run."""
    if isinstance(value, dict):
        return {str(key): _sorted_sets(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return list(map(_sorted_sets, value)) if isinstance(value, list | tuple) else value
