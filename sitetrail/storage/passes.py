"""Where a refresh keeps its passes.

The new pass grows in state/refresh, so that the folder's own files stay whole. When it has finished, those
move to state/previous and the new ones take their place. A stop during the move is finished by the next run.
"""

import shutil
from collections.abc import Iterable
from pathlib import Path

from sitetrail.storage import files


def upcoming(folder: Path) -> Path:
    return folder / files.STATE / "refresh"


def previous(folder: Path) -> Path:
    return folder / files.STATE / "previous"


def incoming(folder: Path) -> Path:
    return folder / files.STATE / "incoming"


def refusal(folder: Path) -> Path:
    """The file that says why the last refresh did not stand. It goes when one does."""
    return folder / files.STATE / "refused" / "why.txt"


def note_refusal(folder: Path, reason: str) -> None:
    refusal(folder).parent.mkdir(exist_ok=True)
    with files.replacing(refusal(folder), durable=True) as file:
        file.write(reason.encode())


def current(folder: Path) -> Path:
    """The pass that a run would go on with."""
    return upcoming(folder) if upcoming(folder).exists() else folder


def give_up(folder: Path) -> None:
    """The upcoming pass is renamed first, so that no run resumes half of it."""
    discarded = folder / files.STATE / "discarded"
    shutil.rmtree(discarded, ignore_errors=True)
    files.rename(upcoming(folder), discarded)
    shutil.rmtree(discarded)


def promote(folder: Path) -> None:
    shutil.rmtree(refusal(folder).parent, ignore_errors=True)
    (upcoming(folder) / "outgoing" / files.STATE).mkdir(parents=True, exist_ok=True)
    files.rename(upcoming(folder), incoming(folder))
    files.sync_folder(folder / files.STATE)
    finish_promotion(folder)


def finish_promotion(folder: Path, names: Iterable[str] = files.ONE_PASS) -> None:
    new, outgoing = incoming(folder), incoming(folder) / "outgoing"
    if not new.exists():
        return
    if outgoing.exists():
        _move_pass(folder, outgoing, names)
        if previous(folder).exists():
            shutil.rmtree(previous(folder))
        files.rename(outgoing, previous(folder))
        files.sync_folder(new)
    _move_pass(new, folder, names)
    shutil.rmtree(new)


def _move_pass(source: Path, destination: Path, names: Iterable[str]) -> None:
    for name in names:
        if (source / name).exists():
            files.rename(source / name, destination / name)
    files.sync_folder(destination)
    files.sync_folder(destination / files.STATE)


def may_be_older(folder: Path) -> bool:
    """Whether the folder has state files that today's format does not name."""
    named = {Path(name).name for name in (*files.ONE_PASS, files.LOCK)}
    states = (one_pass / files.STATE for one_pass in (folder, previous(folder), upcoming(folder), incoming(folder)))
    return any(path.name not in named and path.is_file() for state in states for path in state.glob("*"))
