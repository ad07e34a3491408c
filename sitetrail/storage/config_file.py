"""--config FILE: settings that a team keeps in its repository.

Anyone who can open a pull request can change that file. So it may hold only what project.toml may: no secret, no code
to run, and nothing that lowers a guard.
"""

import re
from pathlib import Path
from typing import Any, NamedTuple

from sitetrail.model.errors import UsageError
from sitetrail.model.settings import validate
from sitetrail.storage.project_file import checked_setting, read_toml, setting_name, take_format, take_needs

_PATH_KEYS = ("project", "baseline")  # which project.toml does not have
_URL_WITH_LOGIN = re.compile(r"\s*\w+://[^/?#]*@")


class ConfigFile(NamedTuple):
    """Its paths are ready for use from the current folder."""

    settings: dict[str, Any]
    seed: str = ""
    project: str = ""


def read_config(path: Path) -> ConfigFile:
    if not path.is_file():
        raise UsageError(f"--config: there is no file {path}")
    table = read_toml(path)
    take_format(table, path)  # these two come with a file that began as a copy of project.toml
    take_needs(table, path)
    settings = {}
    for key, value in table.items():
        name = setting_name(key)
        if name in ("seed", "from_") and isinstance(value, str) and _URL_WITH_LOGIN.match(value):
            raise UsageError(f"a login is never taken from {path}: delete it from {key}, and type that URL")
        if name in _PATH_KEYS:
            validate("baseline", value, f"{name} in {path}")
            settings[name] = value
        else:
            settings[name] = checked_setting(name, value, path, also_known=_PATH_KEYS)

    for name in ("from_", "output", *_PATH_KEYS):
        value = settings.get(name)
        is_server = name == "from_" and "://" in (value or "")
        if value and not is_server:
            settings[name] = _beside(path, value, name.rstrip("_"))
    if "output" in settings:
        _refuse_stray_output(Path(settings["output"]), path)
    seed, project = settings.pop("seed", ""), settings.pop("project", "")
    return ConfigFile(settings, seed, project)


def _beside(config: Path, value: str, key: str) -> str:
    if not value.isprintable():  # in TOML, "docs\build" has a backspace in it
        raise UsageError(f"{key} in {config} is no path: write / between its folders")
    return str(config.parent / value)


def _refuse_stray_output(output: Path, config: Path) -> None:
    """Otherwise the file could have any other file overwritten."""
    if output.suffix.lower() != ".csv" or not output.resolve().is_relative_to(config.parent.resolve()):
        raise UsageError(f"output in {config} must be a .csv file in or below that folder; for another, pass --output")
