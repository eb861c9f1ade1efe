"""Inside a worker, this module turns a frame into what pandas would have read, and arrays back into a frame."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from importlib import import_module
from typing import Any

import numpy as np

from oloproof_runtime.engine.workers.messages import CallFailure
from oloproof_runtime.engine.workers.outputs import encode_output
from oloproof_schema.canonical import decode
from oloproof_schema.errors import InputError
from oloproof_schema.fields import class_name, is_number
from oloproof_schema.frames import Frame, Keys
from oloproof_schema.vectors import Vector


def needed(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f"this system needs {error.name}", f"install it, or Oloproof's `{extra}` extra") from None


def data_frame(frame: Frame, words: Mapping[str, list[Any]] | None = None) -> Any:
    """`frame.about` has each column's Dtype. A row that is a list of numbers gives unnamed columns.

    `words` has the columns that a model takes as text, each with the values that it knows.
    """
    pandas = needed("pandas", "models")
    if (whole := frame.fields.get(())) is not None and any(isinstance(row, list) for row in whole.table):
        return pandas.DataFrame(whole.tolist())
    vectors, columns = {"".join(keys): vector for keys, vector in frame.fields.items()}, {}
    for name, dtype in frame.about["dtypes"].items():
        vector = vectors.get(name) or Vector.filled(None, len(frame))
        if words and name in words:
            vector, dtype = _as_words(vector, dtype, words[name])
        columns[name] = _series(pandas, vector, dtype)
    return pandas.DataFrame(columns)


def _as_words(vector: Vector, dtype: dict[str, Any], known: list[Any]) -> tuple[Vector, dict[str, Any]]:
    """A file cannot tell the code 94107 from the number, nor the category `?` from a gap. The model can."""
    texts = {str(each): each for each in known if each is not None and each == each}
    spellings = {class_name(text): each for text, each in texts.items()}
    blanks = [blank for blank in dtype["blanks"] if blank not in texts]
    gap = dtype["blanks"][0] if len(dtype["blanks"]) == 1 and not blanks else None

    def word(value: Any) -> Any:
        if value is None or isinstance(value, str):
            return texts.get(value or gap or "", value)
        return spellings.get(class_name(value), class_name(value) if is_number(value) else str(value))

    codes, values = vector.distinct()
    as_text = {"name": "text", "blanks": blanks}
    if dtype["name"] == "category":
        as_text = dtype | {"categories": list(map(word, dtype["categories"]))}
    return Vector(None, codes, list(map(word, values))), as_text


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
        convert = (lambda value: Decimal(str(value))) if name == "decimal" else lambda value: value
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
        _refuse_if_reordered(part)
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


def _refuse_if_reordered(part: Any) -> None:
    """Its index may be the table's, or that of a lookup, so neither order can be trusted."""
    index: Any = getattr(part, "index", None)
    is_shuffled = hasattr(index, "is_unique") and index.is_unique and not index.is_monotonic_increasing
    if is_shuffled and set(index) == set(range(len(part))):
        hint = "return `result.sort_index()` to go by the index, or `result.to_numpy()` to go by position"
        raise InputError("the system returned its rows with their index in another order", hint)


def taking_tables(function: Callable[[Any], Any], batch_format: str) -> Callable[[Frame], Any]:
    needed("pandas", "models")

    def call(frame: Frame) -> Any:
        table = data_frame(frame)
        return as_frame(function(table if batch_format == "pandas" else table.to_numpy()))

    return call
