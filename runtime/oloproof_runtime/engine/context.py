"""A step is given a context, which carries nothing from one step to another, and the values that it needs."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from time import time
from typing import Any, TypeVar

from oloproof_runtime.engine.spool import Spool
from oloproof_runtime.engine.store import Store
from oloproof_runtime.engine.workers.messages import Caller, Job
from oloproof_runtime.engine.workers.pool import Pool
from oloproof_schema.canonical import digest_bytes
from oloproof_schema.errors import InputError, listed
from oloproof_schema.plan import Plan
from oloproof_schema.record import R, Stored

P = TypeVar("P", bound=Plan)
V = TypeVar("V")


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
    cleanup: ExitStack
    started: float = field(default_factory=time)
    spool: Spool = field(default_factory=Spool)
    ahead: dict[str, Any] = field(default_factory=dict)
    """What each step's `prepare` has worked out for its own `run`."""
    _callers: list[tuple[Job, Caller]] = field(default_factory=list)

    def plan_as(self, plan_type: type[P]) -> P:
        assert isinstance(self.plan, plan_type)
        return self.plan

    def begin_writing(self) -> None:
        """Comes before a step's first object. Until then, the store is not even created."""
        self.cleanup.enter_context(self.store.writing())

    def add(self, record: R) -> Stored[R]:
        """Whatever the record does not say of its owner is the plan's."""
        self.begin_writing()
        owner = {"project": record.project or self.plan.project, "spec": record.spec or self.plan.spec_file}
        return self.store.add(record.model_copy(update=owner))

    def try_adding(self, make: Callable[[Callable[[bytes], str]], R]) -> Stored[R]:
        """A verdict on stored runs stands without being kept, as in a read-only store. `make` takes a `put`."""
        try:
            self.begin_writing()
            return self.add(make(self.store.put))
        except OSError as error:
            self.options.notice(f"This is not kept in the store, so `status` will not show it: {error.strerror}.")
            return Stored("", make(digest_bytes))

    def caller(self, job: Job) -> Caller:
        """Steps with equal jobs share workers, so a model loads once."""
        for known, caller in self._callers:
            if known == job:
                return caller
        if self.options.scheduler:
            from oloproof_runtime.engine.workers.cluster import Cluster

            caller = Cluster(job, self.root, self.options.scheduler)
        else:
            caller = Pool(job, self.root, self.options.show_output)
        self.cleanup.callback(caller.close)
        caller.wait()
        self._callers.append((job, caller))
        return caller

    def end_calls(self) -> None:
        """What user code touches as it ends is known only after this."""
        for _, caller in self._callers:
            caller.close()


@dataclass(frozen=True)
class Needs:
    """The values of the steps that one step needs, by their ids. It gets nothing else from any step."""

    _values: dict[str, object]

    def all(self, value_type: type[V]) -> dict[str, V]:
        return {step: value for step, value in self._values.items() if isinstance(value, value_type)}

    def first(self, value_type: type[V]) -> V:
        return next(iter(self.all(value_type).values()))


def refuse_changed(paths: list[str]) -> None:
    if paths:
        raise InputError(f"{listed(paths)} changed after the plan was made", "make a new plan, and review it")
