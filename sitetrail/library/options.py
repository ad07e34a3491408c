"""Turns keyword arguments into settings, and holds them to the rules of the command line."""

import os
from typing import Any

from sitetrail.model.errors import UsageError, did_you_mean
from sitetrail.model.settings import OPTIONS, TYPES, flag, validate


def settings_from(options: dict[str, object]) -> dict[str, Any]:
    """An option that is None counts as not given."""
    settings = {}
    for key, value in options.items():
        name = "from_" if key == "from" else key
        if name not in OPTIONS:
            raise UsageError(f"unknown option {key}{did_you_mean(name, OPTIONS)}")
        if value is not None:
            settings[name] = _as_typed(name, value)
            validate(name, settings[name], flag(name))
    return settings


def _as_typed(name: str, value: object) -> object:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if TYPES[name] == list[str] and isinstance(value, str):
        return [value]
    if isinstance(value, tuple):
        return list(value)
    return value
