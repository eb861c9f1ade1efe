"""A stored drift check."""

from typing import Literal

from oloproof_schema.base import Digest, Model
from oloproof_schema.evidence.record import Record
from oloproof_schema.evidence.run import Usage

Outcome = Literal["broken", "drifted", "unreachable", "changed", "no_baseline", "stable"]


class ProbeResult(Model):
    id: str
    description: str | None = None
    outcome: Outcome
    similarity: float | None
    violations: list[str]
    """The constraints that a fresh answer broke, in words that quote no answer."""
    errors: list[str]
    """Short causes such as `HTTP 503`, which quote no reply."""
    prompt_changed: bool = False
    movement: float | None = None
    """How far the answers moved, in standard deviations of the probe's own noise."""


class ProbeTexts(Model):
    """The content behind one ProbeResult."""

    prompt: str
    baseline_prompt: str | None
    baseline: list[str]
    fresh: list[str]
    raw: list[str]
    """The fresh answers as they came, with any thinking."""
    closest_pair: list[str] | None
    """The baseline answer and the fresh answer to show as a diff."""
    errors: list[str]


class DriftCheck(Record):
    folder = "drift"

    project: str
    description: str | None = None
    plan_digest: Digest
    outcome: Outcome
    exit_code: int
    p_value: float | None
    alpha: float
    similarity_method: str
    similarity_floor: float
    model: str | None
    """The name that the endpoint echoed."""
    baseline_model: str | None
    usage: Usage
    probes: list[ProbeResult]
    texts: Digest
    """The object that holds `{probe id: ProbeTexts}`."""

    def objects(self) -> list[str]:
        return [self.texts]

    def public_objects(self) -> list[str]:
        return []
