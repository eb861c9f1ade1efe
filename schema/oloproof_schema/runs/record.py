"""This module defines a finished run, and later decisions about it."""

from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from oloproof_schema.base import Digest, Model
from oloproof_schema.comparison.record import Comparison
from oloproof_schema.privacy import FEWEST_SHARING, rare_value
from oloproof_schema.record import Evidence, Record, Stored
from oloproof_schema.release.verdict import Decision, Verdict
from oloproof_schema.runs.plan import Fingerprints
from oloproof_schema.scoring.plan import Metric
from oloproof_schema.table import Table


class SystemIdentity(Model):
    name: str
    version: str | None
    digest: Digest
    """Covers the plan's system fingerprint, the files that it is known to use, and `settings`."""
    files: dict[str, str] = {}
    """Those files' digests, in a run that has no footprint."""
    settings: Digest | None
    """The digest of the environment variables, other than secrets, that its spec names."""

    @property
    def label(self) -> str:
        return " ".join(part[:100] for part in (self.name, self.version) if part)


class Footprint(msgspec.Struct):
    """What a run's system rested on. It names files, so it is content."""

    files: dict[str, str]
    """The digests of the files that it is known to use."""
    watched: dict[str, str] = {}
    """The digests of the project's other files, and of data outside it that was opened."""
    listed: dict[str, list[str]] = {}
    """What was in each folder that it listed."""
    sought: list[str] = []
    """What it looked for and did not find."""
    variables: dict[str, str] = {}
    """The environment variables that named one of these files."""
    judges: str | None = None
    """The digest of the variables that its judges' specs name."""
    packages: dict[str, str] = {}
    evaluator_packages: dict[str, str] = {}
    """The versions of the distributions that were imported."""
    contents: str | None = None
    """A fingerprint of the system in which files count by their bytes, whatever their names."""
    substance: str | None = None
    """The same, without its `version` and the keys of `config` that its code never mentions."""


class Usage(Model):
    calls: int = 0
    reused: int = 0
    asked_again: int = 0
    """The further calls with which `--reuse` made sure of the system."""
    seconds: float = 0
    """Summed over calls, so concurrent calls all count."""
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{key: value + getattr(other, key) for key, value in self})


class ErrorGroup(Model):
    kind: str
    type: str
    count: int
    examples: list[str]
    """The first few case ids."""


class Confusion(Model):
    metric: str
    labels: list[str]
    counts: list[list[int]]
    """A row for each expected label; a column for each predicted label, and a last one for any other output."""

    @staticmethod
    def cell_of(expected: str | None, predicted: str | None, is_right: bool) -> tuple[str, str | None]:
        """A case's two labels. "1" for 1 is wrong, and must not land on the diagonal."""
        return str(expected), expected if is_right else None if predicted == expected else predicted

    @property
    def public(self) -> "Confusion":
        rows = enumerate(zip(self.labels, self.counts, strict=True), 1)
        labels = [label if sum(counts) >= FEWEST_SHARING else rare_value(n) for n, (label, counts) in rows]
        return self.model_copy(update={"labels": labels})


class Curve(Model):
    """A picture of a metric. No point of it rests on a single case's content."""

    metric: str
    kind: Literal["roc", "precision_recall", "reliability", "predicted_actual"]
    points: list[list[float]]
    """Each is x and y, and perhaps the ends of a band around y."""


class Run(Record):
    folder = "runs"

    description: str | None
    plan: Digest
    """The object that holds the RunPlan, in its public form."""
    whole_plan: Digest | None = None
    footprint: Digest | None = None
    """The object that holds the Footprint."""
    duplicates: int | None = None
    """How many cases repeat an earlier one. None when they were not counted."""
    trial: Digest | None = None
    """Runs share it when they put one system to one test."""
    attempts: int = 1
    unpassed_attempts: int = 0
    """The runs of this trial so far, and how many of the earlier ones did not pass."""
    plan_digest: Digest
    fingerprints: Fingerprints
    system: SystemIdentity
    evaluator_files: dict[str, str]
    evaluator_reads: dict[str, list[str]] | None = None
    """For each metric, which of `evaluator_files` its evaluator read. None when that was not recorded."""
    checkpoint: str | None = None
    """Set when it was made for a checkpoint of `seeds`, or as another run's baseline."""
    seconds: float
    usage: dict[str, Usage]
    """By step id."""
    table: Table
    metrics: list[Metric]
    errors: list[ErrorGroup]
    confusions: list[Confusion]
    unscored: list[ErrorGroup] = []
    """Cases that are missing though their call worked. `kind` is the cause, and `type` the metric."""
    curves: list[Curve] = []
    remarks: list[str] = []
    """What scoring noticed, for every verdict on this run."""
    baseline: Digest | None = None
    """The run of the baseline that its plan declared."""
    verdict: Verdict

    def footprint_in(self, evidence: Evidence) -> Footprint:
        if self.footprint is None:
            return Footprint(self.system.files)
        return msgspec.json.decode(evidence.read(self.footprint), type=Footprint)

    def objects(self) -> list[str]:
        return [self.plan, *filter(None, (self.whole_plan, self.footprint)), *self.table.objects()]

    def public_objects(self) -> list[str]:
        return [self.plan, *self.table.public_objects()]


class Gating(Record):
    """A verdict that `gate` reached later, after an edit or with new checks or labels. The newest counts."""

    folder = "gatings"

    run_id: Digest
    verdict: Verdict
    plan: Digest | None = None
    """The object that holds the project's RunPlan at that time."""

    def objects(self) -> list[str]:
        return [self.plan] if self.plan else []


@dataclass(frozen=True)
class Result:
    run: Stored[Run]
    verdict: Verdict
    comparison: Stored[Comparison] | None = None
    """With the baseline, if the plan has one."""

    @property
    def run_id(self) -> str:
        return self.run.id

    @property
    def release_action(self) -> Literal["ALLOW", "WARN", "BLOCK"]:
        return self.verdict.release_action

    @property
    def exit_code(self) -> int:
        return self.verdict.exit_code

    @property
    def decisions(self) -> list[Decision]:
        return self.verdict.decisions

    def __bool__(self) -> bool:
        return not self.exit_code

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "run_id": self.run_id,
            "baseline_run_id": self.run.record.baseline,
            **self.verdict.to_json(),
            **self.run.record.model_dump(
                mode="json", include={"plan_digest", "errors", "unscored", "usage", "attempts"}
            ),
        }

    @property
    def public(self) -> "Result":
        return Result(self.run, self.verdict.public, self.comparison)


class Unfinished(Record):
    """A run that could not start, or one whose journal stayed behind when its store was copied."""

    folder = "unfinished"
