"""This module defines what the evidence shows, and what a policy makes of it."""

from typing import Any, Literal

from pydantic import Field

from oloproof_schema.base import Digest, Model
from oloproof_schema.privacy import FEWEST_SHARING, rare_value
from oloproof_schema.reasons import VOIDING, Grade, State, grade_of
from oloproof_schema.slices import Condition

Method = Literal["clopper_pearson", "betting", "design_effect", "melded", "seeds", "weighted_draws", "order_statistics"]


class Interval(Model):
    lower: float
    upper: float


class CaseCounts(Model):
    observed: int
    missing: int
    excluded: int

    @property
    def support(self) -> int:
        return self.observed + self.missing


class Measurement(Model):
    metric: str
    scope: str | None = None
    estimate: float | None
    """Over the observed cases; None when there are none."""
    interval: Interval
    method: Method
    cases: CaseCounts
    failures: int | None = None
    """Observed cases that went the wrong way. None for a mean."""
    groups: int | None = None
    missing_causes: dict[str, int] = {}
    is_too_small: bool = False
    """Of a gap's slice: it has too few cases to take part in the estimate."""

    @property
    def approximate(self) -> bool:
        return self.method in ("design_effect", "seeds", "weighted_draws")


class Decision(Measurement):
    """One rule's outcome, with the measurement that it rests on. In a comparison, that is the difference."""

    rule_id: str
    description: str | None = None
    kind: Literal["interval", "observed_count", "gap", "superiority", "non_inferiority", "equivalence"] = "interval"
    min: float | None = None
    max: float | None = None
    max_failures: int | None = None
    severity: Literal["block", "warn"] = "block"
    opponent: Digest | None = None
    """The run that a comparison rule was decided against."""
    by: str | None = None
    slices: list[Measurement] = []
    """For a gap, its field and the slices' own measurements, the least supported first."""
    state: State
    reasons: list[str]
    more_cases: int | None = None
    """About how many more cases like these would settle it."""
    settled_without_missing: bool = False
    """It would be decided if the missing cases had gone like the observed ones."""
    doubts: list[str] = []
    """The reasons why a PASS would not hold, which the interval alone does not show."""
    more_labels: int | None = None
    """About how many more labels like these would answer the doubt about a judge."""

    @property
    def compares(self) -> bool:
        return self.kind not in ("interval", "observed_count", "gap")

    @property
    def is_difference(self) -> bool:
        return self.compares or self.kind == "gap"


class Overturns(Model):
    """How labels corrected an evaluator. A score on a scale counts as part pass and part fail."""

    passes: float
    passes_overturned: float
    fails: float
    fails_overturned: float
    passes_in_run: int
    """How many of the passes are outputs of this very run."""


class Trust(Model):
    """Whether a metric that rests on a transform or a judge may decide rules."""

    metric: str
    subject: Literal["transform", "evaluator"]
    state: Literal["declared", "asserted", "verified", "refuted", "unchecked"]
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
    overturns: Overturns | None = None
    asserted_by: str | None = None


class LeakageStatus(Model):
    status: Literal["clean", "leaked", "left_out", "unchecked"]
    """`left_out` is a leak within the policy's `max_leaked_share`."""
    required: bool = False
    leaked: int = 0
    training: list[str] = []
    checks: list[Digest] = []
    """The records that count."""
    changed: list[str] = []
    """The training files that changed after their check."""
    details: list[str] = []
    left_out: Digest | None = None
    """Covers the ids of the cases that were left out."""
    ids: frozenset[str] = Field(default=frozenset(), exclude=True)
    """Those ids, in their public form."""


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
    """Each metric over the whole suite, but for leaked cases that were left out."""
    with_leaked: list[Measurement] = []
    """Each metric with those cases."""
    slices: list[Measurement] = []
    slices_left_out: int = 0
    """Slice values with too few cases, or beyond the largest hundred of their field."""
    standings: list[Trust] = []
    leakage: LeakageStatus
    policy_file: str = ""
    what_if: bool = False
    """It was reached under another policy than the run's, and is no part of the standing."""
    public_details: dict[str, str] = Field(default={}, exclude=True)
    """What stands for each private sentence of `details`."""

    @property
    def public(self) -> "Verdict":
        """As it is stored and summarised."""
        numbers: dict[str, int] = {}

        def shown(each: Measurement) -> Measurement:
            condition = Condition.of(each.scope or "")
            if not condition or condition.orders or sum(dict(each.cases).values()) >= FEWEST_SHARING:
                return each
            rare = rare_value(numbers.setdefault(each.scope or "", len(numbers) + 1))
            return each.model_copy(update={"scope": f"{condition.path}={rare}"})

        slices = list(map(shown, self.slices))
        decisions = [each.model_copy(update={"slices": list(map(shown, each.slices))}) for each in self.decisions]
        details = [self.public_details.get(detail, detail) for detail in self.details]
        return self.model_copy(
            update={"slices": slices, "decisions": decisions, "details": details, "public_details": {}}
        )

    def to_json(self) -> dict[str, Any]:
        return self.plain() | {"metrics": {each.metric: each.plain() for each in self.metrics}}

    @property
    def voids(self) -> list[str]:
        """The reasons that withdrew every decision. A leak that only warns is not one."""
        voids = [r for r in self.reasons if r in VOIDING or not self.decisions]
        return [reason for reason in voids if reason != "leakage_found" or self.leakage.required]

    @property
    def grade(self) -> Grade:
        return grade_of(self.exit_code, self.voids if self.exit_code else self.reasons)
