"""A finished run, and later decisions about it."""

from oloproof_schema.base import Digest, Model
from oloproof_schema.evidence.record import Record
from oloproof_schema.evidence.table import Table
from oloproof_schema.evidence.verdict import Verdict
from oloproof_schema.plans.run import Fingerprints, Metric


class SystemIdentity(Model):
    name: str
    version: str | None
    digest: Digest
    """Covers the plan's system fingerprint and both fields below."""
    files: dict[str, str]
    """The digests of the project files that it imported or opened."""
    settings: Digest | None
    """The digest of the environment variables, other than secrets, that its spec names."""


class Usage(Model):
    calls: int = 0
    reused: int = 0
    seconds: float = 0
    """Summed over calls, so concurrent calls all count."""
    prompt_tokens: int = 0
    completion_tokens: int = 0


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

    project: str
    description: str | None
    plan: Digest
    """The object that holds the RunPlan."""
    plan_digest: Digest
    fingerprints: Fingerprints
    system: SystemIdentity
    evaluator_files: dict[str, str]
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
    """A verdict that `gate` reached later, under another policy or with new checks or labels. The newest counts."""

    folder = "gatings"

    run_id: Digest
    verdict: Verdict
