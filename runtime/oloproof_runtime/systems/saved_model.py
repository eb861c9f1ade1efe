"""Inside a worker, this module loads a saved model and gives its answers as `{label, probabilities}`."""

import gc
import os
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from oloproof_runtime.systems.estimator_model import EstimatorModel
from oloproof_runtime.systems.predictions import Prediction, Predictor
from oloproof_runtime.systems.tables import as_frame, data_frame, needed
from oloproof_schema.errors import InputError, listed
from oloproof_schema.fields import as_text, class_name
from oloproof_schema.frames import Frame, Keys
from oloproof_schema.vectors import Vector


def load(path: str) -> Callable[[Frame], Any]:
    sys.path.insert(0, os.getcwd())
    # Importing a library makes many objects and no garbage.
    gc.disable()
    predict = _predictor(path)
    needed("pandas", "models")
    gc.freeze()
    gc.enable()
    words: dict[str, list[Any]] | None = None

    def call(frame: Frame) -> Any:
        nonlocal words
        words = predict.words(data_frame(frame[:1])) if words is None else words
        return _output(predict(data_frame(frame, words)), **{k: v for k, v in frame.about.items() if k != "dtypes"})

    return call


def _predictor(path: str) -> Predictor:
    if path.lower().endswith(".onnx"):
        from oloproof_runtime.systems.onnx_model import OnnxModel

        return OnnxModel(path)
    if not os.path.isdir(path):
        return EstimatorModel(needed("joblib", "models").load(path), path)
    # The plan names no host for a model.
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    saved = needed("mlflow.models", "mlflow").Model.load(path)
    inputs = getattr(saved.get_input_schema(), "inputs", ())
    texts = [each.name for each in inputs if getattr(each.type, "name", "") == "string"]
    for name in (name for name in ("sklearn", "lightgbm", "xgboost") if name in saved.flavors):
        return EstimatorModel(needed(f"mlflow.{name}", "mlflow").load_model(path), path, texts)
    return EstimatorModel(needed("mlflow.pyfunc", "mlflow").load_model(path).predict, path, texts)


def _output(prediction: Prediction, classes: list[Any], threshold: float | None, positive: Any) -> Any:
    """`classes` has the suite's spelling of its labels, which the model's take."""
    labels, scores, spelling = prediction.labels, prediction.scores, {class_name(each): each for each in classes}
    if prediction.classes is None and threshold is None:
        frame = as_frame(labels if isinstance(labels, dict) or hasattr(labels, "columns") else {"label": labels})
        if (
            (vector := frame.fields.get(("label",))) is not None
            and spelling
            and (vector.numbers is None or vector.numbers.dtype.kind != "f")
        ):
            frame.fields["label",] = vector.mapped(lambda label: spelling.get(class_name(label), label))
        return frame
    own = prediction.classes or []
    names = [spelling.get(class_name(each), each) for each in own]
    if threshold is not None:
        codes = _at_threshold(prediction, threshold, positive)
    elif labels is None:
        codes = np.argmax(scores, axis=1)
    else:
        codes = Vector.of(np.asarray(labels)).mapped(own.index).floats().astype(np.intp)
    fields: dict[Keys, Vector] = {("label",): Vector(None, codes, names)}
    for at, name in enumerate(names if scores is not None else ()):
        fields[prediction.kind, as_text(name)] = Vector(np.ascontiguousarray(scores[:, at]))
    return Frame(fields)


def _at_threshold(prediction: Prediction, threshold: float, positive: Any) -> Any:
    names = list(map(class_name, prediction.classes or ()))
    if len(names) != 2 or prediction.scores is None or prediction.kind != "probabilities":
        raise InputError("`threshold` needs a model that gives the probabilities of two classes", "remove it")
    if class_name(positive) not in names:
        raise InputError(
            f"the model has no class `{as_text(positive)}`",
            f"its classes are {listed(map(as_text, prediction.classes or ()))}",
        )
    at = names.index(class_name(positive))
    return np.where(prediction.scores[:, at] >= threshold, at, 1 - at)
