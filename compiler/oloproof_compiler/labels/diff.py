"""This module finds changes to the labels that vouch for a transform or a judge."""

from collections import defaultdict
from pathlib import Path

from oloproof_compiler.diff.changes import Changes, named
from oloproof_files.labels import read_labels
from oloproof_schema.errors import counted
from oloproof_schema.labels.record import Label


def diff_labels(changes: Changes, base: tuple[Path, str | None], head: tuple[Path, str | None]) -> None:
    """Each side is a project's root and its label file."""
    old, new = (_by_item(read_labels(root, name) if name else []) for root, name in (base, head))
    changes = changes.in_file(head[1] or base[1], "labels", changes.keys[-1])
    before, after = len(old), len(new)
    removed = [labels[0] for item, labels in old.items() if item not in new]
    edited = [labels[0] for item, labels in old.items() if item in new and _is_edited(labels, new[item])]
    for key, labels in (("removed", removed), ("edited", edited)):
        if ids := [label.case or label.item for label in labels]:
            changes.at(key).add("weakens", before, after, f"{counted(len(ids), 'label')} {key}: {named(ids)}", ids)
    if added := [label for item, labels in new.items() if item not in old for label in labels]:
        summary = f"{counted(len(added), 'label')} added, by {named(dict.fromkeys(x.labelled_by for x in added))}"
        changes.at("added").add("neutral", before, after, summary, [label.case or label.item for label in added])


def _by_item(labels: list[Label]) -> dict[str, list[Label]]:
    items = defaultdict(list)
    for label in labels:
        items[label.item].append(label)
    return items


def _is_edited(old: list[Label], new: list[Label]) -> bool:
    """A later line that gives another answer counts as much as an edit to the first."""
    was, now = ([(x.label, x.labelled_by, x.judge, x.judge_score) for x in labels] for labels in (old, new))
    answers = {label.label for label in old}
    return now[: len(was)] != was or any(len(answers | {label.label}) > 1 for label in new[len(old) :])
