"""This module spreads the parts of the training data over this machine's cores, or over a cluster."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from oloproof_files.processes import in_processes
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


def _attempt(scanner: Scanner, part: Part) -> Findings | None:
    try:
        return scanner.scan(part)
    except InputError:
        return None


def on_cores(scanner: Scanner, parts: list[Part]) -> Scanned:
    """Rows that name images are few, and their images are spread instead."""
    is_worth_it = sum(part.size for part in parts) >= _WORTH_SPREADING_BYTES and not scanner.suite.files
    return enumerate(in_processes(partial(_attempt, scanner), parts, is_worth_it))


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
