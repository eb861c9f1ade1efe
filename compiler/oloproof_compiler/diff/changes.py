"""This module gathers changes, each with its place in the new spec."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from oloproof_compiler.diff.stricter import Direction
from oloproof_compiler.document import DataPath, Document
from oloproof_compiler.yaml_nodes import Node
from oloproof_schema.canonical import encode, fingerprint
from oloproof_schema.fields import is_number
from oloproof_schema.plan_diff import Change, Effect

T = TypeVar("T")
UNKNOWN = "which cannot be shown to be harmless"
_LONGEST_SHOWN = 60
_MAYBE_WHOLE = re.compile(rb"\.0\b|e\+?\d")
_NAMING_KEYS = ("id", "criterion", "name")


@dataclass(frozen=True)
class Changes:
    """A position in a spec. Those derived from it add to the same list."""

    documents: Mapping[str, Document]
    found: list[Change] = field(default_factory=list)
    file: str | None = None
    keys: tuple[str, ...] = ()
    overruled: Mapping[Effect, tuple[Effect, str]] = field(default_factory=dict)
    private: frozenset[str] = frozenset()
    """The keys whose values are content."""

    def in_file(self, file: str | None, *keys: str) -> "Changes":
        return replace(self, file=file, keys=keys)

    def at(self, *keys: str) -> "Changes":
        return replace(self, keys=(*self.keys, *keys))

    def hiding(self, *keys: str) -> "Changes":
        return replace(self, private=frozenset(keys))

    def overruling(self, effect: Effect, instead: Effect, why: str) -> "Changes":
        """For a place where a change does not have its usual effect."""
        return replace(self, overruled={effect: (instead, why), **self.overruled})

    def add(
        self, effect: Effect, before: Any, after: Any, summary: str, ids: Sequence[str] = (), new_access: bool = False
    ) -> None:
        if effect in self.overruled:
            effect, why = self.overruled[effect]
            summary = f"{summary.removesuffix(f', {UNKNOWN}')}; {why}"
        document = self.documents.get(self.file or "")
        place = document and document.place(_data_path(document, self.keys), key=True)
        is_given = document and self.keys[:2] == ("system", "config") and _is_given(document.node(self.keys))
        is_private = is_given or not self.private.isdisjoint(self.keys)
        self.found.append(
            Change(
                effect=effect,
                path=".".join(self.keys),
                before=before,
                after=after,
                summary=summary,
                public_summary="changed (the value is not shown)" if is_private else summary,
                file=self.file,
                line=place.line if place and place.file != "--set" else None,
                ids=list(ids),
                new_access=new_access,
            )
        )

    def each_kept(self, old: Mapping[str, T], new: Mapping[str, T]) -> Iterator[tuple["Changes", T, T]]:
        """For named checks: reports those that were dropped or added, and gives the rest."""
        for name in {**old, **new}:
            if name not in new:
                self.at(name).add("weakens", old[name], None, "dropped")
            elif name not in old:
                self.at(name).add("tightens", None, new[name], "added")
            else:
                yield self.at(name), old[name], new[name]

    def compare(self, before: Any, after: Any, directions: Mapping[str, Direction], key: str = "") -> None:
        """A direction is found by its dotted key, and covers all that lies under it. The key "" covers the rest."""
        if isinstance(before, dict) and isinstance(after, dict):
            for name in {**before, **after}:
                inner = f"{key}.{name}" if key else name
                old, new = before.get(name), after.get(name)
                if old is None and new is None:
                    # In a JSON Schema or a request's body, a key that holds null differs from no key.
                    old, new = ("null" if name in side else None for side in (before, after))
                self.at(name).compare(old, new, directions, inner)
        elif not same(before, after):
            while key and key not in directions:
                key = key.rpartition(".")[0]
            if key not in directions:
                self.add("weakens", before, after, f"{describe(before, after)}, {UNKNOWN}")
            elif effect := directions[key](before, after):
                self.add(effect, before, after, describe(before, after))


def _is_given(node: Node | None) -> bool:
    """Whether any of it comes from the command line, where a value may be a secret."""
    return node is not None and (node.place.file == "--set" or any(map(_is_given, node.children.values())))


def same(before: Any, after: Any) -> bool:
    return meaning(before) == meaning(after)


def meaning(value: Any) -> str:
    """Equal for values that differ only in the order of their keys, or as 1 and 1.0 do."""
    return fingerprint("value", _whole_numbers(value) if _MAYBE_WHOLE.search(encode(value)) else value)


def _whole_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _whole_numbers(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_whole_numbers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def pair_off(old: list[T], new: list[T], key: Callable[[T], Hashable]) -> list[tuple[T, T]]:
    """Takes out of both lists the items whose keys match. A key of None matches nothing."""
    if not (old and new):
        return []
    waiting: dict[Hashable, list[int]] = {}
    for index in reversed(range(len(old))):
        if (name := key(old[index])) is not None:
            waiting.setdefault(name, []).append(index)
    pairs, taken, unpaired = [], set(), []
    for item in new:
        if indices := waiting.get(key(item)):
            taken.add(indices[-1])
            pairs.append((old[indices.pop()], item))
        else:
            unpaired.append(item)
    old[:], new[:] = [item for index, item in enumerate(old) if index not in taken], unpaired
    return pairs


def describe(before: Any, after: Any) -> str:
    if before is None:
        return f"set to {shown(after)}"
    if after is None:
        return f"removed (it was {shown(before)})"
    if is_number(before) and is_number(after):
        return f"{'raised' if after > before else 'lowered'} from {shown(before)} to {shown(after)}"
    if isinstance(before, list) and isinstance(after, list) and all(isinstance(item, str) for item in before + after):
        sides = (("lost", before, set(after)), ("gained", after, set(before)))
        parts = [
            f"{verb} {named(gone)}" for verb, items, kept in sides if (gone := [i for i in items if i not in kept])
        ]
        return " and ".join(parts) or "reordered"
    old, new = (encode(_whole_numbers(value)).decode() for value in (before, after))
    # In a long prompt or pattern, show where the two part.
    alike = next((n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))
    skip = alike - 15 if alike > _LONGEST_SHOWN - 20 and max(len(old), len(new)) > _LONGEST_SHOWN else 0
    return f"changed from {_cut(old, skip)} to {_cut(new, skip)}"


def shown(value: Any) -> str:
    return f"{value:,}" if type(value) is int else _cut(encode(_whole_numbers(value)).decode())


def named(names: Iterable[str], most: int = 8) -> str:
    items = list(names)
    return ", ".join(map(_cut, items[:most])) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def _cut(text: str, skip: int = 0) -> str:
    end = skip + _LONGEST_SHOWN
    return ("…" if skip else "") + text[skip:end] + ("…" if len(text) > end else "")


def _data_path(document: Document, keys: tuple[str, ...]) -> DataPath:
    """With each list item's index in place of its name."""
    at: DataPath = ()
    for key in keys:
        items = document.indices(*at)
        index = next((i for i in items for naming in _NAMING_KEYS if document.get(*at, i, naming) == key), None)
        at = (*at, key if index is None else index)
    return at
