"""A finished run, and later decisions about it."""

from dataclasses import dataclass
from typing import Any, Literal

from oloproof_schema.base import Digest, Model
from oloproof_schema.record import Record, Stored
from oloproof_schema.release.verdict import Decision, Verdict
from oloproof_schema.runs.plan import Fingerprints
from oloproof_schema.scoring.plan import Metric
from oloproof_schema.table import Table


class SystemIdentity(Model):
    name: str
    version: str | None
    digest: Digest
    """Covers the plan's system fingerprint and both fields below."""
    files: dict[str, str]
    """The digests of the project files that it imported or opened."""
    settings: Digest | None
    """The digest of the environment variables, other than secrets, that its spec names."""

    @property
    def label(self) -> str:
        return " ".join(part[:100] for part in (self.name, self.version) if part)


class Usage(Model):
    calls: int = 0
    reused: int = 0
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


class Run(Record):
    folder = "runs"

    description: str | None
    plan: Digest
    """The object that holds the RunPlan."""
    plan_digest: Digest
    fingerprints: Fingerprints
    system: SystemIdentity
    evaluator_files: dict[str, str]
    evaluator_reads: dict[str, list[str]] | None = None
    """For each metric, which of `evaluator_files` its evaluator read. None when that was not recorded."""
    checkpoint: str | None = None
    """Set when `seeds` made this run for one of its checkpoints."""
    seconds: float
    usage: dict[str, Usage]
    """By step id."""
    table: Table
    metrics: list[Metric]
    errors: list[ErrorGroup]
    confusions: list[Confusion]
    verdict: Verdict

    def objects(self) -> list[str]:
        return [self.plan, *self.table.objects()]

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

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "run_id": self.run_id,
            **self.verdict.plain(),
            **self.run.record.model_dump(mode="json", include={"plan_digest", "errors", "usage"}),
        }


class Unfinished(Record):
    """A run that could not start, or one whose journal stayed behind when its store was copied."""

    folder = "unfinished"
