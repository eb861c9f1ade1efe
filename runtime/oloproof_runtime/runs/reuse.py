"""`--reuse` takes an earlier run's outputs, once the system has shown that it still gives them."""

from collections import defaultdict, deque
from collections.abc import Iterator
from math import isclose
from random import Random
from typing import Any

from oloproof_runtime.engine.calls import Questions, StepCalls
from oloproof_runtime.engine.columns import Columns
from oloproof_runtime.engine.context import Context
from oloproof_runtime.engine.spool import Held
from oloproof_runtime.engine.workers.messages import Cost
from oloproof_runtime.runs.cases import as_input
from oloproof_runtime.runs.stored import StoredRun, find_run
from oloproof_schema.canonical import decode, digest_bytes
from oloproof_schema.errors import InputError
from oloproof_schema.fields import pluck
from oloproof_schema.plan import Plan
from oloproof_schema.runs.plan import CallStep, RunPlan
from oloproof_schema.scoring.plan import ScoreStep
from oloproof_schema.table import copy_column
from oloproof_schema.variables import sounds_secret, variables_in

_ASKED_AGAIN = 10
_ROUNDS_TO_SHOW_STEADY = 5
_HINT = "run without --reuse"


def reusable(context: Context) -> StoredRun | None:
    if not context.options.reuse:
        return None
    earlier = find_run(context.store, context.options.reuse, context.plan.owner)
    if change := earlier.changes(context.plan_as(RunPlan), context.root).get("system"):
        raise InputError(f"cannot reuse run {earlier.id[:12]}. {change}", _HINT)
    return earlier


def outputs_by_input(
    earlier: StoredRun, step: CallStep, context: Context
) -> dict[str, deque[tuple[Held, Cost | None]]]:
    """Each output is used once: repeats of an input are separate samples of a system that may be random."""
    names = [
        "files",
        copy_column("input", step.copies),
        *map(step.column, ["output", "error"] + ["cost"] * step.metered),
    ]
    outputs: dict[str, deque[tuple[Held, Cost | None]]] = defaultdict(deque)
    for digests in zip(*(earlier.table.columns.get(name, []) for name in names), strict=False):
        files, inputs, given, errors, *costs = (earlier.store.cells(digest).lines for digest in digests)
        for row, held in enumerate(context.spool.hold(given)):
            if errors[row] == b"null" and inputs[row] != b"null" and not _was_redacted(given[row], earlier.plan):
                outputs[digest_bytes(inputs[row] + files[row])].append((held, decode(costs[0][row]) if costs else None))
    return outputs


def _was_redacted(line: bytes, plan: Plan) -> bool:
    return b"${" in line and any(name in plan.secrets or sounds_secret(name) for name in variables_in(line.decode()))


def ask_again(earlier: StoredRun, columns: Columns, calls: StepCalls) -> None:
    """Files cannot show what stands behind an address. Only a part that is steady across the whole sample counts."""
    context = calls.context
    lines, before = _sample(earlier, columns, context)
    if not lines:
        return
    scored = _scored_fields(plan := context.plan_as(RunPlan))
    rounds: list[list[dict[str, Any] | None]] = []
    old, refusal = [dict(_parts(decode(line), scored)) for line in before], f"cannot reuse run {earlier.id[:12]}"
    while len(rounds) < _ROUNDS_TO_SHOW_STEADY:
        asking = StepCalls(context, "asking again", calls.job)
        (answers,) = asking.answers([Questions(as_input(plan.system, plan.suite, lines))], [len(lines)])
        calls.asked_again += asking.usage.calls
        if len(answers.errors) == len(lines):
            raise InputError(f"{refusal}: the system gives no answer now: {answers.errors[0]['message']}", _HINT)
        new = (dict(_parts(decode(line), scored)) for line in answers.outputs)
        rounds.append([None if row in answers.errors else parts for row, parts in enumerate(new)])
        unsteady = set[str]().union(*(_differing(rounds[0], later) for later in rounds[1:]))
        if not _differing([*old], rounds[0]) - unsteady:
            return
    raise InputError(f"{refusal}: asked again, the system steadily answers otherwise than it did", _HINT)


def _sample(earlier: StoredRun, columns: Columns, context: Context) -> tuple[list[bytes], list[bytes]]:
    """Some inputs that would be reused, and their outputs."""
    known, chosen, seen = (
        outputs_by_input(earlier, context.plan.steps_of(CallStep)[0], context),
        list[tuple[bytes, Held]](),
        0,
    )
    draws = Random(earlier.id)
    for lines, files in zip(columns.cells("input"), columns.cells("files"), strict=True):
        for line, named in zip(lines, files, strict=True):
            if outputs := known.pop(digest_bytes(line + named), None):
                place = seen if seen < _ASKED_AGAIN else draws.randrange(seen + 1)
                seen += 1
                if place < _ASKED_AGAIN:
                    chosen[place : place + 1] = [(line, outputs[0][0])]
    return [line for line, _ in chosen], list(context.spool.lines(held for _, held in chosen))


def _scored_fields(plan: RunPlan) -> list[str | None]:
    fields = [getattr(step.evaluator, "output_path", None) for step in plan.steps_of(ScoreStep)]
    return [None] if None in fields else fields


def _parts(output: Any, fields: list[str | None], path: str = "") -> Iterator[tuple[str, Any]]:
    for field in fields:
        if isinstance(value := pluck(output, field), dict | list) and value:
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                yield from _parts(item, [None], f"{path}{field or ''}.{key}")
        else:
            yield f"{path}{field or ''}", value


def _differing(first: list[dict[str, Any] | None], second: list[dict[str, Any] | None]) -> set[str]:
    pairs = [(one, other) for one, other in zip(first, second, strict=True) if one is not None and other is not None]
    return {path for one, other in pairs for path in {*one, *other} if not _alike(one.get(path), other.get(path))}


def _alike(one: Any, other: Any) -> bool:
    """The size of a batch can move a float's last digits."""
    if isinstance(one, float) and isinstance(other, float):
        return isclose(one, other, rel_tol=1e-4, abs_tol=1e-6)
    return bool(one == other)
