"""These evaluators score the probabilities that a system gives the classes, or its score for the positive one."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from oloproof_runtime.engine.columns import Columns
from oloproof_runtime.scoring.arrays import Scored, marked, where
from oloproof_runtime.scoring.built_in import NO_EXPECTED, NO_OUTPUT_FIELD
from oloproof_schema.cells import Cells
from oloproof_schema.errors import InputError, listed
from oloproof_schema.fields import ABSENT, class_name, is_number, pluck
from oloproof_schema.frames import Frame
from oloproof_schema.scoring import spec as specs
from oloproof_schema.scoring.plan import SMALLEST_PROBABILITY
from oloproof_schema.table import MISSING
from oloproof_schema.vectors import Array, Vector, are_probabilities

_USUAL_FIELDS = ("probabilities", "margins", "score")
_SCORE = ""
"""Stands for a class where the system gives one number."""


def _class_scores(outputs: Cells, path: str | None) -> dict[str, Array]:
    """By the name of each class."""

    def part(output: Any) -> Any:
        if path or not isinstance(output, dict):
            return pluck(output, path)
        return next((output[key] for key in _USUAL_FIELDS if key in output), None)

    found = part(outputs.outline) if isinstance(outputs, Frame) else None
    if isinstance(found, Vector) and found.numbers is not None:
        found = {_SCORE: found}
    elif not isinstance(found, dict):
        parts: list[dict[Any, Any]] = [
            dict(enumerate(p))
            if isinstance(p, list)
            else p
            if isinstance(p, dict)
            else {_SCORE: p}
            if is_number(p)
            else {}
            for p in map(part, outputs.values)
        ]
        # A class that one output leaves out has no chance in it.
        found = {
            key: Vector.of([p.get(key, 0) if p and key != _SCORE else p.get(key) for p in parts])
            for key in {k: 0 for p in parts for k in p}
        }
    return {class_name(key): vector.floats() for key, vector in found.items() if isinstance(vector, Vector)}


def of_probabilities(spec: specs.ProbabilityMetric, columns: Columns, model: str | None) -> Iterator[Scored]:
    """A saved `model` that gives none is refused. Another system's cases are missing."""

    def name(label: Any) -> str | None:
        return None if label is None or label is ABSENT else class_name(label)

    labels = [Vector.of(cells.field(spec.expected_path)).mapped(name) for cells in columns.cells("expected")]
    classes = sorted({each for chunk in labels for each in chunk.table if each is not None})
    for expected, outputs in zip(labels, columns.as_given("output"), strict=True):
        by_class = _class_scores(outputs, spec.field)
        if by_class:
            scored, is_valid = _scored(spec, expected, by_class, classes)
        else:
            scored, is_valid = Scored(Vector(np.full(len(expected), np.nan))), np.zeros(len(expected), bool)
        if model and isinstance(outputs, Frame) and not (by_class and (spec.ranks or "margins" not in outputs.outline)):
            hint = "export it with probabilities, or use metrics of its labels; a function returns `{label, score}`"
            raise InputError(f"`{model}` gives no probabilities, which `{spec.criterion}` needs", hint)
        numbers = scored.scores.floats()
        causes = {
            NO_EXPECTED: expected.blank_rows(),
            NO_OUTPUT_FIELD: where(np.isnan(numbers)),
            MISSING + "not_probabilities": where(~(is_valid | spec.ranks)),
        }
        yield Scored(marked(numbers, causes), scored.facts, scored.view)


def _positive(spec: specs.ProbabilityMetric, known: list[str], classes: list[str]) -> str | None:
    """None where every class counts alike."""
    if spec.positive is None and known == [_SCORE]:
        if not set(classes) <= {"0", "1"}:
            raise InputError(
                f"`{spec.criterion}` cannot tell which class the score is for",
                f"set `positive` to one of {listed(classes)}",
            )
        return "1"
    wanted = classes if spec.positive is None else [class_name(spec.positive)]
    if known != [_SCORE] and wanted and not set(wanted) & set(known):
        raise InputError(f"the system gives no probability for {listed(wanted)}", f"its classes are {listed(known)}")
    return (
        wanted[0] if spec.positive is not None else max(known) if len({*known, *classes}) == 2 == len(known) else None
    )


def _scored(
    spec: specs.ProbabilityMetric, expected: Vector, by_class: dict[str, Array], classes: list[str]
) -> tuple[Scored, Array]:
    """With whether each row holds probabilities."""
    positive = _positive(spec, list(by_class), classes)
    if list(by_class) == [_SCORE]:
        is_valid = (by_class[_SCORE] >= 0) & (by_class[_SCORE] <= 1)
    else:
        is_valid = are_probabilities(np.array(list(by_class.values())).T)
    if positive is None:
        return _of_all_classes(spec, expected, by_class, classes), is_valid
    truth = expected.mapped(lambda label: label and int(label == positive)).floats().astype(np.float32)
    guess = by_class.get(positive, by_class.get(_SCORE, truth))
    losses, facts = np.abs(truth - guess), {"truth": truth, "guess": guess}
    if spec.type == "brier":
        losses, facts = losses**2, {}
    elif spec.type == "log_loss":
        # One minus a probability near 1 has lost the digits that the other class's still has.
        rest = 1 - guess if _SCORE in by_class else sum(each for name, each in by_class.items() if name != positive)
        losses, facts = _surprise(np.where(truth == 1, guess, rest)), {"at_stake": _surprise(np.minimum(guess, rest))}
    return Scored(Vector(losses), facts, (truth, guess)), is_valid


def _of_all_classes(
    spec: specs.ProbabilityMetric, expected: Vector, by_class: dict[str, Array], classes: list[str]
) -> Scored:
    names = list(dict.fromkeys([*classes, *by_class]))
    places = {name: place for place, name in enumerate(names)}
    truth = expected.mapped(places.get).floats()
    chances = np.array([by_class.get(name, np.zeros(len(truth))) for name in names])
    own, highest = chances[np.nan_to_num(truth).astype(np.intp), np.arange(len(truth))], chances.max(axis=0)
    own[np.isnan(highest)] = np.nan
    is_right = np.where(np.isnan(truth), np.nan, chances.argmax(axis=0) == truth)
    if spec.type == "log_loss":
        return Scored(Vector(_surprise(own)), {"at_stake": _surprise((1 - highest) / max(len(names) - 1, 1))})
    if spec.type == "brier":
        return Scored(Vector(np.einsum("ij,ij->j", chances, chances) - 2 * own + 1))
    if spec.type == "calibration_error":
        return Scored(Vector(np.abs(is_right - highest)), {"truth": is_right, "guess": highest})
    return Scored(Vector(np.abs(1 - own)), {"truth": truth, "guess": chances[: len(classes)].T})


def _surprise(probabilities: Array) -> Array:
    return -np.log(np.clip(probabilities, SMALLEST_PROBABILITY, 1 - SMALLEST_PROBABILITY))  # type: ignore[no-any-return]
