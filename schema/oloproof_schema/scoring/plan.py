"""A score step gives one metric, by one evaluator."""

from typing import Any, Literal

from oloproof_schema.base import Model
from oloproof_schema.plan import Step
from oloproof_schema.scoring.spec import EvaluatorSpec
from oloproof_schema.table import Score


class Copies(Model):
    """One perturbed copy of every case: a transform at one size."""

    name: str
    """The suffix of its columns, as in `input@noise`."""
    transform: str
    field: str | None
    size: float | None = None
    """Set when the transform lists several sizes, which together make a curve."""


UNBOUNDED = 1e150
"""Stands for infinity, which JSON lacks. Sums and squares of it stay finite."""
SMALLEST_PROBABILITY = 2.0**-52
"""Where log loss clips."""


class Metric(Model):
    name: str
    evaluator: str
    description: str | None = None
    kind: Literal["rate", "mean", "weighted", "quantile"] = "rate"
    statistic: str | None = None
    """Which function of weighted cases it is."""
    setting: str | float | None = None
    """Its `average`, `bins` or `quantile`."""
    repeats: int = 1
    """A case's score is the mean of this many."""
    scores_cases_by: Literal["itself", "correctness", "loss", "nothing"] = "itself"
    low: float = 0
    high: float = 1
    lower_is_better: bool = False
    direction_declared: bool = False
    counts_failed_calls: bool = False
    """A failed call gets the worst score, and is not missing."""
    copies: Copies | None = None
    """The copies that a metamorphic relation compares with their originals."""
    curve: str | None = None
    """The name shared by one relation's metrics at several sizes."""

    @property
    def passes_or_fails(self) -> bool:
        """Each case scores 1 or 0, so that failures can be counted and labels say yes or no."""
        return self.kind == "rate"

    @property
    def has_direction(self) -> bool:
        """Only its author knows which end of a function's own scale is better."""
        return self.direction_declared or self.passes_or_fails or not self.evaluator.startswith("python")

    @property
    def of_cases(self) -> "Metric":
        """What its score column holds. One case has no AUC, but it has a loss."""
        if self.scores_cases_by == "itself" or self.kind == "mean":
            return self
        if self.scores_cases_by == "correctness":
            return Metric(name=self.name, evaluator=self.evaluator)
        return self.model_copy(update={"kind": "mean", "lower_is_better": True})

    @property
    def has_private_facts(self) -> bool:
        return self.statistic in ("r2", "python_metric")

    @property
    def moves_cases(self) -> bool:
        """Whether a case can be said to be fixed or broken. Nearly every loss moves a little."""
        return self.scores_cases_by in ("itself", "correctness")

    def pointing(self, direction: str | None) -> "Metric":
        turned = {"lower_is_better": direction == "lower", "direction_declared": True}
        return self.model_copy(update=turned) if direction else self

    def badness(self, value: float, usual: float | None) -> float:
        """From 0 to 1, so that metrics can be ranked together. Without a range, 0.5 is the usual value."""
        share = (value - self.low) / (self.high - self.low)
        if self.high - self.low >= UNBOUNDED:
            share = 0.5 + (value - (usual or 0)) / (2 * (abs(value) + abs(usual or 0)) or 1)
        return share if self.lower_is_better else 1 - share

    @property
    def worst(self) -> float:
        worst = self.high if self.lower_is_better else self.low
        return int(worst) if self.passes_or_fails else worst

    def failed(self, score: Score) -> bool:
        return self.passes_or_fails and not isinstance(score, str) and abs(score - self.worst) < 1

    def score_of(self, number: float) -> float | None:
        """None for a number that is not on this scale."""
        if self.passes_or_fails:
            return int(number) if number in (0, 1) else None
        return float(number) if self.low <= number <= self.high else None


class ScoreStep(Step):
    kind: Literal["score"] = "score"
    evaluator: EvaluatorSpec
    metric: Metric
    concurrency: int
    labels: str | None = None
    """The label file of an evaluator that must be validated. It need not exist yet."""
    rubric: str | None = None
    """A judge's rubric, whether it was written in the spec or in a file."""
    files: list[str] = []
    """The plan's inputs that the evaluator is made of."""

    def essence(self) -> dict[str, Any]:
        """The rubric counts by its words, `deterministic` only vouches, and `direction` only scores failed calls."""
        terms, inert = self.evaluator.essence(), {"rubric_text", "rubric_file", "deterministic"}
        if not (self.metric.lower_is_better and self.metric.counts_failed_calls):
            inert.add("direction")
        return {key: terms[key] for key in terms if key not in inert}
