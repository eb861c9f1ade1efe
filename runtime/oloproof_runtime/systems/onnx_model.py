"""This module calls an ONNX model."""

from functools import cached_property
from typing import Any

import numpy as np

from oloproof_runtime.systems.predictions import Prediction, by_name, column_named, in_order
from oloproof_runtime.systems.tables import needed
from oloproof_schema.vectors import are_probabilities

_TYPES = {"float": "float32", "double": "float64", "string": "object"}


class OnnxModel:
    def __init__(self, path: str) -> None:
        runtime, self._name = needed("onnxruntime", "onnx"), path
        # Opened here too, so that the file watch knows which bytes the native code is about to read.
        open(path, "rb").close()
        self._session = runtime.InferenceSession(path, providers=["CPUExecutionProvider"])

    def words(self, table: Any) -> dict[str, list[Any]]:
        columns, inputs = column_named(table), self._session.get_inputs()
        return {columns[each.name]: [] for each in inputs if each.name in columns and each.type == "tensor(string)"}

    def __call__(self, table: Any) -> Prediction:
        first, *rest = self._session.run(None, self._feed(table))
        if not rest:
            return self._of_one_output(np.asarray(first))
        labels, scores = np.asarray(first).ravel(), rest[0]
        if isinstance(scores, list):
            classes = list(scores[0])
            scores = np.array([list(row.values()) for row in scores])
        else:
            classes = self._classes or list(range(scores.shape[-1]))
        if np.shape(scores) != (len(labels), len(classes)):
            return Prediction(labels, classes)
        if are_probabilities(scores).all():
            return Prediction(labels, classes, scores)
        # Converters do not agree on a margin's sign, so margins count only if they lead to the model's own labels.
        agrees = (np.asarray(classes)[scores.argmax(axis=1)] == labels).all()
        return Prediction(labels, classes, scores if agrees else None, "margins")

    def _of_one_output(self, values: Any) -> Prediction:
        if values.size == len(values):
            return Prediction(values.ravel())
        if values.ndim == 2 and are_probabilities(values).all():
            return Prediction(None, list(range(values.shape[1])), values)
        return Prediction(values)

    @cached_property
    def _classes(self) -> list[Any]:
        """A tensor of probabilities does not name its columns, but the graph does."""
        graph = needed("onnx", "onnx").load(self._name, load_external_data=False).graph
        named = (each for node in graph.node for each in node.attribute if each.name.startswith("classlabels_"))
        return next(([*each.ints, *map(bytes.decode, each.strings)] for each in named), [])

    def _feed(self, table: Any) -> dict[str, Any]:
        inputs = self._session.get_inputs()
        if len(inputs) == 1 and inputs[0].name not in table:
            width = inputs[0].shape[-1] if len(inputs[0].shape) > 1 else None
            arrays = [in_order(table, width if isinstance(width, int) else table.shape[1], self._name)]
        else:
            arrays = [
                column.to_numpy() for _, column in by_name(table, [each.name for each in inputs], self._name).items()
            ]
        feed = {}
        for each, array in zip(inputs, arrays, strict=True):
            kind = each.type.removeprefix("tensor(").removesuffix(")")
            if "int" in kind and array.dtype.kind == "f" and (array % 1 != 0).any():
                raise ValueError(f"`{each.name}` takes whole numbers")
            array = array.astype(_TYPES.get(kind, kind))
            feed[each.name] = array.reshape(len(table), -1) if len(each.shape) > 1 else array.ravel()
        return feed
