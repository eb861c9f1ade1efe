"""This module works out the points of a run's pictures. Each rests on several cases, so all may be published."""

from typing import Any

import numpy as np

from oloproof_schema.privacy import FEWEST_SHARING
from oloproof_schema.runs.record import Curve
from oloproof_schema.vectors import Array
from oloproof_stats.loss_statistics import bin_of

_STEPS = np.linspace(0, 1, 61)
_MOST_BINS = 20


def _curve(metric: str, kind: Any, *columns: Array) -> Curve:
    points = dict.fromkeys(tuple(float(f"{value:.4g}") for value in row) for row in zip(*columns, strict=True))
    return Curve(metric=metric, kind=kind, points=list(map(list, points)))


def class_curves(metric: str, truth: Array, guess: Array) -> list[Curve]:
    positives, negatives = (np.sort(guess[truth == side]) for side in (1, 0))
    if not (len(positives) and len(negatives)):
        return []
    cuts = np.unique([side[(_STEPS * (len(side) - 1)).astype(int)] for side in (positives, negatives)])[::-1]
    found, false = (len(side) - np.searchsorted(side, cuts) for side in (positives, negatives))
    recall, precision = np.append(0, found / len(positives)), found / (found + false)
    curves = [
        _curve(metric, "roc", np.append(0, false / len(negatives)), recall),
        _curve(metric, "precision_recall", recall, np.append(precision[0], precision)),
    ]
    if 0 <= cuts[-1] <= cuts[0] <= 1:
        bins = [bin_of(side, 10) for side in (positives, negatives)]
        came, sizes = np.bincount(bins[0], minlength=10), np.bincount(np.concatenate(bins), minlength=10)
        said, shown = (
            np.bincount(np.concatenate(bins), np.concatenate([positives, negatives]), 10),
            sizes >= FEWEST_SHARING,
        )
        curves += [_curve(metric, "reliability", said[shown] / sizes[shown], came[shown] / sizes[shown])] * bool(
            shown.any()
        )
    return curves


def number_curves(metric: str, truth: Array, guess: Array) -> list[Curve]:
    """The cases are binned by their prediction. The band is one standard deviation of the actual values."""
    if (count := min(len(truth) // FEWEST_SHARING, _MOST_BINS)) < 2:
        return []
    bins = np.array_split(np.argsort(guess), count)
    said, came, spread = np.array([(guess[rows].mean(), truth[rows].mean(), truth[rows].std()) for rows in bins]).T
    return [_curve(metric, "predicted_actual", said, came, came - spread, came + spread)]
