"""This module defines a recorded leakage check.

It holds ids, counts, options and digests, and nothing of the training data.
"""

from dataclasses import dataclass, field, replace
from typing import Any

from oloproof_schema.base import Digest, Model
from oloproof_schema.leakage.spec import LeakageSpec
from oloproof_schema.reasons import exit_code_of
from oloproof_schema.record import Record
from oloproof_schema.release.verdict import LeakageStatus


class Spot(Model):
    file: str
    row: int | None = None
    """The line or, in a file without lines, the position. A near duplicate of a whole row has none."""


class TrainingFile(Model):
    path: str
    """Of a file or a folder, from the project's folder."""
    digest: Digest
    rows: int
    leaked: list[str]
    """The ids of cases that this file holds or quotes exactly."""
    near: list[str]
    """The ids of cases with only a near duplicate in it."""
    media: Digest | None = None
    """Covers the images and other files that its rows name, when those were compared."""
    skipped_rows: int = 0
    """Rows that have none of the compared fields."""
    crowded: int = 0
    """Cases with a row within the tolerance, but no closer than chance would put one. They are not leaks."""
    spots: dict[str, Spot] = {}
    """Where each of the cases was first found."""


class LeakageCheck(Record):
    folder = "leakage"

    suite: Digest
    cases: int
    options: LeakageSpec
    files: list[TrainingFile]
    declared: bool = False
    """The options are those of the project's spec."""
    replaced: list[str] = []
    """Training files of earlier checks that the spec no longer names, and that are gone."""
    empty_cases: int = 0
    """Cases whose compared fields are all blank, so that they have nothing to leak."""
    short_cases: int = 0
    """Cases that were not found, and are too short to look for inside long documents."""
    identifiers: list[str] = []
    """Input fields that only count or name the rows, and were not compared."""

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

    @property
    def status(self) -> LeakageStatus:
        """What this check found, whatever others did."""
        telling = [file for file in self.files if file.leaked or file.near]
        return LeakageStatus(
            status="leaked" if telling else "clean",
            leaked=len(self.leaked) + len(self.near),
            training=sorted(file.path for file in telling or self.files),
        )


@dataclass(frozen=True)
class LeakageResult:
    check: LeakageCheck
    record_id: str | None = None
    with_earlier: LeakageStatus | None = None
    """Once it is recorded: what all the checks of the suite now come to."""
    clean_suite: str | None = None
    """The file that holds the suite without the leaked cases."""
    public_ids: dict[str, str] = field(default_factory=dict)
    words: dict[str, str] = field(default_factory=dict)
    """The training data's words that quote each case. Only a terminal shows them."""

    @property
    def public(self) -> "LeakageResult":
        files = [
            file.model_copy(
                update={key: [self.public_ids[i] for i in getattr(file, key)] for key in ("leaked", "near")}
                | {"spots": {self.public_ids[i]: spot for i, spot in file.spots.items()}}
            )
            for file in self.check.files
        ]
        return replace(self, check=self.check.model_copy(update={"files": files}), words={})

    @property
    def exit_code(self) -> int:
        return exit_code_of(["leakage_found"] if self.check.status.leaked else [])

    def to_json(self) -> dict[str, Any]:
        check = self.check
        return {
            "status": check.status.status,
            "exit_code": self.exit_code,
            "training_rows": check.training_rows,
            "leaked": check.leaked,
            "near": check.near,
            "record_id": self.record_id,
            **check.model_dump(
                mode="json", include={"cases", "empty_cases", "short_cases", "identifiers", "suite", "options", "files"}
            ),
        }
