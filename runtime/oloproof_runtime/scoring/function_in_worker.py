"""Inside a worker, this module gives a user's metric its estimate and interval."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from oloproof_runtime.scoring.built_in import kind_of
from oloproof_runtime.systems.user_code import import_callable
from oloproof_schema.errors import InputError, listed
from oloproof_schema.scoring.plan import Metric
from oloproof_schema.vectors import Array, Vector
from oloproof_stats.function_statistic import OfFunction
from oloproof_stats.samples import Pairs, Sample
from oloproof_stats.weighted import Weighted

_ARGUMENTS = ("expected", "output", "sample_weight")


def load(name: str) -> Callable[[dict[str, Any]], Any]:
    function, signature = import_callable(name)
    # scikit-learn's own metrics take the weights only by name.
    by_name = signature is not None and "sample_weight" in signature.parameters

    def call(expected: Any, output: Any, weights: Any, target: Callable[..., Any] = function) -> Any:
        return target(expected, output, sample_weight=weights) if by_name else target(expected, output, weights)

    try:
        if signature:
            call(None, None, None, signature.bind)
    except TypeError as error:
        raise InputError(f"the metric `{name}` cannot be called: {error}", f"it takes {listed(_ARGUMENTS)}") from None
    return partial(_answer, call)


def _answer(function: Callable[..., Any], request: dict[str, Any]) -> Any:
    sides, metric = request["sides"], Metric.model_validate(request["metric"])
    (truths, expected), (guesses, outputs) = (_numbered([side[key] for side in sides]) for key in ("truth", "guess"))
    samples = [
        Sample(side["scores"], side["groups"], facts={"truth": truth, "guess": guess})
        for side, truth, guess in zip(sides, truths, guesses, strict=True)
    ]
    estimator = Weighted(metric, request["confidence"], OfFunction(metric, function, expected, outputs))
    if request["method"] == "measure":
        return estimator.measure(samples[0], request["scope"])
    pairs = Pairs(*samples)
    return estimator.sides(pairs) if request["method"] == "sides" else estimator.difference(pairs, request["scope"])


def _numbered(sides: list[list[Any]]) -> tuple[list[Array], Array]:
    """Each side's places in one array of the distinct values."""
    places, values = Vector.of_entries([value for side in sides for value in side if value is not None])
    numbers = np.zeros(sum(map(len, sides)))
    numbers[[value is not None for side in sides for value in side]] = places
    kinds = set(map(kind_of, values))
    is_plain = len(kinds) == 1 and (kinds != {list} or len(set(map(len, values))) == 1)
    return np.split(numbers, len(sides)), np.array(values) if is_plain else np.fromiter(values, object)
