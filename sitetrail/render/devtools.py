"""The DevTools protocol, over a pair of pipes: JSON messages that each end in a NUL."""

import threading
import time
from contextlib import suppress
from itertools import count
from json import dumps, loads
from queue import Empty, SimpleQueue
from typing import IO, Any

from msgspec import Raw, Struct, json

_READ_SIZE = 1 << 20
_SECONDS_FOR_A_COMMAND = 30


class BrowserError(Exception):
    """The browser or a tab has died, or has refused a command."""


class Message(Struct, rename="camel"):
    """An event, which has a method, or the reply to a command, which has its id."""

    id: int = 0
    method: str = ""
    session_id: str = ""
    params: Raw = Raw(b"{}")  # most events are of no interest, and so are not decoded
    result: Raw = Raw(b"{}")
    error: dict[str, Any] | None = None

    @property
    def content(self) -> Any:
        if self.error:
            raise BrowserError(self.error["message"])
        return json.decode(self.params if self.method else self.result)


Inbox = SimpleQueue[Any]
GONE = Message(method="Inspector.detached", error={"message": "it has ended"})


class DevTools:
    """Any thread may send. A session's events and replies reach its inbox in the order in which they were written."""

    def __init__(self, commands: IO[bytes], messages: IO[bytes]) -> None:
        self._commands, self._sending, self._ids = commands, threading.Lock(), count(1)
        self._callers: dict[int, Inbox] = {}
        self.inboxes: dict[str, Inbox] = {}  # by session
        self.is_open = True
        threading.Thread(target=self._listen, args=[messages], daemon=True).start()

    def send(self, method: str, session: str = "", reply_to: Inbox | None = None, /, **params: Any) -> int:
        number = next(self._ids)
        if reply_to:
            self._callers[number] = reply_to
        command = {"id": number, "method": method, "params": params} | ({"sessionId": session} if session else {})
        with self._sending, suppress(OSError, ValueError):  # the listener tells everyone
            self._commands.write(json.encode(command) + b"\0")
            self._commands.flush()
        if reply_to and not self.is_open:
            reply_to.put(GONE)
        return number

    def call(self, method: str, session: str = "", /, **params: Any) -> Any:
        self.send(method, session, inbox := Inbox(), **params)
        return next_message(inbox, time.monotonic() + _SECONDS_FOR_A_COMMAND).content

    def _listen(self, messages: Any) -> None:
        unfinished: list[bytes] = []
        with messages, suppress(OSError, ValueError):
            while piece := messages.read1(_READ_SIZE):
                *ends, rest = piece.split(b"\0")
                for end in ends:
                    self._deliver(_decoded(b"".join([*unfinished, end])))
                    unfinished.clear()
                unfinished.append(rest)
        self.is_open = False
        for inbox in [*self._callers.copy().values(), *self.inboxes.copy().values()]:
            inbox.put(GONE)

    def _deliver(self, message: Message) -> None:
        if inbox := self._callers.pop(message.id, None) if message.id else self.inboxes.get(message.session_id):
            inbox.put(message)


def _decoded(data: bytes) -> Message:
    try:
        return json.decode(data, type=Message)
    except ValueError:  # a page's string may hold half a surrogate pair, which only the standard parser takes
        mended = dumps(loads(data.decode(errors="replace")), ensure_ascii=False).encode(errors="replace")
        return json.decode(mended, type=Message)


def next_message(inbox: Inbox, deadline: float) -> Any:
    try:
        return inbox.get(timeout=max(0, deadline - time.monotonic()))
    except Empty:
        raise TimeoutError from None
