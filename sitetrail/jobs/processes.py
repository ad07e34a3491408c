"""Starts a child process with a pair of pipes to it.

`multiprocessing` would not do. Its children import the caller's script again, so a program that uses sitetrail as a
library would need a `__main__` guard, and it leaves a process of its own behind.
"""

import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from sitetrail.model.settings import MEGABYTE

_Ends = tuple[int, int]  # of two pipes: one to read from, and one to write to

_LENGTH_BYTES = 8
_BUFFER = 1 << 15  # smaller messages go out in one system call, and larger ones without being copied
_CREATE_NEW_PROCESS_GROUP = 0x200


def available_cores() -> list[int]:
    if sys.platform == "linux":
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


class Channel:
    """Messages over two pipes. Each message starts with its length."""

    def __init__(self, incoming: int, outgoing: int) -> None:
        self._incoming, self._outgoing = os.fdopen(incoming, "rb", _BUFFER), os.fdopen(outgoing, "wb", _BUFFER)

    def send(self, *messages: bytes) -> None:
        if self._outgoing.closed:
            raise BrokenPipeError
        for message in messages:
            self._outgoing.write(len(message).to_bytes(_LENGTH_BYTES))
            self._outgoing.write(message)
        self._outgoing.flush()

    def receive(self) -> bytes:
        """Raises EOFError if the other side has ended."""
        return self._read(int.from_bytes(self._read(_LENGTH_BYTES)))

    def _read(self, size: int) -> bytes:
        data = b"" if self._incoming.closed else self._incoming.read(size)
        if len(data) < size:
            raise EOFError
        return data

    def close(self) -> None:
        self._incoming.close()
        with suppress(OSError):  # half a message is left, and nobody to take it
            self._outgoing.close()


class _Forked:
    """The part of `subprocess.Popen` that we use, for a forked process."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._exit_code: int | None = None

    def kill(self) -> None:
        if self._exit_code is None:
            os.kill(self._pid, signal.SIGKILL)

    def wait(self) -> int:
        if self._exit_code is None:
            self._exit_code = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        return self._exit_code


class Child:
    def __init__(self, process: Any, channel: Channel) -> None:
        self._process, self.channel = process, channel

    def kill(self) -> None:
        self._process.kill()

    def wait(self) -> int:
        exit_code: int = self._process.wait()
        self.channel.close()
        return exit_code


def start(module: str, serve: Callable[[Channel], None], *, may_fork: bool) -> Child:
    """Run `serve` in a child. Unless that is forked, it runs `module`, which has to call `serve_standard_streams`."""
    if sys.platform == "linux" and may_fork:
        return fork(serve)
    ours, theirs = _pipes()
    return _child(_run_module(module, *theirs), ours, theirs)


def fork(serve: Callable[[Channel], None]) -> Child:
    """Only a process without threads may."""
    assert sys.platform == "linux"
    ours, theirs = _pipes()
    pid = os.fork()
    if pid == 0:
        for descriptor in ours:
            os.close(descriptor)
        _serve_and_exit(serve, Channel(*theirs))
    return _child(_Forked(pid), ours, theirs)


def _pipes() -> tuple[_Ends, _Ends]:
    """Our ends, and the child's."""
    (their_input, our_output), (our_input, their_output) = os.pipe(), os.pipe()
    _widen(our_output)
    _widen(our_input)
    return (our_input, our_output), (their_input, their_output)


def _child(process: Any, ours: _Ends, theirs: _Ends) -> Child:
    for descriptor in theirs:
        os.close(descriptor)
    return Child(process, Channel(*ours))


def _run_module(module: str, stdin: int, stdout: int) -> Any:
    import subprocess

    # The child has to find the modules that we found, in a checkout too.
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    command = [sys.executable, "-P", "-m", module]
    return subprocess.Popen(command, stdin=stdin, stdout=stdout, env=environment, **_apart_from_terminal())


def _apart_from_terminal() -> dict[str, Any]:
    """A Ctrl-C is for the parent to act on."""
    return {"creationflags": _CREATE_NEW_PROCESS_GROUP} if sys.platform == "win32" else {"start_new_session": True}


def _widen(pipe: int) -> None:
    """A pipe holds 64 KB, less than many a page. With more, a helper finds its next page waiting."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, MEGABYTE)


# The rest runs in the child.


def serve_standard_streams(serve: Callable[[Channel], None]) -> NoReturn:
    channel = Channel(os.dup(0), os.dup(1))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # what a library prints must not get between the messages
    _serve_and_exit(serve, channel)


def _serve_and_exit(serve: Callable[[Channel], None], channel: Channel) -> NoReturn:
    """It never returns, since a forked child would then go on with its parent's work."""
    try:
        for name in ("SIGINT", "SIGHUP", "SIGBREAK"):  # these are for the parent to act on
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        with suppress(BrokenPipeError, EOFError):  # the parent has ended
            serve(channel)
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
    finally:
        os._exit(1)


def has_ended(parent: int) -> bool:
    if sys.platform == "win32":
        import _winapi

        try:
            handle = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent)
        except OSError:
            return True
        is_signalled = _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_OBJECT_0
        _winapi.CloseHandle(handle)
        return is_signalled
    return os.getppid() != parent  # an orphan gets another parent
