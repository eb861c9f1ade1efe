"""Changes to the leakage check, and to the training data that it searches."""

import os
from collections.abc import Iterator
from pathlib import Path

from oloproof_compiler.diff.changes import UNKNOWN, Changes, describe, meaning, named
from oloproof_compiler.diff.directions import (
    Direction,
    higher_is_stricter,
    ignored,
    lower_is_stricter,
    stricter_if,
    strictest_at,
)
from oloproof_compiler.diff.side import Side
from oloproof_schema.canonical import digest_file, encode
from oloproof_schema.data.files import relative
from oloproof_schema.data.rows import read_rows
from oloproof_schema.data.source import DataFile
from oloproof_schema.errors import InputError
from oloproof_schema.memory import collector_paused
from oloproof_schema.plans.leakage import LeakageStep
from oloproof_schema.specs.leakage import LeakageSpec
from oloproof_schema.wording import counted

_DIRECTIONS: dict[str, Direction] = {
    "training": ignored,
    "round": lower_is_stricter,
    "near": strictest_at(True),
    "tolerance": higher_is_stricter,
}


def check_of(side: Side) -> LeakageSpec | None:
    return next((step.check for step in side.run.steps_of(LeakageStep)), None)


def diff_leakage(changes: Changes, base: Side, head: Side) -> None:
    old, new = check_of(base), check_of(head)
    if old and new:
        before, after = (check.plain() | {"fields": sorted(check.fields)} for check in (old, new))
        changes.compare(before, after, _DIRECTIONS)
        _diff_training(changes.at("training"), base, old.training, head, new.training)
    elif old:
        changes.add("weakens", old.plain(), None, f"dropped (it searched {named(old.training)})")
    elif new:
        changes.add("tightens", None, new.plain(), f"added: it searches {named(new.training)}")


def _diff_training(changes: Changes, base: Side, old: list[str], head: Side, new: list[str]) -> None:
    shared = {base.digests[name] for name in old} & {head.digests[name] for name in new}
    before, after = _files(base, old, shared), _files(head, new, shared)
    shared = {*before.values()} & {*after.values()}
    gone, come = ([name for name, digest in files.items() if digest not in shared] for files in (before, after))
    if gone and come:
        try:
            lost, gained = _rows_apart(base.root, gone, head.root, come)
        except InputError:
            changes.add("weakens", old, new, f"{named(gone)} changed, {UNKNOWN}")
            return
        if lost:
            changes.add("weakens", old, new, f"{counted(lost, 'row')} of {named(gone)} no longer searched")
        elif gained:
            changes.add("tightens", old, new, f"{counted(gained, 'row')} added to {named(come)}")
    elif gone or come:
        changes.add(
            stricter_if(not gone), old, new, f"{'no longer' if gone else 'also'} searches {named(gone or come)}"
        )
    elif set(old) != set(new):
        changes.add("neutral", old, new, describe(old, new))


def _files(side: Side, names: list[str], shared: set[str]) -> dict[str, str]:
    """The digests of the files that these names stand for, but for a file or a folder that both sides have."""
    digests = {}
    for name in (name for name in names if side.digests[name] not in shared):
        if not (side.root / name).is_dir():
            digests[name] = side.digests[name]
        for folder, subfolders, files in os.walk(side.root / name, followlinks=True):
            subfolders[:] = sorted(inner for inner in subfolders if not inner.startswith("."))
            paths = (Path(folder, file) for file in sorted(files) if not file.startswith("."))
            digests |= {relative(path, side.root): digest_file(path.resolve()) for path in paths if path.is_file()}
    return digests


def _rows_apart(base: Path, old: list[str], head: Path, new: list[str]) -> tuple[int, int]:
    """How many distinct rows only the base has, and only the head. Rows are kept as hashes."""
    with collector_paused():
        before, after = ({hash(encode(row)) for row in _rows(*side)} for side in ((base, old), (head, new)))
        lost, gained = before - after, after - before
        if lost and gained:
            # These may be the same rows, saved another way.
            lost, gained = (
                {hash(meaning(row)) for row in _rows(root, names) if hash(encode(row)) in unmatched}
                for root, names, unmatched in ((base, old, lost), (head, new, gained))
            )
    return len(lost - gained), len(gained - lost)


def _rows(root: Path, names: list[str]) -> Iterator[object]:
    return (row for name in names for rows in read_rows(DataFile(root / name, name)) for row in rows.values)
