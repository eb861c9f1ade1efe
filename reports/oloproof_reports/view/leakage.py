"""A recorded leakage check."""

from collections.abc import Sequence

from oloproof_reports import sentences
from oloproof_reports.view.blocks import Badge, Banner, Block, Column, Facts, Filter, Inline, Listing, Row, Span, Table
from oloproof_reports.view.tables import Room, listings, table
from oloproof_reports.view.words import clip, code, path_of, prose, section, short, some_ids
from oloproof_schema.evidence.leakage import LeakageCheck, TrainingFile
from oloproof_schema.evidence.record import Stored
from oloproof_schema.evidence.verdict import LeakageStatus
from oloproof_schema.wording import counted

_MATCHES = {"exact": Badge("bad", "Exact copy"), "near": Badge("bad", "Near duplicate")}


def status_of(findings: Sequence[tuple[Stored[LeakageCheck], TrainingFile]]) -> LeakageStatus:
    """It names the files and checks that found a leak, or all of them if none did."""
    telling = [(check, file) for check, file in findings if file.leaked or file.near] or findings
    leaked = len({case for _, file in telling for case in (*file.leaked, *file.near)})
    return LeakageStatus(
        status="leaked" if leaked else "clean",
        leaked=leaked,
        training=sorted({file.path for _, file in telling}),
        checks=list(dict.fromkeys(check.id for check, _ in reversed(telling))),
    )


def check_status(stored: Stored[LeakageCheck]) -> LeakageStatus:
    return status_of([(stored, file) for file in stored.record.files])


def leakage_banner(status: LeakageStatus) -> Banner:
    lead = clip(sentences.leakage(status), 500)
    if status.status == "leaked":
        steps = [prose(sentences.next_steps(["leakage_found"]) or "")]
        return Banner("bad", "Leakage found", lead, [sentences.why(["leakage_found"])], steps)
    return Banner("good", "No leakage found", lead) if status.status == "clean" else Banner("neutral", "", lead)


def check_blocks(stored: Stored[LeakageCheck]) -> list[Block]:
    check, options = stored.record, stored.record.options
    rows: list[tuple[Inline, ...]] = [
        (
            code(file.path),
            f"{file.rows:,}",
            f"{len(file.leaked):,}",
            f"{len(file.near):,}" if options.near else "not sought",
            Span("digest", short(file.digest)),
        )
        for file in check.files
    ]
    counts = [Column(label, "number") for label in ("Rows", "Exact copies", "Near duplicates")]
    skipped = sum(file.skipped_rows for file in check.files)
    facts: list[tuple[str, Inline]] = [
        ("Fields", some_ids(options.fields[:50], len(options.fields)) if options.fields else "Every input field"),
        ("Numbers", "Exact" if options.round is None else f"Rounded to {counted(options.round, 'decimal')}"),
        *([("Blank cases", f"{check.empty_cases:,}, which had nothing to compare")] if check.empty_cases else []),
        *([("Skipped rows", f"{skipped:,}, which had none of the fields")] if skipped else []),
        ("Suite", Span("digest", check.suite)),
    ]
    return [
        leakage_banner(check_status(stored)),
        *section("Training files", table("Training files", [Column("File", "name"), *counts, Column("Digest")], rows)),
        *section("What was compared", [Facts(facts)]),
    ]


def leaked_cases(stored: Stored[LeakageCheck], room: Room) -> list[Listing]:
    groups = [
        (match, file.path, file.leaked if match == "exact" else file.near)
        for match in _MATCHES
        for file in stored.record.files
    ]
    rows: list[Row] = []
    for match, path, ids in groups:
        rows += [Row((clip(case), _MATCHES[match], code(path)), match) for case in ids[: room.rows - len(rows)]]
    whole = Table("Leaked cases", [Column("Case", "name"), Column("Match", "short"), Column("Training file")], rows)
    filters = [Filter("Match", [(match, badge.word) for match, badge in _MATCHES.items()])]
    return listings(path_of(stored), whole, sum(len(ids) for *_, ids in groups), room, filters) if rows else []
