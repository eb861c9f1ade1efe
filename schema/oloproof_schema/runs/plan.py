"""This module defines the plan of `run`. Each step reads columns of one table of cases and adds others."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Annotated, Any, Literal

from pydantic import Field

from oloproof_schema.base import Digest, Model
from oloproof_schema.canonical import decode
from oloproof_schema.comparison.plan import ChallengeStep
from oloproof_schema.fields import pluck
from oloproof_schema.leakage.plan import LeakageStep
from oloproof_schema.leakage.spec import LeakageSpec
from oloproof_schema.metamorphic.plan import RelationStep, TransformStep
from oloproof_schema.plan import Plan, Step
from oloproof_schema.privacy import hidden
from oloproof_schema.record import Evidence
from oloproof_schema.release.decide import DecideStep
from oloproof_schema.runs.suite import SuiteStep
from oloproof_schema.scoring.plan import Metric, ScoreStep
from oloproof_schema.systems.spec import SystemSpec
from oloproof_schema.table import copy_column, repeat_column


class CallStep(Step):
    kind: Literal["call"] = "call"
    system: SystemSpec
    concurrency: int
    copies: str | None = None
    """The name of the copies to call it on, in place of the cases themselves."""
    repeat: int = 1
    metered: bool = False
    """Each call's seconds and tokens are kept."""
    files: list[str] = []
    """The plan's inputs that the system is made of."""

    def column(self, name: str) -> str:
        return repeat_column(copy_column(name, self.copies), self.repeat)


BASELINE = "baseline"


class BaselineStep(Step):
    """Finds or makes the run that this one is held against."""

    kind: Literal["baseline"] = "baseline"
    reference: str | None = None
    plan: "RunPlan | None" = None


class StoredStep(Step):
    """Takes a run from the store, for the plans that make no calls of their own."""

    kind: Literal["stored"] = "stored"
    reference: str
    foreign: bool = False
    """An id may name a run of another project."""


def stored_step(name: str, reference: str, foreign: bool = False) -> StoredStep:
    return StoredStep(id=name, summary=f"take the run {reference}", reference=reference, foreign=foreign)


class Fingerprints(Model):
    """What changes results. Thresholds, descriptions, time-outs and concurrency are in none of them."""

    suite: Digest
    system: Digest
    evaluators: Digest


_PRIVATE_KEYS = (
    *("system.config", "system.http.headers", "system.chat.prompt", "system.chat.system_prompt"),
    *("system.chat.extra_body", "system.chat.headers", "evaluator.extra_body", "evaluator.headers"),
    *("evaluator.value", "evaluator.pattern", "evaluator.schema", "evaluator.rubric_text", "rubric"),
    *("classes", "system.http.url", "system.chat.base_url", "system.chat.query", "evaluator.query"),
)

RunStep = Annotated[
    SuiteStep
    | LeakageStep
    | TransformStep
    | CallStep
    | ScoreStep
    | RelationStep
    | BaselineStep
    | DecideStep
    | ChallengeStep,
    Field(discriminator="kind"),
]


class RunPlan(Plan):
    kind: Literal["run"] = "run"
    fingerprints: Fingerprints
    steps: list[RunStep]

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
    def baseline(self) -> BaselineStep | None:
        return next(iter(self.steps_of(BaselineStep)), None)

    @property
    def decide(self) -> DecideStep:
        return self.steps_of(DecideStep)[0]

    @property
    def metrics(self) -> list[Metric]:
        return [step.metric for step in self.steps_of(ScoreStep)]

    @cached_property
    def evaluators(self) -> dict[str, Any]:
        return evaluator_essences(self.public.steps)

    @cached_property
    def public(self) -> "RunPlan":
        """What is stored for anyone to read: without prompts, settings and the like, or the files that they name."""
        plan = self.plain()
        plan["inputs"] = [item for item in plan["inputs"] if item["kind"] != "named"]
        for *parents, key in (path.split(".") for path in _PRIVATE_KEYS):
            for step in plan["steps"]:
                if isinstance(holder := pluck(step, ".".join(parents)), dict) and key in holder:
                    holder[key] = hidden(holder[key])
        for step, whole in zip(plan["steps"], self.steps, strict=True):
            step.pop("dtypes", None)
            if isinstance(whole, BaselineStep) and whole.plan:
                step["plan"] = whole.plan.public.plain()
        return RunPlan.model_validate(plan)


def evaluator_essences(steps: Sequence[Step]) -> dict[str, Any]:
    """For each metric, all that a plan says of how it is scored."""
    copies = {step.copies.name: step.settings for step in steps if isinstance(step, TransformStep)}
    return {
        step.metric.name: [step.essence(), step.rubric, step.metric.copies and copies[step.metric.copies.name]]
        for step in steps
        if isinstance(step, ScoreStep)
    }


def read_plan(evidence: Evidence, digest: str) -> RunPlan:
    return _parsed(evidence.read(digest))


@lru_cache(maxsize=8)
def _parsed(data: bytes) -> RunPlan:
    """Run after run has the same plan."""
    return RunPlan.model_validate(decode(data))
