"""These are the links and badges by which any page refers to a record."""

from collections.abc import Sequence

from oloproof_reports import sentences
from oloproof_reports.sentences import when
from oloproof_reports.view.blocks import Badge, Column, Inline, Link, Row, Table, Tone
from oloproof_reports.view.pieces import code, short
from oloproof_schema.reasons import Grade
from oloproof_schema.record import Record, Stored
from oloproof_schema.release.verdict import LeakageStatus, Verdict

TONES: dict[str, Tone] = {"PASS": "good", "FAIL": "bad", "INSUFFICIENT_EVIDENCE": "unsure", "MANUAL_REVIEW": "review"}
GRADE_TONES: dict[Grade, Tone] = {
    "refuted": "bad",
    "review": "review",
    "undecided": "unsure",
    "warned": "unsure",
    "clear": "good",
}
_SECTIONS = {"recipes": "seeds"}


def stamp_of(stored: Stored[Record]) -> tuple[str, str]:
    return stored.id, stored.record.created_at


def path_of(stored: Stored[Record], page: str = "index") -> str:
    folder = stored.record.folder
    return f"{_SECTIONS.get(folder, folder)}/{short(stored.id)}/{page}"


def link_to(stored: Stored[Record]) -> Link:
    return Link(code(short(stored.id)), path_of(stored))


def run_link(run_id: str) -> Link:
    return Link(code(short(run_id)), f"runs/{short(run_id)}/index")


def state_badge(state: str) -> Badge:
    return Badge(TONES[state], sentences.STATES[state])


def verdict_badge(verdict: Verdict) -> Badge:
    return Badge(GRADE_TONES[verdict.grade], verdict.release_action)


def leakage_badge(leakage: LeakageStatus) -> Badge:
    tones: dict[str, Tone] = {"clean": "good", "leaked": "bad", "left_out": "neutral"}
    return Badge(
        tones.get(leakage.status, "unsure" if leakage.required else "neutral"), leakage.status.upper().replace("_", " ")
    )


def record_table(
    title: str,
    columns: Sequence[Column],
    entries: Sequence[tuple[Stored[Record], Badge, tuple[Inline, ...]]],
) -> Table:
    """Newest first. Each row starts with a link, the result and the time, and its tag is the result."""
    rows = [
        Row((link_to(stored), badge, when(stored.record.created_at), *cells), badge.word.replace(" ", "-"))
        for stored, badge, cells in reversed(entries)
    ]
    return Table(
        title,
        [Column("Id", "short"), Column("Result", "short"), Column("Time", "short"), *columns],
        rows,
    )
