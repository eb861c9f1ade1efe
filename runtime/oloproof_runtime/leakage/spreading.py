"""This module spreads the parts of the training data over this machine's cores, or over a cluster."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from oloproof_files.bulk import usable_cores
from oloproof_runtime.engine.context import Context
from oloproof_runtime.engine.workers.messages import Batch, Job
from oloproof_runtime.leakage.cases import SuiteFields
from oloproof_runtime.leakage.findings import Findings
from oloproof_runtime.leakage.parts import Part
from oloproof_runtime.leakage.scanner import Scanner
from oloproof_runtime.systems.jobs import NO_OUTER_TIMEOUT_S
from oloproof_schema.canonical import encode
from oloproof_schema.errors import InputError, RunError
from oloproof_schema.leakage.spec import LeakageSpec
from oloproof_schema.runs.suite import DatasetSpec

Scanned = Iterator[tuple[int, Findings | None]]
"""Each part's number and findings, in any order. None is a part that is left to the caller, as one with an error is."""

_WORTH_SPREADING_BYTES = 2_000_000
_inherited: list[Scanner] = []


def _attempt(scanner: Scanner, part: Part) -> Findings | None:
    try:
        return scanner.scan(part)
    except InputError:
        return None


def on_cores(scanner: Scanner, parts: list[Part]) -> Scanned:
    """Forked processes have the suite's index at once, and share its memory. Images already use threads."""
    cores, size = min(usable_cores(), len(parts)), sum(part.size for part in parts)
    if cores < 2 or size < _WORTH_SPREADING_BYTES or scanner.suite.files:
        yield from ((number, _attempt(scanner, part)) for number, part in enumerate(parts))
        return
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(cores, get_context("fork"), _inherit, (scanner,))
    try:
        at_once = max(1, min(len(parts) * _WORTH_SPREADING_BYTES // size, len(parts) // (4 * cores)))
        yield from enumerate(pool.map(_scan_inherited, parts, chunksize=at_once))
    except BrokenExecutor:
        raise RunError("a process died while it scanned the training data", "it may have run out of memory") from None
    finally:
        # After an error, a part that is under way may have minutes to go.
        for worker in list(pool._processes.values()):
            worker.kill()
        pool.shutdown(cancel_futures=True)


def _inherit(scanner: Scanner) -> None:
    import signal
    from multiprocessing import parent_process
    from threading import Thread

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _inherited.append(scanner)
    Thread(target=end_with_parent, daemon=True).start()


def _scan_inherited(part: Part) -> Findings | None:
    return _attempt(_inherited[0], part)


def on_cluster(context: Context, scanner: Scanner, parts: list[Part]) -> Scanned:
    suite = scanner.suite
    arguments = {"dataset": suite.suite.dataset.plain(), "check": suite.check.plain(), "digest": suite.suite.digest}
    job = Job("the leakage check", f"{__name__}:load", arguments, 0, NO_OUTER_TIMEOUT_S)
    batch = Batch(0, range(len(parts)), [msgspec.json.encode(part) for part in parts])
    for reply in context.caller(job).call(iter([batch]), len(parts)):
        for number, output in zip(reply.rows, reply.outputs, strict=True):
            yield number, msgspec.json.decode(reply.unredacted.get(number, output), type=Findings | None)


def load(dataset: dict[str, Any], check: dict[str, Any], digest: str) -> Callable[[Any], Any]:
    """Inside a cluster's worker."""
    suite = SuiteFields(DatasetSpec.model_validate_json(encode(dataset)), Path(), LeakageSpec.model_validate(check))
    if suite.suite.digest != digest:
        raise RunError("a Dask worker read another suite than this machine has", "bring the copies in line")
    scanner = Scanner(suite, Path())
    return lambda part: _attempt(scanner, msgspec.convert(part, Part))
