"""Every option of a crawl, with its default and the values that it may take."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

from model import VERSION
from model.errors import UsageError

MEGABYTE = 1 << 20
DEFAULT_DELAY = 0.3
CHOICES = {
    "query": ("tracking", "remove", "keep"),
    "discover": ("both", "links", "sitemaps"),
    "filter": ("all", "internal", "external"),
    "read": ("body", "main"),
}
ABOVE_ZERO = {"workers", "rate", "timeout", "max_pages", "max_minutes", "max_page_mb", "max_output_mb"}
AT_MOST = {"workers": 1000, "delay": 86_400, "timeout": 86_400}


@dataclass
class SavedSettings:
    """What project.toml may hold."""

    seed: str = ""
    workers: int = 10
    delay: float | None = None
    rate: float | None = None
    timeout: float = 30
    retries: int = 2
    max_depth: int | None = None
    include: list[str] = field(default_factory=list)
    exclude: list[str] = field(default_factory=list)
    subdomains: bool = False
    query: str = "tracking"
    discover: str = "both"
    sitemap: list[str] = field(default_factory=list)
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
    ignore_url: list[str] = field(default_factory=list)
    read: str = "body"
    markdown: bool = False
    html: bool = False
    no_links: bool = False
    no_metadata: bool = False
    max_text: int | None = None
    max_html: int | None = None
    max_links: int | None = None
    max_page_mb: float = 20
    max_output_mb: float | None = None
    extract: list[str] = field(default_factory=list)
    render: bool = False


@dataclass
class Settings(SavedSettings):
    """Adds what counts for one run only, and what must never come from a file."""

    max_pages: int | None = None
    max_minutes: float | None = None
    refresh: bool = False
    baseline: str = ""
    scraper: str = ""
    insecure: bool = False
    allow_private: bool = False
    cookies: str = ""
    header: list[str] = field(default_factory=list, repr=False)
    login: str = field(default="", repr=False)  # user:password, from the seed

    @property
    def max_page_bytes(self) -> int:
        return int(self.max_page_mb * MEGABYTE)


TYPES: dict[str, Any] = {setting.name: setting.type for setting in fields(Settings)}
SAVED = [setting.name for setting in fields(SavedSettings)]


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def validate(name: str, value: Any, label: str) -> None:
    """Refuse a value that the setting cannot take. `label` is what the user calls the setting."""
    if wanted := _wanted(name, value):
        raise UsageError(f"{label} must be {wanted}, not {value!r}")


def _wanted(name: str, value: Any) -> str | None:
    kind = TYPES[name]
    if name in CHOICES:
        return None if value in CHOICES[name] else "one of " + ", ".join(CHOICES[name])
    if kind == list[str]:
        fits = isinstance(value, list) and all(isinstance(item, str) for item in value)
        return None if fits else 'a list such as ["a", "b"]'
    if kind in (str, bool):
        return None if isinstance(value, kind) else "text in quotes" if kind is str else "true or false"
    fractions = isinstance(0.5, kind)
    if type(value) is not int and not (fractions and type(value) is float and math.isfinite(value)):
        return "a number" if fractions else "a whole number"
    if value < 0 or (value == 0 and name in ABOVE_ZERO):
        return "above 0" if name in ABOVE_ZERO else "0 or more"
    limit = AT_MOST.get(name, 10**12)
    return f"at most {limit:,}" if value > limit else None
