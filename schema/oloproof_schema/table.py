"""This module defines per-case evidence: named columns, each stored as chunks of cells.

docs/evidence.md lists the columns.
"""

from oloproof_schema.base import Digest, Model

MISSING = "missing:"
EXCLUDED = "excluded:"

PUBLIC_ID = "public_id"
"""The column that stands for `id` in public, in a table with an id that is no plain code."""
FIRST_COPY = "first_copy"
"""The row of the first case with the same input and expected value, in a table that has such cases."""
CAUSE = "cause"
"""The kind and type of each call's error, without its text, in a table where some call failed."""

Score = int | float | str


class Table(Model):
    sizes: list[int]
    """How many cases each chunk holds, in every column."""
    columns: dict[str, list[Digest]]
    attachments: list[Digest] = []
    """Objects that cells refer to, such as images."""

    @property
    def cases(self) -> int:
        return sum(self.sizes)

    def objects(self) -> list[str]:
        return [*(digest for chunks in self.columns.values() for digest in chunks), *self.attachments]

    def public_objects(self) -> list[str]:
        """Those that hold ids and scores, and none of the cases' content."""
        public = (PUBLIC_ID if PUBLIC_ID in self.columns else "id", FIRST_COPY)
        return [
            digest
            for name, chunks in self.columns.items()
            if name in public or name.startswith(("score:", "facts:")) or is_cause_column(name)
            for digest in chunks
        ]


def is_excluded(score: Score) -> bool:
    return isinstance(score, str) and score.startswith(EXCLUDED)


def is_missing(score: Score) -> bool:
    return isinstance(score, str) and score.startswith(MISSING)


def is_cause_column(column: str) -> bool:
    return column == CAUSE or column.startswith((f"{CAUSE}@", f"{CAUSE}#"))


def score_column(metric: str) -> str:
    return f"score:{metric}"


def facts_column(metric: str, is_content: bool = False) -> str:
    """What a metric needs of each case beside its score. Targets and outputs are content; classes' numbers are not."""
    return f"{'values' if is_content else 'facts'}:{metric}"


def repeat_column(column: str, repeat: int) -> str:
    """The first output keeps the plain name. The plain score column holds the mean."""
    return f"{column}#{repeat}" if repeat > 1 or column.startswith("score:") else column


def note_column(metric: str) -> str:
    return f"note:{metric}"


def copy_column(column: str, copies: str | None) -> str:
    return f"{column}@{copies}" if copies else column
