"""This module finds changes to the leakage check, and to the training data that it searches."""

import os
from collections.abc import Iterator
from pathlib import Path

from oloproof_compiler.diff import stricter
from oloproof_compiler.diff.changes import UNKNOWN, Changes, describe, meaning, named
from oloproof_compiler.diff.stricter import Direction, harmless, ignored
from oloproof_compiler.project import Compilation
from oloproof_files.bulk import collector_paused
from oloproof_files.paths import digest_file, files_under, relative
from oloproof_files.rows import read_rows
from oloproof_files.source import DataFile
from oloproof_schema.canonical import encode
from oloproof_schema.errors import InputError, counted

_DIRECTIONS: dict[str, Direction] = {
    "training": ignored,
    "round": stricter.when_lower,
    "near": stricter.at(True),
    "allow_short": stricter.at(False),
    "ignore": lambda before, after: stricter.only_if(set(after) <= set(before)),
    "encoding": harmless,
    "tolerance": stricter.when_higher,
}


def diff_leakage(changes: Changes, base: Compilation, head: Compilation) -> None:
    old, new = base.run.leakage, head.run.leakage
    if old and new:
        before, after = (check.plain() | {"fields": sorted(check.fields)} for check in (old, new))
        changes.compare(before, after, _DIRECTIONS)
        _diff_training(changes.at("training"), base, old.training, head, new.training)
    elif old:
        changes.add("weakens", old.plain(), None, f"dropped (it searched {named(old.training)})")
    elif new:
        changes.add("tightens", None, new.plain(), f"added: it searches {named(new.training)}")


def _diff_training(changes: Changes, base: Compilation, old: list[str], head: Compilation, new: list[str]) -> None:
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
            stricter.only_if(not gone), old, new, f"{'no longer' if gone else 'also'} searches {named(gone or come)}"
        )
    elif set(old) != set(new):
        changes.add("neutral", old, new, describe(old, new))


def _files(side: Compilation, names: list[str], shared: set[str]) -> dict[str, str]:
    """The digests of the files that these names stand for, but for a file or a folder that both sides have."""
    digests = {}
    for name in (name for name in names if side.digests[name] not in shared):
        if not (side.root / name).is_dir():
            digests[name] = side.digests[name]
        digests |= {
            relative(p, side.root): digest_file(Path(os.path.realpath(p))) for p in files_under(side.root / name)
        }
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
