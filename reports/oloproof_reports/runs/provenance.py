"""This module shows what ties a run's numbers to their evidence: the plan, the digests, and the same
numbers as JSON.
"""

from typing import Any

from oloproof_reports import sentences
from oloproof_reports.sentences import when
from oloproof_reports.view import charts
from oloproof_reports.view.blocks import Block, Column, Facts, Inline, Lines, Link, Paragraph, Span
from oloproof_reports.view.content import content_note, may_show
from oloproof_reports.view.pieces import clip, code, muted, prose, section
from oloproof_reports.view.records import path_of
from oloproof_reports.view.tables import table
from oloproof_schema.record import Evidence
from oloproof_schema.runs.entry import RunEntry
from oloproof_schema.runs.plan import RunPlan
from oloproof_schema.runs.record import Result, Run
from oloproof_schema.table import score_column

_MOST_BOXES = 120
_MOST_CHUNKS = 3
_DIGESTS = (
    "Only the digest of a file's bytes is what `sha256sum` gives. One of meaning ignores layout, comments and line "
    "endings, and a folder's covers the names and digests of its files."
)


def run_document(entry: RunEntry) -> dict[str, Any]:
    run = entry.run
    return {
        "project": run.project,
        "spec": run.spec,
        "created_at": run.created_at,
        "decided_at": entry.decided_at,
        "system": {"name": run.system.name, "version": run.system.version, "digest": run.system.digest},
        "fingerprints": run.fingerprints.plain(),
        "cases": run.table.cases,
        **Result(entry.stored, entry.verdict).public.to_json(),
        "later_leakage": entry.verdict.leakage.plain() if entry.later_leakage else None,
        "scores": {metric.name: run.table.columns[score_column(metric.name)] for metric in run.metrics},
    }


def provenance_blocks(entry: RunEntry, plan: RunPlan, evidence: Evidence, content: bool, linked: bool) -> list[Block]:
    """`linked` says that the run's JSON lies beside the page."""
    run = entry.run
    steps = [(code(step.id), (prose(step.summary), _usage(run, step.id))) for step in plan.steps]
    files: dict[str, tuple[str, str]] = {item.path: (item.kind, item.digest) for item in plan.inputs}
    files |= {path: ("read by an evaluator", digest) for path, digest in run.evaluator_files.items()}
    if shown := may_show(evidence, run, content):
        files |= {path: ("read by the system", digest) for path, digest in run.footprint_in(evidence).files.items()}
    inputs = [
        (code(path), role, "meaning" if role in ("spec", "suite") else "bytes", _digest(digest))
        for path, (role, digest) in files.items()
    ]
    columns = [Column("File", "name"), Column("Role", "short"), Column("Digest of", "short"), Column("Digest")]
    scores = [(code(metric.name), _chunks(run.table.columns[score_column(metric.name)])) for metric in run.metrics]
    json = Link("The same numbers as JSON", f"{path_of(entry.stored, 'run')}.json")
    return [
        *section(
            "Plan",
            [
                charts.graph(plan.steps[:_MOST_BOXES]),
                *table("Steps", [Column("Step", "name"), Column("What it does")], steps, _MOST_BOXES),
            ],
        ),
        *section("Digests", [Facts(_identities(entry)), *([Paragraph(json)] if linked else [])]),
        *section("Inputs", [*table("Inputs", columns, inputs), Paragraph(prose(_DIGESTS), muted=True)]),
        *content_note(content, shown, "The names of the files that the system opened"),
        *section(
            "Scores",
            [
                Paragraph(prose("Every number comes from these objects. `oloproof store verify` checks their bytes.")),
                *table("Scores", [Column("Metric", "name"), Column("Objects")], scores),
            ],
        ),
    ]


def _digest(digest: str) -> Inline:
    return Span("digest", clip(digest))


def _usage(run: Run, step: str) -> Inline:
    used = run.usage.get(step)
    return muted(f" ({sentences.usage(used)})") if used and used.prompt_tokens else ""


def _chunks(digests: list[str]) -> Inline:
    more = [muted(f"and {len(digests) - _MOST_CHUNKS:,} more")] if len(digests) > _MOST_CHUNKS else []
    return Lines((*map(_digest, digests[:_MOST_CHUNKS]), *more))


def _identities(entry: RunEntry) -> list[tuple[str, Inline]]:
    run = entry.run
    return [
        ("Run", _digest(entry.stored.id)),
        *([("Later verdict", _digest(entry.gating.id))] if entry.gating else []),
        ("Plan", _digest(run.plan_digest)),
        ("Suite", _digest(run.fingerprints.suite)),
        ("System", _digest(run.system.digest)),
        ("Evaluators", _digest(run.fingerprints.evaluators)),
        ("Finished", f"{when(run.created_at)}, after {run.seconds:.1f} s"),
    ]
