"""Inside a worker, this module turns a frame into what pandas would have read, and arrays back into a frame."""

from collections.abc import Callable
from decimal import Decimal
from importlib import import_module
from typing import Any

import numpy as np

from oloproof_runtime.engine.workers.messages import CallFailure
from oloproof_runtime.engine.workers.outputs import encode_output
from oloproof_schema.canonical import decode
from oloproof_schema.errors import InputError
from oloproof_schema.frames import Frame, Keys
from oloproof_schema.vectors import Vector


def needed(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f"this system needs {error.name}", f"install it, or Oloproof's `{extra}` extra") from None


def data_frame(frame: Frame) -> Any:
    """`frame.about` has each column's Dtype. A row that is a list of numbers gives unnamed columns."""
    pandas = needed("pandas", "models")
    if (whole := frame.fields.get(())) is not None and any(isinstance(row, list) for row in whole.table):
        return pandas.DataFrame(whole.tolist())
    vectors = {"".join(keys): vector for keys, vector in frame.fields.items()}
    return pandas.DataFrame(
        {
            name: _series(pandas, vectors.get(name) or Vector.filled(None, len(frame)), dtype)
            for name, dtype in frame.about["dtypes"].items()
        }
    )


def _series(pandas: Any, vector: Vector, dtype: dict[str, Any]) -> Any:
    """Each distinct value is converted once."""
    name = dtype["name"]
    if vector.numbers is not None and vector.codes is None and name != "category":
        return vector.numbers if vector.numbers.dtype.name == name else _cast(pandas.Series(vector.numbers), name)
    codes, values = vector.distinct()
    blank = None if name in ("object", "decimal") and not dtype["blanks"] else np.nan
    values = [blank if value is None or value in dtype["blanks"] else value for value in values]
    if name == "category":
        # A perturbed copy may bring a category that the suite lacks.
        categories = list(dict.fromkeys([*dtype["categories"], *(value for value in values if value == value)]))
        distinct = pandas.Series(pandas.Categorical(values, categories, dtype["ordered"]))
    elif name in ("text", "object", "decimal"):
        convert = Decimal if name == "decimal" else lambda value: value
        is_text = name == "text" and all(isinstance(value, str) or value != value for value in values)
        text = pandas.Series([""]).dtype if is_text else object
        distinct = pandas.Series([value if value is blank else convert(value) for value in values], dtype=text)
    elif name.startswith("date"):
        distinct = pandas.to_datetime(pandas.Series(values, dtype=object), format="ISO8601", utc="," in name)
        distinct = distinct.dt.date if name == "date" else distinct.astype(name)
    elif name in ("string", "boolean", "bool"):
        distinct = pandas.Series(values, dtype=name)
    else:
        distinct = _cast(pandas.to_numeric(pandas.Series(values, dtype=object)), name)
    return distinct.take(codes).reset_index(drop=True)


def _cast(numbers: Any, name: str) -> Any:
    """A perturbed copy may hold a fraction or a gap where the suite has whole numbers."""
    if (
        numbers.dtype.kind == "f"
        and "int" in name.lower()
        and not ((numbers % 1 == 0) | (numbers.isna() & name[0].isupper())).all()
    ):
        return numbers
    return numbers.astype(object if name == "text" else name)


def as_frame(answer: Any) -> Any:
    """An array, a DataFrame or a mapping of arrays. Anything else is left as it is, to be stored row by row."""

    def vectors(part: Any, keys: Keys) -> dict[Keys, Vector]:
        if isinstance(part, dict) or hasattr(part, "columns"):
            return {k: v for key, item in part.items() for k, v in vectors(item, (*keys, str(key))).items()}
        array = np.asarray(part) if hasattr(part, "__array__") else part
        if isinstance(array, np.ndarray) and array.dtype.kind == "f" and array.ndim == 1:
            return {keys: Vector(np.where(np.isfinite(array), array, np.nan))}
        return {
            keys: Vector.of(
                array if isinstance(array, np.ndarray) and array.dtype.kind != "O" else decode(encode_output(array))
            )
        }

    if not (isinstance(answer, dict) or hasattr(answer, "__array__")):
        return answer
    fields = vectors(answer, ())
    if len(set(map(len, fields.values()))) != 1:
        raise CallFailure("bad_output", "wrong length", "the arrays that it returned differ in length")
    return Frame(fields)


def taking_tables(function: Callable[[Any], Any], batch_format: str) -> Callable[[Frame], Any]:
    needed("pandas", "models")

    def call(frame: Frame) -> Any:
        table = data_frame(frame)
        return as_frame(function(table if batch_format == "pandas" else table.to_numpy()))

    return call
