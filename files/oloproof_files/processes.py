"""This module maps a function over the cores, for work that holds the interpreter's lock."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from oloproof_files.bulk import usable_cores
from oloproof_schema.errors import RunError

A = TypeVar("A")
B = TypeVar("B")

_TURNS = 16
"""For each core. Enough to even out the load and show progress, and few enough that handing over costs little."""
_inherited: list[Any] = []


def in_processes(function: Callable[[A], B], items: Sequence[A], is_worth_it: bool) -> Iterator[B]:
    """In order. The processes are forked, so they have the function and the items at once, and share their memory."""
    cores = min(usable_cores(), len(items))
    if cores < 2 or not is_worth_it:
        yield from map(function, items)
        return
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(cores, get_context("fork"), _inherit, (function, items))
    try:
        yield from pool.map(_call, range(len(items)), chunksize=max(1, len(items) // (_TURNS * cores)))
    except BrokenExecutor:
        raise RunError("a process died while it read the data", "it may have run out of memory") from None
    finally:
        # After an error, an item that is under way may have minutes to go.
        for worker in list(pool._processes.values()):
            worker.kill()
        pool.shutdown(cancel_futures=True)


def _inherit(*work: Any) -> None:
    import signal
    from multiprocessing import parent_process
    from threading import Thread

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _inherited[:] = work
    Thread(target=end_with_parent, daemon=True).start()


def _call(number: int) -> Any:
    function, items = _inherited
    return function(items[number])
