"""Works out from what was typed which folder is meant, and with which settings."""

import os
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ada_url import URL
from msgspec.structs import replace

from sitetrail.domain import Scope, folder_name, host_label, looks_like_host, origin, page_url, web_url
from sitetrail.model.errors import CannotGoOn, UsageError, did_you_mean
from sitetrail.model.settings import DEFAULTS, Settings, flag
from sitetrail.storage import files, lists, passes
from sitetrail.storage.project_file import ProjectFile

if TYPE_CHECKING:
    from sitetrail.reports.ci.broken import Baseline


class Target(NamedTuple):
    """All that was typed, settled once."""

    folder: Path
    settings: Settings
    starts: list[str]  # a typed URL of the site that is not the folder's seed
    listed: list[str]  # by --urls
    baseline: "Baseline | None"


def is_project(folder: Path) -> bool:
    try:
        return any((folder / name).is_file() for name in (files.PROJECT, files.QUEUE, files.CRAWLED))
    except (OSError, ValueError):  # a URL can be too long for a file name
        return False


def parse_seed(text: str) -> tuple[str, str]:
    """The URL, and the user:password in it."""
    text = text.strip()
    shown = lists.one_line(text)
    scheme = re.match(r"([a-zA-Z][a-zA-Z0-9+.-]*)://", text)
    if scheme and scheme[1].lower() not in ("http", "https"):
        raise UsageError(f"only http and https sites can be crawled, not {scheme[1]}://")
    if not scheme and not looks_like_host(text):
        raise UsageError(f"{shown!r} is no URL, host name or project folder; a URL starts with https://")
    text = text if scheme else "https://" + text
    url = web_url(text)
    if url is None or "\t" in text:
        raise UsageError(f"{shown!r} is not a valid URL")
    parts = URL(text)
    return url, f"{parts.username}:{parts.password}" if parts.username or parts.password else ""


def saved_settings(folder: Path) -> tuple[Settings, list[str]]:
    """The settings of an existing project, and what it needs to be given again."""
    if not is_project(folder):
        raise UsageError(f"{folder} is not a project folder{did_you_mean(str(folder), _projects_beside(folder))}")
    project = ProjectFile.load(folder)
    seed = project.settings.get("seed") or lists.first_url(folder) or ""
    settings = replace(Settings(**project.settings), seed=seed)
    if settings.source.is_on_disk:
        settings = replace(settings, from_=_short(folder.resolve() / settings.from_))
    return settings, project.needs


def _short(path: Path) -> str:
    path, here = Path(os.path.normpath(path)), Path.cwd().resolve()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def _projects_beside(folder: Path) -> list[str]:
    try:
        return [str(path) for path in folder.parent.iterdir() if is_project(path)]
    except (OSError, ValueError):
        return []


def for_reading(name: str) -> tuple[Path, Settings]:
    folder = Path(folder_name(url) if "://" in name and (url := web_url(name)) else name)
    settings = saved_settings(folder)[0]
    if not settings.seed:
        raise UsageError(f"{folder} names no site: start it with a URL and -p {folder}")
    return folder, settings


def for_crawling(text: str, project: str | None, typed: dict[str, Any], commands: Iterable[str] = ()) -> Target:
    """`text` is a URL or a project folder. `commands` are other words that it may be a misspelling of."""
    url, login = "", ""
    if "://" not in text and not project and is_project(Path(text)):
        folder = for_reading(text)[0]
    else:
        if "://" not in text and not project:
            _refuse_near_miss(text, commands)
        url, login = parse_seed(text)
        folder = Path(project or folder_name(url))
    saved, needs = saved_settings(folder) if is_project(folder) else (DEFAULTS, [])
    settings = replace(saved, **typed, login=login, seed=saved.seed or url, former_depth=saved.max_depth)
    if (settings.content or settings.drop) and not (settings.markdown or "read" in typed):
        settings = replace(settings, read="main")  # else they would have nothing to choose
    settings = with_source(settings)
    if url:
        url = Scope(replace(settings, seed=url)).clean(url)
        is_new = not saved.seed or _never_started(folder, saved.seed)
        if url not in Scope(replace(settings, from_="") if is_new else settings):
            raise UsageError(f"{folder} belongs to {settings.seed}: choose another folder with -p")
        settings = replace(settings, seed=url) if is_new else settings
    settings = _with_files(settings, folder, is_output_typed="output" in typed)
    _refuse_what_is_missing(
        settings, folder, [need for need in needs if not (need == "--output" and "output" in typed)]
    )
    if url and settings.render and (route := page_url(text if "://" in text else "https://" + text)):
        url = Scope(settings).clean(route)  # the seed itself has no route
    return Target(folder, settings, [url] if url and url != settings.seed else [], *_read_lists(settings))


def with_source(settings: Settings) -> Settings:
    if settings.source.is_other_server:
        address, login = parse_seed(settings.from_)
        is_the_site = origin(address) == origin(settings.seed)
        return replace(settings, from_="" if is_the_site else address, login=login or settings.login)
    path = Path(settings.from_)
    if settings.source.is_on_disk and not (path.is_file() if settings.source.is_recording else path.is_dir()):
        hint = "; a server's address starts with http://" if looks_like_host(settings.from_) else ""
        raise CannotGoOn(f"--from {path}: there is no such build folder or .warc.gz file{hint}")
    return settings


def _refuse_what_is_missing(settings: Settings, folder: Path, needs: list[str]) -> None:
    if missing := [need for need in needs if need not in ProjectFile.of(settings, folder).needs]:
        raise UsageError(
            f"{folder} was crawled with {' and '.join(missing)}, which is never saved: give it again, "
            f"or delete it from needs in {folder / files.PROJECT}"
        )


def _read_lists(settings: Settings) -> tuple[list[str], "Baseline | None"]:
    listed, baseline = [], None
    if settings.urls:
        from sitetrail.jobs.url_list import read_urls

        listed = read_urls(Path(settings.urls), Scope(settings))
    if settings.baseline:
        from sitetrail.reports.ci.broken import read_baseline

        baseline = read_baseline(Path(settings.baseline))
    return listed, baseline


def _refuse_near_miss(text: str, commands: Iterable[str]) -> None:
    """A slip of the fingers must not send requests to a stranger's host."""
    hint = did_you_mean(text, _projects_beside(Path(text)), 0.9) or (
        "" if "." in text else did_you_mean(text, commands)
    )
    if hint:
        raise UsageError(f"there is no project folder or command {text}{hint} For a site, write https://{text}")


def _never_started(folder: Path, seed: str) -> bool:
    """Whether the saved seed, mistyped perhaps, is all that the folder holds."""
    lines = (line for name in (files.CRAWLED, files.QUEUE) for _, line in files.read_lines(folder / name))
    return (
        not files.size(folder / files.CRAWLED)
        and not passes.upcoming(folder).exists()
        and list(islice(lines, 2)) == [seed]
    )


def _sitemap_url(link: str, seed: str) -> str:
    if url := web_url(link, seed):
        return url
    raise UsageError(f"--sitemap takes an http or https URL, not {lists.one_line(link)!r}")


def with_login(settings: Settings) -> Settings:
    """For any command that makes requests."""
    if re.search(r"[^ -~]", settings.user_agent):
        raise UsageError("--user-agent must be plain ASCII text")
    for name in ("cookies", "scraper", "baseline", "urls"):
        if (path := getattr(settings, name)) and not Path(path).is_file():
            raise UsageError(f"{flag(name)}: there is no file {path}")
    if not settings.cookies:
        return settings
    with files.open_text(Path(settings.cookies)) as file:
        return replace(settings, cookie_lines=file.readlines())


def _with_files(settings: Settings, folder: Path, *, is_output_typed: bool) -> Settings:
    settings = with_login(settings)
    if settings.baseline and not settings.check:
        raise UsageError("--baseline goes with --check")
    home = folder.resolve()
    output = (Path(settings.output) if is_output_typed else home / settings.output).resolve()
    if output.is_dir() or settings.output.endswith(("/", "\\")):
        output /= DEFAULTS.output
    refuse_own_file(output, folder)
    is_taken = output.name in (f"{host_label(settings.seed)}.json", files.EXTRACTED)
    if is_taken or (output.exists() and not output.is_file()):
        raise UsageError(f"--output cannot be {settings.output}: give it a file of its own")
    return replace(
        settings,
        output=str(output.relative_to(home) if output.is_relative_to(home) else output),
        sitemap=[_sitemap_url(link, settings.seed) for link in settings.sitemap],
    )


def refuse_own_file(path: Path, folder: Path) -> None:
    home, path = folder.resolve(), path.resolve()
    own = (*files.ONE_PASS, files.PROJECT, files.BROKEN, files.ARCHIVE)
    if path.is_relative_to(home / files.STATE) or (path.parent == home and path.name.lower() in own):
        raise UsageError(f"{path.name} is one of the project's own files: choose another name")
