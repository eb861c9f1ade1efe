"""This module makes noise and shifts on numbers, and swaps of categories."""

from collections.abc import Iterator
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oloproof_runtime.metamorphic.draws import Seeds, normal, stream, uniform
from oloproof_runtime.metamorphic.inputs import Inputs
from oloproof_schema.fields import ABSENT, as_text
from oloproof_schema.metamorphic import spec as specs
from oloproof_schema.metamorphic.plan import TransformStep


def move_numbers(inputs: Inputs, perturb: specs.NumericNoise | specs.NumericShift, step: TransformStep) -> None:
    for path, (name, amount) in specs.amounts_by_path(perturb, step.copies.field).items():
        values = inputs.field(path)
        numbers, rows, positions = _flattened(values)
        changes = np.full(len(numbers), amount)
        if isinstance(perturb, specs.NumericNoise):
            changes *= normal(stream(inputs.seeds, perturb.kind, path, perturb.seed)[rows], positions)
        decimals = specs.setting_for(perturb.decimals, name)
        decimals = 0 if decimals is None and path in step.integers else decimals
        moved = _moved(numbers, changes, specs.setting_for(perturb.bounds, name) or [None, None], decimals)
        inputs.replace(path, moved if numbers is values else _shaped_like(values, iter(moved)))


def _flattened(values: list[Any]) -> tuple[list[Any], NDArray[np.intp], Seeds]:
    """Every number, with its case and its position among that case's numbers."""
    if set(map(type, values)) <= {int, float}:
        return values, np.arange(len(values)), np.zeros(len(values), np.uint64)
    by_case = [_numbers_in(value) for value in values]
    counts = np.array(list(map(len, by_case)))
    rows = np.repeat(np.arange(len(values)), counts)
    positions = np.arange(len(rows)) - (np.cumsum(counts) - counts)[rows]
    return [number for numbers in by_case for number in numbers], rows, positions.astype(np.uint64)


def _numbers_in(value: Any) -> list[Any]:
    if not isinstance(value, list):
        return [] if value is None else [value]
    return value if set(map(type, value)) <= {int, float} else [n for item in value for n in _numbers_in(item)]


def _shaped_like(value: Any, numbers: Iterator[Any]) -> Any:
    if isinstance(value, list):
        return [_shaped_like(item, numbers) for item in value]
    return None if value is None else next(numbers)


def _moved(numbers: list[Any], changes: NDArray[np.float64], bounds: list[Any], decimals: int | None) -> list[Any]:
    before = np.array(numbers, dtype=float)
    low, high = (-inf if bounds[0] is None else bounds[0]), (inf if bounds[1] is None else bounds[1])
    after = before + changes
    if decimals is not None:
        unit = 10.0**decimals
        low, high = np.ceil(np.round(low * unit, 6)) / unit, np.floor(np.round(high * unit, 6)) / unit
        # A change too small to show leaves the number alone, however many decimals it had.
        after = np.where(np.round(changes, decimals) == 0, before, np.round(after, decimals))
    # A number that starts out of bounds goes no further out. Pulling it in could be a far larger change.
    after = np.clip(after, np.minimum(low, before), np.maximum(high, before))
    if decimals == 0:
        # Adding the step keeps an integer above 2**53 exact.
        pairs = zip(numbers, (after - before).tolist(), strict=True)
        return [
            number if not step else number + int(step) if type(number) is int else float(round(number + step))
            for number, step in pairs
        ]
    moved: list[Any] = after.tolist()
    for index in np.flatnonzero(after == before).tolist():
        moved[index] = numbers[index]
    return moved


def swap_categories(inputs: Inputs, perturb: specs.CategoricalSwap, step: TransformStep) -> None:
    for path, swaps in specs.swaps_by_path(perturb, step.copies.field).items():
        replacements = {old: ABSENT if new is None else new for old, new in swaps.items()}
        swapped = [None if value is None else _swapped(value, replacements) for value in inputs.field(path)]
        if perturb.probability < 1:
            chances = uniform(stream(inputs.seeds, perturb.kind, path, perturb.seed))
            for row in np.flatnonzero(chances >= perturb.probability).tolist():
                swapped[row] = None
        inputs.replace(path, swapped)


def _swapped(value: Any, replacements: dict[str, Any]) -> Any:
    """YAML keys are text, so `{1: 2}` has to serve for the codes 1, 1.0 and "1". Each keeps its type."""
    whole = isinstance(value, float) and value.is_integer()
    new = replacements.get(as_text(value), replacements.get(str(int(value))) if whole else None)
    if new is None or new is ABSENT:
        return new
    if isinstance(value, str):
        return as_text(new)
    return float(new) if whole and type(new) is int else new
