"""What a helper process does: it takes downloads from the crawl, and sends back their pages."""

import gc
import os
import sys
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import Struct, field, msgpack
from msgspec.structs import replace

from sitetrail.content.download import Download
from sitetrail.jobs import processes
from sitetrail.model.errors import UsageError
from sitetrail.model.outcomes import Fault, Reason, UnreadableDocument
from sitetrail.model.pages import Page
from sitetrail.model.settings import MEGABYTE, Settings

if TYPE_CHECKING:
    from sitetrail.content.reader import Reader

OUT_OF_TIME = 70  # an exit code
_MOST_MEMORY = 2048 * MEGABYTE
_MOST_SECONDS = 60  # of the processor, for one page
_SECONDS_BETWEEN_LOOKS = 0.5


class Assignment(Struct):
    """The first message. The reply is empty, or says what is wrong with the settings."""

    settings: Settings
    cores: list[int]
    parent: int = field(default_factory=os.getpid)


class HelperReply(Struct):
    page: Page | None = None
    html: str = ""  # for the scraper
    too_large: str = ""
    unreadable: tuple[Reason, str] | None = None  # a document, with the cause
    error: str = ""


class _Watchdog(threading.Thread):
    """Ends this process with its parent, or at a page that takes too long. It can, as the parser frees the lock."""

    def __init__(self, parent: int) -> None:
        super().__init__(daemon=True)
        self._parent = parent
        self.page_began = 0.0  # by the processor's time, which stands still while there is no page

    def run(self) -> None:
        while not processes.has_ended(self._parent):
            if time.process_time() > self.page_began + _MOST_SECONDS:
                os._exit(OUT_OF_TIME)
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        os._exit(0)


def serve(channel: processes.Channel) -> None:
    assignment = msgpack.decode(channel.receive(), type=Assignment)
    watchdog = _Watchdog(assignment.parent)
    watchdog.start()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # else numpy starts threads that we have no use for
    from sitetrail.content.controls import json_without_controls
    from sitetrail.content.reader import Reader

    try:
        reader = Reader(assignment.settings)
    except UsageError as error:
        channel.send(str(error).encode())
        return
    channel.send(b"")
    with suppress(ImportError):  # each page that needs the library will say so
        reader.warm_up()  # while the crawl opens its folder, and fetches the seed
    _set_up_process(assignment)
    decode = msgpack.Decoder(list[Download]).decode
    while True:
        # All bodies are taken before any reply is sent, or both sides might wait at a full pipe.
        downloads = [replace(download, body=channel.receive()) for download in decode(channel.receive())]
        replies = []
        for download in downloads:
            watchdog.page_began = time.process_time()
            replies.append(json_without_controls(_read(reader, download, assignment.settings)))
        channel.send(*replies)


def _read(reader: "Reader", download: Download, settings: Settings) -> HelperReply:
    try:
        if download.document_type:
            from sitetrail.content.documents.reader import read_document

            return HelperReply(read_document(download, settings))
        return HelperReply(*reader.read(download))
    except UnreadableDocument as refusal:
        return HelperReply(unreadable=(refusal.reason, refusal.cause))
    except Fault as fault:
        return HelperReply(too_large=fault.cause)
    except MemoryError:
        os._exit(1)
    except BaseException as error:  # even a library's panic
        return HelperReply(error=f"{type(error).__name__}: {error!s:.200}")


def _set_up_process(assignment: Assignment) -> None:
    if sys.platform == "linux":
        import resource

        with suppress(OSError):  # the thread that started us may have been held to one core
            os.sched_setaffinity(0, assignment.cores)
        # For a page that gets past `content.limits`. Other systems have no such limit to set.
        with suppress(ValueError):  # a lower one is set already
            resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY, _MOST_MEMORY))
    gc.freeze()
    gc.set_threshold(50_000)  # reading makes many objects and few cycles


if __name__ == "__main__":
    processes.serve_standard_streams(serve)
