"""Threads in Python code: how many, and a pool of them."""

import numbers
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from driftgp import _core
from driftgp._errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(threads: int | None) -> int:
    """The limit that was given, or else the processors that this process was granted."""
    if threads is None:
        return _core.granted_processors()
    if isinstance(threads, bool) or not isinstance(threads, numbers.Integral) or threads < 1:
        raise InputError(f"threads must be a positive integer or None, not {threads!r}")
    return int(threads)


def in_order(
    work: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Result]:
    """The results of work on several threads, which runs only a few items ahead of its reader."""
    if threads == 1:
        yield from map(work, items)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    ahead: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            ahead.append(pool.submit(work, item))
            if len(ahead) > 2 * threads:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)
