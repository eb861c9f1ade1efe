"""Two texts, each with the words marked that the other lacks."""

from oloproof_reports.view.blocks import Inline, Span
from oloproof_reports.word_diff import word_diff


def marked_sides(before: str, after: str) -> tuple[Inline, Inline]:
    parts = word_diff(before, after)
    old, new = (
        tuple(text if change == "same" else Span(change, text) for change, text in parts if change in ("same", side))
        for side in ("removed", "added")
    )
    return old, new
