"""project.toml: the format version, the seed and the settings. Never a secret."""

import os
from pathlib import Path
from typing import Any

from msgspec import Struct

from sitetrail.domain import web_url
from sitetrail.model.errors import CannotGoOn, UsageError, did_you_mean
from sitetrail.model.settings import DEFAULTS, SAVED, TYPES, Settings, flag, validate
from sitetrail.storage import files

FORMAT = 2
_PREAMBLE = """\
# The settings of this crawl. Each is a command-line option, with _ in place of -.
# `needs` names what is not saved here and has to be given again to go on.
"""


class ProjectFile(Struct):
    settings: dict[str, Any] = {}
    needs: list[str] = []
    format: int = FORMAT

    @classmethod
    def of(cls, settings: Settings, folder: Path) -> "ProjectFile":
        saved = {name: value for name in SAVED if (value := getattr(settings, name)) != getattr(DEFAULTS, name)}
        needs = [f"-H {header.partition(':')[0].strip().title()}" for header in settings.header]
        needs += [flag(n) for n in ("cookies", "scraper", "insecure", "allow_private") if getattr(settings, n)]
        if settings.login:
            needs.append("user:password@ in the URL")
        if Path(settings.output).is_absolute():
            del saved["output"]
            needs.append("--output")
        if settings.source.is_on_disk:
            saved["from_"] = _seen_from(folder, settings.from_)
        return cls(saved, sorted(set(needs)))

    @classmethod
    def load(cls, folder: Path) -> "ProjectFile":
        path = folder / files.PROJECT
        if not path.exists():
            return cls()
        import tomllib

        try:
            with files.open_text(path) as file:
                table = tomllib.loads(file.read())
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise UsageError(f"{path} is not valid TOML: {error}") from None
        version = table.pop("format", FORMAT)
        if type(version) is not int:
            raise UsageError(f"format in {path} must be a whole number, not {version!r}")
        if version > FORMAT:
            raise CannotGoOn(f"{folder} has format {version}, from a newer sitetrail: upgrade to open it")
        needs = table.pop("needs", [])
        validate("include", needs, f"needs in {path}")
        project = cls({}, needs, version)
        for key, value in table.items():
            project._take("from_" if key == "from" else key.replace("-", "_"), value, path)
        return project

    def _take(self, name: str, value: Any, path: Path) -> None:
        if name in TYPES and name not in SAVED:
            raise UsageError(f"{name} is never taken from {path}: delete it there, and pass {flag(name)}")
        if name not in SAVED:
            raise UsageError(f"{path} has an unknown setting, {name}{did_you_mean(name, SAVED)}")
        validate(name, value, f"{name} in {path}")
        if name == "seed" and not (value := web_url(value)):
            raise UsageError(f"seed in {path} must be an http or https URL")
        if name == "output" and not _stays_inside(path.parent, value):
            self.needs.append("--output")
        else:
            self.settings[name] = value

    def save(self, folder: Path) -> None:
        """A file that says the same already is left alone, with its comments."""
        if (folder / files.PROJECT).exists() and self == self.load(folder):
            return
        import tomli_w

        table = {"format": FORMAT} | {name.rstrip("_"): value for name, value in self.settings.items()}
        table |= {"needs": self.needs} if self.needs else {}
        with files.replacing(folder / files.PROJECT, durable=True) as file:
            file.write((_PREAMBLE + tomli_w.dumps(table)).encode())


def _seen_from(folder: Path, path: str) -> str:
    """Relative, so that the two can move together."""
    try:
        return Path(os.path.relpath(os.path.realpath(path), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return os.path.realpath(path)


def _stays_inside(folder: Path, path: str) -> bool:
    return "\0" not in path and (folder / path).resolve().is_relative_to(folder.resolve())
