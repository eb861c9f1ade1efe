"""This module describes a leakage check, and a suite's leakage status."""

from collections.abc import Sequence

from msgspec.structs import replace

from oloproof_reports import sentences
from oloproof_reports.view.blocks import Banner, Block, Bullets, Column, Inline, Link, Paragraph, Span, Summary
from oloproof_reports.view.pieces import clip, code, explained, metric_named, prose, short, some_ids
from oloproof_reports.view.records import leakage_badge
from oloproof_reports.view.selections import NO_LIST, Selections, tag
from oloproof_reports.view.tables import table
from oloproof_schema.errors import counted
from oloproof_schema.leakage.record import LeakageCheck, LeakageResult, Spot, TrainingFile
from oloproof_schema.release.verdict import LeakageStatus, Measurement, Verdict
from oloproof_schema.scoring.plan import Metric

_MOST_IDS = 10


def leakage_summary(result: LeakageResult) -> Summary:
    check, found = result.check, result.check.status.leaked
    flags = " ".join(check.options.flags())
    size = f"{counted(check.cases, 'case')} against {counted(check.training_rows, 'training row')}"
    leaks: list[Inline] = [
        (f"{title}: ", some_ids(ids[:_MOST_IDS], len(ids)), " (--json lists all)" * (len(ids) > _MOST_IDS))
        for title, ids in (("Exact copies", check.leaked), ("Near duplicates", check.near))
        if ids
    ]
    steps = (
        ["Retrain without them, write the suite without them with --write-clean FILE, or set `max_leaked_share`."]
        if found
        else []
    )
    if found == check.cases:
        steps = ["Every case is in the training data, so there is no clean suite to write."]
    elif result.clean_suite:
        written = counted(check.cases - found, "case")
        steps = [f"Wrote {written} to {result.clean_suite}. Make it the `dataset`, and check again."]
    recorded = result.record_id and f"Recorded as {short(result.record_id)}."
    steps.append(recorded or "Not recorded. Add --record for the gate to count it.")
    if not found and result.with_earlier and result.with_earlier.status != "clean":
        steps += ["The gate will not count this suite as clean yet:", *result.with_earlier.details]
    return Summary(
        "Leakage check",
        [size + (f" ({flags})" if flags else "")],
        replace(
            check_banner(check),
            steps=[*map(prose, steps), *explained(["leakage_found"] if found else ())],
            word=check.status.status,
            exit_code=result.exit_code,
        ),
        [*training_table(check), *([Bullets(leaks)] if leaks else []), *uncompared_notes(check)],
        _spot_list(result),
    )


def check_banner(check: LeakageCheck) -> Banner:
    if (status := check.status).leaked:
        lead = f"{status.leaked:,} of {counted(check.cases, 'case')} found in {', '.join(status.training)}."
        return Banner("bad", "Leakage found", clip(lead, 500), steps=[sentences.next_steps(["leakage_found"]) or ""])
    sought = "copy, quotation or near duplicate" if check.options.near else "exact copy or quotation"
    return Banner("good", "No leakage found", f"No {sought} of a case is in the training data.")


def file_tag(file: TrainingFile) -> str:
    return tag("file", file.path)


def training_table(check: LeakageCheck, cases: Selections = NO_LIST) -> list[Block]:
    rows: list[tuple[Inline, ...]] = [
        (
            code(file.path),
            f"{file.rows:,}",
            cases.number(len(file.leaked), "exact", file_tag(file)),
            cases.number(len(file.near), "near", file_tag(file)) if check.options.near else "not sought",
            Span("digest", short(file.digest)),
        )
        for file in check.files
    ]
    counts = [Column(label, "number") for label in ("Rows", "Exact copies", "Near duplicates")]
    return table("Training files", [Column("File", "name"), *counts, Column("Digest")], rows)


def uncompared_notes(check: LeakageCheck) -> list[Block]:
    notes = [f"Not compared, being blank: {counted(check.empty_cases, 'case')}."] if check.empty_cases else []
    if check.short_cases:
        notes.append(f"Too short to look for inside long documents: {counted(check.short_cases, 'case')}.")
    if check.identifiers:
        notes.append(f"Not compared, as they only count or name the rows: {', '.join(check.identifiers[:20])}.")
    for file in check.files:
        if file.skipped_rows:
            notes.append(f"Skipped, having none of the fields: {counted(file.skipped_rows, 'row')} of {file.path}.")
        if file.crowded:
            notes.append(
                f"Within the tolerance of a row of {file.path}, but no closer than chance puts rows: "
                f"{counted(file.crowded, 'case')}."
            )
    return [Bullets(notes[:100])] if notes else []


def leakage_link(check_id: str) -> Link:
    return Link(f"Check {short(check_id)}", f"leakage/{short(check_id)}/index")


def leakage_blocks(status: LeakageStatus, linked: bool = True) -> list[Block]:
    lead = (leakage_badge(status), " ") if linked else "Leakage: "
    links = [(" ", leakage_link(check)) for check in status.checks[:5] if linked]
    return [Paragraph((lead, clip(sentences.leakage(status), 500), *links))]


def leaked_score_table(verdict: Verdict, metrics: Sequence[Metric]) -> list[Block]:
    def score(measured: Measurement) -> str:
        metric = metric_named(measured.metric, metrics)
        return f"{sentences.number(measured.estimate, metric)} ({sentences.interval(measured, metric)})"

    pairs = zip(verdict.metrics, verdict.with_leaked, strict=False)
    columns = [Column("Metric", "name"), Column("Without leaked cases", "number"), Column("With them", "number")]
    return table(
        "Scores without and with the leaked cases", columns, [(code(a.metric), score(a), score(b)) for a, b in pairs]
    )


def spot_name(spot: Spot) -> str:
    return f"{spot.file}:{spot.row}" if spot.row else spot.file


def _spot_list(result: LeakageResult) -> list[Block]:
    spots = {case_id: spot for file in reversed(result.check.files) for case_id, spot in file.spots.items()}
    lines: list[Inline] = [
        (code(case_id), " in ", code(spot_name(spots[case_id])), f": {words}" if words else "")
        for case_id in (*result.check.leaked[:_MOST_IDS], *result.check.near[:_MOST_IDS])
        for words in [result.words.get(case_id)]
    ]
    return [Bullets(lines)] if lines else []
