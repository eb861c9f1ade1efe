"""Reads what labellers send back, and adds it to the project's label files."""

import os
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from oloproof_runtime.labelling.items import Subject, items_of, name_of, subjects_of
from oloproof_runtime.labelling.judge_identity import judge_of
from oloproof_runtime.store.runs import plan_of
from oloproof_runtime.store.store import Store
from oloproof_schema.canonical import encode_lines
from oloproof_schema.data.files import locked, write_named
from oloproof_schema.data.labels import ITEM, Answer, Label, read_labels
from oloproof_schema.data.rows import read_rows
from oloproof_schema.data.source import DataFile
from oloproof_schema.evidence.run import Run
from oloproof_schema.fields import as_text
from oloproof_schema.plans.run import RunPlan, ScoreStep

_WORDS: dict[str, Answer] = {
    **dict.fromkeys(("yes", "y", "true", "1", "1.0", "pass", "same"), "yes"),
    **dict.fromkeys(("no", "n", "false", "0", "0.0", "fail", "changed"), "no"),
    **dict.fromkeys(("unsure", "u", "?"), "unsure"),
}
_READ = ("item", "label", "labelled_by")


class _AllText(dict[str, str]):
    """A sheet's other columns are the labeller's own, and must not be refused as odd numbers."""

    def get(self, name: str, default: Any = None) -> str:
        return "text"


@dataclass
class _Row:
    file: DataFile
    number: int
    item: str
    answer: str
    labelled_by: str


@dataclass
class _Found:
    subject: Subject
    case: str
    judge: str | None
    score: float | None


@dataclass
class Imported:
    added: dict[str, int] = field(default_factory=dict)
    """By label file."""
    known: int = 0
    blank: int = 0
    earlier: int = 0
    """Items that the latest run does not have."""


def import_labels(paths: list[Path], labelled_by: str | None, plan: RunPlan, store: Store, root: Path) -> Imported:
    """All or nothing: one bad row leaves every label file as it was."""
    files = [DataFile(path, os.path.relpath(path), _AllText()) for path in paths]
    result = Imported()
    rows = [row for file in files for row in _read(file, labelled_by, result)]
    subjects = subjects_of(plan)
    found = _find({row.item for row in rows}, subjects, store, result)
    labels: defaultdict[str, list[Label]] = defaultdict(list)
    for row in rows:
        if not (match := found.get(row.item)):
            hint = "import into the project and store from which the items were exported"
            row.file.report(row.number, f"no stored run has `{row.item}` for this project's transforms or judges", hint)
        elif (answer := _answer(row, match.subject)) is not None:
            labels[str(subjects[match.subject.id].labels)].append(
                Label(
                    item=row.item,
                    label=answer,
                    labelled_by=row.labelled_by,
                    subject=name_of(match.subject),
                    case=match.case,
                    judge=match.judge,
                    judge_score=match.score,
                )
            )
    for file in files:
        file.check()
    result.added = {name: _append(root, name, news) for name, news in labels.items()}
    result.known = len(rows) - sum(result.added.values())
    return result


def _read(file: DataFile, labelled_by: str | None, result: Imported) -> list[_Row]:
    found = []
    for rows in read_rows(file):
        columns = {_column_name(key): key for key in set[str]().union(*rows.values)}
        for name in (name for name in ("item", "label") if name not in columns):
            hint = "keep the exported header as the first row, with nothing above it"
            raise file.refusal(f"there is no column `{name}`", hint, 1 if file.is_csv else rows.numbers[0])
        for number, values in zip(rows.numbers, rows.values, strict=False):
            item, answer, source = (_cell(values.get(columns.get(name))) for name in _READ)
            source = source or (labelled_by or "").strip()
            if not answer:
                result.blank += 1
            elif not ITEM.fullmatch(item):
                file.report(number, f"`{item[:60]}` is not an item's id", "leave the `item` column as it was exported")
            elif not source:
                hint = "fill in `labelled_by`, or name the person or program with --by"
                raise file.refusal("this label does not say who or what made it", hint, number)
            else:
                found.append(_Row(file, number, item, answer, source))
    if not found:
        raise file.refusal("the file holds no labels", "fill in the `label` column with yes, no or unsure")
    return found


def _column_name(written: str) -> str:
    return "_".join(written.lower().split()).replace("labeled", "labelled")


def _cell(value: Any) -> str:
    return "" if value is None else as_text(value).strip()


def _find(wanted: set[str], subjects: dict[str, Subject], store: Store, result: Imported) -> dict[str, _Found]:
    """Newest run first. Labelling takes time, and work on an earlier run is not thrown away."""
    found: dict[str, _Found] = {}
    headings = sorted(store.headings(Run.folder), key=lambda heading: heading.checkpoint is None)
    for age, heading in enumerate(reversed(headings)):
        run, before = store.load(Run, heading.id).record, len(found)
        if any(store.is_withheld(digest) for digest in run.table.columns["input"]):
            continue
        for subject in (each for each in subjects_of(plan_of(store, run)).values() if each.id in subjects):
            judge = judge_of(subject.metric.name, run.table, store) if isinstance(subject, ScoreStep) else None
            for item in items_of(subject, run.table, store):
                if item.id in wanted and item.id not in found:
                    found[item.id] = _Found(subject, item.case, judge, item.score)
        result.earlier += len(found) - before if age else 0
        if len(found) == len(wanted):
            break
    return found


def _answer(row: _Row, subject: Subject) -> Answer | None:
    word = _WORDS.get(row.answer.lower())
    if not isinstance(subject, ScoreStep) or subject.metric.kind == "rate" or word == "unsure":
        if word is None:
            row.file.report(row.number, f"`{row.answer[:60]}` is not a label", "write yes, no or unsure")
        return word
    low, high = subject.metric.low, subject.metric.high
    try:
        if low <= (score := float(row.answer.replace(",", "."))) <= high:
            return score
    except ValueError:
        pass
    row.file.report(row.number, f"`{row.answer[:60]}` is not a score from {low:g} to {high:g}", "or write unsure")
    return None


def _append(root: Path, name: str, labels: list[Label]) -> int:
    """Skips what a labeller's last word on an item already says. The lines that are there stay byte for byte."""
    path = (root / name).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with locked(path.parent):
        last = {(label.item, label.labelled_by): (label.label, label.judge) for label in read_labels(root, name)}
        final = {(label.item, label.labelled_by): label for label in labels}
        news = [label for key, label in final.items() if last.get(key) != (label.label, label.judge)]
        if news:
            kept = path.read_bytes() if path.exists() else b""
            write_named(path, kept + (b"\n" if kept and not kept.endswith(b"\n") else b"") + encode_lines(news))
        return len(news)
