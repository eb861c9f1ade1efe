"""These evaluators work on whole arrays: metrics of classes, of numbers and of costs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from oloproof_runtime.engine.columns import Columns
from oloproof_runtime.engine.workers.messages import SAME_CALL
from oloproof_runtime.scoring.built_in import NEVER_MATCH, NO_EXPECTED, NO_OUTPUT_FIELD, kind_of, never_match, same
from oloproof_schema.errors import listed
from oloproof_schema.fields import ABSENT, class_name, pluck_all
from oloproof_schema.privacy import Private
from oloproof_schema.scoring import spec as specs
from oloproof_schema.scoring.plan import UNBOUNDED
from oloproof_schema.slices import slice_value
from oloproof_schema.table import EXCLUDED, MISSING
from oloproof_schema.vectors import Array, Vector


@dataclass
class Scored:
    """One chunk."""

    scores: Vector
    facts: dict[str, Any] = field(default_factory=dict)
    view: tuple[Array, Array] | None = None
    """What came about and what was predicted, for pictures."""


def marked(numbers: Array, causes: dict[str, Array]) -> Vector:
    """A row takes the first cause that applies to it, in place of its number."""
    if not (causes := {cause: rows for cause, rows in causes.items() if len(rows)}):
        return Vector(numbers)
    codes = np.full(len(numbers), -1, np.int8)
    for code, rows in reversed(list(enumerate(causes.values()))):
        codes[rows] = code
    return Vector(np.where(codes < 0, numbers, 0), codes, list(causes))


def where(holds: Array) -> Array:
    return np.flatnonzero(holds)


def answers(spec: specs.PredictiveEvaluator, columns: Columns) -> Iterator[tuple[Vector, Vector]]:
    """Each chunk's expected values and predictions."""
    for expected, outputs in zip(columns.cells("expected"), columns.as_given("output"), strict=True):
        yield Vector.of(expected.field(spec.expected_path)), Vector.of(outputs.field(spec.output_path))


def _unanswered(expected: Vector, predicted: Vector) -> dict[str, Array]:
    return {NO_EXPECTED: expected.blank_rows(), NO_OUTPUT_FIELD: predicted.blank_rows()}


def of_classes(spec: specs.ClassMetric, columns: Columns) -> Iterator[Scored]:
    chunks, numbers = list(answers(spec, columns)), dict[tuple[type, str | None], int]()
    kinds: tuple[set[type], set[type]] = set(), set()

    def number(side: int, label: Any) -> int | None:
        if label is None or label is ABSENT:
            return None
        kinds[side].add(kind_of(label))
        return (
            int(same(label, spec.positive))
            if spec.is_binary
            else numbers.setdefault((kind_of(label), slice_value(label)), len(numbers))
        )

    truths, guesses = (
        [chunk[side].mapped(partial(number, side)).floats().astype(np.float32) for chunk in chunks] for side in (0, 1)
    )
    for chunk, truth, guess in zip(chunks, truths, guesses, strict=True):
        causes = _unanswered(*chunk) | {NEVER_MATCH: np.arange(len(truth) * never_match(kinds[1], kinds[0]))}
        yield Scored(marked((truth == guess).astype(np.int8), causes), {"truth": truth, "guess": guess})


def untested_classes(spec: specs.ClassMetric, columns: Columns) -> list[str]:
    """Those that the system gives a probability, and that no case expects."""
    first = next(columns.cells("output"))[:100].values
    known = {name for each in pluck_all(first, "probabilities") if isinstance(each, dict) for name in each}
    expected = (
        {
            class_name(label)
            for cells in columns.cells("expected")
            for label in Vector.of(cells.field(spec.expected_path)).distinct()[1]
            if label is not ABSENT
        }
        if known
        else set()
    )
    if not (untested := sorted(name for name in known if class_name(name) not in expected)):
        return []
    lead = f"`{spec.criterion}` leaves out"
    return [
        Private(
            f"{lead} {listed(untested)}: untested, as no case is of that class.",
            f"{lead} the classes that no case is of, {len(untested):,} in all.",
        )
    ]


def _numbers(values: Vector) -> Array:
    """A prediction may be a list of one number."""
    if any(isinstance(each, list) for each in values.table):
        values = values.mapped(lambda each: each[0] if isinstance(each, list) and len(each) == 1 else each)
    return np.clip(values.floats(), -UNBOUNDED, UNBOUNDED)


def of_numbers(spec: specs.RegressionMetric, columns: Columns) -> Iterator[Scored]:
    low, high = spec.target_range or (-np.inf, np.inf)
    for expected, predicted in answers(spec, columns):
        truth, guess = _numbers(expected), _numbers(predicted)
        errors, is_zero = np.abs(guess - truth), (truth == 0) & (spec.measures == "mape")
        if spec.measures == "mape":
            errors = np.minimum(errors / np.maximum(np.abs(truth), 1 / UNBOUNDED), UNBOUNDED)
        causes = {
            NO_EXPECTED: expected.blank_rows(),
            NO_OUTPUT_FIELD: where(predicted.mapped(lambda each: int(each is ABSENT)).floats())
            if ABSENT in predicted.table
            else np.empty(0),
            MISSING + "expected_out_of_range": where(~((low <= truth) & (truth <= high))),
            MISSING + "zero_target": where(is_zero),
            MISSING + "not_a_number": where(np.isnan(guess)),
        }
        yield Scored(marked(errors, causes), {"truth": truth} if spec.measures == "r2" else {}, (truth, guess))


def of_function(spec: specs.PythonMetric, columns: Columns) -> Iterator[Scored]:
    """The function is called when a rule is decided, on the values that are kept here."""
    for chunk in answers(spec, columns):
        truth, guess = (
            each.mapped(lambda value: None if value is ABSENT else value) if each.table else each for each in chunk
        )
        yield Scored(marked(np.zeros(len(truth), np.int8), _unanswered(*chunk)), {"truth": truth, "guess": guess})


def of_costs(spec: specs.CostMetric, columns: Columns) -> Iterator[Scored]:
    path = spec.field or ("0" if spec.type == "latency" else "1")
    for cells in columns.as_given("output" if spec.field else "cost"):
        costs = Vector.of(cells.field(path)).floats()
        shared = where((costs == SAME_CALL[0]) & (not spec.field))
        yield Scored(marked(costs, {EXCLUDED + "same_call": shared, MISSING + "no_cost": where(~(costs >= 0))}))
