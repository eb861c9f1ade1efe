"""A vector holds the values of one field as arrays, so that a million cases need not be a million objects."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from oloproof_schema.canonical import encode
from oloproof_schema.fields import ABSENT, is_number

Array = NDArray[Any]
_NONE = type(None)


@dataclass(eq=False)
class Vector(Sequence[Any]):
    """A row is the entry of `table` that its code names. Where it has no code, or -1, it is its number. NaN is null."""

    numbers: Array | None = None
    codes: Array | None = None
    table: list[Any] = field(default_factory=list)

    @classmethod
    def of(cls, values: Sequence[Any] | Array) -> "Vector":
        if isinstance(values, Vector):
            return values
        if isinstance(values, np.ndarray):
            return cls(values) if values.dtype.kind in "biuf" and values.ndim == 1 else cls.of(values.tolist())
        types = set(map(type, values))
        if float in types and types <= {int, float, _NONE}:
            return cls(np.array(values, float))
        if types == {int} and (whole := np.array(values)).dtype.kind in "iu":
            return cls(whole)
        # 1 and true are one key of a dict, and a list is none.
        keys = values if types <= {str, int, _NONE} else [v if type(v) is object else encode(v) for v in values]
        entries = dict(zip(keys, values, strict=True))
        places = {key: code for code, key in enumerate(entries)}
        return cls(None, np.fromiter(map(places.__getitem__, keys), np.int32, len(keys)), list(entries.values()))

    @classmethod
    def filled(cls, value: Any, count: int) -> "Vector":
        return cls(None, np.zeros(count, np.int8), [value])

    @staticmethod
    def joined(parts: Sequence["Vector"]) -> "Vector":
        if len(parts) == 1:
            return parts[0]
        dtypes = [part.numbers.dtype for part in parts if part.numbers is not None]
        numbers = None
        if dtypes:
            kind = np.result_type(*dtypes)
            numbers = np.concatenate([np.zeros(len(p), kind) if p.numbers is None else p.numbers for p in parts])
        if all(part.codes is None for part in parts):
            return Vector(numbers)
        entries, start, codes = Vector.of_entries([value for part in parts for value in part.table]), 0, []
        for part in parts:
            places = np.append(entries[0][start : (start := start + len(part.table))], np.int32(-1))
            codes.append(np.full(len(part), -1, np.int32) if part.codes is None else places[part.codes])
        return Vector(numbers, np.concatenate(codes), entries[1])

    @staticmethod
    def of_entries(values: list[Any]) -> tuple[Array, list[Any]]:
        """Each value's place among the distinct ones, and those."""
        places: dict[Any, tuple[int, Any]] = {}
        keys = (v if type(v) in (str, object) else encode(v) for v in values)
        codes = [places.setdefault(key, (len(places), v))[0] for key, v in zip(keys, values, strict=True)]
        return np.array(codes, np.int32), [value for _, value in places.values()]

    def __len__(self) -> int:
        return len(self.numbers if self.codes is None else self.codes)  # type: ignore[arg-type]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def __getitem__(self, rows: Any) -> Any:
        return self.take(range(len(self))[rows]) if isinstance(rows, slice) else self.take([rows]).tolist()[0]

    def tolist(self) -> list[Any]:
        if self.numbers is None:
            assert self.codes is not None
            return list(map(self.table.__getitem__, self.codes.tolist()))
        values: list[Any] = self.numbers.tolist()
        for row in np.flatnonzero(self.numbers != self.numbers).tolist():
            values[row] = None
        if self.codes is not None:
            for row in np.flatnonzero(self.codes >= 0).tolist():
                values[row] = self.table[self.codes[row]]
        return values

    def take(self, rows: Any) -> "Vector":
        index = slice(rows.start, rows.stop) if isinstance(rows, range) else np.asarray(rows, np.intp)
        numbers, codes = (None if array is None else array[index] for array in (self.numbers, self.codes))
        return Vector(numbers, codes, self.table)

    def distinct(self) -> tuple[Array, list[Any]]:
        """A code for every row, and the values that occur. The same value may have two codes."""
        if self.numbers is None:
            assert self.codes is not None
            used, codes = dense(self.codes)
            return codes, [self.table[code] for code in used.tolist()]
        numbers, codes = dense(self.numbers)
        values = Vector(numbers).tolist()
        if self.codes is None:
            return codes, values
        return Vector(
            None, np.where(self.codes < 0, codes, self.codes + np.intp(len(values))), values + self.table
        ).distinct()

    def mapped(self, function: Callable[..., Any], *others: "Vector") -> "Vector":
        codes, values = self.distinct()
        rows = [(value,) for value in values]
        for other_codes, values in (other.distinct() for other in others):
            used, codes = dense(codes.astype(np.intp) * len(values) + other_codes)
            rows = [(*rows[first], values[last]) for first, last in (divmod(n, len(values)) for n in used.tolist())]
        places, table = Vector.of_entries([function(*row) for row in rows])
        return Vector(None, places[codes], table)

    def tally(self) -> Counter[Any]:
        (codes, values), counts = self.distinct(), Counter[Any]()
        for value, count in zip(values, np.bincount(codes).tolist(), strict=True):
            counts[value] += count
        return counts

    def rows_by_value(self) -> dict[Any, Any]:
        codes, values = self.mapped(lambda value: value).distinct()
        order = np.argsort(codes.astype(np.min_scalar_type(len(values))), kind="stable")
        return dict(zip(values, np.split(order, np.cumsum(np.bincount(codes))[:-1]), strict=False))

    def _through(self, of_numbers: Callable[[Array], Array], of_table: Array) -> Array:
        if self.numbers is None:
            return of_table[self.codes]
        if self.codes is None or not self.table:
            return of_numbers(self.numbers)
        return np.where(self.codes < 0, of_numbers(self.numbers), of_table[self.codes])

    def floats(self) -> Array:
        """With NaN for whatever is no number."""
        table = np.array([min(max(v, -1e308), 1e308) if is_number(v) else np.nan for v in self.table], float)
        return self._through(lambda a: np.full(len(a), np.nan) if a.dtype == bool else np.asarray(a, float), table)

    def blank_rows(self) -> Array:
        return np.flatnonzero(self._through(lambda a: a != a, np.array([v is None or v is ABSENT for v in self.table])))

    def marks(self) -> Array:
        """Eight bytes for each row, which are equal for equal values however they are held."""
        return self._through(_number_marks, np.array(list(map(_mark, self.table)), np.uint64))


def dense(numbers: Array) -> tuple[Array, Array]:
    """The distinct numbers in order, and each row's place among them. Small whole numbers need no sort."""
    if numbers.dtype.kind in "iu" and len(numbers) and 0 <= numbers.min() <= numbers.max() <= len(numbers):
        present = np.bincount(numbers.astype(np.intp, copy=False)) > 0
        return np.flatnonzero(present), (np.cumsum(present, dtype=np.int32) - 1)[numbers]
    return np.unique(numbers, return_inverse=True)


def _mark(value: Any) -> int:
    if isinstance(value, float) or (is_number(value) and abs(value) < 2**63):
        return int(_number_marks(np.array([value]))[0])
    return int.from_bytes(hashlib.sha256(encode(value)).digest()[:8], "little")


def _number_marks(numbers: Array) -> Array:
    if numbers.dtype == bool:
        return np.where(numbers, np.uint64(_mark(True)), np.uint64(_mark(False)))
    marks = (floats := np.asarray(numbers, float)).view(np.uint64)
    if numbers.dtype.kind != "f":
        return np.where(np.abs(floats) < 2**53, marks, ~numbers.astype(np.uint64))
    return np.where(blank, np.uint64(_mark(None)), marks) if (blank := floats != floats).any() else marks


def are_probabilities(scores: Array) -> Array:
    """For each row. Rounding to two decimals is forgiven."""
    return (scores >= -1e-6).all(axis=1) & (np.abs(scores.sum(axis=1) - 1) <= 0.011)  # type: ignore[no-any-return]
