"""What the evidence shows, and what a policy makes of it."""

from typing import Literal

from oloproof_schema.base import Digest, Model
from oloproof_schema.reasons import VOIDING, Grade, State, grade_of


class Interval(Model):
    lower: float
    upper: float


class CaseCounts(Model):
    observed: int
    missing: int
    excluded: int


class Measurement(Model):
    metric: str
    scope: str | None = None
    estimate: float | None
    """Over the observed cases; None when there are none."""
    interval: Interval
    method: Literal["clopper_pearson", "betting", "design_effect", "melded", "seeds"]
    cases: CaseCounts
    failures: int | None = None
    """Observed cases that went the wrong way. None for a mean."""
    groups: int | None = None
    missing_causes: dict[str, int] = {}

    @property
    def approximate(self) -> bool:
        return self.method in ("design_effect", "seeds")


class Decision(Measurement):
    """One rule's outcome, with the measurement that it rests on. In a comparison, that is the difference."""

    rule_id: str
    description: str | None = None
    kind: Literal["interval", "observed_count", "superiority", "non_inferiority", "equivalence"] = "interval"
    min: float | None = None
    max: float | None = None
    max_failures: int | None = None
    state: State
    reasons: list[str]
    more_cases: int | None = None
    """About how many more cases like these would settle it."""
    settled_without_missing: bool = False
    """It would be decided if the missing cases had gone like the observed ones."""


class Trust(Model):
    """Whether a metric that rests on a transform or a judge may decide rules."""

    metric: str
    subject: Literal["transform", "evaluator"]
    state: Literal["declared", "verified", "refuted", "unchecked"]
    reason: str | None
    """The code with which its rules abstain, or None when they decide."""
    labels: int = 0
    agreement: float | None = None
    """The share of labels that say the meaning is kept, or that agree with the judge."""
    interval: Interval | None = None
    required: float | None = None
    bias: float | None = None
    label_sources: list[str] = []
    """Who or what made the labels."""


class LeakageStatus(Model):
    status: Literal["clean", "leaked", "unchecked"]
    required: bool = False
    leaked: int = 0
    training: list[str] = []
    checks: list[Digest] = []
    """The records that count."""
    changed: list[str] = []
    """The training files that changed after their check."""
    details: list[str] = []


class Verdict(Model):
    release_action: Literal["ALLOW", "WARN", "BLOCK"]
    exit_code: int
    reasons: list[str]
    """The codes of whatever did not pass."""
    details: list[str] = []
    """Sentences that name things, such as the file that changed."""
    confidence_level: float
    decisions: list[Decision]
    metrics: list[Measurement]
    """Each metric over the whole suite."""
    slices: list[Measurement] = []
    slices_left_out: int = 0
    """Slice values with too few cases, or beyond the largest hundred of their field."""
    standings: list[Trust] = []
    leakage: LeakageStatus
    policy_file: str = ""
    what_if: bool = False
    """It was reached under another policy than the run's, and is no part of the standing."""

    @property
    def voids(self) -> list[str]:
        """The reasons that withdrew every decision. A leak that only warns is not one."""
        return [r for r in self.reasons if r in VOIDING and (r != "leakage_found" or self.leakage.required)]

    @property
    def grade(self) -> Grade:
        return grade_of(self.exit_code, self.voids if self.exit_code else self.reasons)
