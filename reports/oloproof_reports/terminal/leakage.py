"""A leakage check, as `leakage check` prints it."""

from oloproof_reports.terminal.text import Style, columns, inert
from oloproof_reports.terminal.verdict import joined
from oloproof_schema.evidence.leakage import LeakageCheck
from oloproof_schema.wording import counted

_MOST_IDS = 10


def leakage_text(check: LeakageCheck, afterword: list[str], style: Style) -> str:
    leaked, near = check.leaked, check.near
    title = f"Leakage check: {counted(check.cases, 'case')} against {counted(check.training_rows, 'training row')}"
    flags = " ".join(check.options.flags())
    files = [
        [file.path, counted(file.rows, "row"), f"{len(file.leaked):,} exact"]
        + ([f"{len(file.near):,} near"] if check.options.near else [])
        for file in check.files
    ]
    if found := len(leaked) + len(near):
        finding = f"{style('LEAKED', 'red')} (exit 3): {found:,} of {counted(check.cases, 'case')} found in training."
    else:
        sought = "copy or near duplicate" if check.options.near else "exact copy"
        finding = f"{style('CLEAN', 'green')}: no {sought} of a case is in the training data."
    return joined(
        [
            [style(inert(title + (f" ({flags})" if flags else "")), "bold"), *columns(files)],
            [*_ids("Exact copies", leaked), *_ids("Near duplicates", near)],
            _notes(check),
            [finding, *map(inert, afterword)],
        ]
    )


def _ids(title: str, ids: list[str]) -> list[str]:
    more = f" and {len(ids) - _MOST_IDS:,} more (--json lists all)" if len(ids) > _MOST_IDS else ""
    return [f"{title}: {', '.join(inert(case_id, 60) for case_id in ids[:_MOST_IDS])}{more}"] if ids else []


def _notes(check: LeakageCheck) -> list[str]:
    notes = [f"Not compared, being blank: {counted(check.empty_cases, 'case')}."] if check.empty_cases else []
    for file in check.files:
        if file.skipped_rows:
            notes.append(f"Skipped, having none of the fields: {counted(file.skipped_rows, 'row')} of {file.path}.")
        if file.crowded:
            notes.append(
                f"Within the tolerance of a row of {file.path}, but no closer than chance puts rows: "
                f"{counted(file.crowded, 'case')}."
            )
    return list(map(inert, notes))
