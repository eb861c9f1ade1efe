"""This module calls a model that has scikit-learn's API, or a function that takes a DataFrame."""

import json
import re
from collections.abc import Sequence
from numbers import Number
from typing import Any

import numpy as np

from oloproof_runtime.systems.categories import Categories, categories_of, feature_names, is_native_booster
from oloproof_runtime.systems.predictions import Prediction, by_name, in_order
from oloproof_schema.errors import InputError

_PREDICTS_ITS_LIKELIEST = re.compile(
    r"(sklearn\.(ensemble\.(_hist_gradient_boosting.*|_forest|_gb)|tree\..*|naive_bayes|neural_network\..*)"
    r"|lightgbm\.sklearn|xgboost\.sklearn)\.\w+\.predict"
)
"""These need not be run twice. Others, such as an SVM or a tuned threshold, may predict another class."""


class EstimatorModel:
    def __init__(self, model: Any, name: str, texts: Sequence[str] = ()) -> None:
        """`texts` are the columns that a signature declares as strings."""
        if not (hasattr(model, "predict") or callable(model)):
            hint = "save the model itself, or write a `callable` around this"
            raise InputError(f"`{name}` holds a {type(model).__name__}, which has no `predict`", hint)
        self._model, self._name, self._texts = model, name, texts
        self._categories: list[Categories] = []
        self._last = getattr(model, "best_estimator_", model)
        while hasattr(self._last, "steps"):
            self._last = self._last.steps[-1][1]
        classes = getattr(model, "classes_", None)
        self._classes = None if classes is None or np.ndim(classes[0]) else np.asarray(classes).tolist()

    def words(self, table: Any) -> dict[str, list[Any]]:
        self._categories = categories_of(self._model, table, self._name)
        words: dict[str, list[Any]] = {name: [] for name in self._texts}
        for column, values, _ in self._categories:
            if not all(value is None or isinstance(value, Number | np.bool_) for value in values):
                words.setdefault(column, []).extend(values)
        return words

    def __call__(self, table: Any) -> Prediction:
        model = self._model
        if not hasattr(model, "predict"):
            return Prediction(_flat(model(table)))
        features = self._features(table)
        if is_native_booster(model):
            return _of_booster(model, features)
        if self._classes is None:
            return Prediction(_flat(model.predict(features)))
        if hasattr(model, "predict_proba"):
            predict = type(self._last).predict
            is_implied = _PREDICTS_ITS_LIKELIEST.fullmatch(f"{predict.__module__}.{predict.__qualname__}")
            labels = None if is_implied else _flat(model.predict(features))
            return Prediction(labels, self._classes, np.asarray(model.predict_proba(features)))
        margins = model.decision_function(features) if hasattr(model, "decision_function") else None
        if margins is not None and margins.ndim == 1:
            margins = np.column_stack([-margins, margins])
        is_by_class = margins is not None and margins.shape[1] == len(self._classes)
        return Prediction(_flat(model.predict(features)), self._classes, margins if is_by_class else None, "margins")

    def _features(self, table: Any) -> Any:
        model = self._model
        names = feature_names(model)
        if all(re.fullmatch(rf"(Column_)?{at}", name) for at, name in enumerate(names)) and not (
            names and set(names) <= set(table)
        ):
            return in_order(table, getattr(model, "n_features_in_", None), self._name)
        table = by_name(table, names, self._name)
        return table.astype({each.column: "category" for each in self._categories if each.needs_dtype})


def _of_booster(booster: Any, features: Any) -> Prediction:
    """What `train` gives has no classes, and predicts their probabilities."""
    if hasattr(booster, "inplace_predict"):
        values = booster.inplace_predict(features)
        objective = json.loads(booster.save_config())["learner"]["objective"]["name"]
    else:
        values, objective = booster.predict(features), booster.params.get("objective")
    if objective in ("binary", "binary:logistic"):
        values = np.column_stack([1 - values, values])
    elif objective not in ("multiclass", "softmax", "multi:softprob"):
        return Prediction(_flat(values))
    return Prediction(None, list(range(values.shape[1])), values)


def _flat(labels: Any) -> Any:
    """A column of predictions is as good as a row of them."""
    if getattr(labels, "shape", ())[1:] == (1,):
        return np.asarray(labels).ravel()
    return labels
