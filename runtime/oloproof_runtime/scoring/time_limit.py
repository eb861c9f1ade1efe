"""A time limit keeps a regular expression that backtracks from hanging a command."""

import signal
import threading
from collections.abc import Callable
from typing import Any

from oloproof_schema.table import MISSING, Score

TOO_SLOW = MISSING + "evaluator_timeout"
_LIMIT_S = 2.0
_SHORTEST_LIMIT_S = 0.05


class _OutOfTime(BaseException):
    pass


def _interrupt(*_: Any) -> None:
    raise _OutOfTime


def time_limited(score: Callable[[Any, Any], Score]) -> Callable[[Any, Any], Score]:
    """By processor time, which a busy machine does not use up. Each overrun halves the limit.

    Only the main thread can be interrupted.
    """
    if threading.current_thread() is not threading.main_thread():
        return score
    signal.signal(signal.SIGVTALRM, _interrupt)
    limit = _LIMIT_S

    def limited(actual: Any, expected: Any) -> Score:
        nonlocal limit
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, limit)
            try:
                return score(actual, expected)
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        except _OutOfTime:
            limit = max(limit / 2, _SHORTEST_LIMIT_S)
            return TOO_SLOW

    return limited
