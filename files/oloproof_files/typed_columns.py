"""This module keeps a suite's columns as arrays, and works out the type that pandas would give each input."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from oloproof_files.source import DataFile, TableRows
from oloproof_schema.cells import Cells, Lines
from oloproof_schema.frames import Frame
from oloproof_schema.runs.suite import Dtype
from oloproof_schema.vectors import Vector

_PANDAS_BLANKS = frozenset(
    [
        *("", "#N/A", "#N/A N/A", "#NA", "-1.#IND", "-1.#QNAN", "-NaN", "-nan", "1.#IND", "1.#QNAN"),
        *("<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"),
    ]
)
_NUMBER = re.compile(r" *[-+]?(?:(?P<whole>\d{1,18})|(?:\d+\.\d*|\.\d+|\d+(?=[eE]))(?:[eE][-+]?\d+)?) *", re.ASCII)
_KINDS = {"b": bool, "i": int, "u": int, "f": float}


@dataclass
class _Seen:
    types: set[type] = field(default_factory=set)
    declared: Dtype | None = None
    categories: dict[Any, None] = field(default_factory=dict)
    blanks: set[str] = field(default_factory=set)
    has_infinity: bool = False


class TypedColumns:
    def __init__(self, file: DataFile) -> None:
        self._file, self._rows = file, 0
        self._seen: dict[str, _Seen] = {}
        self._hashes: defaultdict[str, Any] = defaultdict(hashlib.sha256)

    def of_table(self, rows: TableRows, roles: dict[str, list[str]]) -> dict[str, Cells]:
        vectors = {role: {(name,): rows.vector(name) for name in names} for role, names in roles.items()}
        for vector in vectors["expected"].values() if self._file.has_cells else ():
            vector.table = [None if value == "" else value for value in vector.table]
        for (name,), vector in (vectors["expected"] | vectors["metadata"]).items():
            if _has_infinity(vector):
                raise self._file.refusal(f"column `{name}` holds an infinite number, which only an input may")
        self._note(Frame(vectors["input"]), rows)
        return {role: Frame(fields) if fields else Lines.nulls(len(rows.numbers)) for role, fields in vectors.items()}

    def of_inputs(self, values: list[Any]) -> Frame:
        self._note(frame := Frame.of(values), None)
        return frame

    def _note(self, inputs: Frame, rows: TableRows | None) -> None:
        named = {"".join(keys): vector for keys, vector in inputs.fields.items()}
        for name in self._seen.keys() - named.keys():
            self._seen[name].types.add(type(None))
        for name, vector in named.items():
            seen = self._seen.setdefault(name, _Seen({type(None)} if self._rows else set()))
            seen.types.update(self._types_in(name, vector, seen))
            seen.declared = rows.dtype(name) if rows else None
            seen.blanks |= rows.blanks(name) if rows else set()
            seen.has_infinity |= _has_infinity(vector)
            seen.categories |= dict.fromkeys((seen.declared and seen.declared.categories) or ())
        self._rows += len(inputs)

    def _types_in(self, name: str, vector: Vector, seen: _Seen) -> Iterable[type]:
        if vector.numbers is not None:
            return [_KINDS[vector.numbers.dtype.kind]]
        types = set(map(type, vector.table))
        if not self._file.has_cells or str not in types:
            return types
        # pandas reads a code such as 00123 as a number, and many words as no value.
        seen.blanks |= (blanks := _PANDAS_BLANKS.intersection(vector.table))
        if str in seen.types or self._file.types.get(name) == "text":
            return types
        found = (_NUMBER.fullmatch(text) for text in vector.table if text not in blanks)
        return {str if not number else int if number["whole"] else float for number in found}

    @property
    def dtypes(self) -> dict[str, Dtype]:
        return {name: _dtype(seen) for name, seen in self._seen.items()}

    def digest(self, column: str, frame: Frame) -> None:
        for keys, vector in frame.fields.items():
            self._hashes[".".join((column, *keys))].update(np.ascontiguousarray(vector.marks()))

    @property
    def digests(self) -> list[Any]:
        """By value, so that where the file's blocks end does not count."""
        dtypes = [dtype.plain() for dtype in self.dtypes.values()]
        return [[(name, state.hexdigest()) for name, state in self._hashes.items()], dtypes]


def _has_infinity(vector: Vector) -> bool:
    return vector.numbers is not None and vector.numbers.dtype.kind == "f" and bool(np.isinf(vector.numbers).any())


def _dtype(seen: _Seen) -> Dtype:
    types, has_gaps = seen.types - {type(None)}, type(None) in seen.types or bool(seen.blanks)
    if seen.declared and seen.declared.name == "category":
        return seen.declared.model_copy(update={"categories": list(seen.categories)})
    names: list[tuple[set[type], str]] = [
        ({float}, "float64"),
        ({int}, "int64"),
        ({int, float}, "float64"),
        ({bool}, "bool"),
    ]
    name = next((name for kinds, name in names if types <= kinds), "text" if types <= {str, int, float} else "object")
    name = seen.declared.name if seen.declared else name
    if has_gaps and name.startswith(("int", "uint", "bool")) and name != "boolean":
        name = "object" if name == "bool" else "float64"
    return Dtype(name=name, blanks=sorted(seen.blanks), has_infinity=seen.has_infinity)
