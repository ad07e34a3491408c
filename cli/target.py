"""Works out from what was typed which folder is meant, and with which settings."""

import re
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from ada_url import URL

from cli.options import COMMANDS
from domain import Scope, folder_name, host_label, looks_like_host, origin, web_url
from model.errors import UsageError, did_you_mean
from model.settings import Settings, flag
from storage import files, lists, passes
from storage.project_file import ProjectFile


@dataclass
class Target:
    folder: Path
    settings: Settings
    starts: list[str]  # a typed URL of the site that is not the folder's seed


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
    return replace(Settings(**project.settings), seed=seed), project.needs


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


def for_crawling(text: str, project: str | None, typed: dict[str, Any]) -> Target:
    url, login = "", ""
    if "://" not in text and not project and is_project(Path(text)):
        folder = for_reading(text)[0]
    else:
        if "://" not in text and not project:
            _refuse_near_miss(text)
        url, login = parse_seed(text)
        folder = Path(project or folder_name(url))
    saved, needs = saved_settings(folder) if is_project(folder) else (Settings(), [])
    settings = replace(saved, **typed, login=login, seed=saved.seed or url)
    if url:
        url = Scope(replace(settings, seed=url)).clean(url)
        if url not in Scope(settings):
            raise UsageError(f"{folder} belongs to {origin(settings.seed)}: choose another folder with -p")
        if not saved.seed or _never_started(folder, saved.seed):
            settings.seed = url
    _settle_paths(settings, folder, is_typed="output" in typed)
    settings.sitemap = [_sitemap_url(link, settings.seed) for link in settings.sitemap]
    if re.search(r"[^ -~]", settings.user_agent):
        raise UsageError("--user-agent must be plain ASCII text")
    missing = [need for need in needs if need not in ProjectFile.of(settings).needs]
    if missing := [need for need in missing if not (need == "--output" and "output" in typed)]:
        raise UsageError(
            f"{folder} was crawled with {' and '.join(missing)}, which is never saved: give it again, "
            f"or delete it from needs in {folder / files.PROJECT}"
        )
    return Target(folder, settings, [url] if url and url != settings.seed else [])


def _refuse_near_miss(text: str) -> None:
    """A slip of the fingers must not send requests to a stranger's host."""
    hint = did_you_mean(text, _projects_beside(Path(text)), 0.9) or (
        "" if "." in text else did_you_mean(text, COMMANDS)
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


def _settle_paths(settings: Settings, folder: Path, *, is_typed: bool) -> None:
    for name in ("cookies", "scraper", "baseline"):
        if (path := getattr(settings, name)) and not Path(path).is_file():
            raise UsageError(f"{flag(name)}: there is no file {path}")
    if settings.baseline and not settings.check:
        raise UsageError("--baseline goes with --check")
    home = folder.resolve()
    output = (Path(settings.output) if is_typed else home / settings.output).resolve()
    if output.is_dir() or settings.output.endswith(("/", "\\")):
        output /= Settings.output
    refuse_own_file(output, folder)
    if (output.exists() and not output.is_file()) or output.name in (
        f"{host_label(settings.seed)}.json",
        files.EXTRACTED,
    ):
        raise UsageError(f"--output cannot be {settings.output}: give it a file of its own")
    settings.output = str(output.relative_to(home) if output.is_relative_to(home) else output)


def refuse_own_file(path: Path, folder: Path) -> None:
    home, path = folder.resolve(), path.resolve()
    own = (*files.ONE_PASS, files.PROJECT, files.BROKEN)
    if path.is_relative_to(home / files.STATE) or (path.parent == home and path.name.lower() in own):
        raise UsageError(f"{path.name} is one of the project's own files: choose another name")
