"""Every option of a crawl, with its default and the values that it may take."""

import math
import re
import zlib
from collections.abc import Container
from pathlib import Path
from typing import Any

from msgspec import Struct, json
from msgspec.structs import replace

from sitetrail.model import VERSION
from sitetrail.model.errors import UsageError
from sitetrail.model.sources import AnswerSource, source_named

MEGABYTE = 1 << 20
DEFAULT_DELAY = 0.3
CHOICES = {
    "query": ("tracking", "remove", "keep"),
    "discover": ("both", "links", "sitemaps"),
    "follow": ("useful", "all"),
    "filter": ("all", "internal", "external"),
    "read": ("body", "main"),
}
ABOVE_ZERO = {"workers", "rate", "timeout", "max_pages", "max_minutes", "max_page_mb", "max_output_mb"}
AT_LEAST = {"chunk_size": 100}
AT_MOST = {"workers": 1000, "delay": 86_400, "timeout": 86_400}
_CONTENT_OPTIONS = (
    "query subdomains no_text read markdown html no_links no_metadata max_text max_html max_links extract render "
    "content drop carries_login documents"
).split()
_HARMLESS_HEADER = re.compile(r"(?i)\s*(accept[\w-]*|cache-control|dnt|from|pragma|referer|sec-[\w-]+|user-agent)\s*:")


class SavedSettings(Struct, frozen=True):
    """What project.toml may hold."""

    seed: str = ""
    from_: str = ""
    workers: int = 10
    delay: float | None = None
    rate: float | None = None
    timeout: float = 30
    retries: int = 2
    max_depth: int | None = None
    include: list[str] = []
    exclude: list[str] = []
    subdomains: bool = False
    query: str = "tracking"
    discover: str = "both"
    follow: str = "useful"
    sitemap: list[str] = []
    ignore_robots: bool = False
    user_agent: str = f"sitetrail/{VERSION}"
    public_only: bool = False
    fail_fast: bool = False
    output: str = "results.csv"  # relative to the folder, or absolute
    filter: str = "all"
    errors_only: bool = False
    no_found_on: bool = False
    no_text: bool = False
    check: bool = False
    no_external: bool = False
    ignore_url: list[str] = []
    cache_hours: float = 0
    ignore_rule: list[str] = []
    read: str = "body"
    markdown: bool = False
    documents: bool = False
    content: list[str] = []
    drop: list[str] = []
    html: bool = False
    no_links: bool = False
    no_metadata: bool = False
    max_text: int | None = None
    max_html: int | None = None
    max_links: int | None = None
    max_page_mb: float = 20
    max_output_mb: float | None = None
    extract: list[str] = []
    render: bool = False
    warc: bool = False

    @property
    def source(self) -> AnswerSource:
        return source_named(self.from_)


class Settings(SavedSettings, frozen=True):
    """Adds what counts for one run only, and what must never come from a file."""

    max_pages: int | None = None
    max_minutes: float | None = None
    refresh: bool = False
    baseline: str = ""
    scraper: str = ""
    insecure: bool = False
    allow_private: bool = False
    cookies: str = ""
    header: list[str] = []
    urls: str = ""
    accept_losses: bool = False
    chunk_size: int = 2000
    plain: bool = False
    since: str = ""
    title: str = ""  # of the HTML report
    traffic: str = ""
    # Worked out from the rest.
    login: str = ""  # user:password, from the seed
    cookie_lines: list[str] = []
    former_depth: int | None = None  # the --max-depth of the last run

    def __repr__(self) -> str:
        return f"Settings({self.seed!r})"

    @property
    def wants_main_content(self) -> bool:
        return self.markdown or self.read == "main"

    @property
    def only_reads_files(self) -> bool:
        """Whether a visit is so cheap, and so free of effects, that repeating it does not matter."""
        return self.source.lists_its_pages and not (self.render or self.scraper)

    @property
    def threads(self) -> int:
        """Threads that only read files spend their time waiting for the helper processes, so more of them pay."""
        return 2 * self.workers if self.only_reads_files else self.workers

    @property
    def carries_login(self) -> bool:
        return bool(self.login or self.cookies or any(map(may_hold_secret, self.header)))

    def options_hash(self) -> str:
        """Equal for settings that make the same record of the same page."""
        chosen = {name: value for name in _CONTENT_OPTIONS if (value := getattr(self, name)) != getattr(DEFAULTS, name)}
        scraper = Path(self.scraper).read_bytes() if self.scraper else b""
        return f"{zlib.crc32(json.encode(chosen) + scraper):08x}"

    @property
    def max_page_bytes(self) -> int:
        return int(self.max_page_mb * MEGABYTE)


DEFAULTS = Settings()
TYPES: dict[str, Any] = SavedSettings.__annotations__ | Settings.__annotations__
SAVED = SavedSettings.__struct_fields__
OPTIONS = [name for name in TYPES if name not in ("seed", "login", "cookie_lines", "former_depth")]


def with_selectors_in_effect(settings: Settings, given: Container[str]) -> Settings:
    """--content and --drop imply --read main, unless they are for the Markdown. `given` names the typed options."""
    if (settings.content or settings.drop) and not (settings.markdown or "read" in given):
        return replace(settings, read="main")
    return settings


def flag(name: str) -> str:
    return "--" + name.rstrip("_").replace("_", "-")


def may_hold_secret(header: str) -> bool:
    return not _HARMLESS_HEADER.match(header)


def validate(name: str, value: Any, label: str) -> None:
    """Refuse a value that the setting cannot take. `label` is what the user calls the setting."""
    if wanted := _wanted(name, value):
        raise UsageError(f"{label} must be {wanted}, not {value!r}")


def _wanted(name: str, value: Any) -> str | None:
    """What the value should be, in words. None if it is that."""
    kind = TYPES[name]
    if name in CHOICES:
        return None if value in CHOICES[name] else "one of " + ", ".join(CHOICES[name])
    if kind == list[str]:
        fits = isinstance(value, list) and all(isinstance(item, str) for item in value)
        return None if fits else 'a list such as ["a", "b"]'
    if kind is str:
        return None if isinstance(value, str) else "text in quotes"
    if kind is bool:
        return None if isinstance(value, bool) else "true or false"
    return _wanted_number(name, value, takes_fractions=kind in (float, float | None))


def _wanted_number(name: str, value: Any, *, takes_fractions: bool) -> str | None:
    is_fraction = type(value) is float and math.isfinite(value)
    if not (type(value) is int or (takes_fractions and is_fraction)):
        return "a number" if takes_fractions else "a whole number"
    if name in AT_LEAST and value < AT_LEAST[name]:
        return f"at least {AT_LEAST[name]}"
    if name in ABOVE_ZERO and value <= 0:
        return "above 0"
    if value < 0:
        return "0 or more"
    limit = AT_MOST.get(name, 10**12)
    return f"at most {limit:,}" if value > limit else None
