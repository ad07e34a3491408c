"""The places that answers come from, each described by what it can do.

Other code asks about these abilities, and never which place it has. `network/sources/` has the code that opens each.
"""

from typing import NamedTuple

# --from FOLDER is saved as FOLDER/*.warc* if the folder holds archives, so that its name alone says what it is.
ARCHIVES_OF_A_FOLDER = "*.warc*"


class AnswerSource(NamedTuple):
    # The real site answers. Every other source stands in for it, and is named by --from.
    is_live: bool = False
    # --from is the address of a server, and requests for the site are sent there.
    is_other_server: bool = False
    # --from is a path. There is no server to be polite to or to time, and no login that can expire.
    is_on_disk: bool = False
    # It holds only the answers that were once recorded, those of other hosts too. It cannot answer a new question.
    is_recording: bool = False
    # It can name all of its pages, so its addresses cannot be endless.
    lists_its_pages: bool = False
    # It answers for every path of the host, and not only for those below the seed.
    has_whole_host: bool = True
    # It can answer for the site's subdomains.
    has_subdomains: bool = False


LIVE_SITE = AnswerSource(is_live=True, has_subdomains=True)
PREVIEW_SERVER = AnswerSource(is_other_server=True)
BUILD_FOLDER = AnswerSource(is_on_disk=True, lists_its_pages=True, has_whole_host=False)
ARCHIVE = AnswerSource(is_on_disk=True, is_recording=True, has_subdomains=True)


def source_named(from_: str) -> AnswerSource:
    """The source that a value of --from means."""
    if not from_:
        return LIVE_SITE
    if "://" in from_:
        return PREVIEW_SERVER
    if is_warc_name(from_) or is_wacz_name(from_) or from_.endswith(ARCHIVES_OF_A_FOLDER):
        return ARCHIVE
    return BUILD_FOLDER


def is_warc_name(name: str) -> bool:
    """Heritrix adds .open to the name of a file that it has not finished."""
    return name.lower().removesuffix(".open").endswith((".warc", ".warc.gz"))


def is_wacz_name(name: str) -> bool:
    return name.lower().endswith(".wacz")
