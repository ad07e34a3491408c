"""Shares a long loop of the main thread with forked copies of this process, so that it runs on several cores.

Every process goes through the same items, and works on its own share of them. With two processes and blocks of three:

    items      0 1 2   3 4 5   6 7 8
    worked by  us      child   us        the child's results come through a pipe, and all are yielded in order
"""

import pickle
import sys
import threading
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import TypeVar

from sitetrail.jobs import processes

T = TypeVar("T")
R = TypeVar("R")
_BLOCK = 16  # items
_MOST_PROCESSES = 4


def shared_map(function: Callable[[T], R], items: Iterator[T]) -> Iterator[R]:
    """Like `map`, for a function that changes nothing. `items` must not have opened a file yet.

    Only a program that owns its process may call it.
    """
    may_fork = sys.platform == "linux" and threading.active_count() == 1
    shares = min(len(processes.available_cores()), _MOST_PROCESSES) if may_fork else 1
    blocks = enumerate(iter(lambda: list(islice(items, _BLOCK)), []))

    def serve(share: int, channel: processes.Channel) -> None:
        for number, block in blocks:
            if number % shares == share:
                channel.send(pickle.dumps(list(map(function, block))))

    children = {share: processes.fork(partial(serve, share)) for share in range(1, shares)}
    try:
        for number, block in blocks:
            child = children.get(number % shares)
            try:
                results = pickle.loads(child.channel.receive()) if child else map(function, block)
            except EOFError:  # somebody has killed it
                results = map(function, block)
            yield from results
    finally:
        for child in children.values():
            child.kill()
            child.wait()
