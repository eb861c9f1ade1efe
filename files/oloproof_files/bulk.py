"""This module gets the most out of the machine while files are read in bulk."""

import gc
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar


@contextmanager
def collector_paused() -> Iterator[None]:
    """Bulk JSON has no reference cycles, yet Python's collector would walk it again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


A = TypeVar("A")
B = TypeVar("B")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(function: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """In order, and in threads: for a few large images, and work whose side effects must stay in this process."""
    from concurrent.futures import ThreadPoolExecutor

    threads = ThreadPoolExecutor(min(usable_cores(), 8))
    try:
        yield from threads.map(function, items)
    finally:
        threads.shutdown(cancel_futures=True)
