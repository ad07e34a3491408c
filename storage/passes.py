"""Where a refresh keeps its passes.

The new pass grows in state/refresh, so that the folder's own files stay whole. When it has finished, those
move to state/previous and the new ones take their place. A stop during the move is finished by the next run.
"""

import shutil
from pathlib import Path

from storage import files


def upcoming(folder: Path) -> Path:
    return folder / files.STATE / "refresh"


def previous(folder: Path) -> Path:
    return folder / files.STATE / "previous"


def incoming(folder: Path) -> Path:
    return folder / files.STATE / "incoming"


def promote(folder: Path) -> None:
    (upcoming(folder) / "outgoing" / files.STATE).mkdir(parents=True, exist_ok=True)
    upcoming(folder).rename(incoming(folder))
    files.sync_folder(folder / files.STATE)
    finish_promotion(folder)


def finish_promotion(folder: Path) -> None:
    new, outgoing = incoming(folder), incoming(folder) / "outgoing"
    if not new.exists():
        return
    if outgoing.exists():
        _move_pass(folder, outgoing)
        if previous(folder).exists():
            shutil.rmtree(previous(folder))
        outgoing.rename(previous(folder))
        files.sync_folder(new)
    _move_pass(new, folder)
    shutil.rmtree(new)


def _move_pass(source: Path, destination: Path) -> None:
    for name in files.ONE_PASS:
        if (source / name).exists():
            (source / name).replace(destination / name)
    files.sync_folder(destination)
    files.sync_folder(destination / files.STATE)
