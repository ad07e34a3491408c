"""project.toml: the format version, the seed and the settings. Never a secret."""

import os
from pathlib import Path
from typing import Any

from msgspec import Struct

from sitetrail.domain import web_url
from sitetrail.model.errors import CannotGoOn, UsageError, did_you_mean
from sitetrail.model.settings import DEFAULTS, SAVED, TYPES, Settings, flag, validate
from sitetrail.storage import files

FORMAT = 3  # it only adds files and fields to format 2, which therefore needs no migration
_NEVER_SAVED = ("cookies", "scraper", "insecure", "allow_private")
_PREAMBLE = """\
# The settings of this crawl. Each is a command-line option, with _ in place of -.
# `needs` names what is not saved here and has to be given again to go on.
"""


class ProjectFile(Struct):
    settings: dict[str, Any] = {}  # those that differ from the defaults
    needs: list[str] = []  # the options that are never saved, and have to be given again
    format: int = FORMAT

    @classmethod
    def of(cls, settings: Settings, folder: Path) -> "ProjectFile":
        saved = {name: getattr(settings, name) for name in SAVED if getattr(settings, name) != getattr(DEFAULTS, name)}
        needs = {f"-H {header.partition(':')[0].strip().title()}" for header in settings.header}
        needs.update(flag(name) for name in _NEVER_SAVED if getattr(settings, name))
        if settings.login:
            needs.add("user:password@ in the URL")
        if Path(settings.output).is_absolute():  # it lies outside the folder
            del saved["output"]
            needs.add("--output")
        if settings.source.is_on_disk:
            saved["from_"] = _seen_from(folder, settings.from_)
        return cls(saved, sorted(needs))

    @classmethod
    def load(cls, folder: Path) -> "ProjectFile":
        path = folder / files.PROJECT
        if not path.exists():
            return cls()
        table = read_toml(path)
        version = take_format(table, path)
        needs = take_needs(table, path)
        settings = {}
        for key, value in table.items():
            name = setting_name(key)
            settings[name] = checked_setting(name, value, path)
        # A folder may come from someone else, and must not make us write outside it.
        if "output" in settings and not _stays_inside(folder, settings["output"]):
            del settings["output"]
            needs.append("--output")
        return cls(settings, needs, version)

    def save(self, folder: Path) -> None:
        """A file that says the same already is left alone, with its comments."""
        if (folder / files.PROJECT).exists() and self == self.load(folder):
            return
        import tomli_w

        table: dict[str, Any] = {"format": FORMAT}
        for name, value in self.settings.items():
            table[name.rstrip("_")] = value
        if self.needs:
            table["needs"] = self.needs
        with files.replacing(folder / files.PROJECT, durable=True) as file:
            file.write((_PREAMBLE + tomli_w.dumps(table)).encode())


# The file of --config is read with these too.


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        with files.open_text(path) as file:
            return tomllib.loads(file.read())
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None


def take_format(table: dict[str, Any], path: Path) -> int:
    version = table.pop("format", FORMAT)
    if type(version) is not int:
        raise UsageError(f"format in {path} must be a whole number, not {version!r}")
    if version > FORMAT:
        raise CannotGoOn(f"{path} has format {version}, from a newer sitetrail: upgrade to open it")
    return version


def take_needs(table: dict[str, Any], path: Path) -> list[str]:
    needs = table.pop("needs", [])
    validate("include", needs, f"needs in {path}")  # like that setting, it is a list of texts
    return list(needs)


def setting_name(key: str) -> str:
    return "from_" if key == "from" else key.replace("-", "_")


def checked_setting(name: str, value: Any, path: Path, also_known: tuple[str, ...] = ()) -> Any:
    """The value of a setting in the file `path`. Raises if a file may not hold the setting, or the value is wrong."""
    if name in TYPES and name not in SAVED:
        raise UsageError(f"{name} is never taken from {path}: delete it there, and pass {flag(name)}")
    if name not in SAVED:
        if isinstance(value, dict):
            raise UsageError(f"{path} has a section, [{name}]: delete that line, since settings stand at the top level")
        known = [setting.rstrip("_") for setting in (*SAVED, *also_known)]
        raise UsageError(f"{path} has an unknown setting, {name}{did_you_mean(name, known)}")
    validate(name, value, f"{name.rstrip('_')} in {path}")
    if name != "seed":
        return value
    if url := web_url(value):
        return url
    raise UsageError(f"seed in {path} must be an http or https URL")


def _seen_from(folder: Path, path: str) -> str:
    """Relative, so that the two can move together."""
    try:
        return Path(os.path.relpath(os.path.realpath(path), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return os.path.realpath(path)


def _stays_inside(folder: Path, path: str) -> bool:
    return "\0" not in path and (folder / path).resolve().is_relative_to(folder.resolve())
