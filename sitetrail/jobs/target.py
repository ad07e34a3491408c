"""Works out which folder a command or a library call means, and with which settings.

A setting is taken from the first of these that has it: what was typed, the file of --config, the folder's project.toml,
the default.
"""

import os
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ada_url import URL
from msgspec.structs import replace

from sitetrail.detect.hosts import looks_like_host
from sitetrail.domain import Scope, origin, page_url, web_url
from sitetrail.model.errors import UsageError, did_you_mean
from sitetrail.model.settings import DEFAULTS, Settings, flag, with_selectors_in_effect
from sitetrail.storage import files, lists, passes
from sitetrail.storage.config_file import ConfigFile, read_config
from sitetrail.storage.names import folder_name, host_label
from sitetrail.storage.project_file import ProjectFile

if TYPE_CHECKING:
    from sitetrail.reports.ci.baseline import Baseline

_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*)://")


class Target(NamedTuple):
    """What a run works on."""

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
    scheme = _SCHEME.match(text)
    if scheme and scheme[1].lower() not in ("http", "https"):
        raise UsageError(f"only http and https sites can be crawled, not {scheme[1]}://")
    if not scheme and not looks_like_host(text):
        raise UsageError(f"{shown!r} is no URL, host name or project folder; a URL starts with https://")
    text = _with_scheme(text)
    url = web_url(text)
    if url is None or "\t" in text:
        raise UsageError(f"{shown!r} is not a valid URL")
    parts = URL(text)
    if parts.username or parts.password:
        return url, f"{parts.username}:{parts.password}"
    return url, ""


def _with_scheme(text: str) -> str:
    return text if _SCHEME.match(text) else "https://" + text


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
    """Relative to the current folder, if it lies below that."""
    path, here = Path(os.path.normpath(path)), Path.cwd().resolve()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def _projects_beside(folder: Path) -> list[str]:
    try:
        return [str(path) for path in folder.parent.iterdir() if is_project(path)]
    except (OSError, ValueError):
        return []


def for_reading(name: str) -> tuple[Path, Settings]:
    """`name` is a project folder, or the URL that it was named after."""
    url = web_url(name) if "://" in name else None
    folder = Path(folder_name(url) if url else name)
    settings = saved_settings(folder)[0]
    if not settings.seed:
        raise UsageError(f"{folder} names no site: start it with a URL and -p {folder}")
    return folder, settings


def for_crawling(
    text: str, project: str | None, typed: dict[str, Any], commands: Iterable[str] = (), config: str | None = None
) -> Target:
    """`text` is a URL or a project folder, and may be empty if the file `config` names one.

    `typed` has the settings that were given. `commands` are other words that `text` may be a misspelling of.
    """
    from_file = ConfigFile({}) if config is None else read_config(Path(config))
    text, project = _site_and_folder(text, project, from_file)
    given = from_file.settings | typed
    if _names_a_folder(text, project):
        folder, url, login = for_reading(text)[0], "", ""
    else:
        if "://" not in text and not project:
            _refuse_near_miss(text, commands)
        url, login = parse_seed(text)
        folder = Path(project or folder_name(url))

    saved, needs = saved_settings(folder) if is_project(folder) else (DEFAULTS, [])
    inherited = saved
    if config is not None and url:
        # A line that was deleted from the file must not live on in a project folder that CI has cached.
        inherited = replace(DEFAULTS, from_=saved.from_)
        needs = [need for need in needs if need != "--output"]
    settings = replace(inherited, **given, login=login, seed=saved.seed or url, former_depth=saved.max_depth)
    settings = with_source(with_selectors_in_effect(settings, given))
    if url:
        url = Scope(replace(settings, seed=url)).clean(url)
        settings = _with_seed(settings, url, folder, saved.seed)
    settings = _with_files(settings, folder, is_output_given="output" in given)

    if "output" in given:
        needs = [need for need in needs if need != "--output"]
    _refuse_what_is_missing(settings, folder, needs)
    starts = _starts(text, url, settings) if url else []
    return Target(folder, settings, starts, *_read_lists(settings))


def _site_and_folder(text: str, project: str | None, config: ConfigFile) -> tuple[str, str | None]:
    """The URL or folder to crawl, and the folder to crawl it into. The file gives whichever was not typed."""
    if text and _names_a_folder(text, project):
        return text, None
    project = project or config.project
    if text or config.seed:
        return text or config.seed, project
    if project and is_project(Path(project)):
        return project, None
    raise UsageError('there is no site to crawl: give its URL, or seed = "https://..." in the file of --config')


def _names_a_folder(text: str, project: str | None) -> bool:
    return "://" not in text and not project and is_project(Path(text))


def _with_seed(settings: Settings, url: str, folder: Path, saved_seed: str) -> Settings:
    """A new folder takes `url` as its seed. A folder that has one accepts only URLs of its own site."""
    is_new = not saved_seed or _never_started(folder, saved_seed)
    # A build folder narrows the site to the seed's path, and a new folder may still change that path.
    site = Scope(replace(settings, from_="") if is_new else settings)
    if url not in site:
        raise UsageError(f"{folder} belongs to {settings.seed}: choose another folder with -p")
    return replace(settings, seed=url) if is_new else settings


def _starts(text: str, url: str, settings: Settings) -> list[str]:
    """The typed URL, unless it is the seed. With --render it keeps its hash route, which a seed never has."""
    if settings.render and (with_route := page_url(_with_scheme(text.strip()))):
        url = Scope(settings).clean(with_route)
    return [] if url == settings.seed else [url]


def with_source(settings: Settings) -> Settings:
    """Check --from. The login in a server's address moves to the settings."""
    source = settings.source
    if source.is_other_server:
        address, login = parse_seed(settings.from_)
        is_the_site = origin(address) == origin(settings.seed)
        return replace(settings, from_="" if is_the_site else address, login=login or settings.login)
    if source.is_on_disk:
        from sitetrail.jobs.disk_source import source_on_disk

        return replace(settings, from_=source_on_disk(settings.from_))
    return settings


def _refuse_what_is_missing(settings: Settings, folder: Path, needs: list[str]) -> None:
    given = ProjectFile.of(settings, folder).needs
    if missing := [need for need in dict.fromkeys(needs) if need not in given]:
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
        from sitetrail.reports.ci.baseline import read_baseline

        baseline = read_baseline(Path(settings.baseline))
    return listed, baseline


def _refuse_near_miss(text: str, commands: Iterable[str]) -> None:
    """A slip of the fingers must not send requests to a stranger's host."""
    hint = did_you_mean(text, _projects_beside(Path(text)), 0.9)
    if not hint and "." not in text:
        hint = did_you_mean(text, commands)
    if hint:
        raise UsageError(f"there is no project folder or command {text}{hint} For a site, write https://{text}")


def _never_started(folder: Path, seed: str) -> bool:
    """Whether the saved seed, mistyped perhaps, is all that the folder holds."""
    if files.size(folder / files.CRAWLED) or passes.upcoming(folder).exists():
        return False
    first_lines = islice(files.read_lines(folder / files.QUEUE), 2)
    return [line for _, line in first_lines] == [seed]


def _sitemap_url(link: str, seed: str) -> str:
    if url := web_url(link, seed):
        return url
    raise UsageError(f"--sitemap takes an http or https URL, not {lists.one_line(link)!r}")


def with_login(settings: Settings) -> Settings:
    """Check what any command that makes requests needs, and read the file of --cookies."""
    if re.search(r"[^ -~]", settings.user_agent):
        raise UsageError("--user-agent must be plain ASCII text")
    for name in ("cookies", "scraper", "baseline", "urls"):
        if (path := getattr(settings, name)) and not Path(path).is_file():
            raise UsageError(f"{flag(name)}: there is no file {path}")
    if not settings.cookies:
        return settings
    with files.open_text(Path(settings.cookies)) as file:
        return replace(settings, cookie_lines=file.readlines())


def _with_files(settings: Settings, folder: Path, *, is_output_given: bool) -> Settings:
    settings = with_login(settings)
    if settings.baseline and not settings.check:
        raise UsageError("--baseline goes with --check")
    home = folder.resolve()
    # A saved path is relative to the folder, and one that is given now to the current folder.
    output = (Path(settings.output) if is_output_given else home / settings.output).resolve()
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
    """Raises if writing to `path` would destroy a file of the project."""
    home, path = folder.resolve(), path.resolve()
    own = (*files.ONE_PASS, files.PROJECT, files.BROKEN, files.ARCHIVE, files.HISTORY)
    if path.is_relative_to(home / files.STATE) or (path.parent == home and path.name.lower() in own):
        raise UsageError(f"{path.name} is one of the project's own files: choose another name")
