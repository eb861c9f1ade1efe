"""The plan of `run`. Each step reads columns of one table of cases and adds others."""

from typing import Annotated, Literal, TypeVar

from pydantic import Field

from oloproof_schema.base import Digest, Model
from oloproof_schema.canonical import fingerprint
from oloproof_schema.plans.base import Plan, Step
from oloproof_schema.plans.leakage import LeakageStep
from oloproof_schema.plans.suite import SuiteStep
from oloproof_schema.specs.evaluators import EvaluatorSpec
from oloproof_schema.specs.leakage import LeakageSpec
from oloproof_schema.specs.policy import PolicySpec
from oloproof_schema.specs.system import SystemSpec
from oloproof_schema.specs.transforms import PerturbationSpec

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


class TransformStep(Step):
    kind: Literal["transform"] = "transform"
    copies: Copies
    perturb: PerturbationSpec
    """At the size of these copies."""
    description: str | None = None
    integers: list[str] = []
    """The perturbed paths that hold an integer in every case."""
    labels: str | None = None
    """The label file, which need not exist yet. None for a declared perturbation."""
    minimum_validity: float | None = None

    @property
    def settings(self) -> Digest:
        """What makes the copies, and so what a label is tied to."""
        perturb = self.perturb.model_dump(mode="json", exclude_defaults=True)
        return fingerprint("transform", [self.copies.field, perturb])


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
    labels: str | None = None
    """The label file of an evaluator that must be validated. It need not exist yet."""
    rubric: str | None = None
    """A judge's rubric, whether it was written in the spec or in a file."""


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


RunStep = Annotated[
    SuiteStep | LeakageStep | TransformStep | CallStep | ScoreStep | DecideStep, Field(discriminator="kind")
]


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
    def transforms(self) -> dict[str, TransformStep]:
        """By the name of their copies."""
        return {step.copies.name: step for step in self.steps_of(TransformStep)}

    @property
    def leakage(self) -> LeakageSpec | None:
        return next((step.check for step in self.steps_of(LeakageStep)), None)

    @property
    def decide(self) -> DecideStep:
        return self.steps_of(DecideStep)[0]

    @property
    def metrics(self) -> list[Metric]:
        return [step.metric for step in self.steps_of(ScoreStep)]
