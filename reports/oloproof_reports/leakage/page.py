"""This module shows a recorded leakage check."""

from collections.abc import Sequence

from oloproof_reports import sentences
from oloproof_reports.leakage.summary import check_banner, file_tag, spot_name, training_table, uncompared_notes
from oloproof_reports.view.blocks import Badge, Column, Facts, Filter, Heading, Inline, Listing, Page, Row, Span, Table
from oloproof_reports.view.pieces import case_name, clip, code, section, short, some_ids
from oloproof_reports.view.records import leakage_badge, path_of, record_table
from oloproof_reports.view.selections import Selections
from oloproof_reports.view.tables import Room, listings, with_listings
from oloproof_schema.errors import counted
from oloproof_schema.leakage.record import LeakageCheck, Spot
from oloproof_schema.record import Stored

_MATCHES = {"exact": Badge("bad", "Exact copy"), "near": Badge("bad", "Near duplicate")}


def check_pages(stored: Stored[LeakageCheck], room: Room) -> list[Page]:
    check, options = stored.record, stored.record.options
    facts: list[tuple[str, Inline]] = [
        (
            "Fields",
            some_ids(options.fields[:50], len(options.fields))
            if options.fields
            else "Every input field" + " but identifiers" * bool(check.identifiers),
        ),
        (
            "Numbers",
            "Equal but for what saving loses"
            if options.round is None
            else f"Rounded to {counted(options.round, 'decimal')}",
        ),
        ("Suite", Span("digest", check.suite)),
    ]
    leaked = _leaked_cases(stored, room)
    blocks = [
        check_banner(check),
        *section("Training files", training_table(check, Selections(leaked))),
        *section("What was compared", [Facts(facts), *uncompared_notes(check)]),
        *(Heading(part.table.title) for part in leaked[:1]),
    ]
    subtitle = [counted(check.cases, "case"), sentences.when(check.created_at)]
    return with_listings(Page(path_of(stored), f"Leakage check {short(stored.id)}", subtitle, blocks), leaked)


def _leaked_cases(stored: Stored[LeakageCheck], room: Room) -> list[Listing]:
    groups = [
        (match, file, file.leaked if match == "exact" else file.near)
        for match in _MATCHES
        for file in stored.record.files
    ]
    rows: list[Row] = []
    for match, file, ids in groups:
        for case in ids[: room.rows - len(rows)]:
            spot = spot_name(file.spots.get(case) or Spot(file=file.path))
            rows.append(Row((case_name(case), _MATCHES[match], code(spot)), f"{match} {file_tag(file)}"))
    whole = Table("Leaked cases", [Column("Case", "name"), Column("Match", "short"), Column("Training file")], rows)
    filters = [
        Filter("Match", [(match, badge.word) for match, badge in _MATCHES.items()]),
        Filter("File", [(file_tag(file), file.path) for file in stored.record.files]),
    ]
    return listings(path_of(stored), whole, sum(len(ids) for *_, ids in groups), room, filters) if rows else []


def leakage_table(checks: Sequence[Stored[LeakageCheck]]) -> Table:
    entries = [
        (s, leakage_badge(s.record.status), (code(short(s.record.suite)), clip(sentences.leakage(s.record.status))))
        for s in checks
    ]
    return record_table("Leakage checks", [Column("Suite", "short"), Column("Finding")], entries)
