"""This module defines `release.yaml`: what the evidence must show."""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag

from oloproof_schema.base import Choice, Count, Model, Name, OneOrList, Positive, Share, SpecVersion, Text
from oloproof_schema.slices import Condition, Slicing

Unpassed = Literal["FAIL", "INSUFFICIENT_EVIDENCE", "MANUAL_REVIEW"]
UNPASSED: tuple[Unpassed, ...] = ("FAIL", "INSUFFICIENT_EVIDENCE", "MANUAL_REVIEW")


class Rule(Model):
    id: Name = Field(description="The rule's name in reports.")
    metric: Text = Field(description="The `criterion` of an evaluator.")
    scope: OneOrList[Text, Annotated[list[Text], Field(min_length=1)]] | None = Field(
        default=None,
        description="Only the cases that meet a condition, or all of a list: `metadata.region=north`, `input.age>=65`.",
    )
    description: str | None = Field(default=None, description="Markdown shown beside the rule in reports.")
    severity: Literal["block", "warn"] = Field(default="block", description="With `warn`, this rule only warns.")

    @property
    def conditions(self) -> list[Condition]:
        return list(filter(None, map(Condition.of, [self.scope] if isinstance(self.scope, str) else self.scope or ())))

    @property
    def scope_name(self) -> str | None:
        return " and ".join(self.scope) if isinstance(self.scope, list) else self.scope


class IntervalRule(Rule, Choice):
    """The metric's whole interval must be on the right side of a threshold."""

    one_of = ("min", "max")

    kind: Literal["interval"] = Field(default="interval", description="The kind of rule.")
    min: float | None = Field(default=None, description="The least that the lower bound may be.")
    max: float | None = Field(default=None, description="The most that the upper bound may be.")


class CountRule(Rule):
    """A limit on failures among these very cases, with no claim about others."""

    kind: Literal["observed_count"] = Field(description="The kind of rule.")
    max_failures: Count = Field(description="How many cases may fail.")


class GapRule(Rule):
    """A limit on the metric's best slice minus its worst."""

    kind: Literal["gap"] = Field(description="The kind of rule.")
    by: Slicing = Field(description="The case field whose values, or ranges, are the slices.")
    max: float = Field(gt=0, description="The most that the upper bound of the gap may be.")


class SuperiorityRule(Rule):
    """The candidate must be better than the baseline."""

    kind: Literal["superiority"] = Field(description="The kind of rule.")
    margin: float = Field(default=0, ge=0, description="By how much it must be better.")


class MarginRule(Rule):
    """The candidate must be no worse than the baseline, or equivalent to it, within a margin."""

    kind: Literal["non_inferiority", "equivalence"] = Field(description="The kind of rule.")
    margin: float = Field(gt=0, description="The largest difference that does not matter; 0.02 is two points.")


def _kind_of(rule: Any) -> Any:
    return rule.get("kind", "interval") if isinstance(rule, dict) else getattr(rule, "kind", "interval")


RuleSpec = Annotated[
    Annotated[IntervalRule, Tag("interval")]
    | Annotated[CountRule, Tag("observed_count")]
    | Annotated[GapRule, Tag("gap")]
    | Annotated[SuperiorityRule, Tag("superiority")]
    | Annotated[MarginRule, Tag("non_inferiority")]
    | Annotated[MarginRule, Tag("equivalence")],
    Discriminator(_kind_of),
]


class PolicySpec(Model):
    """The rules that a release must meet."""

    version: SpecVersion = Field(default=1, description="The version of this file's format.")
    confidence_level: float = Field(default=0.95, ge=0.5, le=0.999999, description="The confidence of every interval.")
    block_on: list[Unpassed] | None = Field(
        default=None, description="The states that block. Default: every state but PASS that is not in `warn_on`."
    )
    warn_on: list[Unpassed] = Field(default=[], description="The states that only warn.")
    allow_approximate_methods: bool = Field(
        default=False,
        description="Let approximate intervals (groups, seeds, and metrics such as ROC-AUC) decide rules.",
    )
    min_clusters: Positive = Field(default=20, description="The fewest groups from which a grouped suite decides.")
    require_validated_evaluators: bool = Field(
        default=True, description="A judge decides nothing until labels show that it can be trusted."
    )
    minimum_evaluator_agreement: Share = Field(
        default=0.70, description="The least that the lower bound of a judge's agreement with labels may be."
    )
    maximum_evaluator_bias: Share = Field(
        default=0.35, description="The most that a judge's pass rate may differ from the labels' pass rate."
    )
    leakage: Literal["required", "optional"] = Field(
        default="optional", description="`required` blocks until a clean leakage check of this suite is recorded."
    )
    max_leaked_share: Share = Field(
        default=0, description="Up to this share of the cases may leak. They leave every interval, and the rest decide."
    )
    rules: list[RuleSpec] = Field(min_length=1, description="What the evidence must show.")

    @property
    def blocking_states(self) -> list[Unpassed]:
        return [state for state in UNPASSED if state not in self.warn_on] if self.block_on is None else self.block_on

    @property
    def gate_rules(self) -> list[IntervalRule | CountRule | GapRule]:
        return [rule for rule in self.rules if isinstance(rule, IntervalRule | CountRule | GapRule)]

    @property
    def comparison_rules(self) -> list[SuperiorityRule | MarginRule]:
        return [rule for rule in self.rules if isinstance(rule, SuperiorityRule | MarginRule)]
