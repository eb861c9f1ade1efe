"""This module reads what labellers send back, and adds it to the project's label files."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from oloproof_files.labels import read_labels
from oloproof_files.paths import locked, write_named
from oloproof_files.rows import read_rows
from oloproof_files.source import FLAG_ONLY, AllText, DataFile
from oloproof_runtime.engine.context import Context, Needs
from oloproof_runtime.labels.items import items_of
from oloproof_runtime.runs.stored import Measured
from oloproof_runtime.scoring.judges import judge_of
from oloproof_schema.canonical import encode_lines
from oloproof_schema.fields import as_text
from oloproof_schema.labels.plan import ImportStep, Subject, name_of, subjects_of
from oloproof_schema.labels.record import ITEM, Answer, Imported, Label, last_words
from oloproof_schema.runs.plan import read_plan
from oloproof_schema.runs.record import Run
from oloproof_schema.scoring.plan import ScoreStep

_WORDS: dict[str, Answer] = {
    **dict.fromkeys(("yes", "y", "true", "1", "1.0", "pass", "same"), "yes"),
    **dict.fromkeys(("no", "n", "false", "0", "0.0", "fail", "changed"), "no"),
    **dict.fromkeys(("unsure", "u", "?"), "unsure"),
}
_TIME = re.compile("[0-9]{1,16}")
_READ = ("item", "label", "labelled_by", "answered_ms")


@dataclass
class _Row:
    file: DataFile
    number: int
    item: str
    answer: str
    labelled_by: str
    answered_ms: int | None


def run(step: ImportStep, context: Context, needs: Needs) -> Imported:
    """All or nothing: one bad row leaves every label file as it was."""
    root, result = context.root, Imported()
    files = [
        DataFile(
            root / name, os.path.relpath(root / name), AllText(), columns=_READ, reading=step.reading, setting=FLAG_ONLY
        )
        for name in step.files
    ]
    rows = [row for file in files for row in _read(file, step.labelled_by, result)]
    subjects = subjects_of(step.current)
    found = _find({row.item for row in rows}, subjects, context, result)
    labels: defaultdict[str, list[Label]] = defaultdict(list)
    for row in rows:
        if not (match := found.get(row.item)):
            hint = "import into the project and store from which the items were exported"
            row.file.report(row.number, f"no stored run has `{row.item}` for this project's transforms or judges", hint)
        elif (answer := _answer(row, match[0])) is not None:
            label = msgspec.structs.replace(
                match[1], label=answer, labelled_by=row.labelled_by, answered_ms=row.answered_ms
            )
            labels[str(subjects[match[0].id].labels)].append(label)
    for file in files:
        file.check()
    result.added = {name: _append(root, name, news, {None, *map(_saved_ms, files)}) for name, news in labels.items()}
    result.known = len(rows) - sum(result.added.values())
    return result


def _read(file: DataFile, labelled_by: str | None, result: Imported) -> list[_Row]:
    found = []
    for rows in read_rows(file):
        columns = {_column_name(key): key for key in set[str]().union(*rows.values)}
        for name in (name for name in ("item", "label") if name not in columns):
            hint = "keep the exported header"
            raise file.refusal(f"there is no column `{name}`", hint, 1 if file.has_cells else rows.numbers[0])
        for number, values in zip(rows.numbers, rows.values, strict=False):
            item, answer, source, time = (_cell(values.get(columns.get(name))) for name in _READ)
            source = source or (labelled_by or "").strip()
            if not answer:
                result.blank += 1
            elif not ITEM.fullmatch(item):
                file.report(number, f"`{item[:60]}` is not an item's id", "leave the `item` column as it was exported")
            elif time and not _TIME.fullmatch(time):
                file.report(number, f"`{time[:60]}` is not a time", "leave `answered_ms` as it was saved, or empty")
            elif not source:
                hint = "fill in `labelled_by`, or name the person or program with --by"
                raise file.refusal("this label does not say who or what made it", hint, number)
            else:
                found.append(_Row(file, number, item, answer, source, int(time) if time else _saved_ms(file)))
    if not found:
        raise file.refusal("the file holds no labels", "fill in the `label` column with yes, no or unsure")
    return found


def _column_name(written: str) -> str:
    return "_".join(written.lower().split()).replace("labeled", "labelled")


def _cell(value: Any) -> str:
    return "" if value is None else as_text(value).strip()


def _find(
    wanted: set[str], subjects: dict[str, Subject], context: Context, result: Imported
) -> dict[str, tuple[Subject, Label]]:
    """Each item's label, still unanswered. Newest run first: work on an earlier one is not thrown away."""
    found: dict[str, tuple[Subject, Label]] = {}
    store = context.store
    headings = sorted(
        filter(context.plan.owner.owns, store.headings(Run.folder)), key=lambda heading: heading.checkpoint is None
    )
    for age, heading in enumerate(reversed(headings)):
        run, before = store.load(Run, heading.id).record, len(found)
        if any(store.is_withheld(digest) for digest in run.table.columns["input"]):
            continue
        measured = Measured(store, run.table, read_plan(store, run.plan))
        for subject in (each for each in subjects_of(measured.plan).values() if each.id in subjects):
            judge = judge_of(subject.metric.name, run.table, store) if isinstance(subject, ScoreStep) else None
            for item in items_of(subject, measured):
                if item.id in wanted and item.id not in found:
                    label = Label(
                        item=item.id, label="unsure", labelled_by="", subject=name_of(subject), case=item.case
                    )
                    found[item.id] = subject, msgspec.structs.replace(label, judge=judge, judge_score=item.score)
        result.earlier += len(found) - before if age else 0
        if len(found) == len(wanted):
            break
    return found


def _answer(row: _Row, subject: Subject) -> Answer | None:
    word = _WORDS.get(row.answer.lower())
    if not isinstance(subject, ScoreStep) or subject.metric.passes_or_fails or word == "unsure":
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


def _saved_ms(file: DataFile) -> int | None:
    """A spreadsheet's rows have no time, so they take the file's."""
    return file.path.stat().st_mtime_ns // 10**6 if file.has_cells else None


def _append(root: Path, name: str, labels: list[Label], saved: set[int | None]) -> int:
    """Skips what a labeller's last word on an item already says. The lines that are there stay byte for byte."""
    path = (root / name).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with locked(path.parent):
        known = read_labels(root, name)
        before, after = last_words(known), last_words([*known, *labels])
        news = [label for key, label in after.items() if key not in before or _adds_to(before[key], label, saved)]
        if news:
            kept = path.read_bytes() if path.exists() else b""
            write_named(path, kept + (b"\n" if kept and not kept.endswith(b"\n") else b"") + encode_lines(news))
        return len(news)


def _adds_to(last: Label, label: Label, saved: set[int | None]) -> bool:
    """The same answer at a later time does, as it outranks any in between; but not one that was only `saved` again."""
    is_later = label.answered_ms not in (*saved, last.answered_ms)
    return (label.label, label.judge) != (last.label, last.judge) or is_later
