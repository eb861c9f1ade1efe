"""The executor runs any plan.

A step of kind K whose model is in `oloproof_schema.P` is run by the module `oloproof_runtime.P.K_step`. Every step's
optional `prepare(step, context)` comes first and may not write: it loads code and checks input, so that bad input
leaves the store as it was. Then each `run(step, context, needs)` gives that step's value.
"""

from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

from oloproof_files.bulk import collector_paused
from oloproof_files.paths import LARGE_FILES, digest_path
from oloproof_runtime.engine.context import Context, Needs, Options, V, refuse_changed
from oloproof_runtime.engine.store import Store
from oloproof_schema.plan import Plan


def execute(plan: Plan, root: Path, store: Store, options: Options, result_type: type[V]) -> V:
    """The value of the last step."""
    refuse_changed([i.path for i in plan.inputs if i.kind == "file" and digest_path(root / i.path) != i.digest])
    handlers = [
        (step, import_module(f"oloproof_runtime.{type(step).__module__.split('.')[1]}.{step.kind}_step"))
        for step in plan.steps
    ]
    values: dict[str, object] = {}
    with ExitStack() as cleanup, collector_paused():
        cleanup.callback(LARGE_FILES.save, most=10_000)
        context = Context(plan, root, store, options, cleanup)
        cleanup.callback(context.spool.close)
        # A step that only waits for its worker goes last, so that the others use that time.
        for step, handler in sorted(handlers, key=lambda each: hasattr(each[1], "WAITS")):
            if hasattr(handler, "prepare"):
                handler.prepare(step, context)
        for step, handler in handlers:
            values[step.id] = handler.run(step, context, Needs({name: values[name] for name in step.needs}))
    result = values[plan.steps[-1].id]
    assert isinstance(result, result_type)
    return result
