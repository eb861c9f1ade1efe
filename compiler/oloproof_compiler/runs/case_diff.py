"""This module finds which cases two suites have in common, however they are ordered, named or saved."""

import re
from collections.abc import Iterator
from pathlib import Path

from oloproof_compiler.diff.changes import Changes, meaning, named, pair_off
from oloproof_files.bulk import collector_paused
from oloproof_files.suite import Suite
from oloproof_schema.canonical import decode
from oloproof_schema.errors import counted
from oloproof_schema.fields import pluck
from oloproof_schema.plan_diff import Effect
from oloproof_schema.runs.suite import DatasetSpec
from oloproof_schema.slices import slice_value

_Case = tuple[str, bytes]
"""Its id, and its columns as JSON with tabs between them."""

_COLUMNS = ("input", "files", "expected", "group", "metadata")
_BY_POSITION = re.compile(r"row-\d+")
_EDITS = {
    "expected": "with an edited expected value",
    "input": "with an edited input",
    "files": "with a changed file",
    "group": "moved to another group",
    "metadata": "with edited metadata",
}

Dataset = tuple[DatasetSpec, Path]
"""With the root of its project."""


def diff_cases(changes: Changes, base: Dataset, head: Dataset, deciding_metadata: list[str | None] | None) -> None:
    """`deciding_metadata` has the paths in a case's metadata on which a rule depends, or is None if any might."""
    with collector_paused():
        old, new, before, after, kept = _unlike(base, head)
        matches = pair_off(old, new, lambda case: case[1])
        if old and new:
            meanings = {text: meaning(list(_parts(text).values())) for _, text in (*old, *new)}
            matches += pair_off(old, new, lambda case: meanings[case[1]])
        edits = pair_off(old, new, _given_id)
        edits += pair_off(old, new, lambda case: meaning(_parts(case[1])["input"]))
        changes = changes.in_file(head[0].path, "cases")

        def report(effect: Effect, key: str, ids: list[str], what: str) -> None:
            if ids:
                changes.at(key).add(effect, before, after, f"{counted(len(ids), 'case')} {what}: {named(ids)}", ids)

        report("weakens", "removed", [name for name, _ in old], f"of {before:,} removed")
        for (part, effect), ids in _edited(edits, deciding_metadata).items():
            report(effect, part, ids, _EDITS[part])
        repeats = list(_repeats(new, [*kept, *(case[1] for _, case in (*matches, *edits))])) if new else []
        report("weakens", "repeated", repeats, "added as copies of others, which overstates the evidence")
        repeated = set(repeats)
        report("neutral", "added", [name for name, _ in new if name not in repeated], "added")
        report("neutral", "renamed", [b[0] for a, b in matches if _given_id(a) != _given_id(b)], "with a new id")


def _read(dataset: Dataset) -> Iterator[_Case]:
    for cases in Suite(*dataset):
        columns = zip(*(cases.cells[name].lines for name in _COLUMNS), strict=True)
        yield from zip(cases.values("id"), map(b"\t".join, columns), strict=True)


def _unlike(base: Dataset, head: Dataset) -> tuple[list[_Case], list[_Case], int, int, list[bytes]]:
    """Each side's cases that the other lacks as they are, both sizes, and the columns of all the rest."""
    old = dict(_read(base))
    before, new, kept = len(old), [], []
    for name, text in _read(head):
        if old.get(name) == text:
            kept.append(old.pop(name))
        else:
            new.append((name, text))
    return list(old.items()), new, before, len(kept) + len(new), kept


def _repeats(new: list[_Case], others: list[bytes]) -> Iterator[str]:
    """The new cases with the input, files and expected value of another, or of a new one before them."""
    # The others may be millions, so they are not decoded.
    known, added = {text.rsplit(b"\t", 2)[0] for text in others}, set()
    for name, text in new:
        essence = meaning(list(_parts(text).values())[:3])
        if essence in added or text.rsplit(b"\t", 2)[0] in known:
            yield name
        added.add(essence)


def _given_id(case: _Case) -> str | None:
    return None if _BY_POSITION.fullmatch(case[0]) else case[0]


def _parts(text: bytes) -> dict[str, object]:
    return dict(zip(_COLUMNS, decode(b"[" + text.replace(b"\t", b",") + b"]"), strict=True))


def _edited(pairs: list[tuple[_Case, _Case]], deciding: list[str | None] | None) -> dict[tuple[str, Effect], list[str]]:
    ids: dict[tuple[str, Effect], list[str]] = {}
    for (_, old), (name, new) in pairs:
        for part, before, after in zip(_COLUMNS, old.split(b"\t"), new.split(b"\t"), strict=True):
            if before == after or meaning(values := decode(before)) == meaning(others := decode(after)):
                continue
            decides = part != "metadata" or deciding is None or any(_moved(values, others, path) for path in deciding)
            ids.setdefault((part, "weakens" if decides else "neutral"), []).append(name)
    return ids


def _moved(before: object, after: object, path: str | None) -> bool:
    return slice_value(pluck(before, path)) != slice_value(pluck(after, path))
