"""The files that migrate, rules and verify read and write."""

from pathlib import Path

from sitetrail.cli.terminal import working
from sitetrail.model.errors import UsageError
from sitetrail.move.redirect_map import RedirectMap, read_map


def output_path(name: str, source: Path | None = None) -> Path:
    path = Path(name)
    if path.exists() and not path.is_file():
        raise UsageError(f"-o {path} must be a plain file")
    if source and path.exists() and path.samefile(source):
        raise UsageError(f"-o {path} would overwrite the map")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def load_map(path: Path) -> RedirectMap:
    with working(f"Reading {path}"):
        redirect_map = read_map(path)
    if not redirect_map.redirects:
        raise UsageError(f"no row of {path} has a New_URL")
    return redirect_map
