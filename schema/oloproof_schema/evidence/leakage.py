"""A recorded leakage check. It holds ids, counts, options and digests, and nothing of the training data."""

from oloproof_schema.base import Digest, Model
from oloproof_schema.evidence.record import Record
from oloproof_schema.specs.leakage import LeakageSpec


class TrainingFile(Model):
    path: str
    """Of a file or a folder, from the project's folder."""
    digest: Digest
    rows: int
    leaked: list[str]
    """The ids of cases with an exact copy in this file."""
    near: list[str]
    """The ids of cases with only a near duplicate in it."""
    media: Digest | None = None
    """Covers the images and other files that its rows name, when those were compared."""
    skipped_rows: int = 0
    """Rows that have none of the compared fields."""
    crowded: int = 0
    """Cases with a row within the tolerance, but no closer than chance would put one. They are not leaks."""


class LeakageCheck(Record):
    folder = "leakage"

    suite: Digest
    cases: int
    options: LeakageSpec
    files: list[TrainingFile]
    declared: bool = False
    """The options are those of the project's spec."""
    empty_cases: int = 0
    """Cases whose compared fields are all blank, so that they have nothing to leak."""

    @property
    def leaked(self) -> list[str]:
        return list(dict.fromkeys(case_id for file in self.files for case_id in file.leaked))

    @property
    def near(self) -> list[str]:
        """Without the cases that have an exact copy in another file."""
        exact = set(self.leaked)
        return list(dict.fromkeys(case_id for file in self.files for case_id in file.near if case_id not in exact))

    @property
    def training_rows(self) -> int:
        return sum(file.rows for file in self.files)
