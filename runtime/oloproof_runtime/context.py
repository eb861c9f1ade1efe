"""What the steps of one execution share."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from time import time
from typing import Any

from oloproof_runtime.calls.messages import Caller, Job
from oloproof_runtime.calls.pool import Pool
from oloproof_runtime.resuming import Resumption
from oloproof_runtime.store.store import Store
from oloproof_runtime.store.table_writer import TableWriter
from oloproof_schema.evidence.record import R, Record, Stored
from oloproof_schema.evidence.run import Usage
from oloproof_schema.plans.base import Plan


def _ignore(*_: Any) -> None:
    pass


@dataclass(frozen=True)
class Options:
    """How to execute a plan. None of it changes what is measured."""

    resume: bool = False
    reuse: str | None = None
    scheduler: str | None = None
    show_output: bool = False
    checkpoint: str | None = None
    progress: Callable[[str, int, int], None] = _ignore
    """Takes a step's id, and how many of how many are done."""
    notice: Callable[[str], None] = _ignore


@dataclass
class Context:
    plan: Plan
    root: Path
    store: Store
    options: Options
    table: TableWriter
    cleanup: ExitStack
    started: float = field(default_factory=time)
    usage: dict[str, Usage] = field(default_factory=dict)
    outcomes: dict[str, Any] = field(default_factory=dict)
    """By step id: what a step leaves for its own `run`, or for the steps that need it."""
    resumption: Resumption | None = None
    result: Stored[Record] | None = None
    """The record that the last step made."""
    _callers: list[tuple[Job, Caller]] = field(default_factory=list)

    def stored(self, record_type: type[R]) -> Stored[R]:
        assert self.result and isinstance(self.result.record, record_type)
        return Stored(self.result.id, self.result.record)

    def caller(self, job: Job) -> Caller:
        """Steps with equal jobs share workers, so a model loads once."""
        for known, caller in self._callers:
            if known == job:
                return caller
        if self.options.scheduler:
            from oloproof_runtime.calls.cluster import Cluster

            caller = Cluster(job, self.root, self.options.scheduler, self.plan)
        else:
            caller = Pool(job, self.root, self.options.show_output)
        self.cleanup.callback(caller.close)
        self._callers.append((job, caller))
        return caller
