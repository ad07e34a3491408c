"""Works out what a path given to --from holds: a built site, or web archives."""

import os
from pathlib import Path

from sitetrail.detect.hosts import looks_like_host
from sitetrail.model.errors import CannotGoOn
from sitetrail.model.sources import ARCHIVES_OF_A_FOLDER, is_wacz_name, is_warc_name


def source_on_disk(from_: str) -> str:
    """The value of --from as it is saved, which says by itself what kind of source it is."""
    path = Path(from_)
    if path.name == ARCHIVES_OF_A_FOLDER:
        exists = path.parent.is_dir()
    elif path.is_dir() and _is_archive_folder(path):
        return str(path / ARCHIVES_OF_A_FOLDER)
    elif is_warc_name(path.name) or is_wacz_name(path.name):
        exists = path.is_file()
    else:
        exists = path.is_dir()
    if not exists:
        hint = "; a server's address starts with http://" if looks_like_host(from_) else ""
        raise CannotGoOn(f"--from {path}: there is no such build folder, .warc.gz file or .wacz file{hint}")
    return from_


def _is_archive_folder(folder: Path) -> bool:
    """A built site may offer an archive for download, and a crawler may leave an HTML report beside its archives.

    So an index.html at the top means a site, and else an archive at the top means archives. With neither, it takes
    archives and no HTML at all.
    """
    has_archives = False
    for place, _, names in os.walk(folder):
        is_top = Path(place) == folder
        if is_top and "index.html" in names:
            return False
        if any(is_warc_name(name) or is_wacz_name(name) for name in names):
            if is_top:
                return True
            has_archives = True
        if any(name.lower().endswith((".html", ".htm", ".xhtml")) for name in names):
            return False
    return has_archives
