"""This module holds what every kind of saved model shares: its answer, and the choice of its columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from oloproof_schema.errors import InputError, closest, listed


@dataclass
class Prediction:
    labels: Any
    """None when each is the class with the highest score."""
    classes: list[Any] | None = None
    scores: Any = None
    """A column for each class, if there are any."""
    kind: Literal["probabilities", "margins"] = "probabilities"


class Predictor(Protocol):
    def __call__(self, table: Any) -> Prediction: ...

    def words(self, table: Any) -> dict[str, list[Any]]:
        """The columns that the model takes as text, each with the values that it knows."""


def column_named(table: Any) -> dict[str, Any]:
    """LightGBM and ONNX converters write `_` for a space or a sign in a feature's name."""
    return {re.sub(signs, "_", str(column)): column for signs in (r"\W", r"\s", "(?!)") for column in table.columns}


def by_name(table: Any, names: Sequence[str], model: str) -> Any:
    columns = column_named(table)
    if absent := [name for name in names if name not in columns]:
        near = closest(absent[0], map(str, table.columns))
        hint = f"is `{near}` meant?" if near else f"its inputs are {listed(map(str, table.columns))}"
        raise InputError(f"`{model}` needs {listed(absent)}, which the suite's inputs lack", hint)
    wanted = [columns[name] for name in names]
    return table if wanted == list(table.columns) else table[wanted]


def in_order(table: Any, count: int | None, model: str) -> Any:
    """For a model that knows no names. One column of text is a list of texts."""
    if count not in (None, table.shape[1]):
        message = f"`{model}` takes {count} unnamed features, and the suite has {table.shape[1]} input columns"
        raise InputError(message, "list them in the training order, under `dataset.input`")
    is_text = count is None and table.shape[1] == 1 and table.dtypes.iloc[0].kind == "O"
    return table.iloc[:, 0].to_numpy(object) if is_text else table.to_numpy()
