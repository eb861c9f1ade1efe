"""This module calls a model that has scikit-learn's API, or a function that takes a DataFrame."""

import re
from typing import Any

import numpy as np

from oloproof_runtime.systems.predictions import Prediction, by_name, in_order
from oloproof_schema.errors import InputError

_PREDICTS_ITS_LIKELIEST = re.compile(
    r"(sklearn\.(ensemble\.(_hist_gradient_boosting.*|_forest|_gb)|tree\..*|naive_bayes|neural_network\..*)"
    r"|lightgbm\.sklearn|xgboost\.sklearn)\.\w+\.predict"
)
"""These need not be run twice. Others, such as an SVM or a tuned threshold, may predict another class."""


class EstimatorModel:
    def __init__(self, model: Any, name: str) -> None:
        if not (hasattr(model, "predict") or callable(model)):
            hint = "save the model itself, or write a `callable` around this"
            raise InputError(f"`{name}` holds a {type(model).__name__}, which has no `predict`", hint)
        self._model, self._name = model, name
        self._first = self._last = getattr(model, "best_estimator_", model)
        while hasattr(self._last, "steps"):
            self._last = self._last.steps[-1][1]
        classes = getattr(model, "classes_", None)
        self._classes = None if classes is None or np.ndim(classes[0]) else np.asarray(classes).tolist()

    def __call__(self, table: Any) -> Prediction:
        model = self._model
        if not hasattr(model, "predict"):
            return Prediction(_flat(model(table)))
        features = self._features(table)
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
        known = (getattr(model, key, None) for key in ("feature_names_in_", "feature_name_", "feature_names_"))
        names = [str(name) for name in next((names for names in known if names is not None), ())]
        if all(re.fullmatch(rf"(Column_)?{at}", name) for at, name in enumerate(names)) and not (
            names and set(names) <= set(table)
        ):
            return in_order(table, getattr(model, "n_features_in_", None), self._name)
        table = by_name(table, names, self._name)
        return table.astype({table.columns[at]: "category" for at in self._categorical(table)})

    def _categorical(self, table: Any) -> list[int]:
        """The columns that a booster was given as categories. It maps their values to its own codes."""
        model = self._first
        if type(model).__module__.startswith("lightgbm") and hasattr(model, "booster_"):
            trained = model.booster_.pandas_categorical or []
            coded = model.booster_.params.get("categorical_column") or []
            texts = [at for at, dtype in enumerate(table.dtypes) if dtype.kind == "O"]
            return list(coded) if len(coded) == len(trained) else texts
        if not hasattr(model, "get_booster"):
            return []
        booster = model.get_booster()
        coded = [at for at, kind in enumerate(booster.feature_types or ()) if kind == "c"]
        if coded and (not hasattr(booster, "get_categories") or booster.get_categories().empty()):
            hint = "fit it with XGBoost 3.1 or later, or write a `callable` that sets the training categories"
            raise InputError(f"`{self._name}` does not record the categories of `{table.columns[coded[0]]}`", hint)
        return coded


def _flat(labels: Any) -> Any:
    """A column of predictions is as good as a row of them."""
    if getattr(labels, "shape", ())[1:] == (1,):
        return np.asarray(labels).ravel()
    return labels
