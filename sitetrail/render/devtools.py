"""The DevTools protocol, over a pair of pipes: JSON messages that each end in a NUL."""

import threading
import time
from contextlib import suppress
from io import BufferedReader, BufferedWriter
from itertools import count
from json import dumps, loads
from queue import Empty, SimpleQueue
from typing import Any

from msgspec import Raw, Struct, json

_READ_SIZE = 1 << 20
_SECONDS_FOR_A_COMMAND = 30
_SECONDS_TO_END = 2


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

    def raise_if_failed(self) -> None:
        if self.error:
            raise BrowserError(self.error["message"])

    @property
    def content(self) -> Any:
        self.raise_if_failed()
        return json.decode(self.params if self.method else self.result)


Inbox = SimpleQueue[Any]
_BROWSER_GONE = Message(method="Inspector.detached", error={"message": "it has ended"})


class DevTools:
    """The connection to one browser. Any thread may send, and one thread of ours listens.

    A session is our attachment to one tab or web worker. Its events and replies reach its inbox in the order in which
    the browser wrote them.
    """

    def __init__(self, commands: BufferedWriter, messages: BufferedReader) -> None:
        self._commands, self._sending, self._ids = commands, threading.Lock(), count(1)
        self._callers: dict[int, Inbox] = {}  # by the id of the command whose reply they wait for
        self.inboxes: dict[str, Inbox] = {}  # by session
        self.is_open = True
        self._listener = threading.Thread(target=self._listen, args=[messages], daemon=True)
        self._listener.start()

    def send(self, method: str, session: str = "", reply_to: Inbox | None = None, /, **params: Any) -> int:
        """Returns the id of the command, without waiting for its reply."""
        command_id = next(self._ids)
        command = {"id": command_id, "method": method, "params": params}
        if session:
            command["sessionId"] = session
        if reply_to:
            self._callers[command_id] = reply_to
        with self._sending, suppress(OSError, ValueError):  # if the pipe has closed, the listener tells every inbox
            self._commands.write(json.encode(command) + b"\0")
            self._commands.flush()
        if reply_to and not self.is_open:
            reply_to.put(_BROWSER_GONE)
        return command_id

    def call(self, method: str, session: str = "", /, **params: Any) -> Any:
        """Send a command and wait for its result. Raises `BrowserError` or `TimeoutError`."""
        inbox = Inbox()
        self.send(method, session, inbox, **params)
        return next_message(inbox, time.monotonic() + _SECONDS_FOR_A_COMMAND).content

    def close(self) -> None:
        """Call this once the browser has ended, which is what ends the listener."""
        with self._sending, suppress(OSError):
            self._commands.close()
        self._listener.join(_SECONDS_TO_END)

    def _listen(self, messages: BufferedReader) -> None:
        unfinished: list[bytes] = []  # the pieces of a message whose NUL has not come yet
        with messages, suppress(OSError, ValueError):
            while piece := messages.read1(_READ_SIZE):
                *endings, rest = piece.split(b"\0")
                for ending in endings:
                    self._deliver(_decoded(b"".join([*unfinished, ending])))
                    unfinished.clear()
                unfinished.append(rest)
        self.is_open = False
        for inbox in [*self._callers.copy().values(), *self.inboxes.copy().values()]:
            inbox.put(_BROWSER_GONE)

    def _deliver(self, message: Message) -> None:
        is_reply = bool(message.id)
        inbox = self._callers.pop(message.id, None) if is_reply else self.inboxes.get(message.session_id)
        if inbox:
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
