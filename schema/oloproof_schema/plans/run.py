"""The plan of `run`. Each step reads columns of one table of cases and adds others."""

from typing import Annotated, Literal, TypeVar

from pydantic import Field

from oloproof_schema.base import Digest, Model
from oloproof_schema.plans.base import Plan, Step
from oloproof_schema.plans.leakage import LeakageStep
from oloproof_schema.plans.suite import SuiteStep
from oloproof_schema.specs.evaluators import EvaluatorSpec
from oloproof_schema.specs.policy import PolicySpec
from oloproof_schema.specs.system import SystemSpec

S = TypeVar("S", bound=Step)


class Copies(Model):
    """One perturbed copy of every case: a transform at one size."""

    name: str
    """The suffix of its columns, as in `input@noise`."""
    transform: str
    field: str | None
    size: float | None = None
    """Set when the transform lists several sizes, which together make a curve."""


class Metric(Model):
    name: str
    evaluator: str
    description: str | None = None
    kind: Literal["rate", "mean"] = "rate"
    low: float = 0
    high: float = 1
    lower_is_better: bool = False
    copies: Copies | None = None
    """The copies that a metamorphic relation compares with their originals."""
    curve: str | None = None
    """The name shared by one relation's metrics at several sizes."""


class Outlook(Model):
    """The counts that would decide a rule, if no case is missing. A span is inclusive, or None when out of reach."""

    rule_id: str
    cases: int
    passes: list[int] | None
    undecided: list[int] | None
    fails: list[int] | None


class CallStep(Step):
    kind: Literal["call"] = "call"
    system: SystemSpec
    concurrency: int
    copies: str | None = None
    """The name of the copies to call it on, in place of the cases themselves."""


class ScoreStep(Step):
    kind: Literal["score"] = "score"
    evaluator: EvaluatorSpec
    metric: Metric
    concurrency: int


class DecideStep(Step):
    kind: Literal["decide"] = "decide"
    policy: PolicySpec
    slices: list[str]
    min_slice_support: int
    outlooks: list[Outlook]


class Fingerprints(Model):
    """What changes results. Thresholds, descriptions and concurrency are in none of them."""

    suite: Digest
    system: Digest
    evaluators: Digest


RunStep = Annotated[SuiteStep | LeakageStep | CallStep | ScoreStep | DecideStep, Field(discriminator="kind")]


class RunPlan(Plan):
    kind: Literal["run"] = "run"
    fingerprints: Fingerprints
    steps: list[RunStep]

    def steps_of(self, step_type: type[S]) -> list[S]:
        return [step for step in self.steps if isinstance(step, step_type)]

    @property
    def suite(self) -> SuiteStep:
        return self.steps_of(SuiteStep)[0]

    @property
    def system(self) -> SystemSpec:
        return self.steps_of(CallStep)[0].system

    @property
    def decide(self) -> DecideStep:
        return self.steps_of(DecideStep)[0]

    @property
    def metrics(self) -> list[Metric]:
        return [step.metric for step in self.steps_of(ScoreStep)]
