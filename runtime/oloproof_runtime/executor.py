"""Executes any plan.

A step of kind K is handled by the module `steps.K`. Every step's optional `prepare(step, context)` comes first and
may not write: it loads code and checks input, so that bad input leaves the store as it was. Then each step's
`run(step, context)` follows in order.
"""

from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

from oloproof_runtime.context import Context, Options
from oloproof_runtime.store.store import Store
from oloproof_runtime.store.table_writer import TableWriter
from oloproof_schema.data.files import digest_path
from oloproof_schema.errors import InputError, listed
from oloproof_schema.memory import collector_paused
from oloproof_schema.plans.base import Plan


def execute(plan: Plan, root: Path, store: Store, options: Options, writes: bool = True) -> Context:
    """With `writes` false, for a plan whose steps store nothing, the store is not even created."""
    refuse_changed([i.path for i in plan.inputs if i.kind == "file" and digest_path(root / i.path) != i.digest])
    handlers = [(step, import_module(f"oloproof_runtime.steps.{step.kind}")) for step in plan.steps]
    with ExitStack() as cleanup, collector_paused():
        context = Context(plan, root, store, options, TableWriter(store), cleanup)
        for step, handler in handlers:
            if hasattr(handler, "prepare"):
                handler.prepare(step, context)
        if writes:
            cleanup.enter_context(store.writing())
        for step, handler in handlers:
            handler.run(step, context)
    return context


def refuse_changed(paths: list[str]) -> None:
    if paths:
        raise InputError(f"{listed(paths)} changed after the plan was made", "make a new plan, and review it")
