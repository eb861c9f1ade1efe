"""A frame is cells that have a vector for each field. docs/evidence.md gives its stored form."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import msgspec
import numpy as np

from oloproof_schema.canonical import decode, encode
from oloproof_schema.cells import ARRAYS, Cells
from oloproof_schema.fields import ABSENT, pluck
from oloproof_schema.vectors import Array, Vector

Keys = tuple[str, ...]
"""The way to a field through each row's mappings. With none, the field is the whole row."""


class _Packed(msgspec.Struct, array_like=True):
    keys: Keys
    arrays: list[tuple[str, memoryview] | None]
    table: bytes


class Frame(Cells):
    def __init__(self, fields: Mapping[Any, Vector], about: Any = None) -> None:
        self.fields: dict[Keys, Vector] = dict(fields)
        self.about = about
        """`about` is for a worker, and is never stored."""

    @classmethod
    def of(cls, values: Sequence[Any]) -> Self:
        """A key that a row lacks becomes null."""
        if (
            isinstance(values, list)
            and set(map(type, values)) == {dict}
            and (keys := {k: 0 for v in values for k in v})
        ):
            return cls({(key,): Vector.of([value.get(key) for value in values]) for key in keys})
        return cls({(): Vector.of(values)})

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> "Frame":
        keys = dict.fromkeys(key for part in parts for key in part.fields)
        if () in keys and len(keys) > 1:
            return cls.of([value for part in parts for value in part.values])
        return cls(
            {key: Vector.joined([p.fields.get(key) or Vector.filled(None, len(p)) for p in parts]) for key in keys}
        )

    @classmethod
    def unpacked(cls, data: bytes) -> Self:
        fields, about = msgspec.msgpack.decode(memoryview(data)[len(ARRAYS) :], type=tuple[list[_Packed], Any])

        def vector(packed: _Packed) -> Vector:
            numbers, codes = (None if each is None else np.frombuffer(each[1], each[0]) for each in packed.arrays)
            return Vector(numbers, codes, decode(packed.table))

        return cls({packed.keys: vector(packed) for packed in fields}, about)

    @property
    def data(self) -> bytes:
        def packed(array: Array | None) -> tuple[str, memoryview] | None:
            return None if array is None else (array.dtype.str, np.ascontiguousarray(array).view(np.uint8).data)

        fields = []
        for keys, vector in self.fields.items():
            if vector.numbers is None and len(vector.table) > len(vector):
                vector = Vector(None, *vector.distinct())
            codes = None if vector.codes is None else vector.codes.astype(np.min_scalar_type(-1 - len(vector.table)))
            fields.append(_Packed(keys, [packed(vector.numbers), packed(codes)], encode(vector.table)))
        return ARRAYS + msgspec.msgpack.encode((fields, self.about))

    @property
    def size(self) -> int:
        return 8 * len(self) * len(self.fields) + len(self.texts)

    @cached_property
    def texts(self) -> bytes:
        return encode([vector.table for vector in self.fields.values()])

    @cached_property
    def values(self) -> list[Any]:
        if () in self.fields:
            return self.fields[()].tolist()
        heads = list(dict.fromkeys(keys[0] for keys in self.fields))
        if len(heads) == len(self.fields) and all(len(keys) == 1 for keys in self.fields):
            columns = [vector.tolist() for vector in self.fields.values()]
        else:
            columns = [self.within(head).values for head in heads]
        return [dict(zip(heads, row, strict=True)) for row in zip(*columns, strict=True)]

    def within(self, key: str) -> "Frame":
        return Frame({keys[1:]: vector for keys, vector in self.fields.items() if keys[:1] == (key,)})

    @cached_property
    def outline(self) -> Any:
        """A row that has each field's vector where its value would be."""
        whole: dict[str, Any] = {}
        for keys, vector in self.fields.items():
            holder, (*parents, last) = whole, ("", *keys)
            for key in parents:
                holder = holder.setdefault(key, {})
            holder[last] = vector
        return whole[""]

    def field(self, path: str | None) -> Sequence[Any]:
        found = pluck(self.outline, path)
        is_nested = b"{" in self.texts or any(
            type(entry) is list for v in self.fields.values() for entry in v.table[:9]
        )
        if isinstance(found, Vector) and not (is_nested and () in self.fields and path):
            return found
        return Vector.filled(ABSENT, len(self)) if found is ABSENT and not is_nested else super().field(path)

    def take(self, rows: Sequence[int]) -> Self:
        return type(self)({keys: vector.take(rows) for keys, vector in self.fields.items()}, self.about)

    def marks(self) -> Array:
        """Eight bytes for each row, which are equal for equal rows."""
        marks = np.zeros(len(self), np.uint64)
        for vector in self.fields.values():
            marks = (marks ^ vector.marks()) * np.uint64(0x9E3779B97F4A7C15)
            marks ^= marks >> np.uint64(32)
        return marks

    def __len__(self) -> int:
        return len(next(iter(self.fields.values())))
